# RUN: %python %s emu
"""Loops get the depth, the bands and the unrolling that suit their tile, and stay right."""

import re

from formats import BF16, F4, F8E4M3
from gemm import Gemm
from harness import main


def mxfp4(tile, depth, **options):
    return Gemm((*tile[:2], depth), tile, F4, F4, scaled=True, **options)


def count(device, rng, gemm, *flags):
    return gemm.check(device, rng, *flags, counters=True).counters


def test_every_number_of_trips_around_an_unrolled_ring(device, rng):
    """The rings repeat after 6, 12, 12 and 3 trips. Every second K ends within a step."""
    for gemm in [
        mxfp4((128, 128, 256), 0),
        mxfp4((32, 256, 256), 0),
        mxfp4((32, 128, 256), 0),
        Gemm(tile=(64, 256, 64)),
    ]:
        rows, columns, step = gemm.tile
        for trips in range(1, 16):
            shape = (rows - trips % 3, columns - trips % 4, trips * step - trips % 2 * 32)
            gemm.with_(shape=shape).check(device, rng)


def test_rows_that_end_within_the_prologue(device, rng):
    """With four slots, each of its three trips may hold the end."""
    for depth in [32, 256 + 96, 2 * 256 + 32, 2 * 256 + 160, 3 * 256 + 64, 7 * 256 + 224]:
        mxfp4((64, 64, 256), depth, gap=depth % 3).check(device, rng)
    for depth in [64 + 3, 2 * 64 + 5, 3 * 64 + 7]:
        Gemm((64, 64, depth), (64, 64, 64), transposed="a").check(device, rng)
        Gemm((64, 64, depth), (64, 64, 64)).check(device, rng)


def test_the_last_trips_load_nothing(device, rng):
    """Where memory sets the pace, so that empty copies would cost as much as real ones."""
    for tile in [(32, 256, 64), (64, 64, 64)]:
        loads = [
            count(device, rng, Gemm((*tile[:2], 64 * trips), tile))["instructions"]
            for trips in range(1, 7)
        ]
        step = (tile[0] + tile[1]) * 128 // 1024
        assert [each["buffer_load_dwordx4"] for each in loads] == [step * n for n in range(1, 7)]


def test_a_constant_k_leaves_any_remainder(device, rng):
    for trips in [7, 8, 9, 14]:
        mxfp4((128, 128, 256), 256 * trips, static=True).check(device, rng)


def test_a_trip_does_not_look_for_its_slots(device, rng):
    """Of all waves' instructions in a step, the MFMAs, reads, loads and waits are most."""
    for tile, ceiling in [((128, 128, 256), 380), ((256, 256, 256), 800)]:
        short, long = (count(device, rng, mxfp4(tile, 256 * n))["instructions"] for n in (9, 21))
        others = sum(n - short.get(name, 0) for name, n in long.items() if "mfma" not in name)
        assert others / 12 <= ceiling, (tile, others / 12)


def test_ceilings_at_other_tiles(device, rng):
    """In modelled cycles, at 32 steps."""
    for gemm, ceiling in [
        (mxfp4((64, 64, 256), 8192), 14_500),
        (mxfp4((32, 128, 256), 8192), 16_400),
        (mxfp4((32, 256, 256), 8192), 25_900),
        (mxfp4((64, 256, 256), 8192), 28_600),
        (mxfp4((192, 128, 256), 8192), 31_900),
        (mxfp4((128, 384, 256), 8192), 56_800),
        (mxfp4((160, 384, 256), 8192), 70_400),
        (mxfp4((128, 288, 256), 8192), 44_800),
        (Gemm((32, 256, 2048), (32, 256, 64)), 22_100),
        (Gemm((64, 512, 4096), (64, 512, 128), F8E4M3, F8E4M3, BF16), 41_500),
    ]:
        counters = count(device, rng, gemm)
        assert counters["modelled_cycles"] <= ceiling, (gemm, counters["modelled_cycles"])
        assert counters["lds_conflict_cycles"] == 0, gemm


def test_depth_leaves_room_for_a_second_workgroup(device, rng):
    """It does where that costs the first one little."""
    for gemm in [Gemm((128, 128, 256)), mxfp4((32, 128, 256), 1024), mxfp4((96, 128, 256), 1024)]:
        result = gemm.check(device, rng, "--stats")
        taken = re.search(r"LDS +(\d+) bytes", result.stdout + result.stderr)
        assert int(taken[1]) <= 80 << 10, (gemm, taken[0])


def test_factors_that_are_read_by_the_nibble_do_not_spill(device, rng):
    for gemm in [
        mxfp4((64, 32, 512), 1024, transposed="ab", mfma=32),
        Gemm((32, 160, 1024), (32, 160, 256), F8E4M3, F4, scaled=True, transposed="", waves=2),
    ]:
        assert not gemm.check(device, rng, counters=True).executed("scratch_"), gemm


def test_a_single_large_mfma_counts(device, rng):
    """A step of one 32x32x16 is short, and so runs far ahead."""
    gemm = Gemm((96, 64, 416), (96, 64, 16), mfma=32)
    assert "3 trips ahead" in gemm.check(device, rng, "--remarks").stderr


main(globals())
