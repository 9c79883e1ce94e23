"""A row of the comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from contenders.ours import Ours

from common.problem import Problem
from common.search import Peer


@dataclass(frozen=True)
class Loop:
    """A GEMM's main loop is what its problem runs beyond a `shorter` one, in `steps` steps."""

    shorter: Callable[[int], Problem]
    steps: int
    # Targets: the highest ratio to Triton's other instructions, and the least MFMA share.
    instructions: float | None = None
    busy: float | None = None


@dataclass(frozen=True)
class Row:
    name: str
    # From a seed, or from None if there is a `sample`.
    problem: Callable[[Any], Problem]
    ours: Ours
    peers: list[Peer]
    # The highest ratio to Triton that we aim at.
    target: float | None = None
    # With this smaller problem, on which the same settings are checked, the time is predicted.
    sample: Callable[[int], Problem] | None = None
    # Of the timing model's memory; a prediction finds its own.
    latencies: tuple[int | None, ...] = (500,)
    loop: Loop | None = None
    # The CPU seconds in which we aim to compile it. Only such rows are timed.
    compile_target: float | None = None
