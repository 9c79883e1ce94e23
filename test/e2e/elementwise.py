# RUN: %python %s sim
# RUN: %python %s emu
"""Elementwise tile ops, broadcasts, reductions, comparisons and conversions against numpy."""

import itertools

import numpy as np
import reference
from formats import (
    BF16,
    F8E4M3,
    F8E4M3FNUZ,
    F8E5M2,
    F16,
    F32,
    I8,
    I16,
    I32,
    ROUNDINGS,
    U8,
    U16,
    U32,
)
from harness import main
from kernel import Kernel

SHAPE = (16, 64)
ELEMENTS = [F32, F16, BF16, I32, I16, I8, U8, U32]
BROADCASTING = ["add", "sub", "mul", "div", "max", "min"]


def test_unary_and_binary(device, rng):
    for element in [*ELEMENTS, F8E4M3]:
        k = Kernel()
        values = [reference.sample(rng, SHAPE, element) for _ in range(2)]
        tiles = [k.load(x, element) for x in values]
        for name in reference.functions(element):
            count = 1 if name in reference.UNARY else 2
            result = k.op(f"t{name}", tiles[:count], k.tile(SHAPE, element))
            expected = reference.apply(name, element, *values[:count])
            k.expect(result, expected, name, **reference.tolerance(name, element))
        k.check(device)


def test_with_scalar(device, rng):
    for element, scalar_type, number in [
        (F32, "f32", -1.3),
        (F16, "f32", 0.1),
        (BF16, "bf16", 2.5),
        (I32, "i32", -3),
        (I16, "i32", 0x10005),
        (U8, "i8", 3),
        (I8, "i8", 0),
    ]:
        k = Kernel()
        x, y = reference.sample(rng, SHAPE, element), reference.narrow(number, element)
        tile, scalar = k.load(x, element), k.argument(number, scalar_type)
        for name in sorted(set(reference.functions(element)) - reference.UNARY):
            op = "tlrelu" if name == "prelu" else f"t{name}s"
            result = k.op(op, [tile, scalar], k.tile(SHAPE, element))
            k.expect(result, reference.apply(name, element, x, y), op)
        result = k.op("tdivs", [scalar, tile], k.tile(SHAPE, element))
        k.expect(result, reference.apply("div", element, y, x), "scalar / tile")
        k.expect(k.op("texpands", [scalar], k.tile(SHAPE, element)), np.full(SHAPE, y), "fill")
        k.check(device)


def test_broadcasts(device, rng):
    for element, shape in [(F32, SHAPE), (F16, (5, 48)), (I32, (130, 8))]:
        k = Kernel()
        x = reference.sample(rng, shape, element)
        tile = k.load(x, element)
        for prefix, line, extra in [
            ("trowexpand", (shape[0], 1), "blayout=col_major"),
            ("tcolexpand", (1, shape[1]), ""),
        ]:
            y = reference.sample(rng, line, element)
            other = k.load(y, element, extra=extra)
            k.expect(k.op(prefix, [other], k.tile(shape, element)), np.broadcast_to(y, shape))
            for name in BROADCASTING:
                result = k.op(prefix + name, [tile, other], k.tile(shape, element))
                k.expect(result, reference.apply(name, element, x, y), prefix + name)
        k.check(device)


def test_broadcast_takes_the_first_line_of_a_wider_tile(device, rng):
    k = Kernel()
    x, y = rng.integers(-9, 9, SHAPE), rng.integers(-9, 9, (16, 8))
    tile = k.load(x)
    k.expect(k.op("trowexpandadd", [tile, k.load(y)], k.tile(SHAPE)), x + y[:, :1])
    k.expect(k.op("tcolexpandsub", [tile, tile], tile), x - x[:1])
    k.check(device)


def test_reductions(device, rng):
    for element, shape, valid in [
        (F32, SHAPE, SHAPE),
        (F32, (8, 1024), (5, 777)),
        (F16, (128, 32), (100, 3)),
        (BF16, (3, 48), (3, 47)),
        (I32, SHAPE, (9, 33)),
        (U8, SHAPE, (1, 64)),
        (F32, SHAPE, (0, 7)),
        (I16, SHAPE, (7, 0)),
    ]:
        k = Kernel()
        rows, cols = (k.argument(n) for n in valid)
        scratch = k.tile(shape, element)
        for name in ["sum", "prod", "max", "min"]:
            # Sums and products of these are exact in any order.
            x = (
                rng.choice([1, -1, 2, 0.5], shape)
                if name == "prod"
                else rng.integers(-99, 0, shape)
            )
            if name == "prod":
                x = np.where(rng.random(shape) < 0.03, np.ceil(x), 1)
            x = reference.narrow(x if element.is_float else x.astype(int), element)
            if element.is_float and name == "max":
                x[0, 1] = np.nan
            tile = k.load(x, element, valid=(rows, cols))
            x = x[: valid[0], : valid[1]]
            column = k.tile((shape[0], 1), element, valid=(rows, 1), extra="blayout=col_major")
            k.op(f"trow{name}", [tile, scratch], column)
            k.expect(column, reference.reduce(name, element, x, 1), f"trow{name} of {valid}")
            row = k.op(f"tcol{name}", [tile], k.tile((1, shape[1]), element, valid=(1, cols)))
            k.expect(row, reference.reduce(name, element, x, 0), f"tcol{name} of {valid}")
        k.check(device)


def test_reduction_keeps_the_rest_of_its_destination(device, rng):
    k = Kernel()
    x, old = rng.integers(-9, 9, SHAPE), rng.integers(-9, 9, (16, 8))
    result = k.op("trowsum", [k.load(x)], k.load(old))
    k.expect(result, np.hstack([x.sum(axis=1, keepdims=True), old[:, 1:]]))
    k.check(device)


def test_compare_and_select(device, rng):
    for element, word, cols in [(F32, U8, 64), (F16, I8, 43), (I32, U32, 50), (U8, U16, 64)]:
        k = Kernel()
        x, y = (reference.sample(rng, SHAPE, element) for _ in range(2))
        tiles = [k.load(values, element, valid=(16, cols)) for values in (x, y)]
        x, y = x[:, :cols], y[:, :cols]
        one = k.constant(1, element.scalar)
        for mode, compare in reference.COMPARISONS.items():
            for op, operand, holds in [
                ("tcmp", tiles[1], compare(x, y)),
                ("tcmps", one, compare(x, 1)),
            ]:
                mask = k.tile((16, 256 // word.bits), word)
                k.op(op, [tiles[0], operand], mask, f"cmpMode = #pto<cmp {mode}>")
                bits = np.packbits(np.pad(holds, [(0, 0), (0, 256 - cols)]), 1, bitorder="little")
                k.expect(mask, word.decode(bits.view(word.dtype)), f"{op} {mode}")
                result = k.op("tsel", [mask, *tiles], k.tile(SHAPE, element, valid=(16, cols)))
                k.expect(result, np.where(holds, x, y), f"tsel after {op} {mode}")
        result = k.op("tsels", [mask, tiles[0], one], k.tile(SHAPE, element, valid=(16, cols)))
        k.expect(result, np.where(holds, x, 1), "tsels")
        k.check(device)


def test_triangles(device, rng):
    k = Kernel()
    rows, cols = np.indices((13, 50))
    diagonals = [-(2**63), -(2**32), -13, -12, -1, 0, 7, 49, 50, 2**32, 2**63 - 1]
    for diagonal, element in zip(diagonals, itertools.cycle([F32, U8, BF16, F8E4M3, I32])):
        operand = k.argument(diagonal, "i8" if abs(diagonal) < 128 else "i64")
        for attribute, holds in [("", np.less_equal), ("upper = true", np.greater_equal)]:
            tile = k.op("ttri", [operand], k.tile(SHAPE, element, valid=(13, 50)), attribute)
            k.expect(tile, holds(cols - rows, diagonal).astype(int), f"{diagonal} {attribute}")
    k.check(device)


def test_a_causal_mask_is_a_comparison_and_a_select(device, rng):
    x = rng.integers(-9, 9, (32, 64))
    visible = np.tri(32, 64, 5, dtype=bool)
    for element, mode, number, holds in [
        (F32, "ne", 0, visible),
        (F16, "lt", 0.5, ~visible),
        (I8, "eq", 1, visible),
        (I32, "ge", 0, True),
    ]:
        k = Kernel()
        ones = k.op("ttri", [k.argument(5, "i32")], k.tile(x.shape, element))
        operands = [ones, k.constant(number, element.scalar)]
        mask = k.op("tcmps", operands, k.tile((32, 8), U8), f"cmpMode = #pto<cmp {mode}>")
        scores, hidden = k.load(x), k.define("arith.constant 0xFF800000 : f32", "f32")
        k.expect(k.op("tsels", [mask, scores, hidden], scores), np.where(holds, x, -np.inf))
        result = k.check(device, "--waves=1", counters=device == "emu")
        if device == "emu":
            # A lane holds 32 elements. The rest is for addresses.
            assert sum(result.executed("v_").values()) <= 2 * 32 + 16 and not result.executed("ds_")


def test_default_conversions(device, rng):
    elements = [*ELEMENTS, U16, F8E4M3, F8E5M2]
    for source in elements:
        k = Kernel()
        x = reference.conversion_sample(rng, SHAPE, source)
        tile = k.load(x, source)
        for target in elements:
            result = k.op("tcvt", [tile], k.tile(SHAPE, target))
            k.expect(result, target.round(x), f"from {source}")
        k.check(device)


def test_every_byte_widens_exactly(device, rng):
    k = Kernel()
    for source, target in itertools.product([I8, U8, F8E4M3, F8E5M2], [F16, BF16]):
        codes = rng.permutation(np.arange(1024).astype(np.uint8)).reshape(16, 64)
        x = source.decode(codes.view(source.dtype))
        result = k.op("tcvt", [k.load(x, source)], k.tile(x.shape, target))
        k.expect(result, x, f"from {source}")
    k.check(device)


def test_rounding_and_saturation(device, rng):
    for source, target in [
        (F32, F16),
        (F32, BF16),
        (F32, F8E4M3),
        (F32, F8E5M2),
        (F32, F8E4M3FNUZ),
        (F32, I32),
        (F32, U8),
        (F16, I8),
        (BF16, F16),
        (I32, F32),
        (I32, F16),
        (I32, BF16),
        (U32, BF16),
        (I32, F8E4M3),
        (I32, I8),
        (I16, U8),
        (U32, I16),
    ]:
        k = Kernel()
        x = reference.conversion_sample(rng, SHAPE, source)
        tile = k.load(x, source)
        for mode, saturation in itertools.product(ROUNDINGS, ["ON", "OFF"]):
            attributes = (
                f"rmode = #pto<round_mode {mode}>, satmode = #pto<saturation_mode {saturation}>"
            )
            result = k.op("tcvt", [tile], k.tile(SHAPE, target), attributes)
            expected = target.round(x, mode, saturate=saturation == "ON")
            k.expect(result, expected, f"from {source}, {mode}, saturation {saturation}")
        k.check(device)


def test_rounding_next_to_ties_and_limits(device, rng):
    """Each is on, or one step from, a point at which a conversion changes its result."""
    points = [0.5, 1.5, 126.5, 127.5, 128.5, 255.5, 32767.5, 2**22 + 0.5, 2**23 + 1, 2**31, 2**32]
    points = np.array(points + [np.inf, np.nan, 0], np.float32)
    floats = np.concatenate([points, np.nextafter(points, 0), np.nextafter(points, np.inf)])
    ties = [(2**8 + odd) << shift for odd in (0, 1, 3) for shift in (15, 16, 17, 22)]
    integers = np.add.outer(ties + [65504, 65520, 2**31 - 257], [-256, -255, -1, 0, 1, 255, 256])
    for source, x, targets in [
        (F32, np.stack([floats, -floats], dtype=float), [I8, U8, I16, I32, U32]),
        (I32, np.concatenate([integers, -integers]), [F16, BF16]),
        (U32, np.concatenate([integers, 2**32 - integers]), [BF16]),
    ]:
        k = Kernel()
        tile = k.load(x, source)
        for target, mode in itertools.product(targets, ROUNDINGS):
            attribute = f"rmode = #pto<round_mode {mode}>"
            result = k.op("tcvt", [tile], k.tile(x.shape, target), attribute)
            k.expect(result, target.round(x, mode), f"from {source}, {mode}")
        k.check(device)


def test_tiles_of_odd_shapes(device, rng):
    for shape, element in [((3, 5), F32), ((1, 1), F16), ((7, 33), I8), ((100, 24), BF16)]:
        k = Kernel()
        x = rng.integers(-99, 99, shape)
        tile = k.load(x, element)
        k.expect(k.op("trowmax", [tile], k.tile((shape[0], 1), element)), x.max(1, keepdims=True))
        k.expect(k.op("tcolmin", [tile], k.tile((1, shape[1]), element)), x.min(0, keepdims=True))
        k.expect(k.op("ttrans", [tile], k.tile(shape[::-1], element)), x.T)
        k.check(device)


def test_only_the_valid_region_is_written(device, rng):
    k = Kernel()
    x, old = rng.integers(-9, 9, SHAPE), rng.integers(100, 200, SHAPE)
    source = k.load(x)
    for valid, extents in [((5, 33), (5, 33)), ((None, None), (k.argument(11), k.argument(7)))]:
        whole = k.load(old)
        part = k.subview(whole, (0, 0), SHAPE, valid, extents)
        k.op("tadd", [source, part], part)
        rows, cols = (5, 33) if valid[0] else (11, 7)
        expected = old.copy()
        expected[:rows, :cols] += x[:rows, :cols]
        k.expect(whole, expected)
    k.check(device)


def test_remainder(device, rng):
    for element, scalar_type, number in [
        (F32, "f32", -1.3),
        (F16, "f32", 2.5),
        (I32, "i32", -1),
        (I8, "i32", 7),
        (U16, "i32", 0),
        (U32, "i32", -3),
    ]:
        k = Kernel()
        x, y = (reference.sample(rng, (4, 64), element) for _ in range(2))
        if element is F32:
            x[0] = F32.round(x[0] * 10.0 ** rng.integers(-42, 37, 64))
        tile, divisor = k.load(x, element), reference.narrow(number, element)
        result = k.op("trem", [tile, k.load(y, element)], k.tile(x.shape, element))
        expected = reference.narrow(np.remainder(x, y), element)
        k.expect(result, expected, "trem")
        if element is F32:
            k.expect(k.op("trecip", [result], result), F32.round(1 / expected), "signs", rtol=1e-6)
        result = k.op("trems", [tile, k.argument(number, scalar_type)], k.tile(x.shape, element))
        k.expect(result, reference.narrow(np.remainder(x, divisor), element), "trems")
        k.check(device)


def test_exponential_of_a_difference(device, rng):
    k = Kernel()
    for source, target, shape in [(F32, F32, SHAPE), (F16, F16, (5, 48)), (BF16, F32, (9, 32))]:
        x = reference.sample(rng, shape, source)
        for op, line in [("trowexpandexpdif", (shape[0], 1)), ("tcolexpandexpdif", (1, shape[1]))]:
            y = reference.sample(rng, line, source)
            result = k.op(op, [k.load(x, source), k.load(y, source)], k.tile(shape, target))
            expected = reference.apply("exp", target, F32.round(x - y))
            k.expect(result, expected, op, **reference.tolerance("exp", target))
    k.check(device)


def test_partial_ops(device, rng):
    for element in [F32, I16]:
        k = Kernel()
        x, y = reference.sample(rng, SHAPE, element), reference.sample(rng, (8, 32), element)
        whole = k.load(x, element)
        for name, rows, cols in [("add", 8, 32), ("mul", 5, 19), ("max", 7, 9), ("min", 8, 1)]:
            part = k.load(y, element, valid=(k.argument(rows), k.argument(cols)))
            expected, both = x.copy(), np.s_[:rows, :cols]
            expected[both] = reference.apply(name, element, x[both], y[both])
            for inputs in [[whole, part], [part, whole]]:
                k.expect(k.op(f"tpart{name}", inputs, k.tile(SHAPE, element)), expected, name)
        k.check(device)


def test_positions_of_extremes(device, rng):
    for element, index, shape, valid in [
        (F32, I32, SHAPE, SHAPE),
        (F16, U32, (8, 1024), (5, 777)),
        (U8, I32, (130, 32), (100, 3)),
        (I32, U32, SHAPE, (7, 0)),
    ]:
        k = Kernel()
        x = reference.narrow(rng.integers(-20, 20, shape), element)
        if element.is_float:
            x[0], x[1, :2], x[2, 5:7], x[3] = 0, -0.0, np.nan, -np.inf
            x[0, 0] = -0.0
        rows, cols = (k.argument(n) for n in valid)
        tile, x = k.load(x, element, valid=(rows, cols)), x[: valid[0], : valid[1]]
        for name, find in [("argmax", np.argmax), ("argmin", np.argmin)]:
            column = k.tile((shape[0], 1), index, valid=(rows, 1), extra="blayout=col_major")
            k.op(f"trow{name}", [tile, k.tile(shape, element)], column)
            found = find(x, 1) if x.size else np.zeros(len(x))
            k.expect(column, found[:, None], f"trow{name}")
            row = k.op(f"tcol{name}", [tile], k.tile((1, shape[1]), index, valid=(1, cols)))
            k.expect(row, find(x, 0)[None], f"tcol{name}")
        k.check(device)


main(globals())
