"""Values, ops and blocks, which print in MLIR's generic form."""

import builtins
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NoReturn, TypeVar, cast

from .._diagnostics import Error
from .places import Place, find_callers, quote, spell_location

V = TypeVar("V", bound="Value")


class Value:
    """Something that exists when the kernel runs. Its MLIR type is all that is known of it."""

    type: str
    _name: str
    _block: "Block"
    _is_used = False

    # Makes numpy's scalars leave their operators to ours.
    __array_ufunc__ = None

    @classmethod
    def _of_type(cls: builtins.type[V], mlir_type: str) -> V:
        """A value that is in no block, and serves as a pattern for those that are."""
        value = object.__new__(cls)
        value.type = mlir_type
        return value

    def _get_pattern(self: V) -> V:
        return self._of_type(self.type)

    def __repr__(self) -> str:
        return f"<a value of {self.type}>"

    def __bool__(self) -> NoReturn:
        raise Error(
            "this is known only when the kernel runs, so it can decide a branch only in the "
            "statements of a @pto.kernel whose source is in a file"
        )


def _spell_dictionary(entries: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{name} = {value}" for name, value in entries.items()) + "}"


@dataclass(eq=False)
class Op:
    name: str
    operands: Sequence[Value]
    results: Sequence[Value]
    properties: Mapping[str, str]
    regions: Sequence["Block"]
    # Its own, and those of its callers.
    places: Sequence[Place]
    dictionary: Mapping[str, str] = field(default_factory=dict)
    # Whether the last result is left out unless something uses it.
    has_spare_result: bool = False

    def print(self) -> Iterator[tuple[str, "Op"]]:
        """Gives each line, and the op that it is part of."""
        results = list(self.results)
        if self.has_spare_result and not results[-1]._is_used:
            results.pop()
        location = spell_location(self.places)
        text = ", ".join(result._name for result in results) + " = " * bool(results)
        text += f"{quote(self.name)}({', '.join(operand._name for operand in self.operands)})"
        if self.properties:
            text += f" <{_spell_dictionary(self.properties)}>"
        for index, block in enumerate(self.regions):
            arguments = (f"{each._name}: {each.type} {location}" for each in block.arguments)
            yield f"{text}{',' if index else ' ('}{{ ^entry({', '.join(arguments)}):", self
            for op in block.ops:
                yield from op.print()
            text = "}"
        inputs, outputs = (", ".join(v.type for v in each) for each in (self.operands, results))
        text += ")" * bool(self.regions) + " " + _spell_dictionary(self.dictionary)
        yield f"{text} : ({inputs}) -> ({outputs}) {location}", self


@dataclass(eq=False)
class Block:
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)


class Builder:
    """The body of one function, while it is being written."""

    def __init__(self, place: Place) -> None:
        # It holds the constants, which so are in reach everywhere.
        self.entry = Block()
        self._constants: dict[object, Value] = {}
        self._pure: dict[object, Value] = {}
        self._place = place
        self._open = [self.entry]
        self._names = itertools.count()
        self._outermost: FrameType | None = None

    @contextmanager
    def activate(self, caller: FrameType) -> Iterator[None]:
        """Locations are made of the frames below `caller`."""
        self._outermost = caller
        token = _builder.set(self)
        try:
            yield
        finally:
            _builder.reset(token)
            self._outermost = None

    @contextmanager
    def enter(self, block: Block) -> Iterator[Block]:
        self._open.append(block)
        try:
            yield block
        finally:
            self._open.pop()

    def _define(self, pattern: V, block: Block) -> V:
        value = pattern._of_type(pattern.type)
        vars(value).update(vars(pattern))
        value._name, value._block = f"%{next(self._names)}", block
        return value

    def add_argument(self, block: Block, pattern: V) -> V:
        value = self._define(pattern, block)
        block.arguments.append(value)
        return value

    def emit(
        self,
        name: str,
        operands: Sequence[Value] = (),
        results: Sequence[V] = (),
        properties: Mapping[str, str] | None = None,
        regions: Sequence[Block] = (),
        **details: Any,
    ) -> list[V]:
        """Appends an op, whose results are like the patterns in `results`. See `Op`."""
        for operand in operands:
            if operand._block not in self._open:
                raise Error(f"{operand!r} is used outside the loop, branch or kernel that made it")
            operand._is_used = True
        block = self._open[-1]
        values = [self._define(pattern, block) for pattern in results]
        places = find_callers(self._outermost) or [self._place]
        block.ops.append(Op(name, operands, values, properties or {}, regions, places, **details))
        return values

    def emit_pure(self, name: str, operands: Sequence[Value], pattern: V) -> V:
        """Equal expressions give one value, so that `x // 2 + 8 - x // 2` is seen to be 8."""
        key = name, type(pattern), *(operand._name for operand in operands)
        known = self._pure.get(key)
        if known is None or any(value._block not in self._open for value in [known, *operands]):
            known = self._pure[key] = self.emit(name, operands, [pattern])[0]
        return cast(V, known)

    def emit_constant(self, pattern: V, text: str) -> V:
        """The one value with this type and text."""
        key = type(pattern), text
        if key not in self._constants:
            value = self._define(pattern, self.entry)
            properties = {"value": f"{text} : {pattern.type}"}
            op = Op("arith.constant", (), [value], properties, (), [self._place])
            self.entry.ops.insert(len(self._constants), op)
            self._constants[key] = value
        return cast(V, self._constants[key])

    def inline(self, block: Block) -> None:
        """Moves the ops of `block` to where ops go now."""
        for op in block.ops:
            for result in op.results:
                result._block = self._open[-1]
        self._open[-1].ops += block.ops


_builder: ContextVar[Builder | None] = ContextVar("builder", default=None)


def is_building() -> bool:
    return _builder.get() is not None


def get_builder() -> Builder:
    builder = _builder.get()
    if builder is None:
        raise Error("error: an op can be used only inside a @pto.kernel")
    return builder
