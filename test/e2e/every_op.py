# RUN: %python %s %S %source/docs/ops.md
"""Every op is in a kernel that some test here runs on both devices, and checks against numpy.

So an op that the simulator or the lowering lacks fails a test. The kernels are only collected.
"""

import re
import runpy
import subprocess
import sys
import zlib
from pathlib import Path

import harness
import numpy as np
from kernel import Kernel

folder, reference = map(Path, sys.argv[1:])
texts = []


class Collected(Exception):
    """Ends a test that would go on to look at results."""


def collect(source, *arguments, **options):
    texts.append(source.read_text() if isinstance(source, Path) else source)
    raise Collected


def collect_all(namespace):
    for name, test in namespace.items():
        if name.startswith("test_"):
            try:
                with np.errstate(all="ignore"):
                    test("sim", np.random.default_rng(zlib.crc32(name.encode())))
            except Collected:
                pass


harness.run, harness.main = collect, collect_all
Kernel.check = lambda kernel, *arguments, **options: texts.append(kernel.text())
for path in sorted(folder.glob("*.py")):
    if re.match(r"#.* sim\n#.* emu\n", path.read_text()):
        runpy.run_path(str(path))

# The generic form has one name for each op, whatever its spelling.
command = ["pto-opt", "--split-input-file", "--mlir-print-op-generic"]
printed = subprocess.run(
    command, input="\n// -----\n".join(texts), capture_output=True, text=True, check=True
).stdout
used = set(re.findall(r'"(pto\.[\w.]+)"\(', printed))

# `talloc` ops are only parsed.
ops = set(re.findall(r"^### `(pto\.(?!talloc)[\w.]+)`", reference.read_text(), re.M))
assert len(ops) > 100 and ops <= used, f"no test runs {sorted(ops - used)}"
