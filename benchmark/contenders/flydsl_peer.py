"""AITER's bf16 GEMM in FlyDSL, read in place from a checkout of ROCm/aiter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common.problem import Problem
from common.runner import Launch, Runner
from common.search import Choices, Settings

from contenders.worker import compile_job

# The release that AITER requires.
PACKAGE = "flydsl==0.3.1"
SCRIPT = Path(__file__).with_name("flydsl_worker.py")
SOURCES = ["splitk_hgemm.py", "tensor_shim.py", "buffer_ops.py", "vector.py"]


@dataclass(frozen=True)
class FlyDSL:
    """`tile` and `waves` are each spelled MxNxK. N and K are compiled in."""

    checkout: Path
    choices: Choices
    name: str = "FlyDSL"

    def launch(self, runner: Runner, problem: Problem, settings: Settings) -> Launch:
        m, n, k = map(problem.count, "mnk")
        tile, waves = ([*map(int, settings[name].split("x"))] for name in ("tile", "waves"))
        splits = settings.get("splits", 1)
        options = dict(dtype="bf16", n=n, k=k, STAGES=settings["stages"], SPLIT_K=splits,
                       B_TO_LDS=True)
        for axis, extent, count in zip("MNK", tile, waves):
            options |= {f"TILE_{axis}": extent, f"BLOCK_{axis}_WARPS": count}
        sources = [self.checkout / "aiter/ops/flydsl/kernels" / source for source in SOURCES]
        code, _ = compile_job(runner, SCRIPT, PACKAGE, dict(options=options), sources)
        blocks = -(-m // tile[0]) * (n // tile[1])
        # The parts of a tile meet through a counter and a flag.
        counters = np.zeros(blocks, np.int32)
        return Launch(code, problem.summed_in_bf16(splits) if splits > 1 else problem,
                      ["c", "a", "b", None, m, counters, counters], (blocks, splits),
                      dict(workgroup=64 * waves[0] * waves[1] * waves[2]))
