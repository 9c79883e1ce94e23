# RUN: %python %s emu
"""GEMM loops that come close to a form which the pipeliner knows, but are not of it."""

from formats import F4, F8E4M3, F32
from gemm import Builder, Gemm
from harness import main


class UnusualBuilder(Builder):
    def clear(self):
        self.k.op("texpands", [self.k.constant(0, "f32")], self.acc)

    def loop_rotated(self):
        self.clear()
        factors = self.load(0, self.registers())
        with self.k.loop(self.steps, start=1) as step:
            self.product(factors, is_first=False)
            self.load(step, factors)
        self.product(factors, is_first=False)

    def loop_checkpointed(self):
        """It starts at the second step, and later trips store their sum."""
        k, self.expected = self.k, self.expected * 0
        checkpoint = k.window(k.output(self.expected, F32, "the checkpoint"), F32, self.acc.shape)
        self.clear()
        tiles = self.load(1, self.stage())
        with k.loop(k.argument(6), start=1) as step:
            self.product(self.move(tiles), is_first=False)
            self.load(k.arith("addi", step, 1), tiles)
            with k.region(f"scf.if {k.compare('sge', step, k.argument(2))}"):
                k.op("tstore", [self.acc], checkpoint)

    def loop_thrice(self):
        self.clear()
        with self.k.loop(3), self.k.loop(self.steps) as step:
            self.product(self.move(self.load(step, self.stage())), is_first=False)
        self.expected = self.expected * 3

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
    """All steps lie beyond K, so nothing else keeps the first copies in their place."""
    gemm = Gemm((128, 64, 256), (128, 64, 256), F8E4M3, F8E4M3, F32, scaled=True)
    check(device, rng, gemm.with_(loop="checkpointed", static=True, noalias=True))


def test_a_stream_of_one_trip_within_another_loop(device, rng):
    gemm = Gemm((64, 128, 512), (64, 128, 256), F4, F4, F32, scaled=True)
    check(device, rng, gemm.with_(loop="thrice", static=True))


def test_a_clamp_may_stop_the_first_trips(device, rng):
    gemm = Gemm((128, 128, 384), (128, 128, 384), F4, F4, F32, scaled=True, loop="clamped")
    check(device, rng, gemm)


main(globals())
