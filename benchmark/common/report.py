"""The comparison's tables, in Markdown."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from common.comparison import OURS, Outcome
from common.search import Result, spell

TRITON = "Triton"
# The highest ratio that prints as 1.00.
TIE = 1.005


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def verdict(target: object, met: bool) -> str:
    return f"{target}: {'met' if met else 'missed'}"


def list_peers(outcomes: list[Outcome]) -> list[str]:
    return list(dict.fromkeys(peer for outcome in outcomes for peer in outcome.peers))


def show_time(result: Result) -> str:
    return f"{result.time:,}" if isinstance(result.time, int) else f"{result.time:,.1f}"


def show_target(outcome: Outcome) -> str:
    target = outcome.row.target
    ratios = [outcome.ratio(peer) for peer in outcome.peers if peer.startswith(TRITON)]
    return verdict(f"{target:.2f}", max(ratios) <= target) if target and ratios else ""


def tabulate_times(outcomes: list[Outcome]) -> str:
    """Each side's time at the first latency, and our ratio to it at every latency."""
    peers = list_peers(outcomes)
    has_targets = any(outcome.row.target for outcome in outcomes)

    def cell(outcome: Outcome, peer: str) -> str:
        if peer not in outcome.results:
            return ""
        ratios = (outcome.ratio(peer, index) for index in range(len(outcome.row.latencies)))
        text = " / ".join(f"**{x:.2f}**" if x > TIE else f"{x:.2f}" for x in ratios)
        return f"{show_time(outcome.results[peer][0])} ({text})"

    return table(["Problem", OURS, *peers] + ["Target"] * has_targets, (
        [outcome.row.name, show_time(outcome.results[OURS][0]),
         *(cell(outcome, peer) for peer in peers)] + [show_target(outcome)] * has_targets
        for outcome in outcomes))


def tabulate_settings(outcomes: list[Outcome]) -> str:
    return table(["Problem", "Side", "Best settings"], (
        [outcome.row.name, name, spell(results[0].settings)]
        for outcome in outcomes for name, results in outcome.results.items()
        if results[0].settings))


def summarise(parts: dict[str, list[Outcome]]) -> str:
    """The geometric mean and the worst row for each peer, at the first latency."""
    lines = []
    for title, outcomes in parts.items():
        for peer in list_peers(outcomes):
            ratios = {o.row.name: o.ratio(peer) for o in outcomes if peer in o.results}
            worst = max(ratios, key=ratios.__getitem__)
            lines.append([title, peer, str(len(ratios)), f"{geometric_mean(ratios.values()):.2f}",
                          f"{ratios[worst]:.2f}, {worst}"])
            title = ""
    return table(["Figures", "Peer", "Rows", "Geometric mean", "Worst row"], lines)
