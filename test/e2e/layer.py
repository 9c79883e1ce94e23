# RUN: %python %s sim
# RUN: %python %s emu
"""Each kernel of examples/layer solves its problem of benchmark/layer, on two sets of data."""

import functools
import importlib
import sys

from harness import EXAMPLES, main, run

sys.path.insert(0, str(EXAMPLES.parent / "benchmark"))
ROWS = importlib.import_module("layer.rows").ROWS

# The most modelled cycles that each may take, on either set.
CEILINGS = {
    "quantize": 8_700,
    "rmsnorm_quantize": 16_200,
    "decode_gemm": 12_000,
    "decode_gemm_2880": 11_500,
    "decode_gemm_shuffled": 12_200,
    "moe_gate_up": 28_200,
    "moe_down": 17_300,
    "paged_decode": 27_600,
    "causal_gqa": 165_500,
    "block_scale_gemm": 49_500,
    "weight_only_gemm": 19_200,
}


def check_row(row, device, rng):
    for seed in (0, 1):
        problem = row.problem(seed)
        arguments = [f"i32:{x}" if isinstance(x, int) else x for x in problem.inputs.values()]
        arguments += map(problem.blank, problem.outputs)
        grid = row.ours.count_blocks(problem, {})
        result = run(row.ours.source, arguments, device=device, grid=grid, counters=device == "emu")
        for index, name in enumerate(problem.outputs, len(problem.inputs)):
            wrong = problem.count_wrong(name, result[index])
            assert not wrong, f"{row.name}, seed {seed}: {wrong} elements of {name} are wrong"
        if device == "emu":
            cycles = result.cycles
            assert cycles <= CEILINGS[row.name], f"{row.name}, seed {seed}: {cycles} cycles"


main({f"test_{row.name}": functools.partial(check_row, row) for row in ROWS})
