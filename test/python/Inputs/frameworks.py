"""The package in one process with torch, Triton and ml_dtypes. utils/check-package runs this.

Usage: frameworks.py pto,torch,triton (the order of the imports)
"""

import importlib
import sys
import unittest

for module in sys.argv.pop().split(","):
    importlib.import_module(module)

import ml_dtypes  # noqa: E402
import numpy as np  # noqa: E402
import pto  # noqa: E402
import torch  # noqa: E402
import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from package import EXAMPLES, PackageTest  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402

from mxfp4_gemm import mxfp4_gemm  # noqa: E402


@triton.jit
def triton_double(x):
    at = x + tl.arange(0, 64)
    tl.store(at, 2 * tl.load(at))


@pto.kernel
def widen(x, z):
    pto.tstore(pto.view(x, (4, 64))[:, :].load().to(z.dtype), pto.view(z, (4, 64))[:, :])


class Frameworks(PackageTest):
    def test_both_compilers_work_by_turns(self):
        source = triton.compiler.ASTSource(triton_double, {"x": "*fp32"})
        for kernel in mxfp4_gemm, pto.compile(EXAMPLES / "mxfp4_gemm.mlir"):
            with triton.knobs.cache.scope():
                triton.knobs.cache.dir = f"triton-{id(kernel)}"
                theirs = triton.compile(source, target=GPUTarget("hip", "gfx950", 64))
            self.assertIn("s_endpgm", theirs.asm["amdgcn"])
            arguments, expected = self.make_gemm(100, 72, 512)
            a, b, a_scale, b_scale = map(torch.from_numpy, arguments[:4])
            a, a_scale = a.view(torch.float4_e2m1fn_x2), a_scale.view(torch.float8_e8m0fnu)
            c = torch.zeros(100, 72, dtype=torch.bfloat16)
            kernel[1](a, b, a_scale, b_scale, c, *arguments[5:])
            np.testing.assert_array_equal(c.view(torch.uint16).numpy(), expected)

    def test_types(self):
        for name in "bfloat16", "float8_e4m3fn", "float8_e5m2":
            x, z = self.normal(4, 64, dtype=getattr(ml_dtypes, name)), self.normal(4, 64)
            widen[1](x, z)
            np.testing.assert_array_equal(z, x.astype(np.float32))
            x, z = torch.randn(4, 64).to(getattr(torch, name)), torch.zeros(4, 64)
            widen[1](torch.nn.Parameter(x), z, device="sim")
            self.assertTrue(torch.equal(z, x.float()))

    def test_dlpack_of_newer_numpy(self):
        class Exported:
            def __init__(self, array):
                self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

        x, z = self.normal(4, 64, dtype=np.float16), torch.zeros(4, 64)
        x.flags.writeable = False
        widen[1](Exported(x), Exported(z))
        np.testing.assert_array_equal(z.numpy(), x)
        self.refuse(r"\('z'\): the array is read-only", widen[1], z, Exported(x))

    def test_mistakes(self):
        z = torch.zeros(4, 64)
        for x, message in (
            (torch.zeros(64, 4).T, "not contiguous"),
            (torch.zeros(4, 64, device="meta"), "is on 'meta'"),
            (z.to_sparse(), ""),
            (np.zeros((4, 64), ml_dtypes.float4_e2m1fn), "kernels take pairs"),
            (np.zeros((4, 64), ml_dtypes.int4), "holds int4"),
        ):
            self.refuse(r"argument 0 \('x'\): .*" + message, widen[1], x, z)


unittest.main()
