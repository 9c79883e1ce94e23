#!/usr/bin/python3
"""Compares our kernels with Triton's, on one emulator and one timing model.

Every result is checked. A wrong one, or a tool that fails, makes the exit status 1; a missed
target only shows in the tables. docs/performance.md has the method.
"""

import argparse
import os
import re
import sys
from pathlib import Path

import report
from cases import CASES, HERE, LONG_K, SHORT_K, TIMED_CASE, Case, Size
from measure import Bench, Failure, Run

LATENCY, OTHER_LATENCIES = 500, [300, 1000]
# A kernel this busy has no cycles left to gain.
SATURATED = 0.95
MAX_COMPILE_BYTES = 300e6


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'missed'}"


def fastest(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: run.cycles)


class Comparison:
    def __init__(self, bench: Bench, other_latencies: list[int]):
        self.bench, self.other_latencies = bench, other_latencies
        self.cycles: list[list[str]] = []
        self.loops: list[list[str]] = []
        self.compiles: list[list[str]] = []
        self.bars: list[report.Bar] = []

    def add_case(self, case: Case) -> None:
        self.bench.compile_ours(case)
        triton = [self.bench.run_triton(case, size, LATENCY) for size in case.sizes]
        ours = [self.bench.run_ours(case, size, LATENCY) for size in case.sizes]
        for size, our_run, triton_runs in zip(case.sizes, ours, triton):
            self.add_cycles(case, size, our_run, fastest(triton_runs))
        if case.k_step:
            self.add_loop(case, (LONG_K - SHORT_K) // case.k_step, ours, triton)

    def add_cycles(self, case: Case, size: Size, ours: Run, triton: Run) -> None:
        ratios = [ours.cycles / triton.cycles]
        for latency in self.other_latencies:
            best = fastest(self.bench.run_triton(case, size, latency))
            ratios.append(self.bench.run_ours(case, size, latency).cycles / best.cycles)
        target = case.targets.cycles
        self.cycles.append([
            case.name, size.label, f"{triton.cycles:,}",
            f"{ours.cycles:,}" + " (spills)" * ours.spills,
            *(f"{ratio:.3f}" for ratio in ratios),
            verdict(f"{target:.2f}", ratios[0] <= target or ours.busy >= SATURATED),
            triton.variant,
        ])
        self.bars.append((f"{case.name}, {size.label}", ratios[0], target))

    def add_loop(self, case: Case, steps: int, ours: list[Run], triton: list[list[Run]]) -> None:
        def per_step(short: Run, long: Run) -> float:
            """Whatever is outside the loop cancels, however the loop is unrolled."""
            return (long.other_than_mfma - short.other_than_mfma) / steps / long.waves

        def add(measure: str, theirs: str, our: str, target: str) -> None:
            self.loops.append([case.name, measure, theirs, our, target])

        if target := case.targets.instructions:
            count, least = per_step(*ours), min(map(per_step, *triton))
            add("non-MFMA instructions a step", f"{least:.1f}",
                f"{count:.1f} ({count / least:.3f})", verdict(str(target), count <= target * least))
        our_run, best = ours[-1], fastest(triton[-1])
        floor = case.targets.busy
        add("MFMA busy", f"{best.busy:.3f}", f"{our_run.busy:.3f}",
            verdict(str(floor), our_run.busy >= floor) if floor else "")
        add("LDS conflict cycles", f"{best.conflicts:,}", f"{our_run.conflicts:,}",
            verdict("0", our_run.conflicts == 0))

    def add_compile_time(self, case: Case) -> None:
        theirs = self.bench.time_triton(case)
        ours, peak = self.bench.time_ours(case)
        self.compiles.append([
            case.name, f"{1000 * theirs:.0f} ms", f"{1000 * ours:.0f} ms", f"{ours / theirs:.2f}",
            f"{peak / 1e6:.0f} MB",
            verdict("1.0 in 300 MB", ours <= theirs and peak < MAX_COMPILE_BYTES),
        ])

    def print(self) -> None:
        def section(title: str, header: list[str], rows: list[list[str]]) -> None:
            if rows:
                print(f"### {title}\n\n{report.table(header, rows)}")

        others = [f"At {latency}" for latency in self.other_latencies]
        section(f"Modelled cycles, at a memory latency of {LATENCY}",
                ["Kernel", "Problem", "Triton", "Ours", "Ratio", *others, "Target",
                 "Triton's best"], self.cycles)
        section(f"Main loops, at K = {LONG_K}",
                ["Kernel", "Measure", "Triton", "Ours", "Target"], self.loops)
        section("Measured CPU time to compile",
                ["Kernel", "Triton", "Ours", "Ratio", "Our memory", "Target"], self.compiles)
        if self.bars:
            print(report.text_chart(self.bars))


def compile_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is no regular expression: {error}") from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(case.name for case in CASES)
    parser.add_argument("pattern", nargs="?", default="", type=compile_pattern,
                        help=f"a regular expression that selects among: {names}, compile-time")
    parser.add_argument("--quick", action="store_true", help=f"only a latency of {LATENCY}")
    parser.add_argument("--flag", action="append", default=[], metavar="FLAG",
                        help="for pto-compile, as in --flag=--mfma=32; may be repeated")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the chart there")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build",
                        help="the build folder; our code and its profiles go to benchmark/ in it")
    parser.add_argument("--cache", type=Path, default=os.environ.get("PTO_BENCHMARK_CACHE"),
                        help="for Triton, its code and its results (default: PTO_BENCHMARK_CACHE, "
                        "or else benchmark/cache in the build folder)")
    arguments = parser.parse_args()
    if not (arguments.build / "bin" / "pto-run").exists():
        parser.error(f"{arguments.build} has no bin/pto-run; run utils/build first")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    work = arguments.build.resolve() / "benchmark"
    cache = (arguments.cache or work / "cache").resolve()
    bench = Bench(arguments.build.resolve() / "bin", work, cache, arguments.flag)
    comparison = Comparison(bench, [] if arguments.quick else OTHER_LATENCIES)

    tasks = [(case.name, comparison.add_case, case) for case in CASES]
    tasks.append(("compile-time", comparison.add_compile_time, TIMED_CASE))
    tasks = [task for task in tasks if arguments.pattern.search(task[0])]
    errors = [] if tasks else [f"no case matches '{arguments.pattern.pattern}'; see --help"]
    for name, add, case in tasks:
        try:
            add(case)
        except Failure as failure:
            errors.append(f"{name}: {failure}")

    comparison.print()
    if arguments.chart and not errors and comparison.bars:
        arguments.chart.write_text(report.svg_chart(comparison.bars))
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
