# RUN: %python %s
"""pto.compile, pto.verify and pto.insert_sync, and the cache."""

import os
import subprocess
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import pto
from commands import ADD, EXAMPLES, TADD
from package import PackageTest

FLAG = '  pto.{}_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]\n'
RACY = ADD.replace(TADD, FLAG.format("set") + FLAG.format("wait") + TADD)


def run_tool(*command):
    return subprocess.run(command, capture_output=True, text=True)


class Sources(PackageTest):
    def check_add(self, kernel):
        x, y, z = self.normal(3, 20, 64)
        kernel[2](x, y, z, 20)
        np.testing.assert_array_equal(z, x + y)

    def test_kinds_of_source(self):
        class Module:
            def __str__(self):
                return ADD

        Path("add.mlir").write_text(ADD)
        Path("wide {1}.mlir").write_text(ADD.replace("\n", "\r\n"), encoding="utf-16")
        run_tool("pto-opt", "add.mlir", "--emit-bytecode", "-o", "add.mlirbc")
        for source in (
            *[ADD, ADD.encode(), ADD.replace("\n", " "), "\ufeff" + ADD, Module()],
            *["add.mlir", Path("add.mlir"), "wide {1}.mlir", "add.mlirbc", pto.compile(ADD)],
        ):
            self.check_add(pto.compile(source))

    def test_outputs_are_those_of_the_tool(self):
        path = EXAMPLES / "softmax.mlir"
        kernel = pto.compile(path, chip="gfx942", waves=2)
        flags = [path, "--chip=gfx942", "--waves=2"]
        said = run_tool("pto-compile", *flags, "--stats", "-o", "k.hsaco").stdout
        self.assertEqual(kernel.hsaco, Path("k.hsaco").read_bytes())
        self.assertEqual(kernel.asm, run_tool("pto-compile", *flags, "--emit=asm").stdout)
        self.assertEqual(str(kernel.stats), said.rstrip())
        self.assertEqual((kernel.stats["waves"], kernel.stats.chip), (2, "gfx942"))
        self.assertIn(f"{kernel.stats.vgprs} VGPR, {kernel.stats.agprs} AGPR", said)

    def test_signature(self):
        kernel = pto.compile(EXAMPLES / "mxfp4_gemm.mlir", device="sim")
        self.assertEqual(kernel.name, "mxfp4_gemm")
        self.assertEqual(kernel.parameters[4], pto.Parameter("c", "!pto.ptr<bf16>", True, True))
        self.assertEqual(kernel.parameters[5], pto.Parameter("m32", "i32", False, False))
        self.assertEqual([each.name for each in kernel.parameters if each.is_written], ["c"])

    def test_writes_are_followed_through_calls_and_control_flow(self):
        kernel = pto.compile(
            """!p = !pto.ptr<f32>
            func.func private @next(%p: !p, %i: index) -> !p {
              %q = pto.addptr %p, %i : !p -> !p
              return %q : !p
            }
            func.func @k(%a: !p, %b: !p, %c: !p, %d: !p, %e: !p, %i: index, %if: i1) {
              %from = func.call @next(%a, %i) : (!p, index) -> !p
              %either = arith.select %if, %b, %c : !p
              %to, %other = scf.for %n = %i to %i step %i
                  iter_args(%x = %either, %y = %d) -> (!p, !p) {
                %z = func.call @next(%y, %i) : (!p, index) -> !p
                scf.yield %z, %x : !p, !p
              }
              %v = pto.load_scalar %from[%i] : !p -> f32
              pto.store_scalar %v, %to[%i] : !p, f32
              return
            }""",
            device="sim",
        )
        self.assertEqual([each.name for each in kernel.parameters if each.is_written], [*"bcd"])

    def test_errors_are_those_of_the_tools(self):
        for text in RACY, ADD.replace("pto.tadd", "pto.tad"), "", "(" * 5000, ADD + ADD:
            Path("k.mlir").write_text(text)
            said = run_tool("pto-compile", "k.mlir", "-o", "k.hsaco").stderr.rstrip()
            self.assertEqual(self.refuse("error: ", pto.compile, "k.mlir"), said)

    def test_bad_sources_and_options(self):
        run_tool("pto-opt", EXAMPLES / "softmax.mlir", "--emit-bytecode", "-o", "k.mlirbc")
        Path("cut.mlirbc").write_bytes(Path("k.mlirbc").read_bytes()[:300])
        two = ADD + ADD[ADD.index("func") :].replace("@add", "@other")
        for message, source, options in (
            ("cannot read 'absent.mlir': No such file", "absent.mlir", {}),
            ("cannot read '.': Is a directory", ".", {}),
            ("larger than the limit of 64 MiB", "/dev/zero", {}),
            ("larger than the limit of 64 MiB", "\n" * (65 << 20), {}),
            ("cut.mlirbc", "cut.mlirbc", {}),
            ("error: ", pto.compile(ADD).hsaco, {}),
            ("error: ", None, {}),
            ("several kernels.*add, other", two, {}),
            ("the chip 'gfx1' is not supported", ADD, dict(chip="gfx1")),
            ("did you mean 'waves'", ADD, dict(wave=4)),
            ("'o' is neither", ADD, dict(o="k.hsaco")),
            ("waves", ADD, dict(waves=3)),
            ("waves.*many", ADD, dict(waves="many")),
            ("sync is one of auto, manual, ignore, not 'no'", ADD, dict(sync="no")),
            ("sync-race", ADD, dict(sync="manual")),
            ("the linker 'absent' does not exist", ADD, dict(linker="absent")),
        ):
            self.refuse(message, pto.compile, source, **options)
        self.assertEqual(pto.compile(two, kernel="other").name, "other")

    def test_a_long_chain_of_values(self):
        chain = [f"%v{i + 1} = arith.xori %v{i}, %n : index" for i in range(60000)]
        text = ADD.replace("%rows: index) {", "%v0: index, %n: index) {\n" + "\n".join(chain))
        self.refuse("sync-race", pto.verify, text.replace("%rows", "%v60000"))

    def test_verify_and_insert_sync(self):
        Path("k.mlir").write_text(RACY)
        said = self.refuse(r"k.mlir:\d+:3: error: .*\[sync-race\]", pto.verify, "k.mlir")
        self.assertIn("note: ", said)
        self.assertEqual(pto.verify(RACY, tile_order="implicit"), [])
        mended = pto.insert_sync("k.mlir", target="a2a3")
        expected = run_tool("pto-opt", "k.mlir", "--pto-insert-sync=target=a2a3").stdout
        self.assertEqual(mended.rstrip(), expected.rstrip())
        self.assertEqual(pto.verify(mended, target="a5", strict=True), [])
        self.check_add(pto.compile(mended, sync="manual"))
        self.refuse("sync-profile", pto.verify, mended.replace("ID0", "ID9"), target="a5")
        for function in pto.verify, pto.insert_sync:
            self.refuse("'a9' is not one of", function, ADD, target="a9")

    def test_warnings(self):
        text = """func.func @k(%x: f32) {
          %y = math.sin %x : f32
          %z = math.cos %x : f32
          %a = arith.cmpf ogt, %y, %z : f32
          %b = arith.cmpf olt, %z, %y : f32
          scf.if %a { pto.set_flag["PIPE_V", "PIPE_M", "EVENT_ID0"] }
          scf.if %b { pto.wait_flag["PIPE_V", "PIPE_M", "EVENT_ID0"] }
          return
        }"""
        found = pto.verify(text)
        self.assertTrue(found and all("warning: " in each for each in found), found)
        self.refuse("sync-unproven", pto.verify, text, strict=True)
        for _ in "compiled", "cached":
            with self.assertWarnsRegex(pto.KernelWarning, "sync-unproven") as caught:
                pto.compile(text)
            self.assertEqual(caught.filename, __file__)


class Cache(PackageTest):
    def test_a_second_compile_starts_no_compiler(self):
        first = pto.compile(ADD, waves=2)
        with mock.patch("subprocess.Popen", side_effect=AssertionError):
            self.assertEqual(pto.compile(ADD, waves=2).hsaco, first.hsaco)
        self.assertNotEqual(pto.compile(ADD, waves=4).hsaco, first.hsaco)
        self.assertEqual(self.cache.stat().st_mode & 0o077, 0)

    def test_an_edited_file_is_compiled_again(self):
        Path("k.mlir").write_text(ADD)
        adding = pto.compile("k.mlir")
        Path("k.mlir").write_text(ADD.replace("tadd", "tmul"))
        self.assertRegex(pto.compile("k.mlir").asm, "_mul_f32")
        self.assertNotRegex(adding.asm, "_mul_f32")

    def test_damage_is_mended(self):
        code = pto.compile(ADD).hsaco
        for damage in lambda data: data[:100], lambda data: data[:-9] + b"x" * 9, lambda _: b"":
            for entry in self.cache.iterdir():
                entry.write_bytes(damage(entry.read_bytes()))
            self.assertEqual(pto.compile(ADD).hsaco, code)

    def test_a_cache_that_cannot_be_written(self):
        Path("file").touch()
        os.environ["PTO_CACHE_DIR"] = "file/cache"
        with self.assertWarnsRegex(pto.KernelWarning, "not cached.*PTO_CACHE_DIR"):
            self.assertTrue(pto.compile(ADD).hsaco.startswith(b"\x7fELF"))

    def test_processes_at_once(self):
        Path("add.mlir").write_text(ADD)
        script = "import pto\nprint([pto.compile('add.mlir', waves=w).hsaco.hex() for w in (1, 2)])"
        Path("script.py").write_text(script)
        children = [self.start_python(None) for _ in range(5)]
        [(output, errors)] = {child.communicate() for child in children}
        self.assertEqual(errors, "")
        self.assertIn(pto.compile("add.mlir", waves=2).hsaco.hex(), output)
        self.assertEqual([path.name for path in self.cache.glob(".*")], [])


unittest.main()
