# REQUIRES: aiter
# RUN: rm -rf %t && %python %s %source/benchmark %aiter %build %t
"""AMD's hand-written kernels match numpy on ragged grids, with no report."""

import importlib
import sys
from pathlib import Path

sys.path.insert(0, sys.argv[1])
aiter, problems = map(importlib.import_module, ("contenders.aiter_peer", "basic.problems"))
checkout, build, work = map(Path, sys.argv[2:])
runner = importlib.import_module("common.runner").Runner(build, work, work)


def make_problem(family, kernel):
    """A little more than one tile each way, as far as the kernel allows a part of one."""
    if family == "attention":
        return problems.attention(0, 2, 300, 320)
    rows, cols = aiter.get_tile(kernel)
    sizes = zip((rows + 5, cols + 32, 1024), aiter.get_steps(family, kernel))
    return getattr(problems, f"{family}_gemm")(0, *(size + -size % step for size, step in sizes))


for family in aiter.PREFIXES:
    kernels = aiter.find_kernels(checkout, family)
    assert kernels, family
    for kernel in kernels:
        print(family, kernel, flush=True)
        splits = 2 if aiter.can_split(kernel, 2) else 1
        problem = make_problem(family, kernel)
        runner.run(aiter.make_launch(checkout, family, kernel, splits, problem))
