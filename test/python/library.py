# RUN: %python %s
"""The package's library needs no other LLVM and shows none, and carries the tools."""

import ctypes
import subprocess
import sys
import unittest
from pathlib import Path

import pto
from commands import ADD
from package import PackageTest
from pto import _capi


class Library(PackageTest):
    def test_it_loads_no_llvm_and_shows_none(self):
        library = ctypes.CDLL(str(_capi.get_native_folder() / "libpto.so"), ctypes.RTLD_GLOBAL)
        self.assertTrue(hasattr(library, "mlirPTOKernelLaunch"))
        for name in "LLVMContextCreate", "mlirContextCreate", "_ZN4llvm4errsEv":
            self.assertFalse(hasattr(library, name), name)
        self.assertNotRegex(Path("/proc/self/maps").read_text(), "libLLVM|libMLIR")

    def test_the_tools(self):
        def run(tool, *flags, **options):
            start = f"from pto._tools import {tool.replace('-', '_')} as main; main()"
            command = [sys.executable, "-c", start, *flags]
            return subprocess.check_output(command, text=True, **options)

        self.assertIn("set_flag", run("pto-opt", "--cse", "--pto-insert-sync", input=ADD))
        run("pto-compile", "-", "-o", "k.hsaco", "--input-name=<source>", input=ADD)
        self.assertEqual(Path("k.hsaco").read_bytes(), pto.compile(ADD).hsaco)
        arguments = [*["--arg=zeros:16x64xf32"] * 3, "--arg=16"]
        self.assertIn("add: ran ", run("pto-run", "k.hsaco", *arguments))
        self.assertIn("language server", run("pto-lsp-server", "--help"))


unittest.main()
