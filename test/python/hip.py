# REQUIRES: fake-hip
# RUN: env LD_LIBRARY_PATH=%hip %python %s
"""device="hip", against a runtime that the emulator backs, loaded as torch loads its own."""

import ctypes
import os
import sys
import types
import unittest
from ctypes import byref, c_int, c_size_t, c_void_p
from pathlib import Path
from unittest import mock

import numpy as np
import pto
from commands import ADD
from package import PackageTest

hip = ctypes.CDLL("libamdhip64.so")


def get_last_launch():
    """Its GPU and stream, and the number of all launches."""
    device, stream = c_int(), c_void_p()
    count = hip.fakeHipGetLastLaunch(byref(device), byref(stream))
    return device.value, stream.value or 0, count


class GpuArray:
    """Gives DLPack for memory of the GPU, by relabelling numpy's capsule."""

    def __init__(self, values, gpu=0):
        self.pointer, self.gpu, self.streams = c_void_p(), gpu, []
        assert hip.hipMalloc(byref(self.pointer), c_size_t(values.nbytes)) == 0
        memory = (ctypes.c_char * values.nbytes).from_address(self.pointer.value)
        self.values = np.frombuffer(memory, values.dtype).reshape(values.shape)
        self.values[:] = values

    def __dlpack_device__(self):
        return 10, self.gpu

    def __dlpack__(self, *, stream=None):
        self.streams.append(stream)
        capsule = self.values.__dlpack__()
        get = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        (c_int * 2).from_address(tensor + 8)[:] = self.__dlpack_device__()
        return capsule


class Tensor:
    """What the package reads of a tensor of torch for ROCm."""

    is_cuda, dtype = True, "torch.float32"

    def __init__(self, array):
        self.shape = array.values.shape
        self.device = types.SimpleNamespace(type="cuda", index=array.gpu)
        self.data_ptr, self.stride = lambda: array.pointer.value, lambda: (self.shape[1], 1)
        self.element_size, self.is_neg = lambda: 4, lambda: False


@pto.kernel
def increment(x, T: pto.constexpr = 64):
    window = pto.view(x, (64,))[0:T]
    tile = window.load()
    pto.tadds(tile, 1, tile)
    pto.tstore(tile, window)


class Hip(PackageTest):
    def setUp(self):
        super().setUp()
        self.add = pto.compile(ADD)
        self.x, self.y, self.z = self.normal(3, 20, 64)

    def test_host_arrays(self):
        np.save("x.npy", self.x)
        counters = self.add[2](np.load("x.npy", mmap_mode="r"), self.y, self.z, 20, device="hip")
        np.testing.assert_array_equal(self.z, self.x + self.y)
        self.assertEqual(counters, {"measured_milliseconds": 0.25})
        self.refuse("view-size", self.add[2], self.x, self.y, self.z, 21, device="hip")

    def test_gpu_arrays_go_by_pointer_on_the_stream(self):
        x, y, z = (GpuArray(each, gpu=1) for each in (self.x, self.y, self.z))
        before = get_last_launch()[2]
        with mock.patch.dict(os.environ, FAKE_HIP_FAIL="hipMalloc"):
            counters = self.add[2](x, y, z, 20, stream=0x1234)
        np.testing.assert_array_equal(z.values, self.x + self.y)
        self.assertEqual(get_last_launch(), (1, 0x1234, before + 1))
        self.assertEqual((z.streams, counters.measured_milliseconds), ([0x1234], None))
        current = c_int()
        hip.hipGetDevice(byref(current))
        self.assertEqual(current.value, 0)

    def test_the_current_stream_of_torch(self):
        stream = types.SimpleNamespace(cuda_stream=0x5678)
        torch = types.SimpleNamespace(
            Tensor=Tensor,
            version=types.SimpleNamespace(hip="7.0"),
            cuda=types.SimpleNamespace(current_stream=lambda device: stream),
        )
        x, y, z = map(GpuArray, (self.x, self.y, self.z))
        with mock.patch.dict(sys.modules, torch=torch):
            self.add[2](x, Tensor(y), Tensor(z), 20)
            torch.version.hip = None
            self.refuse("not on the host or an AMD GPU", self.add[2], x, y, Tensor(z), 20)
        np.testing.assert_array_equal(z.values, self.x + self.y)
        self.assertEqual((get_last_launch()[1], x.streams[0]), (0x5678, 0x5678))

    def test_an_update_in_place_happens_once(self):
        x = GpuArray(np.zeros(64, np.float32))
        self.assertEqual(increment[1](x, counters=True).measured_milliseconds, 0.25)
        self.assertEqual(set(x.values), {1})
        self.assertGreater(increment.predict(1, x).predicted_microseconds, 0)
        z = GpuArray(self.z)
        self.add[2](z, self.y, z, 20)
        np.testing.assert_array_equal(z.values, self.z + self.y)

    def test_mistakes(self):
        x, far = GpuArray(self.x), GpuArray(self.z, gpu=1)
        self.refuse(r"\('x'\): the array is on a GPU", self.add[2], x, x, x, 20, device="emu")
        self.refuse(r"\('z'\): the array is on GPU 1", self.add[2], x, x, far, 20)
        self.refuse("stream is", self.add[2], x, x, x, 20, stream="main")
        self.refuse("HIP failed to launch", self.add[2], x, x, x, 32)
        self.refuse("for gfx942, but the GPU is a gfx950", self.add[2], x, x, x, 20, chip="gfx942")

    def test_autotuning_measures_and_leaves_arrays_alone(self):
        host, gpu = np.zeros(64, np.float32), GpuArray(np.zeros(64, np.float32))
        for x, values, options in (host, host, dict(device="hip")), (gpu, gpu.values, {}):
            tuned = pto.autotune({"T": [64, 128]}, quiet=True)(increment)
            os.environ["PTO_CACHE_DIR"] += "-new"
            tuned[1](x, **options)
            self.assertEqual([trial.microseconds for trial in tuned.trials], [250, 250])
            self.assertEqual(set(values), {1})

    def test_a_runtime_that_the_package_loads(self):
        Path("add.mlir").write_text(ADD)
        script = """import numpy as np, pto
x = np.ones((20, 64), np.float32)
try:
    print(pto.compile("add.mlir")[2](x, x, x, 20, device="hip"), x.sum())
except pto.Error as error:
    print(error)
"""
        for chip, expected in ("gfx942", "ran on a gfx942 GPU.* 2560"), ("", "finds no GPU"):
            output, _ = self.run_python(script, env=dict(os.environ, FAKE_HIP_CHIP=chip))
            self.assertRegex(output, expected)


unittest.main()
