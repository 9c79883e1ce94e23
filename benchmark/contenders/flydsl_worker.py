"""Compiles AITER's bf16 GEMM in FlyDSL for gfx950, without a GPU, PyTorch or ROCm."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

from serve import load_kernels, serve

os.environ.update(COMPILE_ONLY="1", ARCH="gfx950", FLYDSL_GPU_ARCH="gfx950",
                  FLYDSL_RUNTIME_ENABLE_CACHE="0")
# FlyDSL only registers these types, for arguments that we do not pass.
torch = sys.modules["torch"] = mock.MagicMock(Tensor=type("Tensor", (), {}))
torch.cuda.Stream = type("Stream", (), {})

import flydsl.compiler  # noqa: E402
import flydsl.expr  # noqa: E402


def unescape(text: str) -> bytes:
    """The bytes of a string in MLIR's syntax."""
    def replace(escape: re.Match[bytes]) -> bytes:
        return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())

    return re.sub(rb"\\(\\|\w\w)", replace, text.encode())


def compile_job(job: dict[str, Any]) -> dict[str, Any]:
    launcher = load_kernels(Path(job["source"]), []).compile_hgemm_kernel(**job["options"])
    pointer = flydsl.compiler.from_c_void_p(flydsl.expr.Uint8, 0)
    launcher(*[pointer] * 4, 1, pointer, pointer, flydsl.expr.Stream(0))
    module = launcher._last_compiled[1]._ir_text
    return dict(code=unescape(re.findall(r'"(\\7FELF[^"]*)"', module)[-1]).hex())


if __name__ == "__main__":
    linker = shutil.which("ld.lld-22") or shutil.which("ld.lld") or sys.exit("found no ld.lld")
    # MLIR looks for the linker in a ROCm installation.
    with tempfile.TemporaryDirectory() as rocm:
        os.environ["ROCM_PATH"] = rocm
        Path(rocm, "llvm/bin").mkdir(parents=True)
        Path(rocm, "llvm/bin/ld.lld").symlink_to(linker)
        serve(compile_job)
