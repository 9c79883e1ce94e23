#!/usr/bin/env python3
"""Fits the parameters of `pto-run --predict` to measured times, and cross-validates them.

The table is CSV with a column `microseconds`. A row names a launch file in the column `launch`,
relative to the table, or one of AITER's kernels as hardware_times.csv does. Rows that agree in
`kernel`, or in `M`, `N` and `K`, are left out of a fit together.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import plot
from chip_model import Launches, Parameters

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from basic import problems  # noqa: E402
from common.runner import Failure, to_launch_file  # noqa: E402
from contenders.aiter_peer import make_launch  # noqa: E402

Row = dict[str, str]
FOLDS = 5
# Round figures to start from. A parameter of which the table says nothing stays near its own.
GUESSES = {
    "launch_ns": 2000,
    "l2_latency_ns": 250,
    "last_level_delay_ns": 150,
    "hbm_delay_ns": 150,
    "queue_delay_ns": 50,
    "l2_gb_per_s": 30000,
    "last_level_gb_per_s": 15000,
    "read_efficiency": 0.8,
    "write_efficiency": 0.8,
    "atomic_gb_per_s": 2000,
    "clock_droop": 0.6,
}


def survey(row: Row, options: argparse.Namespace) -> dict[str, Any]:
    """What the launch asks of the chip, which does not depend on the parameters."""
    with tempfile.TemporaryDirectory() as folder:
        if "launch" in row:
            file = options.table.parent / row["launch"]
        elif options.aiter:
            make = {"mxfp4": problems.mxfp4_gemm, "bf16": problems.bf16_gemm}[row["family"]]
            problem = make(None, int(row["M"]), int(row["N"]), int(row["K"]))
            names, splits = (options.aiter, row["family"], row["kernel"]), int(row["splitK"])
            file = Path(folder) / "launch.json"
            file.write_text(to_launch_file(make_launch(*names, splits, problem), Path(folder)))
        else:
            raise ValueError("a table with no column 'launch' needs --aiter")
        command = [options.pto_run, file, "--predict", "--counters=-"]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr.strip())
    counters = json.loads(done.stdout)
    details = counters["details"]
    ours = Launches([details]).predict(details["parameters"])
    if not np.allclose(ours, counters["predicted_microseconds"], rtol=1e-3):
        raise ValueError("this pto-run has another model than chip_model.py")
    return details


def survey_all(rows: list[Row], options: argparse.Namespace) -> Launches:
    cache = options.cache
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    keys = [",".join(v for k, v in row.items() if k != "microseconds") for row in rows]
    for number, (key, row) in enumerate(zip(keys, rows), 1):
        if key not in known:
            print(f"row {number} of {len(rows)}", end="\r", file=sys.stderr)
            known[key] = survey(row, options)
    if cache:
        cache.write_text(json.dumps(known))
    return Launches([known[key] for key in keys])


def fit(launches: Launches, measured: np.ndarray, used: np.ndarray) -> Parameters:
    """Levenberg-Marquardt on logarithms. Errors past 15% count less than their squares."""
    start = np.log(list(GUESSES.values()))
    ceilings = np.array([0 if name.endswith("efficiency") else np.inf for name in GUESSES])

    def name(point: np.ndarray) -> Parameters:
        return dict(zip(GUESSES, np.exp(point).tolist()))

    def get_residuals(point: np.ndarray) -> np.ndarray:
        errors = np.log(launches.predict(name(point)) / measured)[used]
        return np.r_[errors / (1 + (errors / 0.15) ** 2) ** 0.25, 0.1 * (point - start)]

    point, residuals, damping = start, get_residuals(start), 0.1
    axes = np.eye(len(start))
    for _ in range(30):
        slopes = np.array([get_residuals(point + 1e-2 * axis) - residuals for axis in axes]) / 1e-2
        for _ in range(8):
            step = np.linalg.solve(slopes @ slopes.T + damping * axes, slopes @ residuals)
            trial = np.minimum(point - step, ceilings)
            after = get_residuals(trial)
            gain = 1 - (after @ after) / (residuals @ residuals)
            damping *= 0.25 if gain > 0 else 5
            if gain > 0:
                point, residuals = trial, after
                break
        if gain < 1e-3:
            break
    return name(point)


def cross_validate(launches: Launches, measured: np.ndarray, groups: list[str]) -> np.ndarray:
    """Predicts each row with parameters that no row of its group has shaped."""
    order = sorted(set(groups), key=lambda group: zlib.crc32(group.encode()))
    folds = np.array([order.index(group) % FOLDS for group in groups])
    predicted = np.empty_like(measured)
    for fold in set(folds):
        left_out = folds == fold
        predicted[left_out] = launches.predict(fit(launches, measured, ~left_out))[left_out]
    return predicted


def report(title: str, predicted: np.ndarray, measured: np.ndarray) -> None:
    errors = abs(predicted / measured - 1)
    print(
        f"{title:18} median error {np.median(errors):.1%}, nine in ten within "
        f"{np.quantile(errors, 0.9):.1%}, {np.mean(errors <= 0.25):.1%} within 25%, "
        f"worst {errors.max():.1%}"
    )


def read_table(file: Path) -> tuple[list[Row], np.ndarray]:
    rows = list(csv.DictReader(line for line in file.open() if not line.startswith("#")))
    measured = np.array([float(row["microseconds"] or "nan") for row in rows])
    if not rows or not all(measured > 0):
        raise ValueError(f"{file} must have rows, each with a positive time")
    return rows, measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parent / "hardware_times.csv"
    parser.add_argument("table", type=Path, nargs="?", default=default)
    parser.add_argument("--aiter", type=Path, help="a checkout of ROCm/aiter")
    parser.add_argument("--pto-run", default="pto-run", help="the tool, if it is not on the path")
    parser.add_argument("--cache", type=Path, help="keeps what pto-run says of each row")
    parser.add_argument("--output", type=Path, help="the parameters, for --chip-model")
    parser.add_argument("--plot", type=Path, help="an SVG of predicted against measured times")
    options = parser.parse_args()
    try:
        rows, measured = read_table(options.table)
        launches = survey_all(rows, options)
    except KeyError as column:
        sys.exit(f"error: {options.table} has no column {column}")
    except (Failure, OSError, ValueError) as error:
        sys.exit(f"error: {error}")

    parameters = fit(launches, measured, np.full(len(rows), True))
    parameters = {name: float(f"{value:.3g}") for name, value in parameters.items()}
    print(json.dumps(parameters, indent=2))
    report(f"fitted, {len(rows)} rows", launches.predict(parameters), measured)
    for title, columns in [("kernel", ["kernel"]), ("shape", ["M", "N", "K"])]:
        groups = [" ".join(row.get(c, str(i)) for c in columns) for i, row in enumerate(rows)]
        predicted = cross_validate(launches, measured, groups)
        report(f"left out by {title}", predicted, measured)
    if options.output:
        options.output.write_text(json.dumps(parameters, indent=2) + "\n")
    if options.plot:
        series = [row.get("family", "") for row in rows]
        options.plot.write_text(plot.draw(measured, predicted, series))


if __name__ == "__main__":
    main()
