# RUN: %python %s
"""What a release wrote still opens. A new version adds files to Inputs/, and edits none."""

import unittest
from pathlib import Path

from commands import ToolTest

INPUTS = Path(__file__).resolve().parent / "Inputs"
# In bytecode: the section of a dialect's version, its length, and a number as 2n + 1.
VERSION_SECTION = b"\x07\x03"


class StoredFiles(ToolTest):
    def test_text_and_bytecode_hold_the_same(self):
        text, generic, bytecode = (
            self.succeed("pto-opt", INPUTS / f"version-1.{form}", "--mlir-print-op-generic")
            for form in ["mlir", "generic.mlir", "mlirbc"]
        )
        self.assertEqual(text, generic)
        self.assertEqual(text, bytecode)
        self.assertEqual(text.count(b'"pto.'), 205)

    def test_a_stored_kernel_runs(self):
        for form in ["mlir", "mlirbc"]:
            for device in ["emu", "sim"]:
                self.check_add(INPUTS / f"version-1.{form}", "--kernel=add", f"--device={device}")

    def test_a_later_version_is_refused(self):
        bytecode = self.succeed("pto-opt", "add.mlir", "--emit-bytecode")
        self.assertIn(VERSION_SECTION + b"\x03", bytecode)
        later = bytecode.replace(VERSION_SECTION + b"\x03", VERSION_SECTION + b"\x05", 1)
        self.write("later.mlirbc", later)
        for tool in ["pto-opt", "pto-compile"]:
            self.refuse("version 2 of the pto dialect.*up to 1", tool, "later.mlirbc", "-o", "out")


if __name__ == "__main__":
    unittest.main()
