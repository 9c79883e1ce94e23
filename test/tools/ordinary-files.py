# RUN: %python %s
"""Files as editors, front ends and numpy write them are read right."""

import codecs
import json
import os
import subprocess
import unittest
from pathlib import Path

import numpy as np
from commands import ADD, ADD_ARGUMENTS, TADD, ToolTest


class KernelFiles(ToolTest):
    def compile_without_lines(self, path):
        code = self.succeed("pto-compile", path, "-o", "-")
        return self.succeed("llvm-strip", "--strip-debug", "-", input=code)

    def test_encodings_give_the_same_code(self):
        reference = self.compile_without_lines("add.mlir")
        printed = self.succeed("pto-opt", "add.mlir")
        commented = "// Сложение 加法 جمع 🙂 {(\"\n" + ADD
        variants = {
            "crlf": ADD.replace("\n", "\r\n").encode(),
            "cr": commented.replace("\n", "\r").encode(),
            "mark": codecs.BOM_UTF8 + ADD.encode(),
            "utf-16": commented.encode("utf-16"),
            "tabs": ADD.replace("  ", "\t").encode(),
            "scripts": commented.encode(),
            "latin-1": ("// café\n" + ADD).encode("latin-1"),
            "no last newline": ADD.rstrip().encode(),
            "bytecode": self.succeed("pto-opt", "add.mlir", "--emit-bytecode"),
            "generic": self.succeed("pto-opt", "add.mlir", "--mlir-print-op-generic"),
            "locations": self.succeed("pto-opt", "add.mlir", "--mlir-print-debuginfo"),
        }
        for name, contents in variants.items():
            with self.subTest(name):
                path = self.write(f"{name}.pto", contents)
                self.assertEqual(self.compile_without_lines(path), reference)
                self.assertEqual(self.succeed("pto-opt", path), printed)

    def test_standard_input(self):
        self.check_add("-", input=ADD.encode())
        code = self.succeed("pto-compile", "-", "-o", "-", input=ADD.encode())
        self.check_add("-", input=code)

    def test_paths_with_spaces(self):
        folder = Path("my kernels 100%")
        folder.mkdir()
        source, code, saved = (folder / name for name in ["a b.mlir", "ü b.hsaco", "z: 1.npy"])
        source.write_text(ADD)
        self.succeed("pto-compile", source, "-o", code)
        self.check_add(code, f"--save=2:{saved}")
        np.testing.assert_array_equal(np.load(saved), self.x + self.y)
        self.assertEqual(len(list(folder.iterdir())), 3)

    def test_several_kernels(self):
        second = ADD[ADD.index("func.func") :].replace("@add", "@sub").replace("tadd", "tsub")
        self.write("two.mlir", ADD + "module {\n" + second + "}\n")
        self.succeed("pto-compile", "two.mlir", "-o", "two.hsaco")
        np.save("difference.npy", self.x - self.y)
        for file, device in [("two.mlir", "emu"), ("two.mlir", "sim"), ("two.hsaco", "emu")]:
            run = ["pto-run", file, f"--device={device}", *ADD_ARGUMENTS]
            self.succeed(*run, "--kernel=add", "--expect=2:sum.npy")
            self.succeed(*run, "--kernel=sub", "--expect=2:difference.npy")
            self.refuse("add.*sub", *run)
            self.refuse("'mul'.*add.*sub", *run, "--kernel=mul")

    def test_diagnostics_point_into_the_front_end(self):
        self.write("model.py", "a = load(x)\nb = load(y)\na += b\n")
        located = TADD.rstrip() + ' loc("model.py":3:1)\n'
        self.write("located.mlir", ADD.replace(TADD, located))
        message = r"model.py:3:1: error: .*\[sync-race\]\na \+= b"
        self.refuse(message, "pto-compile", "located.mlir", "--sync=manual", "-o", "out")

    def test_a_location_may_name_a_pipe_or_a_device(self):
        os.mkfifo("pipe")
        for location in ['"pipe":3:1', 'callsite("f"("/dev/zero":3:1) at "pipe":1:1)']:
            self.write("k.mlir", ADD.replace(TADD, f"{TADD.rstrip()} loc({location})\n"))
            for command in [["pto-compile", "--sync=manual"], ["pto-opt", "--pto-verify-sync"]]:
                self.refuse(":3:1: error: .*sync-race", *command, "k.mlir", "-o", "o", timeout=120)

    def test_debugging_flags(self):
        command = ["pto-compile", "add.mlir", "-o", "out", "--mlir-timing"]
        said = subprocess.run([*command, "--mlir-print-ir-after-all"], capture_output=True).stderr
        self.assertRegex(said.decode(), "(?s)IR Dump After PrepareKernels.*Execution time report")

    def test_an_output_keeps_its_link_and_mode(self):
        self.write("target", "old")
        os.chmod("target", 0o640)
        os.symlink("target", "link")
        self.succeed("pto-compile", "add.mlir", "-o", "link")
        self.assertTrue(Path("link").is_symlink())
        self.assertEqual(os.stat("target").st_mode & 0o777, 0o640)
        self.check_add("target")


class Arrays(ToolTest):
    def test_versions_and_orders(self):
        self.succeed("pto-compile", "add.mlir", "-o", "add.hsaco")
        for version in [1, 2, 3]:
            for dtype in ["<f4", ">f4"]:
                for order in "CF":
                    with self.subTest(version=version, dtype=dtype, order=order):
                        x = np.array(self.x.reshape(4, 5, 64), dtype, order=order)
                        with open("x.npy", "wb") as file:
                            np.lib.format.write_array(file, x, (version, 0))
                        self.check_add("add.hsaco", "--save=0:back.npy")
                        back = np.load("back.npy")
                        self.assertEqual(back.dtype, x.dtype)
                        np.testing.assert_array_equal(back, x)

    def save_raw(self, name, descr, array):
        with open(name, "wb") as file:
            header = {"descr": descr, "fortran_order": False, "shape": array.shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.write(array.tobytes())

    def test_what_ml_dtypes_saves(self):
        cases = [
            ("bf16", ["<V2", "|V2", "<u2"], np.uint16([0x3FC0, 0xC000]), [1.5, -2]),
            ("f8E4M3FN", ["<V1", "|u1"], np.uint8([0x3C, 0xC0]), [1.5, -2]),
            ("f8E5M2", ["<f1", "|V1"], np.uint8([0x3E, 0xC0]), [1.5, -2]),
            ("f8E8M0FNU", ["<V1"], np.uint8([126, 129]), [0.5, 4]),
            ("f4E2M1FN", ["<V1", "|u1"], np.uint8([0xC3]), [1.5, -2]),
        ]
        for element, descrs, bits, values in cases:
            self.write("k.mlir", f"func.func @k(%p: !pto.ptr<{element}>) {{ return }}")
            np.save("values.npy", np.float32(values))
            for descr in descrs:
                with self.subTest(element=element, descr=descr):
                    self.save_raw("p.npy", descr, bits)
                    flags = ["--arg=p.npy", "--expect=0:values.npy", "--save=0:back.npy"]
                    self.succeed("pto-run", "k.mlir", *flags)
                    self.assertEqual(np.load("back.npy").tobytes(), bits.tobytes())
                    saved = descr.replace("<f1", "|V1")
                    self.assertIn(f"'{saved}'".encode(), Path("back.npy").read_bytes())

    def test_unpacked_4_bit_floats_are_not_misread(self):
        self.write("k.mlir", "func.func @k(%p: !pto.ptr<f4E2M1FN>) { return }")
        argument = {"kind": "buffer", "type": "f4E2M1x2", "file": "p.npy"}
        self.write("k.json", json.dumps({"code_object": "k.mlir", "grid": 1, "args": [argument]}))
        for descr, count in [("<V1", 64), ("<V1", 1), ("|V1", 4)]:
            self.save_raw("p.npy", descr, np.arange(count, dtype=np.uint8) % 16)
            for launch in [
                ["k.mlir", "--arg=p.npy"],
                ["k.mlir", "--arg=zeros:8xf4E2M1FN", "--expect=0:p.npy"],
                ["k.json"],
            ]:
                self.refuse("one 4-bit float in each byte", "pto-run", *launch)
        self.write("k.mlir", "func.func @k(%p: !pto.ptr<i8>) { return }")
        self.save_raw("p.npy", "<V1", np.uint8([1, 15]))
        self.refuse("one 4-bit value in each byte", "pto-run", "k.mlir", "--arg=p.npy")
        self.write("k.mlir", "func.func @k(%p: !pto.ptr<f8E5M2>) { return }")
        self.refuse("other than float8_e5m2", "pto-run", "k.mlir", "--arg=p.npy")

    def test_results_are_compared_by_value(self):
        for element, got, wanted, flags, matches in [
            ("si32", np.int32([-1]), np.uint32([2**32 - 1]), [], False),
            ("ui8", np.uint8([255]), np.int8([-1]), [], False),
            ("i32", np.int32([-1]), np.uint32([2**32 - 1]), [], True),
            ("i8", np.int8([1, 2]), np.bool_([1, 1]), [], False),
            ("i64", np.int64([2**60 + 100]), np.int64([2**60]), ["--atol=99"], False),
            ("i64", np.int64([2**60 + 100]), np.int64([2**60]), ["--atol=100"], True),
            ("i64", np.int64([2**60 + 1]), np.float64([2**60]), [], False),
            ("f8E8M0FNU", np.uint8([0, 255]), np.float64([2**-127, np.nan]), [], True),
            ("f8E8M0FNU", np.uint8([255]), np.float32([np.inf]), [], False),
            ("f8E4M3FNUZ", np.uint8([128]), np.float32([np.nan]), [], True),
        ]:
            with self.subTest(element=element, got=got, wanted=wanted):
                self.write("k.mlir", f"func.func @k(%p: !pto.ptr<{element}>) {{ return }}")
                np.save("got.npy", got)
                np.save("wanted.npy", wanted)
                run = ["pto-run", "k.mlir", "--device=sim", "--arg=got.npy", *flags]
                if matches:
                    self.succeed(*run, "--expect=0:wanted.npy")
                else:
                    self.refuse("does not match", *run, "--expect=0:wanted.npy")

    def test_arrays_past_4_gib_stay_sparse(self):
        rows = 17 << 20
        x = np.lib.format.open_memmap("big.npy", "w+", np.float32, (rows, 64))
        x[-20:] = self.x
        x.flush()
        last = rows // 16 - 1
        arguments = ["big.npy", "big.npy", f"zeros:{rows}x64xf32", rows]
        flags = [f"--grid={last + 1}", f"--only-workgroup={last}", "--save=2:z.npy"]
        self.succeed("pto-run", "add.mlir", *flags, *(f"--arg={each}" for each in arguments))
        z = np.load("z.npy", mmap_mode="r")
        np.testing.assert_array_equal(z[-16:], 2 * self.x[-16:])
        self.assertFalse(z[-20:-16].any())
        self.assertLess(os.stat("z.npy").st_blocks * 512, 64 << 20)

    def test_random_arrays_follow_the_seed(self):
        def draw(seed):
            arguments = ["--arg=random:16x64xf32"] * 3 + ["--arg=16", f"--seed={seed}"]
            self.succeed("pto-run", "add.mlir", *arguments, "--save=0:a.npy", "--save=1:b.npy")
            return np.load("a.npy"), np.load("b.npy")

        (a, b), (again, _), (other, _) = draw(1), draw(1), draw(2)
        np.testing.assert_array_equal(a, again)
        self.assertFalse(np.array_equal(a, b) or np.array_equal(a, other))


class LaunchFiles(ToolTest):
    def test_launch_file_in_another_folder(self):
        os.mkdir("job")
        self.succeed("pto-compile", "add.mlir", "-o", "job/kernel.hsaco")
        output = {"type": "f32", "shape": [20, 64], "output": True, "expected": "../sum.npy"}
        launch = {
            "grid": [2],
            "args": [
                {"kind": "buffer", "file": "../x.npy"},
                {"kind": "buffer", "file": os.path.abspath("y.npy")},
                {"kind": "buffer", **output},
                {"kind": "scalar", "type": "i64", "value": 20},
            ],
        }
        text = json.dumps(launch, indent="\t").replace("\n", "\r\n")
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            self.write("job/launch.json", text.encode(encoding))
            self.assertIn(b"argument 2 matches", self.succeed("pto-run", "job/launch.json"))
        self.refuse("256 of 1280 values differ", "pto-run", "job/launch.json", "--grid=1")

        self.write("job/launch.json", json.dumps({**launch, "code_object": "../add.mlir"}))
        self.succeed("pto-run", "job/launch.json", "--device=sim")

    def test_one_array_for_two_arguments(self):
        launch = {
            "grid": [2],
            "args": [
                {"kind": "buffer", "file": "x.npy"},
                {"kind": "buffer", "file": "y.npy"},
                {"kind": "buffer", "same_as": 0, "expected": "sum.npy"},
                {"kind": "scalar", "type": "i64", "value": 20},
            ],
        }
        self.write("launch.json", json.dumps(launch))
        self.succeed("pto-compile", "add.mlir", "-o", "kernel.hsaco")
        self.succeed("pto-run", "launch.json", "--expect=0:sum.npy")

        # A code object keeps the promise.
        self.write("add.mlir", ADD.replace("%z: !pto.ptr<f32>", "%z: !pto.ptr<f32> {llvm.noalias}"))
        self.succeed("pto-compile", "add.mlir", "-o", "kernel.hsaco")
        self.refuse("argument 2 is marked llvm.noalias", "pto-run", "launch.json")
        self.write("launch.json", json.dumps({**launch, "no_check": ["noalias"]}))
        self.succeed("pto-run", "launch.json")
        self.write("launch.json", json.dumps({**launch, "no_check": ["alias"]}))
        self.refuse("no check 'alias'; the checks are .*noalias", "pto-run", "launch.json")


if __name__ == "__main__":
    unittest.main()
