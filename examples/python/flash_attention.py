"""O = softmax(scale * Q * K^T) * V. Q and O are [heads, queries, D]; K and V [heads, keys, D]."""

import pto

Half = pto.ptr[pto.f16]


@pto.kernel
def flash_attention(q: Half, k: Half, v: Half, o: Half, queries: int, keys: int, scale: float,
                    D: pto.constexpr = 64, TQ: pto.constexpr = 128, TK: pto.constexpr = 64) -> None:
    """Launch heads * ceil(queries / TQ) blocks."""
    head, part = divmod(pto.program_id(), pto.cdiv(queries, TQ))
    rows = slice(part * TQ, (part + 1) * TQ)
    Q, Out = (pto.view(each + head * D * queries, (queries, D)) for each in (q, o))
    K, V = (pto.view(each + head * D * keys, (keys, D)) for each in (k, v))
    query, out = Q[rows, :].load("left"), pto.tile("vec", (TQ, D), pto.f32)
    top, total = (pto.tile("vec", (TQ, 1), pto.f32) for _ in range(2))
    for tile, value in (out, 0.0), (total, 0.0), (top, -float("inf")):
        pto.texpands(value, tile)
    for key in range(0, keys, TK):
        k_mat, v_mat = K.T[:, key : key + TK].load("mat"), V[key : key + TK, :].load("mat")
        products, weighted = pto.tile("acc", (TQ, TK), pto.f32), pto.tile("acc", (TQ, D), pto.f32)
        new_top, shrink, step_total = (pto.tile("vec", (TQ, 1), pto.f32) for _ in range(3))
        pto.tmatmul(query, k_mat.to("right"), products)
        scores = products.to("vec", valid=(TQ, keys - key))
        pto.tmuls(scores, scale, scores)
        # Raise each row's maximum, and shrink what was summed under the old one.
        pto.trowmax(scores, new_top)
        pto.tmax(new_top, top, new_top)
        pto.tsub(top, new_top, shrink)
        pto.texp(shrink, shrink)
        pto.tmov(new_top, top)
        pto.tmul(total, shrink, total)
        pto.trowexpandmul(out, shrink, out)
        pto.trowexpandsub(scores, top, scores)
        pto.texp(scores, scores)
        pto.trowsum(scores, step_total)
        pto.tadd(total, step_total, total)
        pto.tmatmul(scores.to("left", pto.f16), v_mat.to("right"), weighted)
        pto.tadd(out, weighted.to("vec"), out)
    pto.trecip(total, total)
    pto.trowexpandmul(out, total, out)
    pto.tstore(out.to(pto.f16), Out[rows, :])
