# RUN: %python %s %source/include %t %cc
"""The structs that the package declares to ctypes are those of the C API's headers."""

import ctypes
import subprocess
import sys
from pathlib import Path

from pto import _capi

include, scratch, compiler = sys.argv[1:]
checks = ['#include "pto-c/Kernel.h"', '#include "pto-c/Source.h"']
for name in (
    *["OrderingOptions", "LoweringOptions", "CompileOptions"],
    *["Parameter", "KernelArgument", "KernelLaunch"],
):
    struct = getattr(_capi, name)
    checks.append(f'_Static_assert(sizeof(MlirPTO{name}) == {ctypes.sizeof(struct)}, "");')
    for field, _ in struct._fields_:
        offset = getattr(struct, field).offset
        checks.append(f'_Static_assert(offsetof(MlirPTO{name}, {field}) == {offset}, "");')
for name, value in {
    "MlirDiagnosticError": _capi.ERROR,
    "MlirPTOFormatText": _capi.TEXT,
    "MlirPTOFormatJSON": _capi.JSON,
    "MlirPTOKernelArgumentArray": _capi.ARRAY,
    "MlirPTOKernelArgumentGpuArray": _capi.GPU_ARRAY,
    "MlirPTOKernelArgumentNumber": _capi.NUMBER,
    "MlirPTOLaunchRun": _capi.RUN,
    "MlirPTOLaunchPredict": _capi.PREDICT,
    "MlirPTOLaunchMeasure": _capi.MEASURE,
}.items():
    checks.append(f'_Static_assert({name} == {value}, "");')

Path(scratch + ".c").write_text("\n".join(checks))
upstream = subprocess.check_output(["llvm-config", "--includedir"], text=True).strip()
subprocess.run(
    [compiler, "-fsyntax-only", "-I", include, "-I", upstream, scratch + ".c"], check=True
)
