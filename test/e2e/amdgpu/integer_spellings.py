# RUN: %python %s emu
"""The type and the sign of a kernel's offsets cost little, and change no result."""

import contextlib
import re
from unittest import mock

import numpy as np
from attention import Attention
from formats import F4, F32
from gemm import Gemm
from harness import main
from kernel import Kernel, Value

SPELLINGS = [
    dict(type="i32"),
    dict(type="i64"),
    dict(minimum="select"),
    dict(minimum="branch", type="i32"),
]


@contextlib.contextmanager
def spelt(type="index", minimum="op", sign="s"):
    """Has every `Kernel` write its integer arithmetic in this way."""
    plain_define = Kernel.define

    def define(k, text, result_type):
        result = plain_define(k, text, result_type)
        if cast := re.fullmatch(rf"arith.index_cast (\S+) : {type} to index", text):
            result.narrow = Value(cast[1], type)
        return result

    def narrow(k, x):
        if not isinstance(x, Value):
            return k.constant(x, type)
        if type == "index" or hasattr(x, "narrow"):
            return getattr(x, "narrow", x)
        return k.define(f"arith.index_cast {x} : index to {type}", type)

    def widen(k, x):
        if type == "index":
            return x
        return k.define(f"arith.index_cast {x} : {type} to index", "index")

    def compare(k, predicate, x, y):
        predicate = re.sub("^s", sign, predicate)
        return k.define(f"arith.cmpi {predicate}, {narrow(k, x)}, {narrow(k, y)} : {type}", "i1")

    def arith(k, op, x, y):
        operands = narrow(k, x), narrow(k, y)
        text = "arith.{} {}, {} : {}".format(op.replace("minsi", f"min{sign}i"), *operands, type)
        if op == "minsi" and minimum != "op":
            text = {
                "select": "arith.select {0}, {1}, {2} : {3}",
                "branch": "scf.if {0} -> {3} {{ scf.yield {1} : {3} }} "
                "else {{ scf.yield {2} : {3} }}",
            }[minimum].format(compare(k, "slt", x, y), *operands, type)
        return widen(k, k.define(text, type))

    @contextlib.contextmanager
    def loop(k, end, start=0, step=1):
        bounds = "{} to {} step {}".format(*(narrow(k, x) for x in (start, end, step)))
        counter = Value(f"%trip{k.count}", type)
        with k.region(f"scf.for {counter} = {bounds}" + f" : {type}" * (type != "index")):
            yield widen(k, counter)

    with mock.patch.multiple(Kernel, define=define, arith=arith, compare=compare, loop=loop):
        yield


def copy_in_pieces(rng, length=40_000, piece=1024):
    """The last piece is shorter."""
    k, values = Kernel(), rng.random(length, np.float32)
    k.noalias = True
    source, target = k.pointer(values, F32), k.output(values, F32)
    end = k.define(f"arith.index_cast {k.argument(length, 'i32')} : i32 to index", "index")
    type = "!pto.ptr<f32, ub>"
    buffer = k.define(f"pto.castptr {k.constant(0, 'i64')} : i64 -> {type}", type)
    with k.loop(k.arith("ceildivsi", end, piece)) as trip:
        start = k.arith("muli", trip, piece)
        size = k.arith("muli", k.arith("minsi", k.arith("subi", end, start), piece), 4)
        size = k.define(f"arith.index_cast {size} : index to i64", "i64")
        here, there = (
            k.define(f"pto.addptr {p}, {start} : {p.type}", p.type) for p in (source, target)
        )
        k.emit(f"pto.copy_gm_to_ubuf {here}, {buffer}, {size} : {here.type}, {type}, i64")
        k.emit(f"pto.copy_ubuf_to_gm {buffer}, {there}, {size} : {type}, {there.type}, i64")
    return k


def check_costs(check, spellings, most):
    plain = check().cycles
    for spelling in spellings:
        with spelt(**spelling):
            ratio = check().cycles / plain
        assert ratio <= most, (spelling, ratio)


def test_the_length_of_a_copy(device, rng):
    check_costs(
        lambda: copy_in_pieces(rng).check(device, "--sync=ignore", counters=True),
        SPELLINGS + [dict(sign="u"), dict(sign="u", type="i32", minimum="select")],
        1.02,
    )


def test_the_last_keys_of_attention(device, rng):
    check_costs(lambda: Attention(keys=1000).check(device, rng, counters=True), SPELLINGS, 1.05)


def test_pipelines_by_hand(device, rng):
    for gemm in [
        Gemm((64, 64, 2048), (64, 64, 16), loop="ring"),
        Gemm((64, 128, 4096), (64, 128, 256), F4, F4, scaled=True, loop="parity"),
    ]:
        check_costs(lambda: gemm.check(device, rng, counters=True), SPELLINGS[:2], 1.05)


def test_what_is_left_of_a_bound_wraps_as_written(device, rng):
    """Only the bound of the loop itself is known to lie ahead of its counter."""
    step, top = 2**28, 2**31 - 1
    for end, other in [(0, 5), (-7, 5), (3, -top), (top, 0), (top - step, -top), (5 * step, 1)]:
        with spelt("i32", sign="u"):
            k = Kernel()
            out = k.argument(np.full((8, 2), -1, np.int64), "!pto.ptr<i64>")
            limits = [
                k.define(f"arith.index_cast {k.argument(n, 'i32')} : i32 to index", "index")
                for n in (end, other)
            ]
            count = k.arith("divsi", k.arith("addi", limits[0], step - 1), step)
            with k.loop(count) as trip:
                for column, limit in enumerate(limits):
                    left = k.arith("subi", limit, k.arith("muli", trip, step))
                    size = k.arith("muli", k.arith("minsi", left, 2**30), 2)
                    size = k.define(f"arith.index_cast {size} : index to i64", "i64")
                    place = k.arith("addi", k.arith("muli", trip, 2), column)
                    k.emit(f"pto.store_scalar {size}, {out}[{place}] : {out.type}, i64")
        expected = np.full((8, 2), -1, np.int64)
        for trip in range(int(np.int32(np.int64(end + step - 1))) // step):
            left = (np.array([end, other]) - trip * step).astype(np.uint32)
            expected[trip] = (np.minimum(left, 2**30) * 2).astype(np.int32)
        assert np.array_equal(k.run(device)[0], expected), (end, other)


main(globals())
