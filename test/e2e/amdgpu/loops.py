# RUN: %python %s emu
"""However a GEMM's loop is written, it is right, and its copies overlap its products."""

import numpy as np
from formats import BF16, F4, F8E4M3, F16, F32
from gemm import LOOPS, Gemm
from harness import EXAMPLES, check, main, poison, run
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


def test_the_spelling_of_a_loop_costs_nothing(device, rng):
    for gemm in [
        Gemm((128, 128, 1024)),
        Gemm((64, 128, 2048), (64, 128, 256), F4, F4, scaled=True),
    ]:
        cycles = {
            loop: gemm.with_(loop=loop)
            .check(device, rng, counters=True)
            .counters["modelled_cycles"]
            for loop in "plain unsigned while narrow carried call peeled slices".split()
        }
        assert max(cycles.values()) <= 1.03 * cycles["plain"], (gemm, cycles)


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
