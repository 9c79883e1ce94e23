#!/usr/bin/python3
"""Times the compilation of a GEMM as front ends print it: unrolled, in nested branches."""

import argparse
import tempfile
from pathlib import Path

from common.runner import ROOT, Runner
from contenders.ours import Ours

ROWS, PANEL, HALF, SLICE = 128, 512, 256, 32
WIDTHS = (256, 128, 64)


def _nest(head: str, body: list[str], otherwise: list[str] | None = None) -> list[str]:
    def indent(lines: list[str]) -> list[str]:
        return ["  " + line for line in lines]

    rest = ["} else {", *indent(otherwise)] if otherwise else []
    return [head + " {", *indent(body), *rest, "}"]


def _window(name: str, view: str, offsets: str, sizes: tuple[int, int]) -> tuple[str, str]:
    shape = "x".join(map(str, sizes))
    kind = f"!pto.partition_tensor_view<{shape}xf16>"
    extents = ", ".join(f"%c{size}" for size in sizes)
    text = f"%{name} = pto.partition_view %{view}, offsets = [{offsets}], sizes = [{extents}]"
    return f"{text} : !view -> {kind}", f"%{name} : {kind}"


def _load_panel(slot: int, k: str) -> list[str]:
    window, operand = _window(f"a_window_{k}", "a_view", f"%row, %{k}", (ROWS, PANEL))
    return [window, f"pto.tload ins({operand}) outs(%a{slot} : !a_panel)"]


def _multiply_panel(width: int, slot: int) -> list[str]:
    """Both halves of a panel, slice by slice, and then the load of the next panel."""
    lines = []
    for half in (0, 1):
        window, operand = _window(f"b_window{half}", "b_view", f"%k{half}, %col", (HALF, width))
        lines += [f"%k{half} = arith.addi %kk, %c{half * HALF} : index", window]
        lines.append(f"pto.tload ins({operand}) outs(%b{half} : !b_panel{width})")
        for first in range(0, HALF, SLICE):
            turn = first // SLICE % 2
            factors, types = f"%left{turn}, %right{turn}", f"!left, !right{width}"
            out = f"outs(%acc : !acc{width})"
            lines += [
                f"pto.textract ins(%a{slot}, %c0, %c{half * HALF + first} : !a_panel, index, index)"
                f" outs(%left{turn} : !left)",
                f"pto.textract ins(%b{half}, %c{first}, %c0 : !b_panel{width}, index, index)"
                f" outs(%right{turn} : !right{width})",
            ]
            add = [f"pto.tmatmul.acc ins(%acc, {factors} : !acc{width}, {types}) {out}"]
            if first == 0:
                start = [f"pto.tmatmul ins({factors} : {types}) {out}"]
                lines.append(f"%is_first{half} = arith.cmpi eq, %k{half}, %c0 : index")
                add = _nest(f"scf.if %is_first{half}", start, add)
            lines += add
    return lines + _nest("scf.if %has_next", _load_panel(1 - slot, "next"))


def _compute_tile(width: int) -> list[str]:
    window, operand = _window("c_window", "c_view", "%row, %col", (ROWS, width))
    trip = [
        f"%next = arith.addi %kk, %c{PANEL} : index",
        "%has_next = arith.cmpi slt, %next, %k : index",
        f"%panel = arith.divui %kk, %c{PANEL} : index",
        "%slot = arith.remui %panel, %c2 : index",
        "%is_even = arith.cmpi eq, %slot, %c0 : index",
        *_nest("scf.if %is_even", _multiply_panel(width, 0), _multiply_panel(width, 1)),
    ]
    return [
        *(f"%b{i} = pto.alloc_tile : !b_panel{width}" for i in (0, 1)),
        *(f"%right{i} = pto.alloc_tile : !right{width}" for i in (0, 1)),
        f"%acc = pto.alloc_tile : !acc{width}",
        *_nest(f"scf.for %kk = %c0 to %k step %c{PANEL}", trip),
        window,
        f"pto.tstore ins(%acc : !acc{width}) outs({operand})",
    ]


def write_kernel(first_slice: int = 0) -> str:
    """C[m, n] = A[m, k] B[n, k]^T in f16, with 108 products. Any number of blocks share the tiles,
    and the last tile of a row takes the narrowest of three widths that holds it.

    A's first panel starts at `first_slice`. Anywhere but at 0, the compiler cannot make a plain
    loop of the pipeline, and has to keep every product."""
    types = ["!view = !pto.tensor_view<?x?xf16>"]
    tiles = {"a_panel": f"mat, {ROWS}x{PANEL}xf16", "left": f"left, {ROWS}x{SLICE}xf16"}
    for width in WIDTHS:
        tiles[f"b_panel{width}"] = f"mat, {HALF}x{width}xf16"
        tiles[f"right{width}"] = f"right, {SLICE}x{width}xf16"
        tiles[f"acc{width}"] = f"acc, {ROWS}x{width}xf32"
    types += [f"!{name} = !pto.tile_buf<{tile}>" for name, tile in tiles.items()]

    choice = _compute_tile(WIDTHS[-1])
    for width, narrower in reversed(list(zip(WIDTHS, WIDTHS[1:]))):
        test = f"%needs{width} = arith.cmpi sgt, %rest, %c{narrower} : index"
        choice = [test, *_nest(f"scf.if %needs{width}", _compute_tile(width), choice)]
    tile = [
        "%tile_row = arith.divui %tile, %across : index",
        "%tile_col = arith.remui %tile, %across : index",
        f"%row = arith.muli %tile_row, %c{ROWS} : index",
        f"%col = arith.muli %tile_col, %c{WIDTHS[0]} : index",
        "%rest = arith.subi %n, %col : index",
        *_load_panel(0, f"c{first_slice * SLICE}"),
        *choice,
    ]
    body = [f"%c{i} = arith.constant {i} : index" for i in (1, 2, *range(0, PANEL + 1, SLICE))]
    body += [f"%{x} = arith.index_cast %{x}32 : i32 to index" for x in "mnk"]
    for name in ("idx", "num"):
        body.append(f"%{name}64 = pto.get_block_{name}")
        body.append(f"%{name} = arith.index_cast %{name}64 : i64 to index")
    for name, shape, strides in [("a", "%m, %k", "%k, %c1"), ("b", "%k, %n", "%c1, %k"),
                                 ("c", "%m, %n", "%n, %c1")]:
        view = f"pto.make_tensor_view %{name}, shape = [{shape}], strides = [{strides}] : !view"
        body.append(f"%{name}_view = {view}")
    body += [
        *(f"%a{i} = pto.alloc_tile : !a_panel" for i in (0, 1)),
        *(f"%left{i} = pto.alloc_tile : !left" for i in (0, 1)),
        f"%down = arith.ceildivsi %m, %c{ROWS} : index",
        f"%across = arith.ceildivsi %n, %c{WIDTHS[0]} : index",
        "%tiles = arith.muli %down, %across : index",
        *_nest("scf.for %tile = %idx to %tiles step %num", tile),
        "return",
    ]
    parameters = [f"%{x}: !pto.ptr<f16>" for x in "abc"] + [f"%{x}32: i32" for x in "mnk"]
    return "\n".join(types + _nest(f"func.func @gemm({', '.join(parameters)})", body)) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=ROOT / "build")
    build = parser.parse_args().build
    if not (build / "bin" / "pto-run").exists():
        parser.exit(1, f"error: {build} has no bin/pto-run; run utils/build first\n")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        source = work / "gemm.mlir"
        runner = Runner(build, work, work)
        for name, first_slice in [("made plain", 0), ("kept as written", 1)]:
            source.write_text(write_kernel(first_slice))
            seconds, peak = min(Ours(source).time_compile(runner, {}) for _ in range(3))
            print(f"{name}: {seconds:.2f} CPU s, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
