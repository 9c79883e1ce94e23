# RUN: %python %s sim
# RUN: %python %s emu
"""Gathers, scatters, concatenation and sorts against numpy."""

import re

import numpy as np
import reference
from formats import BF16, F16, F32, I8, I16, I32, U16, U32, Integer
from harness import ToolError, main
from kernel import Kernel

I64 = Integer("i64", np.int64)
COLUMN_MAJOR = "blayout=col_major"


def numbers(rng, shape):
    """Exact in every type."""
    return rng.integers(1, 100, shape)


def indices(rng, shape, size):
    """They include the first element and the last."""
    at = rng.integers(0, size, shape)
    at.flat[0], at.flat[-1] = 0, size - 1
    return at


def fault(k, device):
    try:
        k.run(device)
    except ToolError as error:
        assert error.status == 1
        return error.stderr
    raise AssertionError("the run has no fault")


def test_gather(device, rng):
    for flags in [[], ["--chip=gfx942", "--waves=4"]]:
        k = Kernel()
        for element, index, table, shape, extra in [
            (F32, I32, (5, 40), (16, 64), ""),
            (F16, I16, (1, 1000), (3, 50), ""),
            (I8, U32, (24, 32), (1, 300), COLUMN_MAJOR),
            (I64, I64, (40, 1), (7, 9), COLUMN_MAJOR),
            (I8, U16, (1, 40000), (1, 1), ""),
        ]:
            x = numbers(rng, table)
            at = indices(rng, shape, x.size)
            inputs = [k.load(x, element, extra=extra), k.load(at, index)]
            k.expect(k.op("tgather", inputs, k.tile(shape, element)), x.ravel()[at])
        k.check(device, *flags * (device == "emu"))


def test_gather_with_aliases_and_valid_regions(device, rng):
    k = Kernel()
    x, at = numbers(rng, (16, 64)), indices(rng, (16, 64), 6 * 20)
    table, places = k.load(x, I32), k.load(at, I32)
    part = k.subview(table, (k.argument(3), k.argument(17)), (6, 20))
    result = k.tile((16, 64), I32, valid=(k.argument(11), k.argument(37)))
    k.op("tgather", [part, places, k.tile((16, 64), I32)], result)
    k.expect(result, x[3:9, 17:37].ravel()[at[:11, :37]], "from a subview")
    ragged = k.load(x, I32, valid=(2, k.argument(60)))
    inside = at // 60 * 64 + at % 60
    picked = k.op("tgather", [ragged, k.load(inside, I32)], k.tile(x.shape, I32))
    k.expect(picked, x.ravel()[inside], "rows count their full width")
    k.op("tadd", [table, table], table)
    k.expect(k.op("tgather", [table, places], table), 2 * x.ravel()[at], "in place")
    k.check(device)


def test_gather_in_a_loop(device, rng):
    for noalias in [False, True]:
        k = Kernel()
        k.noalias = noalias
        x, at = numbers(rng, (5, 2048)), indices(rng, (1, 512), 2048)
        source, target = k.pointer(F16.encode(x), F16), k.output(x[:, at[0]], F16)
        places, row, picked = k.load(at, I32), k.tile((1, 2048), F16), k.tile(at.shape, F16)
        with k.loop(k.argument(5)) as i:
            k.op("tload", [k.window(source, F16, x.shape, None, (i, 0), (1, 2048))], row)
            k.op("tgather", [row, places], picked)
            k.op("tstore", [picked], k.window(target, F16, (5, 512), None, (i, 0), at.shape))
        k.check(device)


def test_gather_from_a_table_that_no_lds_holds(device, rng):
    size = 114688
    x = rng.integers(-2000, 2000, (3, size))
    for chip, addr, valid in [("gfx950", None, size), ("gfx942", 0, 100001), ("gfx950", 64, 99)]:
        k = Kernel()
        at = indices(rng, (2, 700), valid)
        source, target = k.pointer(F16.encode(x), F16), k.output(x[:, at].reshape(6, 700), F16)
        columns = size if valid == size else k.argument(valid)
        row, places = k.tile((1, size), F16, valid=(1, columns), addr=addr), k.load(at, I32)
        with k.loop(k.argument(3)) as i:
            k.op("tload", [k.window(source, F16, x.shape, None, (i, 0), (1, size))], row)
            picked = k.op("tgather", [row, places], k.tile(at.shape, F16))
            window = k.window(target, F16, (6, 700), None, (k.arith("muli", i, 2), 0), at.shape)
            k.op("tstore", [picked], window)
        k.check(device, f"--chip={chip}")


def test_large_table_is_clipped_by_its_view(device, rng):
    x, shape = numbers(rng, (290, 310)), (300, 301)
    at = indices(rng, (4, 128), 300 * 301)
    for offsets, stride in [((-7, 20), 1), ((290, 0), 1), ((0, -3), 2)]:
        k = Kernel()
        view = x[:, ::stride]
        origin = [k.argument(n) for n in offsets]
        source = k.pointer(F32.encode(x), F32)
        window = k.window(source, F32, view.shape, (310, stride), origin, shape)
        table = k.op("tload", [window], k.tile(shape, addr=0))
        if stride == 2:
            table = k.reshape(table, (1, 300 * 301))
        loaded = np.pad(view, 400)[400 + offsets[0] :, 400 + offsets[1] :][:300, :301]
        k.expect(k.op("tgather", [table, k.load(at, I32)], k.tile(at.shape)), loaded.ravel()[at])
        k.check(device)


def test_too_many_indices_are_refused_at_their_line(device, rng):
    k = Kernel()
    x = numbers(rng, (1, 100000))
    k.expect(k.op("tgather", [k.load(x, F16), k.load(x, I32)], k.tile(x.shape, F16)), x[0, x])
    if device == "sim":
        k.check(device)
    else:
        assert re.search(r"mlir:\d+:\d+: error: a 1x100000 tile does not fit", fault(k, device))


def test_scatter(device, rng):
    for flags in [[], ["--chip=gfx942", "--waves=4"]]:
        k = Kernel()
        for element, index, table, shape, extra in [
            (F32, I32, (40, 40), (16, 64), ""),
            (F16, I16, (1, 1000), (3, 50), ""),
            (I8, U16, (24, 32), (1, 300), COLUMN_MAJOR),
            (I64, I64, (40, 1), (3, 9), COLUMN_MAJOR),
        ]:
            expected = numbers(rng, table)
            target = k.load(expected, element, extra=extra)
            for valid in [shape, (1, 7)]:
                x = -numbers(rng, shape)
                at = rng.permutation(expected.size)[: x.size].reshape(shape)
                values = k.load(x, element, valid=[k.argument(n) for n in valid])
                k.op("tscatter", [values, k.load(at, index)], target)
                expected.flat[at[: valid[0], : valid[1]]] = x[: valid[0], : valid[1]]
            k.expect(target, expected)
        k.check(device, *flags * (device == "emu"))


def test_scatter_in_place_and_into_a_subview(device, rng):
    k = Kernel()
    x, y = numbers(rng, (8, 32)), -numbers(rng, (2, 16))
    order, at = rng.permutation(256).reshape(8, 32), rng.permutation(60)[:32].reshape(2, 16)
    tile = k.load(x)
    k.op("tscatter", [tile, k.load(order, I32)], tile)
    x.flat[order] = x.copy()
    k.op("tscatter", [k.load(y), k.load(at, I32)], k.subview(tile, (2, k.argument(5)), (6, 10)))
    x[2 + at // 10, 5 + at % 10] = y
    k.expect(k.op("tneg", [tile], tile), -x)
    k.check(device)


def test_one_of_equal_indices_wins(device, rng):
    k = Kernel()
    x, at = np.arange(4096).reshape(16, 256), rng.integers(0, 32, (16, 256))
    table = k.op("tscatter", [k.load(x, I32), k.load(at, I32)], k.tile((1, 32), I32))
    k.expect(table, np.zeros((1, 32)))
    winners = k.run(device, *["--waves=8"] * (device == "emu"))[-1][0]
    assert np.array_equal(at.ravel()[winners], np.arange(32))


def test_bad_indices(device, rng):
    bad = [-1, 128, 2**31 - 1, -(2**31), 2**30, 255]
    x, at = numbers(rng, (3, 128)), rng.permutation(128)[None, :64]
    at[0, 5 : 5 + len(bad)] = bad
    good = (at >= 0) & (at < 128)

    k = Kernel()
    tile = k.load(x)
    k.op("tscatter", [k.load(-x[:1, :64]), k.load(at, I32)], k.subview(tile, (1, 0), (1, 128)))
    expected = x.copy()
    expected[1, at[good]] = -x[:1, :64][good]
    k.expect(tile, expected)
    if device == "sim":
        assert "index -1 at [0, 5], outside a tile of 128 elements" in fault(k, device)
    else:
        k.check(device)

    for table in [x[:1], numbers(rng, (1, 100000))]:
        k = Kernel()
        k.expect(k.op("tgather", [k.load(table), k.load(at, I32)], k.tile(at.shape)), at)
        if device == "sim":
            assert "'pto.tgather.index' has the index -1 at [0, 5]" in fault(k, device)
        else:
            assert np.array_equal(k.run(device)[-1][good], table[0, at[good]])


def test_concatenation(device, rng):
    for element in [F32, I8]:
        k = Kernel()
        x, y, old = numbers(rng, (5, 40)), numbers(rng, (5, 24)), -numbers(rng, (5, 64))
        both = k.op("tconcat", [k.load(x, element), k.load(y, element)], k.tile((5, 64), element))
        k.expect(both, np.hstack([x, y]))
        for left, right, width in [(13, 7, 64), (0, 24, 64), (40, 24, 51), (40, 0, 9)]:
            *inputs, result = (
                k.load(values, element, valid=(5, k.argument(columns)))
                for values, columns in [(x, left), (y, right), (old, width)]
            )
            k.op("tconcat", inputs, result)
            expected = np.hstack([x[:, :left], y[:, :right], old[:, left + right :]])
            k.expect(result, expected[:, :width], f"{left} and {right} columns")
        halves = [k.subview(both, (0, 40), (5, 24)), k.subview(both, (0, 0), (5, 40))]
        k.expect(k.op("tconcat", halves, both), np.hstack([y, x]), "in place")
        k.check(device)


def scores(rng, shape, element):
    """With many ties, both zeros, infinities and NaN."""
    values = reference.sample(rng, shape, element)
    return np.where(rng.random(shape) < 0.5, np.round(values), values)


def records(x, tags, element, group):
    """The words of the records, sorted in groups."""
    order = np.hstack(
        [
            start + np.argsort(-x[:, start : start + group], axis=1, kind="stable")
            for start in range(0, x.shape[1], group)
        ]
    )
    words = [element.encode(x).view(f"u{element.bits // 8}"), np.broadcast_to(tags, x.shape)]
    return np.stack([np.take_along_axis(w, order, 1) for w in words], 2).reshape(len(x), -1)


def as_words(k, tile):
    return k.reshape(tile, (tile.shape[0], tile.shape[1] * tile.element.bits // 32), U32)


def test_sort(device, rng):
    for chip, element, shape, tag_rows, valid in [
        ("gfx950", F32, (1, 4096), 1, 4096),
        ("gfx942", F16, (3, 96), 3, 96),
        ("gfx950", BF16, (5, 64), 1, 41),
        ("gfx950", F32, (2, 40), 2, 40),
    ]:
        k = Kernel()
        x, tags = scores(rng, shape, element), rng.integers(0, 2**32, (tag_rows, shape[1]))
        columns = valid if valid == shape[1] else k.argument(valid)
        inputs = [k.load(x, element, valid=(shape[0], columns)), k.load(tags, U32)]
        result = k.load(np.zeros((shape[0], shape[1] * 64 // element.bits)), element)
        k.op("tsort32", inputs + [k.tile(shape, element)] * (valid < shape[1]), result)
        expected = records(x[:, :valid], tags[:, :valid], element, 32)
        k.expect(as_words(k, result), np.pad(expected, [(0, 0), (0, 2 * (shape[1] - valid))]))
        k.check(device, f"--chip={chip}")


def test_merge(device, rng):
    for chip, element, shape, runs, is_constant in [
        ("gfx950", F32, (1, 2048), [32, 128, 512], True),
        ("gfx942", F16, (3, 512), [32, 128], True),
        ("gfx950", BF16, (2, 352), [32, 128, 512], False),
        ("gfx950", F32, (1, 768), [96], True),
    ]:
        k = Kernel()
        x, tags = scores(rng, shape, element), rng.integers(0, 2**32, shape)
        length = 64 // element.bits
        words = k.load(records(x, tags, element, runs[0]), U32)
        tile = k.reshape(words, (shape[0], shape[1] * length), element)
        for run in runs:
            elements = (k.constant if is_constant else k.argument)(run * length, "i32")
            merged = tile if run == 128 else k.tile(tile.shape, element)
            tile = k.op("tmrgsort", [tile, elements], merged)
            k.expect(as_words(k, tile), records(x, tags, element, 4 * run), f"runs of {run}")
        k.check(device, f"--chip={chip}")


def test_merge_of_bad_runs_stays_in_its_tile(device, rng):
    for length in [64, 0, -64, 2**31 - 1]:
        k = Kernel()
        x = numbers(rng, (3, 512))
        tile = k.load(x)
        middle = k.subview(tile, (1, 0), (1, 512))
        k.op("tmrgsort", [middle, k.argument(length, "i32")], middle)
        k.expect(tile, x)
        if device == "sim" and length != 64:
            assert f"positive multiple of 64, but has {length}" in fault(k, device)
        else:
            assert np.array_equal(k.run(device)[-1][::2], x[::2])


def test_top_k(device, rng):
    k = Kernel()
    x = rng.permutation(512)[None] - 200.5
    tags = k.op("tci", [k.constant(0, "i32")], k.tile(x.shape, U32))
    tile = k.op("tsort32", [k.load(x), tags], k.tile((1, 1024)))
    for length in [64, 256]:
        merged = k.op("tmrgsort", [tile, k.constant(length, "i32")], k.tile((1, 1024)))
        k.op("tmov", [merged], tile)
    best = k.subview(tile, (0, 0), (1, 32))
    words = k.op("tmov", [best], k.tile((1, 32), U32))
    order = np.argsort(-x)[:, :16]
    for source, pattern, expected in [(best, "P0101", x[0, order]), (words, "P1010", order)]:
        result = k.tile((1, 16), source.element)
        k.op("tgather", [source], result, f"maskPattern = #pto.mask_pattern<{pattern}>")
        k.expect(result, expected)
    k.check(device)


main(globals())
