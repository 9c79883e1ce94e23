# RUN: %python %s sim
# RUN: %python %s emu
"""Kernels in the styles of Ascend's front ends, with more tiles than a GPU's LDS holds."""

import numpy as np
from formats import BF16, F16, F32
from harness import main
from kernel import Kernel

KIB = 1024
COLUMN = "blayout=col_major"


def test_ping_pong_over_all_of_ub(device, rng):
    """Six tiles of 32 KiB, chosen by the parity of the trip."""
    for placed in [False, True]:
        k = Kernel()
        n, width = 5 * 8192 + 1001, 8192
        x, y = rng.integers(-99, 99, (2, n))
        pointers = [k.pointer(F32.encode(x), F32), k.pointer(F32.encode(y), F32)]
        pointers.append(k.output(x * y + x, F32))
        length = k.argument(n)
        tiles = [k.tile((1, width), addr=i * 32 * KIB if placed else None) for i in range(6)]
        with k.loop(k.arith("ceildivsi", length, width)) as i:
            start = k.arith("muli", i, width)
            windows = [k.window(p, F32, [length], None, [start], [width]) for p in pointers]
            is_even = k.compare("eq", k.arith("remsi", i, 2), 0)
            for header, (a, b, c) in [(f"scf.if {is_even}", tiles[:3]), ("else", tiles[3:])]:
                with k.region(header):
                    k.op("tmul", [k.op("tload", windows[:1], a), k.op("tload", windows[1:2], b)], c)
                    k.op("tstore", [k.op("tadd", [c, a], c)], windows[2])
        k.check(device)


def test_ring_of_large_vec_tiles(device, rng):
    k = Kernel()
    x = rng.integers(-99, 99, (5 * 64 + 3, 256))
    source, target = k.pointer(F32.encode(x), F32), k.output(-x, F32)
    rows = k.argument(len(x))
    slot = k.ring(k.tile((64, 256)), 3)
    with k.loop(k.arith("ceildivsi", rows, 64)) as i:
        offsets = (k.arith("muli", i, 64), 0)
        windows = [
            k.window(p, F32, (rows, 256), (256, 1), offsets, (64, 256)) for p in (source, target)
        ]
        tile = k.op("tload", windows[:1], slot(k.arith("remui", i, 3)))
        k.op("tstore", [k.op("tneg", [tile], tile)], windows[1])
    k.check(device)


def test_prefetching_large_vec_tiles(device, rng):
    """The next tile is loaded before this one is used, so two of 96 KiB are live."""
    k = Kernel()
    x = rng.integers(-99, 99, (4 * 96 + 3, 256))
    source, target = k.pointer(F32.encode(x), F32), k.output(2 * x, F32)
    rows = k.argument(len(x))
    slot = k.ring(k.tile((96, 256)), 2)

    def window(pointer, i):
        return k.window(pointer, F32, (rows, 256), (256, 1), (k.arith("muli", i, 96), 0), (96, 256))

    k.op("tload", [window(source, 0)], slot(0))
    with k.loop(k.arith("ceildivsi", rows, 96)) as i:
        following = k.arith("addi", i, 1)
        k.op("tload", [window(source, following)], slot(k.arith("remui", following, 2)))
        tile = slot(k.arith("remui", i, 2))
        k.op("tstore", [k.op("tadd", [tile, tile], k.tile(tile.shape))], window(target, i))
    k.check(device)


def test_a_new_tile_for_each_value(device, rng):
    """A softmax whose tiles reuse addresses in other shapes and types, with run-time extents."""
    k = Kernel()
    shape, tile = (70, 501), (32, 512)
    x = BF16.round(rng.normal(0, 2, shape))
    weights = np.exp(x - x.max(axis=1, keepdims=True))
    source = k.pointer(BF16.encode(x), BF16)
    target = k.output(0.5 * weights / weights.sum(axis=1, keepdims=True), BF16, rtol=5e-3)
    extents = [k.argument(n) for n in shape]
    with k.loop(extents[0], step=32) as row:
        valid = (k.arith("minsi", k.arith("subi", extents[0], row), 32), extents[1])

        def wide(kib, element=F32):
            return k.tile(tile, element, valid=valid, addr=kib * KIB)

        def column(kib):
            return k.tile((32, 1), valid=(valid[0], k.index(1)), extra=COLUMN, addr=kib * KIB)

        windows = [
            k.window(p, BF16, extents, (extents[1], 1), (row, 0), valid) for p in (source, target)
        ]
        values = k.op("tcvt", [k.op("tload", windows[:1], wide(0, BF16))], wide(64))
        largest = k.op("trowmax", [values, wide(128)], column(0))
        powers = k.op("texp", [k.op("trowexpandsub", [values, largest], wide(128))], wide(64))
        total = k.op("trowsum", [powers, wide(128)], column(1))
        flat = k.reshape(total, (1, 32), valid=(None, None))
        doubled = k.tile((1, 32), valid=(k.index(1), valid[0]), addr=192 * KIB)
        k.op("tadd", [flat, flat], doubled)
        divisor = k.reshape(doubled, (32, 1), valid=(None, None), extra=COLUMN)
        result = k.op("trowexpanddiv", [powers, divisor], wide(128))
        k.op("tstore", [k.op("tcvt", [result], wide(0, BF16))], windows[1])
    k.check(device)


def test_hadamard_of_a_run_time_length(device, rng):
    """Two sets of tiles of 16384 elements; the halves start where the length says."""
    k = Kernel()
    batch, stages, most = 3, 10, 16384
    x = rng.integers(-1, 2, (batch, 2**stages))
    expected = x
    for _ in range(stages):
        even, odd = expected[:, 0::2], expected[:, 1::2]
        expected = np.hstack([even + odd, even - odd])
    source, target = k.pointer(F16.encode(x), F16), k.output(expected, F16)
    n = k.argument(2**stages)
    half = k.arith("divsi", n, 2)
    sets = [
        [
            k.tile((1, size), F16, valid=(1, cols))
            for size, cols in [(most, n), *[(most // 2, half)] * 2]
        ]
        for _ in range(2)
    ]
    with k.loop(k.argument(batch)) as i:
        start = k.arith("muli", i, n)
        windows = [k.window(p, F16, [x.size], None, [start], [n]) for p in (source, target)]
        is_even = k.compare("eq", k.arith("remsi", i, 2), 0)
        for header, (whole, even, odd) in zip([f"scf.if {is_even}", "else"], sets):
            with k.region(header):
                k.op("tload", windows[:1], whole)
                halves = [
                    k.subview(whole, (0, at), even.shape, (1, None), (1, half)) for at in (0, half)
                ]
                with k.loop(k.argument(stages)):
                    k.op("tgather", [whole], even, "maskPattern = #pto.mask_pattern<P0101>")
                    k.op("tgather", [whole], odd, "maskPattern = #pto.mask_pattern<P1010>")
                    k.op("tadd", [even, odd], halves[0])
                    k.op("tsub", [even, odd], halves[1])
                k.op("tstore", [whole], windows[1])
    k.check(device)


def test_panels_of_512_kib(device, rng):
    """Separate tiles for each side of the ping-pong, with and without addresses."""
    m, n, depth = 150, 260, 1100
    for placed, chip in [(False, "gfx950"), (True, "gfx950"), (False, "gfx942")]:
        k = Kernel()
        a, b = rng.integers(-2, 3, (m, depth)), rng.integers(-2, 3, (n, depth))
        pointers = [k.pointer(F16.encode(a), F16), k.pointer(F16.encode(b), F16)]
        target = k.output(F16.round(a @ b.T), F16)
        rows, cols, length = (k.argument(x) for x in (m, n, depth))

        def place(shape, space, index, size, element=F16):
            return k.tile(shape, element, space, addr=index * size * KIB if placed else None)

        a_panels = [place((128, 512), "mat", i, 128) for i in (0, 1)]
        b_panels = [place((256, 256), "mat", i, 128) for i in (2, 3)]
        acc = place((128, 256), "acc", 0, 0, F32)
        with k.loop(4, k.launch_id("get_block_idx"), k.launch_id("get_block_num")) as tile:
            row = k.arith("muli", k.arith("divsi", tile, 2), 128)
            col = k.arith("muli", k.arith("remsi", tile, 2), 256)

            def load_a(step, panel):
                offsets = (row, k.arith("muli", step, 512))
                window = k.window(
                    pointers[0], F16, (rows, length), (length, 1), offsets, panel.shape
                )
                k.op("tload", [window], panel)

            def multiply_panel(step, panel):
                for phase in range(8):
                    b_panel = b_panels[phase // 4]
                    if phase % 4 == 0:
                        offsets = (k.arith("addi", k.arith("muli", step, 512), 64 * phase), col)
                        window = k.window(
                            pointers[1], F16, (length, cols), (1, length), offsets, (256, 256)
                        )
                        k.op("tload", [window], b_panel)
                    left = place((128, 64), "left", phase % 2, 16)
                    right = place((64, 256), "right", phase % 2, 32)
                    k.op("textract", [panel, k.index(0), k.index(64 * phase)], left)
                    k.op("textract", [b_panel, k.index(phase % 4 * 64), k.index(0)], right)
                    with k.region(f"scf.if {k.compare('eq', k.arith('addi', step, phase), 0)}"):
                        k.op("tmatmul", [left, right], acc)
                    with k.region("else"):
                        k.op("tmatmul.acc", [acc, left, right], acc)

            steps = k.arith("ceildivsi", length, 512)
            load_a(0, a_panels[0])
            with k.loop(steps) as step:
                is_even = k.compare("eq", k.arith("remsi", step, 2), 0)
                for header, side in [(f"scf.if {is_even}", 0), ("else", 1)]:
                    with k.region(header):
                        multiply_panel(step, a_panels[side])
                        following = k.arith("addi", step, 1)
                        with k.region(f"scf.if {k.compare('slt', following, steps)}"):
                            load_a(following, a_panels[1 - side])
            k.op(
                "tstore",
                [acc],
                k.window(target, F16, (rows, cols), (cols, 1), (row, col), acc.shape),
            )
        k.check(device, f"--chip={chip}", grid=3)


def test_whole_panels_as_factors(device, rng):
    """A weight matrix of 256 KiB stays in its mat tile while batches pass it."""
    k = Kernel()
    a, b = rng.integers(-2, 3, (3 * 64 - 5, 512)), rng.integers(-2, 3, (512, 256))
    source, target = k.pointer(F16.encode(a), F16), k.output(a @ b, F32)
    weights, rows = k.load(b, F16, space="mat"), k.argument(len(a))
    with k.loop(rows, step=64) as row:
        window = k.window(source, F16, (rows, 512), (512, 1), (row, 0), (64, 512))
        batch, acc = (
            k.op("tload", [window], k.tile((64, 512), F16, "mat")),
            k.tile((64, 256), F32, "acc"),
        )
        for start in range(0, 512, 128):
            factors = [
                k.op(
                    "textract", [batch, k.index(0), k.index(start)], k.tile((64, 128), F16, "left")
                ),
                k.op(
                    "textract",
                    [weights, k.index(start), k.index(0)],
                    k.tile((128, 256), F16, "right"),
                ),
            ]
            k.op("tmatmul.acc" if start else "tmatmul", [acc] * bool(start) + factors, acc)
        k.op("tstore", [acc], k.window(target, F32, (rows, 256), (256, 1), (row, 0), acc.shape))
    k.check(device)


def test_cube_section_feeds_vector_section(device, rng):
    k = Kernel()
    a, b = rng.integers(-4, 5, (2, 128, 128))
    middle, target = k.output(a @ b, F32), k.output(np.maximum(a @ b, 0), F32)
    with k.region("pto.section.cube"):
        factors = [k.load(a, F16, space="left"), k.load(b, F16, space="right")]
        acc = k.op("tmatmul", factors, k.tile((128, 128), F32, "acc"))
        k.op("tstore", [acc], k.window(middle, F32, acc.shape))
    with k.region("pto.section.vector"):
        with k.loop(8, k.launch_id("get_subblock_idx"), k.launch_id("get_subblock_num")) as i:
            offsets = (k.arith("muli", i, 16), 0)
            windows = [
                k.window(p, F32, acc.shape, None, offsets, (16, 128)) for p in (middle, target)
            ]
            tile = k.op("tload", windows[:1], k.tile((16, 128)))
            k.op("tstore", [k.op("trelu", [tile], tile)], windows[1])
    k.check(device)


def test_the_smallest_products(device, rng):
    for element, (m, n, depth) in [
        (F16, (16, 16, 16)),
        (F32, (16, 16, 8)),
        (BF16, (1, 32, 48)),
        (F16, (24, 8, 40)),
    ]:
        k = Kernel()
        a, b = rng.integers(-4, 5, (m, depth)), rng.integers(-4, 5, (depth, n))
        factors = [k.load(a, element, space="left"), k.load(b, element, space="right")]
        k.expect(k.op("tmatmul", factors, k.tile((m, n), F32, "acc")), a @ b)
        k.check(device)


main(globals())
