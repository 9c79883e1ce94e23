"""Element types as numpy sees them, written from the formats' definitions.

An array holds a type's storage: bf16 as uint16, 8-bit floats and scales as uint8, and 4-bit floats
two to a uint8 along the last axis, the even index in the low nibble. Values are float64 or int64.
"""

import numpy as np

ROUNDINGS = {
    "CAST_RINT": np.rint,
    "ROUND": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "ODD": lambda x: np.where(x == np.trunc(x), x, 2 * np.floor(x / 2) + 1),
}


class Format:
    def __init__(self, name, dtype, bits=None):
        self.name = name
        self.dtype = np.dtype(dtype)
        self.bits = bits or self.dtype.itemsize * 8

    def __str__(self):
        return self.name

    __repr__ = __str__


class Integer(Format):
    is_float = False

    def __init__(self, name, dtype):
        super().__init__(name, dtype)
        self.least, self.largest = np.iinfo(dtype).min, np.iinfo(dtype).max
        self.scalar = f"i{self.bits}"

    def decode(self, storage):
        return np.asarray(storage).astype(np.int64)

    def encode(self, values):
        """Wraps around."""
        return np.asarray(values).astype(np.int64).astype(self.dtype)

    def round(self, values, mode="CAST_RINT", saturate=True):
        values = np.asarray(values)
        if values.dtype.kind == "f":
            values = np.clip(np.nan_to_num(values), self.least, self.largest)
            return ROUNDINGS[mode](values).astype(np.int64)
        if saturate:
            return np.clip(values, self.least, self.largest)
        return self.decode(self.encode(values))


class Float(Format):
    """`specials` is "ieee", "fn" (NaN, no infinity), "fnuz" (NaN in place of -0) or "none"."""

    is_float = True

    def __init__(self, name, dtype, exponent_bits, mantissa_bits, specials="ieee"):
        super().__init__(name, dtype, 1 + exponent_bits + mantissa_bits)
        self.mantissa_bits, self.specials, self.scalar = mantissa_bits, specials, name
        self.min_exponent = 2 - 2 ** (exponent_bits - 1) - (specials == "fnuz")
        if self.dtype.kind == "f":
            self.largest = float(np.finfo(dtype).max)
        else:
            self.values = self._tabulate()
            self.largest = self.values[np.isfinite(self.values)].max()

    def _tabulate(self):
        exponent, mantissa = np.divmod(np.arange(2 ** (self.bits - 1)), 2**self.mantissa_bits)
        fraction = (exponent > 0) + mantissa / 2**self.mantissa_bits
        positive = np.ldexp(fraction, np.maximum(exponent - 1, 0) + self.min_exponent)
        if self.specials == "ieee":
            top = exponent == exponent.max()
            positive[top] = np.where(mantissa[top] == 0, np.inf, np.nan)
        elif self.specials == "fn":
            positive[-1] = np.nan
        negative = -positive
        if self.specials == "fnuz":
            negative[0] = np.nan
        return np.concatenate([positive, negative])

    def round(self, values, mode="CAST_RINT", saturate=False):
        """The values of this type that `values` convert to."""
        values = np.asarray(values, np.float64)
        exponent = np.maximum(np.frexp(values)[1] - 1, self.min_exponent)
        quantum = np.ldexp(1.0, exponent - self.mantissa_bits)
        with np.errstate(invalid="ignore"):
            rounded = np.copysign(ROUNDINGS[mode](values / quantum) * quantum, values)
        inward = {"TRUNC": True, "ODD": True, "FLOOR": values > 0, "CEIL": values < 0}
        clamps = (saturate or self.specials == "none") | (
            np.isfinite(values) & inward.get(mode, False)
        )
        beyond = np.where(clamps, self.largest, np.inf if self.specials == "ieee" else np.nan)
        rounded = np.where(np.abs(rounded) > self.largest, np.copysign(beyond, values), rounded)
        return rounded + 0.0 if self.specials == "fnuz" else rounded

    def encode(self, values):
        """Rounds to nearest even."""
        values = self.round(values)
        if self.dtype.kind == "f":
            return values.astype(self.dtype)
        half = len(self.values) // 2
        codes = np.searchsorted(self.values[:half], np.abs(values)) + half * np.signbit(values)
        codes = np.where(np.isnan(values), np.argmax(np.isnan(self.values)), codes)
        codes = codes.astype(self.dtype)
        return pack_nibbles(codes) if self.bits == 4 else codes

    def decode(self, storage):
        if self.dtype.kind == "f":
            with np.errstate(invalid="ignore"):
                return np.asarray(storage).astype(np.float64)
        return self.values[unpack_nibbles(storage) if self.bits == 4 else storage]


class Scale(Format):
    """Powers of two."""

    is_float = True

    def decode(self, storage):
        return np.where(storage == 255, np.nan, np.ldexp(1.0, storage.astype(int) - 127))

    def encode(self, values):
        return np.nan_to_num(np.log2(values) + 127, nan=255).astype(np.uint8)


def pack_nibbles(codes):
    return (codes[..., 0::2] | codes[..., 1::2] << 4).astype(np.uint8)


def unpack_nibbles(pairs):
    return np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(*pairs.shape[:-1], -1)


F32 = Float("f32", np.float32, 8, 23)
F16 = Float("f16", np.float16, 5, 10)
BF16 = Float("bf16", np.uint16, 8, 7)
F8E4M3 = Float("f8E4M3FN", np.uint8, 4, 3, "fn")
F8E5M2 = Float("f8E5M2", np.uint8, 5, 2)
F8E4M3FNUZ = Float("f8E4M3FNUZ", np.uint8, 4, 3, "fnuz")
F8E5M2FNUZ = Float("f8E5M2FNUZ", np.uint8, 5, 2, "fnuz")
F4 = Float("f4E2M1FN", np.uint8, 2, 1, "none")
E8M0 = Scale("f8E8M0FNU", np.uint8)
I8, I16, I32 = Integer("i8", np.int8), Integer("i16", np.int16), Integer("i32", np.int32)
U8, U16, U32 = Integer("ui8", np.uint8), Integer("ui16", np.uint16), Integer("ui32", np.uint32)
# Pairs of 4-bit floats, held as the bytes that they are.
F4X2 = Integer("!pto.f4E2M1x2", np.uint8)
