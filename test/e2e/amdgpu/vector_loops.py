# RUN: %python %s
"""Random loops without products, whose windows start before their matrix and run off its end."""

import random
from contextlib import nullcontext

import numpy as np
from formats import F32
from harness import sweep
from kernel import Kernel, untouched

PREDICATES = {"slt": np.less, "sle": np.less_equal, "sgt": np.greater, "ne": np.not_equal}


def check_seed(seed):
    """out = 2 * x along one dimension, for the windows that the loop reaches."""
    r, rng, k = random.Random(seed), np.random.default_rng(seed), Kernel()
    k.noalias = r.random() < 0.5
    tile, dim = r.choice([(1, 256), (1, 1024), (4, 64), (8, 128)]), r.randrange(2)
    size = tile[dim]

    def number(value):
        return k.argument(value) if r.random() < 0.6 else k.index(value)

    lower, step, trips = r.choice([0, 0, 1, 3, -2]), r.choice([1, 1, 2, 3]), r.randrange(30)
    upper = lower + trips * step - r.randrange(step)
    move, first = size * r.choice([1, 1, 1, 2, -1]), r.choice([0, 0, 0, 3, -5])
    shape = [n - r.choice([0, 0, min(3, n - 1)]) for n in tile]
    shape[dim] = max(1, abs(move) * max(upper, 1) * r.choice([4, 4, 3, 5]) // 4 + r.choice([0, -3]))
    first += (shape[dim] - size) * (move < 0)
    x = rng.integers(-99, 99, shape)
    source, target = k.pointer(F32.encode(x), F32), k.argument(None, "!pto.ptr<f32>")
    extents, limit = [number(n) for n in shape], shape[dim] - r.choice([0, 0, size + 1])
    predicate, fence = r.choice([None, None, *PREDICATES]), r.randrange(shape[dim] + 1)
    is_trimmed, factor, start = r.random() < 0.5, number(move), number(first)
    end, bound = number(limit), number(fence)

    with k.loop(number(upper), number(lower), number(step)) as counter:
        at = k.arith("addi", k.arith("muli", counter, factor), start)
        offsets, sizes = [0, 0], list(tile)
        offsets[dim] = at
        if is_trimmed:
            sizes[dim] = k.arith("maxsi", k.arith("minsi", k.arith("subi", end, at), size), 0)
        place = extents, (extents[1], 1), offsets, sizes
        windows = [k.window(pointer, F32, *place) for pointer in (source, target)]
        part = k.tile(tile, valid=sizes if is_trimmed else None)
        guard = predicate and f"scf.if {k.compare(predicate, at, bound)}"
        with k.region(guard) if guard else nullcontext():
            k.op("tload", windows[:1], part)
            k.op("tstore", [k.op("tadd", [part, part], part)], windows[1])

    expected, places = untouched(shape, F32), np.indices(shape)[dim]
    for at in range(lower * move + first, upper * move + first, step * move):
        if not predicate or PREDICATES[predicate](at, fence):
            last = min(at + size, limit) if is_trimmed else at + size
            expected = np.where((places >= at) & (places < last), 2 * x, expected)
    k.output(expected, F32, pointer=target)
    k.check("emu", f"--waves={r.choice([1, 2, 4])}")


sweep(check_seed, 60)
