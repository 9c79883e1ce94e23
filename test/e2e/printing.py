# RUN: %python %s sim
# RUN: %python %s emu
"""The simulator prints, and code for a GPU computes the same without."""

import re

import numpy as np
from formats import BF16, E8M0, F4, F4X2, F16, F32, I8, I32, U32
from harness import main
from kernel import Kernel


def check(k, device, expected, **options):
    """`expected` has no line numbers and no tile types."""
    k.check(device, **options)
    result = k.run(device, **options)
    printed = re.sub(r"line \d+, (.*) of !pto.tile_buf<.*>", r"\1", result.stdout)
    assert printed.rpartition("kernel: ran")[0] == (expected if device == "sim" else ""), printed
    assert ("is left out of code for a GPU" in result.stderr) == (device == "emu")


def test_tiles(device, rng):
    k = Kernel()
    expected = ""
    for element, space, values, text in [
        (F32, "vec", [[0.1, -0.0], [np.inf, 1e-45]], "2x2\n0.1 -0\ninf 1e-45"),
        (BF16, "mat", [[1.5, np.nan]], "1x2\n1.5 nan"),
        (I8, "vec", [[-128, 127]], "1x2\n-128 127"),
        (U32, "vec", [[2**32 - 1, 0]], "1x2\n4294967295 0"),
        (E8M0, "vec", [[0.25, 8]], "1x2\n0.25 8"),
        (F4X2, "vec", [[0xF1, 0x23]], "1x2\n0.5 -6 1.5 1"),
    ]:
        values = F32.round(values) if element is F32 else np.array(values)
        tile = k.load(values, element, space=space)
        k.emit(f"pto.tprint ins({tile} : {tile.type})")
        expected += f"block 0: {text}\n"
    nibbles = k.reshape(tile, (1, 4), F4)
    k.emit(f"pto.tprint ins({nibbles} : {nibbles.type})")

    a, b = rng.integers(-4, 5, (16, 32)), rng.integers(-4, 5, (32, 16))
    factors = [k.load(a, F16, space="left"), k.load(b, F16, space="right")]
    acc = k.op("tmatmul", factors, k.tile((16, 16), F32, "acc"))
    corner = k.subview(acc, (0, 0), (16, 16), (1, None), (1, k.argument(3)))
    k.emit(f"pto.tprint ins({corner} : {corner.type})")
    k.expect(acc, a @ b)
    row = " ".join(map(str, (a @ b)[0, :3]))
    check(k, device, f"{expected}block 0: 1x4\n0.5 -6 1.5 1\nblock 0: 1x3\n{row}\n")


def test_scalars(device, rng):
    k = Kernel()
    cases = [
        ("%d", -5, "i8", "-5"),
        ("%u", -5, "i8", "251"),
        ("%#06x", 255, "i32", "0x00ff"),
        ("%lld", -(2**40), "index", str(-(2**40))),
        ("%d", 1, "i1", "1"),
        ("100%% of %-5d%%s", 7, "i64", "100% of 7    %s"),
        ("%8.3f", 2.5, "f16", "   2.500"),
        ("%.17g", 0.1, "f64", "0.10000000000000001"),
        ("no value", 0, "i32", "no value"),
        ("\\1B[2J\\00\\t%d", 3, "i32", "?[2J?\t3"),
    ]
    for format, number, type, _ in cases:
        k.emit(f'pto.print ins("{format}\\n", {k.constant(number, type)} : {type})')
    k.expect(k.load(np.ones((1, 8))), np.ones((1, 8)))
    check(k, device, "".join(case[3] + "\n" for case in cases))


def test_order_is_that_of_blocks_and_then_of_the_program(device, rng):
    k = Kernel()
    block, tile = k.launch_id("get_block_idx"), k.tile((1, 2), I32)
    target = k.output(np.arange(40)[:, None] + [1, 2], I32)
    with k.loop(2) as i:
        k.op("tci", [k.arith("addi", block, i), k.tile((1, 8), I32)], tile)
        k.emit(f"pto.tprint ins({tile} : {tile.type})")
        k.emit(f'pto.print ins("trip %d\\n", {i} : index)')
    k.emit("pto.barrier <PIPE_ALL>")
    k.op("tstore", [tile], k.window(target, I32, (40, 2), None, (block, 0), (1, 2)))
    lines = [f"block {n}: 1x2\n{n + i} {n + i + 1}\ntrip {i}\n" for n in range(40) for i in (0, 1)]
    check(k, device, "".join(lines), grid=40)


main(globals())
