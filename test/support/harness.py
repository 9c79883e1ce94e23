"""Runs kernels through pto-run, and compares what they leave with numpy."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import traceback
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class ToolError(AssertionError):
    """A tool exited with a status other than 0."""

    def __init__(self, command, process):
        super().__init__(f"exit status {process.returncode}: {' '.join(command)}\n{process.stderr}")
        self.status, self.stderr = process.returncode, process.stderr


def tool(*command):
    """Returns the tool's finished process, with `stdout` and `stderr` as text."""
    command = [str(word) for word in command]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if process.returncode != 0:
        raise ToolError(command, process)
    return process


@dataclass
class Result:
    # One for each argument: the array as the kernel left it, or None for a number.
    arrays: list
    counters: dict
    stderr: str
    stdout: str

    def __getitem__(self, index):
        return self.arrays[index]

    @property
    def cycles(self):
        return self.counters["modelled_cycles"]

    def executed(self, *prefixes):
        """How often waves ran each instruction whose mnemonic starts with one of `prefixes`."""
        counts = self.counters["instructions"]
        return {name: count for name, count in counts.items() if name.startswith(prefixes)}

    @property
    def stores(self):
        return self.executed("buffer_store", "global_store", "flat_store", "scratch_store")


def run(source, arguments, *flags, device="emu", grid=1, counters=False):
    """Runs a `Path`, or the text of a kernel, on numpy arrays and numbers.

    If PTO_KEEP_RUNS names a folder, each run leaves its files and its command there.
    """
    keep = os.environ.get("PTO_KEEP_RUNS")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(tempfile.mkdtemp(dir=keep) if keep else temporary)
        if not isinstance(source, Path):
            (folder / "kernel.mlir").write_text(source)
            source = folder / "kernel.mlir"
        command = ["pto-run", source, f"--device={device}", f"--grid={grid}", *flags]
        saved = {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                np.save(folder / f"in{index}.npy", argument)
                saved[index] = folder / f"out{index}.npy"
                command += [f"--arg={folder}/in{index}.npy", f"--save={index}:{saved[index]}"]
            else:
                command.append(f"--arg={argument}")
        if counters:
            command.append(f"--counters={folder}/counters.json")
        (folder / "command").write_text(" ".join(map(str, command)) + "\n")
        process = tool(*command)
        return Result(
            [np.load(saved[i]) if i in saved else None for i in range(len(arguments))],
            json.loads((folder / "counters.json").read_text()) if counters else {},
            process.stderr,
            process.stdout,
        )


def compile_to_text(source, *flags, emit="asm"):
    """Returns pto-compile's finished process for a `Path` or the text of a kernel."""
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.write(source.read_text() if isinstance(source, Path) else source)
        file.flush()
        return tool("pto-compile", file.name, f"--emit={emit}", "-o", "-", *flags)


def count_cycles(kernel, device, *arguments):
    """Checks a `Kernel`, or a description of one, and returns its modelled cycles."""
    return kernel.check(device, *arguments, counters=True).cycles


def count_trip_cycles(device, build):
    """The modelled cycles that a step adds to the kernel `build(steps)`."""
    return (count_cycles(build(12), device) - count_cycles(build(4), device)) / 8


def poison(shape, element):
    """An output array whose every byte is 0xCD, which is finite in every float type."""
    size = np.prod(shape) * element.dtype.itemsize
    return np.full(size, 0xCD, np.uint8).view(element.dtype).reshape(shape)


def check(actual, expected, what="result", rtol=0.0, atol=0.0):
    """Compares values. NaN matches NaN."""
    expected = np.broadcast_to(expected, actual.shape)
    with np.errstate(invalid="ignore"):
        close = np.isfinite(expected) & (np.abs(actual - expected) <= atol + rtol * abs(expected))
    wrong = np.argwhere(~(close | (actual == expected) | (np.isnan(actual) & np.isnan(expected))))
    if len(wrong):
        samples = "".join(
            f"\n  at {list(at)}: {actual[tuple(at)]!r}, expected {expected[tuple(at)]!r}"
            for at in wrong[:4]
        )
        raise AssertionError(f"{what}: {len(wrong)} of {actual.size} values differ{samples}")


def main(namespace):
    """Calls each `test_*(device, rng)` of a module. Usage: test.py sim|emu [part of a name]."""
    device, pattern = sys.argv[1], "".join(sys.argv[2:3])
    tests = {k: v for k, v in namespace.items() if k.startswith("test_") and pattern in k}
    failures = []
    for name, test in tests.items():
        try:
            with np.errstate(all="ignore"):
                test(device, np.random.default_rng(zlib.crc32(name.encode())))
        except AssertionError:
            traceback.print_exc(limit=-2)
            failures.append(name)
    if failures or not tests:
        sys.exit(f"failed on {device}: {', '.join(failures) or 'no test matches'}")
    print(f"{len(tests)} passed on {device}")


def sweep(check_seed, count):
    """Calls `check_seed` with consecutive seeds. Usage: test.py [--first=N] [--count=N]."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=count)
    options = parser.parse_args()
    failures = 0
    for seed in range(options.first, options.first + options.count):
        try:
            with np.errstate(all="ignore"):
                check_seed(seed)
        except AssertionError as error:
            print(f"seed {seed}: {error}", flush=True)
            failures += 1
    print(f"{options.count - failures} of {options.count} seeds pass")
    sys.exit(failures != 0)
