# RUN: %python %s
"""The simulator, both chips and a model in Python must agree on loops and on the order of GM.

Loops are `scf.for` and `scf.while` over every type, near its ends. Within them and within branches,
programs store to GM and load it again, through two pointers that may be one array. A kernel is
several programs in a row. Usage: random_control.py [--first=N] [--count=N], which count kernels.
"""

import contextlib
import operator
import random
from dataclasses import dataclass

import harness
import numpy as np
from formats import I8, I32
from kernel import Kernel, Value, names, types

PROGRAMS_IN_A_KERNEL = 8
ROWS, COLS = 64, 64
MOST_TRIPS = 13
WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
COUNTER_TYPES = ["i8", "i16", "i32", "i32", "i64", "index", "index"]
ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
OPS = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "xori": operator.xor}
OPS |= {"remui": operator.mod, "divui": operator.floordiv}


def unsigned(number, type):
    return number % 2 ** WIDTHS[type]


def signed(number, type):
    half = 2 ** (WIDTHS[type] - 1)
    return (number + half) % (2 * half) - half


def holds(predicate, x, y, type):
    if predicate in ("eq", "ne"):
        return (unsigned(x, type) == unsigned(y, type)) == (predicate == "eq")
    read = signed if predicate[0] == "s" else unsigned
    return ORDERS[predicate[1:]](read(x, type), read(y, type))


def overlap(matrix, corner, shape):
    """The slices of the matrix and of the window that are the same elements."""
    spans = [(max(at, 0), min(at + n, end)) for at, n, end in zip(corner, shape, matrix.shape)]
    spans = [(low, max(low, high)) for low, high in spans]
    return (
        tuple(slice(*span) for span in spans),
        tuple(slice(low - at, high - at) for (low, high), at in zip(spans, corner)),
    )


@dataclass
class Window:
    value: Value
    # Gives the model's matrix and the corner.
    locate: object
    shape: tuple


class Model:
    """Writes each op as text, and as a step that computes the same on `state`."""

    def __init__(self, rng):
        self.rng, self.k, self.steps, self.state = rng, Kernel(), [], {}

    def __getitem__(self, value):
        return self.state[value.name]

    def assign(self, values, numbers):
        self.state.update({v.name: unsigned(int(n), v.type) for v, n in zip(values, numbers)})

    def define(self, text, type, compute):
        value = self.k.define(text, type)
        self.steps.append(lambda: self.assign([value], [compute()]))
        return value

    def constant(self, number, type):
        return self.define(f"arith.constant {signed(number, type)} : {type}", type, lambda: number)

    def number(self, number, type):
        """A number that the compiler may or may not know."""
        if self.rng.random() < 0.5:
            return self.constant(number, type)
        value = self.k.argument(signed(number, type), type)
        self.assign([value], [number])
        return value

    def apply(self, op, x, y):
        y = y if isinstance(y, Value) else self.constant(y, x.type)
        text = f"arith.{op} {x}, {y} : {x.type}"
        return self.define(text, x.type, lambda: OPS[op](self[x], self[y]))

    def compare(self, predicate, x, y):
        y = y if isinstance(y, Value) else self.constant(y, x.type)
        text = f"arith.cmpi {predicate}, {x}, {y} : {x.type}"
        return self.define(text, "i1", lambda: holds(predicate, self[x], self[y], x.type))

    def cast(self, x, type, is_signed=True):
        if x.type == type:
            return x
        op = "trunci" if WIDTHS[type] < WIDTHS[x.type] else "extsi" if is_signed else "extui"
        if "index" in (x.type, type):
            op = "index_cast" if is_signed else "index_castui"
        read = signed if is_signed else unsigned
        text = f"arith.{op} {x} : {x.type} to {type}"
        return self.define(text, type, lambda: read(self[x], x.type))

    def fresh(self, like):
        self.k.count += 1
        return [Value(f"%v{self.k.count}_{i}", value.type) for i, value in enumerate(like)]

    @contextlib.contextmanager
    def block(self, header):
        """Gives a function that runs the steps of the block."""
        outer, steps = self.steps, []
        self.steps = steps
        with self.k.region(header):
            yield lambda: [step() for step in steps]
        self.steps = outer

    def finish(self, terminator, values):
        self.k.emit(f"{terminator} {names(values)} : {types(values)}")
        return lambda: [self[value] for value in values]


class Generator(Model):
    def __init__(self, seed):
        super().__init__(random.Random(seed))
        k, data = self.k, np.random.default_rng(seed)
        arrays = list(data.integers(-(2**31), 2**31, (2, ROWS, COLS), np.int32))
        self.is_shared = self.chance(0.4)
        k.noalias = not self.is_shared and self.chance(0.6)
        self.pointers = [k.pointer(array.copy(), I32) for array in arrays]
        if self.is_shared:
            arrays[1], k.arguments[1] = arrays[0], "same:0"
        self.arrays = dict(zip(names(self.pointers).split(", "), arrays))
        self.log = np.zeros(PROGRAMS_IN_A_KERNEL, np.uint64)
        log = k.argument(np.full(PROGRAMS_IN_A_KERNEL, -1, np.int64), "!pto.ptr<i64>")
        for index in range(PROGRAMS_IN_A_KERNEL):
            self.program(log, index)
        for step in self.steps:
            step()

    def pick(self, options):
        return self.rng.choice(list(options))

    def chance(self, probability):
        return self.rng.random() < probability

    def program(self, log, index):
        # Whatever a program computes is mixed into `hash`, which loops and branches pass on.
        self.hash, self.counters, self.held = self.number(index, "i64"), [], None
        self.shape = self.pick([(1, 64), (1, 16), (4, 64), (4, 32), (16, 16)])
        if self.chance(0.4):
            self.held = self.load(self.window(self.shape))
        self.statements(self.rng.randint(1, 3))
        if self.held:
            self.store(self.held, self.window(self.shape))
        final = self.hash
        self.k.emit(f"pto.store_scalar {final}, {log}[{self.k.index(index)}] : {log.type}, i64")
        self.steps.append(lambda: self.log.put(index, np.uint64(self[final])))

    def mix(self, value):
        wide = self.cast(value, "i64", self.chance(0.5))
        self.hash = self.apply("addi", self.apply("muli", self.hash, 31), wide)

    def statements(self, count):
        choices = {self.move: 3, self.scalar: 2, self.dma: 1, self.observe: len(self.counters)}
        if self.k.depth < 2:
            weight = 1 if self.k.depth else 3
            choices |= {self.for_loop: 2 * weight, self.while_loop: weight, self.branch: 2}
            choices |= {self.stream: weight, self.product_loop: weight / 4}
        for statement in self.rng.choices(list(choices), choices.values(), k=count):
            statement()

    # Scalars.

    def derived(self):
        """An integer that follows from a counter, and may wrap around."""
        x = self.pick(self.counters) if self.counters else self.hash
        if self.chance(0.3):
            x = self.cast(x, self.pick(COUNTER_TYPES), self.chance(0.5))
        for _ in range(self.rng.randrange(3)):
            op, top = self.pick(["addi", "subi", "muli", "divui"]), 2 ** (WIDTHS[x.type] - 1)
            x = self.apply(op, x, self.pick([1, 2, 3, 4, 64, top // 2, top - 1]))
        return x

    def condition(self):
        x = self.derived()
        if self.chance(0.4):
            return self.compare(self.pick(["eq", "ne"]), self.apply("remui", x, 2), 0)
        predicate = self.pick(["eq", "ne", "slt", "sge", "sgt", "ult", "ule"])
        return self.compare(predicate, x, self.number(self.pick([0, 0, 1, 5, -1]), x.type))

    def below(self, limit):
        if self.chance(0.3):
            return self.number(self.rng.randrange(limit), "index")
        return self.apply("remui", self.cast(self.derived(), "index", False), limit)

    def observe(self):
        self.mix(self.condition() if self.chance(0.3) else self.derived())

    # Memory.

    def window(self, shape, corner=None, element=I32):
        pointer = self.pick(self.pointers)
        matrix = self.arrays[pointer.name].view(element.dtype)
        if element is not I32:
            type = f"!pto.ptr<{element}>"
            pointer = self.k.define(f"pto.castptr {pointer} : {pointer.type} -> {type}", type)
        corner = corner or [self.below(self.pick([2, 6, ROWS])), self.below(self.pick([1, 1, 40]))]
        value = self.k.window(pointer, element, matrix.shape, None, corner, shape)
        return Window(value, lambda: (matrix, [signed(self[x], "index") for x in corner]), shape)

    def load(self, window, tile=None):
        tile = self.k.op("tload", [window.value], tile or self.k.tile(window.shape, I32))

        def step():
            matrix, corner = window.locate()
            source, target = overlap(matrix, corner, window.shape)
            self.state[tile.name] = np.zeros(window.shape, np.int32)
            if matrix[source].size:
                self[tile][target] = matrix[source]

        self.steps.append(step)
        return tile

    def store(self, tile, window):
        self.k.op("tstore", [tile], window.value)

        def step():
            matrix, corner = window.locate()
            target, source = overlap(matrix, corner, window.shape)
            if matrix[target].size:
                matrix[target] = self[tile][source]

        self.steps.append(step)

    def add(self, x, y):
        self.k.op("tadd", [x, y], x)
        self.steps.append(lambda: self.state.update({x.name: self[x] + self[y]}))
        return x

    def move(self, corners=(None, None)):
        source = self.window(self.shape, corners[0])
        tile = self.load(source)
        if self.held and self.chance(0.5):
            self.add(*self.rng.sample([tile, self.held], 2))
        elif self.chance(0.5):
            self.add(tile, self.load(self.window(self.shape, corners[1])) if corners[1] else tile)
        if self.chance(0.85):
            self.store(tile, source if self.chance(0.3) else self.window(self.shape, corners[1]))

    def scalar(self):
        pointer, at = self.pick(self.pointers), self.below(4 * COLS)
        flat, place = self.arrays[pointer.name].reshape(-1), f"{pointer}[{at}] : {pointer.type}"
        if self.chance(0.5):
            self.mix(self.define(f"pto.load_scalar {place} -> i32", "i32", lambda: flat[self[at]]))
            return
        value = self.cast(self.hash, "i32")
        self.k.emit(f"pto.store_scalar {value}, {place}, i32")
        self.steps.append(lambda: flat.put(self[at], signed(self[value], "i32")))

    def dma(self):
        k, pointer, at, type = (
            self.k,
            self.pick(self.pointers),
            self.below(200),
            "!pto.ptr<i32, ub>",
        )
        flat, tile = self.arrays[pointer.name].reshape(-1), k.tile((1, 64), I32)
        source = k.define(f"pto.addptr {pointer}, {at} : {pointer.type}", pointer.type)
        target = k.define(f"pto.tile_buf_addr {tile} : {tile.type} -> {type}", type)
        operands = [source, target, k.constant(256, "i64")]
        k.emit(f"pto.copy_gm_to_ubuf {names(operands)} : {types(operands)}")
        self.steps.append(
            lambda: self.state.update({tile.name: flat[None, self[at] :][:, :64] + 0})
        )
        self.store(tile, self.window(tile.shape))

    # Control flow.

    def range(self, type, is_unsigned):
        """A start, an end and a step, often with an end of the type within a step of them."""
        size = 2 ** WIDTHS[type]
        low = 0 if is_unsigned else -size // 2
        trips = self.pick([0, 1, 2, 3, 5, 8, MOST_TRIPS])
        step = self.pick([1, 1, 2, 3, 4, 7, size // 16, size // 16 + 1, size // 2 - 1])
        span = min(max(trips * step - self.rng.randrange(step), 0), size - 1)
        last = low + size - 1 - span
        start = min(max(self.pick([0, 0, 1, -span // 2, low, last, last - 1]), low), last)
        if trips == 0 and self.chance(0.5):
            return self.pick([1, low + size - 1]), low, step
        return start, start + span, step

    def body(self, counters, work=None):
        self.counters += counters
        self.mix(counters[0])
        work() if work else self.statements(self.rng.randint(0, 2))
        del self.counters[-len(counters) :]

    def for_loop(self, work=None):
        type, is_unsigned = self.pick(COUNTER_TYPES), self.chance(0.3)
        start, end, step = self.range(type, is_unsigned)
        bounds = [self.number(n, type) for n in (start, end, step)]
        # An offset, a toggle and a flag go round with the hash.
        offset_type = self.pick(COUNTER_TYPES)
        near_top = 2 ** (WIDTHS[offset_type] - 1) - 40 if WIDTHS[offset_type] < 64 else 2
        initial = [self.hash, self.number(self.pick([0, 0, 1, near_top]), offset_type)]
        initial += [self.constant(0, "i8"), self.define("arith.constant true", "i1", lambda: 1)]
        (counter,), carried, results = (self.fresh(x) for x in (bounds[:1], initial, initial))
        inits = ", ".join(f"{inside} = {outside}" for inside, outside in zip(carried, initial))
        with self.block(
            f"{names(results)} = scf.for {'unsigned ' * is_unsigned}{counter} = {bounds[0]} to "
            f"{bounds[1]} step {bounds[2]} iter_args({inits}) -> ({types(initial)}) : {type}"
        ) as run:
            self.hash, offset, toggle, is_first = carried
            for value in self.rng.sample(carried[1:], self.pick([0, 0, 1])):
                self.mix(value)
            self.body([counter, counter, toggle, offset], work)
            following = self.apply("addi", offset, self.pick([1, 4, 16, 32, 64]))
            never = self.define("arith.constant false", "i1", lambda: 0)
            yielded = [self.hash, following, self.apply("xori", toggle, 1), never]
            get_yielded = self.finish("scf.yield", yielded)

        def run_loop():
            numbers = [self[value] for value in initial]
            for position in range(start, end, step):
                self.assign([counter, *carried], [position, *numbers])
                run()
                numbers = get_yielded()
            self.assign(results, numbers)

        self.steps.append(run_loop)
        self.hash = results[0]
        if self.chance(0.2):
            self.mix(self.pick(results[1:]))

    def while_range(self, type, tests_last):
        """A loop that ends soon, though its counter may wrap around on the way."""
        while True:
            is_unsigned, sign = self.chance(0.3), self.pick([1, 1, -1])
            start, end, step = self.range(type, is_unsigned)
            start, end = (start, end)[::sign]
            orders = ["lt", "lt", "le"] if sign > 0 else ["gt", "ge"]
            predicate = "ne" if self.chance(0.1) else "su"[is_unsigned] + self.pick(orders)
            for trip in range(tests_last, 2 * MOST_TRIPS):
                if not holds(predicate, start + trip * sign * step, end, type):
                    return start, end, sign * step, predicate

    def while_loop(self):
        type, form = self.pick(COUNTER_TYPES), self.pick(["plain", "plain", "do", "branch"])
        start, end, step, predicate = self.while_range(type, form == "do")
        op = "subi" if step < 0 and self.chance(0.7) else "addi"
        amount, end = self.number(abs(step) if op == "subi" else step, type), self.number(end, type)
        initial = [self.hash, self.number(start, type)]
        passed_like = initial + initial[1:] * (form == "branch")
        before, after, results = (self.fresh(x) for x in (initial, passed_like, passed_like))
        inits = ", ".join(f"{inside} = {outside}" for inside, outside in zip(before, initial))
        with self.block(
            f"{names(results)} = scf.while ({inits}) : ({types(initial)}) -> ({types(results)})"
        ) as run_before:
            self.hash, counter = before
            if form == "do":
                self.body([counter])
                counter = self.apply(op, counter, amount)
            goes_on, passed = self.compare(predicate, counter, end), [counter]
            if form == "branch":
                passed = 2 * [self.choose(goes_on, lambda: self.apply(op, counter, amount), end)]
            get_passed = self.finish(f"scf.condition({goes_on})", [self.hash, *passed])
        with self.block("do") as run_after:
            self.k.emit(f"^bb0({', '.join(f'{value}: {value.type}' for value in after)}):")
            self.hash, counter = after[:2]
            if form != "do":
                self.body(after[:0:-1])
            counter = self.apply(op, counter, amount) if form == "plain" else counter
            get_yielded = self.finish("scf.yield", [self.hash, counter])

        def run_loop():
            self.assign(before, [self[value] for value in initial])
            while run_before() and self[goes_on]:
                self.assign(after, get_passed())
                run_after()
                self.assign(before, get_yielded())
            self.assign(results, get_passed())

        self.steps.append(run_loop)
        self.hash = results[0]
        if self.chance(0.5):
            self.mix(results[-1])

    def choose(self, condition, build, otherwise):
        """What `build` gives in a branch, or `otherwise`, which may be a function as well."""
        (result,), arms = self.fresh([self.hash if callable(otherwise) else otherwise]), []
        for header, arm in [
            (f"{result} = scf.if {condition} -> {result.type}", build),
            ("else", otherwise),
        ]:
            with self.block(header) as run:
                arms.append((run, self.finish("scf.yield", [arm() if callable(arm) else arm])))

        def run_branch():
            run, get_yielded = arms[not self[condition]]
            run()
            self.assign([result], get_yielded())

        self.steps.append(run_branch)
        return result

    def branch(self):
        condition, start = self.condition(), self.hash

        def arm(count):
            self.hash = start
            self.statements(count)
            return self.hash

        self.hash = self.choose(condition, lambda: arm(2), lambda: arm(self.pick([0, 1])))

    # The loops that the compiler pipelines.

    def position(self):
        """An index that moves with the innermost loop, unless it wraps around."""
        x = self.counters[-1] if self.chance(0.7) else self.counters[-3]
        x = self.apply(self.pick(["muli", "addi"]), x, self.pick([1, 2, 4]))
        return self.cast(
            self.cast(x, "i32") if WIDTHS[x.type] > 32 else x, "index", self.chance(0.8)
        )

    def stream(self):
        def work():
            row, zero = self.position(), self.constant(0, "index")
            shifted = self.apply("addi", row, self.pick([0, 0, 1, 4]))
            self.move([(row, zero), (shifted, zero)])

        self.for_loop(work)

    def product_loop(self):
        k, zero = self.k, self.constant(0, "index")
        total = k.tile((32, 32), I32, "acc")

        def multiply(at, op, addends):
            left = self.load(self.window((32, 64), (zero, at), I8), k.tile((32, 64), I8, "left"))
            right = self.load(self.window((64, 32), (zero, at), I8), k.tile((64, 32), I8, "right"))
            k.op(op, [*addends, left, right], total)
            self.steps.append(
                lambda: self.state.update(
                    {total.name: sum(map(self.__getitem__, addends), self[left] @ self[right])}
                )
            )

        def work():
            multiply(self.position(), "tmatmul.acc", [total])
            if self.chance(0.2):
                self.statements(1)

        multiply(self.constant(self.pick([0, -4, -16, -64]), "index"), "tmatmul", [])
        self.for_loop(work)
        self.store(total, self.window(total.shape))


def compare(seed):
    program = Generator(seed)
    waves = program.pick([[], [], ["--waves=1"], ["--waves=4"]])
    for device, chip in [("sim", "gfx950"), ("emu", "gfx950"), ("emu", "gfx942")]:
        flags = [f"--chip={chip}", *waves] if device == "emu" else ["--no-check=overflow"]
        result = program.k.run(device, "--sync=ignore", *flags)
        expected = [*program.arrays.values(), program.log.view(np.int64)]
        for index in [0, 2] if program.is_shared else [0, 1, 2]:
            harness.check(result[index], expected[index], f"{device} {flags}, argument {index}")


if __name__ == "__main__":
    harness.sweep(compare, count=20)
