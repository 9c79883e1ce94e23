"""Builds GEMM kernels of any shape, type and loop form, on data whose sums are exact."""

from dataclasses import dataclass, replace

import numpy as np
from formats import BF16, E8M0, F4, F32, I32
from kernel import Kernel, Value, names, types, untouched


def mxfp4_operand(rng, rows, k):
    """The data, the scales and their product, whose sums f32 holds exactly."""
    data = rng.integers(0, 256, (rows, k // 2), dtype=np.uint8)
    scales = rng.integers(126, 129, (rows, k // 32), dtype=np.uint8)
    return data, scales, F4.decode(data) * np.repeat(E8M0.decode(scales), 32, axis=1)


@dataclass
class Gemm:
    """C[m, n] = epilogue(A[m, k] * B[k, n]), one `tile` of (m, n, k) at a time."""

    shape: tuple = (128, 128, 128)
    tile: tuple = (128, 128, 64)
    a: object = BF16
    b: object = BF16
    c: object = BF16
    scaled: bool = False
    # Those of "abc" that are stored column by column.
    transposed: str = "b"
    # Elements between the end of one row and the start of the next.
    gap: int = 0
    # Whether the compiler knows the shape and pitches.
    static: bool = False
    # Whether each window is a view of its own, whose place is added to the pointer.
    by_pointer: bool = False
    # Those of "ab" whose rows of C are gathered, and how many an index picks. Some are missing.
    gathered: str = ""
    run: int = 1
    bias: bool = False
    # Steps of `Builder.epilogue_*`.
    epilogue: tuple = ()
    # The name of a `Builder.loop_*`.
    loop: str = "plain"
    # For `loop_slices`.
    slices: int = 2
    # If not 0, this many blocks share all the tiles.
    persistent: int = 0
    noalias: bool = False
    chip: str = "gfx950"
    waves: int = 0
    mfma: int = 0

    def with_(self, **changes):
        return replace(self, **changes)

    @property
    def flags(self):
        chosen = {"chip": self.chip, "waves": self.waves, "mfma": self.mfma}
        return [f"--{key}={value}" for key, value in chosen.items() if value]

    @property
    def grid(self):
        return self.persistent or -(-self.shape[0] // self.tile[0]) * -(
            -self.shape[1] // self.tile[1]
        )

    @property
    def output_bytes(self):
        return self.shape[0] * self.shape[1] * self.c.bits // 8

    def build(self, rng):
        return Builder(self, rng).k

    def check(self, device, rng, *flags, **options):
        try:
            return self.build(rng).check(device, *self.flags, *flags, grid=self.grid, **options)
        except AssertionError as error:
            raise AssertionError(f"{self}\n{error}") from None


class Matrix:
    """A strided matrix in GM."""

    def __init__(self, builder, shape, element, transposed=False):
        self.k, self.element, self.transposed = builder.k, element, transposed
        self.by_pointer = builder.gemm.by_pointer
        self.lines, self.length = shape[::-1] if transposed else shape
        self.pitch = self.length + builder.gemm.gap
        self.pitch += self.pitch % 2 if element is F4 else 0
        self.shape = [builder.number(n) for n in shape]
        self.strides = [builder.number(self.pitch), 1][:: -1 if transposed else 1]

    def lay_out(self, values, background):
        background[: self.lines, : self.length] = values.T if self.transposed else values
        return background

    def hold(self, values):
        """Gaps hold NaN or a large number, and the array ends with the last element."""
        filler = np.nan if self.element.is_float and self.element is not F4 else 99
        padded = self.lay_out(values, np.full((self.lines, self.pitch), filler, float))
        storage = self.element.encode(padded).reshape(-1)
        unused = (self.pitch - self.length) * self.element.bits // 8 // storage.itemsize
        self.pointer = self.k.pointer(storage[: len(storage) - unused], self.element)
        return self

    def expect(self, values):
        """Gaps, and one more line at the end, must stay untouched."""
        guarded = untouched((self.lines + 1, self.pitch), self.element)
        self.k.output(self.lay_out(values, guarded), self.element, "C", pointer=self.pointer)

    def window(self, offsets, sizes):
        k, pointer, shape = self.k, self.pointer, self.shape
        if self.by_pointer:
            start = k.arith("addi", *(k.arith("muli", *x) for x in zip(offsets, self.strides)))
            pointer = k.define(f"pto.addptr {pointer}, {start} : {pointer.type}", pointer.type)
            shape = [
                k.arith("maxsi", k.arith("minsi", k.arith("subi", whole, at), size), 0)
                for whole, at, size in zip(shape, offsets, sizes)
            ]
            offsets = None
        return k.window(pointer, self.element, shape, self.strides, offsets, sizes)


@dataclass
class Operand:
    matrix: Matrix
    shape: tuple
    space: str
    # 0 for A and its scales, 1 for B and its scales.
    side: int


class Builder:
    def __init__(self, gemm, rng):
        self.gemm, self.rng, self.k = gemm, rng, Kernel()
        k, (m, n, depth), (tile_m, tile_n, tile_k) = self.k, gemm.shape, gemm.tile
        k.noalias = gemm.noalias
        self.total = F32 if gemm.a.is_float else I32
        self.operands, self.bias, self.tables, self.indices = [], None, {}, {}
        a = self.pick(0, self.add_factor(0, gemm.a, (m, depth)))
        self.expected = a @ self.pick(1, self.add_factor(1, gemm.b, (depth, n)).T).T
        self.output = Matrix(self, (m, n), gemm.c, "c" in gemm.transposed)
        self.output.pointer = k.argument(None, f"!pto.ptr<{gemm.c}>")
        self.depth = self.operands[0].matrix.shape[1]
        self.steps = k.arith("ceildivsi", self.depth, tile_k)

        across = k.arith("ceildivui", self.output.shape[1], tile_n)
        block = k.launch_id("get_block_idx")
        if gemm.persistent:
            tiles = k.arith("muli", across, k.arith("ceildivui", self.output.shape[0], tile_m))
            with k.loop(tiles, block, k.launch_id("get_block_num")) as tile:
                self.compute_tile(tile, across)
        else:
            self.compute_tile(block, across)
        self.output.expect(gemm.c.round(self.expected))

    def number(self, value):
        if self.gemm.static:
            return self.k.index(value)
        return self.k.define(
            f"arith.index_cast {self.k.argument(value, 'i32')} : i32 to index", "index"
        )

    def add_factor(self, side, element, shape):
        gemm, rng = self.gemm, self.rng
        values = (
            F4.values[rng.integers(0, 16, shape)] if gemm.scaled else rng.integers(-4, 5, shape)
        )
        matrix = Matrix(self, shape, element, "ab"[side] in gemm.transposed).hold(values)
        tile = [(gemm.tile[0], gemm.tile[2]), (gemm.tile[2], gemm.tile[1])][side]
        self.operands.append(Operand(matrix, tile, ["left", "right"][side], side))
        if not gemm.scaled:
            return values

        def groups(extents):
            return tuple(-(-n // 32) if dim != side else n for dim, n in enumerate(extents))

        scales = 2.0 ** rng.integers(-1, 2, groups(shape))
        matrix = Matrix(self, scales.shape, E8M0, matrix.transposed).hold(scales)
        self.operands.append(Operand(matrix, groups(tile), "scaling", side))
        return values * np.repeat(scales, 32, 1 - side)[: shape[0], : shape[1]]

    def pick(self, side, rows):
        if "ab"[side] not in self.gemm.gathered:
            return rows
        run, count = self.gemm.run, -(-len(rows) // self.gemm.run)
        indices = self.rng.permutation(count)
        # Just outside, and so far that an offset of 32 bits would wrap around.
        for outside in [-1, count, 1 << 30, -(1 << 31)][: count // 8]:
            indices[self.rng.integers(count)] = outside
        self.tables[side] = Matrix(self, (1, count), I32).hold(indices[None])
        places = (np.repeat(indices * run, run) + np.arange(count * run) % run)[: len(rows)]
        exists = (places >= 0) & (places < len(rows))
        return rows[places * exists] * exists[:, None]

    def load_input(self, shape, tile, offsets, space="vec"):
        """A tile of a new random matrix, and the matrix's values."""
        values = self.rng.integers(-3, 4, shape)
        transposed = "c" in self.gemm.transposed and min(tile) > 1
        window = Matrix(self, shape, self.total, transposed).hold(values).window(offsets, tile)
        return self.k.op("tload", [window], self.k.tile(tile, self.total, space)), values

    def load_row(self, space="vec"):
        return self.load_input(
            (1, self.gemm.shape[1]), (1, self.gemm.tile[1]), (0, self.origin[1]), space
        )

    def compute_tile(self, index, across):
        k, gemm = self.k, self.gemm
        position = k.arith("divui", index, across), k.arith("remui", index, across)
        self.origin = [k.arith("muli", at, extent) for at, extent in zip(position, gemm.tile)]
        for side, table in self.tables.items():
            shape = 1, gemm.tile[side] // gemm.run
            window = table.window((0, k.arith("divui", self.origin[side], gemm.run)), shape)
            self.indices[side] = k.op("tload", [window], k.tile(shape, I32))
        if gemm.bias:
            self.bias, values = self.load_row("bias")
            self.expected = self.expected + values
        result = self.acc = k.tile(gemm.tile[:2], self.total, "acc")
        getattr(self, f"loop_{gemm.loop}")()
        if gemm.epilogue:
            result = k.op("tmov", [self.acc], k.tile(gemm.tile[:2], self.total))
            for step in gemm.epilogue:
                self.expected = getattr(self, f"epilogue_{step}")(result)
            result = k.op("tcvt", [result], k.tile(gemm.tile[:2], gemm.c))
        k.op("tstore", [result], self.output.window(self.origin, gemm.tile[:2]))

    # Each step of an epilogue updates the tile, and returns what the whole output becomes.

    def epilogue_relu(self, tile):
        self.k.op("trelu", [tile], tile)
        return np.maximum(self.expected, 0)

    def epilogue_scale(self, tile):
        self.k.op("tmuls", [tile, self.k.argument(3, self.total.scalar)], tile)
        return self.expected * 3

    def epilogue_add_row(self, tile):
        row, values = self.load_row()
        self.k.op("tcolexpandadd", [tile, row], tile)
        return self.expected + values

    def epilogue_scale_rows(self, tile):
        shape = (self.gemm.shape[0], 1)
        column, values = self.load_input(shape, (tile.shape[0], 1), (self.origin[0], 0))
        self.k.op("trowexpandmul", [tile, column], tile)
        return self.expected * values

    def epilogue_residual(self, tile):
        residual, values = self.load_input(self.gemm.shape[:2], tile.shape, self.origin)
        self.k.op("tadd", [tile, residual], tile)
        return self.expected + values

    # The parts of a loop over K.

    def stage(self):
        """A mat tile for each operand."""
        return [self.k.tile(o.shape, o.matrix.element, "mat") for o in self.operands]

    def fetch(self, operand, offsets, sizes, tile):
        side = operand.side
        if side not in self.indices:
            return self.k.op("tload", [operand.matrix.window(offsets, sizes)], tile)
        offsets[side] = 0
        sources = [operand.matrix.window(offsets, sizes), self.indices[side]]
        return self.k.op("mgather", sources, tile, f"axis = {side}, run = {self.gemm.run}")

    def load(self, step, tiles):
        for operand, tile in zip(self.operands, tiles):
            offsets = list(self.origin)
            offsets[1 - operand.side] = self.k.arith("muli", step, operand.shape[1 - operand.side])
            self.fetch(operand, offsets, operand.shape, tile)
        return tiles

    def registers(self):
        return [self.k.tile(o.shape, o.matrix.element, o.space) for o in self.operands]

    def move(self, tiles):
        return [
            self.k.op("tmov", [mat], register) for mat, register in zip(tiles, self.registers())
        ]

    def product(self, factors, is_first):
        op = "tmatmul.mx" if self.gemm.scaled else "tmatmul"
        if not is_first:
            self.k.op(op + ".acc", [self.acc, *factors], self.acc)
        elif self.gemm.bias:
            self.k.op(op + ".bias", [*factors, self.bias], self.acc)
        else:
            self.k.op(op, factors, self.acc)

    def multiply(self, step, factors):
        with self.k.region(f"scf.if {self.k.compare('eq', step, 0)}"):
            self.product(factors, is_first=True)
        with self.k.region("else"):
            self.product(factors, is_first=False)

    def if_exists(self, step):
        return self.k.region(f"scf.if {self.k.compare('slt', step, self.steps)}")

    def prefetch(self, step, tiles):
        with self.if_exists(step):
            self.load(step, tiles)

    # The ways in which people write that loop.

    def loop_plain(self):
        tiles = self.stage()
        with self.k.loop(self.steps) as step:
            self.multiply(step, self.move(self.load(step, tiles)))

    def loop_direct(self):
        with self.k.loop(self.steps) as step:
            self.multiply(step, self.load(step, self.registers()))

    def loop_peeled(self):
        self.product(self.move(self.load(0, self.stage())), is_first=True)
        with self.k.loop(self.steps, start=1) as step:
            self.product(self.move(self.load(step, self.stage())), is_first=False)

    def plain_step(self, step):
        self.multiply(step, self.move(self.load(step, self.stage())))

    def loop_unsigned(self):
        k, step = self.k, Value("%step", "index")
        with k.region(f"scf.for unsigned {step} = {k.index(0)} to {self.steps} step {k.index(1)}"):
            self.plain_step(step)

    def loop_while(self):
        k, step = self.k, Value("%step", "index")
        with k.region(f"scf.while (%at = {k.index(0)}) : (index) -> index"):
            k.emit(
                f"scf.condition({k.compare('slt', Value('%at', 'index'), self.steps)}) %at : index"
            )
        with k.region("do"):
            k.emit(f"^bb0({step}: index):")
            self.plain_step(step)
            k.emit(f"scf.yield {k.arith('addi', step, 1)} : index")

    def loop_narrow(self):
        """It counts along K in i32."""
        k = self.k
        end = k.define(f"arith.index_cast {self.depth} : index to i32", "i32")
        zero, stride = k.constant(0, "i32"), k.constant(self.gemm.tile[2], "i32")
        with k.region(f"scf.for %at = {zero} to {end} step {stride} : i32"):
            step = k.define(f"arith.divsi %at, {stride} : i32", "i32")
            self.plain_step(k.define(f"arith.index_cast {step} : i32 to index", "index"))

    def loop_carried(self):
        """It carries its offset along K, and whether this is the first trip."""
        k, at, stride = self.k, Value("%at", "index"), self.gemm.tile[2]
        yes, no = (k.define(f"arith.constant {word}", "i1") for word in ["true", "false"])
        with k.region(
            f"scf.for %step = {k.index(0)} to {self.steps} step {k.index(1)} "
            f"iter_args({at} = {k.index(0)}, %is_first = {yes}) -> (index, i1)"
        ):
            factors = self.move(self.load(k.arith("divui", at, stride), self.stage()))
            for header, is_first in [("scf.if %is_first", True), ("else", False)]:
                with k.region(header):
                    self.product(factors, is_first)
            k.emit(f"scf.yield {k.arith('addi', at, stride)}, {no} : index, i1")

    def loop_call(self):
        k, tiles = self.k, self.stage()
        matrices = [o.matrix for o in self.operands]
        numbers = [n for m in matrices for n in m.shape + m.strides if isinstance(n, Value)]
        shared = [*tiles, self.acc, *self.origin, *numbers, *(m.pointer for m in matrices)]
        shared += self.indices.values()
        with k.loop(self.steps) as step, k.call([step, *shared, *[self.bias] * self.gemm.bias]):
            self.multiply(step, self.move(self.load(step, tiles)))

    def loop_guarded(self):
        """It has room for more steps than there are."""
        with self.k.loop(self.k.arith("addi", self.steps, 3)) as step, self.if_exists(step):
            self.plain_step(step)

    def loop_halves(self):
        """Two steps a trip, each with tiles of its own. The last may lie beyond K."""
        with self.k.loop(self.steps, step=2) as step:
            self.plain_step(step)
            following = self.load(self.k.arith("addi", step, 1), self.stage())
            self.product(self.move(following), is_first=False)

    def loop_slices(self):
        """An inner loop multiplies each step in slices, unless that would split a scale."""
        k, tiles, count = self.k, self.stage(), self.gemm.slices
        if self.gemm.scaled and self.gemm.tile[2] % (128 * count):
            count = 1
        with k.loop(self.steps) as step:
            self.load(step, tiles)
            with k.loop(count) as half:
                factors = []
                for operand, tile in zip(self.operands, tiles):
                    shape, corner, dim = list(operand.shape), [0, 0], 1 - operand.side
                    shape[dim] //= count
                    corner[dim] = k.arith("muli", half, shape[dim])
                    factor = k.tile(shape, operand.matrix.element, operand.space)
                    factors.append(k.op("textract", [tile, *map(k.index, corner)], factor))
                self.multiply(k.arith("addi", k.arith("muli", step, count), half), factors)

    def in_order(self, reorder):
        with self.k.loop(self.steps) as trip:
            self.multiply(trip, self.move(self.load(reorder(trip), self.stage())))

    def count_down(self, trip):
        return self.k.arith("subi", self.k.arith("subi", self.steps, 1), trip)

    def loop_backward(self):
        self.in_order(self.count_down)

    def loop_staggered(self):
        """Each block starts at another step, and goes round."""
        k = self.k
        start = k.arith("addi", k.launch_id("get_block_idx"), 3)
        self.in_order(lambda trip: k.arith("remsi", k.arith("addi", trip, start), self.steps))

    def loop_serpentine(self):
        """Every other block goes backward."""
        k = self.k
        is_even = k.compare("eq", k.arith("andi", k.launch_id("get_block_idx"), 1), 0)
        self.in_order(
            lambda trip: k.define(
                f"arith.select {is_even}, {self.count_down(trip)}, {trip} : index", "index"
            )
        )

    def loop_parity(self):
        k, even, odd = self.k, self.load(0, self.stage()), self.stage()
        with k.loop(self.steps) as step:
            is_even = k.compare("eq", k.arith("remsi", step, 2), 0)
            for header, now, later in [(f"scf.if {is_even}", even, odd), ("else", odd, even)]:
                with k.region(header):
                    self.prefetch(k.arith("addi", step, 1), later)
                    self.multiply(step, self.move(now))

    def loop_alternating(self):
        """Two buffers and no load ahead: on Ascend, the pipes do the overlapping."""
        k, even, odd = self.k, self.stage(), self.stage()
        with k.loop(self.steps) as step:
            is_even = k.compare("eq", k.arith("remsi", step, 2), 0)
            for header, stage in [(f"scf.if {is_even}", even), ("else", odd)]:
                with k.region(header):
                    self.multiply(step, self.move(self.load(step, stage)))

    def loop_without_else(self):
        """As `loop_parity`, but the second branch tests the opposite of the first."""
        k, even, odd = self.k, self.load(0, self.stage()), self.stage()
        with k.loop(self.steps) as step:
            for parity, now, later in [(0, even, odd), (1, odd, even)]:
                with k.region(f"scf.if {k.compare('eq', k.arith('remsi', step, 2), parity)}"):
                    self.prefetch(k.arith("addi", step, 1), later)
                    self.multiply(step, self.move(now))

    def loop_unrolled(self):
        k, even, odd = self.k, self.load(0, self.stage()), self.stage()
        with k.loop(self.steps, step=2) as step:
            following = k.arith("addi", step, 1)
            self.prefetch(following, odd)
            self.multiply(step, self.move(even))
            with self.if_exists(following):
                self.prefetch(k.arith("addi", step, 2), even)
                self.product(self.move(odd), is_first=False)

    def loop_ring(self, count=2):
        k = self.k
        rings = [k.ring(tile, count) for tile in self.stage()]

        def slots(step):
            return [ring(k.arith("remui", step, count)) for ring in rings]

        for step in range(count - 1):
            self.prefetch(step, slots(step))
        with k.loop(self.steps) as step:
            ahead = k.arith("addi", step, count - 1)
            self.prefetch(ahead, slots(ahead))
            self.multiply(step, self.move(slots(step)))

    def loop_triple(self):
        self.loop_ring(3)

    def loop_toggle(self):
        """The loop carries the tiles, and exchanges them."""
        k, tiles = self.k, self.load(0, self.stage()) + self.stage()
        carried = [replace(tile, name=f"%carried{i}") for i, tile in enumerate(tiles)]
        now, later = carried[: len(tiles) // 2], carried[len(tiles) // 2 :]
        inits = ", ".join(f"{inside} = {outside}" for inside, outside in zip(carried, tiles))
        step = replace(self.steps, name="%step")
        with k.region(
            f"scf.for {step} = {k.index(0)} to {self.steps} step {k.index(1)} "
            f"iter_args({inits}) -> ({types(tiles)})"
        ):
            self.prefetch(k.arith("addi", step, 1), later)
            self.multiply(step, self.move(now))
            k.emit(f"scf.yield {names(later + now)} : {types(tiles)}")

    def loop_tails(self):
        """Valid shapes, and not the views, keep the loads inside the matrices."""
        k = self.k
        with k.loop(self.steps) as step:
            factors = []
            for operand in self.operands:
                matrix, offsets = operand.matrix, list(self.origin)
                offsets[1 - operand.side] = k.arith("muli", step, operand.shape[1 - operand.side])
                valid = [
                    k.arith("minsi", k.arith("subi", whole, start), extent)
                    for whole, start, extent in zip(matrix.shape, offsets, operand.shape)
                ]
                mat, register = (
                    k.tile(operand.shape, matrix.element, space, valid)
                    for space in ["mat", operand.space]
                )
                self.fetch(operand, offsets, valid, mat)
                factors.append(k.op("tmov", [mat], register))
            self.multiply(step, factors)


LOOPS = [name.removeprefix("loop_") for name in vars(Builder) if name.startswith("loop_")]
EPILOGUES = [
    name.removeprefix("epilogue_") for name in vars(Builder) if name.startswith("epilogue_")
]
