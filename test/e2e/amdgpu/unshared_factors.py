# RUN: %python %s emu
"""A large factor that one wave alone uses skips LDS, and the product stays right."""

import numpy as np
from formats import BF16, F4, F8E4M3, F16, F32, I8, I32
from gemm import LOOPS, Builder, Gemm
from harness import main
from kernel import Kernel

MXFP4 = Gemm((64, 512, 1024), (64, 512, 256), F4, F4, scaled=True)


def check(device, rng, gemm, skips=True):
    result = gemm.check(device, rng, "--remarks", counters=True)
    assert ("skips LDS" in result.stderr) == skips, gemm
    assert not result.executed("scratch_"), gemm
    return result.cycles


def test_every_type_and_side(device, rng):
    for gemm in [
        MXFP4.with_(shape=(61, 1000, 1280)),
        MXFP4.with_(shape=(700, 30, 768), tile=(384, 32, 256)),
        MXFP4.with_(shape=(16, 125, 3072), tile=(16, 128, 1024)),
        Gemm((50, 512, 640), (64, 512, 128), F8E4M3, F8E4M3, BF16),
        Gemm((64, 509, 512), (64, 512, 128), F8E4M3, F8E4M3, scaled=True),
        Gemm((32, 500, 1024), (32, 256, 256), I8, I8, I32),
        Gemm((33, 1024, 320), (32, 1024, 64), BF16, BF16, F32),
        Gemm((32, 300, 384), (32, 320, 64), F16, F16, F16, chip="gfx942"),
    ]:
        check(device, rng, gemm)


def test_every_number_of_trips_around_a_group_of_scales(device, rng):
    for tile in [(64, 512, 256), (32, 384, 256), (96, 128, 256)]:
        for trips in range(1, 11):
            depth = 256 * trips - 32 * (trips % 3)
            check(device, rng, MXFP4.with_(shape=(tile[0] - 1, tile[1] - 3, depth), tile=tile))


def test_the_first_scales_take_wide_lanes_if_their_rows_fill_them(device, rng):
    """Narrow lanes take 32 loads of each of the four waves, and wide ones 8."""
    for gap in [0, 6]:
        gemms = [MXFP4.with_(shape=(64, 509, depth), gap=gap) for depth in (768, 512, 1024)]
        narrow, *wide = (gemm.check(device, rng, counters=True).counters for gemm in gemms)
        for counters in wide:
            loads = [each["instructions"]["buffer_load_dword"] for each in (narrow, counters)]
            assert loads[0] - loads[1] >= 4 * 24, loads
    assert check(device, rng, MXFP4.with_(shape=(64, 512, 512))) <= 7_600


def test_rows_may_end_within_a_lane(device, rng):
    """That takes one more load, unless the whole row is shorter than a lane."""
    gemm = Gemm((64, 512, 1024), (64, 512, 128), I8, I8, I32, gap=1)
    whole = check(device, rng, gemm)
    assert check(device, rng, gemm.with_(shape=(64, 512, 1021))) <= 1.25 * whole
    for depth in [3, 16 + 1, 128 + 5, 3 * 128 + 127]:
        check(device, rng, gemm.with_(shape=(60, 509, depth)))
    for depth in [7, 256 + 3, 2 * 256 + 34, 3 * 256 - 1]:
        check(device, rng, MXFP4.with_(shape=(64, 510, depth)))


def strided_product(rng, pitch, first_row, first_k, static=False):
    """The rows of B are `pitch` apart, and the first window may start before either edge."""
    k, rows, depth, step = Kernel(), 512 if static else 500, 3 * 128, 128
    a, stored = rng.integers(-9, 10, (64, depth)), rng.integers(-9, 10, rows * pitch + depth)
    b = stored[np.arange(rows)[:, None] * pitch + np.arange(depth)]
    seen = np.pad(b, ((-first_row, 512), (-first_k, 0)))[:512, :depth]
    pa, pb = k.pointer(I8.encode(a), I8), k.pointer(I8.encode(stored), I8)
    k.noalias, number = static, k.index if static else k.argument
    end, stride, row, shift = map(number, (depth, pitch, first_row, first_k))
    total = k.op("texpands", [k.constant(0, "i32")], k.tile((64, 512), I32, "acc"))
    with k.loop(end, step=step) as at:
        wa = k.window(pa, I8, a.shape, None, (0, at), (64, step))
        corner = (k.arith("addi", at, shift), row)
        wb = k.window(pb, I8, (end, rows), (1, stride), corner, (step, 512))
        left = k.op("tload", [wa], k.tile((64, step), I8, "left"))
        right = k.op("tload", [wb], k.tile((step, 512), I8, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    k.expect(total, a @ seen.T, f"a pitch of {pitch} from {first_row}, {first_k}")
    return k


def test_windows_that_overlap_or_start_outside(device, rng):
    results = [
        strided_product(rng, *place).check(device, "--remarks", counters=True)
        for place in [(384, 0, 0), (64, 0, 0), (0, 0, 0), (384, -3, 0), (400, 0, -21)]
    ]
    assert all("skips LDS" in result.stderr for result in results)
    plain, *overlapping = (result.cycles for result in results[:3])
    assert max(overlapping) <= plain


class FourSteps(Builder):
    def loop_plain(self):
        with self.k.loop(4) as step:
            self.plain_step(step)


def test_waits_count_loads_that_are_known_to_be_alike(device, rng):
    """Pieces beyond K are all zero, and those of overlapping rows are equal."""
    gemm = MXFP4.with_(tile=(32, 128, 128), static=True, noalias=True)
    for depth in [128, 256, 384]:
        FourSteps(gemm.with_(shape=(64, 98, depth)), rng).k.check(device, grid=2)
    for pitch in [0, 4, 64]:
        strided_product(rng, pitch, 0, 0, static=True).check(device)


def test_every_spelling_of_the_loop(device, rng):
    for loop in LOOPS:
        MXFP4.with_(shape=(32, 384, 1056), tile=(32, 384, 256), loop=loop).check(device, rng)
    check(device, rng, MXFP4.with_(shape=(100, 1024, 768), persistent=1, epilogue=("add_row",)))
    check(device, rng, MXFP4.with_(static=True, bias=True))


def test_a_loop_that_has_one_trip_or_none(device, rng):
    k, step = Kernel(), 128
    a, b = (rng.integers(-9, 10, shape) for shape in [(64, step), (512, step)])
    pa, pb = k.pointer(I8.encode(a), I8), k.pointer(I8.encode(b), I8)
    total = k.op("texpands", [k.constant(0, "i32")], k.tile((64, 512), I32, "acc"))
    with k.loop(3) as outer, k.loop(step, k.arith("muli", outer, step), step) as at:
        wa = k.window(pa, I8, a.shape, None, (0, at), (64, step))
        wb = k.window(pb, I8, b.T.shape, (1, step), (at, 0), (step, 512))
        left = k.op("tload", [wa], k.tile((64, step), I8, "left"))
        right = k.op("tload", [wb], k.tile((step, 512), I8, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    k.expect(total, a @ b.T)
    assert "skips LDS" in k.check(device, "--remarks").stderr


def test_epilogues_and_persistent_loops_spill_nothing(device, rng):
    for rows, cols, changes in [
        (96, 640, {"epilogue": ("scale_rows", "add_row")}),
        (64, 896, {"epilogue": ("add_row",)}),
        (64, 896, {"persistent": 1}),
        (512, 96, {"persistent": 1, "c": F32}),
        (128, 512, {"persistent": 1, "epilogue": ("add_row",)}),
    ]:
        shape = (2 * rows - 1, cols, 768)
        check(device, rng, MXFP4.with_(shape=shape, tile=(rows, cols, 256), **changes))


def test_fewer_waves_only_if_nobody_asked(device, rng):
    gemm = MXFP4.with_(shape=(64, 896, 512), tile=(64, 896, 256))
    check(device, rng, gemm)
    check(device, rng, gemm.with_(waves=8), skips=False)


def test_a_thin_tile_takes_a_longer_step_to_skip_lds(device, rng):
    for shape, tile in [
        ((60, 500, 1312), (64, 256, 256)),
        ((192, 30, 32), (192, 32, 128)),
        ((63, 250, 2880), (64, 128, 256)),
        ((95, 250, 2880), (96, 128, 256)),
        ((128, 90, 4128), (128, 96, 256)),
    ]:
        check(device, rng, MXFP4.with_(shape=shape, tile=tile))


def test_other_factors_stay_in_lds(device, rng):
    for gemm in [
        MXFP4.with_(tile=(96, 256, 256)),
        MXFP4.with_(shape=(128, 384, 512), tile=(128, 384, 256)),
        MXFP4.with_(shape=(16, 128, 2880), tile=(16, 128, 1024), static=True),
        MXFP4.with_(shape=(32, 384, 2880), tile=(32, 384, 512), static=True),
        Gemm((64, 512, 256), (64, 512, 64)),
    ]:
        check(device, rng, gemm, skips=False)


def test_ceilings(device, rng):
    """In modelled cycles, at K = 8192."""
    for tile, ceiling in [
        ((32, 512, 256), 42_800),
        ((32, 640, 256), 52_300),
        ((16, 384, 256), 34_000),
        ((16, 1024, 256), 81_500),
        ((32, 128, 256), 15_300),
        ((64, 128, 256), 17_900),
        ((96, 128, 256), 21_200),
        ((64, 384, 256), 37_000),
        ((64, 512, 256), 46_200),
        ((96, 512, 256), 59_000),
        ((96, 640, 256), 72_600),
        ((32, 1024, 256), 80_500),
        ((32, 256, 512), 23_600),
        ((32, 128, 1024), 14_400),
    ]:
        cycles = check(device, rng, MXFP4.with_(shape=(*tile[:2], 8192), tile=tile))
        assert cycles <= ceiling, (tile, cycles)


main(globals())
