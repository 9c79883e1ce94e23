# RUN: %python %s sim
# RUN: %python %s emu
"""Views, aliases and the tile ops that move data, against numpy."""

import numpy as np
from formats import BF16, F4, F16, F32, I8, I16, I32, U8, U16
from harness import main
from kernel import Kernel, Tile, tile_type, untouched

SHAPE = (16, 64)


def numbers(rng, shape):
    """Exact in every type, and never zero."""
    return rng.integers(1, 100, shape)


def crop(values, offsets, shape):
    """A window of `values`, with zeros outside them."""
    margin = 100
    padded = np.pad(values, margin)
    return padded[tuple(slice(margin + at, margin + at + n) for at, n in zip(offsets, shape))]


def test_windows_are_clipped(device, rng):
    for element in [F32, F16, I8]:
        k = Kernel()
        x = numbers(rng, (21, 75))
        source = k.pointer(element.encode(x), element)
        shape, strides = [k.argument(21), k.argument(75)], [k.argument(75), 1]
        for offsets, sizes in [
            ((0, 0), SHAPE),
            ((10, 30), SHAPE),
            ((-3, -5), SHAPE),
            ((2, 1), (5, 33)),
            ((21, 0), SHAPE),
            ((0, -64), SHAPE),
            ((1, 1), (0, 64)),
        ]:
            at, extents = [k.argument(n) for n in offsets], [k.argument(n) for n in sizes]
            tile = k.tile(SHAPE, element)
            k.op("tload", [k.window(source, element, shape, strides, at, extents)], tile)
            k.expect(tile, crop(crop(x, offsets, sizes), (0, 0), SHAPE), f"load at {offsets}")
            inside = crop(np.ones(sizes, bool), [-n for n in offsets], x.shape)
            expected = np.where(inside, x, untouched(x.shape, element))
            target = k.output(expected, element, f"store at {offsets}")
            k.op("tstore", [tile], k.window(target, element, shape, strides, at, extents))
        k.check(device)


def test_strides(device, rng):
    k = Kernel()
    x = numbers(rng, (70, 130))
    source = k.pointer(F16.encode(x), F16)
    for strides, expected in [
        ((1, 130), x.T),
        ((260, 2), x[::2, ::2]),
        ((0, 1), np.tile(x[0], (16, 1))),
        ((k.argument(130), k.argument(2)), x[:, ::2]),
    ]:
        tile = k.op("tload", [k.window(source, F16, SHAPE, strides)], k.tile(SHAPE, F16))
        k.expect(tile, expected[:16, :64], f"strides {strides}")
    k.op("tstore", [tile], k.window(k.output(x[:16, :128:2].T, F16), F16, SHAPE, (1, 16)))
    k.check(device)


def test_ranks(device, rng):
    k = Kernel()
    x = numbers(rng, (3, 5, 40))
    source = k.pointer(F32.encode(x), F32)
    flat = x.reshape(-1)
    for shape, offsets, sizes, tile_shape, expected in [
        ([600], [570], [64], (1, 64), crop(flat, [570], [64])[None]),
        ([600], [590], [16], (16, 1), crop(flat, [590], [16])[:, None]),
        ([3, 5, 40], [1, 0, 8], [1, 8, 32], (8, 32), crop(x[1], (0, 8), (8, 32))),
        ([3, 5, 40], [1, 2, 0], [4, 4, 64], SHAPE, crop(x, (1, 2, 0), (4, 4, 64)).reshape(SHAPE)),
        ([1, 1, 1, 15, 40], [0, 0, 0, 3, 0], [1, 1, 1, 8, 40], (8, 40), x.reshape(15, 40)[3:11]),
    ]:
        window = k.window(source, F32, shape, None, offsets, sizes)
        k.expect(k.op("tload", [window], k.tile(tile_shape)), expected, f"sizes {sizes}")
    k.check(device)


def test_addptr_and_castptr(device, rng):
    k = Kernel()
    x = numbers(rng, (20, 64))
    pointer = k.pointer(I32.encode(x), I32)
    moved = k.define(f"pto.addptr {pointer}, {k.argument(192)} : <i32> -> <i32>", pointer.type)
    halves = k.define(f"pto.castptr {moved} : {moved.type} -> !pto.ptr<i16>", "!pto.ptr<i16>")
    tile = k.op("tload", [k.window(halves, I16, (16, 128))], k.tile((16, 128), I16))
    k.expect(tile, I32.encode(x[3:19]).view(np.int16))
    k.check(device)


def test_pointers_to_odd_bytes(device, rng):
    k = Kernel()
    x = numbers(rng, 16 * 64 + 3)
    pointer = k.pointer(I8.encode(x), I8)
    moved = k.define(f"pto.addptr {pointer}, {k.index(3)} : {pointer.type}", pointer.type)
    cast = k.define(f"pto.castptr {moved} : {moved.type} -> !pto.ptr<ui8>", "!pto.ptr<ui8>")
    for source, element in [(moved, I8), (cast, U8)]:
        tile = k.op("tload", [k.window(source, element, SHAPE)], k.tile(SHAPE, element, "mat"))
        k.expect(tile, x[3:].reshape(SHAPE))
    k.check(device)


def test_four_bit_elements_count_nibbles(device, rng):
    k = Kernel()
    x = F4.decode(rng.integers(0, 256, (16, 64), dtype=np.uint8))
    window = k.window(k.pointer(F4.encode(x), F4), F4, x.shape, None, (0, 32), SHAPE)
    pairs = k.reshape(k.op("tload", [window], k.tile(SHAPE, F4)), (16, 32), U8)
    k.expect(pairs, F4.encode(x[:, 32:96]))
    k.check(device)


def test_subviews(device, rng):
    for extra in ["", "blayout=col_major"]:
        k = Kernel()
        x = numbers(rng, SHAPE)
        tile = k.load(x, extra=extra)
        left, right = k.subview(tile, (0, 0), (16, 32)), k.subview(tile, (0, 32), (16, 32))
        k.op("tadd", [left, right], right)
        x[:, 32:] += x[:, :32]
        inner = k.subview(right, (k.argument(3), k.argument(5)), (8, 16))
        k.op("tneg", [k.subview(tile, (4, 30), (8, 16))], inner)
        x[3:11, 37:53] = -x[4:12, 30:46]
        k.expect(tile, x)
        k.check(device)


def test_run_time_valid_shapes(device, rng):
    k = Kernel()
    x = numbers(rng, SHAPE)
    unknown = (None, None)
    tile = k.load(x, valid=(k.argument(11), k.argument(40)))
    k.expect(k.subview(tile, (8, 32), (8, 32), unknown), x[8:11, 32:40], "clamped")
    k.expect(k.subview(tile, (12, 0), (4, 32), unknown), x[:0, :0], "empty")
    k.expect(k.subview(tile, (0, 8), (8, 32), unknown, (2, k.argument(3))), x[:2, 8:11], "stated")
    k.expect(k.load(x, valid=(k.argument(99), k.argument(-1))), x[:, :0], "out of range")
    before = k.subview(tile, (0, 0), SHAPE, unknown)
    k.emit(f"pto.set_validshape {tile}, {k.index(4)}, {k.argument(9)} : {tile.type}")
    k.expect(tile, x[:4, :9], "after set_validshape")
    k.expect(before, x[:11, :40], "another handle")
    k.check(device)


def test_a_reshape_to_a_type_as_wide_stays_in_registers(device, rng):
    for element, integer in [(F32, I32), (BF16, I16)]:
        k = Kernel()
        x = rng.integers(-8, 9, SHAPE)
        tile = k.load(x, element)
        bits = k.reshape(tile, SHAPE, integer)
        with k.loop(k.argument(3)):
            k.op("txors", [bits, k.constant(integer.least, integer.scalar)], bits)
            k.op("tadd", [tile, tile], tile)
        k.expect(tile, -8 * x)
        k.expect(bits, element.encode(-8.0 * x).view(integer.dtype))
        result = k.check(device, counters=device == "emu")
        assert device == "sim" or not result.executed("ds_")


def test_reshapes(device, rng):
    k = Kernel()
    x, column = numbers(rng, SHAPE), numbers(rng, (16, 1))
    tile = k.load(x)
    k.expect(k.reshape(tile, (32, 32)), x.reshape(32, 32))
    k.expect(k.reshape(tile, (64, 16), extra="blayout=col_major"), x.T)
    k.expect(k.reshape(tile, (16, 128), U16), F32.encode(x).view(np.uint16))
    k.expect(k.reshape(k.subview(tile, (4, 0), (2, 64)), (1, 128)), x[4:6].reshape(1, 128))
    k.expect(k.op("treshape", [tile], k.tile((8, 128))), x.reshape(8, 128), "as a copy")
    tall = k.load(column, valid=(k.argument(11), 1), extra="blayout=col_major")
    flat = k.reshape(tall, (1, 16), valid=(1, None))
    k.op("tadd", [flat, flat], flat)
    k.expect(tall, 2 * column[:11], "written through a reshape")
    k.expect(flat, 2 * column[:11].T)
    k.check(device)


def test_addresses_alias(device, rng):
    k = Kernel()
    x, y = numbers(rng, SHAPE), numbers(rng, (8, 32))
    first = k.load(x, addr=0)
    k.load(y, addr=1024 + 128)
    x.reshape(-1)[288:544] = y.reshape(-1)
    k.expect(first, x)
    k.expect(k.tile((4, 128), U16, addr=512), F32.encode(x[2:6]).view(np.uint16))
    with k.loop(k.argument(3)):
        again = k.tile(SHAPE, addr=0)
        k.op("tadd", [again, again], again)
    k.expect(first, 8 * x, "contents stay across trips")
    k.check(device)


def test_rings(device, rng):
    k = Kernel()
    x = numbers(rng, (7 * 16, 64))
    source, total = k.pointer(F32.encode(x), F32), k.load(np.zeros(SHAPE))
    slot = k.ring(total, 3)
    with k.loop(k.argument(7)) as i:
        current = slot(k.arith("remui", i, 3))
        k.op(
            "tload",
            [k.window(source, F32, x.shape, None, (k.arith("muli", i, 16), 0), SHAPE)],
            current,
        )
        k.op("tadd", [total, current], total)
    k.expect(total, x.reshape(7, 16, 64).sum(axis=0))
    for index, trip in [(0, 6), (1, 4), (5, 5)]:
        k.expect(slot(index), x[16 * trip : 16 * trip + 16], f"slot {index}")
    k.check(device)


def test_moves(device, rng):
    k = Kernel()
    x = numbers(rng, SHAPE) + 1 / 128
    tile = k.load(x)
    k.expect(k.op("tmov", [tile], k.tile(SHAPE, extra="blayout=col_major")), x)
    k.expect(k.op("tmov", [tile], k.tile(SHAPE, BF16, "mat")), BF16.round(x))
    k.expect(k.load(x, space="mat"), x)
    k.expect(k.op("texpands", [k.constant(3, "f16")], k.tile(SHAPE, F16, "mat")), np.full(SHAPE, 3))
    k.check(device)


def test_extract_and_insert(device, rng):
    for element in [F32, F16]:
        k = Kernel()
        x, y = numbers(rng, (32, 128)), numbers(rng, (8, 32))
        whole = k.load(x, element)
        for row, col, index in [(8, 64, k.index), (3, 17, k.argument)]:
            at = [index(row), index(col)]
            part = k.op("textract", [whole, *at], k.tile(SHAPE, element))
            k.expect(part, x[row : row + 16, col : col + 64].copy())
            k.op("tinsert", [k.load(y, element, valid=(5, 30)), *at], whole)
            x[row : row + 5, col : col + 30] = y[:5, :30]
        k.expect(whole, x)
        k.check(device)


def test_transpose(device, rng):
    for element, shape in [(F32, SHAPE), (F16, (48, 16)), (I8, (32, 32))]:
        k = Kernel()
        x = numbers(rng, shape)
        tile = k.load(x, element)
        k.expect(k.op("ttrans", [tile], k.tile(shape[::-1], element)), x.T)
        part = k.tile(shape[::-1], element, valid=(k.argument(7), k.argument(9)))
        k.expect(k.op("ttrans", [tile, k.tile(shape, element)], part), x.T[:7, :9])
        if shape == shape[::-1]:
            k.expect(k.op("ttrans", [tile], tile), x.T, "in place")
        k.check(device)


def test_gather(device, rng):
    for element in [F32, F16]:
        k = Kernel()
        x = numbers(rng, SHAPE)
        tile = k.load(x, element)
        for pattern, phase, period in [
            ("P0101", 0, 2),
            ("P1010", 1, 2),
            ("P0001", 0, 4),
            ("P0010", 1, 4),
            ("P0100", 2, 4),
            ("P1000", 3, 4),
            ("P1111", 0, 1),
        ]:
            result = k.tile((16, 64 // period), element)
            k.op("tgather", [tile], result, f"maskPattern = #pto.mask_pattern<{pattern}>")
            k.expect(result, x[:, phase::period], pattern)
        half = k.subview(tile, (0, 32), (16, 32))
        k.op("tgather", [tile], half, "maskPattern = #pto.mask_pattern<P1010>")
        k.expect(tile, np.hstack([x[:, :32], x[:, 1::2]]), "into its own half")
        k.check(device)


def test_fill_pad(device, rng):
    for element, pads in [
        (F32, [0, 0, np.inf, -np.inf]),
        (F16, [0, 0, np.inf, -np.inf]),
        (I16, [0, 0, 32767, -32768]),
        (U8, [0, 0, 255, 0]),
    ]:
        k = Kernel()
        x = numbers(rng, SHAPE)
        tile = k.load(x, element, valid=(k.argument(11), k.argument(37)))
        for pad, value in enumerate(pads):
            expected = np.full(SHAPE, value, float)
            expected[:11, :37] = x[:11, :37]
            k.expect(k.op("tfillpad", [tile], k.tile(SHAPE, element, extra=f"pad={pad}")), expected)
        k.check(device)


def test_counting(device, rng):
    k = Kernel()
    start = k.argument(1000, "i32")
    k.expect(k.op("tci", [start], k.tile((1, 256), I32)), 1000 + np.arange(256)[None])
    part = k.tile(SHAPE, I16, valid=(3, k.argument(10)))
    k.op("tci", [start, k.tile(SHAPE)], part, "descending = true")
    k.expect(part, 1000 - np.arange(30).reshape(3, 10))
    k.check(device)


def test_single_elements(device, rng):
    for element, extra, order in [(F32, "", "C"), (F16, "blayout=col_major", "F"), (I8, "", "C")]:
        k = Kernel()
        x, y = numbers(rng, SHAPE), numbers(rng, 10)
        tile, scalar = k.load(x, element, extra=extra), element.scalar
        got = k.define(
            f"pto.tgetval ins({tile}, {k.argument(77)} : {tile.type}, index) outs : {scalar}",
            scalar,
        )
        expected = untouched(10, element)
        expected[4] = x.flatten(order)[77]
        target, source = k.output(expected, element), k.pointer(element.encode(y), element)
        k.emit(f"pto.store_scalar {got}, {target}[{k.index(4)}] : {target.type}, {scalar}")
        loaded = k.define(
            f"pto.load_scalar {source}[{k.argument(7)}] : {source.type} -> {scalar}", scalar
        )
        k.op("tsetval", [k.argument(130), loaded], tile)
        x[np.unravel_index(130, SHAPE, order)] = y[7]
        k.expect(k.op("tmaxs", [tile, got], tile), np.maximum(x, expected[4]))
        k.check(device)


def test_store_then_load(device, rng):
    k = Kernel()
    x = numbers(rng, (64, 64))
    middle = k.output(x, F32)
    k.op("tstore", [k.load(x)], k.window(middle, F32, x.shape))
    k.expect(k.op("tload", [k.window(middle, F32, x.shape, (1, 64))], k.tile(x.shape)), x.T)
    k.check(device)


def test_subset_at_run_time_has_either_type(device, rng):
    k = Kernel()
    x = numbers(rng, SHAPE)
    tile, at = k.load(x), f"{k.argument(3)}, {k.argument(21)}"
    part = k.define(f"pto.subset {tile}[{at}] sizes [8, 32] : {tile.type}", None)
    for valid in [None, (8, None), (None, 32), (None, None)]:
        named = Tile(part.name, tile_type("vec", (8, 32), F32, valid), "vec", (8, 32), F32)
        k.expect(named, x[3:11, 21:53], f"as {valid}")
    k.expect(k.subview(named, (1, 2), (4, 8), (None, None)), x[4:8, 23:31], "its subview")
    k.check(device)


main(globals())
