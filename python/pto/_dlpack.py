"""Reads the tensors of the DLPack protocol, by the layouts of its dlpack.h."""

import ctypes
from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from ctypes import c_void_p
from typing import Any

# Host memory, also where CUDA or ROCm has pinned it.
HOST_DEVICES = (1, 3, 11)
ROCM_DEVICE = 10

_IS_READ_ONLY, _IS_COPIED = 1, 2
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
# By code and lanes.
_NAMES = {
    (6, 1): "bool",
    (10, 1): "float8_e4m3fn",
    (11, 1): "float8_e4m3fnuz",
    (12, 1): "float8_e5m2",
    (13, 1): "float8_e5m2fnuz",
    (14, 1): "float8_e8m0fnu",
    (17, 1): "float4_e2m1fn",
    (17, 2): "float4_e2m1fn_x2",
}


class Tensor(Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]

    def get_type_name(self) -> str:
        """As numpy or torch has it."""
        if self.code in _KINDS and self.lanes == 1:
            return f"{_KINDS[self.code]}{self.bits}"
        unknown = f"DLPack's type {self.code} in {self.lanes} x {self.bits} bits"
        return _NAMES.get((self.code, self.lanes), unknown)


class _VersionedTensor(Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_get_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def borrow(value: Any, stream: int | None) -> tuple[Tensor, bool, object]:
    """Returns the tensor, whether writes to it would be wrong or lost, and what keeps it alive.

    The capsule is not consumed, so it releases the tensor itself.
    """
    options = {} if stream is None else {"stream": stream}
    try:
        capsule = value.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        capsule = value.__dlpack__(**options)
    if not _is_valid(capsule, b"dltensor_versioned"):
        return Tensor.from_address(_get_pointer(capsule, b"dltensor")), False, capsule
    versioned = _VersionedTensor.from_address(_get_pointer(capsule, b"dltensor_versioned"))
    if versioned.major != 1:
        raise BufferError(f"DLPack {versioned.major} is not known")
    return versioned.tensor, bool(versioned.flags & (_IS_READ_ONLY | _IS_COPIED)), capsule
