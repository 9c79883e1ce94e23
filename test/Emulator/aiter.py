# REQUIRES: aiter
# RUN: rm -rf %t && %python %s %source/benchmark/calibration %aiter %t
"""AMD's hand-written kernels match numpy on ragged grids, with no report."""

import importlib
import re
import sys
from pathlib import Path

import harness

sys.path.insert(0, sys.argv[1])
launch = importlib.import_module("aiter_launch")
aiter, work = map(Path, sys.argv[2:])


def get_size(family, kernel):
    """A little more than one tile each way, as far as the kernel allows a part of one."""
    if family == "attention":
        return 2, 300, 320
    rows, cols = map(int, re.findall(r"(\d+)x(\d+)", kernel)[0])
    steps = launch.WHOLE_TILES.get(kernel, launch.FAMILIES[family][3])
    return tuple(size + -size % step for size, step in zip((rows + 5, cols + 32, 1024), steps))


for family in launch.FAMILIES:
    kernels = launch.find_kernels(aiter, family)
    assert kernels, family
    for kernel in kernels:
        splits = 2 if launch.can_split(kernel, 2) else 1
        file = launch.write(aiter, family, kernel, get_size(family, kernel), work, splits)
        assert "matches" in harness.tool("pto-run", file).stdout, kernel
