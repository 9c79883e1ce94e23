# RUN: %python %s sim
# RUN: %python %s emu
"""The kernels in docs/language.md do what their comments say."""

import re

import numpy as np
from harness import EXAMPLES, check, main, run

PAGE = (EXAMPLES.parent / "docs/language.md").read_text()
NEGATE, SQUARE = re.findall(r"```mlir\n(.*?)```", PAGE, re.DOTALL)


def test_negate(device, rng):
    x = rng.normal(size=(21, 100)).astype(np.float32)
    check(run(NEGATE, [x, *x.shape], device=device, grid=2)[0], -x)


def test_square(device, rng):
    x = rng.normal(size=64).astype(np.float32)
    check(run(SQUARE, [x, 37], device=device)[0], np.where(np.arange(64) < 37, x * x, x))


def test_every_example_is_listed(device, rng):
    for path in [*EXAMPLES.glob("*.mlir"), *EXAMPLES.glob("*.pto")]:
        assert f"`{path.name}`" in PAGE, path.name


main(globals())
