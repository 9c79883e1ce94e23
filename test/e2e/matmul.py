# RUN: %python %s sim
# RUN: %python %s emu
"""The matmul family against numpy, on data whose sums are exact."""

import numpy as np
from formats import (
    BF16, E8M0, F4, F4X2, F8E4M3, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F16, F32, I8, I32, U8,
)
from harness import main
from kernel import Kernel

M, N, K = 32, 64, 128


def factor(rng, shape):
    return rng.integers(-4, 5, shape)


def staged(k, values, element, space, **options):
    """Goes through a mat tile, as front ends do."""
    mat = k.load(values, element, space="mat", **options)
    return k.op("tmov", [mat], k.tile(values.shape, element, space, **options))


def test_types(device, rng):
    for left, right, chip in [
        (F32, F32, "gfx950"),
        (F16, F16, "gfx950"),
        (BF16, BF16, "gfx950"),
        (I8, I8, "gfx950"),
        (F8E4M3, F8E4M3, "gfx950"),
        (F8E5M2, F8E4M3, "gfx950"),
        (F16, F16, "gfx942"),
        (F8E4M3FNUZ, F8E5M2FNUZ, "gfx942"),
    ]:
        k = Kernel()
        a, b, bias = factor(rng, (M, K)), factor(rng, (K, N)), factor(rng, (1, N))
        total = F32 if left.is_float else I32
        tiles = [staged(k, a, left, "left"), staged(k, b, right, "right")]
        acc = k.op("tmatmul", tiles, k.tile((M, N), total, "acc"))
        k.expect(acc, a @ b, f"{left} by {right}")
        k.expect(k.op("tmatmul.acc", [acc, *tiles], acc), 2 * a @ b, "accumulated")
        other = k.op("tmatmul.acc", [acc, *tiles], k.tile((M, N), total, "acc"))
        k.expect(other, 3 * a @ b, "into another tile")
        k.op("tmatmul.bias", [*tiles, staged(k, bias, total, "bias")], acc)
        k.expect(acc, a @ b + bias, "with bias")
        k.check(device, f"--chip={chip}")


def test_eight_bit_floats_take_the_deepest_instruction(device, rng):
    for size, depth, valid, instruction in [
        (16, 256, 256, "16x16x128_f8f6f4"),
        (32, 64, 64, "32x32x64_f8f6f4"),
        (16, 128, 77, "16x16x128_f8f6f4"),
        (16, 96, 96, "16x16x32"),
    ]:
        k = Kernel()
        a, b = factor(rng, (M, depth)).astype(float), factor(rng, (depth, N)).astype(float)
        a[:, valid:], b[valid:] = np.nan, np.inf
        extents = (M, k.argument(valid))
        left = k.subview(k.load(a, F8E4M3, space="left"), (0, 0), a.shape, extents, extents)
        acc = k.op("tmatmul", [left, staged(k, b, F8E5M2, "right")], k.tile((M, N), F32, "acc"))
        k.expect(acc, a[:, :valid] @ b[:valid])
        result = k.check(device, f"--mfma={size}", counters=device == "emu")
        if device == "emu":
            (name,) = result.executed("v_mfma")
            assert name.startswith(f"v_mfma_f32_{instruction}"), name


def test_a_loop_starts_from_a_filled_accumulator(device, rng):
    for element, total, start, trips in [(F16, F32, 0, 3), (F16, F32, -2.5, 0), (I8, I32, 7, 2)]:
        k = Kernel()
        a, b = factor(rng, (M, K)), factor(rng, (K, N))
        acc = k.op("texpands", [k.constant(start, total.scalar)], k.tile((M, N), total, "acc"))
        with k.loop(k.argument(trips)):
            tiles = [staged(k, a, element, "left"), staged(k, b, element, "right")]
            k.op("tmatmul.acc", [acc, *tiles], acc)
        k.expect(acc, start + trips * a @ b)
        k.check(device)


def test_valid_shapes_bound_the_product(device, rng):
    for extent in [int, Kernel.argument]:
        k = Kernel()
        a, b = factor(rng, (M, K)).astype(float), factor(rng, (K, N)).astype(float)
        a[:, 77:], b[77:] = np.nan, np.inf
        m, n, depth = (n if extent is int else k.argument(n) for n in (19, 45, 77))
        left = k.subview(k.load(a, F16, space="left"), (0, 0), (M, K), (m, depth), (m, depth))
        right = k.subview(k.load(b, F16, space="right"), (0, 0), (K, N), (depth, n), (depth, n))
        acc = k.op("tmatmul", [left, right], k.tile((M, N), F32, "acc", (m, n)))
        k.expect(acc, a[:19, :77] @ b[:77, :45])
        k.check(device)


def test_stores_and_moves_convert(device, rng):
    for element, total, targets in [
        (F16, F32, [F16, BF16, F8E4M3, I32, I8]),
        (I8, I32, [F32, F16, I8]),
    ]:
        k = Kernel()
        a, b = factor(rng, (M, K)) / (1 + element.is_float), factor(rng, (K, N)) * 2 + 1
        tiles = [k.load(a, element, space="left"), k.load(b, element, space="right")]
        acc = k.op("tmatmul", tiles, k.tile((M, N), total, "acc"))
        for target in targets:
            k.expect(acc, target.round(a @ b), "stored", target)
            k.expect(k.op("tmov", [acc], k.tile((M, N), target)), target.round(a @ b), "moved")
        k.check(device)


def test_chained_products(device, rng):
    for space in ["mat", "vec"]:
        k = Kernel()
        a, b, c = factor(rng, (M, K)), factor(rng, (K, N)), factor(rng, (N, N))
        tiles = [staged(k, a, F16, "left"), staged(k, b, F16, "right")]
        first = k.op("tmatmul", tiles, k.tile((M, N), F32, "acc"))
        middle = k.op("tmov", [first], k.tile((M, N), F16, space))
        tiles = [k.op("tmov", [middle], k.tile((M, N), F16, "left")), staged(k, c, F16, "right")]
        k.expect(k.op("tmatmul", tiles, k.tile((M, N), F32, "acc")), a @ b @ c, f"through {space}")
        k.check(device)


def test_extracted_slices(device, rng):
    k = Kernel()
    a, b = factor(rng, (2 * M, K)), factor(rng, (K, 2 * N))
    panels = [k.load(a, BF16, space="mat"), k.load(b, BF16, space="mat")]
    left, right = k.tile((M, 32), BF16, "left"), k.tile((32, N), BF16, "right")
    acc = k.tile((M, N), F32, "acc")

    def extract(depth):
        k.op("textract", [panels[0], k.index(M), depth], left)
        k.op("textract", [panels[1], depth, k.index(N)], right)
        return [left, right]

    k.op("tmatmul", extract(k.index(0)), acc)
    with k.loop(k.argument(3)) as i:
        k.op("tmatmul.acc", [acc, *extract(k.arith("addi", k.arith("muli", i, 32), 32))], acc)
    k.expect(acc, a[M:] @ b[:, N:])
    k.check(device)


def test_padding_and_inserting_mat_tiles(device, rng):
    k = Kernel()
    a, b, whole = factor(rng, (M, K)), factor(rng, (K, N)), factor(rng, (64, 128))
    ragged = k.load(a, F16, space="mat", valid=(k.argument(20), k.argument(9)))
    padded = k.op("tfillpad", [ragged], k.tile((M, K), F16, "mat", extra="pad=1"))
    factors = [k.op("tmov", [padded], k.tile((M, K), F16, "left")), staged(k, b, F16, "right")]
    acc = k.op("tmatmul", factors, k.tile((M, N), F32, "acc"))
    target = k.op("tinsert", [acc, k.index(16), k.argument(32)], k.load(whole, F16, space="mat"))
    whole[16:48, 32:96] = np.pad(a[:20, :9] @ b[:9], [(0, 12), (0, 0)])
    k.expect(target, whole)
    k.check(device)


def test_products_into_parts_of_an_accumulator(device, rng):
    k = Kernel()
    a, b = factor(rng, (2 * M, K)), factor(rng, (K, N))
    left, right = staged(k, a, F16, "left"), staged(k, b, F16, "right")
    acc = k.tile((2 * M, N), F32, "acc")
    with k.loop(k.argument(2 * M), step=M) as row:
        rows = k.subview(left, (row, 0), (M, K))
        k.op("tmatmul", [rows, right], k.subview(acc, (row, 0), (M, N)))
    k.expect(acc, a @ b)
    k.check(device)


def k_major(k, values, element, space, transposed):
    """Loads [rows, K] values that are stored along K, as they are or as [K, rows]."""
    stored = F4.encode(values) if element is F4X2 else element.encode(values)
    rows, depth = stored.shape if element is F4X2 else values.shape
    shape, strides = ((depth, rows), (1, depth)) if transposed else ((rows, depth), (depth, 1))
    mat = k.tile(shape, element, "mat")
    k.op("tload", [k.window(k.pointer(stored, element), element, shape, strides)], mat)
    return k.op("tmov", [mat], k.tile(shape, element, space))


def test_scaled(device, rng):
    depth = 256
    for left, right, scale in [
        (F4, F4, E8M0),
        (F4X2, F4X2, U8),
        (F8E4M3, F4, E8M0),
        (F8E5M2, F8E4M3, E8M0),
    ]:
        k = Kernel()
        tiles, scaled = [], []
        for rows, element, space in [(M, left, "left"), (N, right, "right")]:
            values = F4.values[rng.integers(0, 16, (rows, depth))]
            exponents = rng.integers(-1, 2, (rows, depth // 32))
            scales = 2.0**exponents if scale is E8M0 else exponents + 127
            tiles.append(k_major(k, values, element, space, space == "right"))
            tiles.append(k_major(k, scales, scale, "scaling", space == "right"))
            scaled.append(values * np.repeat(2.0**exponents, 32, axis=1))
        product, bias = scaled[0] @ scaled[1].T, factor(rng, (1, N))
        k.op("tget_scale_addr", tiles[:1], tiles[1])
        acc = k.op("tmatmul.mx", tiles, k.tile((M, N), F32, "acc"))
        k.expect(acc, product, f"{left} by {right}")
        k.expect(k.op("tmatmul.mx.acc", [acc, *tiles], acc), 2 * product, "accumulated")
        k.op("tmatmul.mx.bias", [*tiles, k.load(bias, F32, space="bias")], acc)
        k.expect(acc, product + bias, "with bias")
        k.check(device)


def test_one_row(device, rng):
    for chip, element, total, rows in [("gfx950", F16, F32, 1), ("gfx942", I8, I32, 16)]:
        k = Kernel()
        a, b, bias = factor(rng, (rows, K)), factor(rng, (K, N)), factor(rng, (1, N))
        tiles = [staged(k, a, element, "left", valid=(1, K)), staged(k, b, element, "right")]
        acc, product = k.tile((rows, N), total, "acc", (1, N)), a[:1] @ b
        k.expect(k.op("tgemv", tiles, acc), product)
        k.expect(k.op("tgemv.acc", [acc, *tiles], acc), 2 * product)
        k.expect(k.op("tgemv.bias", [*tiles, staged(k, bias, total, "bias")], acc), product + bias)
        k.check(device, f"--chip={chip}")


def test_one_scaled_row(device, rng):
    k = Kernel()
    a, b, bias = factor(rng, (1, K)), factor(rng, (K, N)), factor(rng, (1, N))
    left, right = 2.0 ** rng.integers(-2, 3, (1, K // 32)), 2.0 ** rng.integers(-2, 3, (K // 32, N))
    tiles = [
        staged(k, a, F8E4M3, "left"),
        staged(k, left, E8M0, "scaling"),
        staged(k, b, F8E4M3, "right"),
        staged(k, right, E8M0, "scaling"),
    ]
    acc, product = k.tile((1, N), F32, "acc"), (a * left.repeat(32, 1)) @ (b * right.repeat(32, 0))
    k.expect(k.op("tgemv.mx", tiles, acc), product)
    k.expect(k.op("tgemv.mx.acc", [acc, *tiles], acc), 2 * product)
    k.expect(k.op("tgemv.mx.bias", [*tiles, staged(k, bias, F32, "bias")], acc), product + bias)
    k.check(device)


main(globals())
