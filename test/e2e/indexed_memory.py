# RUN: %python %s sim
# RUN: %python %s emu
"""Gathers from GM, scatters to it, atomic stores and `row_dims`, against numpy."""

import numpy as np
from formats import BF16, F16, F32, I8, I16, I32
from harness import ToolError, main
from kernel import Kernel, untouched

ATOMIC = "atomic = #pto.atomic<add>"
EDGES = [-1, 2**31 - 1, -(2**31), 2**28]


def small(rng, *shape):
    return rng.integers(-8, 9, shape).astype(float)


def check(k, device, **options):
    for flags in [["--chip=gfx950"], ["--chip=gfx942", "--waves=2"]][: 1 + (device == "emu")]:
        k.check(device, *flags * (device == "emu"), **options)


def refuse(k, device, words, *flags, **options):
    try:
        k.run(device, *flags, **options)
    except ToolError as error:
        assert error.status == 1 and words in error.stderr, error
    else:
        raise AssertionError(f"no error about '{words}'")


def coordinates(indices, count, size, extent, offset=0, run=1):
    """For each position along the axis, its coordinate, or -1."""
    position = np.arange(count)
    found = offset + np.resize(indices, count)[position // run] * run + position % run
    exists = (position < min(size, len(indices) * run)) & (found >= 0) & (found < extent)
    return np.where(exists, found, -1)


def random_indices(rng, count, limit):
    indices = rng.integers(-1, limit + 2, count)
    indices[rng.integers(0, count, 2)] = rng.choice(EDGES, 2)
    return indices


def matrix_window(k, pointer, element, shape, by_columns, offsets, sizes):
    strides = [1, shape[0]] if by_columns else [shape[1], 1]
    strides = [s if s == 1 else k.argument(s) for s in strides]
    dynamic = [[k.argument(n) for n in numbers] for numbers in (shape, offsets, sizes)]
    return k.window(pointer, element, dynamic[0], strides, *dynamic[1:])


def test_gather_along_an_axis(device, rng):
    for element, space, shape, axis, by_columns, run, count in [
        (F16, "mat", (32, 64), 0, False, 1, 32),
        (F16, "mat", (64, 48), 1, True, 16, 3),
        (I8, "mat", (160, 48), 0, False, 3, 50),
        (F32, "vec", (9, 40), 0, False, 1, 9),
        (F32, "vec", (130, 1), 0, False, 1, 130),
        (I16, "vec", (5, 200), 1, False, 2, 100),
        (I8, "mat", (16, 32), 0, True, 4, 4),
    ]:
        k = Kernel()
        whole = [shape[0] + 7, shape[1] + 3]
        data = small(rng, *whole)
        pointer = k.pointer(element.encode(data.T if by_columns else data), element)
        indices = random_indices(rng, count, whole[axis] // run)
        at = k.load(indices[:, None] if count % 2 else indices[None], I32)
        for offset, cut in [(0, 0), (2, 3), (-1, 0)]:
            sizes = [max(n - cut, 1) for n in shape]
            window = matrix_window(k, pointer, element, whole, by_columns, [offset] * 2, sizes)
            tile = k.tile(shape, element, space)
            k.op("mgather", [window, at], tile, f"axis = {axis}, run = {run}")
            places = [
                (
                    coordinates(indices, n, size, extent, offset, run)
                    if dim == axis
                    else coordinates(np.arange(n), n, size, extent, offset)
                )
                for dim, (n, size, extent) in enumerate(zip(shape, sizes, whole))
            ]
            k.expect(tile, np.pad(data, (0, 1))[np.ix_(*places)], f"{shape} at {offset}")
        check(k, device)


def test_scatter_along_an_axis(device, rng):
    for element, shape, axis, by_columns, run, attributes in [
        (BF16, (32, 128), 0, False, 1, ""),
        (F32, (24, 33), 1, True, 4, ""),
        (I8, (3, 70), 1, False, 1, ""),
        (F32, (32, 64), 0, False, 1, ATOMIC),
        (F16, (16, 64), 0, False, 2, ATOMIC),
        (BF16, (8, 21), 0, False, 1, ATOMIC),
        (I32, (7, 40), 1, False, 1, ATOMIC),
    ]:
        k = Kernel()
        whole = [shape[0] + 6, shape[1] + 2]
        count = -(-shape[axis] // run)
        indices = random_indices(rng, count, whole[axis] // run)
        data = small(rng, *shape)
        if not attributes:
            # Whichever of equal indices wins, the result is the same.
            first = [list(indices).index(index) for index in indices]
            position = np.arange(shape[axis])
            source = np.take(first, position // run) * run + position % run
            data = np.take(data, source, axis)
        tile, at = k.load(data, element), k.load(indices[None], I32)
        for offset in [0, 3, -2]:
            start = small(rng, *whole)
            expected = np.pad(start, (0, 1))
            places = [
                (
                    coordinates(indices, n, n, extent, offset, run)
                    if dim == axis
                    else coordinates(np.arange(n), n, n, extent, offset)
                )
                for dim, (n, extent) in enumerate(zip(shape, whole))
            ]
            if attributes:
                np.add.at(expected, np.ix_(*places), data)
            else:
                expected[np.ix_(*places)] = data
            turn = np.transpose if by_columns else np.asarray
            pointer = k.output(turn(expected[:-1, :-1]), element, f"{shape} at {offset}")
            k.arguments[-1] = np.ascontiguousarray(element.encode(turn(start)))
            window = matrix_window(k, pointer, element, whole, by_columns, [offset] * 2, shape)
            attribute = ", ".join(filter(None, [f"axis = {axis}, run = {run}", attributes]))
            k.op("mscatter", [tile, at], window, attribute)
        k.noalias = True
        check(k, device)


def test_one_of_equal_indices_wins(device, rng):
    k, data = Kernel(), np.arange(64.0)[:, None].repeat(256, 1)
    tile, at = k.load(data), k.load(np.arange(64)[None] % 2, I32)
    pointer = k.output(np.zeros((2, 256)), F32)
    k.op("mscatter", [tile, at], k.window(pointer, F32, (2, 256), sizes=(64, 256)), "axis = 0")
    result = k.run(device)[2]
    assert np.isin(result[0], np.arange(0, 64, 2)).all() and (result[1] % 2 == 1).all()


def test_elements(device, rng):
    for element, whole, offsets, sizes in [
        (F32, (500,), (0,), (500,)),
        (I16, (9, 11), (-1, 2), (8, 12)),
        (I8, (3, 5, 7), (1, 0, 1), (2, 5, 5)),
    ]:
        k, data = Kernel(), small(rng, *whole)
        numbers = rng.permutation(np.arange(-2, max(np.prod(sizes), 210) + 2))[:210]
        numbers[:4] = EDGES
        places = np.unravel_index(numbers % np.prod(sizes), sizes) + np.array(offsets)[:, None]
        exists = (numbers >= 0) & (numbers < np.prod(sizes))
        exists &= ((places >= 0) & (places < np.array(whole)[:, None])).all(0)
        found = np.zeros(210)
        found[exists] = data[tuple(places[:, exists])]

        at = k.load(numbers.reshape(7, 30), I32)
        pointer = k.pointer(element.encode(data), element)
        window = k.window(pointer, element, whole, None, offsets, sizes)
        tile = k.op("mgather", [window, at], k.tile((7, 30), element))
        k.expect(tile, found.reshape(7, 30))
        expected = untouched(whole, element)
        expected[tuple(places[:, exists])] = found[exists]
        pointer = k.output(expected, element, "scattered")
        k.op("mscatter", [tile, at], k.window(pointer, element, whole, None, offsets, sizes))
        check(k, device)


def test_products_are_added_across_blocks(device, rng):
    for element, columns in [(F32, 64), (F16, 64), (BF16, 62), (F16, 61)]:
        k = Kernel()
        a, b = rng.integers(-1, 2, (32, 16)), rng.integers(-1, 2, (16, 64))
        left, right = k.load(a, F16, space="left"), k.load(b, F16, space="right")
        product = k.op("tmatmul", [left, right], k.tile((32, 64), F32, "acc"))
        start = small(rng, 30, columns)
        pointer = k.output(start + 3 * (a @ b)[:30, :columns], element)
        k.arguments[-1] = element.encode(start)
        window = matrix_window(k, pointer, element, (30, columns), False, [0, 0], [32, 64])
        k.op("tstore", [product], window, ATOMIC)
        check(k, device, grid=3)


def test_atomic_adds_need_no_order(device, rng):
    """One is on FIX and one on MTE3. A load of their sum does need an order."""
    for loads in [False, True]:
        k, ones = Kernel(), np.ones((16, 16))
        factors = [k.load(ones, F16, space=space) for space in ("left", "right")]
        product, tile = k.op("tmatmul", factors, k.tile((16, 16), F32, "acc")), k.load(ones)
        pointer = k.output(17 * ones, F32)
        k.arguments[-1] = np.zeros((16, 16), np.float32)
        window = k.window(pointer, F32, (16, 16))
        for source in (product, tile):
            k.op("tstore", [source], window, ATOMIC)
        if loads:
            k.op("tload", [window], k.tile((16, 16)))
            refuse(k, device, "[sync-race]", "--sync=manual", "--tile-order=implicit")
        else:
            k.check(device, "--sync=manual", "--tile-order=implicit")


def test_a_store_races_with_other_blocks_adds(device, rng):
    if device != "sim":
        return
    k = Kernel()
    tile, pointer = k.load(np.ones((1, 8))), k.output(np.zeros((1, 8)), F32)
    window = k.window(pointer, F32, (1, 8))
    with k.region(f"scf.if {k.compare('eq', k.launch_id('get_block_idx'), 0)}"):
        k.op("tstore", [tile], window)
    k.op("tstore", [tile], window, ATOMIC)
    refuse(k, device, "block-race", grid=2)


def test_modes(device, rng):
    types = {"f32": F32, "f16": F16, "bf16": BF16, "s32": I32, "s16": I16, "s8": I8}
    k = Kernel()
    for name, element in types.items():
        data = small(rng, 3, 20)
        tile = k.load(data, element)
        k.emit(f"pto.set_atomic_{name}")
        for mode, combine in dict(add=np.add, max=np.maximum, min=np.minimum, none=None).items():
            start = small(rng, 3, 20)
            expected = combine(combine(start, data), data) if combine else data
            pointer = k.output(expected, element, f"{mode} of {name}")
            k.arguments[-1] = element.encode(start)
            k.emit(f"pto.set_atomic_{mode}")
            k.op("tstore", [tile], k.window(pointer, element, (3, 20)))
    check(k, device, grid=2)


def test_a_mode_that_differs_by_path(device, rng):
    k, data = Kernel(), small(rng, 4, 16)
    tile, pointer = k.load(data), k.output(3 * data, F32)
    with k.loop(k.argument(3)):
        k.op("tstore", [tile], k.window(pointer, F32, (4, 16)))
        k.emit("pto.set_atomic_add")
    check(k, device)


def test_a_mode_for_another_type(device, rng):
    k = Kernel()
    k.emit("pto.set_atomic_f16")
    k.emit("pto.set_atomic_add")
    k.expect(k.load(np.ones((1, 8))), np.ones((1, 8)))
    refuse(k, device, "an atomic mode for")


def flatten(block, row_dims, shape):
    matrix = block.reshape(int(np.prod(block.shape[:row_dims])), -1)
    return np.pad(matrix, [(0, n) for n in shape])[: shape[0], : shape[1]]


def test_row_dims(device, rng):
    """`order` lists the dimensions from the outermost in memory."""
    for element, space, whole, order, row_dims, offsets, sizes, shape in [
        (I8, "mat", (6, 16, 5, 16), (2, 0, 3, 1), 2, (4, 0, 3, 0), (4, 16, 4, 16), (64, 64)),
        (I8, "vec", (2, 2, 4, 3, 2, 16), (3, 0, 2, 5, 1, 4), 3, (1,) + (0,) * 5, None, (16, 96)),
        (F16, "vec", (4, 3, 5, 6), (2, 0, 1, 3), 2, (-1, 0, 1, 0), (3, 3, 4, 6), (9, 24)),
        (F32, "vec", (4, 5, 3, 7), (0, 1, 2, 3), 2, (1, 1, -1, 2), (3, 3, 4, 6), (8, 21)),
        (F32, "mat", (3, 4, 8), (0, 1, 2), 1, (0, 0, 0), None, (3, 32)),
        (I16, "vec", (5, 6), (1, 0), 0, (0, 0), None, (2, 32)),
        (I16, "vec", (5, 6), (1, 0), 2, (0, 1), (5, 4), (20, 1)),
    ]:
        k, data, sizes = Kernel(), small(rng, *whole), sizes or whole
        stored = np.ascontiguousarray(data.transpose(order))
        strides = [stored.strides[order.index(dim)] // 8 for dim in range(len(whole))]
        region = tuple(slice(at + 1, at + 1 + n) for at, n in zip(offsets, sizes))
        margins = [(1, n) for n in sizes]
        pointer = k.pointer(element.encode(stored), element)
        window = k.window(pointer, element, whole, strides, offsets, sizes)
        tile = k.op("tload", [window], k.tile(shape, element, space), f"row_dims = {row_dims}")
        k.expect(tile, flatten(np.pad(data, margins)[region], row_dims, shape), str(whole))

        numbers = np.pad(np.arange(data.size).reshape(whole) + 1, margins)
        moved = np.isin(numbers, flatten(numbers[region], row_dims, shape))
        moved = moved[tuple(slice(1, 1 + n) for n in whole)]
        expected = np.where(moved, data, untouched(whole, element))
        pointer = k.output(expected.transpose(order), element, f"{whole} stored")
        window = k.window(pointer, element, whole, strides, offsets, sizes)
        k.op("tstore", [tile], window, f"row_dims = {row_dims}")
        check(k, device)


main(globals())
