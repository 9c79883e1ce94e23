# RUN: %python %s emu
"""A loop may move down rows that end within a lane, as those of B do with an odd N."""

from attention import Attention
from formats import F4, F8E4M3, F16, I8, I32
from gemm import Gemm
from harness import count_cycles, main


def test_any_number_of_trips(device, rng):
    """Copies run up to three trips ahead, and the prologue has shifted the ends of its own."""
    for tile in [(64, 64, 64), (128, 128, 64)]:
        for depth in [64, 128, 3 * 64 - 7, 4 * 64, 5 * 64 + 1]:
            for static in [False, True]:
                shape = (tile[0] - 3, 2 * tile[1] - 5, depth)
                Gemm(shape, tile, transposed="a", static=static).check(device, rng)


def test_rows_that_end_in_their_first_lane(device, rng):
    """That lane can reach back into the block before, but never out of its row."""
    for columns in [3, 128 + 3]:
        for by_pointer in [False, True]:
            Gemm((64, columns, 448), transposed="", gap=1, by_pointer=by_pointer).check(device, rng)


def test_other_types_and_loops(device, rng):
    for gemm in [
        Gemm((128, 250, 1024), (128, 128, 256), F4, F4, scaled=True),
        Gemm((193, 92, 256), (192, 48, 128), F4, F8E4M3, scaled=True, static=True, loop="ring"),
        Gemm((128, 121, 900), (128, 128, 128), I8, I8, I32, loop="toggle"),
        Gemm((250, 251, 330), (128, 128, 32), chip="gfx942", persistent=2),
    ]:
        gemm.with_(transposed="").check(device, rng)


def test_what_an_odd_n_costs(device, rng):
    """The figures of docs/performance.md: over an N that is a multiple of 16."""
    for tile, ceiling in [((256, 256, 64), 1.32), ((128, 128, 64), 1.95), ((64, 64, 64), 2.2)]:
        gemm = Gemm(tile=tile, transposed="")
        whole, odd = (
            count_cycles(gemm.with_(shape=(tile[0], tile[1] - missing, 2048)), device, rng)
            for missing in (16, 5)
        )
        assert odd <= ceiling * whole, (tile, odd / whole)
    gemm = Gemm((100, 250, 1000), (128, 256, 16), F16, F16, transposed="")
    assert count_cycles(gemm, device, rng) <= 45_000


def test_attention_with_heads_of_100(device, rng):
    for spec in [Attention(keys=1000), Attention(keys=1000, causal="mask", page=16)]:
        whole, odd = (count_cycles(spec.with_(columns=n), device, rng) for n in (104, 100))
        assert odd <= 1.55 * whole, (spec, odd / whole)


main(globals())
