"""The comparison's tables, in Markdown. A ratio is our time over a peer's."""

from collections.abc import Sequence
from statistics import geometric_mean

from contenders.triton_peer import Triton

from common.comparison import OURS, Comparison, Outcome
from common.search import Result

# By the title of each part.
Parts = dict[str, list[Outcome]]
# The highest ratio that prints as 1.00.
TIE = 1.005
TIMED_RUNS = 2


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def verdict(target: float | None, met: bool) -> str:
    return f"{target:.2f}: {'met' if met else 'missed'}" if target else ""


def list_peers(outcomes: list[Outcome]) -> list[str]:
    return list(dict.fromkeys(peer for outcome in outcomes for peer in outcome.peers))


def show_time(result: Result) -> str:
    if "calibrated" not in result.counters:
        return f"{result.time:,}"
    return f"{result.time:,.1f}" + ("" if result.counters["calibrated"] else "\\*")


def show_ratio(ratio: float) -> str:
    return f"**{ratio:.2f}**" if ratio > TIE else f"{ratio:.2f}"


def tabulate_times(outcomes: list[Outcome]) -> str:
    """Each side's time at the first latency, and our ratio to it at every latency."""
    peers = list_peers(outcomes)
    has_targets = any(outcome.row.target for outcome in outcomes)

    def cell(outcome: Outcome, peer: str) -> str:
        if peer not in outcome.results:
            return ""
        ratios = (outcome.ratio(peer, index) for index in range(len(outcome.row.latencies)))
        return f"{show_time(outcome.results[peer][0])} ({', '.join(map(show_ratio, ratios))})"

    def judge(outcome: Outcome) -> str:
        target, triton = outcome.row.target, outcome.faster_triton
        return verdict(target, outcome.ratio(triton) <= target) if target and triton else ""

    return table(["Problem", OURS, *peers] + ["Target"] * has_targets, [
        [outcome.row.name, show_time(outcome.results[OURS][0]),
         *(cell(outcome, peer) for peer in peers)] + [judge(outcome)] * has_targets
        for outcome in outcomes])


def judge_mean(outcomes: list[Outcome], target: float) -> str:
    ratios = [o.ratio(o.faster_triton) for o in outcomes if o.faster_triton]
    if not ratios:
        return ""
    mean = geometric_mean(ratios)
    return (f"\nAgainst the faster release in each of these {len(ratios)} rows, the geometric mean "
            f"is {mean:.2f} (target {verdict(target, mean <= target)}).\n")


def summarise(parts: Parts) -> str:
    """The geometric mean and the worst row for each peer, at the first latency."""
    lines = []
    for title, outcomes in parts.items():
        for peer in list_peers(outcomes):
            ratios = {o.row.name: o.ratio(peer) for o in outcomes if peer in o.results}
            worst = max(ratios, key=ratios.__getitem__)
            mean = geometric_mean(ratios.values())
            lines.append([title, peer, str(len(ratios)), show_ratio(mean),
                          f"{show_ratio(ratios[worst])}, {worst}"])
            title = ""
    return table(["Part", "Peer", "Rows", "Geometric mean", "Worst row"], lines)


def tabulate_losses(parts: Parts) -> str:
    """Every row in which a peer is faster at some latency, at its worst."""
    lines = []
    for title, outcomes in parts.items():
        worst = [max((o.ratio(peer, index), o.row.name, peer, latency) for peer in o.peers
                     for index, latency in enumerate(o.row.latencies))
                 for o in outcomes if o.peers]
        for ratio, name, peer, latency in sorted(worst, reverse=True):
            if ratio > TIE:
                lines.append([title, name, f"{ratio:.2f}", peer, str(latency or "")])
                title = ""
    return table(["Part", "Problem", "Ratio", "To", "At latency"], lines)


def tabulate_loops(comparison: Comparison, outcomes: list[Outcome]) -> str:
    lines = []
    for outcome in outcomes:
        loop, triton = outcome.row.loop, outcome.faster_triton
        if not loop or not triton:
            continue
        ours, theirs = (outcome.results[name][0].counters for name in (OURS, triton))
        own, other = (comparison.count_step(outcome, name) for name in (OURS, triton))
        lines.append([
            outcome.row.name, f"{ours['mfma_busy']:.2f}, {theirs['mfma_busy']:.2f}",
            verdict(loop.busy, ours["mfma_busy"] >= (loop.busy or 0)),
            f"{own:,.0f}, {other:,.0f} ({show_ratio(own / other)})",
            verdict(loop.instructions, own / other <= (loop.instructions or 0)),
            f"{ours['lds_conflict_cycles']:,}, {theirs['lds_conflict_cycles']:,}"])
    return table(["Problem", "MFMA busy", "Target", "Other instructions a step", "Target",
                  "LDS conflict cycles"], lines)


def tabulate_compile_times(comparison: Comparison, outcomes: list[Outcome]) -> str:
    """Times depend on the machine's load, so every side's are taken afresh."""
    lines, releases = [], []
    for outcome in outcomes:
        row, runner = outcome.row, comparison.runner
        if not row.compile_target:
            continue
        settings = {name: results[0].settings for name, results in outcome.results.items()}
        own, peak = min(row.ours.time_compile(runner, settings[OURS]) for _ in range(TIMED_RUNS))
        releases = [p for p in row.peers if isinstance(p, Triton) and p.name in settings]
        others = [min(peer.time_compile(runner, comparison.get_problem(row), settings[peer.name])
                      for _ in range(TIMED_RUNS)) for peer in releases]
        lines.append([row.name, f"{own:.2f}", f"{peak / 1e6:.0f} MB",
                      *(f"{other:.2f} ({show_ratio(own / other)})" for other in others),
                      verdict(row.compile_target, own <= row.compile_target)])
    return table(["Problem", OURS, "Our memory", *(p.name for p in releases), "Target"], lines)
