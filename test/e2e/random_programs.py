# RUN: %python %s
"""The simulator and the emulator must agree on random tile programs.

Programs mix aliased views, valid shapes, loops, branches, in-place ops and vector code. They use
only what the dialect defines exactly, and read nothing unwritten, so any difference is a bug.
"""

import random
from dataclasses import replace

import harness
import numpy as np
import reference
from formats import BF16, F16, F32, I8, I16, I32, U8
from vector_kernel import VectorKernel, lanes

GM_SHAPE = (40, 150)
PATTERNS = {"P0101": 2, "P1010": 2, "P0010": 4, "P1000": 4}


class Generator:
    def __init__(self, seed):
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.k, self.counters, self.outputs = VectorKernel(), [], []
        self.element = self.pick([F32, F32, F16, BF16, I32, I16, I8])
        self.shape = self.pick([(16, 64), (32, 32), (8, 128), (16, 48), (64, 64), (4, 256)])
        self.gm = self.output(self.values(GM_SHAPE))

        placed = self.chance(0.4)
        self.roots = [self.make_root(placed) for _ in range(self.random.randint(2, 4))]
        self.statements(self.random.randint(4, 10))
        for root in self.roots:
            window = self.k.window(self.output(np.zeros(self.shape)), self.element, self.shape)
            self.k.op("tstore", [root], window)

    # Choices.

    def pick(self, options):
        return self.random.choice(list(options))

    def chance(self, probability):
        return self.random.random() < probability

    def values(self, shape):
        return self.rng.integers(-40, 41, shape) / (4 if self.element.is_float else 1)

    def output(self, values):
        self.outputs.append(len(self.k.arguments))
        return self.k.pointer(self.element.encode(values), self.element)

    def number(self, value):
        """An index that the compiler may or may not know."""
        return self.k.argument(value) if self.chance(0.3) else self.k.index(value)

    def offset(self, limit):
        """An index from 0 to `limit`, which may change from trip to trip."""
        if limit and self.counters and self.chance(0.3):
            step = self.pick([1, 8, limit])
            return self.k.arith(
                "remui", self.k.arith("muli", self.pick(self.counters), step), limit + 1
            )
        return self.number(self.pick([0, limit, self.random.randint(0, limit)]))

    def condition(self):
        value = self.pick([*self.counters, self.k.argument(self.random.randrange(2))])
        return self.k.compare("eq", self.k.arith("remui", value, 2), 0)

    def part_shape(self):
        return tuple(n // self.pick([1, 1, 2, 4]) for n in self.shape)

    # Tiles.

    def make_root(self, placed):
        row_bytes = self.shape[1] * self.element.bits // 8
        addr = row_bytes * self.shape[0] // 2 * self.random.randrange(6) if placed else None
        extra = "blayout=col_major" if self.chance(0.1) else ""
        return self.k.load(self.values(self.shape), self.element, addr=addr, extra=extra)

    def source(self, shape):
        """A written tile of `shape`, all of it valid."""
        k, root = self.k, self.pick(self.roots)
        if shape[0] > self.shape[0] or shape[1] > self.shape[1] or self.chance(0.1):
            return k.load(self.values(shape), self.element)
        others = [other for other in self.roots if other.type == root.type]
        if self.chance(0.1):
            choice = f"arith.select {self.condition()}, {root}, {self.pick(others)} : {root.type}"
            root = replace(root, name=k.define(choice, root.type).name)
        if shape == self.shape:
            return root
        if self.chance(0.1) and "col_major" not in root.type:
            reshaped = (self.shape[0] // 2, self.shape[1] * 2)
            root = k.reshape(root, reshaped) if shape[0] <= reshaped[0] else root
        return k.subview(root, [self.offset(a - b) for a, b in zip(root.shape, shape)], shape)

    def partly_valid(self, shape):
        """Like `source`, but often with a smaller valid region."""
        tile = self.source(shape)
        if self.chance(0.5):
            return tile
        extents = [self.pick([n, self.random.randint(0, n)]) for n in shape]
        if self.chance(0.4):
            return self.k.subview(tile, (0, 0), shape, extents)
        extents = [self.number(n) for n in extents]
        if self.chance(0.8):
            return self.k.subview(tile, (0, 0), shape, (None, None), extents)
        tile = self.k.subview(tile, (0, 0), shape, (None, None))
        with self.k.region(f"scf.if {self.condition()}"):
            self.k.emit(f"pto.set_validshape {tile}, {extents[0]}, {extents[1]} : {tile.type}")
        return tile

    def address(self, reach):
        """A pointer into a tile, with `reach` elements after it."""
        k, root, type = self.k, self.pick(self.roots), f"!pto.ptr<{self.element}, ub>"
        start = k.define(f"pto.tile_buf_addr {root} : {root.type} -> {type}", type)
        offset = k.arith("muli", self.offset((self.shape[0] * self.shape[1] - reach) // 32), 32)
        return k.define(f"pto.addptr {start}, {offset} : {type}", type)

    def scalar(self):
        value = self.values(1)[0]
        value = value if self.element.is_float else int(value)
        make = self.k.argument if self.chance(0.5) else self.k.constant
        return make(value, "f32" if self.element.is_float else "i32")

    def window(self, shape):
        offsets = [self.number(self.random.randint(-4, n - 2)) for n in GM_SHAPE]
        if self.chance(0.1):
            sizes = (2, self.number(shape[0] // 2), shape[1])
            stacked = (4, GM_SHAPE[0] // 4, GM_SHAPE[1])
            offsets = [self.offset(3), self.offset(3), offsets[1]]
            return self.k.window(self.gm, self.element, stacked, None, offsets, sizes)
        if self.chance(0.2):
            return self.k.window(
                self.gm, self.element, GM_SHAPE[::-1], (1, GM_SHAPE[1]), offsets[::-1], shape
            )
        return self.k.window(self.gm, self.element, GM_SHAPE, None, offsets, shape)

    # Statements. Each takes the shape of the tiles that it works on.

    def statements(self, count):
        choices = {
            self.elementwise: 6,
            self.with_scalar: 2,
            self.broadcast: 2,
            self.reduce: 2,
            self.load: 2,
            self.store: 2,
            self.move: 2,
            self.transpose: 1,
            self.gather: 1,
            self.select: 1,
            self.convert: 1,
            self.pad: 1,
            self.element_access: 1,
            self.multiply: 1,
            self.vector_code: 1,
            self.dma: 1,
        }
        if self.k.depth < 2:
            choices |= {self.loop: 3, self.branch: 2}
        for statement in self.random.choices(list(choices), choices.values(), k=count):
            statement(self.part_shape())

    def loop(self, shape):
        with self.k.loop(self.number(self.random.randint(0, 3))) as counter:
            self.counters.append(counter)
            self.statements(self.random.randint(1, 3))
            self.counters.pop()

    def branch(self, shape):
        k = self.k
        with k.region(f"scf.if {self.condition()}"):
            self.statements(self.random.randint(1, 2))
        if self.chance(0.5):
            with k.region("else"):
                self.statements(self.random.randint(1, 2))

    def exact_functions(self):
        names = reference.functions(self.element)
        return [name for name in names if not reference.tolerance(name, self.element)]

    def elementwise(self, shape):
        name = self.pick(self.exact_functions() + ["add", "sub"] * 3)
        dst = self.partly_valid(shape)
        inputs = [self.source(shape) for _ in range(1 if name in reference.UNARY else 2)]
        if self.chance(0.3):
            inputs[0] = dst
        self.k.op("t" + name, inputs, dst)

    def with_scalar(self, shape):
        op = self.pick(["tadds", "tsubs", "tmuls", "tmaxs", "tmins", "tlrelu", "texpands"])
        inputs = [] if op == "texpands" else [self.source(shape)]
        self.k.op(op, [*inputs, self.scalar()], self.partly_valid(shape))

    def broadcast(self, shape):
        prefix, line = self.pick([("trowexpand", (shape[0], 1)), ("tcolexpand", (1, shape[1]))])
        name = self.pick(["", "add", "sub", "mul", "max", "min"])
        inputs = [self.source(shape)] if name else []
        self.k.op(prefix + name, [*inputs, self.source(line)], self.partly_valid(shape))

    def reduce(self, shape):
        name = self.pick(["max", "min"] + ([] if self.element.is_float else ["sum", "prod"]))
        dim = self.random.randrange(2)
        valid, line = list(shape), list(shape)
        valid[dim], line[dim] = self.random.randint(1, shape[dim]), 1
        src = self.k.subview(
            self.source(shape), (0, 0), shape, (None, None), map(self.number, valid)
        )
        self.k.op(["tcol", "trow"][dim] + name, [src], self.source(tuple(line)))

    def load(self, shape):
        self.k.op("tload", [self.window(shape)], self.partly_valid(shape))

    def store(self, shape):
        self.k.op("tstore", [self.partly_valid(shape)], self.window(shape))

    def move(self, shape):
        whole, part = self.pick(self.roots), self.partly_valid(shape)
        at = [self.offset(a - b) for a, b in zip(self.shape, shape)]
        op = self.pick(["tmov", "textract", "tinsert"])
        if op == "tinsert":
            self.k.op(op, [part, *at], whole)
        else:
            self.k.op(op, [self.source(shape)] if op == "tmov" else [whole, *at], part)

    def transpose(self, shape):
        self.k.op("ttrans", [self.source(shape[::-1])], self.partly_valid(shape))

    def gather(self, shape):
        pattern = self.pick(PATTERNS)
        dst = self.partly_valid((shape[0], shape[1] // PATTERNS[pattern]))
        self.k.op(
            "tgather", [self.source(shape)], dst, f"maskPattern = #pto.mask_pattern<{pattern}>"
        )

    def select(self, shape):
        mask = self.k.tile((shape[0], 32), U8)
        mode = f"cmpMode = #pto<cmp {self.pick(reference.COMPARISONS)}>"
        self.k.op("tcmp", [self.source(shape), self.source(shape)], mask, mode)
        self.k.op("tsel", [mask, self.source(shape), self.source(shape)], self.partly_valid(shape))

    def convert(self, shape):
        other = self.k.tile(shape, self.pick([F32, F16, BF16, I32, I8]))
        mode = f"rmode = #pto<round_mode {self.pick(['CAST_RINT', 'FLOOR', 'TRUNC'])}>"
        self.k.op("tcvt", [self.source(shape)], other, mode)
        self.k.op("tcvt", [other], self.partly_valid(shape))

    def pad(self, shape):
        padded = self.k.tile(shape, self.element, extra=f"pad={self.random.randrange(4)}")
        self.k.op("tfillpad", [self.partly_valid(shape)], padded)
        self.k.op("tmov", [padded], self.partly_valid(shape))

    def element_access(self, shape):
        src, type, last = self.source(shape), self.element.scalar, shape[0] * shape[1] - 1
        text = f"pto.tgetval ins({src}, {self.offset(last)} : {src.type}, index) outs : {type}"
        self.k.op("tsetval", [self.offset(last), self.k.define(text, type)], self.source(shape))

    def multiply(self, shape):
        """Bytes multiply exactly, whatever the tiles held."""
        k, size = self.k, 32
        factors = []
        for space in ["left", "right"]:
            narrow = k.op("tcvt", [self.source((size, size))], k.tile((size, size), I8))
            factors.append(k.op("tmov", [narrow], k.tile((size, size), I8, space)))
        product = k.op("tmatmul", factors, k.tile((size, size), I32, "acc"))
        shape = tuple(min(n, size) for n in shape)
        k.op(
            "textract", [product, *(self.offset(size - n) for n in shape)], self.partly_valid(shape)
        )

    def vector_code(self, shape):
        k, element, count = self.k, self.element, lanes(self.element)
        x, y = (k.vlds(self.address(count), element) for _ in range(2))
        result = k.vop(self.pick(["vadd", "vsub", "vmax"]), [x, y], element)
        k.vsts(
            result, self.address(count), mask=k.first(self.random.randint(0, 2 * count), element)
        )

    def dma(self, shape):
        k, size = self.k, self.element.bits // 8
        bursts, length = (
            self.random.randint(1, 3),
            self.pick([32, 128, self.random.randint(0, 128)]),
        )
        start = self.offset(GM_SHAPE[1] * (GM_SHAPE[0] - bursts))
        gm = k.define(f"pto.addptr {self.gm}, {start} : {self.gm.type}", self.gm.type)
        ends = [(gm, GM_SHAPE[1] * size), (self.address(128 * bursts), 128 * size)]
        op = self.pick(["copy_gm_to_ubuf", "copy_ubuf_to_gm"])
        (source, source_step), (target, target_step) = ends[:: 1 if op == "copy_gm_to_ubuf" else -1]
        length = k.argument(length * size, "i64") if self.chance(0.3) else length * size
        k.copy(op, source, target, length, bursts, source_step, target_step)


def compare(seed):
    program = Generator(seed)
    # The largest tiles can outgrow gfx942's LDS.
    fits_both = program.shape != (64, 64)
    flags = ["--chip=gfx942"] if fits_both and program.chance(0.3) else []
    flags += program.pick([[], [], ["--waves=1"], ["--waves=8"]])
    expected, actual = (program.k.run(device, "--sync=ignore", *flags) for device in ["sim", "emu"])
    for index in program.outputs:
        decode = program.element.decode
        harness.check(decode(actual[index]), decode(expected[index]), f"argument {index}")


if __name__ == "__main__":
    harness.sweep(compare, count=30)
