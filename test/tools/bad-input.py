# RUN: %python %s
"""Bad input gets a message that names the cause, exit status 1, and changes no file."""

import json
import os
import random
import resource
import subprocess
import unittest
from pathlib import Path

import numpy as np
from commands import ADD, ADD_ARGUMENTS, TADD, ToolTest

INPUTS = Path(__file__).resolve().parent / "Inputs"


class Kernels(ToolTest):
    def refuse_kernel(self, message, text, *flags):
        self.write("bad.mlir", text)
        self.write("out", "the last good output")
        self.refuse(message, "pto-compile", "bad.mlir", "-o", "out", *flags)

    def refuse_everywhere(self, message, text):
        self.refuse_kernel(message, text)
        self.refuse(message, "pto-opt", "bad.mlir", "-o", "out")
        self.refuse(message, "pto-run", "bad.mlir", *ADD_ARGUMENTS, "--save=2:out")

    def test_truncated(self):
        for size in [20, 200, len(ADD) - 2]:
            self.refuse_everywhere(r"bad.mlir:\d+:\d+: error", ADD[:size])

    def test_binary(self):
        self.refuse_everywhere(r"bad.mlir:1:\d+: error: .*not a text", Path("x.npy").read_bytes())

    def test_damaged_bytecode(self):
        bytecode = self.succeed("pto-opt", "add.mlir", "--emit-bytecode")
        self.refuse_everywhere("error", bytecode[: len(bytecode) // 2])
        generator = random.Random(0)
        for _ in range(20):
            damaged = bytearray(bytecode)
            damaged[generator.randrange(4, len(damaged))] = generator.randrange(256)
            command = ["pto-compile", self.write("bad.mlirbc", damaged), "--emit=mlir"]
            result = subprocess.run(command, capture_output=True)
            self.assertIn(result.returncode, [0, 1], result.stderr)

    def test_bytecode_that_corrupts_the_heap(self):
        for name in ["damaged-1", "damaged-2"]:
            damaged = (INPUTS / f"{name}.mlirbc").read_bytes()
            self.refuse_everywhere("bad.mlir:0:0: error: ", damaged)

    def test_resource_without_alignment(self):
        blob = '{-# dialect_resources: {builtin: {a: "0x0000000001"}} #-}'
        self.refuse_everywhere("bad.mlir:26:38: error: .*alignment", ADD + blob)

    def test_no_kernel(self):
        for text in ["", "// nothing\n", "module {}", "func.func private @f()"]:
            self.refuse_kernel("bad.mlir:.*no kernel", text)

    def test_sizes(self):
        for shape in ["0x64", "-16x64", "4294967296x4294967296", "99999999999999999999x64"]:
            self.refuse_everywhere(r"bad.mlir:1:\d+: error", ADD.replace("16x64", shape, 1))

    def test_tile_that_cannot_fit(self):
        text = ADD.replace("16x64", "2048x2048").replace("constant 16 ", "constant 2048 ")
        self.refuse_kernel(r"bad.mlir:\d+:\d+: error: .*(register|bytes)", text)

    def test_mismatched_shapes_and_places(self):
        for other in ["vec, 8x64xf32", "mat, 16x64xf32", "vec, 16x64xf16"]:
            tile = f"!pto.tile_buf<{other}>"
            ops = f"  %o = pto.alloc_tile : {tile}\n" + TADD.replace("%b", "%o").replace(
                "!tile, !tile", f"!tile, {tile}"
            )
            self.refuse_everywhere("bad.mlir:23:3: error: 'pto.tadd'", ADD.replace(TADD, ops))

    def test_recursion(self):
        loop = "func.func @f() {\n  call @g() : () -> ()\n  return\n}\n"
        loop += "func.func @g() {\n  call @f() : () -> ()\n  return\n}\n"
        self.refuse_kernel(r"bad.mlir:\d+:\d+: error: .*recurs", loop)
        caller = "func.func @k() {\n  call @f() : () -> ()\n  return\n}\n"
        for sync in ["auto", "manual"]:
            self.refuse_kernel(r"bad.mlir:\d+:\d+: error: .*recurs", loop + caller, "--sync", sync)
        self.refuse("recurs", "pto-run", "bad.mlir", "--device=sim")

    def test_unknown_op(self):
        self.refuse_everywhere("bad.mlir:23:.*pto.tstore'", ADD.replace("tstore", "tstor"))
        self.refuse_kernel("did you mean 'pto.tadd'", ADD.replace("pto.tadd", "tadd"))
        self.refuse_kernel("did you mean 'arith.muli'", ADD.replace("arith.muli", "arith.mulli"))

    def test_options(self):
        self.refuse_kernel("'gfx90a' is not supported.*gfx950, gfx942", ADD, "--chip=gfx90a")
        self.refuse_kernel("waves", ADD, "--waves=3")
        self.refuse_kernel("16 or 32 rows, not 8", ADD, "--mfma=8")
        self.refuse_kernel("Did you mean '--epilogue", ADD, "--epilog=narrow")
        for sync in ["auto", "manual", "ignore"]:
            self.refuse_kernel("rows is big", ADD, f"--sync={sync}", "--assume=rows is big")


class Arguments(ToolTest):
    def refuse_argument(self, message, index, value, files=("add.mlir", "add.hsaco")):
        if not Path("add.hsaco").exists():
            self.succeed("pto-compile", "add.mlir", "-o", "add.hsaco")
        arguments = list(ADD_ARGUMENTS)
        arguments[1 + index] = f"--arg={value}"
        for file in files:
            errors = self.refuse(message, "pto-run", file, *arguments, "--save=1:sum.npy")
            self.assertIn(file, errors)

    def test_count(self):
        for arguments in [ADD_ARGUMENTS[:-1], ADD_ARGUMENTS + ["--arg=1"]]:
            self.refuse("add.mlir:4:1: .* takes 4 arguments", "pto-run", "add.mlir", *arguments)

    def test_wrong_kind_or_type(self):
        np.save("double.npy", self.x.astype(np.float64))
        np.save("complex.npy", self.x.astype(np.complex64))
        np.save("objects.npy", np.array([{}]))
        np.savez("bundle.npz", x=self.x)
        self.write("short.npy", Path("x.npy").read_bytes()[:-1])
        for message, index, value in [
            ("argument 0 .*holds f64, not f32", 0, "double.npy"),
            ("holds bf16, not f32", 2, "zeros:20x64xbf16"),
            ("'<c8' is not supported", 0, "complex.npy"),
            ("'|O' is not supported", 0, "objects.npy"),
            ("zip archive", 0, "bundle.npz"),
            ("truncated", 0, "short.npy"),
            ("not a .npy file", 0, "add.mlir"),
            ("cannot read 'missing.npy'", 0, "missing.npy"),
            ("takes an array here, but '3' is a number", 0, "3"),
            ("takes a number here", 3, "x.npy"),
            ("'2.5' is not an integer", 3, "2.5"),
            ("does not fit", 3, "9" * 20),
            ("0 is not positive", 2, "zeros:0x64xf32"),
            ("-4 is not positive", 2, "zeros:-4x64xf32"),
            ("larger than the limit", 2, "zeros:4294967296x4294967296xf32"),
            ("not a shape and an element type", 2, "zeros:20x64"),
        ]:
            with self.subTest(value):
                self.refuse_argument(message, index, value)

    def test_access_outside_an_array(self):
        for index in [0, 2]:
            self.refuse_argument(f"argument {index}", index, "zeros:19x64xf32")
        arguments = [*ADD_ARGUMENTS[:-1], "--arg=21", "--device=sim", "--save=2:sum.npy"]
        arguments.append("--no-check=view-size")
        self.refuse(r"add.mlir:20:\d+: error: .*argument 0", "pto-run", "add.mlir", *arguments)
        arguments.remove("--device=sim")
        message = r"(?s)emu-out-of-bounds.*add.mlir:20:\d+: note: .*'pto.tload'.*argument 0"
        self.refuse(message, "pto-run", "add.mlir", *arguments)

    def test_flags(self):
        np.save("wide.npy", np.zeros((64, 20), np.float32))
        for message, flag in [
            ("one to three numbers", "--grid=0"),
            ("one to three numbers", "--grid=-1"),
            ("one to three numbers", "--grid=4294967296"),
            ("the grid is one number", "--grid=2,2"),
            ("index and a file", "--save=out.npy"),
            ("names argument 4, but kernel 'add' has 4", "--save=4:out.npy"),
            ("argument 3, which is not an array", "--expect=3:sum.npy"),
            ("result is 20x64xf32, but the expected array is 64x20xf32", "--expect=2:wide.npy"),
            ("cannot be negative", "--rtol=-1"),
            ("latency is at most 1000000", "--memory-latency=4000000000"),
            ("cannot write 'no/such.npy'", "--save=2:no/such.npy"),
            ("'add.mlir' is an input", "--counters=add.mlir"),
            ("two outputs", "--trace=./z.npy"),
        ]:
            with self.subTest(flag):
                self.refuse(message, "pto-run", "add.mlir", *ADD_ARGUMENTS, flag, "--save=2:z.npy")

    def test_a_failed_check_writes_nothing(self):
        expected = self.x + self.y
        expected[7, 9] += 0.25
        np.save("near.npy", expected)
        run = ["pto-run", "add.mlir", *ADD_ARGUMENTS, "--expect=2:near.npy", "--save=2:sum.npy"]
        self.refuse(r"1 of 1280 values differ.*\n  at \[7, 9\]", *run, "--atol=0.2", "--counters=c")
        self.succeed(*run, "--atol=0.3")


class CodeObjects(ToolTest):
    def setUp(self):
        super().setUp()
        self.succeed("pto-compile", "add.mlir", "-o", "kernel.hsaco")

    def test_damaged(self):
        code = Path("kernel.hsaco").read_bytes()
        for damaged in [b"", code[:30], code[: len(code) // 2], b"text", code[:16] + code[40:]]:
            self.write("bad.hsaco", damaged)
            self.refuse("error: bad.hsaco: ", "pto-run", "bad.hsaco", *ADD_ARGUMENTS)

    def test_wrong_chip_or_tool(self):
        run = ["pto-run", "kernel.hsaco", *ADD_ARGUMENTS]
        self.refuse("holds code for gfx950, not for gfx942", *run, "--chip=gfx942")
        self.refuse("the simulator runs source", *run, "--device=sim")
        self.refuse("is a code object", "pto-compile", "kernel.hsaco", "-o", "out")
        code = bytearray(Path("kernel.hsaco").read_bytes())
        code[48] = 0x3F  # The chip, in the ELF header's flags.
        self.write("kernel.hsaco", code)
        self.refuse("for another chip", *run)

    def test_launch_files(self):
        arguments = [{"kind": "buffer", "file": "x.npy"}] * 3
        arguments += [{"kind": "scalar", "type": "i64", "value": 20}]

        def changed(index, **keys):
            return {"args": [*arguments[:index], arguments[index] | keys, *arguments[index + 1 :]]}

        for message, change in [
            ("holds code for gfx950, not for gfx942", {"target": "gfx942"}),
            ("'grid' must be one to three positive", {"grid": [0]}),
            ("takes 4 arguments", {"args": arguments[1:]}),
            (r"'args\[1\]': x.npy holds 20x64xf32, but 'shape' is \[8\]", changed(1, shape=[8])),
            (r"'args\[1\]': .*disagree with the code object", changed(1, offset=4)),
            (r"'args\[3\]': the kernel takes index here, not f64", changed(3, type="f64")),
            (r"'args\[3\]': the kernel takes 8 bytes here, not 4", changed(3, type="i32")),
        ]:
            self.write("launch.json", json.dumps({"grid": [2], "args": arguments} | change))
            self.refuse(message, "pto-run", "launch.json")
        self.write("launch.json", '{"grid": [2],\n "args": [,]}')
        self.refuse(r"launch.json: invalid JSON: \[2:", "pto-run", "launch.json")


class Machine(ToolTest):
    def test_full_disk(self):
        def allow(size):
            return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        self.write("out", "the last good output")
        self.succeed("pto-compile", "add.mlir", "-o", "add.hsaco")
        for command in [
            ["pto-opt", "add.mlir", "-o", "out"],
            ["pto-compile", "add.mlir", "--emit=asm", "-o", "out"],
            ["pto-compile", "add.mlir", "-o", "out"],
        ]:
            self.refuse("cannot write .*File too large", *command, preexec_fn=allow(100))
        # The counters would fit, but no file is replaced unless all are.
        run = ["pto-run", "add.hsaco", *ADD_ARGUMENTS, "--counters=out", "--save=2:sum.npy"]
        self.refuse("cannot write 'sum.npy'", *run, preexec_fn=allow(4096))
        self.refuse("No space left", "pto-compile", "add.mlir", "-o", "/dev/full")
        message = "cannot write to standard output: No space left"
        self.refuse(message, "sh", "-c", "pto-opt add.mlir >/dev/full")

    def test_closed_streams(self):
        self.succeed("sh", "-c", "pto-compile add.mlir --remarks --stats -o k.hsaco <&- >&- 2>&-")
        self.check_add("k.hsaco")

    def test_linker(self):
        compile = ["pto-compile", "add.mlir", "-o", self.write("out", "the last good output")]
        self.refuse("the linker './no-lld' does not exist", *compile, "--linker=./no-lld")
        os.chmod(self.write("broken", "#!/bin/sh\necho no licence\nexit 3\n"), 0o755)
        self.refuse("failed with status 3: no licence", *compile, "--linker=./broken")
        self.refuse("set TMPDIR", *compile, env=os.environ | {"TMPDIR": "no/such"})

    def test_paths(self):
        self.refuse("cannot read 'no.mlir'", "pto-compile", "no.mlir", "-o", "out")
        self.refuse("cannot read '.'", "pto-compile", ".", "-o", "out")
        self.refuse("cannot write '.'", "pto-compile", "add.mlir", "-o", ".")
        self.refuse("is an input", "pto-compile", "add.mlir", "-o", "./add.mlir")
        self.refuse("name the output file", "pto-compile", "add.mlir")


if __name__ == "__main__":
    unittest.main()
