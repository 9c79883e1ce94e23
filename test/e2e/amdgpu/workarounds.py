# RUN: %python %s emu
"""Kernels that meet the bugs in test/Target/LLVMBugs are right on both chips."""

import itertools
import re

import harness
import numpy as np
from converted_product import ConvertedProduct, Factor
from formats import F16, F32, I8, I32, U8, U32, Integer
from kernel import Kernel, untouched

CHIPS = ["--chip=gfx950", "--chip=gfx942"]
SHAPE = (4, 64)
I64, U64 = Integer("i64", np.int64), Integer("ui64", np.uint64)


class TileKernel(Kernel):
    def random(self, rng, element, count):
        limits = np.iinfo(element.dtype)
        values = rng.integers(limits.min, limits.max, (count, *SHAPE), element.dtype, True)
        return values, [self.given(x, element) for x in values]

    def given(self, values, element):
        window = self.window(self.pointer(values, element), element, values.shape)
        return self.op("tload", [window], self.tile(values.shape, element))

    def apply(self, op, x, y=None, element=None):
        y = self.constant(y, f"i{x.element.bits}") if isinstance(y, int) else y
        return self.op(op, [x, y] if y else [x], self.tile(x.shape, element or x.element))

    def has_bits(self, device, tile, expected):
        pointer = self.pointer(harness.poison(tile.shape, tile.element), tile.element)
        self.op("tstore", [tile], self.window(pointer, tile.element, tile.shape))
        for chip in CHIPS:
            got = self.run(device, chip)[len(self.arguments) - 1]
            assert got.tobytes() == expected.astype(got.dtype).tobytes(), (chip, got, expected)


def test_a_chain_of_shifts_and_sums(device, rng):
    k = TileKernel()
    (value,), (tile,) = k.random(rng, U32, 1)
    for shift in [2, 1, 4, 3, 1, 2]:
        tile, value = (
            k.apply("tadds", k.apply("tshls", tile, shift), shift + 99),
            (value << shift) + shift + 99,
        )
        tile, value = k.apply("tadd", k.apply("tshls", tile, shift), tile), (value << shift) + value
    k.has_bits(device, tile, value)


def test_bitwise_ops_that_share_a_term(device, rng):
    k = TileKernel()
    (a, b), (x, y) = k.random(rng, I32, 2)
    shared, t = k.apply("txor", k.apply("tor", y, x), x), (b | a) ^ a
    k.has_bits(device, k.apply("tand", k.apply("txor", shared, y), shared), (t ^ b) & t)


def test_byte_products_with_a_subtraction(device, rng):
    k = TileKernel()
    (a, b, c, d, e), tiles = k.random(rng, I8, 5)
    left = k.apply("tsub", k.apply("tmul", *tiles[:2]), tiles[4])
    k.has_bits(device, k.apply("tadd", left, k.apply("tmul", *tiles[2:4])), a * b - e + c * d)


def test_signed_shift_joined_by_or(device, rng):
    k = TileKernel()
    (a, b), (x, y) = k.random(rng, I32, 2)
    joined = k.apply("tor", k.apply("tshrs", x, 16), k.apply("tshls", y, 16))
    k.has_bits(device, joined, a >> 16 | b << 16)


def test_or_with_a_word_of_ones(device, rng):
    for ones in (-3, -(2**31), 2**32 - 1):
        k = TileKernel()
        (a,), (x,) = k.random(rng, I64, 1)
        k.has_bits(device, k.apply("tors", x, ones), a | ones)


def test_a_wide_scalar_product_needs_no_or(device, rng):
    k, factors = Kernel(), rng.integers(2**30, 2**31, 2)
    x, y = (k.define(f"arith.extui {k.argument(n, 'i32')} : i32 to i64", "i64") for n in factors)
    product = k.define(f"arith.muli {x}, {y} : i64", "i64")
    out = k.output(factors[:1] * factors[1], I64)
    k.emit(f"pto.store_scalar {product}, {out}[{k.index(0)}] : {out.type}, i64")
    for chip in CHIPS:
        result = k.check(device, chip, counters=True)
        assert result.executed("s_mul_hi") and not result.executed("s_or_b64")


def test_shift_and_saturate(device, rng):
    for element in (U8, I8):
        k, a = TileKernel(), rng.integers(-6000, 6000, SHAPE, np.int32)
        result = k.apply("tcvt", k.apply("tshrs", k.given(a, I32), 4), element=element)
        limits = np.iinfo(element.dtype)
        k.has_bits(device, result, np.clip(a >> 4, limits.min, limits.max))


def test_24_bit_product_in_a_64_bit_sum(device, rng):
    k, mask = TileKernel(), 2**24 - 1
    (a, b, c), (x, y, z) = k.random(rng, I64, 3)
    product = k.apply("tmul", k.apply("tands", x, mask), k.apply("tands", y, mask))
    k.has_bits(device, k.apply("tadd", product, z), (a & mask) * (b & mask) + c)


def test_quotients_next_to_a_whole_number(device, rng):
    for element, bits in [(U32, 22), (U32, 24), (U32, 32), (U64, 24), (U64, 33), (U64, 64)]:
        k, top = TileKernel(), 2**bits - 1
        b = [max(int(rng.integers(top, dtype=np.uint64)) >> i % bits, 1) for i in range(256)]
        a = [top // y * y - i % 2 for i, y in enumerate(b)]
        a, b = (np.array(values, element.dtype).reshape(SHAPE) for values in (a, b))
        mask = top if bits < element.bits else -1
        x, y = (k.apply("tands", k.given(values, element), mask) for values in (a, b))
        k.has_bits(device, k.apply("tdiv", x, y), a // b)


def test_least_value_divided_in_a_wider_type(device, rng):
    for (narrow, wide), chip in itertools.product([(8, I32), (16, I32), (32, I64)], CHIPS):
        k, least = Kernel(), -(2 ** (narrow - 1))
        x, y = (
            k.define(f"arith.extsi {k.argument(n, f'i{narrow}')} : i{narrow} to {wide}", wide.name)
            for n in (least, -1)
        )
        quotient = k.define(f"arith.divsi {x}, {y} : {wide}", wide.name)
        out = k.output(np.array([-least]), wide)
        k.emit(f"pto.store_scalar {quotient}, {out}[{k.index(0)}] : {out.type}, {wide}")
        k.check(device, chip)


def test_remainder_of_a_counter_that_starts_at_a_quotient(device, rng):
    k, limit = Kernel(), 20
    narrow = k.define(f"arith.divui {k.argument(14, 'i32')}, {k.constant(3, 'i32')} : i32", "i32")
    start = k.define(f"arith.index_castui {narrow} : i32 to index", "index")
    out = k.output(np.where(np.arange(limit) < 4, untouched(limit, I64), np.arange(limit) % 3), I64)
    with k.loop(k.argument(limit), start) as i:
        rest = k.define(f"arith.index_cast {k.arith('remui', i, 3)} : index to i64", "i64")
        k.emit(f"pto.store_scalar {rest}, {out}[{i}] : {out.type}, i64")
    k.check(device)


def test_signs_of_zeros(device, rng):
    for shape in [(1, 1), SHAPE]:
        zeros, ones = np.zeros(shape, np.float32), np.ones(shape, np.float32)
        k = TileKernel()
        product = k.apply("tmul", k.given(-ones, F32), k.given(zeros, F32))
        k.has_bits(device, k.apply("tcvt", product, element=F16), -zeros)

        k = TileKernel()
        zero = k.op("texpands", [k.constant(0, "f32")], k.tile(shape))
        difference = k.apply("tsub", zero, k.given(zeros, F32))
        k.has_bits(device, k.apply("tmul", difference, k.given(ones, F32)), zeros)


def test_select_on_an_ordered_comparison(device, rng):
    for chip in CHIPS:
        k = Kernel()
        x, y, bound = k.argument("nan", "f32"), k.argument(1, "f32"), k.constant(3.5, "f32")
        differs = k.define(f"arith.cmpf one, {x}, {bound} : f32", "i1")
        chosen = k.define(f"arith.select {differs}, {y}, {bound} : f32", "f32")
        out = k.output(np.array([3.5]), F32)
        k.emit(f"pto.store_scalar {chosen}, {out}[{k.index(0)}] : {out.type}, f32")
        k.check(device, chip)


def test_select_and_branch_on_one_comparison(device, rng):
    """The scalar unit can't compare 64 bits for order, so the condition is a lane mask."""
    for a, chip in itertools.product([1, 3], CHIPS):
        k = Kernel()
        out = k.output(np.array([7, untouched(1, I32)[0]] if a > 2 else [8, 8]), I32)
        larger = k.compare("sgt", k.argument(a), k.argument(2))
        p, q = k.argument(7, "i32"), k.argument(8, "i32")
        chosen = k.define(f"arith.select {larger}, {p}, {q} : i32", "i32")
        with k.region(f"scf.if {larger}"):
            k.emit("} else {")
            k.emit(f"pto.store_scalar {chosen}, {out}[{k.index(1)}] : {out.type}, i32")
        k.emit(f"pto.store_scalar {chosen}, {out}[{k.index(0)}] : {out.type}, i32")
        k.check(device, chip)


def test_a_bit_that_is_tested_twice(device, rng):
    """Whether the scales of 59 rows end within a dword decides a branch, and then a mask."""
    a = Factor(I8, ("rows", "groups"), F16, via_mat=True)
    ConvertedProduct(a=a, tile=(64, 64, 128), depth=688, start=256, rows=59).check(device, rng)


def test_tile_position_from_a_comparison(device, rng):
    """LLVM computes the position in vector registers, and descriptors need it in scalar ones."""
    a, b = rng.integers(-3, 4, (2, 128, 128))
    for chip in CHIPS:
        k = Kernel()
        later = k.compare("sgt", k.launch_id("get_block_idx"), 0)
        row = k.arith("muli", k.define(f"arith.index_castui {later} : i1 to index", "index"), 64)
        col = k.arith("subi", 64, row)
        x, y = (k.pointer(F16.encode(values), F16) for values in (a, b))
        diagonal = np.kron(np.eye(2), np.ones((64, 64)))
        out = k.output(np.where(diagonal, untouched(1, F32), a @ b), F32)
        left, right = k.tile((64, 32), F16, "left"), k.tile((32, 64), F16, "right")
        acc = k.tile((64, 64), F32, "acc")
        with k.loop(128, step=32) as at:
            k.op("tload", [k.window(x, F16, a.shape, offsets=[row, at], sizes=left.shape)], left)
            k.op("tload", [k.window(y, F16, b.shape, offsets=[at, col], sizes=right.shape)], right)
            with k.region(f"scf.if {k.compare('eq', at, 0)}"):
                k.op("tmatmul", [left, right], acc)
                k.emit("} else {")
                k.op("tmatmul.acc", [acc, left, right], acc)
        k.op("tstore", [acc], k.window(out, F32, a.shape, offsets=[row, col], sizes=acc.shape))
        k.check(device, chip, grid=2)


def test_a_divisor_of_zero_in_a_loop_without_trips(device, rng):
    """The division leaves the loop, which LLVM would then take to have a trip."""
    for op, count in itertools.product(["remsi", "remui", "floordivsi"], [0, 5]):
        k, expected = Kernel(), untouched(8, I32)
        expected[:count] = 3 if op == "floordivsi" else 2
        out, x = k.output(expected, I32), k.argument(17)
        n = k.define(f"arith.index_castui {k.argument(count, 'i32')} : i32 to index", "index")
        with k.loop(n) as i:
            word = k.define(f"arith.index_cast {k.arith(op, x, n)} : index to i32", "i32")
            k.emit(f"pto.store_scalar {word}, {out}[{i}] : {out.type}, i32")
        k.check(device)


def factors(k, rng, depth, element):
    a, b = rng.integers(-3, 4, (16, depth)), rng.integers(-3, 4, (depth, 16))
    return [k.load(a, element, space="left"), k.load(b, element, space="right")], a @ b


def test_wait_states_on_both_ways_through_a_branch(device, rng):
    for element, once, chip in itertools.product([F32, F16], [0, 1], CHIPS):
        k = Kernel()
        tiles, product = factors(k, rng, 32, element)
        acc = k.op("tmatmul", tiles, k.tile((16, 16), F32, "acc"))
        out = k.window(k.output((2 - once) * product, F32), F32, acc.shape)
        with k.region(f"scf.if {k.argument(once, 'i1')}"):
            k.op("tstore", [acc], out)
            k.emit("} else {")
            k.op("tmatmul.acc", [acc, *tiles], acc)
        k.op("tstore", [acc], out)
        k.check(device, chip)


def test_two_mfma_opcodes_on_one_accumulator(device, rng):
    for depths, chip in itertools.product([(32, 16), (16, 32)], CHIPS):
        k = Kernel()
        (first, p), (second, q) = (factors(k, rng, depth, F16) for depth in depths)
        acc = k.op("tmatmul", first, k.tile((16, 16), F32, "acc"))
        k.expect(k.op("tmatmul.acc", [acc, *second], acc), p + q)
        k.check(device, chip)


def test_packed_f32_with_a_high_half_broadcast(device, rng):
    x, column = rng.integers(-99, 99, (8, 256)), rng.integers(-99, 99, (8, 1))
    for name, expected in dict(mul=x * column, add=x + column, sub=x - column).items():
        k = Kernel()
        k.expect(k.op(f"trowexpand{name}", [k.load(x), k.load(column)], k.tile(x.shape)), expected)
        k.check(device)
        code = harness.compile_to_text(k.text()).stdout
        assert re.search(r"v_pk_\w+_f32 .*op_sel:\[1,0", code)
        assert not re.search(r"v_pk_\w+_f32 .*op_sel:\[0,1", code)


harness.main(globals())
