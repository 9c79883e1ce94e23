# RUN: %python %s emu
"""GEMM loops that come close to a form which the pipeliner knows, but are not of it."""

from formats import F4, F8E4M3, F32
from gemm import Builder, Gemm
from harness import main


class UnusualBuilder(Builder):
    def clear(self):
        self.k.op("texpands", [self.k.constant(0, "f32")], self.acc)

    def load_after_products(self, end, after_trip=lambda step: None):
        self.clear()
        tiles = self.load(0, self.stage())
        with self.k.loop(end) as step:
            self.product(self.move(tiles), is_first=False)
            self.load(self.k.arith("addi", step, 1), tiles)
            after_trip(step)
        return tiles

    def loop_rotated(self):
        tiles = self.load_after_products(self.k.arith("subi", self.steps, 1))
        self.product(self.move(tiles), is_first=False)

    def loop_checkpointed(self):
        """Some trips store their sum where the last store will overwrite it."""
        k, first = self.k, self.k.argument(1)

        def store(step):
            with k.region(f"scf.if {k.compare('sge', step, first)}"):
                k.op("tstore", [self.acc], self.output.window(self.origin, self.acc.shape))

        self.load_after_products(self.steps, store)

    def loop_clamped(self):
        """It repeats the last step."""
        k, repeats = self.k, 5
        last = k.define(f"arith.index_castui {k.argument(0, 'i32')} : i32 to index", "index")
        self.clear()
        with k.loop(k.argument(repeats)) as trip:
            factors = self.move(self.load(k.arith("minsi", trip, last), self.stage()))
            self.product(factors, is_first=False)
        self.expected = self.expected * repeats


def check(device, rng, gemm):
    UnusualBuilder(gemm, rng).k.check(device, *gemm.flags, grid=gemm.grid)


def test_loads_follow_the_product(device, rng):
    for tile, mfma in [((128, 32, 128), 32), ((256, 64, 128), 0)]:
        gemm = Gemm((*tile[:2], 640), tile, F4, F4, F32, scaled=True, loop="rotated", mfma=mfma)
        check(device, rng, gemm)


def test_stores_stay_behind_the_copies_that_waits_count_from(device, rng):
    gemm = Gemm((128, 64, 1024), (128, 64, 256), F8E4M3, F8E4M3, F32, scaled=True)
    check(device, rng, gemm.with_(loop="checkpointed", static=True, noalias=True))


def test_a_clamp_may_stop_the_first_trips(device, rng):
    gemm = Gemm((128, 128, 384), (128, 128, 384), F4, F4, F32, scaled=True, loop="clamped")
    check(device, rng, gemm)


main(globals())
