# REQUIRES: fake-hip
# RUN: %python %s %hip
"""pto-run --device=hip, against a HIP runtime that the emulator stands behind."""

import os
import subprocess
import sys
import unittest
from ctypes.util import find_library
from pathlib import Path

import assembly
import numpy as np
from commands import ADD_ARGUMENTS, EXAMPLES, SANITIZED, ToolTest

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

    def test_states_a_workgroup_size_that_it_chose(self):
        command = [word for word in RUN if not word.startswith("--workgroup")]
        said = subprocess.run(command, capture_output=True, **environment()).stderr
        self.assertRegex(said.decode(), r"its largest, \d+ work-items.*--workgroup")

    def test_an_array_passed_twice_is_one_allocation(self):
        arguments = ["--grid=2", "--arg=x.npy", "--arg=y.npy", "--arg=same:0", "--arg=20"]
        run = ["pto-run", "add.mlir", "--device=hip", *arguments, "--expect=0:sum.npy"]
        self.succeed(*run, **environment())
        self.refuse("view-size", *run[:-2], "--arg=21", **environment())

    def test_looks_in_rocm_first_and_for_the_newest(self):
        os.makedirs("rocm/lib")
        os.symlink(f"{FOLDER}/libamdhip64.so", "rocm/lib/libamdhip64.so.6")
        self.write("rocm/lib/libamdhip64.so", "not a library")
        self.succeed("pto-compile", EXAMPLES / "vector_add.mlir", "-o", "add.hsaco")
        example = [sys.executable, EXAMPLES / "hip" / "launch.py", "add.hsaco"]
        options = dict(env=dict(os.environ, ROCM_PATH="rocm"))
        for command in [RUN] if SANITIZED else [RUN, example]:
            self.succeed(*command, **options)
        self.write("rocm/lib/libamdhip64.so.7", "not a library")
        for command in [RUN, example]:
            self.refuse("libamdhip64.so.7: file too short", *command, **options)

    @unittest.skipIf(SANITIZED or not find_library("amd_comgr"), "needs comgr in a namespace")
    def test_the_runtime_may_compile_with_another_llvm(self):
        options = environment(FAKE_HIP_COMGR=find_library("amd_comgr"))
        self.succeed("pto-run", "add.mlir", "--device=hip", *ADD_ARGUMENTS, **options)

    def test_failures_release_everything(self):
        for message, flags, variables in (
            ("failed to allocate 1536 bytes: out of memory", [], dict(FAKE_HIP_FAIL="hipMalloc")),
            ("failed to run the kernel: unspecified launch failure", ["--grid=4"], {}),
            ("needs 204096 bytes of LDS", ["--dynamic-lds=200000"], {}),
        ):
            said = self.refuse(message, *RUN, "--save=0:o.npy", *flags, **environment(**variables))
            self.assertNotIn("leaked", said)


unittest.main()
