# RUN: %python %s
"""The kernels in examples/python are short, right, and as fast as their twins in MLIR."""

import unittest

import numpy as np
import pto
from package import EXAMPLES, PackageTest

from flash_attention import flash_attention
from mxfp4_gemm import mxfp4_gemm


class Examples(PackageTest):
    def test_length(self):
        for name, most in ("mxfp4_gemm.py", 30), ("flash_attention.py", 50):
            self.assertLessEqual(len((EXAMPLES / "python" / name).read_text().splitlines()), most)

    def test_gemm(self):
        twin = pto.compile(EXAMPLES / "mxfp4_gemm_plain.mlir")
        by_hand = pto.compile(EXAMPLES / "mxfp4_gemm.mlir")
        for m, n, k in (256, 256, 2048), (300, 72, 544):
            arguments, expected = self.make_gemm(m, n, k)
            cycles = []
            for kernel in mxfp4_gemm, twin, by_hand:
                arguments[4][:] = 0
                cycles.append(kernel[pto.cdiv(m, 256)](*arguments).modelled_cycles)
                np.testing.assert_array_equal(arguments[4], expected)
            self.assertLessEqual(cycles[0], 1.01 * cycles[1])
            # That one loads less before its first product, so it starts sooner.
            self.assertLessEqual(cycles[0], 1.02 * cycles[2])

    def test_gemm_on_the_simulator_in_other_tiles(self):
        arguments, expected = self.make_gemm(70, 100, 288)
        mxfp4_gemm[2 * 4](*arguments, TM=64, TN=32, TK=128, device="sim")
        np.testing.assert_array_equal(arguments[4], expected)

    def test_attention(self):
        q, k, v = (self.normal(2, rows, 64, dtype=np.float16) for rows in (150, 300, 300))
        weights = np.exp(0.125 * q.astype(float) @ k.astype(float).swapaxes(1, 2))
        expected = weights / weights.sum(2, keepdims=True) @ v
        cycles = []
        for kernel in flash_attention, pto.compile(EXAMPLES / "flash_attention.mlir"):
            o = np.zeros_like(q)
            cycles.append(kernel[4](q, k, v, o, 150, 300, 0.125).modelled_cycles)
            np.testing.assert_allclose(o, expected, atol=2e-3)
        self.assertLessEqual(cycles[0], 1.01 * cycles[1])


unittest.main()
