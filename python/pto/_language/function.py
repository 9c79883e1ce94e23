"""`@pto.kernel`: a Python function, written out once for each set of types and constants."""

import functools
import inspect
import numbers
import re
import sys
import typing
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, overload

from .. import _arrays, _options, _tools, ops
from .._arrays import Argument, Array
from .._diagnostics import Error
from .._kernel import Kernel
from .._launch import Grid, Launch, Launchable, resolve_grid
from .._options import Options
from .._source import Source, Text
from . import interpreter, scalars
from .handles import noalias, ptr
from .ir import Builder, Value, is_building
from .places import Place, find_raisers, quote, spell_error
from .scalars import DTYPES, DType, Scalar, index

if TYPE_CHECKING:
    constexpr = Any
else:

    class constexpr:
        """Annotates a parameter whose value is fixed when the kernel is compiled."""

        def __new__(cls, value):
            return value


@dataclass(frozen=True)
class _Input:
    """A parameter that is passed when the kernel runs."""

    dtype: DType
    is_pointer: bool = False
    is_noalias: bool = False
    # An integer of Python's, which the body sees as an index.
    is_size: bool = False
    is_natural: bool = False


def freeze(name: str, value: object) -> Hashable:
    """A key under which only values that write the same kernel are equal: not 1 and 1.0."""
    if isinstance(value, (tuple, list)):
        return type(value), *(freeze(name, item) for item in value)
    if isinstance(value, dict):
        return freeze(name, list(value.items()))
    if isinstance(value, float):
        return repr(value)
    try:
        hash(value)
    except TypeError:
        raise Error(
            f"error: '{name}' is a constant, so it cannot be a {type(value).__name__}"
        ) from None
    return type(value), value


def _read_annotation(annotation: Any) -> _Input | None:
    """None leaves the type to the argument."""
    origin = typing.get_origin(annotation)
    if origin in (ptr, noalias):
        [dtype] = typing.get_args(annotation)
        if dtype in DTYPES.values():
            return _Input(dtype, is_pointer=True, is_noalias=origin is noalias)
    if isinstance(annotation, type) and annotation in DTYPES.values():
        return _Input(annotation)
    return (
        _Input(scalars.f32)
        if annotation is float
        else _Input(scalars.i1) if annotation is bool else None
    )


def _infer(annotation: Any, stated: _Input | None, argument: Argument) -> _Input:
    """Raises `ValueError` with what is wrong."""
    is_natural = isinstance(argument, int) and argument >= 0
    if stated:
        return (
            _Input(stated.dtype, is_natural=True)
            if is_natural and not stated.is_pointer
            else stated
        )
    if isinstance(argument, Array):
        if annotation is int:
            raise ValueError("the kernel takes a number here, not an array")
        if argument.dtype not in DTYPES:
            raise ValueError(f"the array holds {argument.dtype}, which no kernel takes")
        return _Input(DTYPES[argument.dtype], is_pointer=True, is_noalias=annotation is noalias)
    if annotation in (ptr, noalias):
        raise ValueError("the kernel takes an array here, not a number")
    if annotation is not int and isinstance(argument, (bool, float)):
        return _Input(scalars.get_type(argument))
    is_narrow = isinstance(argument, int) and -(1 << 31) <= argument < 1 << 31
    return _Input(scalars.i32 if is_narrow else scalars.i64, is_size=True, is_natural=is_natural)


def _find_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _find_names(constant)


def _read_closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            pass
    return values


class _Surroundings:
    """The outer variables that a function and its helpers read, as they are now."""

    def __init__(self, root: FunctionType) -> None:
        self._globals: list[tuple[dict[str, Any], str, object]] = []
        self._closures: list[tuple[FunctionType, dict[str, Any]]] = []
        functions = [root]
        for function in functions:
            scope = function.__globals__
            found = {name: scope[name] for name in _find_names(function.__code__) if name in scope}
            self._globals += [(scope, name, value) for name, value in found.items()]
            if closure := _read_closure(function):
                self._closures.append((function, closure))
            for value in [*found.values(), *closure.values()]:
                if isinstance(value, KernelFunction):
                    value = value.function
                elif not isinstance(value, FunctionType) or value.__globals__ is not scope:
                    continue
                functions += [value] * (value not in functions)

    def have_changed(self) -> bool:
        return any(scope.get(name) is not value for scope, name, value in self._globals) or any(
            closure.get(name) is not value
            for function, closure in self._closures
            for name, value in _read_closure(function).items()
        )


@dataclass(frozen=True)
class _WrittenText(Text):
    # For each line: the Python that wrote it.
    places: Sequence[Sequence[Place]] = ()

    def explain(self, diagnostics: str) -> str:
        """The parser refuses a bad type before it has read the op's location."""
        found = re.match(re.escape(self.name) + r":(\d+):\d+: error: (.*)", diagnostics)
        return spell_error(self.places[int(found[1]) - 1], found[2]) if found else diagnostics


class KernelFunction(Launchable):
    """A function that is launched as a kernel, or called from one. `pto.kernel` makes it."""

    def __init__(self, function: Callable[..., Any], options: Options) -> None:
        if not isinstance(function, FunctionType):
            raise Error(f"error: @pto.kernel takes a function, not {function!r}")
        functools.update_wrapper(self, function)
        self.function = function
        self.name = function.__name__
        self._options = options
        self._definition = interpreter.parse(function)
        code, definition = function.__code__, self._definition
        self._place = Place(code.co_filename, code.co_firstlineno, 1)
        self._places: dict[str, Place] = {}
        if definition:
            self._place = Place(code.co_filename, definition.lineno, definition.col_offset + 1)
            arguments = definition.args
            for each in [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]:
                self._places[each.arg] = Place(code.co_filename, each.lineno, each.col_offset + 1)

        self._signature = inspect.signature(function)
        self._names = list(self._signature.parameters)
        self._annotations = {name: self._evaluate_annotation(name) for name in self._names}
        self._stated = {name: _read_annotation(each) for name, each in self._annotations.items()}
        self._constants = frozenset(n for n, each in self._annotations.items() if each is constexpr)
        self._kernels: dict[Hashable, Kernel] = {}
        self._surroundings: _Surroundings | None = None

    def _evaluate_annotation(self, name: str) -> Any:
        annotation = self._signature.parameters[name].annotation
        if not isinstance(annotation, str):
            return annotation
        try:
            return eval(annotation, {**self.function.__globals__, **_read_closure(self.function)})
        except Exception as error:
            raise self._blame(f"its annotation cannot be evaluated: {error}", name) from None

    def _blame(self, message: str, parameter: str = "") -> Error:
        subject = f"parameter '{parameter}'" if parameter else f"kernel '{self.name}'"
        return Error(
            spell_error([self._places.get(parameter, self._place)], f"{subject}: {message}")
        )

    def __repr__(self) -> str:
        return f"<pto.kernel {self.name}{self._signature}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Inside another kernel, writes this function's ops in place."""
        if not is_building():
            raise Error(f"error: a kernel is launched with its grid, as in {self.name}[grid](...)")
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        if not self._definition:
            return self.function(*bound.args, **bound.kwargs)
        outer = {**self.function.__globals__, **_read_closure(self.function)}
        return interpreter.call(self._definition, self._place.file, outer, bound.arguments)

    def mlir(self, /, *args: Any, **kwargs: Any) -> str:
        """The MLIR for these arguments. A type may stand for one, and so may its annotation."""
        named, _ = self._bind(args, kwargs, is_partial=True)
        return Source(self._write(self._specialize(named)[0])).print(with_locations=True)

    def compile(self, /, *args: Any, **kwargs: Any) -> Kernel:
        """The compiled kernel for these arguments, as for `mlir`, and these options.

        It takes the arguments that are not constants.
        """
        named, options = self._bind(args, kwargs, is_partial=True)
        kernel = Kernel(self._write(self._specialize(named)[0]), options)
        return kernel if options.get("device") == "sim" else kernel._compile_for("")

    def _get_text(self) -> Text:
        return self._write(self._specialize(self._bind((), {}, is_partial=True)[0])[0])

    def _bind(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], is_partial: bool = False
    ) -> tuple[dict[str, Any], Options]:
        """Returns the arguments by name, in order, and the options."""
        own = {name: value for name, value in kwargs.items() if name in self._annotations}
        options = {**self._options, **{n: value for n, value in kwargs.items() if n not in own}}
        _options.split(options, self._names)
        try:
            bind = self._signature.bind_partial if is_partial else self._signature.bind
            bound = bind(*args, **own)
        except TypeError as error:
            raise self._blame(str(error)) from None
        bound.apply_defaults()
        return bound.arguments, options

    def _specialize(
        self, named: Mapping[str, Any], stream: int | None = None
    ) -> tuple[dict[str, Any], list[Argument]]:
        """Returns each parameter's `_Input` or constant, and the arguments that are passed.

        Without a `stream` there is no launch, and types may stand for arguments.
        """
        bindings: dict[str, Any] = {}
        arguments = []
        for position, name in enumerate(self._names):
            annotation, stated = self._annotations[name], self._stated[name]
            value = named.get(name, annotation)
            if name in named and (name in self._constants or value is None):
                bindings[name] = int(value) if _is_foreign_integer(value) else value
            elif name not in named or (
                stream is None and (isinstance(value, type) or typing.get_origin(value))
            ):
                bindings[name] = _read_annotation(value) or (value is int and _Input(index))
                if not bindings[name]:
                    raise self._blame(
                        "give it an argument, or a type such as pto.ptr[pto.f32]", name
                    )
            else:
                arguments.append(_arrays.convert(value, stream or 0, position, name))
                try:
                    bindings[name] = _infer(annotation, stated, arguments[-1])
                except ValueError as error:
                    raise _arrays.blame(position, name, str(error)) from None
        return bindings, arguments

    def _prepare(self, grid: Grid, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Launch:
        named, options = self._bind(args, kwargs)
        of_compiler, of_launch = _options.split(options)
        stream = _arrays.find_stream(of_launch.get("stream"), named.values())
        bindings, arguments = self._specialize(named, stream)

        if not self._surroundings or self._surroundings.have_changed():
            self._kernels, self._surroundings = {}, _Surroundings(self.function)
        key = (*(freeze(*binding) for binding in bindings.items()), *_tools.make_flags(of_compiler))
        if (kernel := self._kernels.get(key)) is None:
            kernel = self._kernels[key] = Kernel(self._write(bindings), of_compiler)
        return Launch(
            kernel, resolve_grid(grid, {**options, **named}), arguments, stream, of_launch
        )

    def _write(self, bindings: Mapping[str, Any]) -> Text:
        builder = Builder(self._place)
        parameters, values = [], dict(bindings)
        try:
            with builder.activate(sys._getframe()):
                for name, binding in bindings.items():
                    if isinstance(binding, _Input):
                        text, values[name] = self._declare(builder, name, binding)
                        parameters.append(text)
                bound = inspect.BoundArguments(self._signature, OrderedDict(values))
                if self(*bound.args, **bound.kwargs) is not None:
                    raise Error("a kernel that is launched returns nothing")
                builder.emit("func.return")
        except Exception as error:
            cause = None if isinstance(error, (Error, RecursionError)) else error
            message = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
            raise Error(
                spell_error(find_raisers(error.__traceback__) or [self._place], message)
            ) from cause

        body = [line for op in builder.entry.ops for line in op.print()]
        head = f"module {{ func.func @{quote(self.name)}({', '.join(parameters)}) {{"
        lines = [head, *(text for text, _ in body), f"}} loc({self._place}) }} loc({self._place})"]
        places = [[self._place], *(op.places for _, op in body), [self._place]]
        return _WrittenText("\n".join(lines).encode(), f"<MLIR of {self.name}>", places)

    def _declare(self, builder: Builder, name: str, binding: _Input) -> tuple[str, Value]:
        """Returns the parameter as MLIR, and what the body sees of it."""
        pattern: Value = binding.dtype._make_pattern(binding.is_natural)
        if binding.is_pointer:
            pattern = ptr._of_type(f"!pto.ptr<{binding.dtype.element}>")
        elif binding.dtype.is_unsigned and binding.dtype is not scalars.i1:
            raise Error(f"the integer parameter '{name}' cannot be unsigned")
        value = builder.add_argument(builder.entry, pattern)
        location = f"loc({quote(name)}({self._places.get(name, self._place)}))"
        text = f"{value._name}: {value.type}{' {llvm.noalias}' * binding.is_noalias} {location}"
        if isinstance(value, Scalar):
            # The code then holds only for such arguments, which a launch checks.
            if binding.is_natural and not value.is_float and not value.is_unsigned:
                ops.assume(value >= 0)
            return text, index(value) if binding.is_size else value
        return text, value


def _is_foreign_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, int)


@overload
def kernel(function: Callable[..., Any], /) -> KernelFunction:
    pass


@overload
def kernel(**options: Any) -> Callable[[Callable[..., Any]], KernelFunction]:
    pass


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Makes a function a kernel. Options, as in `@pto.kernel(waves=8)`, are its defaults."""
    if function is None:
        return functools.partial(KernelFunction, options=options)
    return KernelFunction(function, options)
