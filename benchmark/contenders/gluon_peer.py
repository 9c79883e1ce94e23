"""AITER's MXFP4 GEMM in Gluon, read in place from a checkout of ROCm/aiter."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from common.problem import Problem
from common.runner import Failure, Launch, Runner
from common.search import Choices, Settings

from contenders.triton_peer import RELEASES, SCRIPT, specialise
from contenders.worker import compile_job

SOURCES = ["gluon/gemm_afp4wfp4.py", "utils/_triton/pid_preprocessing.py"]
UNUSED = ["torch", *(f"aiter.ops.triton.utils.{name}"
                     for name in ("_triton.arch_info", "gemm_config_utils", "logger"))]
# Its layouts are written out for this tile and this many waves.
TILE, WAVES = 256, 8


@dataclass(frozen=True)
class Gluon:
    checkout: Path
    choices: Choices = field(default_factory=lambda: dict(
        release=RELEASES, scales=["by-column", "by-row"], GROUP_SIZE_M=[4, 1, 2, 8]))
    name: str = "Gluon"

    def launch(self, runner: Runner, problem: Problem, settings: Settings) -> Launch:
        m, n, k = map(problem.count, "mnk")
        a_scale, b_scale = problem.array("a_scale"), problem.array("b_scale")
        strides = dict(asm=k // 32, ask=1, bsn=k // 32, bsk=1)
        if settings["scales"] == "by-column":
            a_scale, b_scale, strides = a_scale.T, b_scale.T, dict(asm=1, ask=m, bsn=1, bsk=n)
        strides |= dict(am=k // 2, ak=1, bk=1, bn=k // 2, ck=0, cm=n, cn=1)
        if k % TILE:
            raise Failure(f"{TILE} does not divide K")

        # Triton's launcher compiles an argument of 1 in.
        constants = {f"stride_{name}": 1 for name, stride in strides.items() if stride == 1}
        inputs = dict(a_ptr=problem.array("a"), b_ptr=problem.array("b"), a_scales_ptr=a_scale,
                      b_scales_ptr=b_scale, M=m, N=n, K=k // 2)
        inputs |= {f"stride_{name}": stride for name, stride in strides.items() if stride != 1}
        renamed = replace(problem, inputs=inputs, outputs=dict(c_ptr=problem.outputs["c"]))
        options = dict(num_warps=WAVES, num_stages=2, waves_per_eu=0, matrix_instr_nonkdim=32)
        constants |= options | dict(
            BLOCK_SIZE_M=TILE, BLOCK_SIZE_N=TILE, BLOCK_SIZE_K=TILE, NUM_KSPLIT=1, EVEN_K=True,
            SPLITK_BLOCK_SIZE=k, GROUP_SIZE_M=settings["GROUP_SIZE_M"], cache_modifier=None)
        arguments = {name: specialise(x) for name, x in (inputs | renamed.outputs).items()}
        job = dict(kernel="_gemm_afp4wfp4_kernel", arguments=arguments, constants=constants,
                   options=options, async_copy=False, unused=UNUSED)
        sources = [self.checkout / "aiter/ops/triton" / source for source in SOURCES]
        code, report = compile_job(runner, SCRIPT, f"triton=={settings['release']}", job, sources)
        return Launch(code, renamed, [*report["parameters"], None, None],
                      (-(-m // TILE) * -(-n // TILE),),
                      dict(workgroup=64 * WAVES, dynamic_lds_bytes=report["lds"]))
