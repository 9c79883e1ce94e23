"""The equations of lib/Emulator/Prediction/ChipModel.cpp, for many launches at once."""

from typing import Any

import numpy as np

Parameters = dict[str, float]


class Launches:
    """Made from the `details` that `pto-run --predict --counters` writes for each launch."""

    def __init__(self, details: list[dict[str, Any]]) -> None:
        self.facts = {
            key: np.array([[launch[key]] for launch in details], float)
            for key, value in details[0].items()
            if isinstance(value, int | float)
        }
        self.count, self.workgroups, self.cycles = (
            np.array([[round[key] for round in launch["rounds"]] for launch in details], float)
            for key in ("count", "workgroups", "cycles")
        )
        latencies = np.array(details[0]["latencies"], float)
        self.knees = latencies[:-1]
        self.bends = np.diff(np.diff(self.cycles) / np.diff(latencies), prepend=0)

    def get_cycles(self, latency: np.ndarray) -> np.ndarray:
        beyond = np.maximum(latency[..., None] - self.knees, 0)
        return self.cycles[..., 0] + (self.bends * beyond).sum(-1)

    def predict(self, p: Parameters) -> np.ndarray:
        """In microseconds."""
        facts, workgroups = self.facts, self.workgroups
        l2, last_level, hbm = (facts[f"{level}_bytes"] for level in ("l2", "last_level", "hbm"))
        busy = workgroups * np.array(
            [
                l2 / p["l2_gb_per_s"],
                last_level / p["last_level_gb_per_s"],
                hbm / (p["read_efficiency"] * facts["hbm_gb_per_s"]),
            ]
        )
        delays = p["last_level_delay_ns"] * last_level + p["hbm_delay_ns"] * hbm
        idle_latency = p["l2_latency_ns"] + delays / np.maximum(l2, 1)
        peak = facts["peak_ghz"]
        matrix_time = workgroups * facts["matrix_cycles"] / (4 * facts["compute_units"] * peak)

        low = busy.max(0) + 1
        high = 1000 * (low + self.cycles[..., -1])
        for _ in range(24):
            time = np.sqrt(low * high)
            latency = idle_latency + p["queue_delay_ns"] * (busy / (time - busy)).sum(0)
            clock = peak / (1 + p["clock_droop"] * matrix_time / time)
            is_short = self.get_cycles(latency * clock) / clock > time
            low, high = np.where(is_short, time, low), np.where(is_short, high, time)

        writes = facts["stored_bytes"] / (p["write_efficiency"] * facts["hbm_gb_per_s"])
        writes += facts["atomic_bytes"] / p["atomic_gb_per_s"]
        return (p["launch_ns"] + (self.count * (high + workgroups * writes)).sum(1)) / 1000
