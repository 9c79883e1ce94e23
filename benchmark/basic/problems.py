"""The data and the numpy reference of each kernel. Without a seed, a problem has only shapes."""

from dataclasses import replace

import numpy as np
from common.formats import (BF16_ULP, Array, from_bf16, random_bf16, random_mx, shuffle_scales,
                            shuffle_weights, to_bf16)
from common.problem import Problem

HEAD = 128


def row_softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def add(seed: int, n: int) -> Problem:
    x, y = np.random.default_rng(seed).standard_normal((2, n), np.float32)
    return Problem(dict(x=x, y=y, n=n), dict(out=x + y))


def silu(seed: int, n: int) -> Problem:
    x = np.random.default_rng(seed).normal(0, 3, n).astype(np.float16)
    wide = x.astype(float)
    return Problem(dict(x=x, n=n), dict(out=(wide / (1 + np.exp(-wide))).astype(np.float16)),
                   rtol=2**-10, atol=2**-24)


def softmax(seed: int, rows: int, n: int) -> Problem:
    x = np.random.default_rng(seed).normal(0, 2, (rows, n)).astype(np.float32)
    return Problem(dict(x=x, rows=rows, n=n),
                   dict(out=row_softmax(x.astype(float)).astype(np.float32)), rtol=1e-5)


def rmsnorm(seed: int, rows: int, n: int, eps: float = 2.0**-20) -> Problem:
    rng = np.random.default_rng(seed)
    x, weight = to_bf16(rng.normal(0, 2, (rows, n))), to_bf16(rng.normal(1, 0.25, n))
    wide = from_bf16(x)
    scaled = wide / np.sqrt((wide**2).mean(1, keepdims=True) + eps)
    return Problem(dict(x=x, weight=weight, rows=rows, n=n, eps=eps),
                   dict(out=to_bf16(scaled * from_bf16(weight))), rtol=BF16_ULP)


def attention(seed: int | None, heads: int, queries: int, keys: int) -> Problem:
    """On bf16 [heads, length, 128]. The tolerance allows for weights that are rounded to bf16."""
    shapes = [(heads, length, HEAD) for length in (queries, keys, keys)]
    scale = HEAD**-0.5
    if seed is None:
        out = q = np.zeros(shapes[0], np.uint16)
        k = v = np.zeros(shapes[1], np.uint16)
    else:
        rng = np.random.default_rng(seed)
        q, k, v = (random_bf16(rng, *shape)[0] for shape in shapes)
        weights = row_softmax(scale * from_bf16(q) @ from_bf16(k).swapaxes(1, 2))
        out = to_bf16(weights @ from_bf16(v))
    return Problem(dict(q=q, k=k, v=v, queries=queries, length=keys, scale=scale), dict(out=out),
                   dict(D=HEAD), rtol=BF16_ULP, atol=2**-9, has_data=seed is not None)


def bf16_gemm(seed: int | None, m: int, n: int, k: int) -> Problem:
    """C = A B^T. Small integers keep every sum exact in f32, so any order gives these bits."""
    if seed is None:
        a, b, c = (np.zeros(shape, np.uint16) for shape in [(m, k), (n, k), (m, n)])
    else:
        rng = np.random.default_rng(seed)
        left, right = (rng.integers(-8, 9, (rows, k)).astype(float) for rows in (m, n))
        a, b, c = map(to_bf16, (left, right, left @ right.T))
    return Problem(dict(a=a, b=b, m=m, n=n, k=k, ldc=n), dict(c=c), has_data=seed is not None)


def mxfp4_gemm(seed: int | None, m: int, n: int, k: int) -> Problem:
    """The same in MXFP4, with C in bf16. `ld` and `ld_scale` are the bytes of a row."""
    if seed is None:
        a, b, a_scale, b_scale = (np.zeros((rows, k // per_byte), np.uint8)
                                  for per_byte in (2, 32) for rows in (m, n))
        c = np.zeros((m, n), np.uint16)
    else:
        rng = np.random.default_rng(seed)
        (a, a_scale, left), (b, b_scale, right) = random_mx(rng, m, k), random_mx(rng, n, k)
        c = to_bf16(left @ right.T)
    return Problem(dict(a=a, b=b, a_scale=a_scale, b_scale=b_scale, m=m, n=n, k=k, ld=k // 2,
                        ld_scale=k // 32, ldc=n), dict(c=c), has_data=seed is not None)


def shuffled_mxfp4_gemm(seed: int, m: int, n: int, k: int) -> Problem:
    """The same, with copies of B and of the scales in AITER's layouts."""
    plain = mxfp4_gemm(seed, m, n, k)
    copies = dict(shuffled_b=shuffle_weights(plain.array("b")),
                  shuffled_a_scale=shuffle_scales(plain.array("a_scale")),
                  shuffled_b_scale=shuffle_scales(plain.array("b_scale")))
    return replace(plain, inputs=plain.inputs | copies)
