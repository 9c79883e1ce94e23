# RUN: %python %s
"""Small loops whose modelled cycles can be worked out on paper.

Each is measured at two trip counts, so that what happens before and after it cancels.
"""

import json
import tempfile
import unittest
from pathlib import Path

import assembly
import numpy as np

# A decrement, and a taken branch.
LOOP = 4 + 16
MFMA = "v_mfma_f32_16x16x32_bf16 a[0:3], v[4:7], v[4:7], a[0:3];"
ADD = "v_add_f32 v8, v0, v0;"
WIDE_LOAD = "global_load_dwordx4 v[4:7], v3, s[4:5];"
LANE = "v_and_b32 v4, 63, v0;"


def count(body, *flags, **options):
    return assembly.run(body, *flags, counters=True, **options).counters


def per_trip(body, *flags, before="", counter="modelled_cycles", **options):
    def measure(trips):
        loop = f"s_mov_b32 s20, {trips - 1}; 1: {body}; s_sub_u32 s20, s20, 1; s_cbranch_scc0 1b"
        data = np.zeros(16384, np.uint32)
        return count(f"{assembly.SETUP}{before}; {loop}", *flags, x=data, **options)[counter]

    return (measure(96) - measure(32)) / 64


def conflicts(address, access, **options):
    before = f"{LANE} {address}"
    return per_trip(access, before=before, counter="lds_conflict_cycles", **options)


class Issue(unittest.TestCase):
    def test_a_wave_issues_every_four_cycles(self):
        self.assertEqual(count(ADD * 9)["modelled_cycles"], 4 * 10)
        self.assertEqual(per_trip(ADD * 10), 40 + LOOP)
        self.assertEqual(per_trip("s_nop 7"), 32 + LOOP)

    def test_waves_of_one_simd_share_its_alu(self):
        self.assertEqual(per_trip(ADD * 20, waves=4), 80 + LOOP)
        # Four waves on each SIMD hide most of each other's loop overhead.
        self.assertAlmostEqual(per_trip(ADD * 20, waves=16), 4 * 80, delta=LOOP)

    def test_kinds_of_instruction_issue_together(self):
        # A SIMD's second wave runs one slot behind the first, and loses another to its s_endpgm.
        mixed = f"{ADD} s_mov_b32 s12, 0;" * 50
        self.assertEqual(count(mixed, waves=8)["modelled_cycles"], 4 * (101 + 2))

    def test_transcendentals(self):
        body = "v_exp_f32 v8, v0;" * 10 + ADD
        self.assertEqual(per_trip(body), 10 * 8 + 4 + LOOP)
        self.assertEqual(per_trip(body, chip="gfx942"), 10 * 16 + 4 + LOOP)

    def test_a_barrier_waits_for_the_slowest_wave(self):
        slow = "s_cmp_eq_u32 s3, 1; s_cbranch_scc0 2f; s_nop 15; 2: s_barrier"
        self.assertEqual(per_trip(slow, waves=2), 4 + 4 + 64 + 16 + LOOP)


class Matrix(unittest.TestCase):
    def test_rates(self):
        operands = "a[0:{}], v[4:{}], v[4:{}], a[0:{}]".format
        for inst, cycles in (
            (MFMA, 16),
            ("v_mfma_f32_32x32x16_f16 " + operands(15, 7, 7, 15), 32),
            ("v_mfma_f32_16x16x128_f8f6f4 " + operands(3, 7, 7, 3) + " cbsz:4 blgp:4", 16),
            ("v_mfma_f32_16x16x128_f8f6f4 " + operands(3, 11, 7, 3) + " blgp:4", 32),
            ("v_mfma_f32_32x32x2_f32 a[0:15], v4, v4, a[0:15]", 64),
        ):
            # The loop's overhead starts 4 cycles into the last MFMA.
            self.assertEqual(per_trip(f"{inst};" * 8), 7 * cycles + max(cycles, 4 + LOOP), inst)

    def test_busy_share(self):
        self.assertEqual(count(MFMA * 100, waves=4)["mfma_busy"], 1)
        self.assertEqual(count(MFMA * 100, waves=1)["mfma_busy"], 0.25)

    def test_vector_work_hides_under_an_mfma(self):
        # On gfx950, 8 of the MFMA's 16 cycles are free.
        self.assertEqual(per_trip((MFMA + 2 * ADD) * 8), 8 * 16 + LOOP)
        self.assertEqual(per_trip((MFMA + 3 * ADD) * 8), 8 * 20 + LOOP)
        packed = "v_pk_add_f32 v[8:9], v[0:1], v[0:1];"
        self.assertEqual(per_trip((MFMA + packed) * 8), 8 * 20 + LOOP)


class Lds(unittest.TestCase):
    def test_latency(self):
        body = "ds_read_b128 v[4:7], v2; s_waitcnt lgkmcnt(0)"
        self.assertEqual(per_trip(body), 4 + 60 + 4 + LOOP)

    def test_bandwidth(self):
        before, reads = f"{LANE} v_lshlrev_b32 v3, 4, v4", "ds_read_b128 v[4:7], v3;" * 16
        self.assertAlmostEqual(per_trip(reads, before=before, waves=4), 4 * 16 * 4, delta=LOOP)
        slower = per_trip(reads, before=before, waves=4, chip="gfx942")
        self.assertAlmostEqual(slower, 4 * 16 * 8, delta=LOOP)

    def test_dword_conflicts(self):
        read = "ds_read_b32 v5, v3"
        self.assertEqual(conflicts("v_lshlrev_b32 v3, 2, v4", read), 0)
        self.assertEqual(conflicts("v_mov_b32 v3, 0", read), 0)
        self.assertEqual(conflicts("v_lshlrev_b32 v3, 3, v4", read), 1)
        self.assertEqual(conflicts("v_lshlrev_b32 v3, 8, v4", read, lds=16384), 63)
        self.assertEqual(conflicts("v_lshlrev_b32 v3, 3, v4", read, chip="gfx942"), 2)

    def test_mfma_operand_with_and_without_a_swizzle(self):
        # Lane l reads chunk l / 16 of row l % 16; rows are 128 bytes apart.
        row_and_chunk = "v_and_b32 v5, 15, v4; v_lshrrev_b32 v6, 4, v4;"
        swizzle = "v_and_b32 v7, 7, v5; v_xor_b32 v6, v6, v7;"
        address = "v_lshl_add_u32 v3, v5, 3, v6; v_lshlrev_b32 v3, 4, v3"
        for chip, phases in (("gfx950", 4), ("gfx942", 8)):
            read = "ds_read_b128 v[8:11], v3"
            self.assertEqual(conflicts(row_and_chunk + address, read, chip=chip), 3 * phases)
            self.assertEqual(conflicts(row_and_chunk + swizzle + address, read, chip=chip), 0)


class Memory(unittest.TestCase):
    def test_latency(self):
        body = "global_load_dword v4, v1, s[4:5]; s_waitcnt vmcnt(0)"
        self.assertEqual(per_trip(body), 4 + 500 + 4 + LOOP)
        self.assertEqual(per_trip(body, "--memory-latency=300"), 4 + 300 + 4 + LOOP)
        self.assertEqual(per_trip("s_load_dword s12, s[4:5], 0; s_waitcnt 0"), 100 + 4 + LOOP)

    def test_bandwidth(self):
        coalesced, scattered = "v_lshlrev_b32 v3, 4, v0", "v_lshlrev_b32 v3, 7, v0"
        fast = "--memory-latency=300"
        self.assertEqual(per_trip(WIDE_LOAD * 8, fast, before=coalesced), 8 * 16)
        self.assertEqual(per_trip(WIDE_LOAD * 8, fast, before=scattered), 8 * 64)

    def test_bytes_in_flight(self):
        # 32 of these loads are in flight, each for 16 + 1000 cycles.
        cycles = per_trip(WIDE_LOAD * 32, "--memory-latency=1000", before="v_mov_b32 v3, v2")
        self.assertEqual(cycles, 1016)

    def test_resident_workgroups_hide_latency(self):
        body = assembly.SETUP + "global_load_dword v4, v1, s[4:5]; s_waitcnt vmcnt(0)"
        alone = count(body)["modelled_cycles"]
        self.assertEqual(count(body, grid=4, lds=100_000)["modelled_cycles"], 4 * alone)
        self.assertAlmostEqual(count(body, grid=4)["modelled_cycles"], alone, delta=16)


class Reports(unittest.TestCase):
    def test_counters(self):
        store = "v_and_b32 v3, 127, v1; global_store_dword v3, v3, s[4:5]"
        counters = count(assembly.SETUP + store, grid=3)
        self.assertEqual(counters["instructions"]["global_store_dword"], 3)
        self.assertEqual(counters["bytes_stored"], 3 * 256)
        self.assertEqual(counters["bytes_stored_again"], 3 * 256 - 128)

    def test_trace_and_profile(self):
        body = assembly.SETUP + "global_load_dword v4, v1, s[4:5]; s_waitcnt vmcnt(0)"
        with tempfile.TemporaryDirectory() as folder:
            trace, profile = Path(folder) / "trace.json", Path(folder) / "profile.txt"
            cycles = count(body, f"--trace={trace}", f"--profile={profile}", waves=2)
            events = json.loads(trace.read_text())["traceEvents"]
            self.assertRegex(profile.read_text(), r" 2 +1004 +502.0 memory-wait +0 +s_waitcnt vm")
        spans = [event for event in events if event["ph"] == "X"]
        self.assertEqual({span["tid"] for span in spans}, {1, 2})
        self.assertEqual(max(s["ts"] + s["dur"] for s in spans), cycles["modelled_cycles"])
        self.assertEqual(sorted(s["dur"] for s in spans if s["name"] == "memory-wait"), [500, 504])


unittest.main()
