# RUN: %python %s
"""Random GEMMs with gathered factors, in tiles that fetch scales in bands or that skip LDS."""

import random

import numpy as np
from formats import BF16, F4, F8E4M3, F16, F32, I8, I32
from gemm import LOOPS, Gemm
from harness import sweep

TILES = [(16, 128), (32, 256), (48, 64), (64, 64), (64, 128), (96, 128), (128, 128), (64, 384)]
TILES += [(32, 512), (64, 512), (128, 256)]


def choose(seed):
    r = random.Random(seed)
    chip, element = r.choice(
        [("gfx950", F4)] * 5 + [("gfx950", F8E4M3), ("gfx950", I8), ("gfx942", F16)]
    )
    scaled = element is F4 or (element is F8E4M3 and r.random() < 0.5)
    tile = r.choice(TILES)[:: r.choice([1, -1])]
    step = (1024 if chip == "gfx950" else 512) // element.bits
    granule = 32 if scaled else r.choice([1, 16])
    depth = r.randrange(1, 14 * step // granule) * granule
    return Gemm(
        shape=(*(r.choice([n, n, n - 3, n + 5, 9]) for n in tile), depth),
        tile=(*tile, step),
        a=element,
        b=element,
        c=I32 if element is I8 else r.choice([F32, BF16]),
        scaled=scaled,
        gap=r.choice([0, 0, 1, 16]),
        static=r.random() < 0.3,
        gathered=r.choice(["a", "b", "ab"]),
        run=r.choice([1, 1, 1, 1, 2, 16]),
        loop=r.choice(["plain"] * 8 + ["tails"] * 6 + LOOPS * (sum(tile) <= 256)),
        persistent=r.choice([0, 0, 0, 2]),
        chip=chip,
        waves=r.choice([0, 0, 0, 4, 8]),
    )


sweep(lambda seed: choose(seed).check("emu", np.random.default_rng(seed)), count=16)
