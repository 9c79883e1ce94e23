# RUN: %python %s --count=192
"""Random integer and bit expressions agree on the simulator, on both chips, and in Python.

A program is a few inputs and a dozen or two ops, on scalars or on tiles. Most ops come in the
idioms that compilers look for, since that is where they go wrong. Programs share a kernel, to save
processes; those of a kernel that fails are run again alone.

    random_integers.py --first=SEED --count=N [--print]
"""

import argparse
import contextlib
import random
import sys

import harness
import numpy as np
from integers import BOOL, PREDICATES, SIGNLESS, Scalars, Term, Tiles, Undefined
from kernel import Kernel

BLOCKS = 12
PROGRAMS_IN_A_KERNEL = 12
SHAPES = [(1, 64), (2, 64), (4, 64), (4, 64), (1, 256), (3, 40)]
TARGETS = [("sim", "--no-check=overflow"), ("emu", "--chip=gfx950"), ("emu", "--chip=gfx942")]


def edge(rng, bits):
    """A number at which something changes for `bits` or for a narrower width."""
    width = rng.choice([w for w in (1, 2, 7, 8, 15, 16, 23, 24, 31, 32, 63, 64) if w <= bits])
    return rng.choice([1, -1]) * (2**width + rng.choice([-2, -1, -1, 0, 0, 1]))


def number(rng, bits):
    kind = rng.random()
    if kind < 0.35:
        return edge(rng, bits) % 2**bits
    if kind < 0.5:
        return rng.randint(-3, 9) % 2**bits
    return rng.getrandbits(bits if kind < 0.8 else rng.randint(1, bits))


class Memory:
    """One array of inputs and one of outputs for each type, which programs take slices of."""

    def __init__(self, kernel):
        self.kernel, self.arrays = kernel, {}

    def append(self, type, numbers, is_output):
        if (type, is_output) not in self.arrays:
            self.arrays[type, is_output] = self.kernel.argument(None, f"!pto.ptr<{type}>"), []
        pointer, contents = self.arrays[type, is_output]
        # Tiles start at any multiple of 4 bytes.
        contents += [None] * (-len(contents) % 4)
        start = len(contents)
        contents += list(numbers.ravel())
        return pointer, start

    def check(self, device, *flags, grid):
        expected = {}
        for (type, is_output), (pointer, contents) in self.arrays.items():
            index = self.kernel.parameters.index(pointer)
            blank = harness.poison(len(contents), type)
            given = np.array([n is not None for n in contents])
            expected[index] = blank.copy()
            expected[index][given] = type.encode(np.array(contents, object)[given])
            self.kernel.arguments[index] = blank if is_output else expected[index]
        result = self.kernel.run(device, *flags, grid=grid)
        for index, values in expected.items():
            for at in np.flatnonzero(result[index] != values)[:1]:
                got, wanted = result[index][at], values[at]
                raise AssertionError(f"{device} {flags}: %arg{index}[{at}] is {got}, not {wanted}")


class Program:
    """Draws terms. Subclasses say where inputs come from and where results go."""

    def __init__(self, ops, memory, rng):
        self.ops, self.memory, self.rng = ops, memory, rng
        self.kernel, self.terms = ops.kernel, []

    def build(self):
        rng = self.rng
        types = [type for type in self.ops.TYPES if type != BOOL]
        home = rng.choice(types + [type for type in types if type.bits == 32])
        for _ in range(rng.randint(2, 4)):
            self.terms.append(self.load(home if rng.random() < 0.7 else rng.choice(types)))
        idioms = [getattr(self, name) for name in dir(self) if name.startswith("draw_")]
        inputs = len(self.terms)
        for _ in range(rng.randint(1, 5)):
            type = home if rng.random() < 0.75 else rng.choice(self.ops.TYPES)
            self.terms.append(self.attempt(idioms, type))
        # A second use stops many rewrites, so few terms but the last are kept.
        for term in self.terms[inputs:]:
            if term is self.terms[-1] or rng.random() < 0.4:
                self.store(term)

    def attempt(self, idioms, type):
        while True:
            with contextlib.suppress(Undefined):
                return self.rng.choice(idioms)(type)

    def flip(self):
        return self.rng.random() < 0.5

    def any(self, type):
        """An earlier term, more likely a late one."""
        term = self.terms[-1] if self.rng.random() < 0.3 else self.rng.choice(self.terms)
        return self.ops.cast(term, type, self.flip())

    def operand(self, type):
        return self.any(type) if self.rng.random() < 0.7 else number(self.rng, type.bits)

    def apply(self, name, x, y, signed=None):
        y = y if isinstance(y, Term) else self.ops.constant(y, x.type)
        return self.ops.binary(name, x, y, self.flip() if signed is None else signed)

    def narrow(self, type, bits=None):
        """A term that is known to fit fewer bits."""
        bits = min(bits or self.rng.choice([1, 4, 8, 8, 16, 16, 23, 24, 24, 31, 32]), type.bits)
        smaller = [other for other in self.ops.TYPES if other.bits == bits]
        if smaller and self.flip():
            return self.ops.cast(self.any(self.rng.choice(smaller)), type, self.flip())
        if self.flip():
            return self.apply("and", self.any(type), 2**bits - 1)
        x = self.any(type)
        x = self.apply("shl", x, type.bits - bits) if self.flip() else x
        return self.apply("shr", x, type.bits - bits)

    def amount(self, type):
        kind = self.rng.random()
        if kind < 0.45:
            return self.rng.randrange(0, type.bits, 8)
        if kind < 0.7:
            return self.rng.randrange(type.bits)
        x = self.any(type)
        x = self.apply("or", x, type.bits // 2) if kind < 0.75 else x
        return x if kind > 0.95 else self.apply("and", x, type.bits - 1)

    def draw_ops(self, type):
        x = self.any(type)
        for _ in range(self.rng.randint(1, 4)):
            name = self.rng.choice(self.ops.BINARY + self.ops.UNARY)
            if name in self.ops.UNARY:
                x = self.ops.unary(name, x)
            else:
                x = self.apply(
                    name, x, self.amount(type) if name[:2] == "sh" else self.operand(type)
                )
        return x

    def draw_logic(self, type):
        terms = [self.any(type) for _ in range(self.rng.randint(2, 3))]
        for _ in range(self.rng.randint(2, 6)):
            other = self.rng.choice([*terms, *terms, -1, number(self.rng, type.bits)])
            terms.append(self.apply(self.rng.choice(["and", "or", "xor"]), terms[-1], other))
        return terms[-1]

    def draw_bytes(self, type):
        """Fields of terms, moved and joined."""
        width = min(self.rng.choice([8, 8, 16]), type.bits)
        sources = [self.narrow(type) if self.flip() else self.any(type) for _ in range(2)]
        total = None
        for place in range(0, type.bits, width)[:4]:
            x = self.apply("shr", self.rng.choice(sources), self.rng.randrange(0, type.bits, 8))
            if self.rng.random() < 0.8:
                x = self.apply("and", x, 2**width - 1)
            x = self.apply("shl", x, place)
            total = (
                self.apply(self.rng.choice(["or"] * 5 + ["add", "xor"]), total, x) if total else x
            )
        return total

    def draw_funnel(self, type):
        x, amount = self.any(type), self.amount(type)
        if isinstance(amount, Term):
            rest = self.apply("sub", self.ops.constant(0, type), amount)
            rest = self.apply("and", rest, type.bits - 1)
        else:
            rest = -amount % type.bits
        low = self.apply("shr", x if self.flip() else self.any(type), rest)
        return self.apply("or", self.apply("shl", x, amount), low)

    def draw_chain(self, type):
        """One pair of ops over and over, as in a hash."""
        x, other = self.any(type), self.operand(type)
        shift, join = self.rng.choice(["shl", "shl", "shr"]), self.rng.choice(["add", "xor", "or"])
        for _ in range(self.rng.randint(3, 8)):
            shifted = self.apply(shift, x, self.rng.randint(1, 5) % type.bits)
            x = self.apply(join, shifted, x if self.flip() else other)
        return x

    def draw_products(self, type):
        bits = self.rng.choice([8, 8, 16, 24, 24, 32])
        total = self.any(type) if self.flip() else None
        for _ in range(self.rng.randint(1, 4 if bits == 8 else 2)):
            x = self.apply("mul", self.narrow(type, bits), self.narrow(type, bits))
            x = self.apply("shr", x, self.amount(type)) if self.rng.random() < 0.2 else x
            total = self.apply(self.rng.choice(["add", "add", "sub"]), total, x) if total else x
        return total

    def draw_division(self, type):
        bits = self.rng.choice([8, 16, 23, 24, 32, 64])
        x = self.narrow(type, bits)
        y = self.narrow(type, bits) if self.rng.random() < 0.6 else number(self.rng, type.bits)
        name = self.rng.choice(["div", "rem"])
        try:
            return self.apply(name, x, y)
        except Undefined:
            return self.apply(name, x, self.apply("or", y, 1) if isinstance(y, Term) else 3)

    def draw_ladder(self, type):
        x = self.any(type)
        for _ in range(self.rng.randint(1, 4)):
            x = self.apply("shl", x, self.rng.randint(1, 4) % type.bits)
            x = self.apply(self.rng.choice(["add", "add", "sub", "or"]), x, self.operand(type))
        return x

    def draw_clamp(self, type):
        x = self.any(self.rng.choice(self.ops.TYPES))
        x = self.apply("shr", x, self.amount(x.type)) if self.flip() else x
        if self.flip():
            return self.ops.saturate(x, type, self.flip())
        signed = self.flip()
        for name in self.rng.sample(["min", "max"], 2):
            x = self.apply(name, x, self.operand(x.type), signed)
        return x

    def condition(self, type):
        """A mask and the terms that it compares: often a sum or a difference and its operand."""
        x = self.any(type if self.flip() else self.rng.choice(self.ops.TYPES))
        y = self.operand(x.type)
        if self.flip():
            y = self.apply(self.rng.choice(["add", "sub"]), x, y)
        y = y if isinstance(y, Term) else self.ops.constant(y, x.type)
        return self.ops.compare(self.rng.choice(list(PREDICATES)), x, y, self.flip()), x, y

    def choose(self, type, mask, x, y):
        arms = [self.any(type), *(self.ops.constant(n, type) for n in (0, 1, -1))]
        arms += [x, y, x, y] if x.type == type else [self.any(type)]
        return self.ops.select(mask, *self.rng.sample(arms, 2))

    def draw_choice(self, type):
        return self.choose(type, *self.condition(type))


class ScalarProgram(Program):
    """Each block loads inputs of its own. Arguments are the same for all."""

    def place(self, type, numbers, is_output):
        pointer, start = self.memory.append(type, numbers, is_output)
        at = self.kernel.arith("addi", self.kernel.launch_id("get_block_idx"), start)
        return f"{pointer}[{at}] : {pointer.type}"

    def load(self, type):
        stored = SIGNLESS[type.bits]
        if self.rng.random() < 0.3:
            return self.ops.cast(argument(self.kernel, self.rng, stored, BLOCKS), type)
        numbers = np.array([number(self.rng, type.bits) for _ in range(BLOCKS)], object)
        text = f"pto.load_scalar {self.place(stored, numbers, False)} -> {stored}"
        return self.ops.cast(self.ops.define(text, stored, numbers), type)

    def store(self, x, where=True):
        x = self.ops.cast(x, SIGNLESS[max(x.type.bits, 8)], self.flip())
        place = self.place(x.type, np.where(where, x.numbers, None), True)
        self.kernel.emit(f"pto.store_scalar {x.value}, {place}, {x.type}")

    def draw_branch(self, type):
        """The store keeps the branch from becoming a select. Selects may share its condition."""
        mask, x, y = self.condition(type)
        holds = mask.numbers == 1
        other = self.choose(type, mask, x, y) if self.flip() else self.any(type)
        result = self.kernel.define(f"scf.if {mask.value} -> {type} {{", type.name)
        arms, is_first = [], self.flip()
        for taken, end in [(True, "} else {"), (False, "}")]:
            arms.append(other)
            if taken == is_first:
                arms[-1] = self.attempt([self.draw_logic, self.draw_ladder, self.draw_choice], type)
                self.store(arms[-1] if self.flip() else other, holds == taken)
            self.kernel.emit(f"scf.yield {arms[-1].value} : {type}")
            self.kernel.emit(end)
        return Term(result, type, np.where(holds, *(arm.numbers for arm in arms)))


class TileProgram(Program):
    def place(self, type, numbers, is_output):
        pointer, start = self.memory.append(type, numbers, is_output)
        rows, cols = self.ops.shape
        base = self.kernel.define(
            f"pto.addptr {pointer}, {self.kernel.index(start)} : {pointer.type} -> {pointer.type}",
            pointer.type,
        )
        return self.kernel.window(base, type, (rows, cols))

    def load(self, type):
        if self.terms and self.rng.random() < 0.2:
            return self.ops.splat(argument(self.kernel, self.rng, SIGNLESS[type.bits], 1), type)
        pool = [number(self.rng, type.bits) for _ in range(64)]
        numbers = np.array(self.rng.choices(pool, k=np.prod(self.ops.shape)), object)
        numbers = numbers.reshape(self.ops.shape)
        return self.ops.define("tload", [self.place(type, numbers, False)], type, numbers)

    def store(self, x):
        self.kernel.op("tstore", [self.ops.tile(x)], self.place(x.type, x.numbers, True))


def argument(kernel, rng, type, blocks):
    value = number(rng, type.bits)
    return Term(
        kernel.argument(type.signed(value), type.name), type, np.full(blocks, value, object)
    )


def is_scalar(seed):
    return seed // PROGRAMS_IN_A_KERNEL % 2 == 0


def build(seeds):
    memory = Memory(Kernel())
    for seed in seeds:
        rng = random.Random(seed)
        if is_scalar(seed):
            ScalarProgram(Scalars(memory.kernel, rng, BLOCKS), memory, rng).build()
        else:
            TileProgram(Tiles(memory.kernel, rng, rng.choice(SHAPES)), memory, rng).build()
    return memory


def count_failures(seeds):
    memory = build(seeds)
    try:
        for target in TARGETS:
            memory.check(*target, grid=BLOCKS if is_scalar(seeds[0]) else 1)
    except AssertionError as error:
        alone = sum(count_failures([seed]) for seed in seeds) if len(seeds) > 1 else 0
        if not alone:
            print(f"--first={seeds[0]} --count={len(seeds)}: {error}", flush=True)
        return alone or len(seeds)
    return 0


parser = argparse.ArgumentParser()
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=1)
parser.add_argument("--print", action="store_true", help="show the kernels, and run nothing")
options = parser.parse_args()
kernels = {}
for seed in range(options.first, options.first + options.count):
    kernels.setdefault(seed // PROGRAMS_IN_A_KERNEL, []).append(seed)
if options.print:
    print(*(build(seeds).kernel.text() for seeds in kernels.values()))
    sys.exit()
failures = sum(map(count_failures, kernels.values()))
print(f"{options.count - failures} of {options.count} programs agree")
sys.exit(failures != 0)
