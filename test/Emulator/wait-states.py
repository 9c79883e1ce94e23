# RUN: %python %s
"""Each pair of instructions runs with the wait states it needs, and is reported with one less."""

import unittest

import assembly
from harness import ToolError

SETUP = assembly.SETUP + "s_mov_b32 m0, 0; s_mov_b32 s12, 0; s_nop 7;"
F16 = "v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[6:7], 0"
F16_32 = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[16:31]"
F32 = "v_mfma_f32_16x16x4_f32 a[0:3], v4, v6, 0"
F32_32 = "v_mfma_f32_32x32x2_f32 a[0:15], v4, v6, 0"
READ = "v_accvgpr_read_b32 v8, a3"
COMPARE = "v_cmp_eq_u32 vcc, v0, v0"
MASK = "v_cmpx_eq_u32 vcc, v0, v0"
DOT = "v_dot4_u32_u8 v4, v0, v0, 0"
DPP = "v_mov_b32 v5, v4 row_shr:1"


def accumulate(registers, opcode="16x16x16_f16", factor="v[4:5]"):
    return f"v_mfma_f32_{opcode} a[40:43], {factor}, v[6:7], {registers}"


def pad(count):
    return "s_nop 7;" * (count // 8) + "s_mov_b32 s20, 0;" * (count % 8)


class WaitStates(unittest.TestCase):
    def reject(self, report, body, chip="gfx950"):
        with self.assertRaises(ToolError, msg=body) as caught:
            assembly.run(SETUP + body, chip=chip)
        self.assertRegex(caught.exception.stderr, report)

    def needs(self, count, first, second, chip="gfx950"):
        assembly.run(f"{SETUP} {first}; {pad(count)} {second}", chip=chip)
        if count:
            report = rf"needs {count} wait states? after .*, and has {count - 1} .*emu-wait-states"
            self.reject(report, f"{first}; {pad(count - 1)} {second}", chip)

    def test_result_of_an_mfma(self):
        for mfma, on_gfx950, on_gfx942 in [
            (F16, 8, 7),
            (F16_32, 12, 11),
            (F32, 10, 10),
            (F32_32, 18, 18),
        ]:
            self.needs(on_gfx950, mfma, READ)
            self.needs(on_gfx942, mfma, READ, chip="gfx942")
        for use in (
            "v_accvgpr_write_b32 a3, 0",
            "ds_write_b32 v1, a0",
            "buffer_store_dword a1, v1, s[8:11], 0 offen",
            accumulate(0, factor="a[2:3]"),
        ):
            self.needs(8, F16, use)
        self.needs(0, F16, "v_accvgpr_read_b32 v8, a4")

    def test_passes_follow_the_formats(self):
        mfma = "v_mfma_f32_32x32x64_f8f6f4 a[0:15], {0}, {0}, 0 {1}".format
        self.needs(20, mfma("v[8:15]", ""), READ)
        self.needs(12, mfma("v[8:11]", "cbsz:4 blgp:4"), READ)

    def test_accumulators(self):
        self.needs(0, F16, accumulate("a[0:3]"))
        self.needs(5, F16, accumulate("a[0:3]", "16x16x16_bf16"))
        self.needs(6, F16, accumulate("a[2:5]"))
        self.needs(5, F16, accumulate("a[2:5]"), chip="gfx942")
        self.needs(8, F32, accumulate("a[2:5]"))
        self.needs(7, F16_32, "v_accvgpr_write_b32 a31, 0")

    def test_vector_results(self):
        move = "v_mov_b32 v4, 0"
        for count, use in [
            (2, F16),
            (2, DPP),
            (2, "v_permlane16_swap_b32 v5, v4"),
            (2, "v_permlane32_swap_b32 v4, v5"),
            (1, "v_readfirstlane_b32 s12, v4"),
            (1, "v_readlane_b32 s12, v4, 3"),
            (0, "v_add_u32 v5, v4, v4"),
            (0, "ds_read_b32 v5, v4"),
        ]:
            self.needs(count, move, use)
        self.needs(1, "v_permlane32_swap_b32 v4, v5", "v_permlane16_swap_b32 v6, v5")
        self.needs(1, "v_exp_f32 v4, v0", "v_add_f32 v5, v4, v4")
        self.needs(0, "v_exp_f32 v4, v0", "v_log_f32 v5, v4")

    def test_results_in_a_part_of_a_register(self):
        use = "v_mov_b32 v5, v4"
        into_byte = "v_mov_b32_sdwa v4, v0 dst_sel:BYTE_{} dst_unused:UNUSED_PRESERVE".format
        self.needs(1, into_byte(1), use)
        self.needs(1, into_byte(1), into_byte(2))
        self.needs(1, "v_fma_f16 v4, v0, v0, v0 op_sel:[0,0,0,1]", use)
        self.needs(1, "v_cvt_pk_fp8_f32 v4, v0, v0 op_sel:[0,0,1]", use)
        self.needs(0, "v_fma_f16 v4, v0, v0, v0", use)

    def test_dot_products(self):
        self.needs(0, DOT, "v_dot4_u32_u8 v4, v0, v0, v4")
        self.needs(3, DOT, "v_dot4_u32_u8 v5, v4, v0, 0")
        self.needs(3, DOT, "v_mov_b32 v4, 0")
        self.needs(3, DOT, "ds_write_b32 v1, v4")

    def test_scalar_results_of_the_vector_alu(self):
        read = "v_readfirstlane_b32 s12, v0"
        self.needs(5, read, "buffer_load_dword v4, v1, s[8:11], s12 offen")
        self.needs(4, read, "v_readlane_b32 s13, v1, s12")
        self.needs(4, read, "v_writelane_b32 v4, 0, s12")
        self.needs(2, read, "v_add_u32 v4, s12, v0")
        self.needs(0, read, "s_add_u32 s13, s12, 1")
        self.needs(4, COMPARE, "v_div_fmas_f32 v4, v0, v0, v0")
        self.needs(1, COMPARE, "v_cndmask_b32 v4, v0, v1, vcc")
        self.needs(2, COMPARE, "v_mov_b32 v4, vcc_lo")
        self.needs(0, COMPARE, "v_addc_co_u32 v4, vcc, v0, v1, vcc")

    def test_exec_from_the_vector_alu(self):
        for count, use in [
            (5, DPP),
            (4, F16),
            (4, "v_readfirstlane_b32 s12, v1"),
            (4, "v_permlane32_swap_b32 v4, v5"),
            (2, "v_mov_b32 v4, exec_lo"),
            (0, "v_mov_b32 v4, 0"),
        ]:
            self.needs(count, MASK, use)

    def test_m0_and_hardware_registers(self):
        self.needs(1, "s_mov_b32 m0, 0", "global_load_lds_dword v1, s[4:5]")
        self.needs(1, "s_mov_b32 m0, 0", "s_movrels_b32 s13, s12")
        self.needs(0, "s_mov_b32 m0, 0", "buffer_load_dword v1, s[8:11], 0 offen lds")
        mode = "hwreg(HW_REG_MODE, 4, 2)"
        self.needs(2, f"s_setreg_imm32_b32 {mode}, 3", f"s_getreg_b32 s12, {mode}")
        self.needs(2, f"s_setreg_imm32_b32 {mode}, 3", f"s_setreg_imm32_b32 {mode}, 3")

    def test_only_the_path_that_runs_counts(self):
        body = f"s_cmp_eq_u32 s3, %d; {F16}; s_cbranch_scc1 1f; s_nop 6; 1: {READ}"
        assembly.run(SETUP + body % 1)
        self.reject("needs 8 wait states .* and has 1", body % 0)
        loop = f"1: {READ}; s_add_u32 s12, s12, 1; s_cmp_lt_u32 s12, %d; {F16}; s_cbranch_scc1 1b"
        assembly.run(SETUP + loop % 1)
        self.reject("needs 8 wait states .* and has 1", loop % 2)

    def test_indexed_registers(self):
        body = "s_set_gpr_idx_on %d, gpr_idx(DST); v_mov_b32 v3, 0; s_set_gpr_idx_off;" + DPP
        assembly.run(SETUP + body % 0)
        self.reject("needs 2 wait states", body % 1)

    def test_packed_f32_erratum(self):
        multiply = "v_pk_mul_f32 v[8:9], v[10:11], v[12:13] op_sel:{}".format
        self.reject("exchange the first two sources.*emu-packed-f32", f"{F16}; {multiply([0, 1])}")
        assembly.run(f"{SETUP} {F16}; {multiply([1, 0])}; {multiply([1, 1])}")
        assembly.run(f"{SETUP} {F16}; {multiply([0, 1])}", chip="gfx942")
        assembly.run(SETUP + multiply([0, 1]))

    def test_checks_can_be_turned_off(self):
        for check, body in [
            ("wait-states", f"{F16}; {READ}"),
            ("wait-states", "global_store_dwordx4 v2, v[4:7], s[4:5]; v_mov_b32 v7, 0"),
            ("packed-f32", f"{F16}; v_pk_add_f32 v[8:9], v[10:11], v[12:13] op_sel:[0,1]"),
        ]:
            self.reject(f"pass --no-check={check}", body)
            assembly.run(SETUP + body, f"--no-check={check}")


unittest.main()
