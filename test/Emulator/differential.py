# REQUIRES: clang
# RUN: %python %s %S/Inputs %t
"""Compiles the same C for the host and for the GPU, and compares every bit.

The GPU's code is whatever LLVM selects, so this checks the emulator against LLVM's
knowledge of the instructions rather than against our own reading of them.
"""

import ctypes
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

inputs, work = Path(sys.argv[1]), Path(sys.argv[2])
COUNT = int(sys.argv[3]) if len(sys.argv) > 3 else 256
work.mkdir(parents=True, exist_ok=True)
FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
rng = np.random.default_rng(1)


def clang(*flags):
    common = ["-O2", "-w", "-fwrapv", "-ffp-contract=off", "-fno-math-errno"]
    return subprocess.check_output(["clang", *common, *map(str, flags)], text=True)


def make_words(type_name, count):
    """Random elements of the type, among them its corner cases and near neighbours."""
    element = type_name.split("x")[0]
    bits = int(element[1:])
    count *= 64 // bits
    values = np.frombuffer(rng.bytes(count * bits // 8), f"u{bits // 8}").copy()
    if element in FLOATS:
        info = np.finfo(FLOATS[element])
        corners = [0, 0.5, 1, 1.5, 2.5, np.inf, np.nan, info.max, info.tiny, info.tiny / 4]
        corners = np.array(corners + [-x for x in corners], info.dtype).view(values.dtype)
        ordinary = rng.normal(0, 10, count).astype(info.dtype).view(values.dtype)
    else:
        top = 1 << (bits - 1)
        corners = np.array([0, 1, 2, top - 1, top, top + 1, 2 * top - 1], values.dtype)
        ordinary = values >> rng.integers(0, bits, count).astype(values.dtype)
    choices = [values, ordinary, rng.choice(corners, count)]
    return np.choose(rng.integers(0, 3, count), choices).view(np.uint64)


def differs(got, expected, type_name):
    element = FLOATS.get(type_name.split("x")[0])
    if not element:
        return got != expected
    x, y = got.view(element), expected.view(element)
    bits = f"u{x.itemsize}"
    different = (x.view(bits) != y.view(bits)) & ~(np.isnan(x) & np.isnan(y))
    return different.reshape(len(got), -1).any(axis=1)


listing = clang("-E", "-P", "-DOP(R,T,...)=@R T __VA_ARGS__", "-xc", inputs / "operations.def")
operations = [re.sub(r"\s+", " ", text).split(" ", 2) for text in listing.split("@")[1:]]
words = np.stack([make_words(source, 3 * COUNT) for _, source, _ in operations])
np.save(work / "in.npy", words.view(np.int64))

expected = np.zeros((len(operations), COUNT), np.uint64)
clang("-O0", "-shared", "-fPIC", inputs / "operations.c", "-lm", "-o", work / "host.so")
ctypes.CDLL(str(work / "host.so")).reference(
    ctypes.c_void_p(words.ctypes.data), ctypes.c_void_p(expected.ctypes.data), *expected.shape
)

failures = 0
for chip in ("gfx950", "gfx942"):
    code = work / f"{chip}.hsaco"
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib"]
    clang(*target, inputs / "operations.c", "-o", code)
    for kernel, lanes in (("divergent", 64), ("uniform", 1)):
        subprocess.run(
            ["pto-run", code, f"--kernel={kernel}", f"--grid={COUNT // lanes},{len(words)}"]
            + [f"--workgroup={lanes}", f"--arg={work}/in.npy", f"--arg=zeros:{expected.size}xi64"]
            + [f"--arg={COUNT}", f"--save=1:{work}/out.npy"],
            check=True,
        )
        results = np.load(work / "out.npy").view(np.uint64).reshape(expected.shape)
        for (result, source, text), given, got, right in zip(operations, words, results, expected):
            for i in np.flatnonzero(differs(got, right, result))[:1]:
                failures += 1
                a, b, c = given.reshape(3, COUNT)[:, i]
                print(f"{chip} {kernel}: {source} -> {result}: {text}")
                print(f"  a={a:#x} b={b:#x} c={c:#x}: got {got[i]:#x}, expected {right[i]:#x}")

assert len(operations) > 600
assert failures == 0
