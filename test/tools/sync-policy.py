# RUN: %python %s
"""Which kernels --sync verifies, and what --assume and known arguments add."""

import unittest

from commands import ADD, ADD_ARGUMENTS, TADD, UNEVEN_QUEUE, ToolTest

LOADED = '["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]'
ADDED = '["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]'
BEFORE = f"  pto.set_flag{LOADED}\n  pto.wait_flag{LOADED}\n"
AFTER = f"  pto.set_flag{ADDED}\n  pto.wait_flag{ADDED}\n"
GUARDED = f"  %big = arith.cmpi sge, %rows, %c16 : index\n  scf.if %big {{\n{AFTER}  }}\n"


class SyncPolicy(ToolTest):
    def test_no_sync_means_program_order(self):
        self.check_add("add.mlir")
        self.check_add("add.mlir", "--device=sim")
        manual = ["pto-run", "add.mlir", *ADD_ARGUMENTS, "--sync=manual"]
        self.refuse("sync-race", *manual)
        self.refuse("sync-race", *manual, "--device=sim")

    def test_any_sync_must_be_complete(self):
        self.write("half.mlir", ADD.replace(TADD, BEFORE + TADD))
        self.refuse("half.mlir:25:.*sync-race", "pto-compile", "half.mlir", "-o", "out")
        for device in ["emu", "sim"]:
            self.refuse("sync-race", "pto-run", "half.mlir", *ADD_ARGUMENTS, f"--device={device}")
            self.check_add("half.mlir", "--sync=ignore", f"--device={device}")
        self.write("whole.mlir", ADD.replace(TADD, BEFORE + TADD + AFTER))
        self.check_add("whole.mlir", "--sync=manual")

    def test_assumptions_and_known_arguments(self):
        self.write("k.mlir", ADD.replace(TADD, BEFORE + TADD + GUARDED))
        self.refuse("sync-race", "pto-compile", "k.mlir", "-o", "out")
        self.succeed("pto-compile", "k.mlir", "-o", "out", "--assume=arg3>=16")
        self.check_add("k.mlir")
        small = ["pto-run", "k.mlir", *ADD_ARGUMENTS[:-1], "--arg=8"]
        self.refuse("sync-race", *small)
        self.refuse("arg3>=16", *small, "--assume=arg3>=16")

    def test_queues_are_checked_in_every_mode(self):
        self.write("k.mlir", UNEVEN_QUEUE)
        for mode in ["auto", "manual", "ignore"]:
            self.refuse("sync-unpaired", "pto-compile", "k.mlir", "-o", "out", f"--sync={mode}")
        self.succeed("pto-compile", "k.mlir", "-o", "out", "--assume=arg0==1")
        for device in ["emu", "sim"]:
            self.succeed("pto-run", "k.mlir", "--arg=1", f"--device={device}")
            self.refuse("sync-unpaired", "pto-run", "k.mlir", "--arg=0", f"--device={device}")


if __name__ == "__main__":
    unittest.main()
