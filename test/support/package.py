"""What the tests of the Python package share."""

import inspect
import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import pto
from commands import EXAMPLES

sys.path.append(str(EXAMPLES / "python"))
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


class PackageTest(unittest.TestCase):
    """Each test has a new folder and an empty cache, and fails on a warning."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.cache = Path(folder.name) / "cache"
        os.environ["PTO_CACHE_DIR"] = str(self.cache)
        warnings.simplefilter("error", pto.KernelWarning)
        self.random = np.random.default_rng(0)

    def refuse(self, message, function, *args, **kwargs):
        with self.assertRaisesRegex(pto.Error, message) as caught:
            function(*args, **kwargs)
        return str(caught.exception)

    def normal(self, *shape, dtype=np.float32):
        return self.random.normal(size=shape).astype(dtype)

    def start_python(self, script, **options):
        if script is not None:
            Path("script.py").write_text(script)
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        return subprocess.Popen([sys.executable, "script.py"], **pipes, **options)

    def run_python(self, script, **options):
        child = self.start_python(script, **options)
        output, errors = child.communicate()
        self.assertEqual(child.returncode, 0, errors)
        return output, errors

    def make_gemm(self, m, n, k):
        """The arguments of the MXFP4 GEMM, and the bits of its result."""
        codes = [self.random.integers(0, 16, (rows, k), dtype=np.uint8) for rows in (m, n)]
        # With scales this close, f32 holds every sum exactly, in any order.
        scales = [self.random.integers(126, 129, (r, k // 32), dtype=np.uint8) for r in (m, n)]
        a, b = (E2M1[x] * np.repeat(2.0 ** (s - 127.0), 32, 1) for x, s in zip(codes, scales))
        bits = (a @ b.T).astype(np.float32).view(np.uint32)
        packed = [x[:, 0::2] | x[:, 1::2] << 4 for x in codes]
        arguments = [*packed, *scales, np.zeros((m, n), np.uint16), m, n, k, n]
        return arguments, ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def find_line(function, mark):
    """A pattern for the place of the line of `function` that ends in the comment `mark`."""
    lines, first = inspect.getsourcelines(function)
    [offset] = [i for i, line in enumerate(lines) if line.rstrip().endswith(f"# {mark}")]
    return rf"{Path(inspect.getsourcefile(inspect.unwrap(function))).name}:{first + offset}:\d+: "
