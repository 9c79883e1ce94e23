# RUN: rm -rf %t && %python %s %source/benchmark/versus-triton %t
"""Our side of the benchmark compiles and gives the right results. Triton is not needed."""

import importlib
import shutil
import sys
from pathlib import Path

sys.path.insert(0, sys.argv[1])
cases, measure = map(importlib.import_module, ("cases", "measure"))

work = Path(sys.argv[2])
bench = measure.Bench(Path(shutil.which("pto-run")).parent, work, work / "cache", flags=[])
# The last case of each source file.
for case in {case.source: case for case in cases.CASES}.values():
    bench.compile_ours(case)
    run = bench.run_ours(case, case.sizes[0], latency=500)
    assert run.cycles > 0 and not run.spills, case.name
