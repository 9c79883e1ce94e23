"""Compiles Triton and Gluon kernels for gfx950, without a GPU."""

import importlib
import tempfile
from pathlib import Path
from typing import Any

import triton
from serve import load_kernels, serve
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


def compile_job(job: dict[str, Any]) -> dict[str, Any]:
    kernel = getattr(load_kernels(Path(job["source"]), job["unused"]), job["kernel"])
    while not isinstance(kernel, triton.JITFunction):
        kernel = kernel.fn
    constants = {name: job["constants"][name] for name in kernel.arg_names
                 if name not in job["arguments"]}
    signature = dict.fromkeys(kernel.arg_names, "constexpr")
    hints = {}
    for index, name in enumerate(kernel.arg_names):
        if name not in constants:
            signature[name], hints[index,] = job["arguments"][name]
    source = ASTSource
    if kernel.is_gluon():
        source = importlib.import_module("triton.experimental.gluon._runtime").GluonASTSource
    with tempfile.TemporaryDirectory() as cache:
        triton.knobs.cache.dir = cache
        triton.knobs.compilation.disable_line_info = True
        triton.knobs.amd.use_async_copy = job["async_copy"]
        compiled = triton.compile(source(kernel, signature, constants, hints),
                                  GPUTarget("hip", "gfx950", 64), job["options"])
        return dict(code=compiled.asm["hsaco"].hex(), lds=compiled.metadata.shared,
                    parameters=[name for name in kernel.arg_names if name not in constants])


if __name__ == "__main__":
    serve(compile_job)
