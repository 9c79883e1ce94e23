# RUN: %python %s
"""Widens random epilogues in upstream dialects: addresses, masks and aliasing of all kinds."""

import numpy as np
from formats import BF16, F16, F32, I8, I16
from harness import sweep
from upstream_kernel import Epilogue, widen_and_run


def check_seed(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def sometimes(usual, *others):
        return pick(*others) if rng.random() < 0.4 else usual

    size, along_row = pick(16, 16, 32), pick(False, True)
    case = Epilogue(
        element=pick(F16, BF16, F32, I8, I16),
        size=size,
        tiles=pick((1, 1), (1, 2)) if size == 32 else (pick(1, 2), pick(1, 2, 3, 4)),
        block=pick((64, 1, 1), (128, 1, 1), (32, 4, 1), (8, 4, 6), (96, 2, 1)),
        chip="gfx942" if rng.random() < 0.1 else "gfx950",
        integer=sometimes("index", "i32", "i64"),
        along_row=along_row,
        run=pick(1, 2, 4, 4) if along_row else 1,
        start=sometimes("zero", "splat", "loaded"),
        loop=sometimes("plain", "none", "negated", "rescaled"),
        fused=sometimes("none", "relu", "causal", "bias", "residual"),
        address=sometimes("plain", "gathered", "reversed", "swizzled", "rotated", "spread"),
        pitch=pick("static", "dynamic", "padded"),
        slack=pick(0, 0, 3, 8),
        store=pick("vector", "scalar", "buffer", "raw", "scatter", "subview"),
        mask=pick("none", "none", "if", "else", "flags", "vector", "dropped", "bound", "shape"),
        missing=pick((0, 0), (int(rng.integers(20)), 0), tuple(rng.integers(12, size=2).tolist())),
        between=sometimes(
            "none", "reload", "alias", "no alias", "second output", "overwrite", "barrier"
        ),
        noalias=pick(False, True),
    )
    case.noalias &= case.between != "alias"
    if case.mask == "shape":
        case.address = "plain"
    if case.mask == "bound" and case.run > 1:
        case.slack = 0
    # Rows that overlap, in one wave and never within one store.
    if case.tiles[1] > 1 and case.address == "plain" and rng.random() < 0.2:
        case.slack, case.block, case.blocks = -size, (64, 1, 1), 1
    widen_and_run(rng, case)


sweep(check_seed, 30)
