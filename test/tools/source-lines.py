# RUN: %python %s
"""The assembly, the profile, the traces and the emulator's faults name the source line."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import EXAMPLES, ToolError, run, tool

KERNEL = """\
!tile = !pto.tile_buf<vec, 1x64xf32>
!view = !pto.tensor_view<1x64xf32>
!window = !pto.partition_tensor_view<1x64xf32>
func.func private @power(%tile: !tile) {
  pto.texp ins(%tile : !tile) outs(%tile : !tile)
  return
}
func.func @k(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %xv = pto.make_tensor_view %x, shape = [%c1, %c64], strides = [%c64, %c1] : !view
  %yv = pto.make_tensor_view %y, shape = [%c1, %c64], strides = [%c64, %c1] : !view
  %xw = pto.partition_view %xv, offsets = [%c0, %c0], sizes = [%c1, %c64] : !view -> !window
  %yw = pto.partition_view %yv, offsets = [%c0, %c0], sizes = [%c1, %c64] : !view -> !window
  %tile = pto.alloc_tile : !tile
  pto.tload ins(%xw : !window) outs(%tile : !tile) LOAD_LOCATION
  func.call @power(%tile) : (!tile) -> ()
  pto.tstore ins(%tile : !tile) outs(%yw : !window)
  return
}
"""
EXP, LOAD, STORE = 5, 17, 19
ROW = np.ones(64, np.float32)


class SourceLines(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source, self.code = self.folder / "k.mlir", self.folder / "k.hsaco"
        self.compile()

    def compile(self, location=""):
        self.source.write_text(KERNEL.replace("LOAD_LOCATION", location))
        tool("pto-compile", self.source, "-o", self.code)

    def record(self, flag, program=None, **options):
        run(program or self.code, [ROW, ROW], f"{flag}={self.folder}/out", **options)
        return (self.folder / "out").read_text()

    def trace(self, *program, **options):
        return json.loads(self.record("--trace", *program, **options))["traceEvents"]

    def fault(self):
        with self.assertRaises(ToolError) as caught:
            run(self.code, [ROW[:8], ROW])
        self.assertEqual(caught.exception.status, 1)
        return caught.exception.stderr

    def test_assembly(self):
        text = tool("pto-compile", self.source, "--emit=asm").stdout
        for mnemonic, line in [(r"\w+_load_dword\w* v", LOAD), ("v_exp", EXP), ("_store_", STORE)]:
            before = text[: re.search(mnemonic, text).start()]
            self.assertEqual(re.findall(r"\.loc.*k\.mlir:(\d+)", before)[-1], str(line), mnemonic)

    def test_profile(self):
        text = self.record("--profile")
        self.assertRegex(text, rf"v_exp_f32.* ; {self.source}:{EXP}\n")
        # The lines account for every cycle, and the wait for the load comes first.
        causes, lines = (re.findall(r"^\D*(\d+) +[\d.]+%", part, re.M)
                         for part in text.split("\n\n")[1:3])
        self.assertEqual(sum(map(int, causes)), sum(map(int, lines)))
        self.assertRegex(text, r"source line\n.* memory-wait .*k\.mlir:\d+\n")

    def test_fault(self):
        self.assertRegex(self.fault(), rf"at 0x\w+ \({self.source}:{LOAD}\): .*emu-out-of-bounds")

    def test_race_names_both_lines(self):
        np.save(self.folder / "x.npy", ROW)
        with self.assertRaises(ToolError) as caught:
            tool("pto-run", self.code, "--grid=2", f"--arg={self.folder}/x.npy", "--arg=same:0")
        self.assertRegex(caught.exception.stderr, r"k\.mlir:\d+\).*k\.mlir:\d+\).*block-race")

    def test_traces(self):
        for device, name in [("emu", "v_exp_f32"), ("sim", "pto.texp")]:
            events = self.trace(self.source, device=device, grid=3)
            places = {(e["args"]["file"], e["args"]["line"]) for e in events if name in e["name"]}
            self.assertEqual(places, {(str(self.source), EXP)})
            tracks = sorted(e["tid"] for e in events if e["name"] == "thread_name")
            self.assertGreaterEqual(len(tracks), 3)
            self.assertEqual(tracks, list(range(1, len(tracks) + 1)))
            self.assertGreaterEqual(min(e["pid"] for e in events), 1)

    def test_lines_of_a_front_end(self):
        for location in ['"model.py":7:3', '"x"("model.py":7:3)', 'fused["model.py":7:3, "b":1:1]']:
            self.compile(f"loc({location})")
            self.assertIn("(model.py:7)", self.fault())
        self.compile("loc(unknown)")
        self.assertIn("k.mlir:8)", self.fault())

    def test_names_stay_text(self):
        self.compile(r'loc("a\22\\<b>\0As_trap 2\1B\FF.py":7:3)')
        name = 'a"\\<b>?s_trap 2?\ufffd.py'
        self.assertIn(f"({name}:7)", self.fault())
        for events in self.trace(), self.trace(self.source, device="sim"):
            self.assertIn(name, [e.get("args", {}).get("file") for e in events])
        self.assertNotIn("\ns_trap", tool("pto-compile", self.source, "--emit=asm").stdout)

    def test_missing_or_damaged_table(self):
        table = self.folder / "table"
        tool("llvm-objcopy", f"--dump-section=.debug_line={table}", self.code, "/dev/null")
        whole, contents = self.code.read_bytes(), table.read_bytes()
        rng = np.random.default_rng(0)
        for place in [0, 4, 6, 14, 15, *rng.integers(0, len(contents), 10)]:
            damaged = bytearray(whole)
            damaged[whole.index(contents) + place] ^= int(rng.integers(1, 256))
            self.code.write_bytes(damaged)
            np.testing.assert_allclose(run(self.code, [ROW, ROW])[1], np.e, rtol=1e-6)
        tool("llvm-strip", "--strip-debug", self.code)
        self.assertRegex(self.fault(), r"at 0x\w+: ")
        self.assertNotIn("source line", self.record("--profile"))

    def test_code_is_the_same_without_lines(self):
        def get_text(source):
            tool("pto-compile", source, "-o", self.code)
            listing = tool("llvm-objdump", "-d", "--no-leading-addr", self.code).stdout
            return re.sub(r"//.*", "", listing), b".debug_line" in self.code.read_bytes()

        bare = self.folder / "bare.mlirbc"
        for name in "softmax.mlir", "mxfp4_gemm_plain.mlir":
            tool("pto-opt", EXAMPLES / name, "--strip-debuginfo", "--emit-bytecode", "-o", bare)
            text, has_table = get_text(EXAMPLES / name)
            self.assertTrue(has_table)
            self.assertEqual(get_text(bare), (text, False))


unittest.main()
