"""Our side."""

import functools
import re
import string
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from common.problem import Problem
from common.search import Settings
from common.runner import Failure, Launch, Runner, call

compile_once = functools.cache(call)


@dataclass(frozen=True)
class Ours:
    """Settings in capitals fill the placeholders of a `.in` file; the others are flags."""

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
        flags = [f"--{name}={value}" for name, value in settings.items() if name.islower()]
        return [runner.tools / "pto-compile", source, *flags, "-o", runner.work / f"{stem}.hsaco"]

    def count_blocks(self, problem: Problem, settings: Settings) -> int:
        if self.grid:
            return self.grid(problem, settings)
        if line := re.search(r"^// Grid: (\d+)", self.source.read_text(), re.MULTILINE):
            return int(line[1])
        raise Failure(f"{self.source} has no line '// Grid: N'")

    def launch_code(self, code: Path, problem: Problem, settings: Settings) -> Launch:
        names = self.parameters or (*problem.inputs, *problem.outputs)
        return Launch(code, problem, [*names], (self.count_blocks(problem, settings),))

    def launch(self, runner: Runner, problem: Problem, settings: Settings) -> Launch:
        command = self.compile_command(runner, settings)
        compile_once(*command)
        return self.launch_code(Path(command[-1]), problem, settings)
