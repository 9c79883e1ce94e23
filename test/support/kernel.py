"""Builds a kernel together with its arguments and the values that it should leave."""

import contextlib
from dataclasses import dataclass, replace

import harness
import numpy as np
from formats import F32


@dataclass
class Value:
    name: str
    type: str

    def __str__(self):
        return self.name


@dataclass
class Tile(Value):
    space: str
    shape: tuple
    element: object


def tile_type(space, shape, element, valid=None, extra=""):
    """A valid extent that is not an int is `?`."""
    text = f"!pto.tile_buf<{space}, {shape[0]}x{shape[1]}x{element}"
    if valid:
        text += ", valid=" + "x".join(str(n) if isinstance(n, int) else "?" for n in valid)
    return text + (f", {extra}>" if extra else ">")


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


class Kernel:
    def __init__(self):
        self.parameters, self.arguments, self.lines, self.checks = [], [], [], []
        self.count = self.depth = 0
        self.functions = []
        # Whether the pointer parameters promise not to overlap.
        self.noalias = False

    # Text.

    def emit(self, line):
        self.lines.append("  " * (self.depth + 1) + line)

    def define(self, text, type):
        self.count += 1
        self.emit(f"%{self.count} = {text}")
        return Value(f"%{self.count}", type)

    @contextlib.contextmanager
    def region(self, header):
        self.emit(header + " {")
        self.depth += 1
        yield
        self.depth -= 1
        self.emit("}")

    @contextlib.contextmanager
    def loop(self, end, start=0, step=1):
        self.count += 1
        counter = Value(f"%i{self.count}", "index")
        bounds = f"{self.index(start)} to {self.index(end)} step {self.index(step)}"
        with self.region(f"scf.for {counter} = {bounds}"):
            yield counter

    @contextlib.contextmanager
    def call(self, operands):
        """What is emitted within becomes a function, which may use only `operands`."""
        name = f"@function{len(self.functions)}"
        self.emit(f"func.call {name}({names(operands)}) : ({types(operands)}) -> ()")
        caller, depth, self.lines, self.depth = self.lines, self.depth, [], 0
        yield
        parameters = ", ".join(f"{value}: {value.type}" for value in operands)
        self.functions += [f"func.func private {name}({parameters}) {{", *self.lines, "  return\n}"]
        self.lines, self.depth = caller, depth

    def text(self):
        parameters = ", ".join(
            f"{p}: {p.type}" + " {llvm.noalias}" * (self.noalias and p.type.startswith("!pto.ptr"))
            for p in self.parameters
        )
        header = f"func.func @kernel({parameters}) {{"
        return "\n".join([*self.functions, header, *self.lines, "  return", "}\n"])

    # Scalars and arguments.

    def constant(self, number, type):
        text = f"{float(number):.17e}" if type.startswith(("f", "bf")) else int(number)
        return self.define(f"arith.constant {text} : {type}", type)

    def index(self, number):
        return number if isinstance(number, Value) else self.constant(number, "index")

    def arith(self, op, x, y):
        return self.define(f"arith.{op} {self.index(x)}, {self.index(y)} : index", "index")

    def compare(self, predicate, x, y):
        return self.define(
            f"arith.cmpi {predicate}, {self.index(x)}, {self.index(y)} : index", "i1"
        )

    def launch_id(self, op):
        return self.define(
            f"arith.index_cast {self.define(f'pto.{op}', 'i64')} : i64 to index", "index"
        )

    def argument(self, contents, type="index"):
        """A value that the compiler cannot know."""
        self.parameters.append(Value(f"%arg{len(self.parameters)}", type))
        self.arguments.append(contents)
        return self.parameters[-1]

    def pointer(self, storage, element):
        return self.argument(np.ascontiguousarray(storage), f"!pto.ptr<{element}>")

    def output(self, expected, element, what="result", pointer=None, **tolerance):
        """A pointer to poison, which should end up as `expected`. See `untouched`."""
        pointer = pointer or self.argument(None, f"!pto.ptr<{element}>")
        index = self.parameters.index(pointer)
        self.arguments[index] = harness.poison(np.shape(expected), element)
        self.checks.append((index, element, expected, what, tolerance))
        return pointer

    # Tiles.

    def window(self, pointer, element, shape, strides=None, offsets=None, sizes=None):
        def indices(values):
            return names([self.index(value) for value in values])

        strides = strides or [int(np.prod(shape[i + 1 :])) for i in range(len(shape))]
        dims = "?x" * len(shape) + str(element)
        view = self.define(
            f"pto.make_tensor_view {pointer}, shape = [{indices(shape)}], "
            f"strides = [{indices(strides)}] : !pto.tensor_view<{dims}>",
            f"!pto.tensor_view<{dims}>",
        )
        type = f"!pto.partition_tensor_view<{dims}>"
        return self.define(
            f"pto.partition_view {view}, offsets = [{indices(offsets or [0] * len(shape))}], "
            f"sizes = [{indices(sizes or shape)}] : {view.type} -> {type}",
            type,
        )

    def tile(self, shape, element=F32, space="vec", valid=None, extra="", addr=None):
        """Each valid extent is an int, which goes in the type, or a `Value`."""
        clauses = "" if addr is None else f" addr = {self.constant(addr, 'i64')}"
        for key, extent in zip(["valid_row", "valid_col"], valid or []):
            if isinstance(extent, Value):
                clauses += f" {key} = {extent}"
        type = tile_type(space, shape, element, valid, extra)
        return Tile(
            self.define(f"pto.alloc_tile{clauses} : {type}", type).name,
            type,
            space,
            tuple(shape),
            element,
        )

    def subview(self, source, offsets, shape, valid=None, operands=None):
        """`valid` goes in the type, and `operands` in the `valid` clause."""
        extra = "blayout=col_major" if "col_major" in source.type else ""
        type = tile_type(source.space, shape, source.element, valid, extra)
        clause = f" valid [{names([self.index(n) for n in operands])}]" if operands else ""
        value = self.define(
            f"pto.subview {source}[{names([self.index(n) for n in offsets])}] "
            f"sizes [{shape[0]}, {shape[1]}]{clause} : {source.type} -> {type}",
            type,
        )
        return Tile(value.name, type, source.space, tuple(shape), source.element)

    def reshape(self, source, shape, element=None, valid=None, extra=""):
        element = element or source.element
        type = tile_type(source.space, shape, element, valid, extra)
        value = self.define(f"pto.treshape {source} : {source.type} -> {type}", type)
        return Tile(value.name, type, source.space, tuple(shape), element)

    def ring(self, like, count):
        """Returns a function from an index to a slot with the type of the tile `like`."""
        type = f"!pto.multi_tile_buf<{like.type}, count={count}>"
        ring = self.define(f"pto.alloc_multi_tile : {type}", type)

        def get(index):
            text = f"pto.multi_tile_get {ring}[{self.index(index)}] : {type} -> {like.type}"
            return replace(like, name=self.define(text, like.type).name)

        return get

    def op(self, name, inputs, dst, attributes=""):
        attributes = attributes and f" {{{attributes}}}"
        self.emit(
            f"pto.{name} ins({names(inputs)}{attributes} : {types(inputs)}) "
            f"outs({dst} : {dst.type})"
        )
        return dst

    def fill(self, tile, values):
        """Loads `values` into the tile's valid region."""
        pointer = self.pointer(tile.element.encode(values), tile.element)
        return self.op("tload", [self.window(pointer, tile.element, np.shape(values))], tile)

    def load(self, values, element=F32, **options):
        return self.fill(self.tile(np.shape(values), element, **options), values)

    def expect(self, tile, expected, what="result", element=None, **tolerance):
        """Stores the tile, whose valid region should be `expected`, and nothing else."""
        element = element or tile.element
        whole = untouched(tile.shape, element)
        whole[: expected.shape[0], : expected.shape[1]] = expected
        pointer = self.output(whole, element, f"{what} ({element})", **tolerance)
        self.op("tstore", [tile], self.window(pointer, element, tile.shape))

    # Running.

    def run(self, device, *flags, **options):
        return harness.run(self.text(), self.arguments, *flags, device=device, **options)

    def check(self, device, *flags, **options):
        assert self.checks
        result = self.run(device, *flags, **options)
        for index, element, expected, what, tolerance in self.checks:
            harness.check(element.decode(result[index]), expected, what, **tolerance)
        return result


class Spec:
    """A dataclass from which `build(rng)` makes a kernel."""

    def with_(self, **changes):
        return replace(self, **changes)

    def check(self, device, rng, *flags, **options):
        try:
            return self.build(rng).check(device, *flags, **options)
        except AssertionError as error:
            raise AssertionError(f"{self}\n{error}") from None


def untouched(shape, element):
    """The values of an output that nothing wrote to."""
    return element.decode(harness.poison(shape, element))
