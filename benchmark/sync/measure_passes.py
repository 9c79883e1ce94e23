#!/usr/bin/python3
"""Measures the synchronization passes, and exits with 1 if one misses its target.

The first table is the cost of verifying and of inserting as a kernel grows, and the second their
cost on kernels that are hard for their size. The third compares inserted synchronization with
hand-written, in the simulator's modelled cycles.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import hard_kernels
import long_kernel

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "test/Dialect/PTO/Transforms/verify-sync"
SYNC_OP = re.compile(r"^\s*pto\.(set_flag|wait_flag|barrier|tsync|mem_bar)\b.*\n", re.M)

ARRAY = "zeros:1048576x64xf32"
LAUNCHES: dict[Path, Sequence[object]] = {
    ROOT / "examples/event_matmul.mlir": ["zeros:64x64xf16"] * 2 + ["zeros:64x64xf32", 64, 64, 64],
    ROOT / "examples/mxfp4_gemm.mlir": [
        *["zeros:256x2048xf4E2M1FN"] * 2,
        *["zeros:256x64xf8E8M0FNU"] * 2,
        *["zeros:256x256xbf16", 256, 256, 2048, 256],
    ],
    ROOT / "examples/persistent_gemm.mlir": [
        *["zeros:256x1536xf16"] * 2,
        *["zeros:256x256xf16", 256, 256, 1536],
    ],
    ROOT / "examples/tile_to_vector.mlir": ["--kernel=through_gm", ARRAY, ARRAY, 1024],
    ROOT / "examples/vector_add.mlir": [ARRAY] * 3 + [16384],
    CASES / "event_chain.mlir": [ARRAY] * 3,
    CASES / "handoff_through_gm.mlir": [ARRAY] * 2,
    CASES / "loop_first_last_guards.mlir": [ARRAY, 16],
    CASES / "ping_pong.mlir": [ARRAY, ARRAY, 16],
    CASES / "ping_pong_dynamic_ids.mlir": [ARRAY, ARRAY, 16],
    CASES / "vector_pipeline.mlir": [ARRAY] * 2,
}


@dataclass
class Cost:
    seconds: float
    megabytes: float


class Benchmark:
    def __init__(self, tools: Path, folder: Path) -> None:
        self.tools, self.folder = tools, folder
        self.misses: list[str] = []

    def expect(self, holds: bool, target: str) -> None:
        if not holds:
            self.misses.append(target)

    def save(self, text: str) -> Path:
        path = self.folder / "kernel.mlir"
        path.write_text(text)
        return path

    def optimize(self, text: str, *passes: str) -> str:
        command = [str(self.tools / "pto-opt"), str(self.save(text)), *passes]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def measure(self, text: str, flag: str) -> Cost:
        """The CPU time and peak memory of the whole process, best of three."""
        command = [str(self.tools / "pto-opt"), str(self.save(text)), flag, "-o", os.devnull]
        costs = []
        for _ in range(3):
            _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
            if status != 0:
                sys.exit(f"{flag} failed")
            costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
        return min(costs, key=lambda cost: cost.seconds)

    def simulate(self, text: str, arguments: Sequence[object]) -> dict[str, int]:
        counters = self.folder / "counters.json"
        command = [str(self.tools / "pto-run"), str(self.save(text)), "--device=sim"]
        command += ["--sync=manual", f"--counters={counters}"]
        command += [a if a.startswith("--") else f"--arg={a}" for a in map(str, arguments)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        figures: dict[str, int] = json.loads(counters.read_text())
        return figures

    def report_scaling(self) -> None:
        print("| Pass | Lines | Flag ops | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|")
        for flag, seconds in (("--pto-verify-sync=strict", 0.5), ("--pto-insert-sync", 1.0)):
            costs = []
            for lines in (2000, 20000):
                if "verify" in flag:
                    text = long_kernel.write(lines)
                else:
                    # Flags and the branches around them are two lines in five.
                    text = SYNC_OP.sub("", long_kernel.write(lines * 8 // 5))
                costs.append(self.measure(text, flag))
                flags = self.optimize(text, flag).count("_flag[")
                print(
                    f"| `{flag}` | {len(text.splitlines())} | {flags} "
                    f"| {costs[-1].seconds:.2f} | {costs[-1].megabytes:.0f} |"
                )
            small, large = costs
            self.expect(small.seconds < seconds, f"{flag} takes under {seconds} s")
            self.expect(small.megabytes < 200, f"{flag} takes under 200 MB")
            self.expect(large.seconds <= 15 * small.seconds, f"{flag} scales in time")
            self.expect(large.megabytes <= 15 * small.megabytes, f"{flag} scales in memory")

    def report_hard_kernels(self) -> None:
        print("| Kernel | Pass | Lines | CPU seconds | Peak MB |\n|---|---|--:|--:|--:|")
        insert, verify = "--pto-insert-sync=target=a2a3", "--pto-verify-sync=strict"
        attention = (ROOT / "examples/flash_attention_queues.mlir").read_text()
        in_tile_order = "--pto-verify-sync=tile-order=implicit strict"
        for name, text, flag in (
            ("Rows shared out among subblocks", hard_kernels.subblocks(False), insert),
            ("The same, in place", hard_kernels.subblocks(True), insert),
            ("Subviews placed by remainders", hard_kernels.remainders(0), insert),
            ("A GEMM with 108 products in branches", hard_kernels.branching_gemm(), verify),
            ("Attention with three queues", attention, in_tile_order),
        ):
            cost = self.measure(text, flag)
            print(
                f"| {name} | `{flag}` | {len(text.splitlines())} "
                f"| {cost.seconds:.2f} | {cost.megabytes:.0f} |"
            )
            self.expect(cost.seconds < 1 and cost.megabytes < 250, f"{name}: 1 s and 250 MB")

    def report_insertion(self) -> None:
        print("| Kernel | By hand | Inserted | Ratio | Bound | Flag ops by hand | Inserted |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for path, arguments in LAUNCHES.items():
            by_hand = self.optimize(path.read_text())
            flags_only = self.optimize(by_hand, "--pto-events-to-flags")
            inserted = self.optimize(
                SYNC_OP.sub("", flags_only), "--pto-insert-sync", "--pto-verify-sync=strict"
            )
            before, after = self.simulate(by_hand, arguments), self.simulate(inserted, arguments)
            ratio = after["modelled_cycles"] / before["modelled_cycles"]
            print(
                f"| {path.stem} | {before['modelled_cycles']} | {after['modelled_cycles']} "
                f"| {ratio:.3f} | {after['dependence_bound']} "
                f"| {by_hand.count('_flag[') or 'events'} | {inserted.count('_flag[')} |"
            )
            self.expect(ratio <= 1.02, f"{path.stem} is within 2% of the hand-written version")
            self.expect("PIPE_ALL" not in inserted, f"{path.stem} needs no full barrier")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, default=ROOT / "build/bin")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(parser.parse_args().tools, Path(folder))
        benchmark.report_scaling()
        print()
        benchmark.report_hard_kernels()
        print()
        benchmark.report_insertion()
    if benchmark.misses:
        sys.exit("missed: " + "; ".join(benchmark.misses))


if __name__ == "__main__":
    main()
