"""Our side."""

import functools
import re
import string
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from common.problem import Problem
from common.search import Settings
from common.runner import Failure, Launch, Runner, call

compile_once = functools.cache(call)

# A child's peak memory starts at its parent's, so a small process starts the measured one.
USAGE = """
import os, subprocess, sys
usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2]
print(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Ours:
    """Settings fill the placeholders of a source whose name ends in `.in`."""

    source: Path
    # By default, what the source's line `// Grid: N` says.
    grid: Callable[[Problem, Settings], int] | None = None
    # Every run tries them all, since any change to the compiler may reorder them.
    variants: list[Settings] = field(default_factory=lambda: [{}])
    # By default, the problem's inputs and then its outputs.
    parameters: tuple[str, ...] = ()

    def compile_command(self, runner: Runner, settings: Settings) -> list[str | Path]:
        """The last word is the code object."""
        stem = "-".join([self.source.name.split(".")[0], *map(str, settings.values())])
        source = self.source
        if source.suffix == ".in":
            source = runner.work / f"{stem}.mlir"
            source.write_text(string.Template(self.source.read_text()).substitute(settings))
        return [runner.tools / "pto-compile", source, "-o", runner.work / f"{stem}.hsaco"]

    def count_blocks(self, problem: Problem, settings: Settings) -> int:
        if self.grid:
            return self.grid(problem, settings)
        if line := re.search(r"^// Grid: (\d+)", self.source.read_text(), re.MULTILINE):
            return int(line[1])
        raise Failure(f"{self.source} has no line '// Grid: N'")

    def launch(self, runner: Runner, problem: Problem, settings: Settings) -> Launch:
        command = self.compile_command(runner, settings)
        compile_once(*command)
        names = self.parameters or (*problem.inputs, *problem.outputs)
        return Launch(Path(command[-1]), problem, [*names], (self.count_blocks(problem, settings),))

    def time_compile(self, runner: Runner, settings: Settings) -> tuple[float, int]:
        """The CPU seconds of the whole process and its linker, and the peak bytes of either."""
        usage = call(sys.executable, "-c", USAGE, *self.compile_command(runner, settings)).split()
        return float(usage[0]), int(usage[1])
