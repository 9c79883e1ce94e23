"""Measures rows, with each peer at the settings that the last sweep found best."""

import functools
import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from common.problem import Problem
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

    @property
    def faster_triton(self) -> str | None:
        releases = [name for name in self.peers if name.startswith("Triton")]
        return max(releases, key=self.ratio) if releases else None


class Comparison:
    """A `reach` above 0 searches on from the best known settings, and records what it finds."""

    def __init__(self, runner: Runner, seed: int, reach: int):
        self.runner, self.seed, self.reach = runner, seed, reach
        self.make = functools.lru_cache(4)(lambda problem, seed: problem(seed))

    def get_problem(self, row: Row) -> Problem:
        return self.make(row.problem, None if row.sample else self.seed)

    def count(self, row: Row, side: Contender, latency: int | None, settings: Settings) -> Counters:
        # A peer keeps settings in which its LLVM breaks these rules, if the results are right.
        flags = [] if side is row.ours else ["--no-check=wait-states,packed-f32"]
        if row.sample:
            sample = self.make(row.sample, self.seed)
            self.runner.recall(side.launch(self.runner, sample, settings), *flags)
        else:
            flags.append(f"--memory-latency={latency}")
        launch = side.launch(self.runner, self.get_problem(row), settings)
        return self.runner.recall(launch, *flags)

    def search(self, row: Row, side: Contender, starts: list[Settings], choices: Choices,
               reach: int) -> list[Result]:
        return [find_best(functools.partial(self.count, row, side, latency), starts, choices, reach)
                for latency in row.latencies]

    def measure_peer(self, row: Row, peer: Peer) -> list[Result]:
        key = f"{row.name}, {peer.name}"
        first = {name: values[0] for name, values in peer.choices.items()}
        starts = json.loads(BEST_SETTINGS.read_text()).get(key, [first])
        if not self.reach:
            return self.search(row, peer, starts, {}, 0)
        print(key, file=sys.stderr)
        extremes = replace(row, latencies=row.latencies[:1] + row.latencies[1:][-1:])
        results = self.search(extremes, peer, starts, peer.choices, self.reach)
        winners = list({str(result.settings): result.settings for result in results}.values())
        records = json.loads(BEST_SETTINGS.read_text()) | {key: winners}
        lines = [f"{json.dumps(name)}: {json.dumps(records[name])}" for name in sorted(records)]
        write_whole(BEST_SETTINGS, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
        return self.search(row, peer, winners, {}, 0)

    def measure_ours(self, row: Row) -> list[Result]:
        """A variant of ours that fails is an error, and not merely left out."""
        each = [self.search(row, row.ours, [variant], {}, 0) for variant in row.ours.variants]
        best = [min(results, key=lambda result: result.time) for results in zip(*each)]
        launch = row.ours.launch(self.runner, self.get_problem(row), best[0].settings)
        self.runner.keep(launch, row.name)
        return best

    def measure(self, row: Row, peers: list[Peer]) -> Outcome:
        theirs = {peer.name: self.measure_peer(row, peer) for peer in peers}
        return Outcome(row, {OURS: self.measure_ours(row)} | theirs)

    def count_step(self, outcome: Outcome, name: str) -> float:
        """The instructions but MFMAs in a step of the loop, however it is unrolled."""
        row, long = outcome.row, outcome.results[name][0]
        assert row.loop
        side: Contender = next((peer for peer in row.peers if peer.name == name), row.ours)
        shorter = replace(row, problem=row.loop.shorter)
        short = self.count(shorter, side, row.latencies[0], long.settings)
        return sum(count - short["instructions"].get(mnemonic, 0)
                   for mnemonic, count in long.counters["instructions"].items()
                   if not mnemonic.startswith("v_mfma")) / row.loop.steps
