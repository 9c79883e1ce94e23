# RUN: %python %s
"""Arguments, options, counters and interrupts of a launch."""

import contextlib
import io
import json
import os
import signal
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pto
from commands import ADD, EXAMPLES
from package import PackageTest


class Exported:
    """Has only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pto.kernel
def copy(x, z, rows, pitch):
    tile = pto.view(x, (rows, 8), (pitch, 1))[0:8, 0:8].load()
    pto.tstore(tile, pto.view(z, (rows, 8), (pitch, 1))[0:8, 0:8])


@pto.kernel
def chase(links, steps):
    at = 0
    for _ in range(steps):
        at = links[at]
        links[1] = 7
    links[2] = at


class Launches(PackageTest):
    def setUp(self):
        super().setUp()
        Path("add.mlir").write_text(ADD)
        self.add = pto.compile("add.mlir")
        self.x, self.y, self.z = self.normal(3, 20, 64)

    def test_counters_are_those_of_the_tool(self):
        arrays = [f"--arg={kind}:20x64xf32" for kind in ("random", "random", "zeros")]
        for options in dict(device="emu"), dict(device="sim"), dict(predict=True):
            counters = self.add[2](self.x, self.y, self.z, 20, counters="ours.json", **options)
            flags = [f"--{name}={value}" for name, value in options.items()]
            command = ["pto-run", "add.mlir", "--grid=2", *arrays, "--arg=20", "--counters=c.json"]
            said = subprocess.check_output(command + flags, text=True)
            self.assertEqual(counters, json.loads(Path("c.json").read_text()))
            self.assertEqual(counters, json.loads(Path("ours.json").read_text()))
            self.assertEqual(f"add: {counters}\n", said)
        self.assertEqual(self.add[2](self.x, self.y, self.z, 20, counters=False).modelled_cycles, 0)

    def test_ways_to_pass_arguments(self):
        for device in "emu", "sim":
            for grid, args, kwargs in (
                (2, [Exported(self.x), Exported(self.y), Exported(self.z), np.int32(20)], {}),
                ((2, 1), [self.x.ravel(), self.y], dict(rows=20, z=self.z)),
                (lambda named: (pto.cdiv(named["rows"], 16),), [self.x, self.y, self.z, 20], {}),
            ):
                self.z[:] = 0
                self.add[grid](*args, **kwargs, device=device)
                np.testing.assert_array_equal(self.z, self.x + self.y)

    def test_in_place_and_empty(self):
        expected = self.x + self.y
        self.add[2](self.x, self.y, self.x, 20)
        np.testing.assert_array_equal(self.x, expected)
        self.assertEqual(self.add[0](self.x[:0], self.y[:0], self.z[:0], 0), {})

    def test_a_memref_takes_an_array(self):
        kernel = pto.compile("func.func @k(%signals: memref<4xi64>) { return }")
        for device in "emu", "sim":
            self.assertIn("modelled_cycles", kernel[1](np.zeros(4, np.int64), device=device))

    def test_read_only_inputs(self):
        np.save("x.npy", self.x)
        for device in "emu", "sim":
            self.add[2](np.load("x.npy", mmap_mode="r"), self.y, self.z, 20, device=device)
            np.testing.assert_array_equal(self.z, self.x + self.y)

    def test_bad_arguments(self):
        np.save("z.npy", self.z)
        wide, before = self.normal(20, 128), self.z.copy()
        for index, value, message in (
            (2, np.load("z.npy", mmap_mode="r"), "read-only, but the kernel writes"),
            (2, np.frombuffer(bytes(5120), np.float32), "read-only"),
            (2, np.asfortranarray(self.z), "not contiguous"),
            (2, wide[:, :64], r"not contiguous.*\(512, 4\)"),
            (2, Exported(wide[:, ::2]), "not contiguous"),
            (0, self.x[::-1], "not contiguous"),
            (0, pto.strided(self.x[::-1]), "not whole elements forward"),
            (0, np.broadcast_to(self.x[0], (20, 64)), "not contiguous"),
            (0, self.x.astype(float), r"holds float64, but the kernel takes f32"),
            (0, self.x.view(np.int32), "holds int32"),
            (0, self.x.astype(">f4"), "swapped"),
            (0, self.x.astype(object), "holds object, which no kernel takes"),
            (0, self.x.view(np.complex64), "holds complex64"),
            (1, self.y.tolist(), "a list is neither an array nor a number"),
            (1, 3, "takes an array here, not a number"),
            (3, self.x, "takes a number here, not an array"),
            (3, None, "takes a number here"),
            (3, "20", "a str is neither"),
            (3, 20.5, "'20.5' is not an integer"),
            (3, 1 << 70, "does not fit"),
            (3, 1 << 99999, "too large"),
        ):
            arguments = [self.x, self.y, self.z, 20]
            arguments[index] = value
            name = self.add.parameters[index].name
            for device in "emu", "sim":
                pattern = rf"argument {index} \('{name}'\): .*{message}"
                self.refuse(pattern, self.add[2], *arguments, device=device)
        np.testing.assert_array_equal(self.z, before)

    def test_bad_launches(self):
        arguments = self.x, self.y, self.z, 20
        self.refuse("takes 4 arguments .* but got 3", self.add[2], *arguments[:3])
        self.refuse("but got 5", self.add[2], *arguments, 1)
        self.refuse(r"\('z'\): it is missing", self.add[2], self.x, self.y, rows=20)
        self.refuse(r"\('rows'\): it is given twice", self.add[2], *arguments, rows=20)
        for grid in -1, 1 << 32, 2.0, "2", (), (1, 1, 1, 1), None:
            self.refuse("the grid", self.add[grid], *arguments)
        self.refuse("workgroups is not possible", self.add[1 << 31], *arguments)
        self.refuse("the grid is one number", self.add[2, 2], *arguments)
        for message, options in (
            ("device is one of emu, sim, hip, not 'cuda'", dict(device="cuda")),
            ("did you mean 'device'", dict(devise="sim")),
            ("'everything'", dict(no_check=["everything"])),
            ("seed takes integers", dict(seed=-1)),
            ("--profile needs --device=emu", dict(profile="p.txt", device="sim")),
            ("cannot write 'absent/t.json'", dict(trace="absent/t.json")),
            ("cannot write", dict(trace="/dev/full")),
            ("has not ended after 5 instructions", dict(step_limit=5)),
            ("is outside the grid", dict(only_workgroup=2)),
            ("arg3>=100", dict(assume="arg3>=100")),
        ):
            self.refuse(message, self.add[2], *arguments, **options)
        self.assertEqual(sorted(os.listdir()), ["add.mlir", "cache"])

    def test_checks(self):
        for device in "emu", "sim":
            launch = self.add[2]
            message = r"add.mlir:\d+:3: error: .*\[view-size\]"
            self.refuse(message, launch, self.x, self.y, self.z, 21, device=device)
            self.refuse("error", launch, None, self.y, self.z, 20, device=device)
            self.add[1](self.x, self.y, self.z, 21, device=device, no_check="view-size")

    def test_files_and_chosen_blocks(self):
        Path("t.json").write_text("old")
        self.refuse("view-size", self.add[2], self.x, self.y, self.z, 21, trace="t.json")
        self.assertEqual(Path("t.json").read_text(), "old")
        self.z[:] = 0
        options = dict(trace=Path("t.json"), profile="p.txt", only_workgroup=[1])
        near = self.add[2](self.x, self.y, self.z, 20, memory_latency=0, **options)
        far = self.add[2](self.x, self.y, self.z, 20, **options)
        self.assertGreater(far.modelled_cycles, near.modelled_cycles + 400)
        self.assertTrue(json.loads(Path("t.json").read_text()))
        self.assertIn("s_endpgm", Path("p.txt").read_text())
        np.testing.assert_array_equal(self.z[16:], (self.x + self.y)[16:])
        self.assertFalse(self.z[:16].any())

    def test_strided(self):
        x, z = self.normal(5, 20), np.zeros((5, 20), np.float32)
        copy[1](pto.strided(x[:, 4:12]), pto.strided(z[:, 2:10]), 5, 20)
        np.testing.assert_array_equal(z[:, 2:10], x[:, 4:12])
        self.assertEqual(np.count_nonzero(z), 40)

    def test_printing(self):
        @pto.kernel
        def show(x):
            pto.print('x is "%d"\n', x)

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            show[1](42, device="sim")
        self.assertIn('x is "42"', printed.getvalue())

    def test_a_prediction_changes_no_array(self):
        links = np.array([1, 0, 5, 0, 0, 0, 0, 1], np.int32)
        self.assertGreater(chase.predict(1, links, 9).predicted_microseconds, 0)
        np.testing.assert_array_equal(links, [1, 0, 5, 0, 0, 0, 0, 1])

    def test_a_large_prediction(self):
        gemm = pto.compile(EXAMPLES / "mxfp4_gemm.mlir")
        n = 32768
        data, scales = np.zeros((n, n // 2), np.uint8), np.zeros((n, n // 32), np.uint8)
        arguments = [data, data, scales, scales, np.zeros((n, n), np.uint16), n, n, n, n]
        plain = gemm.predict((n // 256) ** 2, *arguments)
        Path("chip.json").write_text('{"launch_ns": 1000000}')
        slow = gemm.predict((n // 256) ** 2, *arguments, chip_model="chip.json")
        extra = slow.predicted_microseconds - plain.predicted_microseconds
        self.assertAlmostEqual(extra, 1000, delta=10)

    def test_threads_share_a_kernel(self):
        def launch(rows):
            z = np.zeros_like(self.x)
            try:
                self.add[2](self.x, self.y, z, rows)
            except pto.Error as error:
                return f"{rows}x64" in str(error) and str(error).count("error:") == 1
            return (z[:rows] == (self.x + self.y)[:rows]).all()

        self.assertTrue(all(ThreadPoolExecutor(4).map(launch, range(10, 30))))


LONG_WORK = """
import numpy as np, pto, signal
signal.signal(signal.SIGINT, signal.default_int_handler)

@pto.kernel
def spin(x, N: pto.constexpr = 1):
    for i in pto.static_range(N):
        x[i + 1] = x[0] + i
    while x[0] == 0:
        x[1] += 1

x = np.zeros(30000, np.int32)
spin.compile(x)
print("ready", flush=True)
try:
    while True:
        {}
except KeyboardInterrupt:
    x[0] = 5
    spin[1](x)
    print("stopped", x[1])
"""


class Interrupts(PackageTest):
    def test_ctrl_c_stops_long_work(self):
        for work in (
            "spin[1](x, step_limit=1 << 60, counters=False, no_check=['assume', 'noalias', "
            "'uninitialised', 'view-size'])",
            "spin[2](x, step_limit=1 << 60, device='sim')",
            "spin[1](x, N=5000)",
            "pto.autotune({'N': [4000, 4001, 4002]}, quiet=True)(spin)[1](x)",
        ):
            with self.subTest(work):
                child = self.start_python(LONG_WORK.format(work))
                self.addCleanup(child.kill)
                self.assertEqual(child.stdout.readline(), "ready\n")
                time.sleep(1.5)
                child.send_signal(signal.SIGINT)
                self.assertEqual(child.communicate(timeout=120), ("stopped 5\n", ""))


unittest.main()
