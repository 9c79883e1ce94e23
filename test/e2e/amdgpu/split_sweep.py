# RUN: %python %s
"""Random products over a part of K, which may start before the matrices or within a step."""

import random

import numpy as np
from formats import F4, F8E4M3, F16
from harness import sweep
from partial_product import PartialProduct


def choose(seed):
    r = random.Random(seed)
    element = r.choice([F4, F4, F4, F8E4M3, F16])
    step = r.choice([512, 1024, 1024]) // element.bits
    depth = r.randrange(1, 14 * step // 32) * 32

    def place(low, high):
        granule = r.choice([step, step, 32, 32, 2])
        return r.randrange(low, high) // granule * granule

    return PartialProduct(
        element,
        tile=(*r.choice([(16, 256), (32, 128), (64, 64), (128, 128), (48, 96)]), step),
        depth=depth,
        start=r.choice([0, place(0, depth), place(0, 2 * step), place(-2 * step, 0)]),
        end=r.choice([depth, depth, place(0, depth), place(0, depth + 2 * step)]),
        stride=r.choice([0, 0, 0, 0, 2 * step, 3 * step, step + 32, step + 2, step // 2]),
        known=tuple(x for x, p in dict(start=0.2, end=0.2, stride=0.6).items() if r.random() < p),
        division=r.choice(["divui", "divui", "divsi", "floordivsi", "shrui", "shrsi"]),
        limit=r.choice([None, None, "end", "end", place(-step, depth + step)]),
        counts_trips=r.random() < 0.3,
        products=r.choice([1, 1, 2]),
        is_tall=r.random() < 0.2,
    )


sweep(lambda seed: choose(seed).check("emu", np.random.default_rng(seed)), count=24)
