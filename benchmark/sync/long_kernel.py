"""Writes a long, hand-synchronized kernel: many pipelined phases in one persistent loop."""

HEADER = """\
!tile = !pto.tile_buf<vec, 16x64xf32>
!ring = !pto.multi_tile_buf<!tile, count=2>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>
func.func @long_kernel(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>, %tasks: index, %n: index, %p: i1) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c16 = arith.constant 16 : index
%c64 = arith.constant 64 : index
%height = arith.constant 1048576 : index
%xs = pto.make_tensor_view %x, shape = [%height, %c64], strides = [%c64, %c1] : !view
%zs = pto.make_tensor_view %z, shape = [%height, %c64], strides = [%c64, %c1] : !view
%block64 = pto.get_block_idx
%blocks64 = pto.get_block_num
%block = arith.index_cast %block64 : i64 to index
%blocks = arith.index_cast %blocks64 : i64 to index
"""
# Phases take turns with this many pairs of rings.
BUFFER_SETS = 5


def flag(op: str, src: str, dst: str, event: int | str) -> str:
    name = f'"EVENT_ID{event}"' if isinstance(event, int) else event
    return f'pto.{op}_flag["PIPE_{src}", "PIPE_{dst}", {name}]'


def when(condition: str, *lines: str) -> list[str]:
    return [f"scf.if {condition} {{", *lines, "}"]


def window(name: str, view: str, index: str) -> list[str]:
    return [
        f"%{name}_row = arith.muli {index}, %c16 : index",
        f"%{name} = pto.partition_view {view}, offsets = [%{name}_row, %c0], "
        "sizes = [%c16, %c64] : !view -> !window",
    ]


def load(buffers: int, index: str, slot: str) -> list[str]:
    return [
        *window("source", "%xs", index),
        f"%filled = pto.multi_tile_get %in{buffers}[{slot}] : !ring -> !tile",
        "pto.tload ins(%source : !window) outs(%filled : !tile)",
    ]


def compute(buffers: int, slot: str, event: int | str, free: list[str]) -> list[str]:
    return [
        f"%a = pto.multi_tile_get %in{buffers}[{slot}] : !ring -> !tile",
        f"%c = pto.multi_tile_get %out{buffers}[{slot}] : !ring -> !tile",
        flag("wait", "MTE2", "V", event),
        flag("wait", "MTE3", "V", event),
        "pto.tadd ins(%a, %a : !tile, !tile) outs(%c : !tile)",
        *when("%p", "pto.tmul ins(%c, %a : !tile, !tile) outs(%c : !tile)"),
        *free,
        flag("set", "V", "MTE3", event),
        *window("target", "%zs", "%i"),
        flag("wait", "V", "MTE3", event),
        "pto.tstore ins(%c : !tile) outs(%target : !window)",
        flag("set", "MTE3", "V", event),
    ]


def fill(buffers: int, index: str, slot: str, event: int | str) -> list[str]:
    wait, done = flag("wait", "V", "MTE2", event), flag("set", "MTE2", "V", event)
    return [wait, *load(buffers, index, slot), done]


def by_parity(buffers: int) -> tuple[list[str], list[str]]:
    def arm(slot: int) -> list[str]:
        free = [flag("set", "V", "MTE2", slot)]
        return fill(buffers, "%i", f"%c{slot}", slot) + compute(buffers, f"%c{slot}", slot, free)

    test = "%even = arith.cmpi eq, %slot, %c0 : index"
    return [], [test, *when("%even", *arm(0), "} else {", *arm(1))]


def with_prefetch(buffers: int) -> tuple[list[str], list[str]]:
    other = "%other = arith.remui %next, %c2 : index"
    return when("%any", *fill(buffers, "%c0", "%c0", 0)), [
        *when("%more", other, *fill(buffers, "%next", "%other", "%other")),
        *compute(buffers, "%slot", "%slot", [flag("set", "V", "MTE2", "%slot")]),
    ]


def with_guarded_ends(buffers: int) -> tuple[list[str], list[str]]:
    return [flag("set", "V", "MTE2", 3), flag("wait", "V", "MTE2", 3)], [
        "%later = arith.cmpi ne, %i, %c0 : index",
        *when("%later", flag("wait", "V", "MTE2", 2)),
        *load(buffers, "%i", "%c0"),
        flag("set", "MTE2", "V", 0),
        *compute(buffers, "%c0", 0, when("%more", flag("set", "V", "MTE2", 2))),
    ]


def phase(number: int) -> list[str]:
    style = [by_parity, with_prefetch, with_guarded_ends][number % 3]
    before, body = style(number % BUFFER_SETS)
    pairs = [("V", "MTE2"), ("MTE3", "V")]
    return [
        *(flag("set", src, dst, slot) for src, dst in pairs for slot in (0, 1)),
        *before,
        "scf.for %i = %c0 to %n step %c1 {",
        "%slot = arith.remsi %i, %c2 : index",
        "%next = arith.addi %i, %c1 : index",
        "%more = arith.cmpi slt, %next, %n : index",
        *body,
        "}",
        *(flag("wait", src, dst, slot) for src, dst in pairs for slot in (0, 1)),
    ]


def write(min_lines: int) -> str:
    lines = HEADER.splitlines()
    for buffers in range(BUFFER_SETS):
        lines += [f"%{name}{buffers} = pto.alloc_multi_tile : !ring" for name in ("in", "out")]
    lines.append("%any = arith.cmpi sgt, %n, %c0 : index")
    lines.append("scf.for %task = %block to %tasks step %blocks {")
    number = 0
    while len(lines) < min_lines:
        lines += phase(number)
        number += 1
    return "\n".join([*lines, "}", "return", "}", ""])
