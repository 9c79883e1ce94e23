#!/usr/bin/python3
"""Measures how time and memory grow with the length of a kernel and with the grid.

Usage: benchmark/scaling.py [BIN_FOLDER]

Each job is run at its usual size and at ten times that. Fails if time or memory grows
more than the job does.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "build" / "bin"
GROWTH = 10
REPEATS = 3

HEAD = """\
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>
func.func @stages(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %xs = pto.make_tensor_view %x, shape = [%rows, %c64], strides = [%c64, %c1] : !view
  %zs = pto.make_tensor_view %z, shape = [%rows, %c64], strides = [%c64, %c1] : !view
  %t = pto.alloc_tile : !tile
"""
STAGE = """\
  %r{i} = arith.constant {row} : index
  %x{i} = pto.partition_view %xs, offsets = [%r{i}, %c0], sizes = [%c16, %c64] : !view -> !window
  %z{i} = pto.partition_view %zs, offsets = [%r{i}, %c0], sizes = [%c16, %c64] : !view -> !window
  pto.tload ins(%x{i} : !window) outs(%t : !tile)
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.tmul ins(%t, %t : !tile, !tile) outs(%t : !tile)
  pto.texp ins(%t : !tile) outs(%t : !tile)
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.tstore ins(%t : !tile) outs(%z{i} : !window)
  pto.set_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"]
"""
STAGES = 15


def write_stages(scale: int) -> str:
    stages = (STAGE.format(i=i, row=16 * i) for i in range(STAGES * scale))
    Path("stages.mlir").write_text(HEAD + "".join(stages) + "  return\n}\n")
    return "stages.mlir"


def compile_stages(scale: int) -> list[str]:
    return ["pto-compile", write_stages(scale), "-o", "stages.hsaco"]


def run_stages(device: str, scale: int) -> list[str]:
    rows = 16 * STAGES * scale
    arguments = [f"random:{rows}x64xf32", f"zeros:{rows}x64xf32", rows]
    return run_command(Path(write_stages(scale)), device, 1, arguments)


def run_gemm(device: str, scale: int) -> list[str]:
    m, n, k = 512 * scale, 512, 1024
    operands = [f"random:{rows}x{k}xf4E2M1FN" for rows in (m, n)]
    scales = [f"random:{rows}x{k // 32}xf8E8M0FNU" for rows in (m, n)]
    arguments = [*operands, *scales, f"zeros:{m}x{n}xbf16", m, n, k, n]
    return run_command(ROOT / "examples" / "mxfp4_gemm.mlir", device, 4 * scale, arguments)


def run_command(kernel: Path, device: str, grid: int, arguments: list[object]) -> list[str]:
    """The emulator gets a code object, so that compiling is not counted again."""
    if device == "emu":
        subprocess.run([BIN / "pto-compile", kernel, "-o", "kernel.hsaco"], check=True)
        kernel = Path("kernel.hsaco")
    flags = [f"--device={device}", f"--grid={grid}", *(f"--arg={each}" for each in arguments)]
    return ["pto-run", str(kernel), *flags]


def measure(command: list[str]) -> tuple[float, float]:
    """Returns CPU seconds and peak megabytes, the least of a few runs."""
    runs = []
    for _ in range(REPEATS):
        process = subprocess.Popen([str(BIN / command[0]), *command[1:]], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"failed: {' '.join(command)}")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> int:
    lines = STAGES * STAGE.count("\n")
    jobs: dict[str, Callable[[int], list[str]]] = {
        f"Verify and compile {lines} ops": compile_stages,
        "Emulate that kernel": lambda scale: run_stages("emu", scale),
        "Simulate that kernel": lambda scale: run_stages("sim", scale),
        "Emulate an MXFP4 GEMM of 4 blocks": lambda scale: run_gemm("emu", scale),
        "Simulate that GEMM": lambda scale: run_gemm("sim", scale),
    }
    print("| Job | CPU s | at ten times | ratio | MB | at ten times | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, job in jobs.items():
            (time, memory), (time10, memory10) = measure(job(1)), measure(job(GROWTH))
            print(
                f"| {name} | {time:.2f} | {time10:.2f} | {time10 / time:.1f} "
                f"| {memory:.0f} | {memory10:.0f} | {memory10 / memory:.1f} |",
                flush=True,
            )
            worst = max(worst, time10 / time, memory10 / memory)
    return int(worst > GROWTH)


if __name__ == "__main__":
    sys.exit(main())
