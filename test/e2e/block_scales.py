# RUN: %python %s sim
# RUN: %python %s emu
"""The ops of block-scaled formats against numpy, at the edges of every format."""

import formats
import numpy as np
from formats import BF16, E8M0, F4, F4X2, F8E4M3, F8E5M2, F16, F32, U8
from harness import main
from kernel import Kernel, names, types

NARROW = [F4, F8E4M3, F8E5M2]
WIDE = [F32, F16, BF16]


def chips(device):
    return ["--chip=gfx950", "--chip=gfx942"][: 1 + (device == "emu")]


def stored(narrow):
    """Tiles hold codes here, so that the sign of zero is compared too."""
    return F4X2 if narrow is F4 else formats.Integer(narrow.name, np.uint8)


def quantize(x, narrow):
    """The codes of the elements and the scales. A block that is not finite gets zeros."""
    blocks = x.reshape(len(x), -1, 32)
    amax = np.abs(blocks).max(2)
    is_finite = np.isfinite(amax)
    exponent = np.frexp(np.maximum(amax, 2.0**-200))[1] - np.frexp(narrow.largest)[1]
    exponent = np.maximum(exponent, -127)
    scaled = np.where(is_finite[..., None], np.ldexp(blocks, -exponent[..., None]), 0)
    codes = narrow.encode(narrow.round(scaled, saturate=True).reshape(x.shape))
    return codes, np.where(is_finite, exponent + 127, 255).astype(np.uint8)


def dequantize(codes, scales, narrow):
    return narrow.decode(codes) * np.repeat(E8M0.decode(scales), 32, 1)


def emit_quantize(k, source, narrow, shape=None, scale_type=E8M0, valid=(None, None)):
    rows, cols = shape or source.shape
    tiles = [
        k.tile((rows, cols * narrow.bits // 8), stored(narrow), valid=valid[0]),
        k.tile((rows, cols // 32), formats.Integer(scale_type.name, np.uint8), valid=valid[1]),
    ]
    k.emit(f"pto.tquant.mx ins({source} : {source.type}) outs({names(tiles)} : {types(tiles)})")
    return tiles


def expect_quantized(k, tiles, x, narrow):
    for tile, codes in zip(tiles, quantize(x, narrow)):
        k.expect(tile, codes, f"{x.shape} to {narrow}")


def random_blocks(rng, shape, wide):
    """Blocks of every size that `wide` has, from the subnormal to the largest."""
    least, most = wide.min_exponent - wide.mantissa_bits, np.frexp(wide.largest)[1]
    exponents = np.repeat(rng.integers(least, most, (shape[0], shape[1] // 32)), 32, 1)
    return wide.round(np.ldexp(rng.standard_normal(shape), exponents), saturate=True)


def test_quantize_rounds_and_saturates(device, rng):
    for wide in WIDE:
        k = Kernel()
        for narrow in NARROW:
            x = random_blocks(rng, (8, 256), wide)
            # Ties and their neighbours, in blocks whose scale is 1.
            sizes = narrow.values[np.isfinite(narrow.values) & ~np.signbit(narrow.values)]
            ties = rng.choice((sizes[1:] + sizes[:-1]) / 2, (3, 256)) * rng.choice([-1, 1], 256)
            x[:3] = wide.round(ties * (1 + np.array([[-1], [0], [1]]) / 2**wide.mantissa_bits))
            x[:3, ::32] = wide.round(-narrow.largest * 1.13, saturate=True)
            x[3, :32] = [0.0, -0.0] * 16
            x[3, 32:64] = np.arange(-16, 16) * 2.0 ** (wide.min_exponent - wide.mantissa_bits)
            x[3, 64:66] = wide.largest, -wide.largest
            expect_quantized(k, emit_quantize(k, k.load(x, wide), narrow), x, narrow)
        for chip in chips(device):
            k.check(device, chip)


def test_a_block_that_is_not_finite_gets_the_scale_nan(device, rng):
    k = Kernel()
    for wide, narrow in zip(WIDE, NARROW):
        x = random_blocks(rng, (4, 1024), wide)
        x[:3, ::33] = np.array([[np.nan], [np.inf], [-np.inf]])
        k.expect(emit_quantize(k, k.load(x, wide), narrow)[1], quantize(x, narrow)[1])
    for chip in chips(device):
        k.check(device, chip)


def test_quantize_in_any_shape(device, rng):
    k = Kernel()
    for index, shape in enumerate([(1, 32), (5, 96), (64, 32), (3, 1056), (48, 160)]):
        wide, narrow = WIDE[index % 3], NARROW[index % 2]
        x = random_blocks(rng, shape, wide)
        source = k.load(x, wide, extra="blayout=col_major" * (index == 2))
        expect_quantized(k, emit_quantize(k, source, narrow, scale_type=U8), x, narrow)
    for waves in [1, 4][: 1 + (device == "emu")]:
        k.check(device, f"--waves={waves}")


def test_columns_past_the_valid_region_count_as_zero(device, rng):
    k = Kernel()
    x = random_blocks(rng, (8, 128), BF16)
    x[:, 45:] = np.nan
    whole = k.load(x, BF16)
    x[:, 45:] = 0
    for extent in [int, k.argument]:
        valid = (8, extent(45))
        source = k.subview(whole, (0, 0), (8, 128), valid, valid)
        expect_quantized(k, emit_quantize(k, source, F4), x, F4)

    # Destinations may end early, or go on beyond the source.
    x = random_blocks(rng, (8, 64), F32)
    valid = [(k.argument(5), k.argument(9)), (k.argument(7), k.argument(3))]
    tiles = emit_quantize(k, k.load(x), F4, (8, 128), valid=valid)
    codes, scales = quantize(np.pad(x, [(0, 0), (0, 64)]), F4)
    k.expect(tiles[0], codes[:5, :9])
    k.expect(tiles[1], scales[:7, :3])
    k.check(device)


def test_quantize_a_product(device, rng):
    # In the last, waves split each block between them.
    for m, n, flags in [(32, 128, []), (64, 64, ["--mfma=32"]), (16, 64, ["--waves=4"])]:
        k = Kernel()
        a, b = rng.integers(-4, 5, (m, 32)), rng.integers(-4, 5, (32, n))
        factors = [k.load(a, F16, space="left"), k.load(b, F16, space="right")]
        x = k.op("tmov", [k.op("tmatmul", factors, k.tile((m, n), F32, "acc"))], k.tile((m, n)))
        expect_quantized(k, emit_quantize(k, x, F4), (a @ b).astype(float), F4)
        k.check(device, *flags)


def test_dequantize_every_code_at_every_kind_of_scale(device, rng):
    edges = [0, 1, 2, 100, 103, 112, 126, 127, 128, 141, 142, 143, 240, 253, 254, 255]
    for narrow in NARROW:
        k = Kernel()
        codes = np.array([rng.permutation(256) for _ in edges], np.uint8)
        scales = np.repeat(np.array(edges, np.uint8)[:, None], 64 // narrow.bits, 1)
        sources = [k.load(codes, stored(narrow)), k.load(scales, U8, space="mat")]
        expected = dequantize(codes, scales, narrow)
        for wide in WIDE:
            values = k.op("tdequant.mx", sources, k.tile(expected.shape, wide))
            k.expect(values, wide.round(expected), f"from {narrow}")
        for chip in chips(device):
            k.check(device, chip)


def test_a_round_trip_stays_in_registers(device, rng):
    k = Kernel()
    for narrow in NARROW:
        x = random_blocks(rng, (4, 160), BF16)
        back = k.op("tdequant.mx", emit_quantize(k, k.load(x, BF16), narrow), k.tile(x.shape, BF16))
        k.expect(back, BF16.round(dequantize(*quantize(x, narrow), narrow)))
    result = k.check(device, counters=device == "emu")
    assert device == "sim" or not result.executed("ds_")


def random_factor(rng, rows, depth, narrow):
    """Codes, scales and values, so coarse that sums of products are exact."""
    codes = narrow.encode(rng.choice(F4.values, (rows, depth)))
    scales = rng.integers(126, 129, (rows, depth // 32), dtype=np.uint8)
    return codes, scales, dequantize(codes, scales, narrow)


def test_dequantized_factors(device, rng):
    for wide, narrow, depth, space, flags in [
        (BF16, F4, 256, "mat", []),
        (F16, F8E4M3, 96, "mat", ["--mfma=32"]),
        (F32, F8E5M2, 32, "vec", []),
        (BF16, F4, 64, "mat", ["--chip=gfx942"]),
    ]:
        k = Kernel()
        (*left, a), (*right, b) = (random_factor(rng, n, depth, narrow) for n in (32, 48))
        factors = []
        for arrays, shape, side in [
            (left, a.shape, "left"),
            ([array.T for array in right], b.T.shape, "right"),
        ]:
            sources = [k.load(x, t, space=space) for x, t in zip(arrays, [stored(narrow), U8])]
            factors.append(k.op("tdequant.mx", sources, k.tile(shape, wide, side)))
        k.expect(k.op("tmatmul", factors, k.tile((32, 48), F32, "acc")), a @ b.T)
        k.check(device, *flags)


def test_dequantize_writes_only_the_valid_region(device, rng):
    k = Kernel()
    codes, scales, values = random_factor(rng, 7, 96, F4)
    whole = k.load(np.full(values.shape, 99), F16)
    valid = (k.argument(5), k.argument(37))
    part = k.subview(whole, (0, 0), values.shape, valid, valid)
    k.op("tdequant.mx", [k.load(codes, F4X2), k.load(scales, U8)], part)
    values[5:], values[:, 37:] = 99, 99
    k.expect(whole, values)
    k.check(device)


def test_a_quantized_tile_is_a_factor(device, rng):
    for narrow in [F4, F8E4M3]:
        k = Kernel()
        x = rng.integers(-40, 41, (24, 128)) / 4
        left = [
            k.op("tmov", [tile], k.tile(tile.shape, tile.element, space))
            for tile, space in zip(emit_quantize(k, k.load(x, BF16), narrow), ["left", "scaling"])
        ]
        codes, scales, b = random_factor(rng, 40, 128, F4)
        right = [k.load(codes.T, F4X2, space="right"), k.load(scales.T, U8, space="scaling")]
        product = k.op("tmatmul.mx", left + right, k.tile((24, 40), F32, "acc"))
        k.expect(product, dequantize(*quantize(x, narrow), narrow) @ b.T)
        k.check(device)


def test_uninitialised_values_taint_their_block(device, rng):
    k = Kernel()
    x = k.tile((1, 128))
    k.fill(k.subview(x, (0, 0), (1, 70)), np.ones((1, 70)))
    for tile in emit_quantize(k, x, F4):
        pointer = k.pointer(np.zeros(tile.shape, np.uint8), tile.element)
        k.op("tstore", [tile], k.window(pointer, tile.element, tile.shape))
    warnings = k.run(device).stderr
    assert device == "emu" or all(f"stores {n} bytes of uninit" in warnings for n in (32, 2))


def test_fma_does_not_round_the_product(device, rng):
    k = Kernel()
    for element in [*WIDE, F8E4M3]:
        a = element.round(rng.uniform(1, 2, (6, 40)))
        s = element.round(rng.uniform(-2, 2, (6, 1)))
        # What is left is the error of rounding the product.
        c = -element.round(a * s)
        c[0] = element.round(rng.standard_normal(40))
        a[1, :3], c[1, 2:5] = element.round([np.inf, np.nan, np.inf]), element.round(-np.inf)
        a[2, :2], s[2] = element.round([np.inf, 0]), 0
        total = k.load(c, element)
        k.op("trowexpandfma", [k.load(a, element), k.load(s, element), total], total)
        k.expect(total, element.round(F32.round(a * s + c)))
    for chip in chips(device):
        k.check(device, chip)


main(globals())
