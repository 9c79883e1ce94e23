"""bf16 and MXFP4 in numpy.

bf16 is held as uint16. MXFP4 is e2m1 pairs (even k in the low nibble), with one e8m0 scale for each
32 k.
"""

import numpy as np

Array = np.ndarray
Rng = np.random.Generator
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
BF16_ULP = 2.0**-7


def to_bf16(x: Array) -> Array:
    bits = np.ascontiguousarray(x, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16).astype(np.uint16)


def from_bf16(bits: Array) -> Array:
    return (bits.astype(np.uint32) << 16).view(np.float32).astype(float)


def random_bf16(rng: Rng, *shape: int) -> tuple[Array, Array]:
    bits = to_bf16(rng.standard_normal(shape))
    return bits, from_bf16(bits)


def quantize_mx(x: Array) -> tuple[Array, Array]:
    """The pairs and scales of finite x, by the rule of the OCP MX specification.

    For each 32 values along a row, scale = 2^(floor(log2(amax)) - 2), but at least 2^-127, which
    is also the scale of a block of zeros. x / scale is rounded to the nearest e2m1, ties to the
    even code, and saturates at 6. The sign is kept, also where the result is zero.
    """
    blocks = x.reshape(len(x), -1, 32)
    amax = np.maximum(np.abs(blocks).max(2), 2.0**-125)
    exponent = np.frexp(amax)[1] - 1 - 2
    size = np.abs(blocks) / 2.0 ** exponent[..., None]
    codes = np.signbit(blocks).astype(np.uint8) << 3
    for code in range(1, 8):
        midpoint = (E2M1[code - 1] + E2M1[code]) / 2
        codes += size > midpoint if code % 2 else size >= midpoint
    codes = codes.reshape(x.shape)
    return codes[:, 0::2] | codes[:, 1::2] << 4, (exponent + 127).astype(np.uint8)


def random_mx(rng: Rng, *shape: int, scale: int = 127) -> tuple[Array, Array, Array]:
    """Pairs, scales within a factor of two of `scale`, and the values that they mean.

    These are so coarse that sums of their products are exact in f32, in any order.
    """
    codes = rng.integers(0, 16, shape, dtype=np.uint8)
    scales = rng.integers(scale - 1, scale + 2, (*shape[:-1], shape[-1] // 32), dtype=np.uint8)
    values = E2M1[codes] * np.repeat(2.0 ** (scales - 127.0), 32, -1)
    return codes[..., 0::2] | codes[..., 1::2] << 4, scales, values


def shuffle_weights(b: Array) -> Array:
    """AITER's layout of weights: [rows / 16, bytes / 16, 16 rows, 16 bytes]."""
    return b.reshape(len(b) // 16, 16, -1, 16 // b.itemsize).swapaxes(1, 2).reshape(b.shape)


def shuffle_scales(scales: Array) -> Array:
    """AITER's layout of scales: [32i + 16a + b, 8j + 4c + d] is at [i, j, d, b, c, a]."""
    blocks = scales.reshape(len(scales) // 32, 2, 16, -1, 2, 4)
    return blocks.transpose(0, 3, 5, 2, 4, 1).reshape(scales.shape)
