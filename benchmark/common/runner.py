"""Runs launches through pto-run, checks what they leave, and remembers their counters."""

import hashlib
import io
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from common.formats import Array
from common.problem import Problem

ROOT = Path(__file__).resolve().parents[2]
TYPES = {"float32": "f32", "float16": "f16", "uint16": "bf16", "uint8": "u8", "int32": "i32"}

# A string names an input or an output of the problem, and None is a null pointer.
Argument = str | Array | int | float | np.uint64 | None
Counters = dict[str, Any]


class Failure(Exception):
    """A kernel does not compile, does not run, or gives a wrong result."""


class ToolFailure(Exception):
    """A tool is missing or was killed, which says nothing of the kernel."""


@dataclass(frozen=True)
class Launch:
    code: Path
    problem: Problem
    arguments: list[Argument]
    grid: tuple[int, ...]
    # Further keys of the launch file.
    extras: dict[str, Any] = field(default_factory=dict)


def call(*command: str | Path) -> str:
    try:
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise ToolFailure(f"cannot run {command[0]}: {error.strerror}") from error
    if process.returncode < 0:
        raise ToolFailure(f"{command[0]} ended with signal {-process.returncode}\n{process.stderr}")
    if process.returncode:
        raise Failure(process.stderr.strip() or f"{command[0]} exited with {process.returncode}")
    return process.stdout


def digest(*parts: object) -> str:
    """Files and arrays count by their contents."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            part = part.read_bytes()
        elif isinstance(part, np.ndarray):
            state.update(repr((part.dtype, part.shape)).encode())
            part = part.tobytes()
        state.update(part if isinstance(part, bytes) else repr(part).encode())
    return state.hexdigest()[:20]


def write_whole(path: Path, contents: bytes) -> None:
    """An interrupted run must not leave half a file in the cache."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name}.{os.getpid()}")
    temporary.write_bytes(contents)
    temporary.replace(path)


def describe(argument: Argument, problem: Problem, arrays: Path) -> dict[str, Any]:
    """One of the `args` of a launch file."""
    if isinstance(argument, str):
        if argument not in problem.outputs:
            argument = problem.inputs[argument]
        else:
            argument = problem.blank(argument) if problem.has_data else problem.outputs[argument]
    if argument is None:
        return dict(kind="null")
    if isinstance(argument, np.uint64):
        return dict(kind="scalar", type="u64", value=int(argument))
    if not isinstance(argument, np.ndarray):
        return dict(kind="scalar", type="i32" if isinstance(argument, int) else "f32",
                    value=argument)
    kind = TYPES[argument.dtype.name]
    if not problem.has_data:
        return dict(kind="buffer", type=kind, shape=argument.shape)
    file = arrays / f"{digest(argument)}.npy"
    if not file.exists():
        contents = io.BytesIO()
        np.save(contents, np.ascontiguousarray(argument))
        write_whole(file, contents.getvalue())
    return dict(kind="buffer", type=kind, file=str(file))


def to_launch_file(launch: Launch, arrays: Path) -> str:
    """The text of a launch file. Its arrays go to `arrays`, named after their contents."""
    arguments = [describe(argument, launch.problem, arrays) for argument in launch.arguments]
    description = dict(code_object=str(launch.code), grid=launch.grid, args=arguments)
    return json.dumps(description | launch.extras, indent=1)


class Runner:
    """Our kernels' files go to `work`; arrays, peers' code and counters go to `cache`."""

    def __init__(self, build: Path, work: Path, cache: Path):
        self.tools, self.work, self.cache = build / "bin", work.resolve(), cache.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        # Counters outlive a change to the compiler, but none to the emulator.
        emulator = sorted(build.glob("lib/**/libPTOEmulator.*")) or [self.tools / "pto-run"]
        self.emulator_version = digest(*emulator)

    def run(self, launch: Launch, *flags: str) -> Counters:
        """Checks the outputs, unless the problem has no data: then the time is predicted."""
        problem = launch.problem
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "launch.json").write_text(to_launch_file(launch, self.cache / "arrays"))
            saves = {name: f"--save={index}:{folder}/{name}.npy"
                     for index, name in enumerate(launch.arguments)
                     if problem.has_data and isinstance(name, str) and name in problem.outputs}
            call(self.tools / "pto-run", folder / "launch.json", f"--counters={folder}/counters",
                 *flags, *(saves.values() if problem.has_data else ["--predict"]))
            for name in problem.outputs if problem.has_data else []:
                got = np.load(folder / f"{name}.npy").view(problem.outputs[name].dtype)
                if wrong := problem.count_wrong(name, got):
                    raise Failure(f"{wrong} of the {got.size} elements of {name} are wrong")
            return json.loads((folder / "counters").read_text())

    def recall(self, launch: Launch, *flags: str) -> Counters:
        """`run`, unless this emulator has run this code object on these arrays before."""
        problem = launch.problem
        check = [*problem.outputs.values(), problem.rtol, problem.atol] if problem.has_data else []
        key = digest(self.emulator_version, launch.code, flags, *check,
                     to_launch_file(launch, self.cache / "arrays").replace(str(launch.code), ""))
        file = self.cache / "counters" / f"{key}.json"
        if not file.exists():
            try:
                counters = self.run(launch, *flags)
            except Failure as failure:
                counters = dict(failure=str(failure))
            write_whole(file, json.dumps(counters).encode())
        counters = json.loads(file.read_text())
        if "failure" in counters:
            raise Failure(counters["failure"])
        return counters

    def keep(self, launch: Launch, name: str) -> None:
        """Leaves a launch file, for `--profile` or `--device=hip`."""
        file = self.work / f"{name.replace(' ', '-')}.json"
        file.write_text(to_launch_file(launch, self.cache / "arrays"))
