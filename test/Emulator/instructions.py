# RUN: %python %s
"""Instructions and modifiers that plain C does not reach, against numpy."""

import unittest

import assembly
import formats
import numpy as np
from assembly import execute
from numpy.testing import assert_allclose, assert_array_equal

LANE = np.arange(64)
COLUMN = LANE % 16
rng = np.random.default_rng(3)


def random_words(rows):
    return rng.integers(0, 1 << 32, (rows, 64), np.uint32)


def random_floats(rows):
    return rng.normal(0, 2, (rows, 64)).astype(np.float32)


class CrossLane(unittest.TestCase):
    def test_dpp(self):
        sources = {
            "quad_perm:[2,0,3,3]": LANE // 4 * 4 + np.tile([2, 0, 3, 3], 16),
            "row_shl:3": np.where(COLUMN < 13, LANE + 3, -1),
            "row_shr:5": np.where(COLUMN >= 5, LANE - 5, -1),
            "row_ror:7": LANE - COLUMN + (COLUMN - 7) % 16,
            "row_mirror": LANE - COLUMN + 15 - COLUMN,
            "row_half_mirror": LANE // 8 * 8 + 7 - LANE % 8,
            "wave_shl:1": np.where(LANE < 63, LANE + 1, -1),
            "wave_shr:1": LANE - 1,
            "wave_rol:1": (LANE + 1) % 64,
            "wave_ror:1": (LANE - 1) % 64,
            "row_bcast:15": LANE - COLUMN - 1,
            "row_bcast:31": np.where(LANE >= 32, 31, -1),
            "row_newbcast:9": LANE - COLUMN + 9,
        }
        enabled = (LANE // 16 != 2) & (COLUMN // 4 != 0)
        for control, source in sources.items():
            x, old, _ = given = random_words(3)
            got = execute(
                f"v_mov_b32_dpp v11, v10 {control} row_mask:0xb bank_mask:0xe;"
                f"v_add_u32_dpp v12, v10, v10 {control} bound_ctrl:1",
                given,
            )
            assert_array_equal(got[1], np.where(enabled & (source >= 0), x[source], old), control)
            assert_array_equal(got[2], np.where(source >= 0, x[source], 0) + x, control)

    def test_swaps(self):
        x, y = random_words(2).reshape(2, 4, 16)
        got = execute("v_permlane16_swap_b32 v10, v11", np.reshape([x, y], (2, 64)))
        assert_array_equal(got.reshape(8, 16), [x[0], y[0], x[2], y[2], x[1], y[1], x[3], y[3]])
        got = execute("v_permlane32_swap_b32 v10, v11", np.reshape([x, y], (2, 64)))
        assert_array_equal(got.reshape(8, 16), [x[0], x[1], y[0], y[1], x[2], x[3], y[2], y[3]])

    def test_permutes_and_swizzles(self):
        given, order = random_words(6), rng.permutation(64)
        given[1] = 4 * order
        got = execute(
            "ds_bpermute_b32 v12, v11, v10 offset:8; ds_permute_b32 v13, v11, v10;"
            "ds_swizzle_b32 v14, v10 offset:swizzle(SWAP,16);"
            "ds_swizzle_b32 v15, v10 offset:swizzle(QUAD_PERM,1,1,0,2)",
            given,
        )
        quads = LANE // 4 * 4 + np.tile([1, 1, 0, 2], 16)
        assert_array_equal(got[2:], given[0][[(order + 2) % 64, order.argsort(), LANE ^ 16, quads]])

    def test_single_lanes(self):
        x = random_words(3)
        got = execute(
            "v_readlane_b32 s12, v10, 41; s_mov_b32 s13, 0x55555555; s_nop 0;"
            "v_writelane_b32 v11, s12, 7;"
            "v_mbcnt_lo_u32_b32 v12, -1, 0; v_mbcnt_hi_u32_b32 v12, s13, v12;"
            "s_lshl_b64 exec, -1, 20; v_readfirstlane_b32 s12, v10; s_nop 1; v_mov_b32 v10, s12",
            x,
        )
        assert_array_equal(got[0], np.where(LANE >= 20, x[0, 20], x[0]))
        assert_array_equal(got[1], np.where(LANE == 7, x[0, 41], x[1]))
        assert_array_equal(got[2], np.where(LANE < 32, LANE, 32 + (LANE - 31) // 2))

    def test_transposing_reads(self):
        for bits in (16, 8):
            # Each row of lanes reads a matrix that is 16 elements wide.
            matrices = random_words(2).reshape(-1).view(f"u{bits // 8}").reshape(4, -1, 16)
            got = execute(
                "v_lshlrev_b32 v3, 3, v0; ds_write_b64 v3, v[10:11];"
                f"ds_read_b64_tr_b{bits} v[10:11], v3",
                matrices.reshape(64, -1).view(np.uint32).T,
            )
            columns = np.ascontiguousarray(got.T).view(matrices.dtype).reshape(4, 16, -1)
            assert_array_equal(columns, matrices.swapaxes(1, 2))


class Arithmetic(unittest.TestCase):
    def test_output_modifiers(self):
        x = random_floats(3)
        text = "v_add_f32_e64 v11, -v10, |v11| clamp; v_mul_f32_e64 v12, v10, v12 div:2"
        got = execute(text, x).view(np.float32)
        assert_array_equal(got[1:], [np.clip(abs(x[1]) - x[0], 0, 1), x[0] * x[2] / 2])

    def test_denormal_mode(self):
        tiny = np.full((2, 64), 1e-40, np.float32)
        double = "v_add_f32 v{0}, v{0}, v{0};".format
        keep = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3;"
        got = execute(double(10) + keep + double(11), tiny, denormals=0).view(np.float32)
        assert_array_equal(got, [0 * tiny[0], 2 * tiny[1]])

    def test_constants_that_look_like_operand_codes(self):
        """Each is a denormal, so that 1 * K + 0 has the bits of K."""
        for k in (127, 128, 129, 208, 240, 248, 255, 256, 0x1280):
            given = np.zeros((8, 64), np.uint32)
            given[1], given[2] = np.float32(1).view(np.uint32), np.float16(1).view(np.uint16)
            text = (
                f"v_fmamk_f32 v13, v11, {k:#x}, v10; v_fmaak_f32 v14, v10, v10, {k:#x};"
                f"v_fmaak_f32 v15, {k:#x}, v11, {k:#x};"
                f"v_madmk_f16 v16, v12, {k:#x}, v10; v_madak_f16 v17, v10, v10, {k:#x}"
            )
            assert_array_equal(execute(text, given)[3:, 0], [k, k, 2 * k, k, k])

    def test_approximations(self):
        x = np.abs(random_floats(1)[0]).astype(np.float64)
        turns = 2 * np.pi * x
        expected = dict(exp=np.exp2(x), log=np.log2(x), rsq=x**-0.5, sin=np.sin(turns))
        expected.update(cos=np.cos(turns), rcp=1 / x)
        text = "".join(f"v_{name}_f32 v{10 + i}, v{10 + i};" for i, name in enumerate(expected))
        got = execute(text, np.tile(x.astype(np.float32), (len(expected), 1))).view(np.float32)
        assert_allclose(got, list(expected.values()), rtol=2e-7)

    def test_mixed_precision(self):
        x = random_floats(6).astype(np.float16).reshape(3, 64, 2)
        selects = "op_sel:[1,0,0] op_sel_hi:[1,1,1]"
        got = execute(f"v_fma_mixhi_f16 v12, v10, -v11, v12 {selects}", x.reshape(3, 128))
        wide = x.astype(np.float64)
        high = (wide[2, :, 0] - wide[0, :, 1] * wide[1, :, 0]).astype(np.float32).astype(np.float16)
        assert_array_equal(got[2].view(np.float16).reshape(64, 2).T, [x[2, :, 0], high])

    def test_dot_products(self):
        x = random_words(3)
        for name, element in (("dot4_i32_i8", "i1"), ("dot4_u32_u8", "u1"), ("dot2_i32_i16", "i2")):
            a, b = x[:2].view(element).reshape(2, 64, -1).astype(np.int64)
            got = execute(f"v_{name} v12, v10, v11, v12", x)
            assert_array_equal(got[2], ((a * b).sum(1) + x[2]).astype(np.uint32), name)
        for element in (formats.F16, formats.BF16):
            a, b = values = rng.integers(-9, 9, (2, 128)).astype(np.float64)
            x = np.vstack([element.encode(values).view(np.float32), np.ones((1, 64), np.float32)])
            got = execute(f"v_dot2c_f32_{element} v12, v10, v11", x)[2].view(np.float32)
            assert_array_equal(got, (a * b).reshape(64, 2).sum(1) + 1)


class Conversions(unittest.TestCase):
    def test_fp8(self):
        for chip, name, element in (
            ("gfx950", "fp8", formats.F8E4M3),
            ("gfx950", "bf8", formats.F8E5M2),
            ("gfx942", "fp8", formats.F8E4M3FNUZ),
            ("gfx942", "bf8", formats.F8E5M2FNUZ),
        ):
            x = random_floats(5) * np.float32(10.0) ** rng.integers(-4, 3, 64).astype(np.float32)
            got = execute(
                f"v_cvt_pk_{name}_f32 v12, v10, v11 op_sel:[0,0,1]; s_nop 0;"
                f"v_cvt_pk_f32_{name}_sdwa v[10:11], v12 src0_sel:WORD_1;"
                f"v_cvt_f32_{name}_sdwa v13, v12 src0_sel:BYTE_3",
                x,
                chip=chip,
            )
            assert_array_equal(got[[0, 1, 3]].view(np.float32), element.round(x[[0, 1, 1]]))
            assert_array_equal(got[2] & 0xFFFF, x[2].view(np.uint32) & 0xFFFF)

    def test_scaled(self):
        for name, element, put, take in (
            ("fp8", formats.F8E4M3, "[0,0,0,1]", "[1,0,0]"),
            ("fp4", formats.F4, "[0,0,0,1]", "[0,1,0]"),
        ):
            x = 4 * random_floats(4)
            got = execute(
                f"v_cvt_scalef32_pk_{name}_f32 v12, v10, v11, 4.0 op_sel:{put}; s_nop 0;"
                f"v_cvt_scalef32_pk_f32_{name} v[10:11], v12, 0.5 op_sel:{take};"
                f"v_cvt_scalef32_pk_bf16_{name} v13, v12, 2.0 op_sel:{take}",
                x,
            )
            narrow = element.round(x[:2] / 4)
            assert_array_equal(got[:2].view(np.float32), narrow / 2)
            halves = formats.BF16.decode(got[3].view(np.uint16)).reshape(64, 2).T
            assert_array_equal(halves, narrow * 2)


class Memory(unittest.TestCase):
    def test_narrow_accesses(self):
        for store, load in (
            ("ds_write_b8_d16_hi v1, v10", "ds_read_i8{} v11, v1"),
            ("global_store_byte_d16_hi v1, v10, s[4:5]", "global_load_sbyte{} v11, v1, s[4:5]"),
            ("scratch_store_byte_d16_hi off, v10, off", "scratch_load_sbyte{} v11, off, off"),
        ):
            x = random_words(2)
            byte = (x[0] >> 16).astype(np.int8).astype(np.uint32)
            # With ECC, a load into one half clears the other.
            for suffix, chip, expected in (
                ("", "gfx950", byte),
                ("_d16", "gfx950", byte & 0xFFFF),
                ("_d16_hi", "gfx942:sramecc-", byte << 16 | x[1] & 0xFFFF),
            ):
                got = execute(f"{store}; {load.format(suffix)}", x, scratch=4, chip=chip)
                assert_array_equal(got[1], expected, load + suffix)

    def test_paired_lds_accesses(self):
        x = random_words(4)
        text = (
            "v_lshlrev_b32 v3, 3, v0; ds_write2st64_b64 v3, v[10:11], v[12:13] offset0:2 offset1:1;"
            "ds_read2_b32 v[10:11], v3 offset0:129 offset1:128;"
            "ds_read_b64 v[12:13], v3 offset:1024"
        )
        assert_array_equal(execute(text, x), x[[3, 2, 0, 1]])

    def test_range_check_is_by_dword_and_includes_soffset(self):
        x = random_words(4)
        text = "s_mov_b32 s10, 1002; buffer_load_dwordx4 v[10:13], v2, s[8:11], 8 offen offset:4"
        index = 4 * LANE + 3 + np.arange(4)[:, None]
        assert_array_equal(execute(text, x), np.where(index < 250, x.ravel()[index % 256], 0))

    def test_direct_loads(self):
        x = random_words(4)
        # The immediate offset moves both addresses. Out of range gives zeros.
        shifted = [*x.ravel()[12:], *[0] * 12]
        for load, expected in (
            ("buffer_load_dwordx4 v2, s[8:11], 16 offen offset:32 lds", shifted),
            ("global_load_lds_dwordx4 v2, s[4:5]", x.ravel()),
        ):
            read = f"ds_read_b128 v[10:13], v2 offset:{96 if 'offset' in load else 64}"
            got = execute(f"s_mov_b32 m0, 64; s_nop 0; {load}; s_waitcnt vmcnt(0); {read}", x)
            assert_array_equal(got.T.ravel(), expected)
        text = "s_mov_b32 m0, 0; buffer_load_ushort v1, s[8:11], 0 offen lds; s_waitcnt vmcnt(0);"
        assert_array_equal(execute(text + "ds_read_b32 v10, v1", x)[0], x[0] & 0xFFFF)

    def test_atomics(self):
        text = (
            "v_mov_b32 v3, 0; v_mov_b32 v4, 1; v_mov_b32 v5, 0.5;"
            "global_atomic_add v6, v3, v4, s[4:5] sc0; s_waitcnt vmcnt(0);"
            "global_atomic_umax v3, v6, s[4:5] offset:4;"
            "buffer_atomic_add_f32 v5, off, s[8:11], 0 offset:8"
        )
        x = assembly.run(assembly.SETUP + text, waves=2, grid=3)[0]
        self.assertEqual([x[0], x[1], x.view(np.float32)[2]], [384, 383, 192])

    def test_wrapping_atomics(self):
        text = (
            "v_mov_b32 v3, 0; v_mov_b32 v4, 9; global_atomic_inc v5, v3, v4, s[4:5] sc0;"
            "ds_write_b32 v3, v3; ds_dec_rtn_u32 v6, v3, v4; s_waitcnt 0;"
            "global_store_dwordx2 v2, v[4:5], s[6:7]; global_store_dword v2, v6, s[6:7] offset:8"
        )
        out = assembly.run(assembly.SETUP + text)[1].reshape(-1, 4)[:64]
        assert_array_equal(out[:, 1:3].T, [LANE % 10, -LANE % 10])

    def test_scalar_stores_and_atomics(self):
        text = (
            "s_mov_b32 s12, 5; s_mov_b32 s13, 7; s_mov_b32 s14, 8;"
            "s_store_dwordx2 s[12:13], s[4:5], 0; s_store_dword s13, s[4:5], s14;"
            "s_atomic_dec s13, s[4:5], 0; s_atomic_add s14, s[4:5], 4 glc;"
            "s_atomic_cmpswap s[12:13], s[4:5], 8; s_waitcnt 0; s_store_dword s14, s[4:5], 12"
        )
        assert_array_equal(assembly.run(assembly.SETUP + text)[0][:5], [4, 15, 5, 7, 0])

    def test_descriptors_with_a_stride(self):
        x = random_words(16).ravel()
        setup = assembly.SETUP + "s_or_b32 s9, s9, 24 << 16; s_mov_b32 s10, 40; s_mov_b32 s12, 8;"
        for address, positions, limit in [
            ("v1, s[8:11], 0 offen", LANE, 10),
            ("v0, s[8:11], s12 idxen offset:20", 6 * LANE + 7, 40),
            ("v[0:1], s[8:11], 0 idxen offen", 7 * LANE, 40),
        ]:
            load = f"buffer_load_dword v4, {address}; s_waitcnt 0;"
            out = assembly.run(f"{setup} {load} global_store_dword v1, v4, s[6:7]", x=x)[1]
            assert_array_equal(out[:64], np.where(LANE < limit, x[positions], 0))


unittest.main()
