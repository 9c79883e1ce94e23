# RUN: %python %s emu
"""A loop whose order matters may go backward, and its copies stay direct."""

import itertools

import numpy as np
from attention import Attention
from formats import BF16, F16, F32, I32
from harness import count_cycles, count_trip_cycles, main
from kernel import Kernel


def test_attention_from_its_last_keys(device, rng):
    """Only its first trip can have fewer keys than a step."""
    for changes in [
        dict(keys=1024),
        dict(keys=1021),
        dict(keys=1021, edge="pad"),
        dict(keys=1024, causal="mask"),
        dict(keys=1021, transposed="v", bias=F16),
        dict(keys=1024, page=16),
    ]:
        forward, backward = (
            count_cycles(Attention(backwards=each, **changes), device, rng)
            for each in (False, True)
        )
        assert backward <= 1.04 * forward, (changes, backward / forward)


def test_attention_to_few_keys(device, rng):
    for keys, chip in itertools.product([1, 64, 65, 128, 191, 256], ["gfx950", "gfx942"]):
        Attention(70, keys, 64, rows=128, columns=61, backwards=True, chip=chip).check(device, rng)


def halving_product(rng, trips, first=None, depth=None, b_by_rows=False, picked=None, cols=128):
    """Each trip halves the sum and adds a step, from the one at `first` back.

    Steps may start after the matrices or before them, and rows of A may be `picked`.
    """
    k, rows, depth = Kernel(), 128, depth or 64 * trips
    first = depth - 64 if first is None else first
    a, b = rng.integers(-2, 3, (rows, depth)), rng.integers(-2, 3, (depth, cols))
    pa, pb = (k.pointer(BF16.encode(x), BF16) for x in [a, b if b_by_rows else b.T])
    length, width, start = (k.argument(x) for x in (depth, cols, first))
    strides = (width, 1) if b_by_rows else (1, length)
    if picked is not None:
        indices, exists = k.load(picked[None], I32), (picked >= 0) & (picked < rows)
        a = a[picked % rows] * exists[:, None]
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((rows, 128)))
    with k.loop(k.argument(trips)) as trip:
        at = k.arith("subi", start, k.arith("muli", trip, 64))
        wa = k.window(pa, BF16, (rows, length), (length, 1), (0, at), (rows, 64))
        wb = k.window(pb, BF16, (length, width), strides, (at, 0), (64, 128))
        left = k.tile((rows, 64), BF16, "left")
        if picked is None:
            k.op("tload", [wa], left)
        else:
            k.op("mgather", [wa, indices], left, "axis = 0")
        right = k.op("tload", [wb], k.tile((64, 128), BF16, "right"))
        product = k.op("tmatmul", [left, right], k.tile((rows, 128), F32, "acc"))
        k.op("tmuls", [total, k.constant(0.5, "f32")], total)
        k.op("tadd", [total, k.op("tmov", [product], k.tile((rows, 128)))], total)
    expected = np.zeros((rows, 128), np.float32)
    for at in range(first, first - 64 * trips, -64):
        part = slice(max(at, 0), max(at + 64, 0))
        expected /= 2
        expected[:, :cols] += a[:, part] @ b[part]
    k.expect(total, expected)
    return k


def test_products_that_start_or_end_at_an_edge(device, rng):
    picked = rng.integers(-1, 129, 128)
    for trips, first in [(0, 0), (1, 0), (2, 64), (7, 384), (7, 512), (7, 200), (4, 389), (9, 384)]:
        for options in [dict(), dict(b_by_rows=True, cols=125), dict(picked=picked)]:
            halving_product(rng, trips, first, depth=395, **options).check(device)


def test_a_trip_costs_little_more_than_its_loads(device, rng):
    """Memory takes 512 cycles of it."""
    for b_by_rows in [False, True]:
        trip = count_trip_cycles(device, lambda n: halving_product(rng, n, b_by_rows=b_by_rows))
        assert trip <= 720, (b_by_rows, trip)


main(globals())
