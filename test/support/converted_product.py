"""Builds products whose factors are converted, scaled or shifted in the loop."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from formats import F16, F32
from kernel import Kernel, Spec, Value


@dataclass(frozen=True)
class Factor:
    """How the rows of A, or the columns of B, get to the product."""

    stored: object = F16
    # Names of `Builder.apply_*`, and the type that they work in.
    ops: tuple = ()
    work: object = F16
    # Whether it passes through a `mat` tile after that.
    via_mat: bool = True
    # Whether K runs down the rows of its matrix.
    is_tall: bool = False


@dataclass(frozen=True)
class ConvertedProduct(Spec):
    """One tile of A * B. All values are small integers, so that each op is exact."""

    a: Factor = Factor()
    b: Factor = Factor()
    element: object = F16
    tile: tuple = (64, 128, 128)
    depth: int = 3072
    start: int = 0
    # If set, the loop ends here, and not with the matrices.
    end: int = 0
    # The rows of A, if there are fewer than the tile has.
    rows: int = 0
    # Those of "mk" along which valid shapes stop with the matrices.
    valid: str = ""
    # Each step is multiplied in so many slices, by an inner loop or written out.
    slices: int = 1
    loops_over_slices: bool = False
    # The columns are shared among so many products, of the same A.
    products: int = 1
    # Whether the loop also adds up the rows of A, as it is before its last conversion.
    sums_rows: bool = False

    def build(self, rng):
        return Builder(self, rng).k


class Side:
    """A factor on its way. Its `values` and all shapes here have K last, as those of A."""

    def __init__(self, builder, factor, extent, count, is_b):
        self.builder, self.k, self.factor, self.is_b = builder, builder.k, factor, is_b
        self.extent, self.count = extent, count
        self.size = self.k.argument(count)
        self.valid = extent
        if "m" in builder.spec.valid and not is_b:
            self.valid = self.k.arith("minsi", self.size, extent)
        # What the ops have loaded before the loop.
        self.fixed = {}
        for name in factor.ops:
            if name == "rows":
                numbers = builder.rng.integers(1, 3, (count, 1))
                self.fixed[name] = self.load(numbers, factor.work, 0, 1, 1), numbers

    def turn(self, pair):
        return tuple(pair)[:: -1 if self.is_b else 1]

    def tile(self, element, space="vec", length=None, valid=None, rows=None):
        shape = (rows or self.extent, length or self.builder.step)
        valid = (rows or self.valid, valid or length or self.builder.left)
        is_cut = any(isinstance(extent, Value) for extent in valid)
        return self.k.tile(self.turn(shape), element, space, self.turn(valid) if is_cut else None)

    def load(self, numbers, element, at, length, valid, is_tall=False, space="vec", rows=None):
        pointer = self.k.pointer(element.encode(numbers.T if is_tall else numbers), element)
        size, width = rows or self.size, self.k.argument(numbers.shape[1])
        parts = (size, width), (1, size) if is_tall else (width, 1), (0, at)
        sizes = self.turn((rows or self.valid, valid))
        window = self.k.window(pointer, element, *map(self.turn, parts), sizes)
        return self.k.op("tload", [window], self.tile(element, space, length, valid, rows))

    def load_step(self, element, low, high, rows=None, **options):
        builder = self.builder
        numbers = builder.rng.integers(low, high, (rows or self.count, builder.spec.depth))
        place = builder.at, builder.step, builder.left
        return self.load(numbers, element, *place, rows=rows, **options), builder.pad(numbers)

    def expand(self, op, x, vector, is_along_k):
        self.k.op(f"t{'col' if is_along_k != self.is_b else 'row'}expand{op}", [x, vector], x)

    def apply_offset(self, x, values):
        self.k.op("tadds", [x, self.k.constant(1, str(x.element))], x)
        return values + 1

    def apply_rows(self, x, values):
        scales, numbers = self.fixed["rows"]
        self.expand("mul", x, scales, is_along_k=False)
        return values * numbers

    def apply_groups(self, x, values, op="mul"):
        """Each step has a number for each row."""
        builder, step = self.builder, self.builder.step
        numbers = builder.rng.integers(1, 3, (self.count, values.shape[1] // step))
        group = self.k.arith("divui", builder.at, step)
        self.expand(op, x, self.load(numbers, x.element, group, 1, 1, True), is_along_k=False)
        numbers = np.repeat(numbers, step, axis=1)
        return values * numbers if op == "mul" else values - numbers

    def apply_zero_points(self, x, values):
        return self.apply_groups(x, values, "sub")

    def apply_pairs(self, x, values):
        """A scale and a zero point for each step, which are loaded as one tile."""
        builder, step = self.builder, self.builder.step
        numbers = builder.rng.integers(1, 3, (self.count, values.shape[1] // step * 2))
        first = self.k.arith("muli", self.k.arith("divui", builder.at, step), 2)
        both = self.load(numbers, x.element, first, 2, 2, True)
        for column, op in enumerate(["mul", "sub"]):
            corner = self.turn((self.k.index(0), self.k.index(column)))
            part = self.k.op("textract", [both, *corner], self.tile(x.element, length=1))
            self.expand(op, x, part, is_along_k=False)
        scales, zeros = (np.repeat(numbers[:, column::2], step, axis=1) for column in (0, 1))
        return values * scales - zeros

    def apply_gains(self, x, values):
        gains, numbers = self.load_step(x.element, 1, 3, rows=1)
        self.expand("mul", x, gains, is_along_k=True)
        return values * numbers

    def apply_gate(self, x, values):
        gate, numbers = self.load_step(self.factor.stored, 0, 3, is_tall=self.factor.is_tall)
        self.k.op("tmul", [x, self.convert(gate, x.element)], x)
        return values * numbers

    def convert(self, x, element):
        return x if x.element is element else self.k.op("tcvt", [x], self.tile(element))

    def make(self):
        factor, element = self.factor, self.builder.spec.element
        adds_up = self.builder.spec.sums_rows and not self.is_b
        is_plain = factor.stored is element and not factor.ops and not adds_up
        space = "mat" if is_plain else "vec"
        x, self.values = self.load_step(factor.stored, -2, 3, is_tall=factor.is_tall, space=space)
        if factor.ops:
            x = self.convert(x, factor.work)
        for name in factor.ops:
            self.values = getattr(self, f"apply_{name}")(x, self.values)
        if adds_up:
            sums = self.k.op("trowsum", [self.convert(x, F32)], self.tile(F32, length=1))
            self.k.op("tadd", [self.builder.row_sums, sums], self.builder.row_sums)
        self.made = self.convert(x, element)
        if not is_plain and (factor.via_mat or self.builder.spec.slices > 1):
            self.made = self.k.op("tmov", [self.made], self.tile(element, "mat"))

    def take(self, first):
        spec, space = self.builder.spec, "right" if self.is_b else "left"
        if spec.slices == 1:
            return self.k.op("tmov", [self.made], self.tile(spec.element, space))
        corner = self.turn((self.k.index(0), self.k.index(first)))
        part = self.tile(spec.element, space, self.builder.step // spec.slices)
        return self.k.op("textract", [self.made, *corner], part)


class Builder:
    def __init__(self, spec, rng):
        assert spec.slices == 1 or "k" not in spec.valid
        self.spec, self.rng, self.k = spec, rng, Kernel()
        k, (rows, columns, self.step) = self.k, spec.tile
        end, columns = spec.end or spec.depth, columns // spec.products
        self.padded = -(-max(end, spec.depth) // self.step) * self.step
        a = Side(self, spec.a, rows, spec.rows or rows, is_b=False)
        bs = [Side(self, spec.b, columns, columns, is_b=True) for _ in range(spec.products)]
        zero = k.constant(0, "f32")
        totals = [k.op("texpands", [zero], a.tile(F32, "acc", columns)) for _ in bs]
        self.row_sums = k.op("texpands", [zero], a.tile(F32, length=1))
        with k.loop(k.argument(end), k.argument(spec.start), self.step) as self.at:
            self.left = self.step
            if "k" in spec.valid:
                rest = k.arith("subi", k.argument(min(end, spec.depth)), self.at)
                self.left = k.arith("minsi", k.arith("maxsi", rest, 0), self.step)
            for side in [a, *bs]:
                side.make()
            self.multiply(a, bs, totals)
        stop = min(end, spec.depth) if "k" in spec.valid else -(-end // self.step) * self.step
        used = np.s_[:, spec.start : stop]
        for b, total in zip(bs, totals):
            self.expect(a, total, a.values[used] @ b.values[used].T)
        if spec.sums_rows:
            self.expect(a, self.row_sums, a.values[used].sum(1, keepdims=True))

    def pad(self, numbers):
        return np.pad(numbers, [(0, 0), (0, self.padded - numbers.shape[1])])

    def multiply(self, a, bs, totals):
        length = self.step // self.spec.slices
        loops = self.spec.loops_over_slices and self.spec.slices > 1
        with self.k.loop(self.step, step=length) if loops else nullcontext() as counter:
            for first in [counter] if loops else range(0, self.step, length):
                left = a.take(first)
                for b, total in zip(bs, totals):
                    self.k.op("tmatmul.acc", [total, left, b.take(first)], total)

    def expect(self, a, tile, expected):
        shape, sizes = (a.size, tile.shape[1]), (a.valid, tile.shape[1])
        pointer = self.k.output(expected, F32)
        self.k.op("tstore", [tile], self.k.window(pointer, F32, shape, (shape[1], 1), None, sizes))
