"""Element types, and arithmetic on scalars with Python's meaning."""

import numbers
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar, Union

from .._diagnostics import Error
from .ir import Value, get_builder

if TYPE_CHECKING:
    from .handles import Event

__all__ = [
    "Scalar",
    "index",
    "i1",
    "i8",
    "i16",
    "i32",
    "i64",
    "ui8",
    "ui16",
    "ui32",
    "ui64",
    "f16",
    "bf16",
    "f32",
    "f64",
    "f8E4M3FN",
    "f8E5M2",
    "f8E4M3FNUZ",
    "f8E5M2FNUZ",
    "f8E8M0FNU",
    "f4E2M1FN",
    "f4E2M1x2",
    "cdiv",
    "maximum",
    "minimum",
    "where",
]

S = TypeVar("S", bound="Scalar")
Number = Union["Scalar", int, float]
DType = type["Scalar"]

# By the names of MLIR, and by those of numpy and torch.
DTYPES: dict[str, DType] = {}


@dataclass(frozen=True)
class _Sum:
    """An index as a constant plus multiples of values, so that `stop - start` can be a number."""

    constant: int
    # By the value's name: its factor, and whether the value is known not to be negative.
    terms: dict[str, tuple[int, bool]]

    def add(self, other: "_Sum", factor: int) -> "_Sum":
        terms = dict(self.terms)
        for name, (weight, is_natural) in other.terms.items():
            terms[name] = terms.get(name, (0,))[0] + factor * weight, is_natural
        return _Sum(
            self.constant + factor * other.constant,
            {name: term for name, term in terms.items() if term[0]},
        )

    def is_natural(self) -> bool:
        return self.constant >= 0 and all(w > 0 and known for w, known in self.terms.values())


def _binary(name: str) -> tuple[Callable[["Scalar", Number], "Scalar"], ...]:
    """An operator and its reflection."""

    def forward(self: "Scalar", other: Number) -> Any:
        return compute(name, self, other) if is_number(other) else NotImplemented

    def reflected(self: "Scalar", other: Number) -> Any:
        return compute(name, other, self) if is_number(other) else NotImplemented

    return forward, reflected


def _comparison(name: str) -> Callable[["Scalar", object], "i1"]:
    def method(self: "Scalar", other: Any) -> Any:
        return _compare(name, self, other) if is_number(other) else NotImplemented

    return method


class Scalar(Value):
    """A number that is known when the kernel runs. Its class is its type: `pto.f32(x)` converts."""

    element: ClassVar[str]
    bits: ClassVar[int]
    is_float: ClassVar[bool]
    is_unsigned: ClassVar[bool]

    # The completion of the op that loaded it, if one did.
    event: "Event"
    # Known not to be negative, so that division needs no correction toward minus infinity.
    _is_natural = False
    _sum: _Sum | None = None

    def __init_subclass__(cls, bits: int, numpy: str = "", element: str = "") -> None:
        cls.element, cls.bits = element or cls.__name__, bits
        cls.is_float = "f" in cls.__name__[:2]
        cls.is_unsigned = cls.__name__.startswith("u") or bits == 1
        DTYPES[cls.element] = DTYPES[numpy or cls.element] = cls

    def __new__(cls: type[S], value: Number) -> S:
        return convert(value, cls)

    @classmethod
    def _make_pattern(cls: type[S], is_natural: bool = False) -> S:
        # Arithmetic takes signless integers.
        pattern = cls._of_type(cls.element.removeprefix("u"))
        pattern._is_natural = (is_natural and not cls.is_float) or cls.is_unsigned
        return pattern

    def _get_pattern(self: S) -> S:
        return self._make_pattern(self._is_natural)

    @property
    def dtype(self) -> DType:
        return type(self)

    def to(self, dtype: type[S]) -> S:
        return convert(self, check_dtype(dtype))  # type: ignore[return-value]

    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("sub")
    __mul__, __rmul__ = _binary("mul")
    __truediv__, __rtruediv__ = _binary("truediv")
    __floordiv__, __rfloordiv__ = _binary("floordiv")
    __mod__, __rmod__ = _binary("mod")
    __pow__, __rpow__ = _binary("pow")
    __and__, __rand__ = _binary("and")
    __or__, __ror__ = _binary("or")
    __xor__, __rxor__ = _binary("xor")
    __lshift__, __rlshift__ = _binary("shl")
    __rshift__, __rrshift__ = _binary("shr")
    __lt__, __le__ = _comparison("lt"), _comparison("le")
    __gt__, __ge__ = _comparison("gt"), _comparison("ge")
    __eq__: Any = _comparison("eq")
    __ne__: Any = _comparison("ne")

    def __divmod__(self, other: Number) -> tuple["Scalar", "Scalar"]:
        return self // other, self % other

    def __rdivmod__(self, other: Number) -> tuple["Scalar", "Scalar"]:
        return other // self, other % self

    def __pos__(self: S) -> S:
        return self

    def __neg__(self) -> "Scalar":
        return emit("arith.negf", [self], type(self)) if self.is_float else 0 - self

    def __invert__(self) -> "Scalar":
        return self ^ (True if self.bits == 1 else (1 << self.bits) - 1 if self.is_unsigned else -1)

    def __abs__(self) -> "Scalar":
        if self.is_float:
            return emit("math.absf", [self], type(self))
        return self if self._is_natural else compute("max", self, -self)

    def __index__(self) -> NoReturn:
        raise Error(
            "this number is known only when the kernel runs, but a constant is needed here; "
            "annotate its parameter with pto.constexpr, or unroll its loop with pto.static_range"
        )


class index(Scalar, bits=64):
    """A size or an offset, which Python's integers become."""


class i1(Scalar, bits=1, numpy="bool"):
    """A truth value."""


class i8(Scalar, bits=8, numpy="int8"):
    pass


class i16(Scalar, bits=16, numpy="int16"):
    pass


class i32(Scalar, bits=32, numpy="int32"):
    pass


class i64(Scalar, bits=64, numpy="int64"):
    pass


class ui8(Scalar, bits=8, numpy="uint8"):
    pass


class ui16(Scalar, bits=16, numpy="uint16"):
    pass


class ui32(Scalar, bits=32, numpy="uint32"):
    pass


class ui64(Scalar, bits=64, numpy="uint64"):
    pass


class f16(Scalar, bits=16, numpy="float16"):
    pass


class bf16(Scalar, bits=16, numpy="bfloat16"):
    pass


class f32(Scalar, bits=32, numpy="float32"):
    pass


class f64(Scalar, bits=64, numpy="float64"):
    pass


class f8E4M3FN(Scalar, bits=8, numpy="float8_e4m3fn"):
    pass


class f8E5M2(Scalar, bits=8, numpy="float8_e5m2"):
    pass


class f8E4M3FNUZ(Scalar, bits=8, numpy="float8_e4m3fnuz"):
    pass


class f8E5M2FNUZ(Scalar, bits=8, numpy="float8_e5m2fnuz"):
    pass


class f8E8M0FNU(Scalar, bits=8, numpy="float8_e8m0fnu"):
    """The scale of a block."""


class f4E2M1FN(Scalar, bits=4):
    """A 4-bit float. Extents count values, and arrays hold two in a byte."""


class f4E2M1x2(Scalar, bits=8, numpy="float4_e2m1fn_x2", element="!pto.f4E2M1x2"):
    """A pair of 4-bit floats. Extents count bytes."""


def is_number(value: object) -> bool:
    return isinstance(value, (Scalar, numbers.Real))


def check_dtype(dtype: Any) -> DType:
    if not isinstance(dtype, type) or dtype not in DTYPES.values():
        raise Error(f"an element type such as pto.f32 is needed here, not {dtype!r}")
    return dtype


def emit(name: str, operands: list[Any], dtype: type[S], is_natural: bool = False) -> S:
    return get_builder().emit_pure(name, operands, dtype._make_pattern(is_natural))


def is_natural(value: Number) -> bool:
    return value._is_natural if isinstance(value, Scalar) else value >= 0


def _get_sum(value: Number) -> _Sum:
    if not isinstance(value, Scalar):
        return _Sum(int(value), {})
    return value._sum or _Sum(0, {value._name: (1, value._is_natural)})


def get_constant(value: object) -> int | None:
    """The integer that `value` is in every run, as far as its sums show."""
    if not isinstance(value, (index, numbers.Integral)):
        return None
    total = _get_sum(value if isinstance(value, index) else int(value))
    return None if total.terms else total.constant


def _holds(dtype: DType, value: int) -> bool:
    least = 0 if dtype.is_unsigned else -(1 << dtype.bits - 1)
    return least <= value < least + (1 << dtype.bits)


def _make_constant(value: int | float, dtype: type[S]) -> S:
    builder = get_builder()
    if dtype is f64 or dtype is f32:
        # Bits spell infinities and NaN too.
        try:
            data = struct.pack(">d" if dtype is f64 else ">f", float(value))
        except OverflowError:
            raise Error(f"{value} is too large for {dtype.element}") from None
        return builder.emit_constant(dtype._make_pattern(), "0x" + data.hex().upper())
    if dtype.is_float:
        return convert(_make_constant(value, f32), dtype)
    number = int(bool(value) if dtype is i1 else value)
    # As in MLIR, a mask such as 0xFFFF0000 may give the bits of a signed integer.
    if not -(1 << dtype.bits - 1) <= number < 1 << dtype.bits:
        raise Error(f"{value} does not fit in {dtype.element}")
    if not _holds(dtype, number):
        number += (1 << dtype.bits) * (1 if number < 0 else -1)
    pattern = dtype._make_pattern(number >= 0)
    pattern._sum = _Sum(number, {}) if dtype is index else None
    return builder.emit_constant(pattern, str(number))


def _choose_conversion(source: DType, target: DType) -> str:
    sign = "u" if (target if source.is_float else source).is_unsigned else "s"
    if source.is_float != target.is_float:
        return f"fpto{sign}i" if source.is_float else f"{sign}itofp"
    if index in (source, target):
        return "index_castui" if source.is_unsigned else "index_cast"
    if source.bits == target.bits:
        return "bitcast"
    if source.is_float:
        return "extf" if source.bits < target.bits else "truncf"
    return f"ext{sign}i" if source.bits < target.bits else "trunci"


def convert(value: Any, dtype: type[S]) -> S:
    if not is_number(value):
        raise Error(f"a number is needed here, not {value!r}")
    if not isinstance(value, Scalar):
        return _make_constant(value, dtype)
    source = type(value)
    if isinstance(value, dtype):
        return value
    if dtype is i1:
        return convert(_compare("ne", value, 0), dtype)
    # No op does these in one step.
    if index in (source, dtype) and (source.is_float or dtype.is_float):
        return convert(convert(value, i64), dtype)
    if source.is_float and dtype.is_float and source.bits == dtype.bits:
        return convert(convert(value, f32), dtype)
    keeps_value = dtype.bits > source.bits or (dtype.bits == source.bits and not source.is_unsigned)
    name = "arith." + _choose_conversion(source, dtype)
    return emit(name, [value], dtype, value._is_natural and keeps_value)


def get_type(value: Number) -> DType:
    """What a number of Python's becomes when it stands alone."""
    if isinstance(value, Scalar):
        return type(value)
    return i1 if isinstance(value, bool) else index if isinstance(value, numbers.Integral) else f32


def find_common_type(a: Number, b: Number) -> DType:
    """A float before an integer, then the wider. A constant takes the other's type if it fits."""
    for value, other in (a, b), (b, a):
        if isinstance(value, Scalar) and not isinstance(other, Scalar):
            if value.is_float or (
                isinstance(other, numbers.Integral) and _holds(type(value), int(other))
            ):
                return type(value)
    first, second = get_type(a), get_type(b)
    if first is not second and first.is_float and second.is_float and first.bits == second.bits:
        return f32
    return max(first, second, key=lambda t: (t.is_float, t.bits, t is index, t.is_unsigned))


def _compute_float(name: str, a: Scalar, b: Scalar) -> Scalar:
    if name == "floordiv":
        return emit("math.floor", [a / b], type(a))
    if name == "mod":
        rest = emit("arith.remf", [a, b], type(a))
        return convert(where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest), type(a))
    ops = {"truediv": "divf", "min": "minimumf", "max": "maximumf"}
    if name not in ("add", "sub", "mul", "pow", *ops):
        raise Error(f"this takes integers, not {a.element}")
    op = "math.powf" if name == "pow" else "arith." + ops.get(name, name + "f")
    return emit(op, [a, b], type(a))


def _compute_sum(name: str, a: Scalar, b: Scalar) -> Scalar:
    result = emit(f"arith.{name}i", [a, b], type(a))
    # Narrower integers wrap.
    if isinstance(result, index):
        first, second = _get_sum(a), _get_sum(b)
        if name != "mul":
            result._sum = first.add(second, 1 if name == "add" else -1)
        elif not first.terms or not second.terms:
            factor, other = (second, first) if first.terms else (first, second)
            result._sum = _Sum(0, {}).add(other, factor.constant)
        result._is_natural = (name != "sub" and a._is_natural and b._is_natural) or bool(
            result._sum and result._sum.is_natural()
        )
    return result


def _compute_integer(name: str, a: Scalar, b: Scalar) -> Scalar:
    dtype, are_natural = type(a), a._is_natural and b._is_natural
    sign = "ui" if dtype.is_unsigned else "si"
    match name:
        case "add" | "sub" | "mul":
            return _compute_sum(name, a, b)
        case "floordiv":
            op = "divui" if are_natural else "floordivsi"
            return emit("arith." + op, [a, b], dtype, are_natural)
        case "ceildiv":
            op = "ceildivui" if are_natural else "ceildivsi"
            return emit("arith." + op, [a, b], dtype, are_natural)
        case "mod" if are_natural:
            return emit("arith.remui", [a, b], dtype, True)
        case "mod":
            return emit("arith.subi", [a, a // b * b], dtype, b._is_natural)
        case "pow":
            if dtype is index:
                return index(i64(a) ** i64(b))
            return emit("math.ipowi", [a, b], dtype)
        case "min":
            return emit("arith.min" + sign, [a, b], dtype, are_natural)
        case "max":
            return emit("arith.max" + sign, [a, b], dtype, a._is_natural or b._is_natural)
        case "shr":
            return emit("arith.shr" + sign, [a, b], dtype, a._is_natural)
        case "shl":
            return emit("arith.shli", [a, b], dtype)
        case "and":
            return emit("arith.andi", [a, b], dtype, a._is_natural or b._is_natural)
    return emit(f"arith.{name}i", [a, b], dtype, are_natural)


def compute(name: str, a: Number, b: Number) -> Scalar:
    dtype = find_common_type(a, b)
    if name == "truediv" and not dtype.is_float:
        dtype = f32
    elif dtype is i1 and name not in ("and", "or", "xor"):
        dtype = index
    if name in ("floordiv", "ceildiv", "mod") and get_constant(b) == 0:
        raise Error("this divides by zero")
    method = _compute_float if dtype.is_float else _compute_integer
    return method(name, convert(a, dtype), convert(b, dtype))


def _compare(name: str, a: Number, b: Number) -> i1:
    dtype = find_common_type(a, b)
    # The predicates of `arith.cmpf` and `arith.cmpi`, in the order of their numbers.
    if dtype.is_float:
        predicate = 13 if name == "ne" else 1 + ["eq", "gt", "ge", "lt", "le"].index(name)
    else:
        predicate = ["eq", "ne", "lt", "le", "gt", "ge"].index(name)
        predicate += 4 * (dtype.is_unsigned and predicate >= 2)
    return get_builder().emit(
        "arith.cmpf" if dtype.is_float else "arith.cmpi",
        [convert(a, dtype), convert(b, dtype)],
        [i1._make_pattern()],
        {"predicate": f"{predicate} : i64"},
    )[0]


def cdiv(a: Any, b: Any) -> Any:
    """`a / b` rounded up, inside a kernel or outside."""
    if isinstance(a, Scalar) or isinstance(b, Scalar):
        return compute("ceildiv", a, b)
    return -(-a // b)


def minimum(a: Any, b: Any) -> Any:
    """Of floats, NaN wins."""
    return compute("min", a, b) if isinstance(a, Scalar) or isinstance(b, Scalar) else min(a, b)


def maximum(a: Any, b: Any) -> Any:
    """Of floats, NaN wins."""
    return compute("max", a, b) if isinstance(a, Scalar) or isinstance(b, Scalar) else max(a, b)


def where(condition: Any, a: Number, b: Number) -> Any:
    """`a` if `condition` holds, or else `b`. For tiles, there is `pto.tsel`."""
    if not isinstance(condition, Value):
        return a if condition else b
    dtype = find_common_type(a, b)
    operands = [convert(condition, i1), convert(a, dtype), convert(b, dtype)]
    return emit("arith.select", operands, dtype, is_natural(a) and is_natural(b))
