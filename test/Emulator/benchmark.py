# RUN: rm -rf %t && %python %s %source/benchmark %build %t
"""The benchmark's own side is right, and it checks, searches and reports as it says.

No peer's compiler is needed.
"""

import importlib
import subprocess
import sys
import unittest
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

benchmark, build, work = map(Path, sys.argv[1:])
sys.path.insert(0, str(benchmark))
rows, chart, comparison, report, runner, search = map(importlib.import_module, [
    "basic.rows", "common.chart", "common.comparison", "common.report", "common.runner",
    "common.search"])
RUNNER = runner.Runner(build, work, work / "cache")


def compare(*arguments):
    command = [sys.executable, benchmark / "compare.py", f"--build={build}", f"--cache={work}"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


class Benchmark(unittest.TestCase):
    def test_our_kernels(self):
        """The first row of each source file."""
        for row in {row.ours.source: row for row in reversed(rows.list_unit_rows(None))}.values():
            counters = RUNNER.run(row.ours.launch(RUNNER, row.problem(0), row.ours.variants[0]))
            spills = [name for name in counters["instructions"] if name.startswith("scratch_")]
            self.assertEqual(spills, [], row.name)

    def test_a_prediction(self):
        row = rows.decode_gemm(None, "bf16", 16, 512, 1024)
        row = replace(row, ours=replace(row.ours, variants=row.ours.variants[:1]))
        [result] = comparison.Comparison(RUNNER, 0, 0).measure_ours(row)
        self.assertEqual(result.time, result.counters["predicted_microseconds"])

    def test_the_cache_hides_no_wrong_result(self):
        row = rows.elementwise("add", 1000, 1024, "x y out n")
        launch = row.ours.launch(RUNNER, row.problem(0), row.ours.variants[0])
        slow, fast = (RUNNER.recall(launch, f"--memory-latency={n}") for n in (900, 100))
        self.assertGreater(slow["modelled_cycles"], fast["modelled_cycles"])
        expected = launch.problem.outputs["out"].copy()
        expected[7] += 1
        wrong = replace(launch, problem=replace(launch.problem, outputs=dict(out=expected)))
        for _ in range(2):
            with self.assertRaisesRegex(runner.Failure, "1 of the 1000 elements of out"):
                RUNNER.recall(wrong, "--memory-latency=100")

    def test_search(self):
        cycles = {(0, 0): 9, (1, 0): 8, (1, 1): 7, (2, 2): 1}

        def measure(settings):
            if (point := (settings["a"], settings["b"])) not in cycles:
                raise runner.Failure("does not fit")
            return dict(modelled_cycles=cycles[point])

        choices = dict(a=[0, 1, 2], b=[0, 1, 2])
        found = [search.find_best(measure, [dict(a=0, b=0)], choices, n).time for n in range(3)]
        self.assertEqual(found, [9, 7, 1])
        with self.assertRaisesRegex(runner.Failure, "a=0 b=1: does not fit"):
            search.find_best(measure, [dict(a=0, b=1)], choices, 0)

    def test_report(self):
        def outcome(name, ours, theirs):
            row = replace(rows.elementwise("add", 1, 1, ""), name=name, latencies=(500, 1000))
            return comparison.Outcome(row, {
                side: [search.Result({}, dict(modelled_cycles=time)) for time in times]
                for side, times in [("Ours", ours), ("Triton", theirs)]})

        parts = {"Part": [outcome("a<", [100, 300], [800, 200]), outcome("b", [20, 10], [10, 10]),
                          outcome("c", [5, 5], [10, 10])]}
        self.assertIn("| Part | Triton | 3 | 0.50 | **2.00**, b |", report.summarise(parts))
        self.assertEqual(report.tabulate_losses(parts).splitlines()[2:],
                         ["| Part | b | 2.00 | Triton | 500 |", "|  | a< | 1.50 | Triton | 1000 |"])
        self.assertIn("| b | 20 | 10 (**2.00**, 1.00) | 1.00: missed |",
                      report.tabulate_times(parts["Part"]))
        self.assertIn("a<", ElementTree.fromstring(chart.draw(parts)).itertext())

    def test_bad_usage(self):
        for message, *arguments in [("no row matches", "nothing"),
                                    ("no checkout", f"--aiter={work}"),
                                    ("every row and peer", "--update-docs", "add")]:
            process = compare(*arguments)
            self.assertEqual(process.returncode, 1)
            self.assertIn(message, process.stderr)


unittest.main(argv=sys.argv[:1])
