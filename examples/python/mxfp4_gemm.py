"""C[m, n] (bf16, row pitch ldc) = A[m, k] * B[n, k]^T in MXFP4. k is a multiple of 32."""

import pto

Data = pto.ptr[pto.f4E2M1FN]
Scales = pto.ptr[pto.f8E8M0FNU]


@pto.kernel
def mxfp4_gemm(a: Data, b: Data, a_scale: Scales, b_scale: Scales, c: pto.ptr[pto.bf16],
               m: int, n: int, k: int, ldc: int,
               TM: pto.constexpr = 256, TN: pto.constexpr = 256, TK: pto.constexpr = 256) -> None:
    """Launch ceil(m / TM) * ceil(n / TN) blocks."""
    i, j = divmod(pto.program_id(), pto.cdiv(n, TN))
    rows, cols = slice(i * TM, (i + 1) * TM), slice(j * TN, (j + 1) * TN)
    A, A_scale = pto.view(a, (m, k)), pto.view(a_scale, (m, k // 32))
    B, B_scale = pto.view(b, (n, k)).T, pto.view(b_scale, (n, k // 32)).T
    acc = pto.tile("acc", (TM, TN), pto.f32)
    pto.texpands(0.0, acc)
    for kk in range(0, k, TK):
        step, groups = slice(kk, kk + TK), slice(kk // 32, kk // 32 + TK // 32)
        x, y = A[rows, step].load("mat"), B[step, cols].load("mat")
        sx, sy = A_scale[rows, groups].load("mat"), B_scale[groups, cols].load("mat")
        x, y, sx, sy = x.to("left"), y.to("right"), sx.to("scaling"), sy.to("scaling")
        pto.tmatmul_mx_acc(acc, x, sx, y, sy, acc)
    pto.tstore(acc, pto.view(c, (m, n), (ldc, 1))[rows, cols])
