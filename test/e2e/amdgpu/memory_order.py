# RUN: %python %s emu
"""A block sees memory in program order, whatever its arrays share and wherever its tiles lie."""

import numpy as np
from formats import F16, F32
from harness import ToolError, check, compile_to_text, main
from kernel import Kernel, names, types
from vector_kernel import VectorKernel


def test_arrays_overlap_by_any_amount(device, rng):
    """Each trip loads rows that the trip before has stored, through the other argument."""
    for waves, shift in [(1, 1), (4, 3), (4, 64), (8, 16 * 64 - 5)]:
        k, x = Kernel(), rng.integers(-99, 99, 5 * 16 * 64).astype(np.float32)
        source, target = k.pointer(x.copy(), F32), k.argument("same:0", "!pto.ptr<f32>")
        target = k.define(f"pto.addptr {target}, {k.argument(shift)} : {target.type}", target.type)
        with k.loop(64, step=16) as row:
            windows = [
                k.window(p, F32, (64, 64), None, (row, 0), (16, 64)) for p in (source, target)
            ]
            tile = k.op("tload", windows[:1], k.tile((16, 64)))
            k.op("tstore", [k.op("tneg", [tile], tile)], windows[1])
        for start in range(0, 64 * 64, 16 * 64):
            x[start + shift :][: 16 * 64] = -x[start:][: 16 * 64]
        check(k.run(device, f"--waves={waves}")[0], x, f"{waves} waves, shifted by {shift}")


def test_a_copy_sees_an_earlier_store(device, rng):
    k, x = VectorKernel(), rng.integers(-99, 99, (16, 64))
    scratch = k.pointer(np.zeros((16, 64), np.float32), F32)
    k.op("tstore", [k.load(x)], k.window(scratch, F32, x.shape))
    tile, type = k.tile((1, 64)), "!pto.ptr<f32, ub>"
    start = k.define(f"pto.tile_buf_addr {tile} : {tile.type} -> {type}", type)
    operands = [scratch, start, k.constant(256, "i64")]
    k.emit(f"pto.copy_gm_to_ubuf {names(operands)} : {types(operands)}")
    k.expect(tile, x[:1])
    k.check(device, "--sync=ignore", "--waves=1")


def test_a_read_stays_before_the_branch_that_refills(device, rng):
    k, (x, y, z) = Kernel(), rng.integers(-4, 5, (3, 64, 64))
    left, right, total = (
        k.load(y, space="left"),
        k.load(y, space="right"),
        k.tile(x.shape, F32, "acc"),
    )
    k.op("tmatmul", [left, right], total)
    staged = k.load(x, space="mat")
    k.op("tmov", [staged], left)
    with k.region(f"scf.if {k.argument(1, 'i1')}"):
        k.fill(staged, z)
        k.op("tmatmul", [left, right], total)
    k.op("tmatmul.acc", [total, k.op("tmov", [staged], left), right], total)
    k.expect(total, (x + z) @ y)
    k.check(device)


def test_a_choice_of_tiles_takes_no_more_lds_than_they_do(device, rng):
    for addresses in [(0, None), (190_000 // 32 * 32, None), (0, 180_224)]:
        for choice in [0, 1]:
            k, x = Kernel(), rng.integers(-99, 99, (16, 64))
            first = k.load(x, addr=addresses[0])
            second = k.op("tneg", [first], k.tile(x.shape, addr=addresses[1]))
            text = f"arith.select {k.argument(choice, 'i1')}, {second}, {first} : {first.type}"
            first.name = k.define(text, first.type).name
            k.expect(first, -x if choice else x)
            k.check(device, "--chip=gfx942")


def multiply_a_huge_panel(rng, out_row):
    """Loads a panel that no LDS holds. Each half of it is squared into a corner of `out`."""
    k, x = Kernel(), rng.integers(-2, 3, (640, 256))
    source = k.pointer(F16.encode(x), F16)
    out = k.argument("same:0", source.type)
    panel = k.op(
        "tload", [k.window(source, F16, x.shape, sizes=(512, 256))], k.tile((512, 256), F16, "mat")
    )
    with k.loop(512, step=256) as row:
        corner = [panel, row, k.index(0)]
        factors = [k.op("textract", corner, k.tile((64, 64), F16, s)) for s in ["left", "right"]]
        product = k.op("tmatmul", factors, k.tile((64, 64), F32, "acc"))
        col = k.arith("divui", row, 4)
        k.op("tstore", [product], k.window(out, F16, x.shape, None, (out_row, col), (64, 64)))
    for row, panel in [(row, x[row:][:64, :64].copy()) for row in [0, 256]]:
        x[out_row:][:64, row // 4 :][:, :64] = panel @ panel
    return k, x


def test_a_sliced_tile_is_right_or_traps(device, rng):
    k, expected = multiply_a_huge_panel(rng, out_row=512)
    check(F16.decode(k.run(device)[0]), expected)
    k.noalias = True
    assert "s_trap" not in compile_to_text(k.text()).stdout
    try:
        multiply_a_huge_panel(rng, out_row=256)[0].run(device)
    except ToolError as error:
        assert error.status == 1 and "[emu-trap]" in error.stderr, error
    else:
        raise AssertionError("the panel was read after it was overwritten")


def test_remarks_say_why_a_tile_is_in_lds(device, rng):
    k, x = Kernel(), rng.integers(-4, 5, (64, 64))
    k.expect(k.subview(k.load(x), (8, 0), (8, 64)), x[8:16])
    k.expect(k.op("ttrans", [k.load(x)], k.tile(x.shape)), x.T)
    factors = [k.load(x, F16, space=space) for space in ["left", "right"]]
    k.expect(k.op("tmatmul", factors, k.tile(x.shape, F32, "acc")), x @ x)
    stderr = k.check(device, "--remarks").stderr
    for remark in [
        "this reads a tile through LDS: its bytes may be written in another shape",
        "this tile goes through LDS: its use needs its elements in other lanes",
        "this tile is in LDS: it holds matrix factors",
        "loads 16 bytes a lane directly into LDS",
    ]:
        assert "remark: " + remark in stderr, stderr


main(globals())
