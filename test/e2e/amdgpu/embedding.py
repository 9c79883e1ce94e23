# RUN: %python %s emu
"""Another compiler's `gpu.func` hands us its stores, and stock tools compile the rest."""

import re
import tempfile
from pathlib import Path

from formats import F16
from harness import ToolError, check, main, poison, run, tool

# Each wave has 16 rows of 32 columns: lane l holds row l % 16, and two runs of four columns.
KERNEL = """
#layout = #ptogpu.layout<registers = {registers}, lanes = {lanes}, waves = {waves}>
!tile = tensor<{shape[0]}x{shape[1]}xf16, #layout>

gpu.module @kernels [#rocdl.target<chip = "{chip}">] {{
  gpu.func @store(%x: !llvm.ptr<1>, %c: !llvm.ptr<1>) kernel
      attributes {{known_block_size = array<i32: {block[0]}, {block[1]}, 1>}} {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %width = arith.constant {block[0]} : index
    %group = arith.constant {group} : index
    %height = arith.constant {height} : index
    %rows = arith.constant {rows} : index
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %before = arith.muli %ty, %width : index
    %thread = arith.addi %before, %tx : index
    %number = arith.divui %thread, %group : index
    %row = arith.muli %number, %height : index
    %at = arith.index_cast %thread : index to i64
    %from = llvm.getelementptr %x[%at] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, vector<8xf16>
    %held = llvm.load %from : !llvm.ptr<1> -> vector<8xf16>
    %tile = ptogpu.wrap %held : vector<8xf16> -> !tile
    %window = ptogpu.window %c[%c0] {window} : !llvm.ptr<1>
    ptogpu.store %tile, %window : !tile
    gpu.return
  }}
}}
"""


def compile_with_stock_tools(folder, chip, block, sharing, column_major=False):
    order = -1 if column_major else 1
    digits = {
        "registers": [[0, 1], [0, 2], [0, 16]],
        "lanes": [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]],
        "waves": [[16, 0]] * (sharing == 2),
    }
    pairs = {"shape": "%rows %c32", "strides": "%c32 %c1", "origin": "%row %c0"}
    pairs["extent"] = "%height %c32"
    text = KERNEL.format(
        **{name: [digit[::order] for digit in each] for name, each in digits.items()},
        shape=(16 * sharing, 32)[::order],
        window=" ".join(f"{k} [{', '.join(v.split()[::order])}]" for k, v in pairs.items()),
        **dict(chip=chip, block=block, group=64 * sharing, height=16 * sharing),
        rows=block[0] * block[1] // 4,
    )
    source, assembly, output = (Path(folder, name) for name in ["k.mlir", "k.ll", "k.hsaco"])
    source.write_text(text)
    passes = ["--pto-coalesce-epilogue-stores", "--convert-ptogpu-to-rocdl"]
    source.write_text(tool("pto-opt", source, *passes).stdout)
    passes = ["--convert-scf-to-cf", f"--convert-gpu-to-rocdl=chipset={chip}"]
    passes += ["--reconcile-unrealized-casts", "--mlir-print-local-scope"]
    lowered = tool("mlir-opt", source, *passes).stdout
    source.write_text(re.search(r"(?ms)^  gpu\.module[^\n]*\n(.*)^  }", lowered)[1])
    tool("mlir-translate", "--mlir-to-llvmir", source, "-o", assembly)
    tool("llc", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj", assembly)
    tool("ld.lld", "-shared", assembly.with_suffix(".o"), "-o", output)
    return output


def test_every_shape_of_workgroup(device, rng):
    for chip, block, sharing, column_major in [
        ("gfx950", (64, 1), 1, True),
        ("gfx950", (128, 1), 1, False),
        ("gfx950", (64, 2), 2, False),
        ("gfx950", (32, 8), 2, True),
        ("gfx942", (64, 3), 1, False),
    ]:
        waves = block[0] * block[1] // 64
        x = F16.encode(rng.integers(-999, 999, (waves, 4, 16, 2, 4)))
        with tempfile.TemporaryDirectory() as folder:
            code = compile_with_stock_tools(folder, chip, block, sharing, column_major)
            result = run(code, [x, poison((16 * waves, 32), F16)], device=device, counters=True)
        check(result[1], x.transpose(0, 2, 3, 1, 4).reshape(-1, 32), f"{block} on {chip}")
        if chip == "gfx950":
            assert result.stores == {"buffer_store_dwordx4": waves}, result.stores


def test_what_cannot_be_right_is_refused(device, rng):
    for chip, block, cause in [
        ("gfx1100", (128, 1), "targets gfx1100, but needs exactly one of"),
        ("gfx950", (64, 3), "a workgroup of 64x3x1 is no multiple"),
    ]:
        try:
            with tempfile.TemporaryDirectory() as folder:
                compile_with_stock_tools(folder, chip, block, sharing=2)
        except ToolError as error:
            assert error.status == 1 and cause in error.stderr, error
        else:
            raise AssertionError(f"{block} on {chip} was compiled")


main(globals())
