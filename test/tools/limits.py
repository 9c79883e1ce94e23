# RUN: %python %s
"""What is past a limit is refused, and a long run can be watched and stopped."""

import os
import pty
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from commands import ADD, ADD_ARGUMENTS, TADD, ToolTest, cap_memory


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

    def test_long_numbers_and_expressions(self):
        for message, text in [
            ("longer than the limit of 4096", f"%n = arith.constant {'9' * 10**6} : index"),
            ("longer than the limit of 4096", f"!t = tensor<?{'x1' * 10**6}xf32>"),
            ("1024 operators", f"#m = affine_map<(i) -> ({'- ' * 10**6}i)>"),
            ("1024 operators", f"#m = affine_map<(i) -> (i {'mod 7 ' * 10**5})>"),
        ]:
            self.refuse_everywhere(rf"k.mlir:1:\d+: error: .*{message}", self.write("k.mlir", text))
        # Each of many expressions is counted by itself.
        numbers = f"%v = arith.constant dense<[{'-1.0e-3, ' * 4999}-1.0]> : vector<5000xf32>\n"
        hints = "  %c-1 = arith.constant true\n" + "  pto.assume %c-1\n" * 5000
        self.succeed("pto-opt", self.write("k.mlir", ADD.replace(TADD, numbers + hints)))

    def test_arguments(self):
        arguments = ",\n".join(f"%a{i}: i32" for i in range(100_000))
        self.write("k.mlir", f"func.func @k({arguments}) {{ return }}")
        self.refuse("k.mlir:1:1: error: .*at most 4096 arg", "pto-compile", "k.mlir", "-o", "out")

    def test_a_flood_of_faults_is_cut_short(self):
        load = "  pto.tload ins(%xw : !window) outs(%a : !tile)\n"
        self.write("k.mlir", ADD.replace(TADD, (TADD + load) * 500))
        command = ["pto-compile", "k.mlir", "--sync=manual", "-o", "out"]
        errors = self.refuse(r"has \d+ more faults, which are not shown .sync-race", *command)
        self.assertEqual(errors.count("error:"), 101)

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

    def test_many_threads_in_little_memory(self):
        arguments = [*ADD_ARGUMENTS[1:], "--grid=5000", "--threads=100000", "--expect=2:sum.npy"]
        for device in ["emu", "sim"]:
            command = ["pto-run", "add.mlir", *arguments, f"--device={device}"]
            self.succeed(*command, preexec_fn=cap_memory)

    def test_endless_kernel(self):
        self.write("endless.mlir", ENDLESS)
        for device in ["emu", "sim"]:
            flags = [f"--device={device}", "--step-limit=10000", "--save=2:sum.npy"]
            self.refuse("10000.*--step-limit", "pto-run", "endless.mlir", *ADD_ARGUMENTS, *flags)

    def test_the_limit_is_seen_coming(self):
        """Only the run would find that trip 300,000 stores outside the array."""
        loop = """\
  %end = arith.constant 1000000000000 : index
  %late = arith.constant 300000 : index
  %zero = arith.constant 0.0 : f32
  scf.for %i = %c0 to %end step %c1 {
    %far = arith.divui %i, %late : index
    %at = arith.muli %far, %end : index
    pto.store_scalar %zero, %z[%at] : !pto.ptr<f32>, f32
  }
"""
        self.write("long.mlir", ADD.replace(TADD, loop))
        for device in ["emu", "sim"]:
            run = ["pto-run", "long.mlir", *ADD_ARGUMENTS, f"--device={device}", "--sync=ignore"]
            self.refuse("20000000 .*--step-limit", *run, "--step-limit=20000000")
            self.refuse("outside|out-of-bounds", *run, f"--step-limit={10**15}")

    def test_a_run_may_take_all_of_the_limit(self):
        loop = "  %n = arith.constant 1000 : index\n  scf.for %i = %c0 to %n step %c1 {\n"
        self.write("loop.mlir", ADD.replace(TADD, loop + TADD + "  }\n"))
        arguments = ["--grid=1", *ADD_ARGUMENTS[1:]]
        said = self.succeed("pto-run", "loop.mlir", *arguments).decode()
        # The simulator takes a step for each op, and 26 more for each sum and 164 for each copy.
        for device, steps in [
            ("emu", int(re.search(r"ran (\d+) instructions", said)[1])),
            ("sim", 21 + 2 * 1000 + 26 * 1000 + 164 * 3),
        ]:
            run = ["pto-run", "loop.mlir", *arguments, f"--device={device}"]
            self.succeed(*run, f"--step-limit={steps}")
            self.refuse("--step-limit", *run, f"--step-limit={steps - 1}")

    def start_on_terminal(self, message, *command, **options):
        """Returns the process once it has shown `message`."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = subprocess.Popen(
            command,
            stderr=terminal,
            # A shell starts background jobs with the signal ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
        self.addCleanup(process.kill)
        os.close(terminal)
        shown = b""
        while not re.search(message, shown):
            shown += os.read(screen, 1000)
        return process

    def test_progress_of_passes(self):
        """The tool waits for its output to be read."""
        self.write("long.mlir", ADD.replace(TADD, TADD * 2000))
        message = rb"running passes: \d+ s"
        process = self.start_on_terminal(message, "pto-opt", "long.mlir", stdout=subprocess.PIPE)
        self.assertEqual(process.communicate()[0].count(b"pto.tadd"), 2000)

    def test_progress_cores_and_interrupt(self):
        self.write("endless.mlir", ENDLESS)
        before = {path: path.read_bytes() for path in Path().iterdir()}
        for device in ["emu", "sim"]:
            flags = [f"--device={device}", f"--step-limit={10**15}", "--save=2:sum.npy"]
            command = ["pto-run", "endless.mlir", *ADD_ARGUMENTS, *flags]
            process = self.start_on_terminal(rb"running: 0 of 2 workgroups, \d+ s", *command)
            # In any one sample, a worker may be waiting for a lock.
            running = 0
            for _ in range(20):
                threads = Path(f"/proc/{process.pid}/task").glob("*/stat")
                running = max(running, sum(") R " in thread.read_text() for thread in threads))
                time.sleep(0.01)
            self.assertGreaterEqual(running, min(2, len(os.sched_getaffinity(0))))
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
            self.assertEqual({path: path.read_bytes() for path in Path().iterdir()}, before)

    def test_repeated_signals_leave_no_file(self):
        """`timeout` sends SIGTERM twice."""
        self.write("endless.mlir", ENDLESS)
        before = sorted(os.listdir())
        flags = ["--device=sim", f"--step-limit={10**15}", "--save=2:sum.npy", "--counters=c"]
        for _ in range(10):
            process = subprocess.Popen(["pto-run", "endless.mlir", *ADD_ARGUMENTS, *flags])
            self.addCleanup(process.kill)
            while sorted(os.listdir()) == before and process.poll() is None:
                time.sleep(0.001)
            while process.poll() is None:
                process.terminate()
            self.assertEqual(process.returncode, -signal.SIGTERM)
            self.assertEqual(sorted(os.listdir()), before)

    def test_a_signal_while_linking_leaves_no_file(self):
        os.chmod(self.write("linker", "#!/bin/sh\nkill -TERM $PPID\n"), 0o755)
        before = sorted(os.listdir())
        command = ["pto-compile", "add.mlir", "-o", "out", "--linker=./linker"]
        status = subprocess.run(command, env=os.environ | {"TMPDIR": "."}).returncode
        self.assertEqual(status, -signal.SIGTERM)
        self.assertEqual(sorted(os.listdir()), before)


if __name__ == "__main__":
    unittest.main()
