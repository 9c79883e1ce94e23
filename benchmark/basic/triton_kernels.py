"""The peer's kernels. Matrices are row-major; an `ld*` argument is a row stride in elements."""

# Triton reads the annotations as part of its own language.
# mypy: allow-untyped-defs

import triton
import triton.language as tl


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def silu(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    v = tl.load(x + i, i < n).to(tl.float32)
    tl.store(out + i, (v * tl.sigmoid(v)).to(tl.float16), i < n)


@triton.jit
def softmax(x, out, n, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    i = tl.program_id(0) * n + col
    v = tl.load(x + i, col < n, float("-inf"))
    e = tl.exp(v - tl.max(v))
    tl.store(out + i, e * (1.0 / tl.sum(e)), col < n)


@triton.jit
def rmsnorm(x, weight, out, n, eps, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    i = tl.program_id(0) * n + col
    v = tl.load(x + i, col < n, 0.0).to(tl.float32)
    w = tl.load(weight + col, col < n).to(tl.float32)
    tl.store(out + i, (v * tl.rsqrt(tl.sum(v * v) / n + eps) * w).to(tl.bfloat16), col < n)


@triton.jit
def find_tile(m, n, BM: tl.constexpr, BN: tl.constexpr, BAND: tl.constexpr):
    """With a BAND, each of the 8 XCDs takes a run of tiles, down bands of that many rows."""
    row, column = tl.program_id(1), tl.program_id(0)
    if BAND:
        down, across = m // BM, n // BN
        block, blocks = row * across + column, down * across
        place = block % 8 * (blocks // 8) + tl.minimum(block % 8, blocks % 8) + block // 8
        top, inside = place // (BAND * across) * BAND, place % (BAND * across)
        height = tl.minimum(down - top, BAND)
        row, column = top + inside % height, inside // height
        tl.assume(row >= 0)
        tl.assume(column >= 0)
    return row * BM + tl.arange(0, BM), column * BN + tl.arange(0, BN)


@triton.jit
def bf16_gemm(a, b, c, m, n, k, ldc, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr,
              BAND: tl.constexpr):
    """C[m,n] = A[m,k] B[n,k]^T. The tile's sizes divide those of the matrices."""
    steps = k // BK
    tl.assume(steps > 1)
    rows, columns = find_tile(m, n, BM, BN, BAND)
    a += rows[:, None] * k + tl.arange(0, BK)[None, :]
    b += columns[None, :] * k + tl.arange(0, BK)[:, None]
    acc = tl.zeros((BM, BN), tl.float32)
    for _ in range(steps):
        acc = tl.dot(tl.load(a), tl.load(b), acc)
        a += BK
        b += BK
    tl.store(c + rows[:, None] * ldc + columns[None, :], acc.to(tl.bfloat16))


@triton.jit
def mxfp4_gemm(a, b, a_scale, b_scale, c, m, n, k, ld, ld_scale, ldc,
               BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, BAND: tl.constexpr):
    """The same on e2m1 pairs A[m,k/2] and B[n,k/2], with e8m0 scales [m,k/32] and [n,k/32]."""
    steps = k // BK
    tl.assume(steps > 1)
    rows, columns = find_tile(m, n, BM, BN, BAND)
    a += rows[:, None] * ld + tl.arange(0, BK // 2)[None, :]
    b += columns[None, :] * ld + tl.arange(0, BK // 2)[:, None]
    a_scale += rows[:, None] * ld_scale + tl.arange(0, BK // 32)[None, :]
    b_scale += columns[:, None] * ld_scale + tl.arange(0, BK // 32)[None, :]
    acc = tl.zeros((BM, BN), tl.float32)
    for _ in range(steps):
        sa, sb = tl.load(a_scale), tl.load(b_scale)
        acc = tl.dot_scaled(tl.load(a), sa, "e2m1", tl.load(b), sb, "e2m1", acc)
        a += BK // 2
        b += BK // 2
        a_scale += BK // 32
        b_scale += BK // 32
    tl.store(c + rows[:, None] * ldc + columns[None, :], acc.to(tl.bfloat16))


@triton.jit
def attention(q, k, v, out, queries, length, scale, BM: tl.constexpr, BN: tl.constexpr,
              D: tl.constexpr):
    """Non-causal softmax(scale Q K^T) V. BM divides the queries, and BN the keys' length."""
    steps = length // BN
    tl.assume(steps > 1)
    head = tl.program_id(1) * length * D
    d = tl.arange(0, D)
    first = tl.program_id(1) * queries + tl.program_id(0) * BM
    rows = (first + tl.arange(0, BM))[:, None] * D + d[None, :]
    k += head + tl.arange(0, BN)[None, :] * D + d[:, None]
    v += head + tl.arange(0, BN)[:, None] * D + d[None, :]
    q_tile = tl.load(q + rows)
    scale *= 1.4426950408889634  # log2(e), for exp2.
    peak = tl.full((BM,), float("-inf"), tl.float32)
    total = tl.zeros((BM,), tl.float32)
    acc = tl.zeros((BM, D), tl.float32)
    for _ in range(steps):
        scores = tl.dot(q_tile, tl.load(k))
        new_peak = tl.maximum(peak, tl.max(scores, 1) * scale)
        p = tl.exp2(scores * scale - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        total = total * decay + tl.sum(p, 1)
        acc = tl.dot(p.to(tl.bfloat16), tl.load(v), acc * decay[:, None])
        peak = new_peak
        k += BN * D
        v += BN * D
    tl.store(out + rows, (acc * (1.0 / total)[:, None]).to(tl.bfloat16))
