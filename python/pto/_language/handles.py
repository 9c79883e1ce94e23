"""Pointers, views, tiles and events, and short ways to make them."""

import itertools
import math
import operator
import re
from collections.abc import Sequence
from typing import Any, Generic, NoReturn, TypeVar

from .. import ops
from .._diagnostics import Error
from . import scalars
from .ir import Value
from .scalars import DTYPES, DType, Number, Scalar, check_dtype, get_constant, index

__all__ = [
    "Event",
    "Ring",
    "Tile",
    "Value",
    "View",
    "Window",
    "noalias",
    "num_programs",
    "program_id",
    "ptr",
    "ring",
    "static_range",
    "tile",
    "view",
]

E = TypeVar("E", bound=Scalar, covariant=True)
Valid = Sequence[Number | None] | None


class Event(Value):
    """The completion of a tile op. An op gives one only if something waits for it."""


class Shaped(Value):
    """A value whose type has extents and an element type, as in `16x?xf32`."""

    def _split(self) -> tuple[str, str]:
        match = re.search(r"[< ]((?:(?:\d+|\?)x)*)([\w!.]+)(?:>|, (?!\d))", self.type)
        if not match:
            raise Error(f"the type {self.type} is not in its short form")
        return match[1], match[2]

    @property
    def shape(self) -> tuple[Any, ...]:
        """None stands for an extent that is known only when the kernel runs."""
        return tuple(
            None if text == "?" else int(text) for text in self._split()[0].split("x")[:-1]
        )

    @property
    def dtype(self) -> DType:
        return DTYPES[self._split()[1].replace("si", "i")]


class ptr(Shaped, Generic[E]):
    """A pointer. `pto.ptr[pto.f32]` annotates a parameter that takes an array."""

    def __add__(self, offset: Number) -> "ptr[E]":
        return ops.addptr(self, offset)

    __radd__ = __add__

    def __sub__(self, offset: Number) -> "ptr[E]":
        return ops.addptr(self, -offset)

    def __getitem__(self, offset: Number) -> Scalar:
        return ops.load_scalar(self, offset)

    def __setitem__(self, offset: Number, value: Number) -> None:
        ops.store_scalar(value, self, offset)

    # Python would otherwise iterate by `__getitem__`, without end.
    __iter__ = None


class noalias(ptr[E]):
    """Annotates a pointer whose written bytes are no part of another argument."""


class View(Shaped):
    """An array in GM with a shape and strides. Slicing it gives a window."""

    _origin: tuple[ptr[Any], Sequence[Number], Sequence[Number]] | None = None
    __iter__ = None

    @property
    def T(self) -> "View":
        """The same elements, with the last two dimensions exchanged."""
        if not self._origin or len(self.shape) < 2:
            raise Error("only a view that pto.view has made, of rank 2 or more, can be transposed")
        pointer, *lists = self._origin
        shape, strides = ([*each[:-2], each[-1], each[-2]] for each in lists)
        return view(pointer, shape, strides)

    def __getitem__(self, key: Number | slice | tuple[Number | slice, ...]) -> "Window":
        """Bounds are coordinates: a window may hang over any edge, and none counts from the end."""
        parts = key if isinstance(key, tuple) else (key,)
        if len(parts) != len(self.shape):
            raise Error(f"the view has {len(self.shape)} dimensions, but {len(parts)} are given")
        extents = self._origin[1] if self._origin else self.shape
        return ops.partition_view(self, *zip(*map(_convert_slice, parts, extents)))


def _convert_slice(part: Any, extent: Number | None) -> tuple[Number, Number]:
    """To an offset and a size."""
    if not isinstance(part, slice):
        return part, 1
    if part.step is not None:
        raise Error("a slice takes no step; give the view another stride")
    start = 0 if part.start is None else part.start
    stop = extent if part.stop is None else part.stop
    if stop is None:
        raise Error("the extent of this view is not at hand, so the slice needs its end")
    size = stop - start
    if (constant := get_constant(size)) is not None and constant < 0:
        raise Error(f"the slice has {constant} elements; bounds do not count from the end")
    return start, size if constant is None else constant


class Window(Shaped):
    """A rectangle of a view."""

    def load(self, space: str = "vec", *, valid: Valid = None, **layout: Any) -> "Tile":
        """A new tile with the window's elements. All dimensions but the last make its rows."""
        if None in self.shape:
            raise Error("the window's size is not a constant; use pto.tile and pto.tload")
        rows = math.prod(self.shape[:-1])
        result = tile(space, (rows, self.shape[-1]), self.dtype, valid=valid, **layout)
        ops.tload(self, result)
        return result


class Tile(Shaped):
    """A handle to a buffer on the chip. Slicing it gives a subview."""

    # What `pto.tile` was given, if it made this.
    _valid: Valid = None
    __iter__ = None

    @property
    def space(self) -> str:
        return self.type.partition("<")[2].partition(",")[0]

    def _refuse_operator(self, other: object) -> NoReturn:
        raise Error("tiles have no operators; an op such as pto.tadd(a, b, c) writes a + b to c")

    __add__ = __sub__ = __mul__ = __truediv__ = __matmul__ = _refuse_operator
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _refuse_operator

    def to(
        self, space: str | DType, dtype: DType | None = None, *, valid: Valid = None, **layout: Any
    ) -> "Tile":
        """A copy in another space or element type, by default with the same valid region."""
        if not isinstance(space, str):
            return self.to(self.space, space, valid=valid, **layout)
        valid = valid or self._valid
        if valid is None and "valid=" in self.type:
            raise Error("this tile's valid region is not at hand; give it as 'valid'")
        result = tile(space, self.shape, dtype or self.dtype, valid=valid, **layout)
        if space == self.space == "vec" and result.dtype is not self.dtype:
            ops.tcvt(self, result)
        else:
            ops.tmov(self, result)
        return result

    def reshape(self, shape: Sequence[int], dtype: DType | None = None, **layout: Any) -> "Tile":
        """Another name for the same bytes."""
        result_type = _spell_tile(self.space, shape, dtype or self.dtype, None, layout)
        return ops.treshape(self, result_type=result_type)

    def __getitem__(self, key: tuple[Number | slice, Number | slice]) -> "Tile":
        if not isinstance(key, tuple) or len(key) != 2:
            raise Error("a tile has two dimensions; pto.tgetval reads one element")
        (row, rows), (col, cols) = map(_convert_slice, key, self.shape)
        shape = f"{_require_constant(rows)}x{_require_constant(cols)}x"
        result_type = self.type.replace(self._split()[0], shape, 1)
        # A `?` takes what is valid of the source.
        result_type = re.sub(r"valid=[\d?]+x[\d?]+", "valid=?x?", result_type)
        return ops.subview(self, row, col, result_type=result_type)


class Ring(Value):
    """Tiles of one type. `ring[i]` is the one in slot `i` modulo their count."""

    _valid: Valid = None
    __iter__ = None

    def __getitem__(self, slot: Number) -> Tile:
        result = ops.multi_tile_get(self, slot)
        result._valid = self._valid
        return result


def make_pattern(mlir_type: str) -> Value:
    """Of the class that goes with the type."""
    if mlir_type in DTYPES:
        return DTYPES[mlir_type]._make_pattern()
    classes: dict[str, type[Value]] = {
        "!pto.event": Event,
        "!pto.multi_tile_buf": Ring,
        "!pto.partition_tensor_view": Window,
        "!pto.ptr": ptr,
        "!pto.tensor_view": View,
        "!pto.tile_buf": Tile,
        "!pto.vreg": Shaped,
    }
    return classes.get(mlir_type.partition("<")[0], Value)._of_type(mlir_type)


def view(
    pointer: ptr[Any], shape: Sequence[Number], strides: Sequence[Number] | None = None
) -> View:
    """The array at `pointer`. Strides count elements, and are row-major by default."""
    shape = _as_sequence(shape)
    if strides is None:
        strides = [*itertools.accumulate(reversed(shape[1:]), operator.mul)][::-1] + [1]
    result = ops.make_tensor_view(pointer, shape, _as_sequence(strides))
    result._origin = pointer, shape, _as_sequence(strides)
    return result


def _as_sequence(extents: Any) -> list[Number]:
    return [extents] if scalars.is_number(extents) else list(extents)


def _require_constant(extent: Any) -> int:
    return get_constant(extent) or operator.index(extent)


def _spell_tile(
    space: str, shape: Sequence[int], dtype: DType, valid: Valid, layout: dict[str, object]
) -> str:
    if not isinstance(space, str) or not space.isidentifier():
        raise Error(f"a tile's space is a name such as 'vec' or 'acc', not {space!r}")
    for pair in shape, shape if valid is None else valid:
        if not isinstance(pair, Sequence) or len(pair) != 2:
            raise Error(f"a tile has rows and columns, not {pair!r}")
    extents = [_require_constant(extent) for extent in shape]
    parts = [space, f"{extents[0]}x{extents[1]}x{check_dtype(dtype).element}"]
    if valid is not None:
        given = (
            whole if part is None else get_constant(part) for part, whole in zip(valid, extents)
        )
        parts.append("valid=" + "x".join("?" if each is None else str(each) for each in given))
    for name, value in layout.items():
        if not re.fullmatch(r"\w+", f"{name}{value}"):
            raise Error(f"{name} takes a word or a number, not {value!r}")
        parts.append(f"{name}={value}")
    return f"!pto.tile_buf<{', '.join(parts)}>"


def _get_dynamic_extents(valid: Valid) -> list[Number | None]:
    return [None if get_constant(extent) is not None else extent for extent in valid or ()]


def tile(
    space: str,
    shape: Sequence[int],
    dtype: DType,
    *,
    valid: Valid = None,
    addr: Number | None = None,
    **layout: Any,
) -> Tile:
    """A new tile in `space`, with unspecified contents.

    `valid` gives the rows and columns of its valid region, where None is all. `layout` has the rest
    of `!pto.tile_buf`, as in `blayout="col_major"`.
    """
    result_type = _spell_tile(space, shape, dtype, valid, layout)
    result = ops.alloc_tile(addr, *_get_dynamic_extents(valid), result_type=result_type)
    result._valid = valid
    return result


def ring(
    count: int,
    space: str,
    shape: Sequence[int],
    dtype: DType,
    *,
    valid: Valid = None,
    addr: Number | None = None,
    **layout: Any,
) -> Ring:
    """`count` tiles as from `pto.tile`, for double buffering."""
    slot = _spell_tile(space, shape, dtype, valid, layout)
    result_type = f"!pto.multi_tile_buf<{slot}, count={operator.index(count)}>"
    result = ops.alloc_multi_tile(addr, *_get_dynamic_extents(valid), result_type=result_type)
    result._valid = valid
    return result


def _read_launch(op: str, axis: int) -> index:
    if axis != 0:
        raise Error("the blocks of a PTO kernel have one index; split it with divmod")
    return index(scalars.emit(op, [], scalars.i64, is_natural=True))


def program_id(axis: int = 0) -> index:
    """This block's index."""
    return _read_launch("pto.get_block_idx", axis)


def num_programs(axis: int = 0) -> index:
    """The number of blocks."""
    return _read_launch("pto.get_block_num", axis)


def static_range(*bounds: int) -> Sequence[int]:
    """A `range` whose loop is unrolled, so that its counter is a constant."""
    return range(*bounds)
