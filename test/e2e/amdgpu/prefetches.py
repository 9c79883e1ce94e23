# RUN: %python %s
"""Random pipelines by hand, many of them flawed, must multiply the tiles that they name."""

import random
from contextlib import ExitStack

import numpy as np
from formats import F16, F32
from harness import sweep
from kernel import Kernel

SIZE, TILES = 32, 16


def check_pipeline(seed):
    r, k = random.Random(seed), Kernel()
    data = np.random.default_rng(seed).integers(-3, 4, (TILES, SIZE, SIZE))
    pointer = k.pointer(F16.encode(data), F16)

    def usually(value, *others):
        return value if r.random() < 0.88 else r.choice(others)

    count, start, stride = r.choice([2, 2, 3, 4]), r.choice([0, 0, 2]), r.choice([1, 1, 2])
    lead, trips = r.randint(1, count), r.randrange(6)
    guard = usually(lead, 0, lead - 1, lead + 1)
    loads_first, shift = usually(lead < count, True, False), usually(0, 1)
    branches, bound = r.random() < 0.4, start + trips * stride
    end = k.argument(bound) if r.random() < 0.7 else k.index(bound)
    ring = k.ring(k.tile((SIZE, SIZE), F16, "mat"), count)
    total = k.op("texpands", [k.constant(0.0, "f32")], k.tile((SIZE, SIZE), F32, "acc"))

    def load(number, slot):
        corner = (k.arith("muli", k.index(number), SIZE), 0)
        window = k.window(pointer, F16, (TILES * SIZE, SIZE), None, corner, (SIZE, SIZE))
        k.op("tload", [window], ring(k.index(slot)))

    def multiply(slot):
        tile = ring(k.index(slot))
        factors = [k.op("tmov", [tile], k.tile((SIZE, SIZE), F16, s)) for s in ["left", "right"]]
        k.op("tmatmul.acc", [total, *factors], total)

    def trip(position, number, now, later):
        if not loads_first:
            multiply(now)
        with ExitStack() as stack:
            if guard:
                goes_on = k.compare("slt", k.arith("addi", position, guard * stride), end)
                stack.enter_context(k.region(f"scf.if {goes_on}"))
            load(k.arith("addi", number, lead), later)
        if loads_first:
            multiply(now)

    slots = [usually(slot, TILES - 1) for slot in range(count)]
    for slot, number in enumerate(slots):
        load(number, slot)
    before, after = (
        [slot] if usually(False, True) else [] for slot in r.choices(range(count), k=2)
    )
    for slot in before:
        multiply(slot)
    with k.loop(end, start=start, step=stride) as position:
        number = k.arith("divui", k.arith("subi", position, start), stride)
        now = k.arith("remui", number, count)
        if branches:
            for slot in range(count):
                with k.region(f"scf.if {k.compare('eq', now, slot)}"):
                    trip(position, number, slot, (slot + lead + shift) % count)
        else:
            later = k.arith("remui", k.arith("addi", number, lead + shift), count)
            trip(position, number, now, later)
    for slot in after:
        multiply(slot)

    used = [slots[slot] for slot in before]
    for number in range(trips):
        old = slots[number % count]
        if number + guard < trips:
            slots[(number + lead + shift) % count] = number + lead
        used.append(slots[number % count] if loads_first else old)
    used += [slots[slot] for slot in after]
    k.expect(total, sum((data[n] @ data[n] for n in used), np.zeros((SIZE, SIZE))))
    k.check("emu")


sweep(check_pipeline, count=40)
