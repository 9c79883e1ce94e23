"""Measures rows, with each peer at the settings that the last sweep found best."""

import functools
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from common.row import Row
from common.runner import Counters, Runner, write_whole
from common.search import Choices, Contender, Peer, Result, Settings, find_best

BEST_SETTINGS = Path(__file__).resolve().parents[1] / "best_settings.json"
OURS = "Ours"


@dataclass(frozen=True)
class Outcome:
    row: Row
    # By contender, then one for each of the row's latencies.
    results: dict[str, list[Result]]

    @property
    def peers(self) -> list[str]:
        return [name for name in self.results if name != OURS]

    def ratio(self, peer: str, latency: int = 0) -> float:
        return self.results[OURS][latency].time / self.results[peer][latency].time

    def fastest(self, family: str = "", latency: int = 0) -> str:
        peers = [name for name in self.peers if name.startswith(family)]
        return max(peers, key=lambda peer: self.ratio(peer, latency))


class Comparison:
    """A `reach` above 0 searches on from the best known settings, and records what it finds."""

    def __init__(self, runner: Runner, seed: int, reach: int):
        self.runner, self.reach = runner, reach
        self.make = functools.lru_cache(4)(lambda problem: problem(seed))

    def count(self, row: Row, side: Contender, latency: int | None, settings: Settings) -> Counters:
        if row.sample:
            self.runner.recall(side.launch(self.runner, self.make(row.sample), settings))
        launch = side.launch(self.runner, self.make(row.problem), settings)
        return self.runner.recall(launch, *[f"--memory-latency={latency}"] * bool(latency))

    def search(self, row: Row, side: Contender, starts: list[Settings], choices: Choices,
               reach: int) -> list[Result]:
        results: list[Result] = []
        for latency in row.latencies:
            measure = functools.partial(self.count, row, side, latency)
            results.append(find_best(measure, starts, choices, reach))
        return results

    def measure_peer(self, row: Row, peer: Peer) -> list[Result]:
        key = f"{row.name}, {peer.name}"
        first = {name: values[0] for name, values in peer.choices.items()}
        starts = json.loads(BEST_SETTINGS.read_text()).get(key, [first])
        if not self.reach:
            return self.search(row, peer, starts, {}, 0)
        print(key, file=sys.stderr)
        results = self.search(row, peer, starts, peer.choices, self.reach)
        winners = list({str(result.settings): result.settings for result in results}.values())
        records = json.loads(BEST_SETTINGS.read_text()) | {key: winners}
        lines = [f"{json.dumps(name)}: {json.dumps(records[name])}" for name in sorted(records)]
        write_whole(BEST_SETTINGS, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
        # What won at one latency may be better still at another.
        return self.search(row, peer, winners, {}, 0)

    def measure_ours(self, row: Row) -> list[Result]:
        """A variant of ours that fails is an error, and not merely left out."""
        each = [self.search(row, row.ours, [variant], {}, 0) for variant in row.ours.variants]
        best = [min(results, key=lambda result: result.time) for results in zip(*each)]
        launch = row.ours.launch(self.runner, self.make(row.problem), best[0].settings)
        self.runner.keep(launch, row.name)
        return best
