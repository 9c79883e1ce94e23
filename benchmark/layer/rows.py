"""Each kernel of examples/layer, and Triton's for the same problem."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common.problem import Problem
from common.row import Row
from common.runner import ROOT
from common.search import Choices, Settings
from contenders.ours import Ours
from contenders.triton_peer import STAGES, Grid, Triton

from layer import problems

KERNELS = Path(__file__).with_name("triton_kernels.py")
# Of the geometric mean of the rows' ratios to Triton.
MEAN_TARGET = 0.85


def by_elements(problem: Problem, settings: Settings) -> tuple[int, int]:
    return 2 * problem.outputs["q"].size // settings.get("BLOCK", problem.sizes["K"]), 1


def by_columns(problem: Problem, settings: Settings) -> tuple[int, int]:
    return problem.sizes["N"] // settings["BN"], np.size(problem.inputs.get("owners", 0))


def by_sequences(problem: Problem, settings: Settings) -> tuple[int, int]:
    return len(problem.outputs["out"]), 1


def by_queries(problem: Problem, settings: Settings) -> tuple[int, int]:
    heads, length, _ = problem.outputs["out"].shape
    return heads, length // settings["BM"]


def by_blocks(problem: Problem, settings: Settings) -> tuple[int, int]:
    m, n = problem.outputs["c"].shape
    return n // 128, m // settings["BM"]


def row(name: str, problem: "partial[Problem]", grid: Grid, choices: Choices,
        **pointers: str) -> Row:
    triton = Triton(KERNELS, problem.func.__name__, grid, choices, pointers)
    ours = Ours(ROOT / "examples" / "layer" / f"{name}.mlir")
    has_product = "stages" in choices
    return Row(name, problem, ours, triton.in_each_release(), target=1.0,
               compile_target=1.0 if has_product else 0.5)


def loop(**choices: list[Any]) -> Choices:
    return choices | dict(stages=STAGES, waves_per_eu=[2, 0])


DECODE = loop(BN=[128, 64], BK=[512, 1024], waves=[4, 2, 8])
ROWS = [
    row("quantize", partial(problems.quantize), by_elements,
        dict(NATIVE=[1, 0], BLOCK=[4096, 1024, 2048, 8192, 16384], waves=[1, 2, 4],
             waves_per_eu=[0, 2])),
    row("rmsnorm_quantize", partial(problems.rmsnorm_quantize), by_elements,
        dict(NATIVE=[1, 0], waves=[1, 2, 4, 8], waves_per_eu=[0, 2])),
    row("decode_gemm", partial(problems.decode_gemm), by_columns, DECODE),
    row("decode_gemm_2880", partial(problems.decode_gemm, k=2880), by_columns, DECODE),
    row("decode_gemm_shuffled", partial(problems.decode_gemm, shuffled=True), by_columns, DECODE),
    row("moe_gate_up", partial(problems.moe_gate_up), by_columns,
        loop(BN=[64, 128], BK=[1024, 512], waves=[4, 8], mfma=[16, 32])),
    row("moe_down", partial(problems.moe_down), by_columns,
        loop(BN=[256, 128], BK=[256, 512], waves=[2, 4, 8], mfma=[16, 32])),
    row("paged_decode", partial(problems.paged_decode), by_sequences,
        loop(BN=[64, 32, 128], waves=[1, 2, 4])),
    row("causal_gqa", partial(problems.causal_gqa), by_queries,
        loop(BM=[128], BN=[64, 32], waves=[4, 8], mfma=[32, 16])),
    row("block_scale_gemm", partial(problems.block_scale_gemm), by_blocks,
        loop(BM=[128, 64], waves=[4, 8], mfma=[32, 16]), a="*fp8e4nv", b="*fp8e4nv"),
    row("weight_only_gemm", partial(problems.weight_only_gemm), by_columns,
        loop(BN=[64, 128], BK=[256, 512], waves=[2, 4])),
]
