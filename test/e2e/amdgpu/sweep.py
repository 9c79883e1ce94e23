# RUN: %python %s
"""Random GEMMs must be exact, and leave the bytes between and after C's rows alone."""

import random

import numpy as np
from formats import BF16, F4, F8E4M3, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F16, F32, I8, I32
from gemm import EPILOGUES, LOOPS, Gemm
from harness import sweep

EIGHT_BIT_FLOATS = {"gfx950": [F8E4M3, F8E5M2], "gfx942": [F8E4M3FNUZ, F8E5M2FNUZ]}
LDS_BYTES = {"gfx950": 160 << 10, "gfx942": 64 << 10}


def choose(seed):
    r = random.Random(seed)
    chip = r.choice(["gfx950", "gfx950", "gfx942"])
    small = EIGHT_BIT_FLOATS[chip]
    scaled = chip == "gfx950" and r.random() < 0.35
    if scaled:
        a, b = r.choices([F4, F4, *small], k=2)
    else:
        a = b = r.choice([F32, F16, BF16, BF16, I8, small[0]])
        b = r.choice(small) if a in small else b
    c = r.choice([I32, I8, F32] if a is I8 else [F32, F16, BF16, BF16, I32, I8, small[0]])

    waves = r.choice([0, 1, 2, 4, 8])
    while True:
        tile = [r.choice([16, 32, 48, 64, 64, 96, 128, 128, 192, 256]) for _ in range(2)]
        tile.append(r.choice([512, 1024, 1024]) // max(a.bits, b.bits) // r.choice([1, 1, 1, 2]))
        tile[2] = r.choice([tile[2]] * 3 + [3 * tile[2] // 2, max(tile[2] // 2, 32)])
        tile[2] = -(-tile[2] // 64) * 64 if scaled else tile[2]
        staged_bytes = 3.3 * tile[2] * (tile[0] * a.bits + tile[1] * b.bits) / 8
        if tile[0] * tile[1] <= 8192 * (waves or 4) and staged_bytes <= LDS_BYTES[chip]:
            break

    def extent(n):
        return r.choice([1, n - 1, n, n + 1, 2 * n, r.randrange(1, 3 * n, 2)])

    depth = r.choice([extent(tile[2]), 4 * tile[2], 5 * tile[2] + 8])
    return Gemm(
        shape=(extent(tile[0]), extent(tile[1]), -(-depth // 32) * 32 if scaled else depth),
        tile=tuple(tile),
        a=a,
        b=b,
        c=c,
        scaled=scaled,
        transposed="".join(name for name, p in zip("abc", [0.25, 0.65, 0.25]) if r.random() < p),
        gap=r.choice([0, 0, 1, 3, 16]),
        static=r.random() < 0.3,
        bias=r.random() < 0.25,
        epilogue=tuple(r.sample(EPILOGUES, r.choice([0, 0, 1, 3]))),
        loop=r.choice(["plain"] * 3 + LOOPS),
        persistent=r.choice([0, 0, 0, 2]),
        chip=chip,
        waves=waves,
        mfma=r.choice([0, 16, 32]),
    )


sweep(lambda seed: choose(seed).check("emu", np.random.default_rng(seed)), count=24)
