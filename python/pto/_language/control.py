"""Branches and loops that are decided when the kernel runs, and the variables that cross them.

A variable may hold a value, a number, or a tuple, list or dictionary of them. One that cannot cross
becomes `Lost`, which is an error only if it is read.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._diagnostics import Error
from . import scalars
from .ir import Block, Value, get_builder
from .scalars import Number, Scalar, convert, i1, index, is_natural, is_number

Variables = dict[str, Any]


@dataclass(frozen=True)
class Lost:
    # Completes a sentence about the variable.
    reason: str


class _Mismatch(Exception):
    pass


@dataclass(frozen=True)
class _Slot:
    """A place in a variable that gets a result or a block argument."""

    cls: type[Value]
    type: str
    is_natural: bool

    @staticmethod
    def of(pattern: Value) -> "_Slot":
        return _Slot(
            type(pattern), pattern.type, isinstance(pattern, Scalar) and pattern._is_natural
        )

    def get_pattern(self) -> Value:
        if issubclass(self.cls, Scalar):
            return self.cls._make_pattern(self.is_natural)
        return self.cls._of_type(self.type)


def _describe(value: object) -> str:
    return value.type if isinstance(value, Value) else repr(value)


def _map(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Applies `function` to the leaves of containers that have one shape."""
    if not isinstance(first, (tuple, list, dict)):
        return function(first, *others)
    for other in others:
        is_alike = type(other) is type(first) and len(other) == len(first)
        if not is_alike or (isinstance(first, dict) and first.keys() != other.keys()):
            raise _Mismatch(f"{first!r}, or else {other!r}")
    if isinstance(first, dict):
        return {key: _map(function, first[key], *(each[key] for each in others)) for key in first}
    items = [_map(function, *parts) for parts in zip(first, *others)]
    return getattr(type(first), "_make", type(first))(items)


def _join(a: Any, b: Any) -> Any:
    """The slot that holds either, or the constant that both are."""
    a, b = (each.get_pattern() if isinstance(each, _Slot) else each for each in (a, b))
    if is_number(a) and is_number(b):
        dtype = scalars.find_common_type(a, b)
        return _Slot.of(dtype._make_pattern(is_natural(a) and is_natural(b)))
    if isinstance(a, Value) or isinstance(b, Value):
        if isinstance(a, Value) and isinstance(b, Value) and a.type == b.type:
            return _Slot.of(a._get_pattern())
    elif a is b or (isinstance(a, str) and a == b):
        return a
    raise _Mismatch(f"{_describe(a)}, or else {_describe(b)}")


def _join_branches(a: Any, b: Any) -> Any:
    is_constant = is_number(a) and not isinstance(a, Value) and not isinstance(b, Value)
    return a if a is b or (is_constant and repr(a) == repr(b)) else _join(a, b)


def _flatten(shapes: Variables, variables: Variables) -> list[Value]:
    """The values for the slots of `shapes`."""
    values = []

    def visit(slot: Any, value: Any) -> None:
        if isinstance(slot, _Slot):
            values.append(convert(value, slot.cls) if issubclass(slot.cls, Scalar) else value)

    _map(visit, shapes, {name: variables[name] for name in shapes})
    return values


def _get_patterns(shapes: Variables) -> list[Value]:
    leaves: list[Any] = []
    _map(leaves.append, shapes)
    return [leaf.get_pattern() for leaf in leaves if isinstance(leaf, _Slot)]


def _fill(shapes: Variables, values: Sequence[Value]) -> Variables:
    rest: Iterator[Value] = iter(values)
    filled: Variables = _map(lambda slot: next(rest) if isinstance(slot, _Slot) else slot, shapes)
    return filled


def _can_run_in_vain(block: Block) -> bool:
    return all(
        op.name.startswith("arith.") and "div" not in op.name and "rem" not in op.name
        for op in block.ops
    )


def branch(condition: Value, sides: Sequence[Callable[[], Variables]]) -> Variables:
    """Builds an `scf.if` of two functions that return the variables which they may have set."""
    builder, test = get_builder(), convert(condition, i1)
    blocks, outcomes = [Block(), Block()], []
    for block, side in zip(blocks, sides):
        with builder.enter(block):
            outcomes.append(side())

    shapes, lost = {}, {}
    for name in {**outcomes[0], **outcomes[1]}:
        a, b = (each.get(name, Lost("is set on only one side of a branch")) for each in outcomes)
        try:
            if isinstance(a, Lost) or isinstance(b, Lost):
                lost[name] = a if isinstance(a, Lost) else b
            else:
                shapes[name] = _map(_join_branches, a, b)
        except _Mismatch as mismatch:
            lost[name] = Lost(f"has no one type after a branch: it is {mismatch}")

    yielded = []
    for block, outcome in zip(blocks, outcomes):
        with builder.enter(block):
            yielded.append(_flatten(shapes, outcome))
    patterns = _get_patterns(shapes)
    # The analyses follow a choice between numbers further than a branch that makes them.
    if all(map(_can_run_in_vain, blocks)) and all(isinstance(p, Scalar) for p in patterns):
        for block in blocks:
            builder.inline(block)
        results = [
            builder.emit("arith.select", [test, a, b], [pattern])[0]
            for pattern, a, b in zip(patterns, *yielded)
        ]
    else:
        for block, values in zip(blocks, yielded):
            with builder.enter(block):
                builder.emit("scf.yield", values)
        results = builder.emit("scf.if", [test], patterns, regions=blocks)
    return {**_fill(shapes, results), **lost}


def choose(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """A conditional expression, which evaluates only the side that is taken."""
    if not isinstance(condition, Value):
        return if_true() if condition else if_false()
    result = branch(condition, [lambda: {"": if_true()}, lambda: {"": if_false()}])[""]
    if isinstance(result, Lost):
        raise Error(f"this expression {result.reason}")
    return result


def _build_body(
    before: Variables, prefix: Sequence[Value], trip: Callable[..., Variables]
) -> tuple[Block, Variables, Variables]:
    """Returns a loop's body, the shapes of what it carries, and the variables that are lost.

    `trip` gets the variables and the arguments for `prefix`. It is run again while a variable
    turns out wider than was assumed, as when 0 becomes a float.
    """
    builder = get_builder()
    lost = {name: value for name, value in before.items() if isinstance(value, Lost)}
    shapes = {name: _map(_join, value, value) for name, value in before.items() if name not in lost}
    while True:
        block = Block()
        patterns = [*prefix, *_get_patterns(shapes)]
        arguments = [builder.add_argument(block, pattern) for pattern in patterns]
        with builder.enter(block):
            inside = {**_fill(shapes, arguments[len(prefix) :]), **lost}
            after = trip(inside, *arguments[: len(prefix)])
            wider = {}
            for name, shape in shapes.items():
                value = after.get(name, Lost("is deleted in a loop"))
                try:
                    if isinstance(value, Lost):
                        lost[name] = value
                    else:
                        wider[name] = _map(_join, shape, value)
                except _Mismatch as mismatch:
                    lost[name] = Lost(f"changes its type in a loop: it is {mismatch}")
            if wider == shapes:
                builder.emit("scf.yield", _flatten(shapes, after))
                inner = Lost("is set only inside a loop; give it a value before that")
                return block, shapes, {**{n: inner for n in after if n not in shapes}, **lost}
        shapes = wider


def count(
    bounds: Sequence[Number], before: Variables, trip: Callable[[Variables, Scalar], Variables]
) -> Variables:
    """Builds an `scf.for` over `range(*bounds)`."""
    if not 1 <= len(bounds) <= 3 or not all(map(is_number, bounds)):
        raise Error("range takes one to three integers")
    if any(scalars.get_type(bound).is_float for bound in bounds):
        raise Error("range takes integers, not floats")
    start, stop, step = [*([0] if len(bounds) == 1 else []), *bounds, 1][:3]
    if scalars.get_constant(step) == 0:
        raise Error("the step of a range cannot be zero")
    first, last, stride = (convert(bound, index) for bound in (start, stop, step))

    body = trip
    if not is_natural(step):
        # `scf.for` only counts upward.
        origin, signed_step = first, stride
        first, last, stride = index(0), index(scalars.cdiv(last - first, stride)), index(1)

        def body(variables: Variables, number: Scalar) -> Variables:
            return trip(variables, origin + number * signed_step)

    block, shapes, lost = _build_body(before, [first._get_pattern()], body)
    operands = [first, last, stride, *_flatten(shapes, before)]
    results = get_builder().emit("scf.for", operands, _get_patterns(shapes), regions=[block])
    return {**_fill(shapes, results), **lost}


def repeat(
    before: Variables, test: Callable[[Variables], Any], trip: Callable[[Variables], Variables]
) -> Variables:
    """Builds an `scf.while`."""
    builder = get_builder()
    body, shapes, lost = _build_body(before, [], trip)
    head = Block()
    arguments = [builder.add_argument(head, pattern) for pattern in _get_patterns(shapes)]
    with builder.enter(head):
        goes_on = convert(test({**_fill(shapes, arguments), **lost}), i1)
        builder.emit("scf.condition", [goes_on, *arguments])
    operands = _flatten(shapes, before)
    results = builder.emit("scf.while", operands, _get_patterns(shapes), regions=[head, body])
    return {**_fill(shapes, results), **lost}
