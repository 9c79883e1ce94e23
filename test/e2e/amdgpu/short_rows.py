# RUN: %python %s emu
"""Tiles that are sized for the longest row take about the time of the row that they get."""

from contextlib import nullcontext

import numpy as np
from formats import F16, F32
from harness import count_cycles, main
from kernel import Kernel, untouched

FORMS = ["valid", "view", "chunks"]


def center_rows(rng, form, cols, width, rows=8):
    """y = x - max(x), row by row. With `chunks` there is no maximum, and rows may be longer."""
    k, x = Kernel(), rng.integers(-99, 99, (rows, cols))
    source, target = k.pointer(F16.encode(x), F16), k.argument(None, "!pto.ptr<f16>")
    length = k.define(f"arith.index_cast {k.argument(cols, 'i32')} : i32 to index", "index")
    with k.loop(k.argument(rows)) as row:
        with k.loop(length, step=width) if form == "chunks" else nullcontext(0) as col:
            valid = k.arith("minui", k.arith("subi", length, col), width)

            def window(pointer):
                if form == "view":
                    return k.window(pointer, F16, (rows, length), (length, 1), (row, 0), (1, width))
                start = k.arith("addi", k.arith("muli", row, length), col)
                return k.window(pointer, F16, (rows * cols,), (1,), (start,), (valid,))

            narrow, wide = (k.tile((1, width), each, valid=(1, valid)) for each in (F16, F32))
            k.op("tcvt", [k.op("tload", [window(source)], narrow)], wide)
            if form == "chunks":
                k.op("tneg", [wide], wide)
            else:
                most = k.op("trowmax", [wide], k.tile((1, 1), extra="blayout=col_major"))
                k.op("trowexpandsub", [wide, most], wide)
            k.op("tstore", [k.op("tcvt", [wide], narrow)], window(target))
    y = -x if form == "chunks" else x - x.max(1, keepdims=True)
    k.output(np.concatenate([y.ravel(), untouched(8, F16)]), F16, pointer=target)
    return k


def test_each_version_takes_all_of_its_rows(device, rng):
    for form in FORMS:
        for cols in [1, 1024, 1025, 4096, 4097, 16384]:
            center_rows(rng, form, cols, 16384, rows=2).check(device)
    center_rows(rng, "chunks", 5000, 4096).check(device)


def test_short_rows_take_less_time(device, rng):
    for form in FORMS:
        for cols, ceiling in [(1000, 1.6), (4000, 1.3)]:
            fitting, widest = (
                center_rows(rng, form, cols, width).check(device, counters=True)
                for width in (-(-cols // 1024) * 1024, 16384)
            )
            ratio = widest.cycles / fitting.cycles
            assert ratio <= ceiling, (form, cols, ratio)


def subtract_sums(rng, cols, has_loops, rows=32, width=1024):
    """y = x - sum(x), in two passes along each row."""
    k, x = Kernel(), rng.integers(-9, 9, (rows, max(cols, 1)))
    source, target = k.pointer(F32.encode(x), F32), k.argument(None, "!pto.ptr<f32>")
    shape = k.argument(rows), k.argument(cols)

    def along_row():
        return k.loop(shape[1], step=width) if has_loops else nullcontext(0)

    with k.loop(shape[0]) as row:

        def window(pointer, col):
            return k.window(pointer, F32, shape, (shape[1], 1), (row, col), (1, width))

        sums, part = k.tile((1, width)), k.tile((1, width))
        k.op("texpands", [k.constant(0, "f32")], sums)
        with along_row() as col:
            k.op("tadd", [sums, k.op("tload", [window(source, col)], part)], sums)
        total = k.op("trowsum", [sums], k.tile((1, 1), extra="blayout=col_major"))
        with along_row() as col:
            k.op("trowexpandsub", [k.op("tload", [window(source, col)], part), total], part)
            k.op("tstore", [part], window(target, col))
    y = (x - x.sum(1, keepdims=True))[:, :cols]
    k.output(np.concatenate([y.ravel(), untouched(8, F32)]), F32, pointer=target)
    return k


def test_loops_along_a_row_take_any_length(device, rng):
    for cols in [0, 1, 1024, 1025, 3000]:
        subtract_sums(rng, cols, has_loops=True, rows=13).check(device)


def test_loops_of_one_trip_cost_next_to_nothing(device, rng):
    looping, plain = (
        count_cycles(subtract_sums(rng, 1000, has_loops), device) for has_loops in (True, False)
    )
    assert looping <= 1.03 * plain, (looping, plain)


main(globals())
