"""The search for a contender's best settings."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from common.problem import Problem
from common.runner import Counters, Failure, Launch, Runner

Settings = dict[str, Any]
Choices = dict[str, list[Any]]


class Contender(Protocol):
    def launch(self, runner: Runner, problem: Problem, settings: Settings) -> Launch:
        """Raises `Failure` if the settings do not compile, or do not suit the problem."""


class Peer(Contender, Protocol):
    @property
    def name(self) -> str:
        """The heading of its column."""

    @property
    def choices(self) -> Choices:
        """The values of each setting. A search starts from the first of each."""


@dataclass(frozen=True)
class Result:
    settings: Settings
    counters: Counters

    @property
    def time(self) -> float:
        return self.counters.get("predicted_microseconds") or self.counters["modelled_cycles"]


def spell(settings: Settings) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def find_neighbours(centre: Settings, choices: Choices, reach: int) -> Iterator[Settings]:
    for values in itertools.product(*choices.values()):
        settings = dict(zip(choices, values))
        if 0 < sum(centre.get(name) != value for name, value in settings.items()) <= reach:
            yield settings


def find_best(measure: Callable[[Settings], Counters], starts: Iterable[Settings],
              choices: Choices, reach: int) -> Result:
    """The best of `starts`, improved while changing up to `reach` of its settings helps."""
    results: list[Result] = []
    tried: set[str] = set()
    failures: list[str] = []
    pending = list(starts)
    while pending:
        for settings in pending:
            tried.add(spell(settings))
            try:
                results.append(Result(settings, measure(settings)))
                outcome = f"{results[-1].time:,.1f}"
            except Failure as failure:
                failures.append(f"{spell(settings)}: {failure}".removeprefix(": "))
                outcome = str(failure).splitlines()[0]
            if reach:
                print(f"  {spell(settings)}: {outcome}", file=sys.stderr)
        best = min(results, key=lambda result: result.time, default=Result(pending[0], {}))
        neighbours = find_neighbours(best.settings, choices, reach)
        pending = [settings for settings in neighbours if spell(settings) not in tried]
    if not results:
        raise Failure(failures[0])
    return best
