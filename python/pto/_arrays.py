"""Where the bytes of a launch's arguments are. No array is ever copied here."""

import functools
import math
import numbers
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import _dlpack
from ._diagnostics import Error


@dataclass(frozen=True)
class strided:
    """Passes an array that is not row-major, to a kernel that is told its strides."""

    array: object


class Array(NamedTuple):
    address: int
    # From the first byte to the last.
    size: int
    # As numpy or torch calls it.
    dtype: str
    shape: tuple[int, ...]
    is_read_only: bool
    # The number of the GPU that it is on, if any.
    gpu: int | None
    owner: object


Argument = Array | bool | int | float | None


class _Unsuitable(Exception):
    pass


def _is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: no value has the type of a module that is not loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _measure(
    shape: Sequence[int], strides: Sequence[int] | None, item_bytes: int, may_stride: bool
) -> int:
    """The bytes that an array spans. Its strides are in bytes, or None if it is row-major."""
    dense_bytes = math.prod(shape) * item_bytes
    if strides is None or dense_bytes == 0:
        return dense_bytes
    steps = [(extent, stride) for extent, stride in zip(shape, strides) if extent > 1]
    if may_stride:
        if any(stride < 0 or stride % item_bytes for _, stride in steps):
            raise _Unsuitable(f"the strides {tuple(strides)} are not whole elements forward")
        return item_bytes + sum((extent - 1) * stride for extent, stride in steps)
    expected = item_bytes
    for extent, stride in reversed(steps):
        if stride != expected:
            raise _Unsuitable(
                f"the array is not contiguous in row-major order: its shape is {tuple(shape)} and "
                f"its strides are {tuple(strides)} bytes. Pass a contiguous array, or "
                "pto.strided(array) if the kernel is told its strides"
            )
        expected *= extent
    return dense_bytes


@functools.cache
def _get_numpy_name(dtype: Any) -> str:
    if not dtype.isnative:
        raise _Unsuitable("the array's bytes are swapped; convert it to this machine's order")
    return str(dtype if dtype.names else dtype.name)


def _from_numpy(array: Any, may_stride: bool) -> Array:
    flags = array.flags
    strides = None if flags.c_contiguous else array.strides
    size = _measure(array.shape, strides, array.itemsize, may_stride)
    name = _get_numpy_name(array.dtype)
    return Array(array.ctypes.data, size, name, array.shape, not flags.writeable, None, array)


def _from_torch(tensor: Any, may_stride: bool) -> Array:
    """Its DLPack refuses parameters, and in many releases floats of 8 and 4 bits."""
    is_on_gpu = tensor.is_cuda and sys.modules["torch"].version.hip
    if not is_on_gpu and tensor.device.type != "cpu":
        raise _Unsuitable(f"the tensor is on '{tensor.device}', not on the host or an AMD GPU")
    if tensor.is_neg():
        raise _Unsuitable("the tensor is a negated view; pass its resolve_neg()")
    item_bytes, shape = tensor.element_size(), tuple(tensor.shape)
    strides = [stride * item_bytes for stride in tensor.stride()]
    size = _measure(shape, strides, item_bytes, may_stride)
    name = str(tensor.dtype).removeprefix("torch.")
    gpu = tensor.device.index if is_on_gpu else None
    return Array(tensor.data_ptr(), size, name, shape, False, gpu, tensor)


def _from_dlpack(value: Any, may_stride: bool, stream: int) -> Array:
    device_type, _ = value.__dlpack_device__()
    is_on_gpu = device_type == _dlpack.ROCM_DEVICE
    if not is_on_gpu and device_type not in _dlpack.HOST_DEVICES:
        raise _Unsuitable(f"the array is on {device_type!r}, not on the host or an AMD GPU")
    tensor, is_read_only, owner = _dlpack.borrow(value, stream if is_on_gpu else None)
    item_bytes = math.ceil(tensor.bits * tensor.lanes / 8)
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = (
        [step * item_bytes for step in tensor.strides[: tensor.ndim]] if tensor.strides else None
    )
    size = _measure(shape, strides, item_bytes, may_stride)
    address = (tensor.data or 0) + tensor.byte_offset
    gpu = tensor.device_id if is_on_gpu else None
    return Array(address, size, tensor.get_type_name(), shape, is_read_only, gpu, owner)


def _convert(value: object, stream: int) -> Argument:
    if _is_instance(value, "numpy", "generic"):
        value = getattr(value, "item")()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, (int, numbers.Integral)):
        if int(value).bit_length() > 1024:
            raise _Unsuitable("the number is too large for any type")
        return int(value)
    if isinstance(value, float):
        return float(value)

    array = value.array if isinstance(value, strided) else value
    if _is_instance(array, "numpy", "ndarray"):
        result = _from_numpy(array, array is not value)
    elif _is_instance(array, "torch", "Tensor"):
        result = _from_torch(array, array is not value)
    elif hasattr(array, "__dlpack__") and hasattr(array, "__dlpack_device__"):
        result = _from_dlpack(array, array is not value, stream)
    else:
        raise _Unsuitable(f"a {type(array).__name__} is neither an array nor a number")
    if result.dtype == "float4_e2m1fn":
        raise _Unsuitable(
            "the array has one 4-bit float in each element, but kernels take pairs; with "
            "x = array.view(numpy.uint8), pass x[..., 0::2] | x[..., 1::2] << 4"
        )
    if result.size and not result.address:
        raise _Unsuitable("the array has no memory")
    return result


def convert(value: object, stream: int, index: int, name: str) -> Argument:
    """`stream` is where the launch goes if the array is on a GPU."""
    if isinstance(value, Array):
        return value
    try:
        return _convert(value, stream)
    except (_Unsuitable, BufferError, RuntimeError, TypeError, ValueError) as error:
        raise blame(index, name, str(error)) from None


def blame(index: int, name: str, message: str) -> Error:
    return Error(f"error: argument {index}" + f" ('{name}')" * bool(name) + f": {message}")


def find_stream(given: object, values: Iterable[object]) -> int:
    """The caller's HIP stream: the one given, or torch's current one if a tensor is on a GPU."""
    if given is None:
        for value in values:
            tensor: Any = value.array if isinstance(value, strided) else value
            if _is_instance(tensor, "torch", "Tensor") and tensor.is_cuda:
                given = sys.modules["torch"].cuda.current_stream(tensor.device)
                break
        else:
            return 0
    # As torch and CuPy call it.
    handle = getattr(given, "cuda_stream", getattr(given, "ptr", given))
    if not isinstance(handle, int) or not 0 <= handle < 1 << 64:
        raise Error(f"error: stream is a stream of torch or the handle of one, not {given!r}")
    return handle
