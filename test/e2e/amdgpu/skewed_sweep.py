# RUN: %python %s
"""Random GEMMs with long, misaligned rows must be exact, and read nothing outside of them."""

import random

import numpy as np
from formats import BF16, F4, F8E4M3, F8E4M3FNUZ, F16, F32, I8
from gemm import EPILOGUES, LOOPS, Gemm
from harness import compile_to_text, sweep


def choose(r):
    chip = r.choice(["gfx950", "gfx950", "gfx950", "gfx942"])
    element = r.choice([BF16, F16, F32, I8, *([F8E4M3, F4] if chip == "gfx950" else [F8E4M3FNUZ])])
    tile = r.choice([16, 32, 32, 48, 64, 128]), r.choice([64, 96, 128, 128, 256, 256, 384, 512])
    tile = tile[:: r.choice([1, 1, -1])]
    per_lane = 128 // element.bits
    return Gemm(
        shape=(*(r.choice([n, n, n - 1, n // 3, n + 5]) for n in tile), 0),
        tile=(*tile, per_lane * r.choice([8, 8, 8, 4, 16])),
        a=element,
        b=element,
        c=F32,
        scaled=element is F4,
        transposed=r.choice(["b", "b", "b", "ab", ""]),
        gap=r.choice([0, 0, per_lane, 2 * per_lane]),
        static=element is F4 or r.random() < 0.3,
        by_pointer=r.random() < 0.1,
        epilogue=tuple(r.sample(EPILOGUES, r.choice([0, 0, 0, 1]))),
        loop=r.choice(["plain"] * 8 + LOOPS),
        persistent=r.choice([0, 0, 0, 1]),
        chip=chip,
        waves=r.choice([0, 0, 0, 4, 8]),
        mfma=r.choice([0, 0, 16, 32]),
    )


def check_seed(seed):
    """Draws until a kernel is skewed."""
    r, rng = random.Random(seed), np.random.default_rng(seed)
    while True:
        gemm = choose(r)
        lanes = r.randrange(8 * 24, 8 * 50)
        gemm = gemm.with_(shape=(*gemm.shape[:2], lanes * 128 // gemm.a.bits))
        (m, n, step), limit = gemm.tile, 160 << 10 if gemm.chip == "gfx950" else 64 << 10
        if m * n > 32768 or 2.2 * (m + n) * step * gemm.a.bits / 8 > limit:
            continue
        report = compile_to_text(gemm.build(rng).text(), *gemm.flags, "--remarks", emit="mlir")
        if "in whole segments" in report.stderr:
            return gemm.check("emu", rng)


sweep(check_seed, 10)
