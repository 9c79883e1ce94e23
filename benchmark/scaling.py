#!/usr/bin/python3
"""Measures how time and memory grow with the length of a kernel and with the grid.

Usage: benchmark/scaling.py [BIN_FOLDER]

Each job is run at its usual size and at ten times that. Fails if time or memory grows
more than the job does.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Callable

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "build" / "bin"
GROWTH = 10
REPEATS = 9

# Makes the files for a scale, and returns the command.
Job = Callable[[int], list[str]]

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
  %sum = pto.alloc_tile : !tile
  %zero = arith.constant 0.0 : f32
  pto.texpands ins(%zero : f32) outs(%sum : !tile)
  pto.barrier <PIPE_ALL>
"""
# Each `{i}` is the number of the stage, and `{row}` is 16 times that.
ROW = "  %r{i} = arith.constant {row} : index\n"
WINDOWS = """\
  %x{i} = pto.partition_view %xs, offsets = [%r{i}, %c0], sizes = [%c16, %c64] : !view -> !window
  %z{i} = pto.partition_view %zs, offsets = [%r{i}, %c0], sizes = [%c16, %c64] : !view -> !window
"""
WORK = """\
  pto.tload ins(%x{i} : !window) outs(%t : !tile)
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.texp ins(%t : !tile) outs(%t : !tile)
  pto.tadd ins(%sum, %t : !tile, !tile) outs(%sum : !tile)
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.tstore ins(%sum : !tile) outs(%z{i} : !window)
  pto.set_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"]
"""
BRANCH = "  %on{i} = arith.cmpi slt, %r{i}, %rows : index\n  scf.if %on{i} {{\n"
LOOP = "  scf.for %r{i} = %c0 to %rows step %c16 {{\n"
# The compiler cannot bound this offset, so each access also gets a loop for edges.
SHIFTED = "  %k{i} = arith.constant {row} : index\n  %r{i} = arith.addi %r, %k{i} : index\n"
STAGES = 15


def repeat(stage: str, scale: int) -> str:
    return "".join(stage.format(i=i, row=16 * i) for i in range(STAGES * scale))


def write_kernel(body: str) -> str:
    Path("kernel.mlir").write_text(HEAD + body + "  return\n}\n")
    return "kernel.mlir"


def write_stages(scale: int) -> str:
    return write_kernel(repeat(ROW + WINDOWS + WORK, scale))


def write_branches(scale: int) -> str:
    return write_kernel(repeat(ROW + BRANCH + WINDOWS + WORK + "  }}\n", scale))


def write_loops(scale: int) -> str:
    return write_kernel(repeat(LOOP + WINDOWS + WORK + "  }}\n", scale))


def write_long_loop(scale: int) -> str:
    return write_kernel(LOOP.format(i="") + repeat(SHIFTED + WINDOWS + WORK, scale) + "  }\n")


def write_gemms(scale: int) -> str:
    """A kernel that calls the example's GEMM `scale` times."""
    gemm = (ROOT / "examples" / "mxfp4_gemm_plain.mlir").read_text()
    name, parameters = re.findall(r"func.func (@\w+)\((.*?)\)", gemm, re.S)[0]
    values, types = (", ".join(each) for each in zip(*re.findall(r"(%\w+): ([^,]+)", parameters)))
    calls = f"  call {name}({values}) : ({types}) -> ()\n" * scale
    Path("kernel.mlir").write_text(f"{gemm}func.func @all({parameters}) {{\n{calls}  return\n}}\n")
    return "kernel.mlir"


def compile_job(write: Callable[[int], str]) -> Job:
    return lambda scale: ["pto-compile", write(scale), "-o", "kernel.hsaco"]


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


def measure(command: list[str], refusal: bytes = b"") -> tuple[float, float]:
    """Returns CPU seconds and peak megabytes.

    The command must succeed, or else fail with a message that matches `refusal`.
    """
    with open("log", "wb") as log:
        process = subprocess.Popen([BIN / command[0], *command[1:]], stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    said = Path("log").read_bytes()
    if os.waitstatus_to_exitcode(status) != bool(refusal) or not re.search(refusal, said):
        sys.exit(f"unexpected result: {' '.join(command)}\n{said.decode()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    jobs: dict[str, Job] = {
        f"Verify and compile {STAGES} stages in a row": compile_job(write_stages),
        "The same, each in a branch": compile_job(write_branches),
        "The same, each in a loop": compile_job(write_loops),
        "The same, all in one loop with code for edges": compile_job(write_long_loop),
        "Compile an MXFP4 GEMM": compile_job(write_gemms),
        f"Emulate {STAGES} stages": lambda scale: run_stages("emu", scale),
        "Simulate them": lambda scale: run_stages("sim", scale),
        "Emulate an MXFP4 GEMM of 4 blocks": lambda scale: run_gemm("emu", scale),
        "Simulate that GEMM": lambda scale: run_gemm("sim", scale),
    }
    print("| Job | CPU s | at ten times | ratio | MB | at ten times | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, job in jobs.items():
            # The sizes take turns, so that a slow spell of the machine meets both.
            runs = [measure(job(1)) + measure(job(GROWTH)) for _ in range(REPEATS)]
            time, memory, time10, memory10 = (median(column) for column in zip(*runs))
            print(
                f"| {name} | {time:.2f} | {time10:.2f} | {time10 / time:.1f} "
                f"| {memory:.0f} | {memory10:.0f} | {memory10 / memory:.1f} |",
                flush=True,
            )
            worst = max(worst, time10 / time, memory10 / memory)
    return int(worst > GROWTH)


if __name__ == "__main__":
    sys.exit(main())
