"""Kernels in Triton."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from common.problem import Problem
from common.search import Choices, Peer, Settings
from common.runner import Launch, Runner

from contenders.worker import Job, compile_job, get_worker

# The newest release, and an older one that is faster on many kernels.
RELEASES = ["3.9.0", "3.6.0"]
SCRIPT = Path(__file__).with_name("triton_worker.py")
# Asynchronous copies change what depth is best, so the two are one setting.
STAGES = ["2", "3", "1", "2+async", "3+async", "4+async"]
POINTERS = {"uint8": "*u8", "uint16": "*bf16", "int32": "*i32", "float16": "*fp16",
            "float32": "*fp32"}
Grid = Callable[[Problem, Settings], tuple[int, int]]


def specialise(value: Any) -> tuple[str, list[tuple[str, int]]]:
    """An argument's type, and what Triton's launcher would tell the compiler of it."""
    if isinstance(value, np.ndarray):
        return POINTERS[value.dtype.name], [("tt.divisibility", 16), ("tt.pointer_range", 32)]
    if isinstance(value, int):
        return "i32", [("tt.divisibility", 16)] * (value % 16 == 0)
    return "fp32", []


@dataclass(frozen=True)
class Triton:
    """Parameters are named as in the problem. Settings in capitals are the kernel's constants."""

    source: Path
    kernel: str
    grid: Grid
    choices: Choices
    # Types that numpy lacks.
    pointers: dict[str, str] = field(default_factory=dict)
    release: str = RELEASES[0]

    @property
    def name(self) -> str:
        return f"Triton {self.release.removesuffix('.0')}"

    def in_each_release(self) -> list[Peer]:
        return [replace(self, release=release) for release in RELEASES]

    def describe_job(self, problem: Problem, settings: Settings) -> Job:
        arguments = {name: specialise(x) for name, x in (problem.inputs | problem.outputs).items()}
        for name, kind in self.pointers.items():
            arguments[name] = kind, arguments[name][1]
        stages, _, copy = settings.get("stages", "2").partition("+")
        options = dict(num_warps=settings["waves"], num_stages=int(stages),
                       matrix_instr_nonkdim=settings.get("mfma", 16),
                       waves_per_eu=settings.get("waves_per_eu", 0))
        constants = problem.sizes | {name: x for name, x in settings.items() if name.isupper()}
        return dict(kernel=self.kernel, arguments=arguments, constants=constants, options=options,
                    async_copy=bool(copy), unused=[])

    def launch(self, runner: Runner, problem: Problem, settings: Settings) -> Launch:
        grid = self.grid(problem, settings)
        code, report = compile_job(runner, SCRIPT, f"triton=={self.release}",
                                   self.describe_job(problem, settings), [self.source])
        # Triton's kernels end with two pointers that go unused.
        return Launch(code, problem, [*report["parameters"], None, None], grid,
                      dict(workgroup=64 * settings["waves"], dynamic_lds_bytes=report["lds"]))

    def time_compile(self, runner: Runner, problem: Problem, settings: Settings) -> float:
        job = self.describe_job(problem, settings) | dict(source=str(self.source))
        return get_worker(SCRIPT, f"triton=={self.release}", runner.cache).ask(job)["seconds"]
