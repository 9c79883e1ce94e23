# RUN: %python %s %t
"""Deletes barriers and waits from our own GEMM's assembly, one at a time."""

import re
import sys
from pathlib import Path

import assembly
import harness
import numpy as np

work = Path(sys.argv[1])
work.mkdir(parents=True, exist_ok=True)
SIZE, K = 256, 1280
data, scales = np.zeros((SIZE, K // 2), np.uint8), np.zeros((SIZE, K // 32), np.uint8)
ARGUMENTS = [data, data, scales, scales, np.zeros((SIZE, SIZE), np.uint16), SIZE, SIZE, K, SIZE]

harness.tool("pto-compile", harness.EXAMPLES / "mxfp4_gemm.mlir", "--emit=asm", "-o", work / "in.s")
lines = (work / "in.s").read_text().splitlines()


def get_report(deleted):
    """The tag that a run reports without the line `deleted`, or None."""
    text = "\n".join(line for number, line in enumerate(lines) if number != deleted)
    try:
        harness.run(assembly.link(text + "\n", work / "gemm.hsaco"), ARGUMENTS)
    except harness.ToolError as error:
        return re.search(r"\[emu-([a-z-]+)\]", error.stderr)[1]
    return None


def find(pattern, numbers):
    return [number for number in numbers if re.match(rf"\s*{pattern}", lines[number])]


assert get_report(None) is None

# The main loop has the most MFMAs of those with no branch inside. The others handle edges.
labels = {lines[n].split(":")[0]: n for n in find(r"\.L\w+:", range(len(lines)))}
branches = find(r"s_c?branch", range(len(lines)))
spans = [range(labels[lines[n].split()[1]], n) for n in branches]
straight = [span for span in spans if not find("s_c?branch", span)]
loop = max(straight, key=lambda span: len(find("v_mfma", span)))

barriers = find("s_barrier", loop)
assert barriers
for barrier in barriers:
    assert get_report(barrier) == "lds-race", f"the barrier on line {barrier + 1}"

# Some wait for memory publishes the next tile, and most waits for the LDS guard an operand.
assert {get_report(wait) for wait in find("s_waitcnt vmcnt", loop)} & {"lds-race", "missing-wait"}
reports = [get_report(wait) for wait in find("s_waitcnt lgkmcnt", loop)[:8]]
assert reports.count("missing-wait") > len(reports) / 2, reports
