# RUN: %python %s emu
"""The plain loops of benchmark/basic are right, do not spill, and stay under their ceilings."""

import importlib
import re
import string
import sys

import numpy as np
from formats import F16
from harness import EXAMPLES, check, compile_to_text, main, poison, run

sys.path.insert(0, str(EXAMPLES.parent / "benchmark"))
rows = importlib.import_module("basic.rows")
unrolled_gemm = importlib.import_module("unrolled_gemm")
ROWS = {row.name: row for row in rows.list_unit_rows(None)}


def check_row(device, name, ceilings, *flags):
    """The ceilings are modelled cycles, at each of the benchmark's latencies."""
    row = ROWS[name]
    problem, settings = row.problem(0), row.ours.variants[0]
    source = string.Template(row.ours.source.read_text()).substitute(settings)
    stats = compile_to_text(source, "--stats", *flags).stderr
    assert re.search(r"spills +0 VGPR, 0 SGPR, 0 bytes of scratch", stats), stats

    values = problem.inputs | {output: problem.blank(output) for output in problem.outputs}
    arguments = [values[parameter] for parameter in row.ours.parameters]
    grid = row.ours.count_blocks(problem, settings)
    for latency, ceiling in zip(row.latencies, ceilings):
        more = [*flags, f"--memory-latency={latency}"]
        result = run(source, arguments, *more, device=device, grid=grid, counters=True)
        for output in problem.outputs:
            assert not problem.count_wrong(output, result[row.ours.parameters.index(output)]), name
        cycles = result.cycles
        assert cycles <= ceiling, f"{name} at a latency of {latency}: {cycles} cycles"
    return result


def test_mxfp4(device, rng):
    for spelling in ["", " by hand"]:
        check_row(device, f"mxfp4 256x256x8192{spelling}", [71_800, 73_300, 80_800])
        check_row(device, f"mxfp4 256x256x512{spelling}", [8_500, 10_200, 11_878])
    check_row(device, "mxfp4 256x256x8192 shuffled", [72_500, 74_000, 79_500])


def test_bf16(device, rng):
    check_row(device, "bf16 256x256x8192", [272_200, 273_300, 275_000])


def test_attention(device, rng):
    check_row(device, "attention 1x2048x128, 256 queries", [93_800, 94_800, 96_000])


def test_rmsnorm(device, rng):
    check_row(device, "rmsnorm 128x4000", [52_000, 71_900, 98_600])


def test_other_tiles(device, rng):
    check_row(device, "mxfp4 128x256x8192", [40_400, 44_900, 58_900])
    check_row(device, "mxfp4 128x128x8192", [23_890])
    check_row(device, "mxfp4 96x128x8192", [20_760, 27_000, 36_500])
    check_row(device, "mxfp4 32x128x8192", [14_900])
    check_row(device, "mxfp4 128x384x8192", [57_000, 59_940, 78_000])
    check_row(device, "mxfp4 96x512x8192", [58_380])
    check_row(device, "mxfp4 96x640x8192", [72_190])
    check_row(device, "mxfp4 256x768x512 in tiles of 192", [31_200])
    check_row(device, "bf16 128x128x8192", [78_500])


def test_four_waves_keep_their_sums_in_agprs(device, rng):
    for name, ceiling in [("mxfp4 256x256x8192", 76_200), ("bf16 256x256x8192", 290_000)]:
        result = check_row(device, name, [ceiling], "--waves=4")
        # Of a lane's 256 sums, half or more find a spare VGPR. Each of the others is set and
        # read outside the loop, which has 32 trips or more.
        copies = sum(result.executed("v_accvgpr").values())
        assert 0 < copies <= 4 * 128 * 2, f"{name}: {copies}"


def run_unrolled_gemm(device, rng, shape, first_slice=0, grid=2):
    m, n, k = shape
    a, b = rng.integers(-3, 4, (m, k)), rng.integers(-3, 4, (n, k))
    arguments = [F16.encode(a), F16.encode(b), poison((m, n), F16), m, n, k]
    source = unrolled_gemm.write_kernel(first_slice)
    result = run(source, arguments, "--sync=ignore", device=device, grid=grid, counters=True)
    first, panel = first_slice * unrolled_gemm.SLICE, min(k, unrolled_gemm.PANEL)
    a[:, :panel] = np.pad(a, ((0, 0), (0, first)))[:, first : first + panel]
    check(F16.decode(result[2]), F16.round(np.asarray(a @ b.T)), f"{m}x{n}x{k}")
    return result.cycles


def test_unrolled_gemm_stays_small(device, rng):
    for first_slice in [0, 1]:
        source = unrolled_gemm.write_kernel(first_slice)
        assert source.count("pto.tmatmul") == 108
        lines = compile_to_text(source).stdout.splitlines()
        code = [line for line in lines if line.startswith(("\ts_", "\tv_", "\tds_", "\tbuffer_"))]
        assert len(code) < 20_000
        # Each of the three widths of a last tile, and rows that end within a lane.
        for shape in [(130, 256, 1024), (40, 380, 1100), (7, 33, 517)]:
            run_unrolled_gemm(device, rng, shape, first_slice)


def test_panels_for_ascend_cost_what_a_plain_loop_does(device, rng):
    """A plain loop over the same tile takes 37,100."""
    m, n, k = 128, 256, 2048
    assert run_unrolled_gemm(device, rng, (m, n, k), grid=1) <= 38_500
    a, b = rng.integers(-3, 4, (m, k)), rng.integers(-3, 4, (n, k))
    arguments = [F16.encode(a), F16.encode(b), poison((m, n), F16), m, n, k]
    result = run(EXAMPLES / "persistent_gemm.mlir", arguments, device=device, counters=True)
    check(F16.decode(result[2]), F16.round(np.asarray(a @ b.T)))
    assert result.cycles <= 38_800


main(globals())
