# RUN: %python %s
"""Every MFMA against numpy, with operands laid out as AMD documents them."""

import itertools
import unittest

import assembly
import formats
import numpy as np

E2M3 = formats.Float("e2m3", np.uint8, 2, 3, "none")
E3M2 = formats.Float("e3m2", np.uint8, 3, 2, "none")
# In the order of their `cbsz` and `blgp` codes.
F8F6F4 = [formats.F8E4M3, formats.F8E5M2, E2M3, E3M2, formats.F4]
LANE = np.arange(64)
rng = np.random.default_rng(2)


def make_operand(element, tile, depth):
    """Returns a [tile, depth] matrix, and its registers. Sums of products are exact."""
    if element is formats.I8:
        values = rng.integers(-128, 128, (tile, depth))
    else:
        values = element.round(rng.integers(-12, 13, (tile, depth)) / 2)
    codes = element.encode(values)
    codes = formats.unpack_nibbles(codes) if element.bits == 4 else codes
    codes = codes.view(f"u{codes.itemsize}").astype(np.int64)

    count, group = depth * tile // 64, (LANE // tile)[:, None]
    e = np.arange(count)
    two_runs = element.bits == 8 and count == 32
    k = 16 * group + e % 16 + depth // 2 * (e // 16) if two_runs else count * group + e
    bits = codes[(LANE % tile)[:, None], k][..., None] >> np.arange(element.bits) & 1
    words = np.packbits(bits.reshape(64, -1).astype(np.uint8), axis=1, bitorder="little")
    return values, words.view(np.uint32).T


def to_registers(matrix):
    tile = len(matrix)
    reg = np.arange(tile * tile // 64)[:, None]
    return matrix[8 * (reg // 4) + 4 * (LANE // tile) + reg % 4, LANE % tile]


def span(first, rows):
    return f"v{first}" if len(rows) == 1 else f"v[{first}:{first + len(rows) - 1}]"


class Mfma(unittest.TestCase):
    def check(self, name, tile, depth, left, right, modifiers="", scales=None, chip="gfx950"):
        """`scales` has the scale registers of A and B, and the byte to take of each."""
        result = np.int32 if left is formats.I8 else np.float32
        (a, a_rows), (b, b_rows) = (make_operand(side, tile, depth) for side in (left, right))
        c = rng.integers(-99, 99, (tile, tile)).astype(result)
        c_rows = to_registers(c).view(np.uint32)
        registers = np.zeros((34, 64), np.uint32)
        for first, rows in ((0, c_rows), (16, a_rows), (24, b_rows)):
            registers[first : first + len(rows)] = rows
        operands = [span(10, c_rows), span(26, a_rows), span(34, b_rows), span(10, c_rows)]
        if scales:
            registers[32:], (i, j) = scales
            operands += ["v42", "v43"]
            modifiers = f"op_sel:[{i % 2},{j % 2},0] op_sel_hi:[{i // 2},{j // 2},0] {modifiers}"
            a, b = (
                side * formats.E8M0.decode(row >> 8 * byte & 255).reshape(-1, tile).T.repeat(32, 1)
                for side, row, byte in zip((a, b), *scales)
            )
        text = f"v_mfma_{name.format(f'{tile}x{tile}x{depth}')} {', '.join(operands)} {modifiers}"
        got = assembly.execute(text, registers, chip=chip)[: len(c_rows)].view(result)
        np.testing.assert_array_equal(got, to_registers((c + a @ b.T).astype(result)), text)

    def test_plain(self):
        for tile, (name, element, widths) in itertools.product(
            (16, 32),
            (
                ("f32_{}_f32", formats.F32, [1]),
                ("f32_{}_f16", formats.F16, [4, 8]),
                ("f32_{}_bf16", formats.BF16, [4, 8]),
                ("i32_{}_i8", formats.I8, [8, 16]),
            ),
        ):
            for per_lane in widths:
                self.check(name, tile, per_lane * 64 // tile, element, element)

    def test_fp8_depends_on_the_chip(self):
        for chip, kinds in (
            ("gfx950", dict(fp8=formats.F8E4M3, bf8=formats.F8E5M2)),
            ("gfx942", dict(fp8=formats.F8E4M3FNUZ, bf8=formats.F8E5M2FNUZ)),
        ):
            for tile, a, b in itertools.product((16, 32), kinds, kinds):
                self.check(f"f32_{{}}_{a}_{b}", tile, 512 // tile, kinds[a], kinds[b], chip=chip)

    def test_scaled(self):
        for a, b in itertools.product(range(5), repeat=2):
            tile = 16 << (a + b) % 2
            words = rng.integers(126, 129, (2, 256), np.uint8).view(np.uint32)
            scales = words, rng.integers(0, 4, 2)
            formats_ = F8F6F4[a], F8F6F4[b], f"cbsz:{a} blgp:{b}"
            self.check("scale_f32_{}_f8f6f4", tile, 2048 // tile, *formats_, scales)
        self.check("f32_{}_f8f6f4", 16, 128, formats.F4, formats.F8E5M2, "cbsz:4 blgp:1")

    def test_extreme_scales(self):
        words = np.array([[254] * 64, [1] * 64], np.uint32)
        words[0, 5] = 255
        fp4 = formats.F4, formats.F4, "cbsz:4 blgp:4"
        self.check("scale_f32_{}_f8f6f4", 16, 128, *fp4, (words, (0, 0)))

    def test_operands_in_the_last_registers(self):
        ones = np.full((1, 64), 0x22222222, np.uint32)
        text = "".join(f"v_accvgpr_write_b32 a{reg}, v10;" for reg in range(252, 256))
        text += "s_nop 1;"
        text += "v_mfma_f32_16x16x128_f8f6f4 v[10:13], a[252:255], a[252:255], 0 cbsz:4 blgp:4"
        got = assembly.execute(text, ones, registers=320)
        np.testing.assert_array_equal(got.view(np.float32), 128)

    def test_constant_addend_and_agprs(self):
        ones = np.ones((2, 64), np.float32)
        text = "v_mfma_f32_16x16x4_f32 a[0:3], v10, v11, 0.5; s_nop 9; v_accvgpr_read_b32 v10, a3"
        np.testing.assert_array_equal(assembly.execute(text, ones)[0].view(np.float32), 4.5)


unittest.main()
