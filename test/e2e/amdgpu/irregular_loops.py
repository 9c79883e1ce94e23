# RUN: %python %s
"""GEMM loops that only look regular must leave the same bytes on both devices."""

import contextlib
import random

import numpy as np
from formats import BF16, F4, F8E4M3, F16, F32, I8, I32
from gemm import Builder, Gemm
from harness import sweep

TILES = [(16, 128), (32, 128), (64, 64), (64, 128), (128, 32), (128, 128), (256, 64)]
WIDE_TILES = [(32, 256), (32, 384), (64, 512), (192, 32), (256, 256)]


class IrregularBuilder(Builder):
    def __init__(self, gemm, seed):
        self.r = random.Random(seed)
        super().__init__(gemm, np.random.default_rng(seed))

    def bound(self, value):
        """The compiler knows the value, a range for it, or nothing."""
        k, form = self.k, self.r.choice(["constant", "index_cast", "index_castui", "index"])
        if form == "constant":
            return k.index(value)
        if form == "index":
            return k.argument(value)
        return k.define(f"arith.{form} {k.argument(value, 'i32')} : i32 to index", "index")

    def choose_order(self):
        """Returns a function from a trip to the step that it loads."""
        k, r = self.k, self.r
        if r.random() < 0.5:
            return k.index
        if r.random() < 0.15:
            table = k.pointer(I32.encode(self.rng.integers(0, 6, 32)), I32)

            def look_up(trip):
                step = k.define(f"pto.load_scalar {table}[{trip}] : {table.type} -> i32", "i32")
                return k.define(f"arith.index_cast {step} : i32 to index", "index")

            return look_up
        op = r.choice("addi muli minsi maxsi divui remui remsi xori andi subi".split())
        number = self.bound(r.randrange(op.startswith(("div", "rem")), 5))
        if op == "subi":
            return lambda trip: k.arith("maxsi", k.arith("subi", number, trip), 0)
        return lambda trip: k.arith(op, trip, number)

    def choose_guard(self, chance=0.2):
        """Returns a function from a trip to a region that some trips may skip."""
        k, r = self.k, self.r
        if r.random() >= chance:
            return lambda trip: contextlib.nullcontext()
        predicate, number = r.choice(["slt", "ne", "eq", "sge"]), self.bound(r.randrange(5))
        return lambda trip: k.region(f"scf.if {k.compare(predicate, trip, number)}")

    def add_products(self, totals, snapshots):
        k, r = self.k, self.r
        is_staged = r.random() < 0.6
        tiles = self.stage() if is_staged else self.registers()
        orders = [self.choose_order()] * 2
        if r.random() < 0.3:
            orders[1] = self.choose_order()
        start, stride = r.choice([0, 0, 0, 1, 3]), r.choice([1, 1, 1, 2])
        end = self.bound(start + stride * r.randrange(10))
        loads_last, stores = r.random() < 0.3, r.random() < 0.25
        # Only tiles that were loaded before the loop hold something if a trip skips its loads.
        is_primed = loads_last or r.random() < 0.2
        load_guard = self.choose_guard(0.2 * is_primed)
        product_guard, store_guard = self.choose_guard(), self.choose_guard()

        def load(trip):
            for operand, tile in zip(self.operands, tiles):
                offsets, dim = list(self.origin), 1 - operand.side
                offsets[dim] = k.arith("muli", orders[operand.side](trip), operand.shape[dim])
                k.op("tload", [operand.matrix.window(offsets, operand.shape)], tile)

        def multiply():
            factors = self.move(tiles) if is_staged else tiles
            for self.acc in totals:
                self.product(factors, is_first=False)

        if is_primed:
            load(k.index(start))
        with k.loop(end, start, stride) as trip:
            if not loads_last:
                with load_guard(trip):
                    load(trip)
            with product_guard(trip):
                multiply()
            if loads_last:
                with load_guard(trip):
                    load(k.arith("addi", trip, stride))
            if stores:
                with store_guard(trip):
                    k.op("tstore", [totals[0]], snapshots(k.arith("andi", trip, 1)))
        if loads_last and r.random() < 0.5:
            multiply()

    def loop_irregular(self):
        k, r, shape = self.k, self.r, self.gemm.tile[:2]
        totals = [self.acc]
        if shape[0] * shape[1] <= 128 * 128 and r.random() < 0.15:
            totals.insert(0, k.tile(shape, self.total, "acc"))
        for number, total in enumerate(totals):
            k.op("texpands", [k.constant(number, self.total.scalar)], total)
        all_shape = (3 * self.gemm.grid * shape[0], shape[1])
        pointer = k.output(np.zeros(all_shape), self.total)
        first = k.arith("muli", k.launch_id("get_block_idx"), 3)

        def snapshots(number):
            corner = (k.arith("muli", k.arith("addi", first, number), shape[0]), 0)
            return k.window(pointer, self.total, all_shape, None, corner, shape)

        for _ in range(r.choice([1, 1, 1, 1, 2])):
            is_nested = r.random() < 0.15
            with k.loop(self.bound(r.randrange(4))) if is_nested else contextlib.nullcontext():
                self.add_products(totals, snapshots)
        if len(totals) > 1:
            k.op("tstore", [totals[0]], snapshots(2))


def choose(r):
    element = r.choice([F4, F4, F4, F8E4M3, I8, BF16, F16, F32])
    scaled = element is F4 or (element is F8E4M3 and r.random() < 0.5)
    rows, cols = r.choice(TILES * 2 + WIDE_TILES)
    step_bytes = r.choice([64, 128, 128] + [192, 256] * (rows + cols <= 256))
    step = step_bytes * 8 // element.bits
    depth = r.choice([step, 3 * step, 4 * step, 9 * step, r.randrange(1, 9 * step)])
    return Gemm(
        shape=(
            r.choice([rows, rows, 2 * rows, r.randint(1, rows)]),
            r.choice([cols, cols, r.randint(1, cols)]),
            -(-depth // 32) * 32 if scaled else depth,
        ),
        tile=(rows, cols, step),
        a=element,
        b=element,
        c=I32 if element is I8 else F32,
        scaled=scaled,
        transposed=r.choice(["b"] * 6 + ["", "a", "ab"]),
        gap=r.choice([0, 0, 0, 3]),
        static=r.random() < 0.5,
        loop="irregular",
        noalias=r.random() < 0.7,
        mfma=r.choice([0, 0, 0, 32]),
        by_pointer=r.random() < 0.25,
    )


def check(seed):
    gemm = choose(random.Random(f"shape {seed}"))
    k = IrregularBuilder(gemm, seed).k
    sim, emu = (
        k.run(device, "--sync=ignore", *flags, grid=gemm.grid)
        for device, flags in [("sim", []), ("emu", gemm.flags)]
    )
    for index, *_ in k.checks:
        assert np.array_equal(sim[index], emu[index]), f"argument {index} differs: {gemm}"


sweep(check, count=40)
