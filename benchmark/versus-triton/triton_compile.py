"""Compiles Triton kernels without a GPU. Runs in Triton's own Python environment.

Reads a JSON list of jobs from the standard input. For each, writes `<output>.hsaco` and
`<output>.json`; the latter has an `error` if Triton cannot compile that variant.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import triton
import triton_kernels
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

LDS_BYTES = 160 << 10


def compile_job(job: dict[str, Any]) -> Any:
    """Compiles in an empty cache, specialised on the arguments as Triton's launcher would."""
    kernel = getattr(triton_kernels, job["kernel"])
    signature = dict.fromkeys(kernel.arg_names, "constexpr")
    attributes: dict[tuple[int], list[list[Any]]] = {}
    for index, (name, (kind, aligned)) in enumerate(zip(kernel.arg_names, job["arguments"])):
        signature[name] = kind
        attributes[index,] = [["tt.divisibility", 16]] if aligned else []
        if kind.startswith("*"):
            attributes[index,].append(["tt.pointer_range", 32])
    with tempfile.TemporaryDirectory() as cache:
        triton.knobs.cache.dir = cache
        triton.knobs.compilation.disable_line_info = True
        triton.knobs.amd.use_async_copy = job["async_copy"]
        source = ASTSource(kernel, signature, job["constants"], attributes)
        return triton.compile(source, GPUTarget("hip", "gfx950", 64), job["options"])


def measure_seconds(job: dict[str, Any]) -> float:
    times = []
    for _ in range(job["timed_runs"]):
        start = time.process_time()
        compile_job(job)
        times.append(time.process_time() - start)
    return statistics.median(times)


def run_job(job: dict[str, Any]) -> dict[str, Any]:
    try:
        compiled = compile_job(job)
    except (RuntimeError, triton.TritonError) as error:
        return dict(error=str(error))
    if compiled.metadata.shared > LDS_BYTES:
        return dict(error=f"needs {compiled.metadata.shared} bytes of LDS")
    Path(job["output"] + ".hsaco").write_bytes(compiled.asm["hsaco"])
    # That first compile has paid the process's one-off costs.
    seconds = measure_seconds(job) if job["timed_runs"] else None
    return dict(lds=compiled.metadata.shared, seconds=seconds)


if __name__ == "__main__":
    for job in json.load(sys.stdin):
        Path(job["output"] + ".json").write_text(json.dumps(run_job(job)))
