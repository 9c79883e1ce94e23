"""Compiles both sides of a case, runs them on the emulator, and checks their results."""

import hashlib
import json
import os
import shutil
import statistics
import string
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from cases import HERE, Case, Size, Variant
from problems import Scalar

TRITON = "triton=3.6.0"
TIMED_RUNS = 5
TYPES = {"float32": "f32", "float16": "f16", "uint16": "bf16", "uint8": "u8"}
TRITON_TYPES = {"f32": "fp32", "f16": "fp16"}

# A child's peak memory starts at its parent's, so a small process starts the measured one.
USAGE = """
import os, subprocess, sys
usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)[2]
print(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss)
"""


class Failure(Exception):
    """A tool is missing, has failed, or has found a wrong result."""


@dataclass(frozen=True)
class Run:
    """The counters of one launch whose result was right."""

    cycles: int
    busy: float
    conflicts: int
    waves: int
    other_than_mfma: int
    spills: bool
    variant: str = ""


def call(*command: str | Path, **options: Any) -> str:
    try:
        process = subprocess.run(command, capture_output=True, text=True, **options)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if process.returncode:
        raise Failure(process.stderr.strip() or f"{command[0]} exited with {process.returncode}")
    return process.stdout


def digest(*parts: object, files: Iterable[Path] = ()) -> str:
    contents = [path.read_bytes() for path in sorted(files)]
    return hashlib.sha256(repr((parts, contents)).encode()).hexdigest()[:16]


def describe_scalar(value: Scalar) -> dict[str, Any]:
    return dict(kind="scalar", type="i32" if isinstance(value, int) else "f32", value=value)


class Bench:
    """Keeps problems and Triton's side in `cache`, and our side in `work`."""

    def __init__(self, tools: Path, work: Path, cache: Path, flags: list[str]):
        self.tools, self.work, self.cache, self.flags = tools, work, cache, flags
        work.mkdir(parents=True, exist_ok=True)
        cache.mkdir(parents=True, exist_ok=True)
        emulator = HERE.parents[1] / "lib" / "Emulator"
        self.emulator_version = digest(files=emulator.rglob("*.[ch]*"))
        self.triton_version = digest(TRITON, files=HERE.glob("triton_*.py"))

    def buffers(self, size: Size) -> list[dict[str, Any]]:
        """The problem's arrays, as the arguments of a launch file."""
        maker = size.problem
        version = digest(maker.args, files=[HERE / "problems.py"])
        folder = self.cache / f"{maker.func.__name__}-{version}"
        listing = folder / "buffers.json"
        if not listing.exists():
            folder.mkdir(exist_ok=True)
            problem = maker()
            poison = np.full(problem.expected.nbytes, 0xFF, np.uint8).view(problem.expected.dtype)
            arrays = [*problem.inputs, poison.reshape(problem.expected.shape)]
            buffers: list[dict[str, Any]] = []
            for index, array in enumerate(arrays):
                np.save(folder / f"{index}.npy", array)
                buffers.append(dict(kind="buffer", type=TYPES[array.dtype.name]))
                buffers[-1].update(file=str(folder / f"{index}.npy"))
            np.save(folder / "expected.npy", problem.expected)
            buffers[-1].update(output=True, expected=str(folder / "expected.npy"))
            buffers[-1].update(rtol=problem.rtol, atol=problem.atol)
            listing.write_text(json.dumps(buffers))
        return json.loads(listing.read_text())

    def launch(self, stem: Path, description: dict[str, Any], latency: int, *flags: str) -> Run:
        launch, counters = Path(f"{stem}.launch.json"), Path(f"{stem}.counters.json")
        launch.write_text(json.dumps(description, indent=1))
        call(self.tools / "pto-run", launch, f"--counters={counters}",
             f"--memory-latency={latency}", *flags)
        found = json.loads(counters.read_text())
        counts = found["instructions"]
        return Run(
            cycles=found["modelled_cycles"],
            busy=found["mfma_busy"],
            conflicts=found["lds_conflict_cycles"],
            waves=counts["s_endpgm"],
            other_than_mfma=sum(n for name, n in counts.items() if not name.startswith("v_mfma")),
            spills=any(name.startswith("scratch_") for name in counts),
        )

    # Our side.

    def compile_command(self, case: Case) -> list[str | Path]:
        source = case.source
        if source.suffix == ".in":
            source = self.work / f"{case.name}.mlir"
            text = string.Template(case.source.read_text()).substitute(case.substitutions)
            source.write_text(text)
        # Of two flags with one name, the user's wins.
        flags = {flag.split("=")[0]: flag for flag in case.flags}
        for flag in self.flags:
            flags.pop(flag.split("=")[0], None)
        output = self.work / f"{case.name}.hsaco"
        return [self.tools / "pto-compile", source, "-o", output, *flags.values(), *self.flags]

    def compile_ours(self, case: Case) -> None:
        call(*self.compile_command(case))

    def run_ours(self, case: Case, size: Size, latency: int) -> Run:
        stem = self.work / f"{case.name}-{size.label}-{latency}"
        description = dict(
            code_object=str(self.work / f"{case.name}.hsaco"),
            grid=[case.blocks, 1, 1],
            args=self.buffers(size) + [describe_scalar(value) for value in size.our_scalars],
        )
        return self.launch(stem, description, latency, f"--profile={stem}.profile.txt")

    def time_ours(self, case: Case) -> tuple[float, int]:
        """The CPU seconds of the whole process and its linker, and the peak bytes of either."""
        self.compile_ours(case)
        command = self.compile_command(case)
        runs = [call(sys.executable, "-c", USAGE, *command).split() for _ in range(TIMED_RUNS)]
        return statistics.median(float(run[0]) for run in runs), max(int(run[1]) for run in runs)

    # Triton's side.

    def triton_python(self) -> Path:
        if "TRITON_PYTHON" in os.environ:
            return Path(os.environ["TRITON_PYTHON"])
        prefix = self.cache / "triton-environment"
        if not (prefix / "installed").exists():
            if not shutil.which("micromamba"):
                raise Failure(
                    f"installing Triton takes micromamba, which is not on the PATH; install it, "
                    f"or set TRITON_PYTHON to an interpreter that has {TRITON}"
                )
            print(f"Installing {TRITON} from conda-forge into {prefix}", file=sys.stderr)
            call("micromamba", "create", "--yes", "--prefix", prefix, "--override-channels",
                 "--channel", "conda-forge", TRITON)
            (prefix / "installed").touch()
        return prefix / "bin" / "python"

    def compile_triton(
        self, case: Case, variants: list[Variant], timed_runs: int = 0
    ) -> list[tuple[Variant, str, dict[str, Any]]]:
        """The variants that compile, each with the stem of its files and Triton's report."""
        size = case.sizes[0]
        kinds = [buffer["type"] for buffer in self.buffers(size)]
        arguments = [("*" + TRITON_TYPES.get(kind, kind), True) for kind in kinds]
        arguments += [
            ("i32", value % 16 == 0) if isinstance(value, int) else ("fp32", False)
            for value in size.triton_scalars
        ]
        jobs = []
        for variant in variants:
            job = dict(kernel=case.triton_kernel, arguments=arguments, timed_runs=timed_runs)
            job.update(constants=variant.constants, options=variant.options)
            job.update(async_copy=variant.async_copy)
            output = self.cache / f"triton-{digest(job, self.triton_version)}"
            jobs.append(dict(job, output=str(output)))
        # Times depend on the machine's load, so they are taken afresh, beside ours.
        missing = [job for job in jobs if timed_runs or not Path(f"{job['output']}.json").exists()]
        if missing:
            print(f"Compiling {len(missing)} Triton variants of {case.name}", file=sys.stderr)
            call(self.triton_python(), "-B", HERE / "triton_compile.py", input=json.dumps(missing))

        stems = [str(job["output"]) for job in jobs]
        reports = [json.loads(Path(f"{stem}.json").read_text()) for stem in stems]
        compiled = [found for found in zip(variants, stems, reports) if "error" not in found[2]]
        if not compiled:
            raise Failure(f"Triton compiles no variant of {case.name}: {reports[0]['error']}")
        return compiled

    def run_triton(self, case: Case, size: Size, latency: int) -> list[Run]:
        """One run for each variant. Triton's kernels end with two pointers that go unused."""
        scalars = [describe_scalar(value) for value in size.triton_scalars]
        arguments = self.buffers(size) + scalars + [dict(kind="null")] * 2
        runs = []
        for variant, stem, report in self.compile_triton(case, case.variants):
            description = dict(
                code_object=f"{stem}.hsaco",
                grid=[*variant.grid, 1],
                workgroup=[64 * variant.options["num_warps"], 1, 1],
                dynamic_lds_bytes=report["lds"],
                args=arguments,
            )
            saved = self.cache / f"run-{digest(description, latency, self.emulator_version)}.json"
            if not saved.exists():
                run = self.launch(Path(f"{stem}-{size.label}"), description, latency)
                saved.write_text(json.dumps(asdict(run)))
            runs.append(replace(Run(**json.loads(saved.read_text())), variant=str(variant)))
        return runs

    def time_triton(self, case: Case) -> float:
        """The CPU seconds of the variant that compiles fastest, inside a warm process."""
        variants = [variant for variant in case.variants if variant.options["num_stages"] == 2]
        compiled = self.compile_triton(case, variants, TIMED_RUNS)
        return min(report["seconds"] for _, _, report in compiled)
