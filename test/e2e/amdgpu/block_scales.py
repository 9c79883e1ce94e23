# RUN: %python %s emu
"""A loop may scale each step's product before it adds that to its sums."""

from functools import partial

import numpy as np
from formats import BF16, F8E4M3, F16, F32, I32
from harness import count_trip_cycles, main
from kernel import Kernel


def block_scaled_product(
    rng, rows, steps, element=F8E4M3, has_scalar=False, picked=None, cols=128, short=0
):
    """Each product is scaled and then added, with both roundings.

    The rows of A and of its factors may be `picked`. Those that do not exist are zeros.
    The matrices are `short` of the last step by so many elements, which only the launch knows.
    """
    k, depth = Kernel(), 128 * max(steps, 1)
    a, b = (rng.integers(-4, 5, (count, depth - short)) for count in (rows, cols))
    length = k.argument(depth - short) if short else depth
    factors = rng.random((depth // 128, rows), np.float32)
    pa, pb = (k.pointer(element.encode(x), element) for x in [a, b])
    pf, strides = k.pointer(factors, F32), (1, rows)
    if picked is not None:
        pf, strides = k.pointer(factors.T.copy(), F32), (depth // 128, 1)
        indices, exists = k.load(picked[None], I32), (picked >= 0) & (picked < rows)
        a, factors = a[picked % rows] * exists[:, None], factors[:, picked % rows] * exists

    def load_rows(window, tile):
        if picked is None:
            return k.op("tload", [window], tile)
        return k.op("mgather", [window, indices], tile, "axis = 0")

    if has_scalar:
        scalars = rng.random(depth // 128, np.float32)
        ps, factors = k.pointer(scalars, F32), factors * scalars[:, None]
    total = k.op("texpands", [k.constant(0.5, "f32")], k.tile((rows, cols)))
    with k.loop(k.argument(steps)) as step:
        at = k.arith("muli", step, 128)
        wa = k.window(pa, element, (rows, length), (length, 1), (0, at), (rows, 128))
        wb = k.window(pb, element, (length, cols), (1, length), (at, 0), (128, cols))
        wf = k.window(pf, F32, (rows, depth // 128), strides, (0, step), (rows, 1))
        left = load_rows(wa, k.tile((rows, 128), element, "left"))
        right = k.op("tload", [wb], k.tile((128, cols), element, "right"))
        factor = load_rows(wf, k.tile((rows, 1)))
        if has_scalar:
            scalar = k.define(f"pto.load_scalar {ps}[{step}] : {ps.type} -> f32", "f32")
            k.op("tmuls", [factor, scalar], factor)
        product = k.op("tmatmul", [left, right], k.tile((rows, cols), F32, "acc"))
        part = k.op("tmov", [product], k.tile((rows, cols)))
        k.op("tadd", [total, k.op("trowexpandmul", [part, factor], part)], total)
    expected = np.full((rows, cols), 0.5, np.float32)
    for i in range(steps):
        part = slice(128 * i, 128 * i + 128)
        expected += (a[:, part] @ b[:, part].T).astype(np.float32) * factors[i][:, None]
    k.expect(total, expected)
    return k


def test_arithmetic_on_the_last_products_crosses_trips(device, rng):
    for rows, steps in [(128, 0), (128, 1), (128, 2), (128, 5), (16, 3), (32, 4), (192, 4)]:
        block_scaled_product(rng, rows, steps).check(device)


def test_a_scalar_factor_comes_with_the_copies(device, rng):
    """Its array ends with the last trip's, though the loads run further ahead."""
    for rows, steps in [(128, 0), (128, 1), (128, 2), (128, 9), (32, 3), (32, 12), (256, 8)]:
        result = block_scaled_product(rng, rows, steps, has_scalar=True).check(
            device, counters=True
        )
        assert steps < 8 or sum(result.executed("s_load").values()) < steps, (rows, steps)


def test_gathered_factors_come_with_the_copies(device, rng):
    for rows in [16, 40, 128, 200]:
        picked = rng.integers(-1, rows + 1, rows)
        picked[:2] = -1, rows
        for steps in [0, 1, 5]:
            block_scaled_product(rng, rows, steps, picked=picked).check(device)
        plain, gathered = (
            count_trip_cycles(device, lambda n: block_scaled_product(rng, rows, n, picked=each))
            for each in (None, picked)
        )
        assert gathered <= 1.15 * plain, (rows, gathered, plain)


def test_no_more_slots_than_fit(device, rng):
    """Three slots would fit only if one factor had two."""
    block_scaled_product(rng, 96, 3, BF16).check(device)


def test_two_waves_take_turns_on_packed_arithmetic(device, rng):
    """The MFMAs take 1,024 cycles a trip, and the arithmetic that they cannot cover 170 more."""
    assert count_trip_cycles(device, lambda steps: block_scaled_product(rng, 256, steps)) <= 1360


def test_a_single_slot_is_refilled(device, rng):
    """LDS holds only one factor twice. Without overlap, a trip takes twice as long."""
    assert count_trip_cycles(device, lambda n: block_scaled_product(rng, 256, n, BF16)) <= 3200
    for steps in [0, 1, 2]:
        block_scaled_product(rng, 256, steps, BF16).check(device)
    block_scaled_product(rng, 64, 3, BF16).check(device, "--chip=gfx942")


def test_a_large_factor_skips_lds(device, rng):
    for element, rows, cols in [
        (BF16, 256, 64),
        (F8E4M3, 384, 64),
        (F16, 32, 384),
        (F8E4M3, 512, 64),
        (BF16, 640, 32),
    ]:
        for steps, short in [(0, 0), (1, 0), (2, 5), (3, 32), (7, 0), (13, 8)]:
            kernel = block_scaled_product(rng, rows, steps, element, True, cols=cols, short=short)
            assert "skips LDS" in kernel.check(device, "--remarks").stderr, (rows, cols, steps)


def test_what_a_trip_of_a_large_factor_costs(device, rng):
    """LDS would hold these steps twice at most. Memory takes 4 cycles for each row of both."""
    for rows, cols, ceiling in [
        (256, 64, 1500),
        (384, 32, 1800),
        (384, 64, 2200),
        (512, 32, 2350),
        (640, 32, 3500),
    ]:
        kernel = partial(block_scaled_product, rng, rows, element=BF16, cols=cols)
        assert count_trip_cycles(device, kernel) <= ceiling, (rows, cols)


main(globals())
