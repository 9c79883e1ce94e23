# RUN: %python %s
"""What is past a limit is refused, and a long run can be watched and stopped."""

import os
import pty
import re
import signal
import subprocess
import unittest
from pathlib import Path

from commands import ADD, ADD_ARGUMENTS, TADD, ToolTest


def nested(depth):
    """The sum, inside `depth` branches that are all taken."""
    condition = "  %ok = arith.cmpi sgt, %rows, %c0 : index\n"
    return ADD.replace(TADD, condition + "scf.if %ok {\n" * depth + TADD + "}\n" * depth)


ENDLESS = ADD.replace(
    TADD,
    """\
  scf.while : () -> () {
    %more = arith.cmpi sgt, %rows, %c0 : index
    scf.condition(%more)
  } do {
    pto.tadd ins(%a, %b : !tile, !tile) outs(%a : !tile)
    pto.tstore ins(%a : !tile) outs(%zw : !window)
    scf.yield
  }
""",
)


class Limits(ToolTest):
    def refuse_everywhere(self, message, file):
        for tool in ["pto-opt", "pto-compile"]:
            errors = self.refuse(message, tool, file, "-o", "out")
            self.assertLess(len(errors), 1000)
        self.refuse(message, "pto-run", file)

    def test_nesting(self):
        self.write("deep.mlir", nested(100_000))
        self.refuse_everywhere(r"deep.mlir:278:\d+: error: nested more than 256 deep", "deep.mlir")
        self.write("deep.mlir", "!t = " + "tuple<" * 100_000 + ">" * 100_000)
        self.refuse_everywhere("nested more than 256 deep", "deep.mlir")

    def test_nesting_in_bytecode(self):
        self.write("deep.mlir", "module {\n" * 500 + "}\n" * 500)
        self.succeed("mlir-opt", "deep.mlir", "--emit-bytecode", "-o", "deep.mlirbc")
        self.refuse_everywhere("nested more than 256 deep", "deep.mlirbc")

    def test_nesting_within_the_limit(self):
        self.write("deep.mlir", nested(250))
        self.check_add("deep.mlir")
        self.check_add("deep.mlir", "--device=sim")
        # The ordering analysis has a lower limit.
        self.refuse("128 deep .sync-unproven", "pto-opt", "deep.mlir", "--pto-insert-sync")
        self.write("deep.mlir", nested(120))
        self.succeed("pto-opt", "deep.mlir", "--pto-insert-sync", "--pto-verify-sync")

    def test_long_chain_of_values(self):
        chain = "".join(f"  %v{i + 1} = arith.subi %rows, %v{i} : index\n" for i in range(20_000))
        row = "  %row = arith.muli %block, %c16 : index\n"
        last = "  %row = arith.addi %v20000, %c0 : index\n"
        self.write("chain.mlir", ADD.replace(row, row.replace("%row", "%v0") + chain + last))
        self.check_add("chain.mlir")
        self.succeed("pto-opt", "chain.mlir", "--pto-insert-sync", "--pto-verify-sync")

    def test_file_size(self):
        self.refuse_everywhere("larger than the limit of 64 MiB", "/dev/zero")

    def test_calls_that_unroll_without_bound(self):
        def function(name, body):
            return f"func.func @{name}(%a: !tile, %b: !tile) {{\n{body}  return\n}}\n"

        def call(level):
            return f"  call @f{level}(%a, %b) : (!tile, !tile) -> ()\n"

        helpers = function("f0", TADD)
        helpers += "".join(function(f"f{i + 1}", call(i) * 2) for i in range(40))
        self.write("wide.mlir", ADD.replace(TADD, call(40)) + helpers)
        message = r"wide.mlir:\d+:\d+: error: .*more than \d+ ops"
        self.refuse(message, "pto-compile", "wide.mlir", "-o", "out", timeout=300)

    def test_code_size(self):
        self.write("long.mlir", ADD.replace(TADD, TADD * 100_001))
        self.refuse("long.mlir:.*more than 100000 ops", "pto-compile", "long.mlir", "-o", "out")
        self.write("wide.mlir", ADD.replace(TADD, TADD * 5000).replace("16x64", "256x256"))
        self.refuse("wide.mlir:.*code is too large", "pto-compile", "wide.mlir", "-o", "out")

    def test_endless_kernel(self):
        self.write("endless.mlir", ENDLESS)
        for device in ["emu", "sim"]:
            flags = [f"--device={device}", "--step-limit=10000", "--save=2:sum.npy"]
            self.refuse("10000.*--step-limit", "pto-run", "endless.mlir", *ADD_ARGUMENTS, *flags)

    def test_progress_and_interrupt(self):
        self.write("endless.mlir", ENDLESS)
        before = {path: path.read_bytes() for path in Path().iterdir()}
        for device in ["emu", "sim"]:
            flags = [f"--device={device}", f"--step-limit={10**15}", "--save=2:sum.npy"]
            screen, terminal = pty.openpty()
            process = subprocess.Popen(
                ["pto-run", "endless.mlir", *ADD_ARGUMENTS, *flags],
                stderr=terminal,
                # A shell starts background jobs with the signal ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            self.addCleanup(process.kill)
            os.close(terminal)
            shown = b""
            while not re.search(rb"running: .*\d+ s", shown):
                shown += os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
            os.close(screen)
            self.assertEqual({path: path.read_bytes() for path in Path().iterdir()}, before)


if __name__ == "__main__":
    unittest.main()
