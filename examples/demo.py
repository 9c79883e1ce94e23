"""Compiles an MXFP4 GEMM with each epilogue, runs it on the emulator, and checks it.

Needs numpy, and the tools in the checkout's build/bin or on PATH; utils/demo sees to both.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

KERNEL = Path(__file__).resolve().with_name("mxfp4_gemm.mlir")
TOOLS = os.pathsep.join([str(KERNEL.parents[1] / "build" / "bin"), *os.get_exec_path()])
M, N, K = 512, 512, 1024
TILE = 256
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def make_operand(folder: Path, name: str, rows: int, seed: int) -> np.ndarray:
    """Saves a random MXFP4 matrix and its scales, and returns its values."""
    random = np.random.default_rng(seed)
    codes = random.integers(0, 16, (rows, K), dtype=np.uint8)
    # With scales this close, f32 holds every sum exactly, in any order.
    scales = random.integers(126, 129, (rows, K // 32), dtype=np.uint8)
    np.save(folder / f"{name}.npy", codes[:, 0::2] | codes[:, 1::2] << 4)
    np.save(folder / f"{name}_scale.npy", scales)
    return E2M1[codes] * np.repeat(2.0 ** (scales.astype(int) - 127), 32, axis=1)


def round_to_bf16(values: np.ndarray) -> np.ndarray:
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def run(folder: Path, *command: object) -> None:
    words = [str(word) for word in command]
    program = shutil.which(words[0], path=TOOLS)
    if program is None:
        sys.exit(f"error: {words[0]} is not built; run utils/demo")
    if subprocess.run(words, executable=program, cwd=folder, stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"failed: {' '.join(words)}")


def measure(folder: Path, epilogue: str) -> str:
    """Returns one row of the table. Exits unless the result is exact."""
    run(folder, "pto-compile", KERNEL, f"--epilogue={epilogue}", "-o", "gemm.hsaco")
    arrays = ["a.npy", "b.npy", "a_scale.npy", "b_scale.npy", f"random:{M}x{N}xbf16"]
    run(
        folder,
        "pto-run",
        "gemm.hsaco",
        f"--grid={(M // TILE) * (N // TILE)}",
        *(f"--arg={argument}" for argument in [*arrays, M, N, K, N]),
        "--expect=4:c.npy",
        "--counters=counters.json",
    )
    counters = json.loads((folder / "counters.json").read_text())
    executed = counters["instructions"]
    stores = {name: n for name, n in executed.items() if name.startswith("buffer_store")}
    count = sum(stores.values())
    swaps = sum(n for name, n in executed.items() if name.startswith("v_permlane"))
    width = counters["bytes_stored"] / count / 64
    return (
        f"{epilogue:<11} {max(stores, key=lambda name: stores[name]):<26}"
        f"{count:>6} {swaps:>6} {width:>13g}  exact"
    )


def main() -> None:
    print(f"MXFP4 GEMM, {M}x{N}x{K} to bf16, compiled for gfx950, run on the emulator\n")
    print(f"{'epilogue':<11} {'store':<26}stores  swaps  bytes a lane  against numpy")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        a, b = make_operand(folder, "a", M, 1), make_operand(folder, "b", N, 2)
        np.save(folder / "c.npy", round_to_bf16(a @ b.T))
        for epilogue in ["narrow", "transposed", "coalesced"]:
            print(measure(folder, epilogue), flush=True)


if __name__ == "__main__":
    main()
