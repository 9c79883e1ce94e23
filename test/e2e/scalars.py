# RUN: %python %s sim
# RUN: %python %s emu
"""Scalar arithmetic, control flow, calls and block ids."""

import math

from itertools import product

import numpy as np
from formats import F32, I32
from harness import check, main, run
from kernel import Kernel


def expect_scalar(k, value, expected, what, **tolerance):
    element = F32 if value.type == "f32" else I32
    target = k.output(np.array([expected]), element, what, **tolerance)
    k.emit(f"pto.store_scalar {value}, {target}[{k.index(0)}] : {target.type}, {value.type}")


def expect_equal(k, value, expected, what):
    """For an integer of any width."""
    right = k.constant(expected, value.type)
    wrong = k.define(f"arith.cmpi ne, {value}, {right} : {value.type}", "i1")
    expect_scalar(k, k.define(f"arith.extui {wrong} : i1 to i32", "i32"), 0, what)


def test_integers(device, rng):
    k = Kernel()
    x, y = -47, 5
    unsigned = x % 2**32
    a, b = k.argument(x, "i32"), k.argument(y, "i32")
    for op, expected in dict(
        addi=x + y,
        subi=x - y,
        muli=x * y,
        andi=x & y,
        ori=x | y,
        xori=x ^ y,
        shli=x << y,
        shrsi=x >> y,
        shrui=unsigned >> y,
        maxsi=y,
        minsi=x,
        maxui=x,
        minui=y,
        divsi=-9,
        remsi=-2,
        divui=unsigned // y,
        remui=unsigned % y,
        ceildivsi=-9,
        floordivsi=-10,
        ceildivui=-(-unsigned // y),
    ).items():
        expect_scalar(k, k.define(f"arith.{op} {a}, {b} : i32", "i32"), expected, op)
    byte = k.define(f"arith.trunci {a} : i32 to i8", "i8")
    less = k.define(f"arith.cmpi ult, {a}, {b} : i32", "i1")
    for text, expected in [
        (f"arith.extsi {byte} : i8 to i32", x),
        (f"arith.extui {byte} : i8 to i32", x % 256),
        (f"arith.select {less}, {a}, {b} : i32", y),
        (f"math.absi {a} : i32", -x),
    ]:
        expect_scalar(k, k.define(text, "i32"), expected, text)
    k.check(device)


def test_signed_divisions_by_constants(device, rng):
    """An `index` that comes from an `i32` is divided in 32 bits."""
    rules = dict(
        ceildivsi=lambda x, y: -(-x // y),
        floordivsi=lambda x, y: x // y,
        divsi=lambda x, y: abs(x) // y * (1 if x > 0 else -1),
        remsi=lambda x, y: abs(x) % y * (1 if x > 0 else -1),
    )
    for bits, kind in [(8, "i8"), (32, "i32"), (64, "i64"), (32, "index")]:
        k, top = Kernel(), 2 ** (bits - 1)
        for x in [0, 1, 96, 97, top - 1, -top, -96, -15]:
            count = k.argument(x, f"i{bits}")
            if kind == "index":
                count = k.define(f"arith.index_cast {count} : i32 to index", kind)
            for (op, rule), y in product(rules.items(), [1, 16, 96, top // 2]):
                result = k.define(f"arith.{op} {count}, {k.constant(y, kind)} : {kind}", kind)
                expect_equal(k, result, rule(x, y), f"{op} {x}, {y} : {kind}")
        k.check(device)


def test_minima_of_a_wide_and_a_narrow_number(device, rng):
    """These are taken in 32 bits, if the wide one is not negative."""
    for x in [0, 5, 2**31, 2**32 - 1, 2**32 + 3, -1, -(2**32)]:
        k = Kernel()
        number = k.argument(x, "i64")
        floor = k.define(f"arith.maxsi {number}, {k.constant(0, 'i64')} : i64", "i64")
        word = k.define(f"arith.andi {number}, {k.constant(2**32 - 1, 'i64')} : i64", "i64")
        for y, cast in product([0, 7, 2**31 - 1, -(2**31), -2], ["extsi", "extui"]):
            limit = k.define(f"arith.{cast} {k.argument(y, 'i32')} : i32 to i64", "i64")
            most = y if cast == "extsi" else y % 2**32
            for wide, value in [(floor, max(x, 0)), (word, x % 2**32)]:
                for pair in [f"{wide}, {limit}", f"{limit}, {wide}"]:
                    least = k.define(f"arith.minsi {pair} : i64", "i64")
                    expect_equal(k, least, min(value, most), f"min({value}, {most})")
        k.check(device)


def test_ceiling_divisions_by_powers_of_two(device, rng):
    for bits in [8, 32, 64]:
        k, kind, top = Kernel(), f"i{bits}", 2 ** (bits - 1)
        for x in [0, 1, 16, 17, top - 1, -top, -15, -1]:
            count = k.argument(x, kind)
            for divisor in [1, 2, 16, top // 2]:
                right = (-(-(x % (2 * top)) // divisor) + top) % (2 * top) - top
                text = f"arith.ceildivui {count}, {k.constant(divisor, kind)} : {kind}"
                expect_equal(k, k.define(text, kind), right, f"{x} / {divisor} in {kind}")
        k.check(device)


def test_floats(device, rng):
    k = Kernel()
    x, y = 2.75, -1.5
    a, b = k.argument(x, "f32"), k.argument(y, "f32")
    half = k.define(f"arith.truncf {k.argument(0.1, 'f32')} : f32 to f16", "f16")
    whole = k.define(f"arith.fptosi {b} : f32 to i32", "i32")
    greater = k.define(f"arith.cmpf ogt, {a}, {b} : f32", "i1")
    cases = {
        f"arith.{op} {a}, {b} : f32": expected
        for op, expected in dict(
            addf=x + y, subf=x - y, mulf=x * y, divf=x / y, maximumf=x, minimumf=y, maxnumf=x
        ).items()
    }
    cases |= {
        f"math.{op} {a} : f32": expected
        for op, expected in dict(
            sqrt=x**0.5,
            rsqrt=x**-0.5,
            exp=math.exp(x),
            exp2=2**x,
            log=math.log(x),
            log2=math.log2(x),
            tanh=math.tanh(x),
            erf=math.erf(x),
            sin=math.sin(x),
            cos=math.cos(x),
            expm1=math.expm1(x),
            log1p=math.log1p(x),
            floor=2,
            ceil=3,
            absf=x,
        ).items()
    }
    cases |= {
        f"arith.negf {a} : f32": -x,
        f"math.fma {a}, {b}, {a} : f32": x * y + x,
        f"arith.extf {half} : f16 to f32": float(np.float16(0.1)),
        f"arith.sitofp {whole} : i32 to f32": -1,
        f"arith.select {greater}, {a}, {b} : f32": x,
    }
    for text, expected in cases.items():
        expect_scalar(k, k.define(text, "f32"), expected, text, rtol=1e-6)
    k.check(device)


COLLATZ = """
func.func private @next(%n: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %odd = arith.trunci %n : i32 to i1
  %next = scf.if %odd -> i32 {
    %tripled = arith.muli %n, %c3 : i32
    %up = arith.addi %tripled, %c1 : i32
    scf.yield %up : i32
  } else {
    %down = arith.shrui %n, %c1 : i32
    scf.yield %down : i32
  }
  return %next : i32
}

func.func @collatz(%lengths: !pto.ptr<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %block = pto.get_block_idx
  %blocks = pto.get_block_num
  %subblock = pto.get_subblock_idx
  %subblocks = pto.get_subblock_num
  %first = arith.muli %block, %subblocks : i64
  %rank = arith.addi %first, %subblock : i64
  %start64 = arith.addi %rank, %blocks : i64
  %start = arith.trunci %start64 : i64 to i32
  %end:2 = scf.while (%n = %start, %steps = %c0) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %n, %c1 : i32
    scf.condition(%more) %n, %steps : i32, i32
  } do {
  ^bb0(%n: i32, %steps: i32):
    %next = func.call @next(%n) : (i32) -> i32
    %counted = arith.addi %steps, %c1 : i32
    scf.yield %next, %counted : i32, i32
  }
  %index = arith.index_cast %rank : i64 to index
  pto.store_scalar %end#1, %lengths[%index] : !pto.ptr<i32>, i32
  return
}
"""


def test_while_calls_and_blocks(device, rng):
    lengths = run(COLLATZ, [np.zeros(5, np.int32)], device=device, grid=5)[0]
    check(lengths, [5, 8, 16, 3, 19])


CARRIED_TILES = """
!tile = !pto.tile_buf<vec, 8x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<8x64xf32>

func.func @fibonacci(%x: !pto.ptr<f32>, %trips: index, %older: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c8, %c64], strides = [%c64, %c1] : !view
  %window = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c8, %c64] : !view
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  pto.tload ins(%window : !window) outs(%a : !tile)
  pto.tmov ins(%a : !tile) outs(%b : !tile)
  %last:2 = scf.for %i = %c0 to %trips step %c1 iter_args(%old = %a, %new = %b) -> (!tile, !tile) {
    pto.tadd ins(%old, %new : !tile, !tile) outs(%old : !tile)
    scf.yield %new, %old : !tile, !tile
  }
  %chosen = scf.if %older -> !tile {
    scf.yield %last#0 : !tile
  } else {
    scf.yield %last#1 : !tile
  }
  pto.tstore ins(%chosen : !tile) outs(%window : !window)
  return
}
"""


def test_tiles_through_loops_and_branches(device, rng):
    x = rng.integers(-99, 99, (8, 64))
    for trips, older, factor in [(0, 0, 1), (4, 0, 8), (5, 1, 8), (5, 0, 13)]:
        check(run(CARRIED_TILES, [F32.encode(x), trips, older], device=device)[0], factor * x)


main(globals())
