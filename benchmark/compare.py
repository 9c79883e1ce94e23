#!/usr/bin/python3
"""Compares our kernels with their peers', on one emulator and one timing model.

Every result is checked. A wrong one, or a tool that fails, makes the exit status 1; a missed
target only shows in the tables. docs/performance.md has the method.
"""

import argparse
import os
import re
import sys
from pathlib import Path

import layer.rows
from common import report
from common.comparison import OURS, Comparison, Outcome
from common.runner import ROOT, Failure, Runner, ToolFailure


def compile_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is no regular expression: {error}") from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", default="", type=compile_pattern,
                        help="a regular expression that selects rows by name")
    parser.add_argument("--peers", default="", type=compile_pattern,
                        help="the same for peers")
    parser.add_argument("--sweep", type=int, default=0, metavar="N",
                        help="search the peers' settings anew, changing up to N at a time")
    parser.add_argument("--seed", type=int, default=0, help="of the problems' data")
    parser.add_argument("--build", type=Path, default=ROOT / "build",
                        help="the build folder; our code and launch files go to benchmark/ in it")
    parser.add_argument("--cache", type=Path, default=os.environ.get("PTO_BENCHMARK_CACHE"),
                        help="for the peers' compilers, their code and all results (default: "
                        "PTO_BENCHMARK_CACHE, or else benchmark/cache in the build folder)")
    arguments = parser.parse_args()
    if not (arguments.build / "bin" / "pto-run").exists():
        parser.error(f"{arguments.build} has no bin/pto-run; run utils/build first")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    work = arguments.build / "benchmark"
    runner = Runner(arguments.build, work, arguments.cache or work / "cache")
    comparison = Comparison(runner, arguments.seed, arguments.sweep)
    rows = [row for row in layer.rows.ROWS if arguments.rows.search(row.name)]
    errors = [] if rows else [f"no row matches '{arguments.rows.pattern}'"]
    outcomes = []
    for row in rows:
        try:
            results = {peer.name: comparison.measure_peer(row, peer) for peer in row.peers
                       if arguments.peers.search(peer.name)}
            outcomes.append(Outcome(row, {OURS: comparison.measure_ours(row)} | results))
        except (Failure, ToolFailure) as failure:
            errors.append(f"{row.name}: {failure}")
    print(report.tabulate_times(outcomes))
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
