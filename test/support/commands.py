"""A base class for tests that use the tools as a person would."""

import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SANITIZED = "ASAN_OPTIONS" in os.environ

# z = x + y on `rows` rows of 64 values. Each block takes 16 rows.
ADD = """\
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>
func.func @add(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %z: !pto.ptr<f32>, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %id = pto.get_block_idx
  %block = arith.index_cast %id : i64 to index
  %row = arith.muli %block, %c16 : index
  %xv = pto.make_tensor_view %x, shape = [%rows, %c64], strides = [%c64, %c1] : !view
  %yv = pto.make_tensor_view %y, shape = [%rows, %c64], strides = [%c64, %c1] : !view
  %zv = pto.make_tensor_view %z, shape = [%rows, %c64], strides = [%c64, %c1] : !view
  %xw = pto.partition_view %xv, offsets = [%row, %c0], sizes = [%c16, %c64] : !view -> !window
  %yw = pto.partition_view %yv, offsets = [%row, %c0], sizes = [%c16, %c64] : !view -> !window
  %zw = pto.partition_view %zv, offsets = [%row, %c0], sizes = [%c16, %c64] : !view -> !window
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  pto.tload ins(%xw : !window) outs(%a : !tile)
  pto.tload ins(%yw : !window) outs(%b : !tile)
  pto.tadd ins(%a, %b : !tile, !tile) outs(%a : !tile)
  pto.tstore ins(%a : !tile) outs(%zw : !window)
  return
}
"""
TADD = "  pto.tadd ins(%a, %b : !tile, !tile) outs(%a : !tile)\n"
# One tile is pushed, and popped only if %n is positive.
UNEVEN_QUEUE = """\
!acc = !pto.tile_buf<acc, 32x32xf32>
func.func @uneven(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %count = arith.minsi %n, %c1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    %acc = pto.alloc_tile : !acc
    pto.texpands ins(%zero : f32) outs(%acc : !acc)
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    scf.for %i = %c0 to %count step %c1 {
      %t = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 16x32xf32>
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}
"""
ADD_ARGUMENTS = ["--grid=2", "--arg=x.npy", "--arg=y.npy", "--arg=zeros:20x64xf32", "--arg=20"]


def cap_memory():
    # AddressSanitizer reserves terabytes of address space.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


class ToolTest(unittest.TestCase):
    """Each test starts in a new folder that holds add.mlir, x.npy, y.npy and sum.npy."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.x, self.y = np.random.default_rng(0).standard_normal((2, 20, 64), np.float32)
        np.save("x.npy", self.x)
        np.save("y.npy", self.y)
        np.save("sum.npy", self.x + self.y)
        self.write("add.mlir", ADD)

    def write(self, name, contents):
        Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def succeed(self, *command, **options):
        result = subprocess.run(command, capture_output=True, **options)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stderr.decode()}")
        return result.stdout

    def refuse(self, message, *command, **options):
        """The command must exit with 1, say `message`, and leave the folder as it was."""

        def contents():
            return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

        before = contents()
        options.setdefault("preexec_fn", cap_memory)
        result = subprocess.run(command, capture_output=True, **options)
        errors = result.stderr.decode(errors="replace")
        self.assertEqual(result.returncode, 1, f"{command}\n{errors[:2000]}")
        self.assertRegex(errors, message)
        self.assertTrue(contents() == before, f"{command} changed a file")
        return errors

    def check_add(self, kernel, *flags, **options):
        self.succeed("pto-run", kernel, *ADD_ARGUMENTS, "--expect=2:sum.npy", *flags, **options)
