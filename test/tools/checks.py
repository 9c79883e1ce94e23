# RUN: %python %s sim
# RUN: %python %s emu
"""pto-run finds what is wrong with a launch, and is silent about what is right."""

import re

import numpy as np
from formats import F16, F32, I32, U8
from harness import ToolError, check, main
from kernel import Kernel, Value

SHAPE = (8, 64)
VREG, MASK, UB = "!pto.vreg<64xf32>", "!pto.mask<b32>", "!pto.ptr<f32, ub>"


def quiet(k, device, *flags, **options):
    result = k.run(device, *flags, **options)
    assert result.stderr == "", result.stderr
    return result


def refusal(k, device, *flags, **options):
    try:
        k.run(device, *flags, **options)
    except ToolError as error:
        assert error.status == 1, error
        return error.stderr
    raise AssertionError(f"this ran:\n{k.text()}")


def fails(k, device, name, message, *flags, **options):
    """The check `name` must fail with `message`, unless it is turned off."""
    said = refusal(k, device, *flags, **options)
    assert re.search(rf"error: .*{message}.*\[{name}\]", said), said
    assert f"--no-check={name}" in said, said
    quiet(k, device, *flags, f"--no-check={name}", **options)


def store(k, tile, shape=None):
    pointer = k.pointer(np.zeros(shape or tile.shape, tile.element.dtype), tile.element)
    k.op("tstore", [tile], k.window(pointer, tile.element, shape or tile.shape, sizes=tile.shape))


# Races between blocks.


def by_block(k, pointer, step, shift=0):
    """Eight rows of 32, from a row that depends on the block."""
    row = k.arith("addi", k.arith("muli", k.launch_id("get_block_idx"), step), shift)
    return k.window(pointer, I32, (32, 64), offsets=[row, 0], sizes=SHAPE)


def block_number(k):
    number = k.define(f"arith.index_cast {k.launch_id('get_block_idx')} : index to i32", "i32")
    return k.op("texpands", [number], k.tile(SHAPE, I32))


def blocks_with_array():
    k = Kernel()
    return k, k.pointer(np.zeros((32, 64), np.int32), I32)


def test_blocks_write_different_values(device, rng):
    k, x = blocks_with_array()
    k.op("tstore", [block_number(k)], by_block(k, x, 7))
    fails(k, device, "block-race", "byte 1792 of argument 0.*another value", grid=3)
    quiet(k, device, "--only-workgroup=0", "--only-workgroup=2", grid=3)
    said = {refusal(k, device, f"--threads={n}", grid=4).split("error:")[1][:200] for n in [1, 2]}
    assert len({re.sub(r"/\S+", "", text.splitlines()[0]) for text in said}) == 1, said


def test_a_block_reads_what_another_writes(device, rng):
    for shift, message in [(8, "writes byte 2048.*reads"), (-1, "reads byte 1792.*writes")]:
        k, x = blocks_with_array()
        k.op(
            "tstore",
            [k.op("tload", [by_block(k, x, 8, shift)], k.tile(SHAPE, I32))],
            by_block(k, x, 8),
        )
        fails(k, device, "block-race", message, grid=2)


def test_blocks_share_scratch_memory(device, rng):
    """Both end with the same value there, but either may read the other's first."""
    k, x = blocks_with_array()
    scratch, tile = by_block(k, x, 0), block_number(k)
    k.op("tstore", [tile], scratch)
    k.op("tstore", [k.op("tload", [scratch], tile)], by_block(k, x, 8, 8))
    k.op("tstore", [k.op("texpands", [k.constant(5, "i32")], tile)], scratch)
    fails(k, device, "block-race", "byte 0 of argument 0", grid=2)


def test_blocks_may_write_equal_values_and_read_them_back(device, rng):
    k, x = blocks_with_array()
    shared = by_block(k, x, 0)
    k.op("tstore", [k.op("texpands", [k.constant(5, "i32")], k.tile(SHAPE, I32))], shared)
    k.op("tstore", [k.op("tload", [shared], k.tile(SHAPE, I32))], by_block(k, x, 4, 8))
    check(quiet(k, device, grid=5)[0], 5)


def test_blocks_may_own_adjacent_bytes(device, rng):
    k = Kernel()
    x = rng.integers(0, 99, (9, 13))
    window = k.window(
        k.pointer(U8.encode(x), U8), U8, x.shape, None, [k.launch_id("get_block_idx"), 0], (1, 32)
    )
    tile = k.op("tload", [window], k.tile((1, 32), U8))
    k.op("tstore", [k.op("tadd", [tile, tile], tile)], window)
    check(quiet(k, device, grid=9)[0], 2 * x)


# Views and assumptions.


def viewing(shape, strides, start=0, is_used=1):
    k = Kernel()
    x = k.pointer(np.zeros((16, 64), np.float32), F32)
    moved = k.define(f"pto.addptr {x}, {k.argument(start)} : {x.type} -> {x.type}", x.type)
    window = k.window(
        moved, F32, [k.argument(n) for n in shape], [k.argument(n) for n in strides], sizes=(1, 8)
    )
    with k.region(f"scf.if {k.argument(is_used, 'i1')}"):
        k.op("tstore", [k.op("tload", [window], k.tile((1, 8)))], window)
    return k


def test_a_view_must_fit_its_array(device, rng):
    for view in [((17, 64), (64, 1)), ((16, 64), (64, 1), 1), ((16, 64), (-64, 1), 14 * 64)]:
        fails(viewing(*view), device, "view-size", "view of 1.x64 .*4096 bytes of argument 0")
    fails(viewing((2**62, 8), (2**62, 1)), device, "view-size", "outside")
    for view in [
        ((16, 60), (64, 1), 4),
        ((16, 64), (-64, 1), 15 * 64),
        ((999, 64), (0, 1)),
        ((0, 9999), (9999, 1)),
        ((999, 64), (64, 1), 0, 0),
    ]:
        quiet(viewing(*view), device)


def test_assumptions(device, rng):
    k = Kernel()
    k.emit(f"pto.assume {k.compare('slt', k.launch_id('get_block_idx'), k.argument(6))}")
    quiet(k, device, grid=6)
    fails(k, device, "assume", "is false", grid=7)


def test_an_assumption_about_computed_data(device, rng):
    """Checking it must not apply the kernel twice."""
    for first, holds in [(3, True), (4, False)]:
        k = Kernel()
        x = k.pointer(np.full(SHAPE, first, np.int32), I32)
        window = k.window(x, I32, SHAPE)
        tile = k.op("tload", [window], k.tile(SHAPE, I32))
        k.op("tstore", [k.op("tadd", [tile, tile], tile)], window)
        n = k.define(f"pto.load_scalar {x}[{k.index(70)}] : {x.type} -> i32", "i32")
        seven = k.constant(7, "i32")
        k.emit(f"pto.assume {k.define(f'arith.cmpi slt, {n}, {seven} : i32', 'i1')}")
        if holds:
            check(quiet(k, device)[0], 6)
        else:
            fails(k, device, "assume", "is false")


# Uninitialised data.


def warns(k, device, count, *flags, **options):
    said = k.run(device, *flags, **options).stderr
    assert re.search(rf"warning: .* stores {count} bytes of uninitialised data", said), said
    assert said.count("warning:") == 1, said
    quiet(k, device, *flags, "--no-check=uninitialised", **options)


def partly_loaded(k, rng, element=F32, space="vec", shape=SHAPE, part=(8, 40)):
    """A tile of which only the top left was written."""
    whole = k.tile(shape, element, space)
    k.fill(k.subview(whole, (0, 0), shape, part), rng.integers(1, 9, part))
    return whole


def test_padding_is_reported_only_if_it_is_stored(device, rng):
    for cols in [40, 41]:
        k = Kernel()
        tile = k.op("texp", [partly_loaded(k, rng)], k.tile(SHAPE))
        tile = k.op("ttrans", [k.op("tcvt", [tile], k.tile(SHAPE, F16))], k.tile(SHAPE[::-1], F16))
        store(k, tile, (cols, 8))
        (
            quiet(k, device, grid=2)
            if cols == 40
            else warns(k, device, 16, "--no-check=block-race", grid=2)
        )


def test_reductions_and_padding(device, rng):
    for op, shape, stored, count in [
        ("tcolsum", (1, 64), (1, 40), 0),
        ("trowmax", (8, 1), (8, 1), 32),
    ]:
        k = Kernel()
        store(k, k.op(op, [partly_loaded(k, rng)], k.tile(shape)), stored)
        warns(k, device, count) if count else quiet(k, device)
    k = Kernel()
    part = k.subview(partly_loaded(k, rng), (0, 0), SHAPE, (8, 40))
    store(k, k.op("tfillpad", [part], k.tile(SHAPE)))
    quiet(k, device)


def test_selection_passes_on_only_what_it_picks(device, rng):
    for limit, count in [(40, 0), (43, 96)]:
        k = Kernel()
        columns = k.load(np.broadcast_to(np.arange(64), SHAPE))
        mask = k.tile((8, 32), U8)
        k.op("tcmps", [columns, k.constant(limit, "f32")], mask, "cmpMode = #pto<cmp lt>")
        store(k, k.op("tsel", [mask, partly_loaded(k, rng), columns], k.tile(SHAPE)))
        warns(k, device, count) if count else quiet(k, device)


def test_products(device, rng):
    for rows, accumulates, count in [(20, False, 0), (21, False, 128), (20, True, 2560)]:
        k = Kernel()
        left = partly_loaded(k, rng, F16, "left", (32, 32), (20, 32))
        right, acc = k.load(np.ones((32, 32)), F16, space="right"), k.tile((32, 32), F32, "acc")
        k.op("tmatmul" + ".acc" * accumulates, [acc] * accumulates + [left, right], acc)
        store(k, acc, (rows, 32))
        warns(k, device, count) if count else quiet(k, device)


def test_a_fresh_tile_may_be_cleared_by_arithmetic(device, rng):
    k = Kernel()
    fresh = k.tile(SHAPE, I32)
    store(k, k.op("tsub", [fresh, fresh], k.tile(SHAPE, I32)))
    store(k, k.op("tmuls", [fresh, k.constant(0, "i32")], k.tile(SHAPE, I32)))
    quiet(k, device)


def test_scratch_tiles_and_tiles_of_earlier_trips_hold_nothing(device, rng):
    k = Kernel()
    scratch = k.load(np.ones(SHAPE))
    store(k, k.op("trowsum", [k.load(np.ones(SHAPE)), scratch], k.tile((8, 1))))
    store(k, scratch)
    warns(k, device, 2048)

    k = Kernel()
    with k.loop(2) as trip:
        tile = k.tile(SHAPE)
        with k.region(f"scf.if {k.compare('eq', trip, 0)}"):
            k.fill(tile, np.ones(SHAPE))
        store(k, tile)
    warns(k, device, 2048)


def test_scalars_pass_it_on(device, rng):
    for index, count in [(39, 0), (40, 4)]:
        k = Kernel()
        tile = partly_loaded(k, rng)
        x = k.define(
            f"pto.tgetval ins({tile}, {k.index(index)} : {tile.type}, index) outs : f32", "f32"
        )
        out = k.pointer(np.zeros(1, np.float32), F32)
        x = k.define(f"arith.negf {x} : f32", "f32")
        k.emit(f"pto.store_scalar {x}, {out}[{k.index(0)}] : {out.type}, f32")
        warns(k, device, count) if count else quiet(k, device)


def test_registers_pass_it_on(device, rng):
    for lanes, stored, count in [(64, 40, 0), (40, 64, 0), (42, 64, 8)]:
        k = Kernel()
        x, zero = k.pointer(np.ones(64, np.float32), F32), k.index(0)
        ub = k.define(f"pto.castptr {k.constant(0, 'i64')} : i64 -> {UB}", UB)
        k.emit(f"pto.copy_gm_to_ubuf {x}, {ub}, {k.constant(160, 'i64')} : {x.type}, {UB}, i64")
        mask = k.define(f"pto.plt_b32 {k.constant(lanes, 'i32')} : i32 -> {MASK}", MASK)
        every = k.define(f'pto.pset_b32 "PAT_ALL" : {MASK}', MASK)
        v = k.define(f"pto.vlds {ub}[{zero}] : {UB} -> {VREG}", VREG)
        v = k.define(f"pto.vmul {v}, {v}, {mask} : {VREG}, {VREG}, {MASK} -> {VREG}", VREG)
        k.emit(f"pto.vsts {v}, {ub}[{zero}], {every} : {VREG}, {UB}, {MASK}")
        k.emit(
            f"pto.copy_ubuf_to_gm {ub}, {x}, {k.constant(4 * stored, 'i64')} : {UB}, {x.type}, i64"
        )
        warns(k, device, count, "--sync=ignore") if count else quiet(k, device, "--sync=ignore")


# One array for two arguments.


def adding(arguments, noalias=None):
    """z = x + y."""
    k = Kernel()
    x, y, z = (k.argument(each, "!pto.ptr<f32>") for each in arguments)
    tiles = [k.op("tload", [k.window(p, F32, SHAPE)], k.tile(SHAPE)) for p in (x, y)]
    k.op("tstore", [k.op("tadd", tiles, tiles[0])], k.window(z, F32, SHAPE))
    if noalias is not None:
        k.parameters[noalias] = Value(f"%arg{noalias}", "!pto.ptr<f32> {llvm.noalias}")
    return k


def test_an_array_may_be_passed_twice(device, rng):
    x, y = rng.normal(size=(2, *SHAPE)).astype(np.float32)
    check(quiet(adding([x, y, "same:0"]), device)[0], x + y)
    check(quiet(adding([x, "same:0", "same:1"]), device)[0], x + x)
    check(quiet(adding([x, "same:0", y], noalias=0), device)[2], x + x)
    for noalias in [0, 2]:
        message = f"both argument 0 and argument 2, but argument {noalias} is marked"
        fails(adding([x, y, "same:0"], noalias), device, "noalias", message)
    for text in ["same:2", "same:x"]:
        assert "argument 2 (--arg=same:" in refusal(adding([x, y, text]), device)


def test_synchronization_is_checked_for_an_array_passed_twice(device, rng):
    for second in [np.ones(SHAPE, np.float32), "same:0"]:
        k = Kernel()
        x, y = k.pointer(np.ones(SHAPE, np.float32), F32), k.argument(second, "!pto.ptr<f32>")
        tile = k.op("texpands", [k.constant(2, "f32")], k.tile(SHAPE))
        k.emit('pto.barrier "PIPE_ALL"')
        k.op("tstore", [tile], k.window(x, F32, SHAPE))
        k.op("tload", [k.window(y, F32, SHAPE)], k.tile(SHAPE))
        if isinstance(second, str):
            assert "[sync-race]" in refusal(k, device)
        else:
            quiet(k, device)


def test_implicit_tile_order(device, rng):
    x, y = rng.normal(size=(2, *SHAPE)).astype(np.float32)
    k = adding([x, y, np.zeros_like(x)])
    k.emit('pto.barrier "PIPE_ALL"')
    assert "[sync-race]" in refusal(k, device)
    check(quiet(k, device, "--tile-order=implicit")[2], x + y)


main(globals())
