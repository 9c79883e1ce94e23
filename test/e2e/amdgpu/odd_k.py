# RUN: %python %s emu
"""K may end within a step and misalign the rows, and a product stays right and fast."""

import re
from functools import partial

import numpy as np
from formats import BF16, F4, F8E4M3, F16, F32, I8, I32
from gemm import Gemm
from harness import count_cycles, compile_to_text, main
from kernel import Kernel


def test_scales_may_end_in_their_first_group(device, rng):
    for tile in [(256, 256, 256), (64, 64, 256), (32, 128, 256)]:
        gemm = Gemm((tile[0] - 1, tile[1] - 2, 512), tile, F4, F4, scaled=True, gap=2)
        for depth in [32, 96, 160, 416, 544, 992]:
            gemm.with_(shape=(*gemm.shape[:2], depth)).check(device, rng)
    gemm = Gemm((256, 256, 512), (256, 256, 256), F4, F4, scaled=True)
    whole = count_cycles(gemm, device, rng)
    ragged = gemm.with_(shape=(256, 256, 448)).check(device, rng, counters=True)
    assert ragged.cycles <= 1.15 * whole


def test_scales_may_be_shorter_than_a_lane(device, rng):
    """The step of these tiles is doubled, and a lane of their first scales has 16 bytes."""
    for tile in [(64, 128), (96, 128), (32, 256), (192, 64)]:
        gemm = Gemm((tile[0] - 1, tile[1] - 2, 512), (*tile, 256), F4, F4, scaled=True)
        whole = count_cycles(gemm, device, rng)
        for depth in [128, 256, 384]:
            short = gemm.with_(shape=(*gemm.shape[:2], depth))
            assert count_cycles(short, device, rng) <= 1.15 * whole, (tile, depth)
            short.with_(gap=3).check(device, rng)
            short.with_(gathered="b").check(device, rng)


def test_rows_may_start_and_end_at_any_byte(device, rng):
    for chip in ["gfx950", "gfx942"]:
        for depth in [3, 128 + 1, 128 + 14, 3 * 64 + 47]:
            Gemm((70, 65, depth), (64, 64, 64), I8, I8, I32, gap=depth % 3, chip=chip).check(
                device, rng
            )
    Gemm((40, 67, 161), (64, 64, 64), F16, F16, transposed="a").check(device, rng)


def test_an_edge_within_the_steady_loop(device, rng):
    """Copies run up to two trips ahead, so each of the last three trips may meet the edge first."""
    for tile, waves in [((256, 256, 64), 8), ((256, 256, 64), 4), ((128, 128, 64), 4)]:
        for depth in [64 + 1, 2 * 64 + 7, 3 * 64 + 8, 4 * 64 + 63, 7 * 64 + 33]:
            Gemm((tile[0] + 1, tile[1] - 3, depth), tile, waves=waves).check(device, rng)
    for depth in [256 + 32, 2 * 256 + 96, 5 * 256 + 224]:
        Gemm((256, 250, depth), (256, 256, 256), F4, F4, scaled=True).check(device, rng)


def test_scales_may_end_on_any_trip_of_a_group(device, rng):
    """Their ends are shifted while other waves still read the group, unless it is the next."""
    for tile in [(32, 128, 256), (128, 128, 256)]:
        for steps in range(8, 16):
            Gemm((*tile[:2], 256 * steps + 96), tile, F4, F4, scaled=True).check(device, rng)


def test_what_an_odd_k_costs(device, rng):
    """The table of docs/performance.md: rows at multiples of 64 bytes, of 32, and of less."""
    depths = {BF16: (64, [2048, 2016, 2032, 2047]), F4: (256, [3072, 2944, 2880, 3040])}
    for element, tile, most, ceilings in [
        (BF16, (256, 256), 70_800, [1.01, 1.01, 1.03]),
        (F4, (256, 256), 30_200, [1.02, 1.04, 1.05]),
        (BF16, (128, 256), 37_150, [1.01, 1.02, 1.13]),
        (F4, (128, 256), 18_500, [1.02, 1.09, 1.15]),
        (BF16, (128, 128), 21_800, [1.02, 1.10, 1.30]),
        (F4, (128, 128), 12_000, [1.03, 1.16, 1.22]),
        (BF16, (32, 128), 13_200, [1.02, 1.19, 1.42]),
    ]:
        step, lengths = depths[element]
        gemm = Gemm(tile=(*tile, step), a=element, b=element, scaled=element is F4)
        whole, *odd = (count_cycles(gemm.with_(shape=(*tile, k)), device, rng) for k in lengths)
        ratios = np.array(odd) / whole
        assert whole <= most and (ratios <= ceilings).all(), (element, tile, whole, ratios)
    gemm = Gemm((128, 256, 4096), (128, 256, 128), F8E4M3, F8E4M3, BF16)
    whole, odd = (count_cycles(gemm.with_(shape=(128, 256, k)), device, rng) for k in (4096, 4095))
    assert odd <= 1.15 * whole, (whole, odd)


def test_rows_at_multiples_of_16_bytes_are_skewed(device, rng):
    """The second table of docs/performance.md."""
    for element, tile, depth, ceiling in [
        (BF16, (128, 128, 64), 3064, 1.10),
        (BF16, (64, 256, 64), 3064, 1.10),
        (BF16, (32, 128, 64), 3064, 1.10),
        (BF16, (32, 512, 64), 3064, 1.07),
        (F8E4M3, (32, 256, 128), 3056, 1.09),
        (F4, (16, 256, 256), 2880, 1.10),
        (F4, (32, 256, 256), 2880, 1.10),
        (F4, (32, 128, 256), 2880, 1.19),
    ]:
        gemm = Gemm(tile=tile, a=element, b=element, scaled=element is F4, static=element is F4)
        whole, odd = (
            count_cycles(gemm.with_(shape=(*tile[:2], k)), device, rng) for k in (3072, depth)
        )
        assert odd <= ceiling * whole, (element, tile, odd / whole)


def thin_product(rng, form, rows, depth=2040):
    """Loops that do more than add up plain products, over a B whose rows may be skewed."""
    k, n, steps = Kernel(), 256, -(-depth // 64)
    a, b = (rng.integers(-2, 3, (count, depth)) for count in (rows, n))
    order, factors = rng.permutation(rows), rng.integers(1, 4, (rows, steps))
    pa, pb, length = k.pointer(F16.encode(a), F16), k.pointer(F16.encode(b), F16), k.argument(depth)
    indices, pf = k.load(order[None], I32), k.pointer(F32.encode(factors), F32)
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((rows, n)))
    with k.loop(length, step=64) as at:
        wa = k.window(pa, F16, (rows, length), (length, 1), (0, at), (rows, 64))
        wb = k.window(pb, F16, (length, n), (1, length), (at, 0), (64, n))
        left = k.tile((rows, 64), F16, "left")
        if form == "gathered":
            k.op("mgather", [wa, indices], left, "axis = 0")
        else:
            k.op("tload", [wa], left)
        right = k.op("tload", [wb], k.tile((64, n), F16, "right"))
        part = k.op("tmatmul", [left, right], k.tile((rows, n), F32, "acc"))
        part = k.op("tmov", [part], k.tile((rows, n)))
        if form == "scaled":
            wf = k.window(pf, F32, factors.shape, None, (0, k.arith("divui", at, 64)), (rows, 1))
            k.op("trowexpandmul", [part, k.op("tload", [wf], k.tile((rows, 1)))], part)
        k.op("tadd", [total, part], total)
    a = a[order] if form == "gathered" else a * np.repeat(factors, 64, 1)[:, :depth]
    k.expect(total, a @ b.T)
    return k


def test_a_skew_beside_other_work(device, rng):
    for form in ["gathered", "scaled"]:
        for rows in [16, 32]:
            result = thin_product(rng, form, rows).check(device, "--remarks")
            assert "whole segments" in result.stderr, (form, rows)


def product_between_buffers(rng, depth, keeps, static=False):
    """The epilogue multiplies by a matrix in LDS, which is there during the loop if it `keeps`."""
    k, (m, n) = Kernel(), (32, 128)
    a, b, c = (rng.integers(-1, 2, shape) for shape in [(m, depth), (n, depth), (n, n)])
    pa, pb = k.pointer(F16.encode(a), F16), k.pointer(F16.encode(b), F16)
    length = k.index(depth) if static else k.argument(depth)
    load = partial(k.load, c, F16, space="mat")
    second = load() if keeps else None
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((m, n), F32, "acc"))
    with k.loop(length, step=64) as at:
        wa = k.window(pa, F16, (m, length), (length, 1), (0, at), (m, 64))
        wb = k.window(pb, F16, (length, n), (1, length), (at, 0), (64, n))
        left = k.op("tload", [wa], k.tile((m, 64), F16, "left"))
        right = k.op("tload", [wb], k.tile((64, n), F16, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    narrow = k.op("tmov", [total], k.tile((m, n), F16, "mat"))
    left = k.op("tmov", [narrow], k.tile((m, n), F16, "left"))
    right = k.op("tmov", [second or load()], k.tile((n, n), F16, "right"))
    k.expect(k.op("tmatmul", [left, right], k.tile((m, n), F32, "acc")), a @ b.T @ c)
    return k


def test_a_second_version_takes_no_more_lds(device, rng):
    for keeps in [False, True]:
        k = product_between_buffers(rng, 2040, keeps)
        k.check(device)
        one, two = (
            re.search(r"LDS +(\d+)", compile_to_text(source, "--stats").stderr)[1]
            for source in (product_between_buffers(rng, 2048, keeps, static=True).text(), k.text())
        )
        assert one == two, (keeps, one, two)


def gathered_product(rng, depth, run=1, offset=0, rows=128, step=128):
    """Some indices name rows just outside the matrix, whose ends must not be loaded either."""
    k, height = Kernel(), 3 * rows
    a, b = rng.integers(-99, 100, (height, depth)), rng.integers(-99, 100, (64, depth))
    indices = rng.permutation(height // run)[: rows // run]
    indices[:4] = [-1, 0, height // run - 1, height // run]
    places = offset + np.repeat(indices * run, run) + np.arange(rows) % run
    picked = np.pad(a, ((0, 1), (0, 0)))[np.where((places >= 0) & (places < height), places, -1)]
    pa, pb, n = k.pointer(I8.encode(a), I8), k.pointer(I8.encode(b), I8), k.argument(depth)
    at = k.load(indices[None], I32)
    total = k.op("texpands", [k.constant(0, "i32")], k.tile((rows, 64), I32, "acc"))
    with k.loop(n, step=step) as start:
        wa = k.window(pa, I8, (height, n), (n, 1), (offset, start), (rows, step))
        wb = k.window(pb, I8, (n, 64), (1, n), (start, 0), (step, 64))
        left = k.op("mgather", [wa, at], k.tile((rows, step), I8, "left"), f"axis = 0, run = {run}")
        right = k.op("tload", [wb], k.tile((step, 64), I8, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    k.expect(total, picked @ b.T, f"K = {depth} in runs of {run}")
    return k


def test_gathered_rows_may_end_within_a_lane(device, rng):
    for depth in [15, 128, 128 + 1, 2 * 128 + 31, 5 * 128 + 127]:
        gathered_product(rng, depth).check(device)
        gathered_product(rng, depth, run=4, offset=-1, rows=96).check(device)
        gathered_product(rng, depth, run=2, rows=192, step=64).check(device, "--chip=gfx942")
    whole, ragged = (count_cycles(gathered_product(rng, depth), device) for depth in (768, 767))
    assert ragged <= whole + 2000, (whole, ragged)


main(globals())
