"""Compiles a `gpu.module` of upstream dialects with stock tools alone."""

import re

from harness import tool

LOWERING = """builtin.module(gpu.module(
    convert-vector-to-scf{{full-unroll}}, expand-strided-metadata, amdgpu-resolve-strided-metadata,
    affine-expand-index-ops, lower-affine, canonicalize, cse, convert-scf-to-cf,
    convert-vector-to-llvm, convert-gpu-to-rocdl{{chipset={} use-bare-ptr-memref-call-conv}},
    reconcile-unrealized-casts))"""


def compile_with_stock_tools(source, chip):
    """Returns the path of a code object, which is beside `source`."""
    pipeline = f"--pass-pipeline={LOWERING.format(chip)}"
    lowered = tool("mlir-opt", source, pipeline, "--mlir-print-local-scope").stdout
    body, ir, code, linked = (source.with_suffix(x) for x in (".body", ".ll", ".o", ".hsaco"))
    body.write_text(re.search(r"^  gpu\.module [^\n]*\n(.*?)^  }", lowered, re.M | re.S)[1])
    tool("mlir-translate", "--mlir-to-llvmir", body, "-o", ir)
    tool("llc", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj", ir, "-o", code)
    tool("ld.lld", "-shared", code, "-o", linked)
    return linked
