# RUN: %python %s emu
"""However a GEMM's loop is written, it is right, and its copies overlap its products."""

import numpy as np
from formats import BF16, E8M0, F4, F8E4M3, F16, F32
from gemm import LOOPS, Builder, Gemm, mxfp4_operand
from harness import count_cycles, EXAMPLES, check, main, poison, run
from kernel import Kernel

LATENCY = 500


def test_every_form_at_few_and_ragged_steps(device, rng):
    for loop in LOOPS:
        for depth in [64, 130, 5 * 64 - 1]:
            Gemm((70, 65, depth), (64, 64, 64), loop=loop).check(device, rng)
        Gemm((130, 70, 736), (64, 64, 128), F4, F4, scaled=True, loop=loop, persistent=2).check(
            device, rng
        )


def test_no_step_adds_nothing(device, rng):
    """The last trip is peeled and runs anyway, so it must not see what LDS held before."""
    data = [rng.integers(0, 256, 16, np.uint8) for _ in range(4)]
    arguments = [*data, poison((8, 8), BF16), 8, 8, 0, 8]
    result = run(EXAMPLES / "mxfp4_gemm_plain.mlir", arguments, device=device)
    check(BF16.decode(result[4]), 0.0)


def test_copies_stay_in_flight(device, rng):
    """A step's products take longer than a copy, so only the first copy's latency may show."""
    steps = 16
    for loop in LOOPS:
        gemm = Gemm((128, 128, 32 * steps), (128, 128, 32), F32, F32, loop=loop, waves=4)
        fast, slow = (
            gemm.check(device, rng, f"--memory-latency={latency}", counters=True).counters
            for latency in [1, LATENCY]
        )
        exposed = (slow["modelled_cycles"] - fast["modelled_cycles"]) / LATENCY
        assert exposed < steps / 4, f"{loop}: {exposed:.1f} latencies show in {steps} steps"


def test_stores_overlap_the_next_tile(device, rng):
    """In a persistent kernel, only the latency of its first loads shows in a tile."""
    tiles = 6
    gemm = Gemm((64 * tiles, 64, 64), (64, 64, 64), persistent=1, noalias=True)
    fast, slow = (
        gemm.check(device, rng, f"--memory-latency={latency}", counters=True).counters
        for latency in [LATENCY, 2 * LATENCY]
    )
    assert slow["modelled_cycles"] - fast["modelled_cycles"] < (tiles + 2) * LATENCY


class OneAccumulator(Builder):
    """All tiles of a persistent kernel are summed at one address."""

    def loop_plain(self):
        self.acc.name = self.k.tile(self.acc.shape, F32, "acc", addr=0).name
        super().loop_plain()


def test_a_tile_does_not_keep_the_sums_of_the_last(device, rng):
    gemm = Gemm((128, 512, 768), (64, 512, 256), F4, F4, scaled=True, persistent=1)
    gemm = gemm.with_(epilogue=("add_row",))
    fresh, shared = (
        count_cycles(builder(gemm, rng).k, device) for builder in [Builder, OneAccumulator]
    )
    assert shared <= 1.01 * fresh, (shared, fresh)


def test_a_tile_without_steps_keeps_the_sums_of_the_last(device, rng):
    k, (a, b) = Kernel(), rng.integers(-3, 4, (2, 32, 32))
    factors = k.load(a, F16, space="left"), k.load(b, F16, space="right")
    total, count = k.tile((32, 32), F32, "acc"), k.argument(2)
    out = k.output(np.vstack([2 * a @ b, a @ b, a @ b]), F32)
    with k.loop(3) as tile:
        with k.loop(count, start=tile) as step:
            with k.region(f"scf.if {k.compare('eq', step, tile)}"):
                k.op("tmatmul", factors, total)
            with k.region("else"):
                k.op("tmatmul.acc", [total, *factors], total)
        corner = (k.arith("muli", tile, 32), 0)
        k.op("tstore", [total], k.window(out, F32, (96, 32), None, corner, (32, 32)))
    k.check(device)


def test_the_spelling_of_a_loop_costs_nothing(device, rng):
    for gemm in [
        Gemm((128, 128, 1024)),
        Gemm((64, 128, 2048), (64, 128, 256), F4, F4, scaled=True),
    ]:
        plain = "plain unsigned while narrow carried call peeled slices guarded halves".split()
        by_hand = "alternating ring triple toggle parity without_else unrolled".split()
        reordered = "backward staggered serpentine".split()
        cycles = {
            loop: count_cycles(gemm.with_(loop=loop), device, rng)
            for loop in plain + by_hand + reordered
        }
        assert max(cycles.values()) <= 1.03 * cycles["plain"], (gemm, cycles)


def test_only_a_reordering_of_all_steps_is_undone(device, rng):
    """B's steps come in another order than A's, or some come twice."""
    size, steps = 64, 5
    for a_shift, b_shift, modulus in [(2, 2, 5), (0, 2, 5), (1, 2, 5), (2, 2, 4), (2, 2, 6)]:
        k, (a, b) = Kernel(), rng.integers(-3, 4, (2, 6, size, size))
        pa, pb = (k.pointer(F16.encode(x), F16) for x in [np.hstack(a), np.vstack(b)])
        total = k.op("texpands", [k.constant(0, "f32")], k.tile((size, size), F32, "acc"))
        sides = [(pa, a_shift, "left", 1), (pb, b_shift, "right", -1)]
        with k.loop(steps) as trip:
            factors = []
            for pointer, shift, space, order in sides:
                at = k.arith("muli", k.arith("remui", k.arith("addi", trip, shift), modulus), size)
                view = (size, 6 * size)[::order]
                window = k.window(pointer, F16, view, None, (0, at)[::order], (size, size))
                factors.append(k.op("tload", [window], k.tile((size, size), F16, space)))
            k.op("tmatmul.acc", [total, *factors], total)
        terms = (a[(i + a_shift) % modulus] @ b[(i + b_shift) % modulus] for i in range(steps))
        k.expect(total, sum(terms))
        is_undone = "in order" in k.check(device, "--remarks").stderr
        assert is_undone == (a_shift == b_shift and modulus == steps)


def test_a_loop_without_trips_may_go_round_by_its_count(device, rng):
    """The first loads start before the loop, where the count may be zero."""
    k, (a, b) = Kernel(), rng.integers(-3, 4, (2, 64, 64))
    pointers = [k.pointer(F16.encode(x), F16) for x in (a, b)]
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((64, 64), F32, "acc"))
    count = k.define(f"arith.index_castui {k.argument(0, 'i32')} : i32 to index", "index")
    start = k.argument(0)
    with k.loop(count) as trip:
        at = k.arith("muli", k.arith("remui", k.arith("addi", trip, start), count), 64)
        windows = [k.window(p, F16, (64, 64), None, (at, 0)) for p in pointers]
        tiles = [k.tile((64, 64), F16, space) for space in ("left", "right")]
        factors = [k.op("tload", [window], tile) for window, tile in zip(windows, tiles)]
        k.op("tmatmul.acc", [total, *factors], total)
    k.expect(total, np.zeros((64, 64)))
    k.check(device)


def test_thin_rings_are_padded(device, rng):
    gemm = Gemm((16, 128, 2048), (16, 128, 256), F4, F4, scaled=True)
    plain, *others = (
        count_cycles(gemm.with_(loop=loop), device, rng)
        for loop in ["plain", "ring", "toggle", "parity"]
    )
    assert max(others) <= 1.03 * plain, (plain, others)


def test_large_tiles_by_hand_hide_a_slow_memory(device, rng):
    """LDS has no room for a third slot, so it takes refills, which authors cannot write."""
    gemm = Gemm((250, 256, 16 * 64), (256, 256, 64))
    plain, *others = (
        gemm.with_(loop=loop).check(device, rng, "--memory-latency=1000", counters=True).counters
        for loop in ["plain", "ring", "toggle", "parity", "unrolled"]
    )
    assert max(other["modelled_cycles"] for other in others) <= 1.03 * plain["modelled_cycles"]
    for loop in ["ring", "toggle", "parity", "unrolled"]:
        gemm.with_(shape=(250, 256, 5 * 64 - 1), loop=loop).check(device, rng)


def test_a_prefetch_stays_early_where_that_matters(device, rng):
    """The first tile is another than the loop would load, or the loop overwrites each tile."""
    for first, overwrites in [(0, False), (3, False), (0, True)]:
        k, steps, data = Kernel(), 4, rng.integers(-3, 4, (4 * 32, 32))
        pointer = k.pointer(F16.encode(data), F16)
        ring, zeros = k.ring(k.tile((32, 32), F16, "mat"), 2), k.load(np.zeros((32, 32)), F16)

        def window(step):
            corner = (k.arith("muli", step, 32), 0)
            return k.window(pointer, F16, data.shape, None, corner, (32, 32))

        total = k.op("texpands", [k.constant(0.0, "f32")], k.tile((32, 32), F32, "acc"))
        k.op("tload", [window(k.index(first))], ring(k.index(0)))
        end = k.argument(steps)
        with k.loop(end) as step:
            ahead = k.arith("addi", step, 1)
            with k.region(f"scf.if {k.compare('slt', ahead, end)}"):
                k.op("tload", [window(ahead)], ring(k.arith("remui", ahead, 2)))
            if overwrites:
                k.op("tstore", [zeros], window(ahead))
            now = ring(k.arith("remui", step, 2))
            factors = [k.op("tmov", [now], k.tile((32, 32), F16, s)) for s in ["left", "right"]]
            k.op("tmatmul.acc", [total, *factors], total)
        tiles = data.reshape(steps, 32, 32)[[first, 1, 2, 3]]
        k.expect(total, sum(tile @ tile for tile in tiles))
        k.check(device)


def test_scales_in_bands(device, rng):
    """K ends in the first group, in the prologue's piece or in the loop, within a lane or not."""
    for tile, waves in [((128, 128, 256), 4), ((32, 256, 256), 4), ((64, 64, 128), 8)]:
        for groups in [3, 8, 13, 16, 18, 24, 31, 38, 56, 59]:
            shape = (tile[0] + 1, tile[1] - 3, 32 * groups)
            Gemm(shape, tile, F4, F4, scaled=True, waves=waves, gap=groups % 3).check(device, rng)


def test_a_piece_beyond_a_short_row_loads_nothing(device, rng):
    """Each wave has two loads of a piece, and the second has an immediate offset."""
    for depth in [128, 256, 384]:
        Gemm((256, 64, depth), (256, 64, 256), F4, F4, scaled=True, waves=4).check(device, rng)


def test_bands_leave_room_for_their_sink(device, rng):
    """The slots almost fill LDS, and a group of scales does not divide among the waves."""
    Gemm((193, 256, 1280), (192, 256, 256), F4, F4, scaled=True, waves=4).check(device, rng)


def test_bands_end_with_their_loop(device, rng):
    """The views go on beyond their arrays, where the loop does not."""
    k, rows, steps = Kernel(), 64, 3
    acc = k.op("texpands", [k.constant(0.0, "f32")], k.tile((rows, rows), F32, "acc"))
    data, scales, values = mxfp4_operand(rng, rows, 256 * steps)
    wide = k.argument(1 << 20)
    arrays = [(k.pointer(data, F4), F4, 256), (k.pointer(scales, E8M0), E8M0, 8)]
    with k.loop(k.argument(steps)) as step:
        factors = []
        for space, order in [("left", 1), ("right", -1)]:
            for pointer, element, width in arrays:
                sizes, place = (rows, width)[::order], (0, k.arith("muli", step, width))[::order]
                strides = (width * steps, 1)[::order]
                window = k.window(pointer, element, (rows, wide)[::order], strides, place, sizes)
                tile = k.tile(sizes, element, space if element is F4 else "scaling")
                factors.append(k.op("tload", [window], tile))
        k.op("tmatmul.mx.acc", [acc, *factors], acc)
    k.expect(acc, values @ values.T)
    k.check(device, "--no-check=view-size")


def test_three_trips_ahead(device, rng):
    for depth in [32, 64 + 1, 2 * 64, 3 * 64 + 9, 4 * 64, 9 * 64 + 63]:
        Gemm((70, 61, depth), (64, 64, 64)).check(device, rng)


def test_a_step_that_does_not_fit_twice_is_halved(device, rng):
    for large, depth in [
        (Gemm((250, 128, 1024), (256, 128, 128)), 64),
        (Gemm((128, 256, 1001), (128, 256, 256), transposed="a"), 64),
        (Gemm((256, 250, 2880), (256, 256, 512), F4, F4, scaled=True), 256),
        (Gemm((250, 256, 1952), (240, 256, 512), F4, F4, scaled=True), 256),
        (Gemm((128, 128, 1000), (128, 128, 128), chip="gfx942"), 64),
    ]:
        whole, half = (
            count_cycles(gemm, device, rng)
            for gemm in [large, large.with_(tile=(*large.tile[:2], depth))]
        )
        assert whole <= 1.05 * half, (large, whole, half)


def test_a_loop_without_a_trip_keeps_a_negative_zero(device, rng):
    k, zeros = Kernel(), -np.zeros((64, 64))
    total, ones = k.load(zeros), k.pointer(F16.encode(np.ones((64, 256))), F16)
    with k.loop(k.argument(0), step=64) as at:
        window = k.window(ones, F16, (64, 256), None, (0, at), (64, 64))
        factors = [k.op("tload", [window], k.tile((64, 64), F16, s)) for s in ["left", "right"]]
        product = k.op("tmatmul", factors, k.tile((64, 64), F32, "acc"))
        k.op("tadd", [total, k.op("tmov", [product], k.tile((64, 64)))], total)
    k.expect(total, zeros)
    assert np.signbit(k.check(device)[3]).all()


def test_factors_are_read_without_bank_conflicts(device, rng):
    for gemm in [
        Gemm((128, 128, 256)),
        Gemm((128, 128, 256), mfma=32),
        Gemm((128, 128, 256), transposed="a"),
        Gemm((128, 128, 256), chip="gfx942"),
        Gemm((256, 256, 512), (256, 256, 256), F4, F4, scaled=True),
    ]:
        assert gemm.check(device, rng, counters=True).counters["lds_conflict_cycles"] == 0, gemm


def test_factors_stored_across_k_use_transposing_reads(device, rng):
    for element, read in [(BF16, "ds_read_b64_tr_b16"), (F8E4M3, "ds_read_b64_tr_b8")]:
        gemm = Gemm((128, 128, 256), (128, 128, 128), element, element, transposed="a")
        reads = gemm.check(device, rng, counters=True).executed("ds_read")
        assert set(reads) == {read}, reads


main(globals())
