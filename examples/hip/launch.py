"""Launches a compiled PTO kernel from Python, through the HIP runtime's C interface.

pto-compile examples/vector_add.mlir -o vector_add.hsaco
python3 examples/hip/launch.py vector_add.hsaco
"""

import os
import sys
from ctypes import CDLL, addressof, byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np

MAX_THREADS_PER_BLOCK = 0


def load_hip() -> CDLL:
    """Looks where pto-run does: in ROCm before the system, and for the newest first."""
    names = [f"libamdhip64.so{version}" for version in [".9", ".8", ".7", ".6", "", ".5"]]
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib")
    paths = [str(rocm / name) for name in names if (rocm / name).exists()] + names
    if "PTO_HIP_LIBRARY" in os.environ:
        paths = [os.environ["PTO_HIP_LIBRARY"]]
    for path in paths:
        try:
            return CDLL(path)
        except OSError as error:
            cause = str(error)
            if path not in names or not cause.startswith(f"{path}: "):
                break
    sys.exit(f"error: cannot load the HIP runtime: {cause}")


hip = load_hip()
hip.hipGetErrorString.restype = c_char_p


def check(status: int) -> None:
    if status:
        sys.exit(f"error: {hip.hipGetErrorString(status).decode()}")


module, kernel, threads = c_void_p(), c_void_p(), c_int()
check(hip.hipModuleLoadData(byref(module), Path(sys.argv[1]).read_bytes()))
check(hip.hipModuleGetFunction(byref(kernel), module, b"vector_add"))
# A PTO kernel has exactly one workgroup size, so its largest is that one.
check(hip.hipFuncGetAttribute(byref(threads), MAX_THREADS_PER_BLOCK, kernel))

# With PyTorch, c_void_p(tensor.data_ptr()) takes the place of these allocations and copies.
values = np.arange(5000, dtype=np.float32)
sums = np.empty_like(values)
x, z, n, size = c_void_p(), c_void_p(), c_int(len(values)), c_size_t(values.nbytes)
check(hip.hipMalloc(byref(x), size))
check(hip.hipMalloc(byref(z), size))
check(hip.hipMemcpyHtoD(x, c_void_p(values.ctypes.data), size))

# The arguments are those of the source, in order. The grid counts blocks.
arguments = (c_void_p * 4)(addressof(x), addressof(x), addressof(z), addressof(n))
check(hip.hipModuleLaunchKernel(kernel, 4, 1, 1, threads, 1, 1, 0, None, arguments, None))
check(hip.hipMemcpyDtoH(c_void_p(sums.ctypes.data), z, size))

wrong = np.count_nonzero(sums != 2 * values)
print(f"{wrong} of {len(values)} sums are wrong")
check(hip.hipFree(x))
check(hip.hipFree(z))
check(hip.hipModuleUnload(module))
sys.exit(int(wrong != 0))
