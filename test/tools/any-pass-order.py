# RUN: %python %s
"""Every pass, in any order, succeeds or diagnoses, and gives the same bytes each time.

Usage: any-pass-order.py [PIPELINES [SEED]]
"""

import random
import re
import subprocess
import sys
from pathlib import Path

from commands import EXAMPLES

UPSTREAM = ["canonicalize", "cse", "inline", "loop-invariant-code-motion", "sccp", "symbol-dce"]
count = int(sys.argv[1]) if len(sys.argv) > 1 else 60
generator = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 0)


def run(*command):
    result = subprocess.run(command, capture_output=True, timeout=600)
    diagnosed = result.returncode == 1 and b"error:" in result.stderr
    shown = " ".join(map(str, command))
    assert result.returncode == 0 or diagnosed, f"{shown}\n{result.stderr.decode()[:3000]}"
    return result.returncode, result.stdout, result.stderr


def check(file, passes):
    command = ["pto-opt", file, "--split-input-file", *(f"--{name}" for name in passes)]
    threaded, serial = run(*command), run(*command, "--mlir-disable-threading")
    assert threaded == serial, f"two runs differ: {' '.join(map(str, command))}"
    return threaded[0] == 0


listing = run("pto-opt", "--help")[1].decode()
ours = sorted(set(re.findall(r"^ +--([\w-]*\bpto(?:gpu)?\b[\w-]*) ", listing, re.M)))
assert {"pto-verify-sync", "pto-lower-to-amdgpu"} <= set(ours), ours
kernels = sorted(path for path in EXAMPLES.iterdir() if path.suffix in (".mlir", ".pto"))
files = kernels + sorted(Path(__file__).resolve().parents[1].rglob("*.mlir"))

succeeded = 0
for index in range(count):
    # Each of our passes comes first in turn; the examples get half of the runs.
    rest = generator.choices(ours + UPSTREAM, k=generator.randrange(5))
    file = generator.choice([kernels, files][index % 2])
    succeeded += check(file, [ours[index // 2 % len(ours)], *rest])
assert succeeded >= count // 4, f"only {succeeded} of {count} pipelines got to the end"

# Random orders seldom get far, so the real pipeline is also run with one step out of place.
dumped = run("pto-opt", kernels[0], "--pto-lower-to-amdgpu", "--dump-pass-pipeline")[2].decode()
lowering = re.findall(r"^  ([\w-]+)", dumped, re.M)
assert len(lowering) > 10, dumped
for index in range(count // 2):
    passes = list(lowering)
    moved = passes.pop(index % len(passes))
    for extra in generator.choice([[], [moved], [moved, moved], [moved, generator.choice(ours)]]):
        passes.insert(generator.randrange(len(passes) + 1), extra)
    check(generator.choice(kernels), passes)

for kernel in generator.sample(kernels, min(len(kernels), count // 15)):
    first, second = (run("pto-compile", kernel, "-o", "-") for _ in range(2))
    assert first[0] == 0 and first == second, f"{kernel} does not compile to the same bytes twice"
print(f"{count} pipelines, of which {succeeded} got to the end")
