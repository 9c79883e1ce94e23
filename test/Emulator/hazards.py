# RUN: %python %s
"""Plants each fault that the emulator checks for, and sees it reported and then repaired."""

import re
import unittest

import assembly
from harness import ToolError

LOAD = "global_load_dword v4, v1, s[4:5]"
DIRECT_LOAD = "s_mov_b32 m0, 0; buffer_load_dwordx4 v2, s[8:11], 0 offen lds"
# The address of the same lane in the other one of two waves.
OPPOSITE = "v_xor_b32 v3, 256, v1"


def only_wave(number, code):
    return f"s_cmp_eq_u32 s3, {number}; s_cbranch_scc0 1f; {code}; 1:"


class Hazards(unittest.TestCase):
    def accept(self, body, *flags, **options):
        return assembly.run(assembly.SETUP + body, *flags, **options)

    def reject(self, tag, message, body, *flags, **options):
        with self.assertRaises(ToolError) as caught:
            self.accept(body, *flags, **options)
        self.assertEqual(caught.exception.status, 1, caught.exception)
        way_out = r"(.*--no-check.*\n)?"
        self.assertRegex(caught.exception.stderr, rf"{message}.*\[emu-{tag}\]\n{way_out}$")
        return caught.exception.stderr

    def needs(self, tag, message, body, **options):
        """Each part of `body` in angle brackets is needed: without it there is the report."""
        self.accept(re.sub("[<>]", "", body), **options)
        for part in re.finditer("<.*?>", body):
            rest = body[: part.start()] + body[part.end() :]
            self.reject(tag, message, re.sub("[<>]", "", rest), **options)

    def test_report_names_the_place(self):
        self.reject(
            "missing-wait",
            r"'v_mov_b32_e32 v5, v4' at 0x\w+: uses v4 while 'global_load_dword v4, v1, s\[4:5\]' "
            r"at 0x\w+ may still be loading it; 's_waitcnt vmcnt\(0\)' is missing "
            r"\(kernel 'k', workgroup \(0, 0, 0\), wave 1\)",
            f"{LOAD}; {only_wave(1, 'v_mov_b32 v5, v4')}",
            waves=2,
        )

    def test_register_before_its_load(self):
        for use in ("v_mov_b32 v5, v4", "v_mov_b32 v4, 0", "ds_read_b32 v4, v1"):
            self.needs("missing-wait", "uses v4", f"{LOAD}; <s_waitcnt vmcnt(0)>; {use}")
        body = "ds_read_b64 a[2:3], v1; <s_waitcnt lgkmcnt(0)>; v_accvgpr_read_b32 v4, a3"
        self.needs("missing-wait", "uses a3", body)
        body = "s_load_dword s12, s[4:5], 0; <s_waitcnt lgkmcnt(0)>; s_add_i32 s13, s12, 1"
        self.needs("missing-wait", "uses s12", body)

    def test_waits_count_loads_and_stores_in_order(self):
        body = f"{LOAD}; global_store_dword v1, v0, s[6:7]; s_waitcnt vmcnt(%d); v_mov_b32 v5, v4"
        self.accept(body % 1)
        self.reject("missing-wait", r"vmcnt\(1\)' is missing", body % 2)

    def test_a_full_counter_has_retired_its_oldest(self):
        for first, later, capacity in [
            (LOAD, "global_load_dword v6, v1, s[4:5]; ", 63),
            ("ds_read_b32 v4, v1", "ds_read_b32 v6, v1; ", 15),
        ]:
            body = f"{first}; {later * (capacity - 1)}<{later}>v_mov_b32 v5, v4"
            self.needs("missing-wait", "uses v4", body)

    def test_scalar_loads_return_in_any_order(self):
        loads = "s_load_dword s12, s[4:5], 0; s_load_dword s13, s[4:5], 4"
        self.reject("missing-wait", "uses s12", f"{loads}; s_waitcnt lgkmcnt(1); s_mov_b32 m0, s12")
        body = "ds_read_b32 v4, v1; s_load_dword s12, s[4:5], 0; s_waitcnt lgkmcnt(1)"
        self.reject("missing-wait", "uses v4", f"{body}; v_mov_b32 v5, v4")

    def test_a_wave_s_own_accesses_are_in_order(self):
        self.accept(f"{LOAD}; {LOAD}; global_store_dword v1, v0, s[4:5]; {LOAD}", waves=2)
        self.accept("ds_write_b32 v1, v0; ds_read_b32 v4, v1; ds_write_b32 v1, v1", waves=2)
        self.accept(f"{DIRECT_LOAD}; {DIRECT_LOAD}")

    def test_lds_before_its_direct_load(self):
        for use in ("ds_read_b32 v4, v1", "ds_write_b32 v1, v0"):
            body = f"{DIRECT_LOAD}; <s_waitcnt vmcnt(0)>; {use}"
            self.needs("missing-wait", "LDS address 0 while 'buffer_load_dwordx4", body)
        self.accept(f"{DIRECT_LOAD}; ds_read_b32 v4, v1 offset:1024")

    def test_lds_conflicts_need_a_wait_and_then_a_barrier(self):
        write, read = "ds_write_b32 {}, v0", "ds_read_b32 v4, {}"
        for first, second in ((write, read), (read, write), (write, write)):
            first, second = first.format("v1"), second.format("v3")
            body = f"{OPPOSITE}; {first}; <s_waitcnt lgkmcnt(0)>; <s_barrier>; {second}"
            self.needs("lds-race", "LDS address", body, waves=2)
            late = f"{OPPOSITE}; {first}; s_barrier; s_waitcnt lgkmcnt(0); {second}"
            self.reject("lds-race", "LDS address", late, waves=2)

    def test_direct_loads_between_waves(self):
        for loader in (0, 1):
            load = only_wave(loader, DIRECT_LOAD)
            read = only_wave(1 - loader, "ds_read_b32 v4, v1")
            body = f"{load}; <s_waitcnt vmcnt(0)>; <s_barrier>; {read}"
            self.needs("lds-race", "LDS address", body, waves=2)
            self.needs("lds-race", "LDS address", f"{read}; <s_barrier>; {load}", waves=2)

    def test_lds_races_are_by_byte(self):
        self.accept("v_mov_b32 v3, s3; ds_write_b8 v3, v0", waves=4)
        body = "v_mov_b32 v3, s3; ds_write_b16 v3, v0"
        self.reject("lds-race", "writes LDS address 1,", body, waves=2)
        misaligned = "s_mul_i32 s12, s3, %d; v_mov_b32 v3, s12; ds_write_b32 v3, v0 offset:2"
        self.accept(misaligned % 4, waves=2)
        self.reject("lds-race", "writes LDS address 5,", misaligned % 3, waves=2)

    def test_global_conflicts_need_a_barrier(self):
        write, read = "global_store_dword {}, v0, s[4:5]", "global_load_dword v4, {}, s[4:5]"
        for first, second in ((write, read), (read, write), (write, write)):
            body = f"{OPPOSITE}; {first.format('v1')}; <s_barrier>; {second.format('v3')}"
            self.needs("global-race", r"offset \d+ of argument 0 'x'.* wave 0", body, waves=2)

    def test_equal_bytes_and_atomics_do_not_conflict(self):
        same = "v_and_b32 v3, 255, v1; ds_write_b32 v3, v3; global_store_dword v3, v3, s[4:5]"
        self.accept(same, waves=4)
        self.reject("lds-race", "", f"{same}; {only_wave(1, 'ds_write_b32 v3, v0')}", waves=2)
        changed = only_wave(1, "global_store_dword v3, v0, s[4:5]")
        self.reject("global-race", "", f"{same}; {changed}", waves=2)
        self.accept("v_mov_b32 v3, 0; ds_add_u32 v3, v0; global_atomic_add v3, v0, s[4:5]", waves=2)

    def test_outside_every_argument(self):
        body = "global_load_dword v4, v1, s[6:7] offset:%d"
        self.accept(body % 3840)
        self.reject("out-of-bounds", r"offset 4093 of argument 1 'out' \(4096 bytes\)", body % 3841)
        self.reject("out-of-bounds", "reads 4 bytes at offset -4 of argument 1", body % -4)
        null = "v_mov_b64 v[4:5], 0; global_store_dword v[4:5], v0, off"
        self.reject("out-of-bounds", "address 0x0, which is near no argument", null)
        self.reject("out-of-bounds", "offset 4096", "s_load_dword s12, s[4:5], 4096")

    def test_the_descriptor_s_range_hides_an_access(self):
        store = "buffer_store_dwordx4 v[4:7], v2, s[8:11], 0 offen offset:4000"
        self.accept(store)
        self.reject("out-of-bounds", "offset 4096", f"s_mov_b32 s10, 8192; {store}")

    def test_outside_lds_scratch_registers_and_code(self):
        self.reject("out-of-bounds", "4096 bytes of LDS", "ds_read_b32 v4, v1 offset:3844")
        self.accept("ds_read_b32 v4, v1 offset:3844", "--dynamic-lds=4")
        store = "scratch_store_dword off, v0, off offset:8"
        self.accept(store, scratch=12)
        self.reject("out-of-bounds", "8 bytes of scratch", store, scratch=8)
        self.reject("out-of-bounds", "beyond the 128 VGPRs", "v_mov_b32 v128, 0")
        self.accept("v_mov_b32 v127, 0")
        self.reject("out-of-bounds", "beyond the 64 VGPRs", "v_accvgpr_write_b32 a0, v64")
        indexed = "s_set_gpr_idx_on %d, gpr_idx(SRC0); v_accvgpr_read_b32 v4, a60"
        self.accept(indexed % 3)
        self.reject("out-of-bounds", "and 64 AGPRs", indexed % 4)
        self.reject("out-of-bounds", "where no instruction starts", "s_branch 30000")

    def test_partial_exec(self):
        for inst in (
            "v_permlane16_swap_b32 v0, v1",
            "v_permlane32_swap_b32 v0, v1",
            "ds_read_b64_tr_b16 v[4:5], v2",
            "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, 0",
        ):
            body = f"s_mov_b32 exec_hi, 0; <s_mov_b64 exec, -1>; {inst}"
            self.needs("partial-exec", "EXEC is 0x00000000ffffffff", body)

    def test_wide_store_hazard(self):
        store = "buffer_store_dwordx4 v[4:7], v2, s[8:11], {} offen".format
        message = "overwrites data that 'buffer_store_dwordx4"
        self.needs("store-hazard", message, f"{store(0)}; <s_nop 0>; <s_nop 0>; v_mov_b32 v7, 0")
        self.needs("store-hazard", message, f"{store(0)}; <s_nop 1>; v_mov_b32 v4, 0")
        self.needs("store-hazard", message, f"{store('s3')}; <s_nop 0>; v_mov_b32 v5, 0")
        self.accept(f"{store('s3')}; v_mov_b32 v4, 0")
        self.accept(f"{store(0)}; v_mov_b32 v8, v4")
        self.accept("buffer_store_dwordx2 v[4:5], v2, s[8:11], 0 offen; v_mov_b32 v4, 0")
        body = "global_store_dwordx3 v2, v[4:6], s[4:5]; <s_nop 1>; v_mov_b32 v6, 0"
        self.needs("store-hazard", "overwrites data", body)

    def test_unknown_instruction(self):
        self.reject("unknown-instruction", "'v_cubeid_f32 v4", "v_cubeid_f32 v4, v0, v0, v0")
        self.reject("unknown-instruction", "'.long 0xffffffff'", ".long -1")
        self.accept("s_branch 1f; .long -1; 1:")
        load = "buffer_load_dword v4, v0, s[8:11], 0 idxen"
        self.reject("unknown-instruction", "stride of 0", load)
        self.reject("unknown-instruction", "swizzle", f"s_or_b32 s9, s9, 0x80040000; {load}")

    def test_encodings_that_crash_llvm_s_disassembler(self):
        for words in (
            "0x5ed506f9, 0x4a0f20b8",  # SDWA with a reserved selector.
            "0xd3a620a3, 0x96bdfe8a",  # VOP3P with a literal.
            "0xd3ac0016, 0x2e3e0e14, 0xd3ae8e2a, 0x9a9d8fc7",  # An MFMA of format 6.
            "0xe30c92df, 0xff306112",  # A buffer access with a literal.
        ):
            for chip in ("gfx942", "gfx950"):
                self.reject("unknown-instruction", "", f".long {words}", chip=chip)

    def test_step_limit_and_trap(self):
        self.reject("step-limit", "after 1000 instructions", "1: s_branch 1b", "--step-limit=1000")
        self.reject("step-limit", "", "1: s_barrier; s_branch 1b", "--step-limit=1000", waves=2)
        self.reject("step-limit", "without the timing model", "1: s_branch 1b", counters=True)
        self.reject("trap", "the kernel traps", "s_trap 2")

    def test_a_loop_that_data_ends_is_not_taken_for_endless(self):
        """v4 counts the trips where the look-ahead cannot see it. Each loop has 1,000."""
        compare = "v_cmp_gt_u32 vcc, 1000, v4"
        read = "s_nop 0; v_readfirstlane_b32 s12, v4"
        in_scc = f"{read}; s_cmp_lt_u32 s12, 1000"
        again = "s_cmp_lg_u32 s13, 0; s_cbranch_scc1 1b"
        for leave in [
            f"{compare}; s_cbranch_vccnz 1b",
            f"{compare}; s_and_b64 s[12:13], exec, vcc; s_cbranch_scc1 1b",
            f"{compare}; s_and_saveexec_b64 s[12:13], vcc; s_cbranch_execnz 1b",
            f"{compare}; s_mov_b64 exec, vcc; s_cbranch_execnz 1b",
            "v_cmpx_gt_u32 vcc, 1000, v4; s_cbranch_execnz 1b",
            f"{in_scc}; s_mov_b32 s13, 1; s_cbranch_scc1 1b",
            f"{in_scc}; s_cselect_b32 s13, 1, 0; {again}",
            f"{in_scc}; s_addc_u32 s13, 0, 0; {again}",
            f"{in_scc}; s_mov_b32 s13, 0; s_cmov_b32 s13, 1; {again}",
            f"{read}; s_addk_i32 s12, -1000; s_mov_b32 s13, s12; {again}",
            "s_mov_b64 exec, 2; v_mov_b32 v4, 0; s_mov_b64 exec, -1;"
            f"{in_scc}; s_cbranch_scc1 1b",
            f"v_writelane_b32 v4, 0, 1; {in_scc}; s_cbranch_scc1 1b",
        ]:
            with self.subTest(leave):
                body = f"v_mov_b32 v4, 0; 1: v_add_u32 v4, 1, v4; {leave}"
                self.accept(body, "--step-limit=20000")

    def test_unwritten_state_is_poison(self):
        stores = "global_store_dword v1, v4, s[4:5]; global_store_dword v1, v5, s[6:7]"
        result = self.accept(f"ds_read_b32 v5, v1; s_waitcnt lgkmcnt(0); {stores}")
        self.assertEqual({*result[0][:64], *result[1][:64]}, {0x7FFF7FFF})

    def test_the_first_failing_workgroup_is_reported_on_any_threads(self):
        body = "s_cmp_lt_u32 s2, 37; s_cbranch_scc1 1f; s_trap 2; 1:"
        for threads in (1, 4):
            self.reject("trap", r"workgroup \(37, 0, 0\)", body, f"--threads={threads}", grid=200)


unittest.main()
