"""The data and the numpy reference of each kernel of the layer.

Data for products is so coarse that their sums are exact in f32. A seed changes no shape.
"""

import numpy as np
from common.formats import (BF16_ULP, Array, Rng, from_bf16, quantize_mx, random_bf16, random_mx,
                            shuffle_scales, shuffle_weights, to_bf16)
from common.problem import Problem


def quantize(seed: int, rows: int = 32, k: int = 4096) -> Problem:
    """bf16 to MXFP4. The data has blocks of many sizes, a block of zeros, and every tie."""
    rng = np.random.default_rng(seed)
    sizes = np.repeat(2.0 ** rng.integers(-20, 20, (rows, k // 32)), 32, 1)
    x = rng.standard_normal((rows, k)) * sizes
    x[0, :32], x[0, 32:96] = 0, np.arange(-31, 33).clip(max=31) / 4
    bits = to_bf16(x)
    return Problem(dict(x=bits), dict(zip(("q", "scales"), quantize_mx(from_bf16(bits)))),
                   dict(K=k))


def rmsnorm_quantize(seed: int, rows: int = 32, k: int = 4096, eps: float = 2.0**-20) -> Problem:
    """The MXFP4 of x / sqrt(mean(x^2) + eps) * weight, with no rounding to bf16 in between."""
    rng = np.random.default_rng(seed)
    while True:  # Until no error of f32 arithmetic could change a bit of the result.
        (x_bits, x), (weight_bits, weight) = random_bf16(rng, rows, k), random_bf16(rng, k)
        y = x / np.sqrt((x * x).mean(1, keepdims=True) + eps) * weight
        low, high = quantize_mx(y * (1 - 2.0**-20)), quantize_mx(y * (1 + 2.0**-20))
        if all(map(np.array_equal, low, high)):
            return Problem(dict(x=x_bits, weight=weight_bits, eps=eps),
                           dict(q=low[0], scales=low[1]), dict(K=k))


def decode_gemm(seed: int, m: int = 16, n: int = 256, k: int = 4096,
                shuffled: bool = False) -> Problem:
    """C[m,n] (bf16) = A[m,k] B[n,k]^T in MXFP4. `shuffled` puts B and its scales as AITER does."""
    rng = np.random.default_rng(seed)
    (a, a_scale, left), (b, b_scale, right) = random_mx(rng, m, k), random_mx(rng, n, k)
    if shuffled:
        b, b_scale = shuffle_weights(b), shuffle_scales(b_scale)
    return Problem(dict(a=a, b=b, a_scale=a_scale, b_scale=b_scale, m=m),
                   dict(c=to_bf16(left @ right.T)), dict(N=n, K=k, SHUFFLED=shuffled))


def route(rng: Rng, tokens: int, experts: int, top: int, block: int) -> tuple[Array, Array, Array]:
    """Each slot's expert; the slots sorted by expert; and the expert of each block of those.

    Slot `token * top + i` is a token's i-th choice. Each expert's slots are padded to whole blocks
    with `tokens * top`, which is no slot. Expert 1 is never chosen.
    """
    live = np.delete(np.arange(experts), 1)
    chosen = np.concatenate([rng.choice(live, top, replace=False) for _ in range(tokens)])
    groups = [np.flatnonzero(chosen == expert) for expert in range(experts)]
    groups = [np.pad(g, (0, -len(g) % block), constant_values=len(chosen)) for g in groups]
    owners = np.repeat(np.arange(experts), [len(g) // block for g in groups])
    return chosen, np.concatenate(groups).astype(np.int32), owners.astype(np.int32)


def moe_gate_up(seed: int, tokens: int = 32, experts: int = 5, n: int = 128,
                k: int = 2048) -> Problem:
    """out[slot] (bf16) = silu(gate) * up, where [gate, up] = x[slot's token] w[slot's expert]^T."""
    rng = np.random.default_rng(seed)
    chosen, slots, owners = route(rng, tokens, experts, top=2, block=32)
    x, x_scale, left = random_mx(rng, tokens, k)
    w, w_scale, right = random_mx(rng, experts, 2 * n, k, scale=119)
    both = np.array([right[expert] @ left[slot // 2] for slot, expert in enumerate(chosen)])
    gate, up = both[:, :n], both[:, n:]
    return Problem(dict(x=x, w=w, x_scale=x_scale, w_scale=w_scale, slots=slots, owners=owners,
                        slot_count=len(chosen)),
                   dict(out=to_bf16(gate / (1 + np.exp(-gate)) * up)),
                   dict(N=n, K=k, TOP=2, BM=32), rtol=BF16_ULP)


def moe_down(seed: int, tokens: int = 32, experts: int = 5, n: int = 256,
             k: int = 1024) -> Problem:
    """out[slot's token] (f32) += shares[slot] * x[slot] w[slot's expert]^T, for every slot."""
    rng = np.random.default_rng(seed)
    chosen, slots, owners = route(rng, tokens, experts, top=2, block=32)
    x, x_scale, left = random_mx(rng, len(chosen), k)
    w, w_scale, right = random_mx(rng, experts, n, k)
    shares = rng.integers(1, 8, len(chosen)).astype(np.float32) / 8
    parts = np.array([shares[slot] * right[e] @ left[slot] for slot, e in enumerate(chosen)])
    return Problem(dict(x=x, w=w, x_scale=x_scale, w_scale=w_scale, slots=slots, owners=owners,
                        shares=shares, slot_count=len(chosen)),
                   dict(out=parts.reshape(tokens, 2, n).sum(1).astype(np.float32)),
                   dict(N=n, K=k, TOP=2, BM=32), accumulates=True)


def attend(q: Array, k: Array, v: Array, visible: Array | bool = True) -> Array:
    scores = np.where(visible, q @ k.T * q.shape[1] ** -0.5, -np.inf)
    weights = np.exp(scores - scores.max(1, keepdims=True))
    return weights @ v / weights.sum(1, keepdims=True)


def paged_decode(seed: int, lengths: tuple[int, ...] = (700, 333, 512, 45), group: int = 16,
                 page: int = 16, d: int = 128) -> Problem:
    """One new token of each sequence, for `group` query heads that share one head of K and V.

    Key t of sequence s is k[table[s, t // page], t % page]. Unused places in the cache hold NaN.
    """
    rng = np.random.default_rng(seed)
    width = -(-max(lengths) // page)
    table = rng.permutation(len(lengths) * width).astype(np.int32).reshape(-1, width)
    q_bits, q = random_bf16(rng, len(lengths), group, d)
    caches = np.full((2, table.size, page, d), 0x7FC0, np.uint16)
    out = []
    for sequence, length in enumerate(lengths):
        bits, (k, v) = random_bf16(rng, 2, length, d)
        t = np.arange(length)
        caches[:, table[sequence, t // page], t % page] = bits
        out.append(attend(q[sequence], k, v))
    return Problem(dict(q=q_bits, k=caches[0], v=caches[1], table=table,
                        lengths=np.array(lengths, np.int32), width=width, scale=d**-0.5),
                   dict(out=to_bf16(np.array(out))), dict(GROUP=group, PAGE=page, D=d),
                   rtol=BF16_ULP, atol=2e-3)


def causal_gqa(seed: int, heads: int = 4, group: int = 2, length: int = 512,
               d: int = 128) -> Problem:
    """Causal attention on bf16 [heads, length, d]. Head h uses head h // group of K and V."""
    rng = np.random.default_rng(seed)
    q_bits, q = random_bf16(rng, heads, length, d)
    (k_bits, v_bits), (k, v) = random_bf16(rng, 2, heads // group, length, d)
    visible = np.tri(length, dtype=bool)
    out = [attend(q[h], k[h // group], v[h // group], visible) for h in range(heads)]
    return Problem(dict(q=q_bits, k=k_bits, v=v_bits, length=length, scale=d**-0.5),
                   dict(out=to_bf16(np.array(out))), dict(GROUP=group, D=d),
                   rtol=BF16_ULP, atol=4e-3)


def block_scale_gemm(seed: int, m: int = 128, n: int = 256, k: int = 4096) -> Problem:
    """C (bf16) = A B^T in OCP e4m3, with f32 scales [k/128, m] for A and [n/128, k/128] for B."""
    rng = np.random.default_rng(seed)
    codes = np.array([0, 0x28, 0x30, 0x34, 0x38, 0x3A, 0x3C, 0x3E, 0x40], np.uint8)  # 0, 1/4 .. 2
    a, b = (rng.integers(-8, 9, (rows, k)) for rows in (m, n))
    a_bits, b_bits = (codes[np.abs(x)] | (x < 0).astype(np.uint8) << 7 for x in (a, b))
    a_scale, b_scale = (rng.integers(1, 8, shape).astype(np.float32) / 4
                        for shape in ((k // 128, m), (n // 128, k // 128)))
    left, right = a / 4 * a_scale.T.repeat(128, 1), b / 4 * b_scale.repeat(128, 0).repeat(128, 1)
    return Problem(dict(a=a_bits, b=b_bits, a_scale=a_scale, b_scale=b_scale, m=m),
                   dict(c=to_bf16(left @ right.T)), dict(N=n, K=k))


def weight_only_gemm(seed: int, m: int = 16, n: int = 256, k: int = 4096) -> Problem:
    """C (bf16) = A B^T, with A in bf16 and B in MXFP4."""
    rng = np.random.default_rng(seed)
    a, (b, b_scale, right) = rng.integers(-8, 9, (m, k)) / 4, random_mx(rng, n, k)
    return Problem(dict(a=to_bf16(a), b=b, b_scale=b_scale, m=m), dict(c=to_bf16(a @ right.T)),
                   dict(N=n, K=k))
