# RUN: %python %s emu
"""A loop that stores finds out whether its arrays overlap. It is fast if not, and always right."""

from dataclasses import dataclass, replace

import numpy as np
from formats import F32, I32
from harness import check, main
from kernel import Kernel

FORMS = ["view", "pointer", "backward", "columns", "picked"]


@dataclass
class Loop:
    """out = x - y, a tile at a time. All three lie in one array, and start at `places`."""

    form: str
    places: tuple
    tile: tuple = (4, 64)
    trips: int = 12
    # How far a loop around it moves `out`, on its second trip.
    shift: int = 0
    noalias: bool = False

    @property
    def size(self):
        return self.trips * self.tile[0] * self.tile[1]

    def elements(self, trip):
        rows, cols = np.indices(self.tile)
        if self.form == "columns":
            return rows * self.trips * self.tile[1] + cols + trip * self.tile[1]
        return (rows + trip * self.tile[0]) * self.tile[1] + cols

    def window(self, k, pointer, trip, count, pitch):
        rows, cols = self.tile
        if self.form == "columns":
            width, at = k.arith("muli", count, cols), k.arith("muli", trip, cols)
            return k.window(pointer, F32, (rows, width), (width, 1), (0, at), self.tile)
        row = k.arith("muli", trip, rows)
        if self.form in ["pointer", "backward"]:
            pointer = advance(k, pointer, k.arith("muli", row, pitch))
            return k.window(pointer, F32, self.tile, (pitch, 1))
        shape = k.arith("muli", count, rows), cols
        return k.window(pointer, F32, shape, (pitch, 1), (row, 0), self.tile)

    def build(self, memory):
        k = Kernel()
        first = k.pointer(memory.copy(), F32)
        k.noalias = self.noalias
        others = [memory.copy()] * 2 if self.noalias else ["same:0"] * 2
        x, y, out = (
            advance(k, pointer, k.argument(place))
            for pointer, place in zip(
                [first, *(k.argument(each, first.type) for each in others)], self.places
            )
        )
        count, pitch = k.argument(self.trips), k.argument(self.tile[1])
        in_order = k.load(np.arange(self.tile[0])[None], I32)
        with k.loop(k.argument(2) if self.shift else 1) as outer, k.loop(count) as trip:
            if self.form == "backward":
                trip = k.arith("subi", k.arith("subi", count, 1), trip)
            target = advance(k, out, k.arith("muli", outer, self.shift))
            left, right, result = (self.window(k, p, trip, count, pitch) for p in (x, y, target))
            if self.form == "picked":
                left = k.op("mgather", [left, in_order], k.tile(self.tile), "axis = 0")
            else:
                left = k.op("tload", [left], k.tile(self.tile))
            right = k.op("tload", [right], k.tile(self.tile))
            k.op("tstore", [k.op("tsub", [left, right], left)], result)
        return k

    def check(self, device, rng, *flags):
        length = max(self.places) + max(self.shift, 0) + self.size
        memory = rng.integers(-99, 99, length).astype(np.float32)
        result = self.build(memory).run(device, *flags, counters=True)
        x, y, out = self.places
        for shift in [0, self.shift] if self.shift else [0]:
            for trip in range(self.trips)[:: -1 if self.form == "backward" else 1]:
                at = self.elements(trip)
                memory[at + out + shift] = memory[at + x] - memory[at + y]
        check(result[2 if self.noalias else 0], memory, str(self))
        return result.cycles


def advance(k, pointer, elements):
    return k.define(f"pto.addptr {pointer}, {elements} : {pointer.type}", pointer.type)


def test_arrays_that_are_apart_need_no_promise(device, rng):
    for form in FORMS:
        loop = Loop(form, (), trips=32)
        # Each array starts where the one before it ends.
        loop.places = 0, 2 * loop.size, loop.size
        promised = replace(loop, noalias=True).check(device, rng)
        assert loop.check(device, rng) <= 1.05 * promised, form


def test_any_overlap_is_found(device, rng):
    for form in FORMS:
        size = Loop(form, ()).size
        # In place, by a tile either way, and by one element at either end.
        for distance in [0, 256, -256, size - 1, 1 - size]:
            places = [size, 4 * size, size + distance]
            for x, y in [places[:2], places[1::-1]]:
                Loop(form, (x, y, places[2])).check(device, rng, f"--waves={rng.choice([1, 4])}")


def test_each_run_of_a_loop_checks_anew(device, rng):
    size = Loop("view", ()).size
    for out, shift in [(2 * size, 256 - 2 * size), (256, 2 * size), (2 * size, -size)]:
        for form in ["view", "pointer"]:
            Loop(form, (0, size, out), shift=shift).check(device, rng, "--waves=4")


main(globals())
