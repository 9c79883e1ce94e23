# RUN: %python %s sim
# RUN: %python %s emu
"""DMA copies and vector ops against numpy."""

import itertools

import numpy as np
import reference
from formats import BF16, F8E4M3, F16, F32, I8, I16, I32, U8, U16, U32
from harness import main
from kernel import Value, names, types, untouched
from vector_kernel import VectorKernel, lanes

ELEMENTS = [F32, F16, BF16, I32, I16, I8, U8]


def test_copies(device, rng):
    k = VectorKernel()
    x = rng.integers(0, 200, 6000)
    source = k.pointer(U8.encode(x), U8)
    for length, count, gm_step, ub_step in [
        (4096, 1, 0, 0),
        (77, 1, 0, 0),
        (64, 9, 600, 96),
        (33, 5, 35, 64),
        (0, 3, 64, 64),
        (64, 0, 64, 64),
        (256, 16, 260, 256),
        (6, 400, 10, 8),
    ]:
        for number in [int, lambda n: k.argument(n, "i64")]:
            staged, back = np.full(4096, 255), untouched(6000, U8)
            for i in range(count):
                run = x[i * gm_step :][:length]
                staged[i * ub_step :][:length] = back[i * gm_step :][:length] = run
            buffer = k.stage(np.full(4096, 255), U8)
            size, bursts, gm, ub = map(number, (length, count, gm_step, ub_step))
            k.copy("mte_gm_ub", source, buffer, size, bursts, gm, ub)
            k.expect_buffer(buffer, staged, U8, f"{count} bursts of {length} in")
            target = k.output(back, U8, f"{count} bursts of {length} out")
            k.copy("mte_ub_gm", buffer, target, size, bursts, ub, gm)
    k.check(device)


def test_arithmetic(device, rng):
    spellings = {"log": "ln", "recip": "rec"}
    for element in ELEMENTS:
        k = VectorKernel()
        values = [reference.sample(rng, lanes(element), element) for _ in range(2)]
        registers = [k.register(x, element) for x in values]
        mask, active = k.first(41, element), np.arange(lanes(element)) < 41
        scalar = k.argument(3, element.scalar)
        for name in reference.functions(element):
            count = 1 if name in reference.UNARY else 2
            op, tolerance = "v" + spellings.get(name, name), reference.tolerance(name, element)
            if name != "prelu":
                expected = reference.apply(name, element, *values[:count])
                result = k.vop(op, registers[:count], element)
                k.expect_register(result, expected, element, op, **tolerance)
                result = k.vop(op, [*registers[:count], mask], element)
                k.expect_register(result, np.where(active, expected, 0), element, op, **tolerance)
            if name in ["add", "sub", "mul", "max", "min", "shl", "shr", "prelu"]:
                op = "vlrelu" if name == "prelu" else op + "s"
                expected = np.where(active, reference.apply(name, element, values[0], 3), 0)
                result = k.vop(op, [registers[0], scalar, mask], element)
                k.expect_register(result, expected, element, op)
        k.check(device)


def test_masks(device, rng):
    for element in [F32, F16, I8]:
        k = VectorKernel()
        n, type = lanes(element), f"!pto.mask<b{element.bits}>"
        x = rng.integers(1, 100, n)
        value = k.register(x, element)
        masks = [(k.first(count, element), count) for count in [-5, 0, 1, n - 1, n + 9]]
        for pattern, count in [("ALL", n), ("ALLF", 0), ("H", n // 2), ("Q", n // 4), ("VL3", 3)]:
            masks.append(
                (k.define(f'pto.pset_b{element.bits} "PAT_{pattern}" : {type}', type), count)
            )
        total = k.argument(n + 7, "i32")
        k.emit(f"%head, %rest = pto.plt_b{element.bits} {total} : i32 -> !pto.mask, i32")
        masks.append((k.vop(f"plt_b{element.bits}", [Value("%rest", "i32")], "!pto.mask"), 7))
        for mask, count in masks:
            buffer = k.stage(-x, element)
            k.vsts(value, buffer, mask=mask)
            k.expect_buffer(
                buffer, np.where(np.arange(n) < count, x, -x), element, f"{count} lanes"
            )
        k.check(device)


def test_compare_and_select(device, rng):
    for element in [F32, BF16, I16, U8]:
        k = VectorKernel()
        n, type = lanes(element), f"!pto.mask<b{element.bits}>"
        x, y = (reference.sample(rng, n, element) for _ in range(2))
        a, b = k.register(x, element), k.register(y, element)
        for mode, compare in reference.COMPARISONS.items():
            mask = k.vop("vcmp", [a, b, k.first(50, element)], type, f', "{mode}"')
            expected = np.where(compare(x, y) & (np.arange(n) < 50), x, y)
            k.expect_register(k.vop("vsel", [a, b, mask], element), expected, element, mode)
            mask = k.vop("vcmps", [a, k.constant(1, element.scalar)], type, f', "{mode}"')
            buffer = k.stage(y, element)
            k.vsts(a, buffer, mask=mask)
            k.expect_buffer(buffer, np.where(compare(x, 1), x, y), element, f"store if {mode}")
        k.check(device)


def test_reductions_and_fills(device, rng):
    for element in ELEMENTS:
        k = VectorKernel()
        n = lanes(element)
        x = reference.narrow(rng.integers(-60, -1, n), element)
        value = k.register(x, element)
        for (op, name), count in itertools.product(
            [("vcadd", "sum"), ("vcmax", "max"), ("vcmin", "min")], [n, 37, 0]
        ):
            total = reference.reduce(name, element, x[:count], 0)
            result = k.vop(op, [value, k.first(count, element)], element)
            k.expect_register(result, np.pad(total, (0, n - 1)), element, f"{op} of {count}")
        k.expect_register(k.vop("vdup", [value], element), np.full(n, x[0]), element, "lane 0")
        scalar = k.argument(5, element.scalar)
        result = k.vop("vdup", [scalar, k.first(9, element)], element)
        k.expect_register(result, 5 * (np.arange(n) < 9), element, "vdup")
        for order, step in [("ASC", 1), ("DESC", -1)]:
            expected = reference.narrow(5 + step * np.arange(n), element)
            k.expect_register(
                k.vop("vci", [scalar], element, f', "{order}"'), expected, element, order
            )
        k.check(device)


def spread(values, factor, part=0):
    result = np.zeros(len(values) * factor, values.dtype)
    result[part::factor] = values
    return result


def test_load_distributions(device, rng):
    for element in [U8, U16, U32]:
        k = VectorKernel()
        n, width = lanes(element), f"_B{element.bits}"
        whole = rng.integers(1, 250, 3 * n)
        buffer, start = k.stage(whole, element), n // 2
        x, offset = whole[start:], k.argument(start)
        cases = {
            "NORM": x[:n],
            "BRC" + width: np.full(n, x[0]),
            "BRC_BLK": np.tile(x[: n // 8], 8),
            "UNPK" + width: spread(x[: n // 2], 2),
            "US" + width: np.repeat(x[: n // 2], 2),
            "DS" + width: x[: 2 * n : 2],
            "E2B" + width: np.repeat(x[:8], n // 8),
        }
        if element is U8:
            cases["UNPK4"] = spread(x[:64], 4)
        for dist, expected in cases.items():
            k.expect_register(k.vlds(buffer, element, offset, dist), expected, element, dist)
        result = k.vlds(buffer, element, 3, "BRC" + width)
        k.expect_register(result, np.full(n, whole[3]), element, "an unaligned element")
        k.check(device)


def test_store_distributions(device, rng):
    for element, dist, factor in [
        (U8, "1PT_B8", 256),
        (U16, "1PT_B16", 128),
        (U32, "1PT_B32", 64),
        (U16, "NORM_B16", 1),
        (U8, "PK_B16", 2),
        (U16, "PK_B32", 2),
        (U32, "PK_B64", 2),
        (U8, "PK4_B32", 4),
    ]:
        k = VectorKernel()
        n = lanes(element)
        x = rng.integers(1, 250, n)
        value = k.register(x, element)
        for count in [n, 21]:
            buffer, expected = k.stage(np.zeros(2 * n), element), np.zeros(2 * n)
            k.vsts(value, buffer, n // 8, k.first(count, element), dist)
            stored = x[:count:factor]
            expected[n // 8 :][: len(stored)] = stored
            k.expect_buffer(buffer, expected, element, f"{dist} of {count} lanes")
        k.check(device)


def test_post_increment(device, rng):
    k = VectorKernel()
    x = rng.integers(1, 100, 256)
    source, target = k.stage(x, F32), k.buffer(F32, 1024)
    ub, reg = source.type, "!pto.vreg<64xf32>"
    zero, one, trips = (k.constant(n, "i16") for n in (0, 1, 4))
    step = k.index(64)
    with k.region(
        f"%ends:2 = scf.for %i = {zero} to {trips} step {one} "
        f"iter_args(%from = {source}, %to = {target}) -> ({ub}, {ub}) : i16"
    ):
        k.emit(f"%v, %next_from = pto.vlds %from[{step}] : {ub} -> {reg}, {ub}")
        k.emit(f"%next_to = pto.vsts %v, %to[{step}] : {reg}, {ub} -> {ub}")
        k.emit(f"scf.yield %next_from, %next_to : {ub}, {ub}")
    k.expect_buffer(target, x, F32, "copied")
    k.check(device)


def test_conversions(device, rng):
    roundings = {
        "R": "CAST_RINT",
        "A": "ROUND",
        "F": "FLOOR",
        "C": "CEIL",
        "Z": "TRUNC",
        "O": "ODD",
    }
    for source, target in [
        (F32, F16),
        (F16, F32),
        (F32, BF16),
        (BF16, F32),
        (F32, I32),
        (I32, F32),
        (I32, I16),
        (I8, F16),
        (U8, I32),
        (F32, F8E4M3),
        (F16, I8),
    ]:
        k = VectorKernel()
        x = reference.conversion_sample(rng, lanes(source), source)
        value, mask = k.register(x, source), k.first(50, source)
        factor = max(source.bits, target.bits) // min(source.bits, target.bits)
        for i, (letter, mode) in enumerate(roundings.items()):
            part, saturate = i % factor, i % 3 == 0
            expected = np.where(np.arange(len(x)) < 50, target.round(x, mode, saturate), 0)
            narrows = target.bits < source.bits
            expected = spread(expected, factor, part) if narrows else expected[part::factor]
            attributes = f'rnd = "{letter}", sat = "{"SAT" if saturate else "NOSAT"}"'
            if factor > 1:
                attributes += f', part = "{["EVEN", "ODD"][part] if factor == 2 else f"P{part}"}"'
            result = k.vop("vcvt", [value, mask], target, f" {{{attributes}}}")
            k.expect_register(result, expected, target, f"from {source}, {attributes}")
        k.check(device)


def test_bitcast(device, rng):
    k = VectorKernel()
    x = rng.integers(0, 2**32, 64)
    result = k.vop("vbitcast", [k.register(x, U32)], U16)
    k.expect_register(result, U32.encode(x).view(np.uint16), U16, "halves")
    k.check(device)


def test_tiles_and_vectors_share_bytes(device, rng):
    k = VectorKernel()
    x = rng.integers(1, 100, (4, 64))
    placed, own = k.load(x, addr=0), k.load(x)
    k.emit("pto.tsync")
    by_address = k.buffer(F32, 1024)
    part = k.subview(own, (2, 0), (2, 64))
    by_handle = k.define(
        f"pto.tile_buf_addr {part} : {part.type} -> {by_address.type}", by_address.type
    )
    k.vsts(k.vop("vadd", [k.vlds(by_address, F32, 64), k.vlds(by_handle, F32)], F32), by_handle, 64)
    k.vsts(k.vlds(by_handle, F32), by_address)
    k.emit("pto.barrier <PIPE_ALL>")
    k.expect(own, np.vstack([x[:3], x[1] + x[2]]))
    k.expect(placed, np.vstack([x[2], x[1:]]))
    k.check(device)


def test_reads_at_the_end_of_a_tile(device, rng):
    """A register, and the pieces that a copy is made of, are longer than what is left."""
    k = VectorKernel()
    x = rng.integers(1, 100, (4, 64))
    tile, type = k.load(x), "!pto.ptr<f32, ub>"
    start = k.define(f"pto.tile_buf_addr {tile} : {tile.type} -> {type}", type)
    last = k.define(f"pto.addptr {start}, {k.argument(248)} : {type}", type)
    k.emit("pto.tsync")
    k.vsts(k.vop("vneg", [k.vlds(last, F32)], F32), last, mask=k.first(8, F32))
    k.copy("copy_ubuf_to_gm", last, k.output(-x[3, 56:], F32), k.argument(32, "i64"))
    k.check(device)


def test_buffers_spread_over_all_of_ub(device, rng):
    """Addresses reach 240 KiB, though few bytes are used."""
    k = VectorKernel()
    x = rng.integers(1, 100, 1000)
    k.next_address = 100 << 10
    source = k.stage(x, F32)
    k.next_address = 236 << 10
    target, count = k.buffer(F32), k.arith("minsi", k.argument(len(x)), 1024)
    with k.loop(count, step=64) as i:
        mask = k.vop("plt_b32", [k.arith("subi", count, i)], "!pto.mask<b32>")
        k.vsts(k.vop("vneg", [k.vlds(source, F32, i)], F32), target, i, mask)
    k.expect_buffer(target, -x, F32, "negated")
    k.check(device)


def test_counting_and_rounding_floats(device, rng):
    k = VectorKernel()
    counted = k.vop("vci", [k.argument(-130.0, "f32")], F8E4M3)
    k.expect_register(counted, F8E4M3.round(np.arange(256) - 128), F8E4M3, "vci")
    x = F32.round(rng.normal(0, 9, 64))
    buffer = k.buffer(F32)
    k.vsts(k.vop("vcvt", [k.register(x, F32)], F32, ' {rnd = "F"}'), buffer)
    k.emit('pto.mem_bar "VST_VLD"')
    k.expect_register(k.vlds(buffer, F32), np.floor(x), F32, "vcvt to its own type")
    k.check(device)


def two_results(k, text, element):
    type = f"!pto.vreg<{lanes(element)}x{element}>"
    k.count += 1
    k.emit(f"%pair{k.count}:2 = {text} -> {type}, {type}")
    return [Value(f"%pair{k.count}#{half}", type) for half in range(2)]


def test_paired_loads_and_stores(device, rng):
    for element, unit in [(F32, I32), (F16, I16), (I8, I8), (I32, I16)]:
        k = VectorKernel()
        count, skipped = 2 * lanes(element), 256 // element.bits
        x, old = rng.integers(1, 100, skipped + count), -rng.integers(1, 100, count)
        source = k.stage(x, element)
        load = f'pto.vldsx2 {source}[{k.argument(skipped)}] {{dist = "DINTLV_B{unit.bits}"}}'
        pair = two_results(k, f"{load} : {source.type}", element)
        units = element.encode(x[skipped:]).view(unit.dtype).reshape(-1, 2)
        for half, register in enumerate(pair):
            expected = element.decode(units[:, half].copy().view(element.dtype))
            k.expect_register(register, expected, element, f"half {half}")
        for masks, active in [([], lanes(unit)), ([k.first(21, unit)], 21)]:
            target = k.stage(old, element)
            k.emit(
                f"pto.vstsx2 {names(pair[::-1])}, {target}[{k.index(0)}]"
                + "".join(f", {mask}" for mask in masks)
                + f' {{dist = "INTLV_B{unit.bits}"}} : {types([*pair, target, *masks])}'
            )
            stored = element.encode(old)
            stored.view(unit.dtype)[: 2 * active] = units[:active, ::-1].ravel()
            k.expect_buffer(target, element.decode(stored), element, f"{active} pairs")
        k.check(device)


def test_interleaving(device, rng):
    for element in [F32, F16, I8]:
        k = VectorKernel()
        x = rng.integers(-100, 100, (2, lanes(element)))
        inputs = [k.register(row, element) for row in x]
        for op, expected in [("vdintlv", x.reshape(-1, 2).T), ("vintlv", x.T.reshape(2, -1))]:
            pair = two_results(k, f"pto.{op} {names(inputs)} : {types(inputs)}", element)
            for register, row in zip(pair, expected):
                k.expect_register(register, row, element, op)
        k.check(device)


main(globals())
