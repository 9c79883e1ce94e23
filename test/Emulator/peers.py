# REQUIRES: peers
# RUN: %python %s %peers
"""Kernels that other compilers made give the right answers with no report."""

import sys
from pathlib import Path

import harness

launches = sorted(Path(sys.argv[1]).glob("*/*/launch.json"))
assert launches
for launch in launches:
    assert "matches" in harness.tool("pto-run", launch).stdout, launch
