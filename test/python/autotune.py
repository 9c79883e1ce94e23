# RUN: %python %s
"""@pto.autotune by predicted time. hip.py has it by measured time."""

import contextlib
import io
import unittest
from unittest import mock

import numpy as np
import pto
from commands import ADD
from package import PackageTest

from mxfp4_gemm import mxfp4_gemm


@pto.kernel
def double(x, n, T: pto.constexpr):
    assert T != 96, "not this one"
    window = pto.view(x, (n,))[pto.program_id() * T : (pto.program_id() + 1) * T]
    tile = window.load()
    pto.tadd(tile, tile, tile)
    pto.tstore(tile, window)


def blocks(named):
    return pto.cdiv(named["n"], named["T"])


class Autotune(PackageTest):
    def launch(self, tuned, n, **options):
        """Returns what the tuner said."""
        x = self.normal(n)
        expected = 2 * x
        with contextlib.redirect_stderr(io.StringIO()) as said:
            tuned[blocks](x, n, **options)
        np.testing.assert_array_equal(x, expected)
        return said.getvalue()

    def test_it_takes_the_least_predicted_time(self):
        tuned = pto.autotune({"TM": [32, 128], "waves": [2, 4]}, ["m"], quiet=True)(mxfp4_gemm)
        arguments, expected = self.make_gemm(128, 64, 512)

        def grid(named):
            return pto.cdiv(named["m"], named["TM"])

        tuned[grid](*arguments, TN=64)
        np.testing.assert_array_equal(arguments[4], expected)
        times = [
            mxfp4_gemm.predict(grid, *arguments, TN=64, **setting).predicted_microseconds
            for setting in tuned.settings
        ]
        self.assertEqual([trial.microseconds for trial in tuned.trials], times)
        self.assertEqual(len(set(times)), 4)
        self.assertEqual(tuned.best_config, tuned.settings[np.argmin(times)])

    def test_it_reports_and_skips(self):
        tuned = pto.autotune({"T": [96, 1 << 22, 256]}, key=["n"])(double)
        said = self.launch(tuned, 1000)
        self.assertRegex(said, r"tuning double over 3 settings, by predicted time")
        self.assertRegex(said, r"\[1/3\] T=96: skipped: .*not this one")
        self.assertRegex(said, r"\[2/3\] T=4194304: skipped: .*error: ")
        self.assertRegex(said, r"chose T=256: [\d.]+ us, predicted; 2 skipped")
        self.assertEqual([trial.error is None for trial in tuned.trials], [False, False, True])
        self.assertIn("1x256xf32", tuned.mlir(pto.ptr[pto.f32], int))
        self.assertIn("1x64xf32", tuned.compile(pto.ptr[pto.f32], int, 64).mlir())

    def test_it_remembers_by_key(self):
        tuned, again = (pto.autotune({"T": [64, 512]}, key=["n"])(double) for _ in range(2))
        self.assertIn("tuning", self.launch(tuned, 1000))
        self.assertEqual(self.launch(tuned, 1000, seed=1), "")
        with mock.patch("subprocess.Popen", side_effect=AssertionError):
            self.assertEqual(self.launch(again, 1000), "")
        self.assertEqual(again.trials, tuned.trials)
        self.assertIn("tuning", self.launch(tuned, 2000))
        self.assertIn("tuning", self.launch(tuned, 1000, chip="gfx942"))
        self.assertIn("over 1 settings", self.launch(tuned, 1000, T=128))

    def test_options_of_a_compiled_kernel(self):
        tuned = pto.autotune([{"waves": 1}, {"waves": 4}], key="x", quiet=True)(pto.compile(ADD))
        x, y, z = self.normal(3, 20, 64)
        counters = tuned[2](x, y, z, 20)
        np.testing.assert_array_equal(z, x + y)
        self.assertEqual(counters.instructions["s_endpgm"], 2 * tuned.best_config["waves"])
        self.assertEqual(tuned.compile().stats.waves, tuned.best_config["waves"])

    def test_mistakes(self):
        self.refuse("'m' is not a parameter", pto.autotune({"T": [64]}, key=["m"]), double)
        self.refuse("'TT' is neither", pto.autotune({"TT": [64]}), double)
        self.refuse("no setting to try", pto.autotune({"T": []}), double)
        self.refuse("are a list", pto.autotune({"T": 64}), double)
        self.refuse("goes above @pto.kernel", pto.autotune({"T": [64]}), blocks)
        hopeless = pto.autotune({"T": [96, 1 << 22]}, quiet=True)(double)
        self.refuse("no setting of 'double' works\n  T=96: ", hopeless[1], self.normal(9), 9)
        self.refuse(r"argument 0 \('x'\)", hopeless[1], [1.0], 1)


unittest.main()
