"""Builds products over a part of K, as the blocks of a split take it."""

from dataclasses import dataclass

import numpy as np
from formats import E8M0, F4, F32
from kernel import Kernel, Spec, Value


@dataclass
class PartialProduct(Spec):
    """One tile of A * B, over the steps that start in `range(start, end, stride)`."""

    element: object = F4
    tile: tuple = (64, 128, 256)
    depth: int = 4096
    start: int = 0
    end: int = 4096
    # A step, if it is 0.
    stride: int = 0
    # Those of "start", "end" and "stride" that are compiled in.
    known: tuple = ("stride",)
    # The op that finds the place of a step's scales.
    division: str = "divui"
    # If set, valid shapes stop here, or at the loop's own end if it is "end".
    limit: object = None
    # Whether the loop counts its trips from zero.
    counts_trips: bool = False
    # The columns are shared among so many products, of the same A.
    products: int = 1
    # Whether K runs down the rows of the matrices.
    is_tall: bool = False

    def build(self, rng):
        return Builder(self, rng).k


def take(matrix, first, count):
    """Columns of a matrix, with zeros for those that it does not have."""
    columns = np.arange(first, first + count)
    exists = (columns >= 0) & (columns < matrix.shape[1])
    return matrix[:, columns * exists] * exists


class Builder:
    def __init__(self, product, rng):
        self.product, self.k = product, Kernel()
        k, (m, n, step) = self.k, product.tile
        self.stride, self.is_scaled = product.stride or step, product.element.bits == 4
        factors = [self.add_factor(rng, rows) for rows in (m, n)]
        self.depth = self.number(product.depth)
        bounds = dict(start=product.start, end=product.end, stride=self.stride)
        start, end, stride = (
            k.index(value) if name in product.known else self.number(value)
            for name, value in bounds.items()
        )
        width = n // product.products
        sums = [
            k.op("texpands", [k.constant(0, "f32")], k.tile((m, width), F32, "acc"))
            for _ in range(product.products)
        ]
        trips = k.arith("ceildivsi", k.arith("subi", end, start), stride)
        with k.loop(*([trips] if product.counts_trips else [end, start, stride])) as at:
            if product.counts_trips:
                at = k.arith("addi", k.arith("muli", at, stride), start)
            valid = step
            if product.limit is not None:
                limit = end if product.limit == "end" else self.number(product.limit)
                valid = k.arith("minsi", k.arith("subi", limit, at), step)
                valid = valid if product.limit == "end" else k.arith("maxsi", valid, 0)
            left = self.load(factors[0], 0, (0, m), at, valid)
            for number, total in enumerate(sums):
                right = self.load(factors[1], 1, (number * width, width), at, valid)
                k.op("tmatmul" + ".mx" * self.is_scaled + ".acc", [total, *left, *right], total)

        expected = np.zeros((m, n))
        for at in range(product.start, product.end, self.stride):
            a, b = (self.find_step(factor, at) for factor in factors)
            expected += a @ b.T
        for total, part in zip(sums, np.hsplit(expected, product.products)):
            k.expect(total, part)

    def number(self, value):
        argument = self.k.argument(value, "i32")
        return self.k.define(f"arith.index_cast {argument} : i32 to index", "index")

    def add_factor(self, rng, rows):
        """The values and the pointer of the data, and of any scales."""
        shape, element = (rows, self.product.depth), self.product.element
        parts = [(element, rng.integers(-2, 3, shape))]
        if self.is_scaled:
            parts.append((E8M0, 2.0 ** rng.integers(-1, 2, (rows, shape[1] // 32))))
        turn = np.transpose if self.product.is_tall else np.asarray
        return [(values, self.k.pointer(e.encode(turn(values)), e)) for e, values in parts]

    def divide(self, value):
        division = self.product.division
        return self.k.arith(division, value, 5 if division.startswith("shr") else 32)

    def load(self, factor, side, rows, at, valid):
        k, (first, count), step = self.k, rows, self.product.tile[2]
        parts = [(self.product.element, ["left", "right"][side], self.depth, at, step, valid)]
        if self.is_scaled:
            groups = self.divide(k.arith("addi", valid, 31)) if isinstance(valid, Value) else 0
            place = self.divide(self.depth), self.divide(at), step // 32, groups or step // 32
            parts.append((E8M0, "scaling", *place))
        tiles, turn = [], [1, -1][side]
        for (values, pointer), (element, space, length, start, size, used) in zip(factor, parts):
            strides = (1, len(values)) if self.product.is_tall else (length, 1)
            place = (len(values), length), strides, (first, start), (count, used)
            window = k.window(pointer, element, *(pair[::turn] for pair in place))
            extents = (count, used)[::turn] if isinstance(used, Value) else None
            tile = k.tile((count, size)[::turn], element, space, extents)
            tiles.append(k.op("tload", [window], tile))
        return tiles

    def find_step(self, factor, at):
        product, step = self.product, self.product.tile[2]
        limit = {None: at + step, "end": product.end}.get(product.limit, product.limit)
        values = take(factor[0][0], at, step) * (at + np.arange(step) < limit)
        if not self.is_scaled:
            return values
        first = int(at / 32) if product.division == "divsi" else at // 32
        if at < 0 and product.division in ["divui", "shrui"]:
            first = 1 << 59
        # A missing scale is 2^-127, and the other factor misses its own too.
        return values * np.repeat(take(factor[1][0], first, step // 32), 32, 1)
