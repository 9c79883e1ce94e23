# RUN: %python %s
"""Random products whose factors are converted, scaled or shifted in the loop."""

import random

import numpy as np
from converted_product import ConvertedProduct, Factor
from formats import BF16, F8E4M3, F16, F32, I8
from harness import sweep


def choose(seed):
    r = random.Random(seed)
    element, chip = r.choice([F16, BF16]), r.choice(["gfx950"] * 3 + ["gfx942"])

    def choose_factor():
        if r.random() < 0.3:
            return Factor(element, is_tall=r.random() < 0.2)
        ops = ["offset", "rows", "groups", "zero_points", "pairs", "gains", "gate"]
        return Factor(
            stored=r.choice([element, F32, I8, I8] + [F8E4M3] * (chip == "gfx950")),
            ops=tuple(r.sample(ops, r.choice([0, 0, 1, 1, 2, 3]))),
            work=r.choice([element, F32]),
            via_mat=r.random() < 0.7,
            is_tall=r.random() < 0.2,
        )

    tiles = [(16, 64), (16, 128), (32, 128), (64, 64), (48, 96)]
    tile = r.choice(tiles + [(128, 128), (16, 256)] * (chip == "gfx950"))
    step = r.choice([32, 64, 96, 128] + [192, 256] * (chip == "gfx950" and sum(tile) < 200))
    depth = r.randrange(1, 9 * step // 8) * 8 - r.choice([0, 0, 0, 3])
    slices = r.choice([1, 1, 1, 2])
    product = ConvertedProduct(
        choose_factor(),
        choose_factor(),
        element,
        tile=(*tile, step),
        depth=depth,
        start=r.choice([0, 0, step, 2 * step]),
        end=r.choice([0, 0, r.randrange(1, depth + step)]),
        rows=r.choice([0, r.randrange(1, tile[0])]),
        valid=r.choice(["", "", "m"] + ["k", "mk"] * (slices == 1)),
        slices=slices,
        loops_over_slices=r.random() < 0.5,
        products=r.choice([1, 1, 1, 2]),
        sums_rows=r.random() < 0.15,
    )
    return product, f"--chip={chip}"


def run(seed):
    product, chip = choose(seed)
    product.check("emu", np.random.default_rng(seed), chip)


sweep(run, count=24)
