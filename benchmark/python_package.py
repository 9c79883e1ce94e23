#!/usr/bin/env python3
"""Measures the Python package's own times, for docs/python.md. `pto` must be importable."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pto

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "python"))
from mxfp4_gemm import mxfp4_gemm  # noqa: E402

SPACE = {"TM": [64, 128, 256], "TN": [128, 256], "TK": [128, 256], "waves": [4, 8]}


@pto.kernel
def idle(a: Any, b: Any, c: Any, d: Any, e: Any, m: int, n: int, k: int, T: pto.constexpr) -> None:
    """Takes as much as a GEMM does, so that a launch is all overhead."""


def measure(work: Callable[[], object], runs: int = 1) -> float:
    """The median of the seconds that pass."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    n = 4096
    data, scales = np.zeros((n, n // 2), np.uint8), np.zeros((n, n // 32), np.uint8)
    arrays = data, data, scales, scales, np.zeros((n, n), np.uint16)

    def predict(kernel: pto.KernelFunction | pto.Autotuner) -> None:
        kernel.predict(lambda x: (n // x["TM"]) * (n // x["TN"]), *arrays, n, n, n, n)

    def tune() -> None:
        fresh = pto.kernel(mxfp4_gemm.function)
        predict(pto.autotune(SPACE, key=["m", "n", "k"], quiet=True)(fresh))

    tuned = pto.autotune({"T": [1, 2]}, key=["m", "n", "k"], quiet=True)(idle)
    rows = {
        "Write, compile and predict the MXFP4 GEMM": measure(lambda: predict(mxfp4_gemm)),
        f"Tune it over 24 settings at {n}x{n}x{n}": measure(tune),
        "The same, from the cache on disk": measure(tune),
        "A whole cached launch of an empty kernel, tuned, on the emulator": measure(
            lambda: tuned[1](*arrays, n, n, n), runs=2001
        ),
    }
    print("| What | Time |\n|---|--:|")
    for title, seconds in rows.items():
        print(
            f"| {title} | "
            + (f"{seconds:.1f} s |" if seconds > 0.1 else f"{seconds * 1e3:.2f} ms |")
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["PTO_CACHE_DIR"]:
        main()
