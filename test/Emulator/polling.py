# RUN: %python %s
"""Workgroups that wait for one another through memory take turns."""

import unittest

import assembly
import numpy as np
from harness import ToolError
from numpy.testing import assert_array_equal

SETUP = assembly.SETUP + "s_lshl_b32 s12, s2, 2; v_mov_b32 v3, s12; v_mov_b32 v6, 0;"
# Each of these leaves word `s2 + 1` of x in s13.
READS = [
    "s_load_dword s13, s[4:5], s12 offset:4 glc; s_waitcnt 0",
    "global_load_dword v4, v3, s[4:5] offset:4 sc1; s_waitcnt 0; v_readfirstlane_b32 s13, v4",
    "global_atomic_or v4, v3, v6, s[4:5] offset:4 sc0; s_waitcnt 0; v_readfirstlane_b32 s13, v4",
]


def relay(read):
    """Waits for the next word, and writes one more to its own."""
    wait = f"1: s_sleep 1; {read}; s_cmp_eq_u32 s13, 0; s_cbranch_scc1 1b;"
    return f"{SETUP} {wait} s_add_u32 s13, s13, 1; s_store_dword s13, s[4:5], s12 glc"


def ending_in_one(count):
    return np.array([0] * count + [1], np.uint32)


class Polling(unittest.TestCase):
    def test_waiting_for_later_workgroups(self):
        for read in READS:
            for counters in (False, True):
                x = assembly.run(relay(read), x=ending_in_one(40), grid=40, counters=counters)[0]
                assert_array_equal(x, np.arange(41, 0, -1))

    def test_barriers_across_the_grid(self):
        """In each of 3 rounds, all add their number to one word and then read the sum."""
        body = f"""{SETUP} s_mov_b32 s14, 0; s_mov_b32 s15, 0; s_mov_b32 s16, 1;
            1: s_atomic_add s2, s[4:5], s14 offset:4; s_atomic_add s16, s[4:5], 0;
            s_add_u32 s15, s15, 10;
            2: s_load_dword s13, s[4:5], 0 glc; s_waitcnt 0; s_cmp_lt_u32 s13, s15;
            s_cbranch_scc1 2b;
            s_load_dword s13, s[4:5], s14 offset:4 glc; s_waitcnt 0; s_atomic_add s13, s[6:7], s12;
            s_add_u32 s14, s14, 4; s_cmp_lt_u32 s14, 12; s_cbranch_scc1 1b"""
        assert_array_equal(assembly.run(body, grid=10)[1][:11], [3 * 45] * 10 + [0])

    def test_waiting_in_vain(self):
        with self.assertRaisesRegex(ToolError, "no other workgroup changes .*emu-step-limit"):
            assembly.run(relay(READS[0]), grid=3)

    def test_waiting_for_a_workgroup_that_cannot_start(self):
        options = dict(lds=100_000, x=ending_in_one(256))
        assembly.run(relay(READS[0]), grid=256, **options)
        with self.assertRaisesRegex(ToolError, "the chip holds 256 of the launch's 257"):
            assembly.run(relay(READS[0]), grid=257, **options | dict(x=ending_in_one(257)))


unittest.main()
