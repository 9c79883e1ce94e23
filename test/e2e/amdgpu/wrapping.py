# RUN: %python %s emu
"""Integers wrap around as MLIR defines, in stored values, in offsets and in the bounds of loops."""

import numpy as np
from formats import F16, F32
from harness import main
from kernel import Kernel, Value


def apply(k, op, x, y):
    y = y if isinstance(y, Value) else k.constant(y, x.type)
    return k.define(f"arith.{op} {x}, {y} : {x.type}", x.type)


def cast(k, x, type):
    return k.define(f"arith.index_cast {x} : {x.type} to {type}", type)


def evaluate(device, build):
    k = Kernel()
    out = k.argument(np.full(1, -7, np.int64), "!pto.ptr<i64>")
    k.emit(f"pto.store_scalar {cast(k, build(k), 'i64')}, {out}[{k.index(0)}] : {out.type}, i64")
    return int(k.run(device)[0][0])


def test_a_product_wraps_before_it_is_divided(device, rng):
    for type, bits, factor in [("i32", 32, 10**9), ("i64", 64, 2 * 10**9)]:
        x = 5 if bits == 32 else 2**40 + 5

        def build(k):
            natural = apply(k, "andi", k.argument(x, type), 2 * x | x)
            return apply(k, "divui", cast(k, apply(k, "muli", natural, factor), "index"), 1000)

        assert evaluate(device, build) == x * factor % 2**bits // 1000


def test_a_narrow_cast_loses_its_bits(device, rng):
    for type, x, expected in [("i8", 300, 44), ("i32", 2**32 - 3, -3)]:
        assert (
            evaluate(device, lambda k: cast(k, cast(k, k.argument(x), type), "index")) == expected
        )


def test_loops_end_at_the_ends_of_their_type(device, rng):
    for type, *bounds in [
        ("i8", -64, 64, 1),
        ("i32", 0, 2 * 10**9, 2**28),
        ("i64", -(2**63), 2**63 - 1, 2**61),
        ("index", 2**63 - 10, 2**63 - 1, 4),
    ]:
        for known in [(0, 1, 2), (0, 1), ()]:

            def build(k):
                start, end, step = (
                    (k.constant if i in known else k.argument)(n, type)
                    for i, n in enumerate(bounds)
                )
                with k.region(
                    f"%count = scf.for %i = {start} to {end} step {step} "
                    f"iter_args(%n = {k.index(0)}) -> index : {type}"
                ):
                    k.emit(f"scf.yield {k.arith('addi', Value('%n', 'index'), 1)} : index")
                return Value("%count", "index")

            assert evaluate(device, build) == len(range(*bounds)), (type, known)


def test_a_pipelined_loop_follows_an_offset_that_wraps(device, rng):
    """The column runs to the top of i16, and then comes back as a negative number."""
    for start, end, step in [(0, 12, 1), (-15 * 10**8, 15 * 10**8, 25 * 10**7)]:
        k, x = Kernel(), rng.integers(-2, 3, (64, 2**15 + 512))
        source, total = k.pointer(F16.encode(x), F16), k.tile((64, 64), F32, "acc")
        zeros = [k.load(np.zeros((64, 64)), F16, space=space) for space in ["left", "right"]]
        k.op("tmatmul", zeros, total)
        first = k.argument(2**15 - 448, "i16")
        with k.region(
            f"scf.for %i = {k.argument(start, 'i32')} to {k.argument(end, 'i32')} step "
            f"{k.constant(step, 'i32')} iter_args(%at = {first}) -> i16 : i32"
        ):
            col = cast(k, Value("%at", "i16"), "index")
            windows = [
                k.window(source, F16, x.shape, None, (0, col), (64, 64)),
                k.window(source, F16, x.shape[::-1], (1, x.shape[1]), (col, 0), (64, 64)),
            ]
            for window, factor in zip(windows, zeros):
                k.op("tload", [window], factor)
            k.op("tmatmul.acc", [total, *zeros], total)
            k.emit(f"scf.yield {apply(k, 'addi', Value('%at', 'i16'), 64)} : i16")
        inside = x[:, 2**15 - 448 : 2**15]
        k.expect(total, inside @ inside.T)
        k.check(device)


main(globals())
