# RUN: %python %s emu
"""A loop of products is as fast with any step, and in any slices."""

from unittest import mock

import numpy as np
from formats import BF16, E8M0, F4, F4X2, F8E4M3, F32, I8, I32
from gemm import Gemm, mxfp4_operand
from harness import count_cycles, main
from kernel import Kernel


def with_step(gemm, step, **changes):
    return gemm.with_(tile=(*gemm.tile[:2], step), **changes)


def test_any_step_costs_the_same(device, rng):
    for gemm, steps in [
        (Gemm((64, 64, 1536), (64, 64, 64)), [16, 32, 48, 96]),
        (Gemm((128, 128, 1536), (128, 128, 128), F8E4M3, F8E4M3), [32, 64, 192, 384]),
        (Gemm((32, 128, 3072), (32, 128, 256), F4, F4, scaled=True), [64, 128, 192, 384]),
    ]:
        usual = count_cycles(gemm, device, rng)
        for step in steps:
            assert count_cycles(with_step(gemm, step), device, rng) <= 1.03 * usual, (gemm, step)


def test_slices_of_a_panel_that_does_not_fit(device, rng):
    for gemm in [
        Gemm((256, 256, 768), (256, 256, 64)),
        Gemm((128, 256, 3072), (128, 256, 256), F4, F4, scaled=True),
    ]:
        usual = count_cycles(gemm, device, rng)
        for slices in [2, 3, 4]:
            panels = with_step(gemm, slices * gemm.tile[2], loop="slices", slices=slices)
            assert count_cycles(panels, device, rng) <= 1.03 * usual, panels


def test_slices_whose_valid_shapes_are_operands(device, rng):
    gemm, plain_tile = Gemm((256, 256, 768), (256, 256, 192), loop="slices", slices=3), Kernel.tile

    def tile(k, shape, element, space):
        return plain_tile(k, shape, element, space, [k.index(extent) for extent in shape])

    usual = count_cycles(gemm, device, rng)
    with mock.patch.object(Kernel, "tile", tile):
        assert count_cycles(gemm, device, rng) <= 1.01 * usual


def test_odd_steps_at_ragged_sizes(device, rng):
    for gemm in [
        Gemm((70, 65, 1), (64, 64, 48), loop="peeled"),
        Gemm((70, 65, 301), (64, 64, 16), transposed="a", loop="ring"),
        Gemm((33, 65, 431), (32, 64, 96), I8, I8, I32, loop="slices", slices=3, static=True),
        Gemm((33, 65, 200), (32, 64, 24), F32, F32, loop="tails", chip="gfx942"),
        Gemm((17, 130, 1440), (16, 128, 320), F4, F4, scaled=True, loop="halves"),
        Gemm((17, 130, 416), (16, 128, 192), F4, F8E4M3, scaled=True, loop="tails", persistent=1),
    ]:
        gemm.check(device, rng)


def test_a_longer_step_ends_where_the_loop_did(device, rng):
    """The loop takes a stretch from the middle of its matrices, whose other scales are NaN."""
    rows, step, first = 32, 192, 2
    for trips in [0, 1, 3]:
        k, (data, scales, values) = Kernel(), mxfp4_operand(rng, rows, 8 * step)
        used = slice(first * step, (first + trips) * step)
        scales[:, : used.start // 32] = scales[:, used.stop // 32 :] = 0xFF
        acc = k.op("texpands", [k.constant(0.0, "f32")], k.tile((rows, rows), F32, "acc"))
        arrays = [(k.pointer(data, F4), F4, step), (k.pointer(scales, E8M0), E8M0, step // 32)]
        with k.loop(k.argument(first + trips), start=first) as trip:
            factors = []
            for space, order in [("left", 1), ("right", -1)]:
                for pointer, element, width in arrays:
                    place = (0, k.arith("muli", trip, width))
                    parts = [(rows, 8 * width), (8 * width, 1), place, (rows, width)]
                    window = k.window(pointer, element, *(part[::order] for part in parts))
                    own = space if element is F4 else "scaling"
                    tile = k.tile(parts[-1][::order], element, own)
                    factors.append(k.op("tload", [window], tile))
            k.op("tmatmul.mx.acc", [acc, *factors], acc)
        k.expect(acc, values[:, used] @ values[:, used].T)
        assert "takes 256 of k" in k.check(device, "--remarks").stderr


def weight_only_product(rng, depth, step, slices=1):
    """A of bf16 by weights of MXFP4, which each trip dequantizes."""
    k, (m, n) = Kernel(), (16, 128)
    a, (data, scales, values) = rng.integers(-2, 3, (m, depth)), mxfp4_operand(rng, n, depth)
    pa, arrays = k.pointer(BF16.encode(a), BF16), [(data, F4X2, 2), (scales, E8M0, 32)]
    arrays = [(k.pointer(array, element), element, per) for array, element, per in arrays]
    acc = k.op("texpands", [k.constant(0.0, "f32")], k.tile((m, n), F32, "acc"))
    with k.loop(k.argument(depth), step=slices * step) as first:
        for at in (k.arith("addi", first, number * step) for number in range(slices)):
            window = k.window(pa, BF16, a.shape, None, (0, at), (m, step))
            left, packed = k.op("tload", [window], k.tile((m, step), BF16, "left")), []
            for pointer, element, per in arrays:
                place = (k.arith("divui", at, per), 0), (step // per, n)
                window = k.window(pointer, element, (depth // per, n), (1, depth // per), *place)
                packed.append(k.op("tload", [window], k.tile(place[1], element, "mat")))
            right = k.op("tdequant.mx", packed, k.tile((step, n), BF16, "right"))
            k.op("tmatmul.acc", [acc, left, right], acc)
    k.expect(acc, a @ values.T)
    return k


def test_weights_that_are_dequantized_take_any_step(device, rng):
    usual = count_cycles(weight_only_product(rng, 2880, 256), device)
    for step, slices in [(64, 1), (192, 1), (320, 1), (96, 2)]:
        assert count_cycles(weight_only_product(rng, 2880, step, slices), device) <= 1.04 * usual, (
            step
        )
    weight_only_product(rng, 160, 32).check(device, "--chip=gfx942")


def test_valid_shapes_that_end_with_the_matrix_cost_nothing(device, rng):
    gemm = Gemm((250, 250, 1120), (128, 256, 256), F4, F4, scaled=True, static=True)
    assert count_cycles(gemm.with_(loop="tails"), device, rng) <= 1.01 * count_cycles(
        gemm, device, rng
    )


def test_a_valid_shape_within_the_matrix_still_counts(device, rng):
    """It stops before the matrix does, and NaN follows."""
    k, rows, depth, used = Kernel(), 32, 256, 150
    a = rng.integers(-3, 4, (rows, depth)).astype(float)
    a[:, used:] = np.nan
    pointer, end = k.pointer(BF16.encode(a), BF16), k.argument(used)
    acc = k.op("texpands", [k.constant(0.0, "f32")], k.tile((rows, rows), F32, "acc"))
    with k.loop(end, step=64) as at:
        left_over, factors = k.arith("minsi", k.arith("subi", end, at), 64), []
        for space, order in [("left", 1), ("right", -1)]:
            parts = [(rows, depth), (depth, 1), (0, at), (rows, left_over)]
            window = k.window(pointer, BF16, *(part[::order] for part in parts))
            tile = k.tile((rows, 64)[::order], BF16, space, parts[-1][::order])
            factors.append(k.op("tload", [window], tile))
        k.op("tmatmul.acc", [acc, *factors], acc)
    k.expect(acc, a[:, :used] @ a[:, :used].T)
    k.check(device)


def test_a_negative_quotient_implies_no_extent(device, rng):
    """-3 / 2 is -1, so the window starts at 6, and its size of 9 stops before the matrix does."""
    k, data = Kernel(), np.arange(1.0, 17)[None]
    x = k.define(f"arith.index_cast {k.argument(-3, 'i32')} : i32 to index", "index")
    start = k.arith("subi", 4, k.arith("muli", k.arith("divsi", x, 2), 2))
    size = k.arith("minsi", k.arith("addi", x, 12), 16)
    window = k.window(k.pointer(F32.encode(data), F32), F32, (1, 16), None, (0, start), (1, size))
    k.expect(k.op("tload", [window], k.tile((1, 16))), np.pad(data[:, 6:15], ((0, 0), (0, 7))))
    k.check(device)


def test_a_step_stays_short_where_lds_is_full(device, rng):
    k, depth = Kernel(), 80
    a, table = rng.integers(-3, 4, (128, depth)), rng.integers(-3, 4, (228, 64))
    pointer, kept = k.pointer(BF16.encode(a), BF16), k.load(table)
    k.op("tadds", [kept, k.constant(1, "f32")], kept)
    acc = k.op("texpands", [k.constant(0.0, "f32")], k.tile((128, 128), F32, "acc"))
    with k.loop(k.argument(depth), step=8) as at:
        factors = []
        for space, order in [("left", 1), ("right", -1)]:
            parts = [part[::order] for part in [(128, depth), (depth, 1), (0, at), (128, 8)]]
            window = k.window(pointer, BF16, *parts)
            factors.append(k.op("tload", [window], k.tile(parts[-1], BF16, space)))
        k.op("tmatmul.acc", [acc, *factors], acc)
    k.expect(acc, a @ a.T)
    places = rng.integers(0, table.size, (1, 64))
    gathered = k.op("tgather", [kept, k.load(places, I32)], k.tile((1, 64)))
    k.expect(gathered, table.ravel()[places] + 1)
    k.check(device, "--chip=gfx942")


def nest_of_panels(rng, element, panel, stride):
    """Each trip multiplies a panel in slices of 128, and then moves on by `stride`."""
    k, depth = Kernel(), 2 * stride
    a = rng.integers(-2, 3, (128, depth))
    pointer = k.pointer(element.encode(a), element)
    acc = k.op("texpands", [k.constant(0.0, "f32")], k.tile((128, 128), F32, "acc"))
    with k.loop(k.argument(depth), step=stride) as at:
        panels = []
        for order in (1, -1):
            parts = [part[::order] for part in [(128, depth), (depth, 1), (0, at), (128, panel)]]
            tile = k.tile(parts[-1], element, "mat")
            panels.append(k.op("tload", [k.window(pointer, element, *parts)], tile))
        with k.loop(panel, step=128) as start:
            factors = []
            for tile, space, order in zip(panels, ["left", "right"], [1, -1]):
                place = [k.index(0), start][::order]
                factors.append(k.op("textract", [tile, *place], k.tile((128, 128), element, space)))
            k.op("tmatmul.acc", [acc, *factors], acc)
    used = a[:, np.arange(depth) % stride < panel]
    k.expect(acc, used @ used.T)
    return k


def test_panels_with_gaps_keep_their_inner_loop(device, rng):
    for chip in ["gfx950", "gfx942"]:
        result = nest_of_panels(rng, F32, 256, 512).check(device, f"--chip={chip}", "--remarks")
        assert "this loop is pipelined" in result.stderr


def gate_and_up(rng, tile, depth, has_branch):
    """Two sums that share their left factor."""
    k, (m, n, step) = Kernel(), tile
    a, *weights = (rng.integers(-3, 4, (rows, depth)) for rows in (m, n, n))
    pa, *pointers = (k.pointer(BF16.encode(x), BF16) for x in (a, *weights))
    sums = [k.tile((m, n), F32, "acc") for _ in weights]
    for acc in [] if has_branch else sums:
        k.op("texpands", [k.constant(0.0, "f32")], acc)
    with k.loop(k.argument(depth), step=step) as at:
        window = k.window(pa, BF16, (m, depth), None, (0, at), (m, step))
        left, rights = k.op("tload", [window], k.tile((m, step), BF16, "left")), []
        for pointer in pointers:
            window = k.window(pointer, BF16, (depth, n), (1, depth), (at, 0), (step, n))
            rights.append(k.op("tload", [window], k.tile((step, n), BF16, "right")))
        with k.region(f"scf.if {k.compare('eq', at, 0 if has_branch else -1)}"):
            for acc, right in zip(sums, rights):
                k.op("tmatmul", [left, right], acc)
        with k.region("else"):
            for acc, right in zip(sums, rights):
                k.op("tmatmul.acc", [acc, left, right], acc)
    for acc, w in zip(sums, weights):
        k.expect(acc, a @ w.T)
    return k


def test_two_sums_cost_what_one_wide_one_does(device, rng):
    wide = count_cycles(Gemm((256, 256, 1536), (256, 256, 64), c=F32), device, rng)
    for step, has_branch in [(64, False), (64, True), (96, True), (128, True)]:
        assert (
            count_cycles(gate_and_up(rng, (256, 128, step), 1536, has_branch), device)
            <= 1.05 * wide
        )
    gate_and_up(rng, (48, 32, 48), 250, has_branch=True).check(device)


def test_a_bias_is_loaded_under_the_last_products(device, rng):
    gemm = Gemm((256, 256, 512), (256, 256, 256), F4, F4, scaled=True)
    biased = gemm.with_(epilogue=("add_row",))
    assert count_cycles(biased, device, rng) <= 1.15 * count_cycles(gemm, device, rng)


main(globals())
