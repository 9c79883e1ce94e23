"""Writes GEMM epilogues in upstream dialects, and works out in numpy what each thread does.

Every value has its text and its number in each thread of the grid. Each piece of index arithmetic
takes a random one of its spellings.
"""

import tempfile
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from formats import F16, F32, I32
from harness import poison, run, tool
from stock import compile_with_stock_tools

GLOBAL = "#gpu.address_space<global>"
FAT = "#amdgpu.address_space<fat_raw_buffer>"
# An index that no buffer descriptor reaches.
DROPPED = 1 << 27


@dataclass
class Value:
    name: str
    type: str
    # The first axis is the thread.
    data: np.ndarray = None

    def __str__(self):
        return self.name


class Writer:
    def __init__(self, rng, block, blocks, integer):
        self.rng, self.integer = rng, integer
        self.lines, self.parameters, self.arguments = [], [], []
        threads = int(np.prod(block))
        self.index = np.arange(blocks * threads)
        self.active = np.ones(len(self.index), bool)
        ids = np.unravel_index(self.index, (blocks, *block[::-1]))
        names = ["block_id x", "thread_id z", "thread_id y", "thread_id x"]
        self.block, z, y, x = (
            self.narrow(self.op(f"gpu.{name}", "index", data)) for name, data in zip(names, ids)
        )
        self.thread = self.add(self.mul(self.add(self.mul(z, block[1]), y), block[0]), x)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def op(self, text, type, data=None):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return Value(f"%v{len(self.lines) - 1}", type, data)

    def parameter(self, argument, type, attributes=""):
        self.parameters.append(f"%p{len(self.arguments)}: {type} {attributes}")
        self.arguments.append(argument)
        return Value(f"%p{len(self.arguments) - 1}", type, argument)

    def number(self, value, is_static):
        if is_static:
            return self.constant(value)
        argument = self.parameter(value, self.integer)
        return Value(argument.name, self.integer, np.full(len(self.index), value))

    def array(self, values, element, attributes=""):
        """Its `data` is decoded, and follows the kernel's stores."""
        type = f"memref<{values.size}x{element}, {GLOBAL}>"
        array = self.parameter(element.encode(values.ravel()), type, attributes)
        return Value(array.name, type, element.decode(array.data))

    def constant(self, value, type=None):
        if isinstance(value, Value):
            return value
        type = type or self.integer
        return self.op(f"arith.constant {value} : {type}", type, np.full(len(self.index), value))

    def splat(self, value, count):
        type, data = f"vector<{count}xf32>", np.full((len(self.index), count), value)
        return self.op(f"arith.constant dense<{value}> : {type}", type, data)

    def cast(self, name, x, type, data=None):
        return self.op(f"{name} {x} : {x.type} to {type}", type, x.data if data is None else data)

    def narrow(self, x, type=None):
        type = type or self.integer
        if "index" in (x.type, type) and x.type != type:
            return self.cast("arith.index_cast", x, type)
        if x.type != type:
            return self.cast("arith.trunci" if type == "i32" else "arith.extsi", x, type)
        return x

    def widen(self, x):
        return x if x.type == "index" else self.cast("arith.index_cast", x, "index")

    def arith(self, name, x, y, data):
        return self.op(f"arith.{name} {x}, {self.constant(y, x.type)} : {x.type}", x.type, data)

    def spell(self, x, data, expression, *spellings):
        """One of the `arith` ops with its constant, or the affine expression of s0."""
        if x.type == "index" and self.rng.random() < 0.4:
            text = f"affine.apply affine_map<()[s0] -> ({expression})>()[{x}]"
            return self.op(text, x.type, data)
        name, constant = self.pick(*spellings)
        return self.arith(name, x, constant, data)

    def add(self, x, y):
        if not isinstance(y, Value):
            return self.spell(x, x.data + y, f"s0 + {y}", ("addi", y), ("subi", -y))
        return self.arith("addi", x, y, x.data + y.data)

    def join(self, x, y):
        """The sum of two numbers that share no bit."""
        return self.arith(self.pick("addi", "ori", "xori"), x, y, x.data + y)

    def mul(self, x, y):
        if isinstance(y, Value):
            return self.arith("muli", x, y, x.data * y.data)
        shift = [("shli", y.bit_length() - 1)] * (y > 0 and y & (y - 1) == 0)
        return self.spell(x, x.data * y, f"s0 * {y}", ("muli", y), *shift)

    def div(self, x, y):
        shifts = [(name, y.bit_length() - 1) for name in ("shrui", "shrsi")] * (y & (y - 1) == 0)
        return self.spell(x, x.data // y, f"s0 floordiv {y}", ("divui", y), ("divsi", y), *shifts)

    def mod(self, x, y):
        if x.type == "index" and self.rng.random() < 0.2:
            self.op(f"affine.delinearize_index {x} into ({y}) : index, index", "index")
            name = self.lines[-1].split()[0]
            self.lines[-1] = self.lines[-1].replace(name, f"{name}:2")
            return Value(f"{name}#1", "index", x.data % y)
        expression = self.pick(f"s0 mod {y}", f"s0 - (s0 floordiv {y}) * {y}")
        mask = [("andi", y - 1)] * (y & (y - 1) == 0)
        return self.spell(x, x.data % y, expression, ("remui", y), ("remsi", y), *mask)

    def less(self, x, y):
        y = self.constant(y, x.type)
        text = self.pick(f"slt, {x}, {y}", f"ult, {x}, {y}", f"sgt, {y}, {x}")
        return self.op(f"arith.cmpi {text} : {x.type}", "i1", x.data < y.data)

    def select(self, flag, x, y):
        y, data = self.constant(y, x.type), None
        if x.data.shape == flag.data.shape:
            data = np.where(flag.data, x.data, y.data)
        return self.op(f"arith.select {flag}, {x}, {y} : {x.type}", x.type, data)

    def load(self, array, at, count, element):
        type = f"vector<{count}x{element}>"
        where = np.where(self.active, at.data, 0)[:, None] + np.arange(count)
        text = f"vector.load {array}[{self.widen(at)}] : {array.type}, {type}"
        return self.op(text, type, array.data[where])

    def slice(self, x, first, count):
        type = f"vector<{count}x{x.type.partition('x')[2]}"
        part = f"{{offsets = [{first}], sizes = [{count}], strides = [1]}}"
        text = f"vector.extract_strided_slice {x} {part} : {x.type} to {type}"
        return self.op(text, type, x.data[:, first : first + count])

    def first(self, x):
        type = x.type.partition("x")[2][:-1]
        return self.op(f"vector.extract {x}[0] : {type} from {x.type}", type, x.data[:, 0])

    def broadcast(self, x, count):
        type = f"vector<{count}x{x.type}>"
        return self.cast("vector.broadcast", x, type, np.repeat(x.data[:, None], count, 1))

    def convert(self, x, source, element):
        """To or from f32."""
        if source is element:
            return x
        if source.is_float and element.is_float:
            name = "truncf" if element.bits < source.bits else "extf"
        else:
            name = "fptosi" if source.is_float else "sitofp"
        data = element.decode(element.encode(x.data if element.is_float else np.trunc(x.data)))
        return self.cast(f"arith.{name}", x, x.type.replace(f"x{source}>", f"x{element}>"), data)

    def mfma(self, size, a, b, c):
        """Of four f16 in each lane, which both chips have."""
        lane, register = np.arange(64)[:, None], np.arange(size * size // 64)
        row = register // 4 * (256 // size) + lane // size * 4 + register % 4

        def gather(x):
            by_lane = x.data.reshape(-1, 64 // size, size, 4)
            return by_lane.swapaxes(1, 2).reshape(-1, size, 256 // size)

        product = (gather(a) @ gather(b).swapaxes(1, 2))[:, row, lane % size]
        text = f"amdgpu.mfma {size}x{size}x{256 // size} {a} * {b} + {c} blgp = none"
        data = c.data + product.reshape(c.data.shape)
        return self.op(f"{text} : {a.type}, {b.type}, {c.type}", c.type, data)

    @contextmanager
    def only_if(self, flag):
        self.lines.append(f"scf.if {flag} {{")
        outer, self.active = self.active, self.active & flag.data
        yield
        self.lines.append("}")
        self.active = outer


@dataclass
class Epilogue:
    """A wave has `tiles` accumulators. Waves, and then blocks, are stacked down the rows."""

    element: object = F16
    size: int = 16
    tiles: tuple = (1, 2)
    block: tuple = (64, 1, 1)
    blocks: int = 2
    chip: str = "gfx950"
    integer: str = "index"
    # Whether a lane's four results are adjacent in memory as they come, and how many it stores.
    along_row: bool = False
    run: int = 1
    # What the accumulators start from, and what happens to them in their loop.
    start: str = "zero"
    loop: str = "plain"
    # What happens to the values before they are stored, and to their rows and columns.
    fused: str = "none"
    address: str = "plain"
    # A constant, an argument, or an argument plus 8; and how far it is above the width.
    pitch: str = "static"
    slack: int = 0
    store: str = "vector"
    # How the `missing` rows and columns are left out.
    mask: str = "none"
    missing: tuple = (0, 0)
    # What stands between the stores.
    between: str = "none"
    noalias: bool = False


class EpilogueWriter(Writer):
    def __init__(self, rng, case):
        super().__init__(rng, case.block, case.blocks, case.integer)
        self.case, self.count = case, case.size**2 // 64
        height = case.tiles[0] * case.size
        self.waves = len(self.index) // 64
        self.shape = self.waves * height, case.tiles[1] * case.size
        self.width = self.shape[1] * (2 if case.address == "spread" else 1)
        self.stride = self.width + case.slack
        length = (self.shape[0] + 2) * max(self.stride, self.width)
        old = rng.integers(-20, 20, length) if case.fused == "residual" else None
        fresh = case.element.decode(poison(length, case.element))
        self.c = self.array(fresh if old is None else old, case.element)
        self.other = self.array(
            rng.integers(-9, 9, length), case.element, "{llvm.noalias}" * case.noalias
        )
        self.elsewhere = self.other
        if case.between == "alias" and rng.random() < 0.5:
            self.arguments[-1] = "same:0"
            self.other.data = self.c.data
        elif case.between in ("alias", "no alias"):
            flag = self.less(self.number(int(case.between == "no alias"), False), 1)
            self.elsewhere = self.op(
                f"arith.select {flag}, {self.c}, {self.other} : {self.c.type}",
                self.c.type,
                (self.c if case.between == "alias" else self.other).data,
            )
        self.bias = self.array(rng.integers(-4, 5, 4096), F32, "{llvm.noalias}" * case.noalias)
        self.order = self.array(rng.permutation(self.shape[0]), I32, "{llvm.noalias}")
        padding = 8 * (case.pitch == "padded")
        self.pitch = self.add(self.number(self.stride - padding, case.pitch == "static"), padding)
        self.m, self.n = (
            self.number(full - missing, case.pitch == "static")
            for full, missing in zip(self.shape, case.missing)
        )
        self.target = self.c
        if case.store == "buffer" or case.mask in ("dropped", "bound"):
            self.make_descriptor()

        self.lane = self.mod(self.thread, 64)
        if case.integer == "index" and rng.random() < 0.2:
            self.lane = self.op("gpu.lane_id", "index", self.lane.data)
        wave = self.add(self.mul(self.block, self.waves // case.blocks), self.div(self.thread, 64))
        self.top = self.mul(wave, height)
        self.gid = self.add(self.mul(wave, 64), self.lane)
        self.previous, self.rows = None, {}
        for tile, accumulator in zip(np.ndindex(case.tiles), self.multiply()):
            self.finish(tile, accumulator)

    def make_descriptor(self):
        self.limit = len(self.c.data)
        bound = ""
        if self.case.mask == "bound":
            self.limit = (self.shape[0] - self.case.missing[0]) * self.stride - self.case.missing[1]
            # Stores of a dword or more lose all of one that straddles the end.
            self.limit -= self.limit % self.case.run
            size = self.parameter(self.limit * self.case.element.bits // 8, "i64")
            bound = f"validBytes({size})"
        type = self.c.type.replace(GLOBAL, FAT)
        text = f"amdgpu.fat_raw_buffer_cast {self.c} {bound} : {self.c.type} to {type}"
        self.target = self.op(text, type, self.c.data)

    def multiply(self):
        case, threads = self.case, len(self.index)
        factors = self.array(self.rng.integers(-1, 2, (sum(case.tiles), threads, 4)), F16)
        rows, columns = (
            [self.load(factors, self.mul(self.add(self.gid, i * threads), 4), 4, F16) for i in part]
            for part in np.split(np.arange(sum(case.tiles)), [case.tiles[0]])
        )
        start = self.splat(0.0 if case.start == "zero" else 3.0, self.count)
        if case.start == "loaded":
            start = self.load(self.bias, self.mod(self.gid, 512), self.count, F32)
        factor = self.splat(-1.0, self.count)
        if case.loop == "rescaled":
            flag = self.less(self.mod(self.lane, 3), 1)
            factor = self.select(flag, self.splat(1.0, self.count), factor)
            factor.data = np.repeat(np.where(flag.data, 1.0, -1.0)[:, None], self.count, 1)

        def trip(values):
            if case.loop in ("negated", "rescaled"):
                values = [self.arith("mulf", x, factor, x.data * factor.data) for x in values]
            pairs = [(rows[i], columns[j]) for i, j in np.ndindex(case.tiles)]
            return [self.mfma(case.size, *pair, x) for pair, x in zip(pairs, values)]

        starts = [start] * int(np.prod(case.tiles))
        if case.loop == "none":
            return trip(starts)
        # The first two trips are only worked out.
        mark = len(self.lines)
        last = trip(trip(starts))
        del self.lines[mark:]
        lower, upper, step = (self.constant(x, "index") for x in (0, 3, 1))
        types = ", ".join(x.type for x in starts)
        carried = ", ".join(f"%x{i} = {start}" for i in range(len(starts)))
        self.lines.append(
            f"%sum:{len(starts)} = scf.for %k = {lower} to {upper} step {step} "
            f"iter_args({carried}) -> ({types}) {{"
        )
        last = trip([Value(f"%x{i}", x.type, x.data) for i, x in enumerate(last)])
        self.lines += [f"scf.yield {', '.join(map(str, last))} : {types}", "}"]
        return [Value(f"%sum#{i}", x.type, x.data) for i, x in enumerate(last)]

    def locate(self, tile, register):
        """The row, the column and the offset of a register's element."""
        case, size = self.case, self.case.size
        group = self.mul(self.div(self.lane, size), 4)
        along = self.join(group, register // 4 * (256 // size) + register % 4)
        row, column = self.mod(self.lane, size), along
        if not case.along_row:
            row, column = column, row
        row = self.add(self.add(row, tile[0] * size), self.top)
        column = self.add(column, tile[1] * size)
        placed, shifted = row, column
        if case.address == "gathered":
            key = (tile[0], 0 if case.along_row else register)
            if key not in self.rows:
                self.rows[key] = self.narrow(self.first(self.load(self.order, row, 1, I32)))
            placed = self.rows[key]
        elif case.address == "reversed":
            placed = self.add(self.mul(row, -1), self.shape[0] - 1)
        elif case.address == "swizzled":
            twist = self.mul(self.mod(row, 2), 8)
            shifted = self.arith("xori", column, twist, column.data ^ twist.data)
        elif case.address == "rotated":
            shifted = self.mod(self.add(column, 4), self.shape[1])
        elif case.address == "spread":
            shifted = self.add(self.mul(self.div(column, 4), 8), self.mod(column, 4))
        return row, column, self.add(self.mul(placed, self.pitch), shifted)

    def finish(self, tile, accumulator):
        case, run = self.case, self.case.run
        if case.fused == "relu":
            zero = self.splat(0.0, self.count)
            data = np.maximum(accumulator.data, 0) + 0.0
            accumulator = self.arith("maximumf", accumulator, zero, data)
        whole = self.convert(accumulator, F32, case.element)
        for register in range(0, self.count, run):
            row, column, at = self.locate(tile, register)
            down, across = self.test(row, column)
            inside = self.arith("andi", down, across, down.data & across.data)
            with self.only_if(inside) if case.mask in ("if", "flags") else nullcontext():
                term = self.find_term(column, at)
                if term:
                    part = self.slice(accumulator, register, run)
                    value = self.arith("addf", part, term, part.data + term.data)
                    value = self.convert(value, F32, case.element)
                elif case.fused == "causal":
                    value = self.keep_causal(self.slice(whole, register, run), row, column)
                else:
                    value = self.slice(whole, register, run)
                self.store(value, row, column, at, inside)
                self.interrupt(value, at, register)

    def keep_causal(self, value, row, column):
        """Zeroes what lies above the diagonal, one scalar at a time."""
        element, flag = self.case.element, self.less(column, row)
        zero = self.constant(0.0 if element.is_float else 0, str(element))
        scalars = []
        for i in range(self.case.run):
            scalars.append(self.select(flag, self.first(self.slice(value, i, 1)), zero))
        text = f"vector.from_elements {', '.join(map(str, scalars))} : {value.type}"
        return self.op(text, value.type, np.stack([x.data for x in scalars], axis=1))

    def test(self, row, column):
        if self.case.mask != "flags":
            return self.less(row, self.m), self.less(column, self.n)
        flag = self.first(self.load(self.bias, column, 1, F32))
        least = self.constant(-4.5 if self.case.missing == (0, 0) else 0.0, "f32")
        text = f"arith.cmpf ogt, {flag}, {least} : f32"
        return self.less(row, self.m), self.op(text, "i1", flag.data > least.data)

    def find_term(self, column, at):
        case = self.case
        if case.between in ("reload", "alias", "no alias") and self.previous:
            array = self.c if case.between == "reload" else self.elsewhere
            old = self.load(array, self.previous, case.run, case.element)
            term = self.convert(old, case.element, F32)
            # A sum of many would not stay exact.
            ones, least = self.splat(1.0, case.run), self.splat(-1.0, case.run)
            term = self.arith("minimumf", term, ones, np.minimum(term.data, 1))
            return self.arith("maximumf", term, least, np.maximum(term.data, -1))
        if case.fused == "bias":
            return self.load(self.bias, column, case.run, F32)
        if case.fused == "residual":
            return self.convert(self.load(self.c, at, case.run, case.element), case.element, F32)
        return None

    def interrupt(self, value, at, register):
        case = self.case
        if case.mask not in ("if", "flags"):
            self.previous = at
        if case.between == "barrier" and register == 0 and self.active.all() and self.previous:
            self.lines.append("gpu.barrier")
        elif case.between == "second output":
            self.write(self.other, value, at, "vector.store {0}, {1}[{2}] : {3}, {4}")
        elif case.between == "overwrite" and register == 0:
            zero = self.convert(self.splat(7.0, case.run), F32, case.element)
            self.write(self.c, zero, at, "vector.store {0}, {1}[{2}] : {3}, {4}")

    def write(self, array, value, at, text, enabled=True):
        self.lines.append(text.format(value, array, self.widen(at), array.type, value.type))
        data = value.data.reshape(len(self.index), -1)
        where = at.data[:, None] + np.arange(data.shape[1])
        enabled = np.broadcast_to(self.active[:, None] & enabled, data.shape)
        if FAT in array.type:
            enabled = enabled & (where < self.limit)
        array.data[where[enabled]] = data[enabled]

    def store(self, value, row, column, at, inside):
        case, run, target = self.case, self.case.run, self.target
        plain = "vector.store {0}, {1}[{2}] : {3}, {4}"
        exists = (row.data < self.m.data)[:, None] & (
            column.data[:, None] + np.arange(run) < self.n.data[:, None]
        )
        if case.mask == "dropped":
            self.write(target, value, self.select(inside, at, DROPPED), plain)
        elif case.mask in ("vector", "else"):
            left = self.arith("subi", self.n, column, self.n.data - column.data)
            left = self.widen(self.select(self.less(row, self.m), left, 0))
            mask = self.op(f"vector.create_mask {left} : vector<{run}xi1>", f"vector<{run}xi1>")
            text = f"vector.maskedstore {{1}}[{{2}}], {mask}, {{0}} : {{3}}, {mask.type}, {{4}}"
            if case.mask == "else":
                count = self.constant(run, "index")
                whole = self.op(f"arith.cmpi sge, {left}, {count} : index", "i1")
                text = f"scf.if {whole} {{{{\n{plain}\n}}}} else {{{{\n{text}\n}}}}"
            self.write(target, value, at, text, exists)
        elif case.mask == "shape":
            m, n, pitch, i, j = map(self.widen, (self.m, self.n, self.pitch, row, column))
            type = f"memref<?x?x{case.element}, strided<[?, 1]>, {GLOBAL}>"
            shape = f"offset: [0], sizes: [{m}, {n}], strides: [{pitch}, 1]"
            text = f"memref.reinterpret_cast {self.c} to {shape} : {self.c.type} to {type}"
            view = self.op(text, type)
            square = self.cast("vector.shape_cast", value, value.type.replace("<", "<1x"))
            text = f"vector.transfer_write {square}, {view}[{i}, {j}] : {square.type}, {type}"
            self.write(self.c, value, at, text, exists)
        elif case.store == "scalar" and run == 1:
            self.write(target, self.first(value), at, "memref.store {0}, {1}[{2}] : {3}")
        elif case.store == "raw" and target is self.c:
            index = self.narrow(at, "i32")
            stored = value if run > 1 else self.first(value)
            text = f"amdgpu.raw_buffer_store {{0}} -> {{1}}[{index}] : {{4}} -> {{3}}, i32"
            self.write(target, stored, at, text)
        elif case.store == "scatter" and target is self.c:
            steps = self.op(f"vector.step : vector<{run}xindex>", f"vector<{run}xindex>")
            mask = self.op(f"arith.constant dense<true> : vector<{run}xi1>", f"vector<{run}xi1>")
            types = f"{{3}}, {steps.type}, {mask.type}, {{4}}"
            text = f"vector.scatter {{1}}[{{2}}] [{steps}], {mask}, {{0}} : {types}"
            self.write(target, value, at, text)
        elif case.store == "subview" and target is self.c:
            type = f"memref<{run}x{case.element}, strided<[1], offset: ?>, {GLOBAL}>"
            part = f"{target}[{self.widen(at)}] [{run}] [1]"
            text = f"memref.subview {part} : {target.type} to {type}"
            view, zero = self.op(text, type), self.constant(0, "index")
            text = f"vector.transfer_write {{0}}, {view}[{zero}] : {{4}}, {type}"
            self.write(target, value, at, text)
        else:
            self.write(target, value, at, plain)

    def __str__(self):
        body = "\n".join(self.lines)
        return f"""gpu.module @kernels [#rocdl.target<chip = "{self.case.chip}">] {{
gpu.func @gemm({", ".join(self.parameters)}) kernel
    attributes {{known_block_size = array<i32: {", ".join(map(str, self.case.block))}>}} {{
{body}
gpu.return
}}
}}
"""


def widen_and_run(rng, case):
    """Checks every byte of both outputs. Returns the stores that ran, the fewest that could do,
    and the remarks."""
    kernel = EpilogueWriter(rng, case)
    with tempfile.TemporaryDirectory() as folder:
        source, widened = Path(folder) / "source.mlir", Path(folder) / "widened.mlir"
        source.write_text(str(kernel))
        flags = "--pto-coalesce-epilogue-stores=remarks", "--mlir-print-op-on-diagnostic=false"
        remarks = tool("pto-opt", source, *flags, "-o", widened).stderr
        code = compile_with_stock_tools(widened, case.chip)
        result = run(code, kernel.arguments, grid=case.blocks, counters=True)
    for index, array in enumerate((kernel.c, kernel.other)):
        stored = result[0 if result[index] is None else index]
        wrong = np.flatnonzero(case.element.decode(stored) != array.data)
        assert not len(wrong), f"{case}: output {index} is wrong at {wrong[:8]}\n{remarks[:2000]}"
    floor = np.prod(kernel.shape) * case.element.bits // 8 // 1024
    return sum(result.stores.values()), floor, remarks
