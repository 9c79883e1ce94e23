"""The ops of MLIR's `math` dialect on a kernel's scalars, as in `pto.math.rsqrt(x)`."""

import functools as _functools
from collections.abc import Callable as _Callable

from ._language import scalars as _scalars


def __getattr__(name: str) -> _Callable[..., _scalars.Scalar]:
    if name.startswith("_"):
        raise AttributeError(name)
    return _functools.partial(_apply, name)


def _apply(name: str, first: _scalars.Number, *others: _scalars.Number) -> _scalars.Scalar:
    dtype = _scalars.get_type(first)
    for other in others:
        dtype = _scalars.find_common_type(dtype._make_pattern(), other)
    if name in ("absi", "ctlz", "ctpop", "cttz", "ipowi"):
        dtype = _scalars.DTYPES["i64"] if dtype is _scalars.index else dtype
    elif not dtype.is_float:
        dtype = _scalars.f32
    operands = [_scalars.convert(value, dtype) for value in (first, *others)]
    if name.startswith("is"):
        dtype = _scalars.i1
    return _scalars.emit("math." + name, operands, dtype)
