"""Seeded inputs and float64 references. Both compilers get the same arrays."""

from dataclasses import dataclass

import numpy as np

Scalar = int | float


@dataclass(frozen=True)
class Problem:
    """Kernels take the inputs in order, then the output, then scalars. bf16 is uint16."""

    inputs: list[np.ndarray]
    expected: np.ndarray
    rtol: float = 0
    atol: float = 0


def to_bf16(values: np.ndarray) -> np.ndarray:
    """Rounds once; a cast would round twice, through float32."""
    fraction, exponent = np.frexp(values)
    rounded = np.ldexp(np.rint(fraction * 256), exponent - 8).astype(np.float32)
    return (rounded.view(np.uint32) >> 16).astype(np.uint16)


def from_bf16(storage: np.ndarray) -> np.ndarray:
    return (storage.astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def row_softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def add(n: int) -> Problem:
    x, y = np.random.default_rng(1).standard_normal((2, n), np.float32)
    return Problem([x, y], x + y)


def silu(n: int) -> Problem:
    x = np.random.default_rng(2).normal(0, 3, n).astype(np.float16)
    wide = x.astype(np.float64)
    return Problem([x], (wide / (1 + np.exp(-wide))).astype(np.float16), 2**-10, 2**-24)


def softmax(rows: int, columns: int) -> Problem:
    x = np.random.default_rng(3).normal(0, 2, (rows, columns)).astype(np.float32)
    return Problem([x], row_softmax(x.astype(np.float64)).astype(np.float32), 1e-5)


def rmsnorm(rows: int, columns: int, epsilon: float) -> Problem:
    rng = np.random.default_rng(4)
    x, weight = to_bf16(rng.normal(0, 2, (rows, columns))), to_bf16(rng.normal(1, 0.25, columns))
    wide = from_bf16(x)
    scaled = wide / np.sqrt((wide**2).mean(1, keepdims=True) + epsilon)
    return Problem([x, weight], to_bf16(scaled * from_bf16(weight)), 2**-7)


def attention(heads: int, length: int, size: int, scale: float) -> Problem:
    inputs = np.random.default_rng(5).standard_normal((3, heads, length, size)).astype(np.float16)
    q, k, v = inputs.astype(np.float64)
    expected = row_softmax(scale * q @ k.swapaxes(1, 2)) @ v
    return Problem(list(inputs), expected.astype(np.float16), 2**-10, 3e-4)


def bf16_gemm(m: int, n: int, k: int) -> Problem:
    """Small integers keep every partial sum exact in float32, so any order gives these bits."""
    rng = np.random.default_rng(6)
    a, b = (rng.integers(-8, 9, (rows, k)).astype(np.float64) for rows in (m, n))
    return Problem([to_bf16(a), to_bf16(b)], to_bf16(a @ b.T))


def decode_mxfp4(pairs: np.ndarray, scales: np.ndarray) -> np.ndarray:
    magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    codes = np.stack([pairs & 15, pairs >> 4], -1).reshape(len(pairs), -1)
    factors = np.exp2(scales.astype(np.float64) - 127).repeat(32, 1)
    return np.concatenate([magnitudes, -magnitudes])[codes] * factors


def mxfp4_gemm(m: int, n: int, k: int) -> Problem:
    """Scales of 1/2 to 2 keep the sums exact here too."""
    rng = np.random.default_rng(7)
    a, b = (rng.integers(0, 256, (rows, k // 2), np.uint8) for rows in (m, n))
    a_scale, b_scale = (rng.integers(126, 129, (rows, k // 32), np.uint8) for rows in (m, n))
    expected = decode_mxfp4(a, a_scale) @ decode_mxfp4(b, b_scale).T
    return Problem([a, b, a_scale, b_scale], to_bf16(expected))
