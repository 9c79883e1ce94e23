# RUN: %python %s emu
"""A factor that is converted in the loop costs the same however it gets to the product."""

import numpy as np
from attention import Attention
from converted_product import ConvertedProduct, Factor
from formats import BF16, E8M0, F4X2, F8E4M3, F16, F32, I8
from gemm import mxfp4_operand
from harness import count_cycles, main
from kernel import Kernel
from queue_kernel import QueueKernel

DEPTH = 1536
PLAIN = ConvertedProduct(depth=DEPTH)
WEIGHTS = PLAIN.with_(b=Factor(I8))
GROUPS = PLAIN.with_(b=Factor(I8, ("zero_points", "groups")))
ACTIVATIONS = PLAIN.with_(a=Factor(F32))
NORMALIZED = PLAIN.with_(a=Factor(F16, ("rows", "gains"), F32))


def count_without_spills(kernel, device, *arguments):
    result = kernel.check(device, *arguments, counters=True)
    assert not result.executed("scratch_"), kernel
    return result.cycles


def test_what_a_conversion_costs(device, rng):
    """The table of docs/loops.md."""
    for tile, ceilings in [
        ((16, 128, 128), [0.96, 1.47, 1.10, 1.26]),
        ((64, 128, 128), [0.94, 1.32, 1.32, 1.43]),
        ((128, 256, 128), [1.18, 1.38, 1.16, 1.25]),
    ]:
        plain = count_without_spills(PLAIN.with_(tile=tile), device, rng)
        for product, ceiling in zip([WEIGHTS, GROUPS, ACTIVATIONS, NORMALIZED], ceilings):
            ratio = count_without_spills(product.with_(tile=tile), device, rng) / plain
            assert ratio <= ceiling, (product, tile, ratio)


def test_bytes_to_bf16(device, rng):
    """Each takes one conversion, and half an instruction more to join its neighbour."""
    product = PLAIN.with_(a=Factor(BF16, work=BF16), b=Factor(I8, work=BF16), element=BF16)
    for chip, ceiling in [("gfx950", 10_800), ("gfx942", 12_000)]:
        assert (
            count_without_spills(product.with_(tile=(16, 128, 128)), device, rng, f"--chip={chip}")
            <= ceiling
        )


def test_spellings_cost_the_same(device, rng):
    for product in [WEIGHTS, ACTIVATIONS]:
        usual = count_without_spills(product, device, rng)
        for changes in [
            dict(tile=(64, 128, 32)),
            dict(tile=(64, 128, 96)),
            dict(tile=(64, 128, 512)),
            dict(tile=(64, 128, 512), slices=4, loops_over_slices=True),
            dict(valid="mk"),
        ]:
            assert count_without_spills(product.with_(**changes), device, rng) <= 1.1 * usual, (
                changes
            )
    usual = count_without_spills(GROUPS, device, rng)
    for changes in [dict(b=Factor(I8, GROUPS.b.ops, via_mat=False)), dict(slices=2)]:
        assert count_without_spills(GROUPS.with_(**changes), device, rng) <= 1.03 * usual, changes


def test_a_step_that_does_not_fit_twice_is_halved(device, rng):
    plain = count_without_spills(PLAIN.with_(tile=(256, 256, 64)), device, rng)
    for product, ceiling in [(WEIGHTS, 1.05), (PLAIN.with_(b=Factor(I8, ("groups",))), 1.24)]:
        ratio = count_without_spills(product.with_(tile=(256, 256, 128)), device, rng) / plain
        assert ratio <= ceiling, (product, ratio)


def test_scales_and_zero_points_in_one_tile(device, rng):
    product = PLAIN.with_(b=Factor(I8, ("pairs",)), depth=1100)
    for changes in [dict(tile=(128, 128, 512)), dict(slices=2)]:
        product.with_(**changes).check(device, rng)


def test_a_step_of_shifted_factors_is_not_padded(device, rng):
    """Both are 1 beyond the end, so a longer last step would add to the sums."""
    shifted = Factor(I8, ("offset",))
    for step in [32, 96]:
        ConvertedProduct(shifted, shifted, tile=(32, 64, step), depth=5 * step).check(device, rng)


def test_long_steps_that_stay_whole(device, rng):
    """Their sources do not fit LDS, or a wave's share of a factor is at the limit."""
    for a, b, tile in [
        (Factor(), Factor(F32, ("gate", "gains")), (64, 128, 384)),
        (Factor(F8E4M3), Factor(F16, ("rows",), via_mat=False), (80, 112, 384)),
    ]:
        ConvertedProduct(a, b, tile=tile, depth=800, valid="k").check(device, rng, "--mfma=32")


def test_a_loop_that_cannot_run_ahead_does_not_spill(device, rng):
    product = PLAIN.with_(b=Factor(I8, ("offset",)), tile=(256, 256, 160), depth=480)
    assert "is not pipelined" in product.check(device, rng, "--remarks").stderr
    count_without_spills(product, device, rng)


def test_a_factor_that_is_also_summed_goes_straight_to_lds(device, rng):
    assert count_without_spills(
        PLAIN.with_(sums_rows=True), device, rng
    ) <= 1.2 * count_without_spills(PLAIN, device, rng)


def test_activations_that_are_dequantized_on_their_way_to_a_mat_tile(device, rng):
    """In slices of whole blocks of scales, and of half a block."""
    for length in [64, 16]:
        k, (m, n, step), depth = Kernel(), (64, 64, 128), 640
        (pairs, scales, a), b = mxfp4_operand(rng, m, depth), rng.integers(-2, 3, (depth, n))
        sources = [(k.pointer(pairs, F4X2), F4X2, 2), (k.pointer(scales, E8M0), E8M0, 32)]
        weights = k.pointer(BF16.encode(b), BF16)
        total = k.op("texpands", [k.constant(0, "f32")], k.tile((m, n), F32, "acc"))
        with k.loop(k.argument(depth), step=step) as at:
            tiles = []
            for pointer, kind, per in sources:
                place = (0, k.arith("divui", at, per)), (m, step // per)
                window = k.window(pointer, kind, (m, depth // per), None, *place)
                tiles.append(k.op("tload", [window], k.tile(place[1], kind)))
            wide = k.op("tdequant.mx", tiles, k.tile((m, step), BF16))
            mat = k.op("tmov", [wide], k.tile((m, step), BF16, "mat"))
            for first in range(0, step, length):
                corner, row = [k.index(0), k.index(first)], k.arith("addi", at, first)
                left = k.op("textract", [mat, *corner], k.tile((m, length), BF16, "left"))
                window = k.window(weights, BF16, b.shape, None, (row, 0), (length, n))
                right = k.op("tload", [window], k.tile((length, n), BF16, "right"))
                k.op("tmatmul.acc", [total, left, right], total)
        k.expect(total, a @ b)
        assert bool(k.check(device, counters=True).executed("ds_write_b")) == (length < 32)


def test_converted_and_plain_products_add_to_one_sum(device, rng):
    """As with an adapter of low rank. Alone, each would share the tile in another way."""
    k, side, depth = Kernel(), 128, 384
    a, b = (rng.integers(-2, 3, shape) for shape in [(side, depth), (depth, side)])
    left, right = k.load(a[:, :32], F16, space="left"), k.load(b[:32], F16, space="right")
    total = k.op("tmatmul", [left, right], k.tile((side, side), F32, "acc"))
    pa, pb = k.pointer(F16.encode(a), F16), k.pointer(I8.encode(b), I8)
    with k.loop(k.argument(depth), step=side) as at:
        wa = k.window(pa, F16, a.shape, None, (0, at), total.shape)
        wb = k.window(pb, I8, b.shape, None, (at, 0), total.shape)
        left = k.op("tload", [wa], k.tile(total.shape, F16, "left"))
        narrow = k.op("tload", [wb], k.tile(total.shape, I8))
        wide = k.op("tcvt", [narrow], k.tile(total.shape, F16))
        right = k.op("tmov", [wide], k.tile(total.shape, F16, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    k.expect(total, a @ b + a[:, :32] @ b[:32])
    k.check(device)


def through_a_queue(rng, tile, is_b):
    """The vector cores each convert half of the rows of a factor's tile."""
    k, (m, n, step) = QueueKernel(), tile
    a, b = rng.integers(-2, 3, (m, DEPTH)), rng.integers(-8, 9, (DEPTH, n))
    stored = [F16, I8] if is_b else [F32, F16]
    pointers = [k.pointer(kind.encode(x), kind) for kind, x in zip(stored, (a, b))]
    shapes, output = [(m, step), (step, n)], k.output(a @ b, F32)
    queue, end = k.queue(to_vector=False), k.argument(DEPTH)

    def load(side, at, space, rows, first=0):
        shape = rows, shapes[side][1]
        origin = (k.arith("addi", at, first), 0) if side else (first, at)
        window = k.window(pointers[side], stored[side], (a, b)[side].shape, None, origin, shape)
        return k.op("tload", [window], k.tile(shape, stored[side], space))

    with k.cube():
        total = k.op("texpands", [k.constant(0, "f32")], k.tile((m, n), F32, "acc"))
        with k.loop(end, step=step) as at:
            factors = []
            for side, (shape, space) in enumerate(zip(shapes, ["left", "right"])):
                mat = k.pop(queue, shape) if side == is_b else load(side, at, "mat", shape[0])
                factors.append(k.op("tmov", [mat], k.tile(shape, F16, space)))
            k.free(queue)
            k.op("tmatmul.acc", [total, *factors], total)
        k.op("tstore", [total], k.window(output, F32, (m, n)))
    with k.vector() as subblock, k.loop(end, step=step) as at:
        half = shapes[is_b][0] // 2
        part = load(is_b, at, "vec", half, k.arith("muli", subblock, half))
        k.push(queue, k.op("tcvt", [part], k.tile(part.shape, F16)))
    return k


def test_a_factor_from_the_vector_cores(device, rng):
    for is_b, product in [
        (False, ACTIVATIONS.with_(b=Factor(is_tall=True))),
        (True, PLAIN.with_(b=Factor(I8, is_tall=True))),
    ]:
        queued = count_without_spills(through_a_queue(rng, product.tile, is_b), device)
        assert queued <= count_without_spills(product, device, rng), is_b


def test_attention_to_a_cache_of_another_type(device, rng):
    for rows, cache, ceiling in [(16, F8E4M3, 0.9), (16, I8, 1.12), (256, F8E4M3, 1.35)]:
        attention = Attention(queries=rows, rows=rows, keys=1024, element=BF16)
        narrow = count_without_spills(attention.with_(cache=cache), device, rng)
        assert narrow <= ceiling * count_without_spills(attention, device, rng), (rows, cache)
    for changes in [dict(page=16), dict(trims_keys=True, transposed="k"), dict(chip="gfx942")]:
        Attention(70, 333, 64, 64, cache=I8, causal="mask", **changes).check(device, rng)
    # A step of these would leave no LDS for the rows that waves share.
    Attention(16, 200, rows=16, cache=F32, chip="gfx942").check(device, rng)


def widened_product(rng, narrow, wide, steps=12, is_scaled=False):
    """B is stored as `narrow`, and each trip converts its step, and may scale its columns."""
    k, (m, n, step) = Kernel(), (32, 128, 128)
    a, b = rng.integers(-2, 3, (m, steps * step)), rng.integers(-8, 9, (n, steps * step))
    pa, pb = k.pointer(wide.encode(a), wide), k.pointer(narrow.encode(b), narrow)
    if is_scaled:
        scales = rng.integers(1, 4, (steps, n))
        ps, b = k.pointer(wide.encode(scales), wide), b * np.repeat(scales.T, step, axis=1)
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((m, n), F32, "acc"))
    with k.loop(k.argument(steps * step), step=step) as at:
        wa = k.window(pa, wide, a.shape, None, (0, at), (m, step))
        wb = k.window(pb, narrow, b.T.shape, (1, steps * step), (at, 0), (step, n))
        left = k.op("tload", [wa], k.tile((m, step), wide, "left"))
        right = k.op("tload", [wb], k.tile((step, n), narrow, "mat" if narrow is wide else "vec"))
        if narrow is not wide:
            right = k.op("tcvt", [right], k.tile((step, n), wide))
        if is_scaled:
            ws = k.window(ps, wide, scales.shape, None, (k.arith("divui", at, step), 0), (1, n))
            k.op("tcolexpandmul", [right, k.op("tload", [ws], k.tile((1, n), wide))], right)
        right = k.op("tmov", [right], k.tile((step, n), wide, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    k.expect(total, a @ b.T)
    return k


def test_what_widening_weights_costs(device, rng):
    def measure(narrow, wide):
        return count_cycles(widened_product(rng, narrow, wide), device)

    plain = measure(F16, F16)
    for narrow, wide, ceiling in [(F8E4M3, F16, 0.85), (I8, F16, 1.0), (I8, BF16, 1.35)]:
        assert measure(narrow, wide) <= ceiling * plain, (narrow, wide)
        widened_product(rng, narrow, wide, steps=2).check(device, "--chip=gfx942")


def test_what_scaling_widened_weights_costs(device, rng):
    plain, scaled = (
        count_cycles(widened_product(rng, I8, F16, is_scaled=each), device)
        for each in (False, True)
    )
    assert scaled <= 1.3 * plain, (scaled, plain)
    widened_product(rng, I8, BF16, steps=3, is_scaled=True).check(device)
    widened_product(rng, I8, F16, steps=2, is_scaled=True).check(device, "--chip=gfx942")


main(globals())
