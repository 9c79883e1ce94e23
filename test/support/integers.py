"""Integer expressions on scalars and on tiles, each with its value in Python's integers.

A value is an array of objects, from 0 up to 2 ** bits: one for each block of a scalar, and one for
each element of a tile. An op raises `Undefined` if its result would be so for any of them.
"""

import operator
from dataclasses import dataclass

import numpy as np
from kernel import Value


class Undefined(Exception):
    pass


@dataclass(frozen=True)
class Type:
    name: str
    bits: int

    def __str__(self):
        return self.name

    @property
    def dtype(self):
        return np.dtype(f"{'u' if self.name[0] == 'u' else 'i'}{self.bits // 8}")

    def signed(self, values):
        return values - (values >> self.bits - 1 << self.bits)

    def encode(self, values):
        return values.astype(f"u{self.bits // 8}").view(self.dtype)


BOOL, INDEX = Type("i1", 1), Type("index", 64)
SIGNLESS = {bits: Type(f"i{bits}", bits) for bits in (8, 16, 32, 64)}
UNSIGNED = {bits: Type(f"ui{bits}", bits) for bits in (8, 16, 32, 64)}


@dataclass
class Term:
    value: Value
    type: Type
    # As unsigned numbers.
    numbers: np.ndarray

    def read(self, signed):
        return self.type.signed(self.numbers) if signed else self.numbers


def each(function, *arrays):
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


def truncating(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


PREDICATES = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
WRAPPING = dict(add=operator.add, sub=operator.sub, mul=operator.mul, shl=operator.lshift)
BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
# These read their operands as signed or as unsigned.
ORDERED = dict(min=min, max=max, shr=operator.rshift)
DIVISIONS = dict(
    div=truncating,
    rem=lambda x, y: x - y * truncating(x, y),
    ceildiv=lambda x, y: -(-x // y),
    floordiv=operator.floordiv,
)
FUNCTIONS = WRAPPING | BITWISE | ORDERED | DIVISIONS


class Scalars:
    """The ops of `arith` and `math`, some with the flags that hold for their operands."""

    TYPES = [*SIGNLESS.values(), INDEX, BOOL]
    UNARY = ["absi", "ctlz", "cttz", "ctpop"]
    BINARY = list(FUNCTIONS)

    def __init__(self, kernel, rng, blocks):
        self.kernel, self.rng, self.blocks = kernel, rng, blocks

    def define(self, text, type, numbers):
        return Term(self.kernel.define(text, type.name), type, numbers % 2**type.bits)

    def constant(self, number, type):
        numbers = np.full(self.blocks, number % 2**type.bits, object)
        literal = numbers[0] if type == BOOL else type.signed(numbers[0])
        return self.define(f"arith.constant {literal} : {type}", type, numbers)

    def unary(self, name, x):
        bits = x.type.bits
        function = dict(
            absi=lambda n: min(n, 2**bits - n),
            ctlz=lambda n: bits - n.bit_length(),
            cttz=lambda n: (n & -n).bit_length() - 1 if n else bits,
            ctpop=int.bit_count,
        )[name]
        return self.define(f"math.{name} {x.value} : {x.type}", x.type, each(function, x.numbers))

    def binary(self, name, x, y, signed=False):
        type, operands = x.type, f"{x.value}, {y.value}"
        signed |= name == "floordiv"
        left, right = x.read(signed), y.numbers if name[:2] == "sh" else y.read(signed)
        if name[:2] == "sh" and max(right) >= type.bits:
            raise Undefined
        if name in DIVISIONS and any(
            (right == 0) | (left == -(2 ** (type.bits - 1))) & (right == -1)
        ):
            raise Undefined
        exact = each(FUNCTIONS[name], left, right)
        suffix = "i" if name in WRAPPING | BITWISE else "si" if signed else "ui"
        fits = all(exact == Term(None, type, exact % 2**type.bits).read(signed))
        if name in WRAPPING and fits and self.rng.random() < 0.3:
            operands += f" overflow<{'nsw' if signed else 'nuw'}>"
        return self.define(f"arith.{name}{suffix} {operands} : {type}", type, exact)

    def cast(self, x, type, signed=False):
        if type == x.type:
            return x
        if INDEX in (type, x.type):
            op = "index_cast" if signed else "index_castui"
        else:
            op = "trunci" if type.bits < x.type.bits else "extsi" if signed else "extui"
        return self.define(f"arith.{op} {x.value} : {x.type} to {type}", type, x.read(signed))

    def saturate(self, x, type, signed):
        """To `type`, as signed or unsigned numbers."""
        if type.bits < x.type.bits:
            least = -(2 ** (type.bits - 1)) * signed
            x = self.binary("max", x, self.constant(least, x.type), signed=True)
            x = self.binary("min", x, self.constant(least + 2**type.bits - 1, x.type), signed=True)
        return self.cast(x, type, signed=True)

    def compare(self, predicate, x, y, signed):
        holds = each(lambda a, b: int(PREDICATES[predicate](a, b)), x.read(signed), y.read(signed))
        prefix = "" if predicate in ("eq", "ne") else "s" if signed else "u"
        text = f"arith.cmpi {prefix}{predicate}, {x.value}, {y.value} : {x.type}"
        return self.define(text, BOOL, holds)

    def select(self, mask, x, y):
        text = f"arith.select {mask.value}, {x.value}, {y.value} : {x.type}"
        return self.define(text, x.type, np.where(mask.numbers == 1, x.numbers, y.numbers))


class Tiles:
    """The elementwise ops of `pto`. The element type says whether an op is signed."""

    TYPES = [*SIGNLESS.values(), *UNSIGNED.values()]
    UNARY = ["abs", "neg", "not", "relu"]
    BINARY = [*WRAPPING, *BITWISE, *ORDERED, "div"]

    def __init__(self, kernel, rng, shape):
        self.kernel, self.rng, self.shape = kernel, rng, shape

    def define(self, op, operands, type, numbers, attributes=""):
        tile = self.kernel.op(op, operands, self.kernel.tile(self.shape, type), attributes)
        return Term(tile, type, numbers % 2**type.bits)

    def splat(self, scalar, type):
        """A term that stays a scalar until an op needs a tile."""
        return Term(scalar.value, type, np.full(self.shape, scalar.numbers[0], object))

    def constant(self, number, type):
        scalars = Scalars(self.kernel, self.rng, 1)
        return self.splat(scalars.constant(number, SIGNLESS[type.bits]), type)

    def tile(self, x):
        if x.value.type.startswith("!"):
            return x.value
        return self.define("texpands", [x.value], x.type, x.numbers).value

    def read(self, x):
        return x.read(x.type in SIGNLESS.values())

    def unary(self, name, x):
        function = dict(abs=abs, neg=operator.neg, relu=lambda n: max(n, 0)).get(name, operator.inv)
        return self.define(f"t{name}", [self.tile(x)], x.type, each(function, self.read(x)))

    def binary(self, name, x, y, signed=False):
        if name == "rem":
            return self.binary("sub", x, self.binary("mul", self.binary("div", x, y), y))
        left, right = self.read(x), self.read(y)
        if name[:2] == "sh":
            right = np.minimum(y.numbers, x.type.bits)
        function = (lambda a, b: b and truncating(a, b)) if name == "div" else FUNCTIONS[name]
        op = f"t{name}" if y.value.type.startswith("!") else f"t{name}s"
        return self.define(op, [self.tile(x), y.value], x.type, each(function, left, right))

    def convert(self, x, type, numbers, mode):
        attributes = f"satmode = #pto<saturation_mode {mode}>"
        return self.define("tcvt", [self.tile(x)], type, numbers, attributes)

    def cast(self, x, type, signed=False):
        return x if type == x.type else self.convert(x, type, self.read(x), "OFF")

    def saturate(self, x, type, signed):
        limits = np.iinfo(type.dtype)
        clamped = each(lambda n: min(max(n, int(limits.min)), int(limits.max)), self.read(x))
        return self.convert(x, type, clamped, "ON")

    def compare(self, predicate, x, y, signed):
        mask = self.kernel.tile((self.shape[0], 32), UNSIGNED[8])
        op = "tcmp" if y.value.type.startswith("!") else "tcmps"
        self.kernel.op(op, [self.tile(x), y.value], mask, f"cmpMode = #pto<cmp {predicate}>")
        return Term(mask, BOOL, PREDICATES[predicate](self.read(x), self.read(y)))

    def select(self, mask, x, y):
        numbers = np.where(mask.numbers, x.numbers, y.numbers)
        return self.define("tsel", [mask.value, self.tile(x), self.tile(y)], x.type, numbers)
