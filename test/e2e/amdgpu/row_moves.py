# RUN: %python %s emu
"""Rows that are moved one by one become a gather or a scatter, with the result of program order."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from formats import BF16, F32, I8, I32
from harness import count_cycles, main
from kernel import Kernel


def repeat(k, count, written_out, body):
    if written_out:
        for i in range(count):
            body(k.index(i))
    else:
        with k.loop(count) as i:
            body(i)


@dataclass
class Moves:
    """`count` runs of rows between a tile and a matrix, at the places that a table names."""

    # "load", "store" or "add".
    kind: str = "store"
    count: int = 32
    run: int = 1
    width: int = 128
    element: object = F32
    written_out: bool = False
    # Whether each run passes through a small tile of its own, and not a subview.
    copied: bool = False
    # Whether the table is read from a tile, and not from memory.
    from_tile: bool = False
    # Whether odd places are skipped.
    guarded: bool = False
    # The rows at the end that the windows' sizes leave out.
    trimmed: int = 0
    # Whether the runs are of columns.
    turned: bool = False
    # What the pitch has more than a row. Below 0, rows overlap.
    gap: int = 0
    noalias: bool = True
    # Whether it is one `mgather` or `mscatter`.
    merged: bool = False

    def pair(self, along, across):
        return (across, along) if self.turned else (along, across)

    def move(self, k, window, tile, start):
        corner, shape = self.pair(start, 0), self.pair(self.run, self.width)
        part = k.tile(shape, self.element) if self.copied else k.subview(tile, corner, shape)
        if self.kind == "load":
            k.op("tload", [window], part)
            if self.copied:
                k.op("tinsert", [part, *map(k.index, corner)], tile)
            return
        if self.copied:
            k.op("textract", [tile, *map(k.index, corner)], part)
        k.op("tstore", [part], window, self.attribute)

    @property
    def attribute(self):
        return "atomic = #pto.atomic<add>" * (self.kind == "add")

    def move_all(self, k, window, tile, places):
        if self.merged:
            whole, table = window(0, self.count * self.run), k.load(places[None], I32)
            options = [f"axis = {int(self.turned)}, run = {self.run}", self.attribute]
            options = ", ".join(filter(None, options))
            if self.kind == "load":
                return k.op("mgather", [whole, table], tile, options)
            return k.op("mscatter", [tile, table], whole, options)
        table = k.load(places[None], I32) if self.from_tile else k.pointer(I32.encode(places), I32)
        length = k.argument(self.count * self.run - self.trimmed)

        def move_one(i):
            text = f"pto.load_scalar {table}[{i}] : {table.type} -> i32"
            if self.from_tile:
                text = f"pto.tgetval ins({table}, {i} : {table.type}, index) outs : i32"
            place = k.define(f"arith.index_cast {k.define(text, 'i32')} : i32 to index", "index")
            start, size = k.arith("muli", i, self.run), self.run
            if self.trimmed:
                left = k.arith("subi", length, start)
                size = k.arith("maxsi", k.arith("minsi", left, self.run), 0)
            guard = f"scf.if {k.compare('eq', k.arith('andi', place, 1), 0)}"
            with k.region(guard) if self.guarded else nullcontext():
                self.move(k, window(place, size), tile, start)

        repeat(k, self.count, self.written_out, move_one)

    def check(self, device, rng, *flags):
        """Places repeat, and some lie outside the matrix. Returns the modelled cycles."""
        k, element, rows = Kernel(), self.element, self.count * self.run
        k.noalias, pitch = self.noalias, self.width + self.gap
        places = rng.integers(-2, rows + 2, self.count)
        if self.merged and self.kind == "store":
            places = rng.permutation(self.count) * self.run
        memory = rng.integers(-3, 4, rows * pitch + self.width)
        values = rng.integers(-3, 4, (rows, self.width)) * (self.kind != "load")
        pointer = k.pointer(element.encode(memory), element)
        tile = k.tile(self.pair(rows, self.width), element)
        if self.kind == "load":
            k.op("texpands", [k.constant(0, element.scalar)], tile)
        else:
            k.fill(tile, np.ascontiguousarray(values.T) if self.turned else values)

        def window(place, size):
            view = tile.shape, self.pair(pitch, 1)
            return k.window(
                pointer, element, *view, self.pair(place, 0), self.pair(size, self.width)
            )

        self.move_all(k, window, tile, places)
        for row in range(rows - self.trimmed):
            place = places[row // self.run]
            line = place + row % self.run
            if 0 <= line < rows and not (self.guarded and place % 2):
                stored = memory[line * pitch :][: self.width]
                if self.kind == "load":
                    values[row] = stored
                else:
                    stored[:] = values[row] + stored * (self.kind == "add")
        if self.kind == "load":
            k.expect(tile, values.T if self.turned else values, str(self))
        else:
            k.checks.append((0, element, memory, str(self), {}))
        return count_cycles(k, device, *flags)


def random_moves(rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    kind, run = pick("load", "store", "store", "add"), pick(1, 1, 1, 2, 4)
    return Moves(
        kind,
        count=pick(2, 4, 5, 16, 24),
        run=run,
        width=pick(8, 24, 64),
        element=pick(F32, BF16, I32, *[I8] * (kind != "add")),
        trimmed=pick(0, 0, 1, run + 1),
        gap=pick(0, 0, 3, *[-5] * (run == 1)),
        noalias=pick(True, True, False),
        **{
            name: pick(False, False, True)
            for name in ["written_out", "copied", "from_tile", "guarded", "turned"]
        },
    )


def test_any_spelling_is_right(device, rng):
    for _ in range(40):
        random_moves(rng).check(device, rng, f"--waves={rng.choice([1, 2, 4])}")


def test_no_spelling_is_much_slower(device, rng):
    """Than `mgather` or `mscatter`. Stores also have to find the last of equal places."""
    for kind, ceiling in [("load", 1.1), ("add", 1.1), ("store", 1.25)]:
        merged = Moves(kind, merged=True).check(device, rng)
        for changes in [{}, {"copied": True}, {"from_tile": True}, {"guarded": True}]:
            assert Moves(kind, **changes).check(device, rng) <= ceiling * merged, (kind, changes)
        assert Moves(kind, written_out=True).check(device, rng) <= 1.25 * ceiling * merged, kind


def test_stores_merge_without_a_promise(device, rng):
    """Indices that are written out are then waited for one by one."""
    for kind in ["add", "store"]:
        for written_out, ceiling in [(False, 1.3), (True, 2)]:
            marked, unmarked = (
                Moves(kind, written_out=written_out, noalias=noalias).check(device, rng)
                for noalias in (True, False)
            )
            assert unmarked <= ceiling * marked, (kind, written_out, unmarked / marked)


def test_a_store_may_change_a_later_place(device, rng):
    """Through the table's own argument, or through another."""
    for written_out, noalias in [(False, True), (True, True), (False, False), (True, False)]:
        k, count = Kernel(), 8
        k.noalias = noalias
        table = np.array([1] + [0] * (count - 1))
        pointer, following = k.pointer(I32.encode(table), I32), np.arange(count)[:, None] + 2
        target = pointer if noalias else k.argument("same:0", pointer.type)
        tile = k.load(following, I32)

        def move_one(i):
            place = k.define(f"pto.load_scalar {pointer}[{i}] : {pointer.type} -> i32", "i32")
            place = k.define(f"arith.index_cast {place} : i32 to index", "index")
            window = k.window(target, I32, (count, 1), None, (place, 0), (1, 1))
            k.op("tstore", [k.subview(tile, (i, 0), (1, 1))], window)

        repeat(k, count, written_out, move_one)
        k.checks.append((0, I32, np.arange(count) + 1, "the chain", {}))
        k.check(device)


main(globals())
