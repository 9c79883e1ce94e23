"""The part of include/pto-c that the package calls, for ctypes."""

import ctypes
import functools
import importlib.util
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_int, c_size_t, c_ssize_t
from ctypes import c_uint, c_uint32, c_uint64, c_void_p, py_object
from pathlib import Path
from typing import Any

from ._diagnostics import Error

# The values of the C enums.
ERROR = 0
TEXT, JSON = 0, 1
ARRAY, GPU_ARRAY, NUMBER = 0, 1, 3
RUN, PREDICT, MEASURE = 0, 1, 2


class StringRef(Structure):
    _fields_ = [("data", c_char_p), ("length", c_size_t)]

    def read_bytes(self) -> bytes:
        # The field `data` would read up to a zero byte, which there need not be.
        return ctypes.string_at(c_void_p.from_buffer(self).value or 0, self.length)

    def read(self) -> str:
        return self.read_bytes().decode(errors="replace")


class Handle(Structure):
    _fields_ = [("ptr", c_void_p)]


class LogicalResult(Structure):
    _fields_ = [("value", ctypes.c_int8)]


Dim3 = c_uint32 * 3
# The user data of these two is an object of Python's.
StringCallback = CFUNCTYPE(None, StringRef, py_object)
ProgressCallback = CFUNCTYPE(c_bool, c_uint64, c_uint64, py_object)
DiagnosticCallback = CFUNCTYPE(None, c_int, StringRef, c_void_p)


class OrderingOptions(Structure):
    _fields_ = [
        ("target", StringRef),
        ("implicitTileOrder", c_bool),
        ("strict", c_bool),
        ("numAssumptions", c_ssize_t),
        ("assumptions", POINTER(StringRef)),
    ]


class LoweringOptions(Structure):
    _fields_ = [
        ("chip", StringRef),
        ("waves", c_uint),
        ("mfma", c_uint),
        ("epilogue", c_int),
        ("remarks", c_bool),
    ]


class CompileOptions(Structure):
    _fields_ = [
        ("sync", c_int),
        ("ordering", OrderingOptions),
        ("lowering", LoweringOptions),
        ("kernel", StringRef),
        ("format", c_int),
        ("linker", StringRef),
    ]


class Parameter(Structure):
    _fields_ = [
        ("name", StringRef),
        ("type", StringRef),
        ("size", c_size_t),
        ("isPointer", c_bool),
        ("isRead", c_bool),
        ("isWritten", c_bool),
    ]


class KernelArgument(Structure):
    _fields_ = [
        ("kind", c_int),
        ("data", c_char_p),
        ("size", c_size_t),
        ("elementType", StringRef),
        ("isReadOnly", c_bool),
    ]


class KernelLaunch(Structure):
    _fields_ = [
        ("mode", c_int),
        ("grid", Dim3),
        ("workgroup", Dim3),
        ("dynamicLdsBytes", c_uint32),
        ("numArguments", c_ssize_t),
        ("arguments", POINTER(KernelArgument)),
        ("disabledChecks", StringRef),
        ("seed", c_uint64),
        ("stepLimit", c_uint64),
        ("threads", c_uint),
        ("numOnlyWorkgroups", c_ssize_t),
        ("onlyWorkgroups", POINTER(Dim3)),
        ("countsTime", c_bool),
        ("memoryLatency", POINTER(c_uint)),
        ("chipModel", StringRef),
        ("stream", c_void_p),
        ("onTrace", StringCallback),
        ("onProfile", StringCallback),
        ("onPrint", StringCallback),
        ("onProgress", ProgressCallback),
        ("userData", py_object),
    ]


_STRING = [StringCallback, py_object]
# The result comes first.
_FUNCTIONS: dict[str, list[Any]] = {
    "SourceParse": [Handle, StringRef, StringRef, DiagnosticCallback, c_void_p],
    "SourceDestroy": [None, Handle],
    "SourceGetOperation": [Handle, Handle],
    "SourcePrint": [None, Handle, c_bool, *_STRING],
    "VerifySync": [LogicalResult, Handle, OrderingOptions],
    "InsertSync": [LogicalResult, Handle, OrderingOptions],
    "KernelCreate": [Handle, Handle, CompileOptions],
    "KernelDestroy": [None, Handle],
    "KernelSetCodeObject": [LogicalResult, Handle, StringRef],
    "KernelGetName": [StringRef, Handle],
    "KernelGetNumParameters": [c_ssize_t, Handle],
    "KernelGetParameter": [Parameter, Handle, c_ssize_t],
    "KernelPrintStatistics": [LogicalResult, Handle, c_int, *_STRING],
    "KernelLaunch": [Handle, Handle, Handle, KernelLaunch],
    "ReportDestroy": [None, Handle],
    "ReportPrint": [None, Handle, c_int, *_STRING],
    "DeviceCreateEmulator": [Handle],
    "DeviceCreateSimulator": [Handle],
    "DeviceCreateHip": [Handle, *_STRING],
    "DeviceCreateHipAt": [Handle, c_int, *_STRING],
    "DeviceGetChip": [StringRef, Handle],
}


@functools.cache
def get_native_folder() -> Path:
    """It lies beside the generated module, even in an editable install."""
    spec = importlib.util.find_spec("pto.ops")
    assert spec and spec.origin
    return Path(spec.origin).absolute().with_name("_native")


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(get_native_folder() / "libpto.so"))
    except OSError as error:
        raise Error(f"error: cannot load the package's library: {error}") from None
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, "mlirPTO" + name)
        function.restype, function.argtypes = result, parameters
    return loaded


def string(text: str | bytes) -> StringRef:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return StringRef(data, len(data))


def collect(pieces: list[bytes]) -> Any:
    """A `MlirStringCallback` that appends to `pieces`."""
    return StringCallback(lambda text, _: pieces.append(text.read_bytes()))


_append = StringCallback(lambda text, pieces: pieces.append(text.read_bytes()))
# Goes on until its user data, a list, is given an item.
go_on = ProgressCallback(lambda finished, total, stop_requests: not stop_requests)


def call_for_text(function: Any, *arguments: object) -> tuple[Any, str]:
    """Calls a function that ends in a string callback. Returns its result and that text."""
    pieces: list[bytes] = []
    result = function(*arguments, _append, pieces)
    return result, b"".join(pieces).decode(errors="replace")
