"""A row of the comparison."""

from collections.abc import Callable
from dataclasses import dataclass

from contenders.ours import Ours

from common.problem import Problem
from common.search import Peer


@dataclass(frozen=True)
class Row:
    name: str
    # From a seed.
    problem: Callable[[int], Problem]
    ours: Ours
    peers: list[Peer]
    # The highest ratio to Triton that we aim at.
    target: float | None = None
    # If `problem` has no data: a smaller one, on which the same settings are checked.
    sample: Callable[[int], Problem] | None = None
    # Of the timing model's memory; a prediction finds its own.
    latencies: tuple[int | None, ...] = (500,)
