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
from typing import NoReturn

import basic.rows
import layer.rows
from common import chart, report
from common.comparison import Comparison
from common.runner import ROOT, Failure, Runner, ToolFailure, write_whole
from contenders.aiter_peer import PREFIXES, find_kernels

TITLES = dict(chip="Whole chip, predicted", unit="One compute unit, modelled",
              layer="Decoder layer, modelled")
PAGES = [ROOT / "README.md", ROOT / "docs/performance.md"]
CHART = ROOT / "docs/images/performance.svg"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        sys.exit(f"error: {message}; see --help")


def compile_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is no regular expression: {error}") from error


def parse_arguments() -> argparse.Namespace:
    parser = Parser(description=__doc__)
    parser.add_argument("rows", nargs="?", default="", type=compile_pattern,
                        help="a regular expression that selects rows by name, or by their part: "
                        + ", ".join(TITLES))
    parser.add_argument("--peers", default="", type=compile_pattern,
                        help="the same for peers")
    parser.add_argument("--aiter", type=Path, default=os.environ.get("PTO_AITER"), metavar="FOLDER",
                        help="a checkout of ROCm/aiter, for its kernels in assembly, Gluon and "
                        "FlyDSL (default: PTO_AITER)")
    parser.add_argument("--compile-times", action="store_true", help="also measure these")
    parser.add_argument("--update-docs", action="store_true",
                        help="run everything, and rewrite the tables and the chart of the docs")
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
    if min(arguments.seed, arguments.sweep) < 0:
        parser.error("--seed and --sweep cannot be negative")
    if arguments.aiter:
        arguments.aiter = arguments.aiter.resolve()
        if not all(find_kernels(arguments.aiter, family) for family in PREFIXES):
            parser.error(f"{arguments.aiter} is no checkout of ROCm/aiter with kernels for gfx950")
    if arguments.update_docs and (arguments.rows.pattern or arguments.peers.pattern
                                  or not arguments.aiter):
        parser.error("--update-docs needs --aiter, and every row and peer")
    return arguments


def measure(arguments: argparse.Namespace, comparison: Comparison,
            errors: list[str]) -> report.Parts:
    rows = dict(chip=basic.rows.list_chip_rows(arguments.aiter),
                unit=basic.rows.list_unit_rows(arguments.aiter), layer=layer.rows.ROWS)
    chosen = [(part, row) for part in rows for row in rows[part]
              if arguments.rows.search(row.name) or arguments.rows.fullmatch(part)]
    if not chosen:
        errors.append(f"no row matches '{arguments.rows.pattern}'")
    parts: report.Parts = {}
    for number, (part, row) in enumerate(chosen, 1):
        print(f"[{number}/{len(chosen)}] {row.name}", file=sys.stderr)
        peers = [peer for peer in row.peers if arguments.peers.search(peer.name)]
        try:
            outcome = comparison.measure(row, peers)
            parts.setdefault(TITLES[part], []).append(outcome)
        except Failure as failure:
            errors.append(f"{row.name}: {failure}")
    return parts


def tabulate(parts: report.Parts, comparison: Comparison, compile_times: bool) -> dict[str, str]:
    outcomes = [outcome for part in parts.values() for outcome in part]
    tables = dict(losses=report.tabulate_losses(parts), summary=report.summarise(parts))
    for part, title in TITLES.items():
        tables[part] = report.tabulate_times(parts.get(title, []))
    tables["layer"] += report.judge_mean(parts.get(TITLES["layer"], []), layer.rows.MEAN_TARGET)
    tables["loops"] = report.tabulate_loops(comparison, outcomes)
    if compile_times:
        tables["compile times"] = report.tabulate_compile_times(comparison, outcomes)
    return tables


def update_page(page: Path, tables: dict[str, str]) -> None:
    def replace(marked: re.Match[str]) -> str:
        return "\n".join([marked[1], tables[marked[2]] or "None.\n", marked[3]])

    pattern = r"(<!-- benchmark/compare.py: ([\w ]+) -->\n).*?(<!-- end -->)"
    write_whole(page, re.sub(pattern, replace, page.read_text(), flags=re.DOTALL).encode())


def main() -> int:
    arguments = parse_arguments()
    work = arguments.build / "benchmark"
    errors: list[str] = []
    try:
        runner = Runner(arguments.build, work, arguments.cache or work / "cache")
        comparison = Comparison(runner, arguments.seed, arguments.sweep)
        parts = measure(arguments, comparison, errors)
        tables = tabulate(parts, comparison, arguments.compile_times or arguments.update_docs)
        for name, table in tables.items():
            if table:
                print(f"## {TITLES.get(name, name.capitalize())}\n\n{table}")
        if arguments.update_docs and not errors:
            for page in PAGES:
                update_page(page, tables)
            write_whole(CHART, chart.draw(parts).encode())
    except (Failure, ToolFailure, OSError) as failure:
        errors.append(str(failure))
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
