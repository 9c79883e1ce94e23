"""Writes kernels whose arithmetic or branches, not their length, make the analysis work."""

import random

from long_kernel import flag, when

CONSTANTS = [f"%c{value} = arith.constant {value} : index" for value in [*range(65), 512, 1024]]
CORES = [
    "%block = pto.get_block_idx",
    "%blocks = pto.get_block_num",
    "%sub = pto.get_subblock_idx",
    "%subs = pto.get_subblock_num",
    "%before = arith.muli %block, %subs : i64",
    "%core64 = arith.addi %before, %sub : i64",
    "%cores64 = arith.muli %blocks, %subs : i64",
    "%core = arith.index_cast %core64 : i64 to index",
    "%cores = arith.index_cast %cores64 : i64 to index",
]


def kernel(types: list[str], arguments: str, body: list[str]) -> str:
    start = f"func.func @kernel({arguments}) {{"
    return "\n".join([*types, start, *CONSTANTS, *body, "return", "}", ""])


def subblocks(in_place: bool) -> str:
    """Each vector core takes its share of the rows through three buffers. It has no flags."""
    body = [*CORES, "%length = arith.muli %rows, %cols : index"]
    for array in "xyz":
        body.append(
            f"%{array}s = pto.make_tensor_view %{array}, shape = [%length], strides = [%c1] : !view"
        )
    for slot in range(3):
        body += [f"%{name}{slot} = pto.alloc_tile valid_col = %cols : !tile" for name in "ab"]
    body += [
        "%share = arith.ceildivsi %rows, %cores : index",
        "%from = arith.muli %core, %share : index",
        "%limit = arith.addi %from, %share : index",
        "%to = arith.minsi %limit, %rows : index",
        "%count = arith.subi %to, %from : index",
        "scf.for %i = %c0 to %count step %c1 {",
        "%row = arith.addi %from, %i : index",
        "%at = arith.muli %row, %cols : index",
        "%slot = arith.remsi %i, %c3 : index",
    ]
    for array in "xyz":
        body.append(
            f"%{array}_row = pto.partition_view %{array}s, offsets = [%at], sizes = [%cols] "
            ": !view -> !window"
        )
    for slot in range(3):
        a, b = f"%a{slot}", f"%b{slot}"
        body.append(f"%is{slot} = arith.cmpi eq, %slot, %c{slot} : index")
        body += when(
            f"%is{slot}",
            f"pto.tload ins(%x_row : !window) outs({a} : !tile)",
            f"pto.tload ins(%y_row : !window) outs({b} : !tile)",
            f"pto.texp ins({b} : !tile) outs({b} : !tile)",
            f"pto.tmul ins({a}, {b} : !tile, !tile) outs({a} : !tile)",
            f"pto.tadd ins({a}, {b} : !tile, !tile) outs({a} : !tile)",
            f"pto.tstore ins({a} : !tile) outs(%{'x' if in_place else 'z'}_row : !window)",
        )
    types = [
        "!tile = !pto.tile_buf<vec, 1x1024xf32, valid=1x?>",
        "!view = !pto.tensor_view<?xf32>",
        "!window = !pto.partition_tensor_view<1x1024xf32>",
        "!array = !pto.ptr<f32>",
    ]
    return kernel(types, "%x: !array, %y: !array, %z: !array, %rows: index, %cols: index",
                  [*body, "}"])


def remainders(seed: int) -> str:
    """Three loops of ops on parts of two tiles, each placed by remainders. It has no flags."""
    rng = random.Random(seed)
    body = [
        "%a = pto.alloc_tile : !whole",
        "%b = pto.alloc_tile : !whole",
        "%xs = pto.make_tensor_view %x, shape = [%c64, %c64], strides = [%c64, %c1] : !view",
        "%w = pto.partition_view %xs, offsets = [%c0, %c0], sizes = [%c8, %c8] : !view -> !window",
    ]

    def offset() -> str:
        name = f"%o{len(body)}"
        modulus = rng.choice([1, 2, 3, 4, 5, 7, 33, 57])
        scale = rng.choice([step for step in (1, 8, 16) if step * (modulus - 1) <= 56])
        body.append(f"{name}_rest = arith.remui {rng.choice(['%i', '%j'])}, %c{modulus} : index")
        body.append(f"{name} = arith.muli {name}_rest, %c{scale} : index")
        return name

    def part() -> str:
        row, col, whole = offset(), offset(), rng.choice(["%a", "%b"])
        name = f"%p{len(body)}"
        body.append(f"{name} = pto.subview {whole}[{row}, {col}] sizes [8, 8] : !whole -> !part")
        return name

    for count in ("%n", "%m", "%n"):
        body += [f"scf.for %i = %c0 to {count} step %c1 {{", "%j = arith.muli %i, %c3 : index"]
        loaded, left, right, result, stored = (part() for _ in range(5))
        body += [
            f"pto.tload ins(%w : !window) outs({loaded} : !part)",
            f"pto.tmin ins({left}, {right} : !part, !part) outs({result} : !part)",
            f"pto.tstore ins({stored} : !part) outs(%w : !window)",
            "}",
        ]
    types = [
        "!whole = !pto.tile_buf<vec, 64x64xf32>",
        "!part = !pto.tile_buf<vec, 8x8xf32>",
        "!view = !pto.tensor_view<?x?xf32>",
        "!window = !pto.partition_tensor_view<8x8xf32>",
    ]
    return kernel(types, "%x: !pto.ptr<f32>, %n: index, %m: index", body)


def load_panel(array: str, tile: str, event: int, at: str, sizes: str) -> list[str]:
    name = f"%{tile}_window"
    return [
        f"{name} = pto.partition_view %{array}s, offsets = [{at}], sizes = [{sizes}] "
        ": !view -> !window",
        flag("wait", "MTE1", "MTE2", event),
        f"pto.tload ins({name} : !window) outs(%{tile} : !{array}_mat)",
        flag("set", "MTE2", "MTE1", event),
    ]


def gemm_step(slot: int) -> list[str]:
    """Eight products on one panel of A and two of B, and then the load of the next panel of A."""
    lines = []
    for phase in range(8):
        half, side = phase // 4, phase % 2
        if phase % 4 == 0:
            lines.append(f"%k{half} = arith.addi %k_at, %c{32 * half} : index")
            lines += load_panel("b", f"b{half}", 2 + half, f"%k{half}, %col", "%c32, %c16")
            lines.append(flag("wait", "MTE2", "MTE1", 2 + half))
        lines.append(flag("wait", "M", "MTE1", side))
        lines += [flag("wait", "MTE2", "MTE1", slot)] * (phase == 0)
        lines += [
            f"pto.textract ins(%a{slot}, %c0, %c{8 * phase} : !a_mat, index, index) "
            f"outs(%left{side} : !left)",
            *[flag("set", "MTE1", "MTE2", slot)] * (phase == 7),
            f"pto.textract ins(%b{half}, %c{8 * (phase % 4)}, %c0 : !b_mat, index, index) "
            f"outs(%right{side} : !right)",
            flag("set", "MTE1", "M", 0),
            *[flag("set", "MTE1", "MTE2", 2 + half)] * (phase % 4 == 3),
            flag("wait", "MTE1", "M", 0),
        ]
        operands = f"%left{side}, %right{side}"
        first = f"pto.tmatmul ins({operands} : !left, !right) outs(%acc : !acc)"
        later = f"pto.tmatmul.acc ins(%acc, {operands} : !acc, !left, !right) outs(%acc : !acc)"
        lines += [later] if phase else when("%is_first", first, "} else {", later)
        lines.append(flag("set", "M", "MTE1", side))
    ahead = load_panel("a", f"a{1 - slot}", 1 - slot, "%row, %k_next", "%c16, %c64")
    return lines + when("%has_next", *ahead)


def gemm_tile() -> list[str]:
    return [
        "%not_first = arith.cmpi ne, %task, %core : index",
        *when("%not_first", flag("wait", "FIX", "M", 0)),
        *load_panel("a", "a0", 0, "%row, %c0", "%c16, %c64"),
        "scf.for %step = %c0 to %steps step %c1 {",
        "%k_at = arith.muli %step, %c64 : index",
        "%k_next = arith.addi %k_at, %c64 : index",
        "%next = arith.addi %step, %c1 : index",
        "%has_next = arith.cmpi slt, %next, %steps : index",
        "%is_first = arith.cmpi eq, %step, %c0 : index",
        "%parity = arith.remsi %step, %c2 : index",
        "%is_even = arith.cmpi eq, %parity, %c0 : index",
        *when("%is_even", *(line.replace("%a0_window", "%ahead") for line in gemm_step(0)),
              "} else {", *(line.replace("%a0_window", "%ahead") for line in gemm_step(1))),
        "}",
        "%out = pto.partition_view %cs, offsets = [%row, %col], sizes = [%c16, %c16] "
        ": !view -> !window",
        flag("set", "M", "FIX", 0),
        flag("wait", "M", "FIX", 0),
        "pto.tstore ins(%acc : !acc) outs(%out : !window)",
        "%next_task = arith.addi %task, %cores : index",
        "%not_last = arith.cmpi slt, %next_task, %tasks : index",
        *when("%not_last", flag("set", "FIX", "M", 0)),
    ]


def gemm_order(major: str, minor: str) -> list[str]:
    """Walks the tiles in bands, backwards in every other one, and branches on the last column."""
    return [
        f"%band_size = arith.muli %band_width, %{minor}_tiles : index",
        "%band = arith.divsi %task, %band_size : index",
        "%inside = arith.remsi %task, %band_size : index",
        "%band_start = arith.muli %band, %band_width : index",
        f"%left_over = arith.subi %{major}_tiles, %band_start : index",
        f"%bands = arith.ceildivsi %{major}_tiles, %band_width : index",
        "%last_band = arith.subi %bands, %c1 : index",
        "%is_last = arith.cmpi eq, %band, %last_band : index",
        "%width = arith.select %is_last, %left_over, %band_width : index",
        "%across = arith.remsi %inside, %width : index",
        "%along = arith.divsi %inside, %width : index",
        f"%back = arith.subi %{minor}_tiles, %along : index",
        "%reversed = arith.subi %back, %c1 : index",
        "%band_parity = arith.remsi %band, %c2 : index",
        "%is_odd = arith.cmpi eq, %band_parity, %c1 : index",
        f"%{major}_tile = arith.addi %band_start, %across : index",
        f"%{minor}_tile = arith.select %is_odd, %reversed, %along : index",
        *gemm_edges(),
    ]


def gemm_edges() -> list[str]:
    return [
        "%row = arith.muli %m_tile, %c16 : index",
        "%col = arith.muli %n_tile, %c16 : index",
        "%col_end = arith.addi %col, %c16 : index",
        "%is_whole = arith.cmpi sle, %col_end, %n : index",
        *when("%is_whole", *gemm_tile(), "} else {", *gemm_tile()),
    ]


def branching_gemm() -> str:
    """A hand-pipelined GEMM, written out for three orders of its tiles and two of their widths."""
    shapes = {"a": "16x64", "b": "32x16"}
    types = [f"!{name}_mat = !pto.tile_buf<mat, {shape}xf32>" for name, shape in shapes.items()]
    types += [
        "!left = !pto.tile_buf<left, 16x8xf32>",
        "!right = !pto.tile_buf<right, 8x16xf32>",
        "!acc = !pto.tile_buf<acc, 16x16xf32>",
        "!view = !pto.tensor_view<?x?xf32>",
        "!window = !pto.partition_tensor_view<?x?xf32>",
        "!array = !pto.ptr<f32>",
    ]
    body = [
        *CORES[:2],
        "%core = arith.index_cast %block : i64 to index",
        "%cores = arith.index_cast %blocks : i64 to index",
        "%deep = arith.cmpi sge, %k, %c64 : index",
        "pto.assume %deep",
        "%steps = arith.divsi %k, %c64 : index",
        "%m_tiles = arith.ceildivsi %m, %c16 : index",
        "%n_tiles = arith.ceildivsi %n, %c16 : index",
        "%tasks = arith.muli %m_tiles, %n_tiles : index",
        "%acc = pto.alloc_tile : !acc",
    ]
    for array, rows, cols in (("a", "m", "k"), ("b", "k", "n"), ("c", "m", "n")):
        body.append(
            f"%{array}s = pto.make_tensor_view %{array}, shape = [%{rows}, %{cols}], "
            f"strides = [%{cols}, %c1] : !view"
        )
    for name, kind in (("a", "a_mat"), ("b", "b_mat"), ("left", "left"), ("right", "right")):
        body += [f"%{name}{slot} = pto.alloc_tile : !{kind}" for slot in (0, 1)]
    free = [("MTE1", "MTE2", event) for event in range(4)] + [("M", "MTE1", 0), ("M", "MTE1", 1)]
    plain = [
        "%m_tile = arith.divsi %task, %n_tiles : index",
        "%n_tile = arith.remsi %task, %n_tiles : index",
        *gemm_edges(),
    ]
    body += [
        *(flag("set", *each) for each in free),
        "%is_given = arith.cmpi sgt, %wanted, %c0 : index",
        "%band_width = arith.select %is_given, %wanted, %c1 : index",
        "%by_rows = arith.cmpi eq, %order, %c0 : index",
        "%by_cols = arith.cmpi eq, %order, %c1 : index",
        "scf.for %task = %core to %tasks step %cores {",
        *when("%by_rows", *gemm_order("m", "n"), "} else {",
              *when("%by_cols", *gemm_order("n", "m"), "} else {", *plain)),
        "}",
        *(flag("wait", *each) for each in free),
    ]
    integers = ", ".join(f"%{name}: index" for name in ("m", "n", "k", "order", "wanted"))
    return kernel(types, f"%a: !array, %b: !array, %c: !array, {integers}", body)
