# REQUIRES: fake-hip
# RUN: %python %s %hip
"""pto-run --device=hip, against a HIP runtime that the emulator stands behind."""

import os
import sys
import unittest
from pathlib import Path

import assembly
import numpy as np
from commands import ToolTest

FOLDER = sys.argv.pop()
# x[i] += i, so running twice on the same memory would show.
INCREMENT = """
  v_lshl_add_u32 v0, s2, 7, v0; v_lshlrev_b32 v1, 2, v0
  global_load_dword v4, v1, s[4:5]; s_waitcnt vmcnt(0); v_add_u32 v4, v4, v0
  global_store_dword v1, v4, s[4:5]
"""
RUN = ["pto-run", "k.hsaco", "--device=hip", "--workgroup=128", "--arg=in.npy", "--arg=null"]


def environment(**variables):
    return dict(env=dict(os.environ, LD_LIBRARY_PATH=FOLDER, **variables))


class HipDevice(ToolTest):
    def setUp(self):
        super().setUp()
        assembly.assemble(assembly.SETUP + INCREMENT, Path("k.hsaco"))
        np.save("in.npy", np.full(384, 5, np.int32))

    def test_runs_and_times_one_launch(self):
        said = self.succeed("sh", "-c", '"$@" 2>&1', "-", *RUN, "--grid=3", "--save=0:out.npy",
                            **environment())
        np.testing.assert_array_equal(np.load("out.npy"), 5 + np.arange(384))
        self.assertIn(b"ran on a gfx950 GPU in 0.2500 ms", said)
        self.assertNotIn(b"leaked", said)

    def test_says_what_is_missing(self):
        self.refuse("finds no GPU .no ROCm-capable", *RUN, **environment(FAKE_HIP_CHIP=""))
        self.refuse("cannot load the HIP runtime.*absent.so", *RUN,
                    **environment(PTO_HIP_LIBRARY="./absent.so"))
        self.refuse("lacks the function hip", *RUN, **environment(PTO_HIP_LIBRARY="libm.so.6"))
        self.refuse("gfx950.*gfx942|gfx942.*gfx950", *RUN, **environment(FAKE_HIP_CHIP="gfx942"))

    def test_failures_release_everything(self):
        for message, flags, variables in (
            ("failed to allocate 1536 bytes: out of memory", [], dict(FAKE_HIP_FAIL="hipMalloc")),
            ("failed to run the kernel: unspecified launch failure", ["--grid=4"], {}),
            ("needs 204096 bytes of LDS", ["--dynamic-lds=200000"], {}),
        ):
            said = self.refuse(message, *RUN, "--save=0:o.npy", *flags, **environment(**variables))
            self.assertNotIn("leaked", said)


unittest.main()
