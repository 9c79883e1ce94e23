# RUN: %python %s emu
"""A product's operands may be shuffled, gathered or misaligned, and it stays right and fast."""

import re
from contextlib import nullcontext
from functools import partial

import numpy as np
from formats import BF16, E8M0, F4, F8E4M3, F16, F32, I8, I32
from gemm import Gemm, mxfp4_operand
from harness import compile_to_text, count_trip_cycles, main
from kernel import Kernel


def cycles(result):
    return result.counters["modelled_cycles"]


class Product:
    """C = A * B in f16, with a method for each way to load a step of B into a `mat` tile."""

    def __init__(self, rng, form, tile, steps, slices=1):
        self.rng, self.k, (m, self.n, self.step) = rng, Kernel(), tile
        k, self.depth = self.k, self.step * steps
        a = rng.integers(-2, 3, (m, self.depth))
        self.b = rng.integers(-2, 3, (self.n, self.depth))
        source = k.pointer(F16.encode(a), F16)
        load = getattr(self, form)()
        total = k.op("texpands", [k.constant(0, "f32")], k.tile((m, self.n), F32, "acc"))
        with k.loop(k.argument(self.depth), step=self.step) as at:
            window = k.window(source, F16, a.shape, None, (0, at), (m, self.step))
            left, right = k.op("tload", [window], k.tile((m, self.step), F16, "mat")), load(at)
            part = self.step // slices
            with k.loop(self.step, step=part) as start:
                zero = k.index(0)
                factors = [
                    k.op("textract", [left, zero, start], k.tile((m, part), F16, "left")),
                    k.op("textract", [right, start, zero], k.tile((part, self.n), F16, "right")),
                ]
                k.op("tmatmul.acc", [total, *factors], total)
        k.expect(total, a @ self.b.T, form)

    def mat(self):
        return self.k.tile((self.step, self.n), F16, "mat")

    def columns(self, stored):
        pointer, shape = self.k.pointer(F16.encode(stored), F16), stored.shape[::-1]
        return lambda *place: self.k.window(pointer, F16, shape, (1, self.depth), *place)

    def plain(self):
        window = self.columns(self.b)
        return lambda at: self.k.op("tload", [window((at, 0), (self.step, self.n))], self.mat())

    def shuffled_window(self):
        """Each block of 16 rows by 16 bytes is contiguous."""
        k, blocks = self.k, self.b.reshape(-1, 16, self.depth // 8, 8).transpose(0, 2, 1, 3)
        pointer = k.pointer(F16.encode(blocks), F16)
        shape, strides = (self.depth // 8, 8, self.n // 16, 16), (128, 1, 16 * self.depth, 8)
        sizes = (self.step // 8, *shape[1:])
        return lambda at: k.window(
            pointer, F16, shape, strides, (k.arith("divui", at, 8), 0, 0, 0), sizes
        )

    def shuffled(self):
        window = self.shuffled_window()
        return lambda at: self.k.op("tload", [window(at)], self.mat(), "row_dims = 2")

    def reshaped(self):
        window, k = self.shuffled_window(), self.k
        tall = k.tile((self.step * self.n // 16, 16), F16, "mat")
        return lambda at: k.reshape(k.op("tload", [window(at)], tall), (self.step, self.n))

    def pages(self, run):
        """The window of a wider matrix, and the pointer to the numbers of B's pages in it."""
        numbers = self.rng.permutation(2 * self.n // run)[: self.n // run]
        stored = np.full((2 * self.n // run, run, self.depth), np.nan)
        stored[numbers] = self.b.reshape(-1, run, self.depth)
        return self.columns(stored.reshape(-1, self.depth)), numbers

    def gathered(self):
        (window, numbers), k = self.pages(1), self.k
        indices, sizes = k.load(numbers[None], I32), (self.step, self.n)
        return lambda at: k.op("mgather", [window((at, 0), sizes), indices], self.mat(), "axis = 1")

    def by_loop(self, run, from_tile=False, edge=""):
        """The last pages may be missing: `edge` says how the loop leaves those out."""
        (window, numbers), k, count = self.pages(run), self.k, self.n // run
        length = self.n - 3 * self.n // 8 if edge else self.n
        used = -(-length // run)
        if edge == "guard":
            numbers[used:], self.b[used * run :] = -1, 0
        elif edge == "trim":
            numbers, self.b[length:] = numbers[:used], 0
        source = k.load(numbers[None], I32) if from_tile else k.pointer(I32.encode(numbers), I32)
        last, length = (k.argument(used - 1), k.argument(length)) if edge == "trim" else (0, 0)
        tile = self.mat()
        if edge == "guard":
            k.op("texpands", [k.constant(0, "f16")], tile)

        def load(at):
            with k.loop(count) as i:
                place = k.arith("minsi", i, last) if edge == "trim" else i
                text = f"pto.load_scalar {source}[{place}] : {source.type} -> i32"
                if from_tile:
                    text = f"pto.tgetval ins({source}, {i} : {source.type}, index) outs : i32"
                number = k.define(
                    f"arith.index_cast {k.define(text, 'i32')} : i32 to index", "index"
                )
                start, size = k.arith("muli", i, run), run
                if edge == "trim":
                    left = k.arith("subi", length, start)
                    size = k.arith("maxsi", k.arith("minsi", left, run), 0)
                guard = f"scf.if {k.compare('sge', number, 0)}"
                with k.region(guard) if edge == "guard" else nullcontext():
                    page = window((at, k.arith("muli", number, run)), (self.step, size))
                    k.op("tload", [page], k.subview(tile, (0, start), (self.step, run)))
            return tile

        return load

    def row_loop(self):
        return self.by_loop(1)

    def page_loop(self):
        return self.by_loop(16)

    def tile_loop(self):
        return self.by_loop(1, from_tile=True)

    def guarded_loop(self):
        return self.by_loop(1, edge="guard")

    def trimmed_loop(self):
        return self.by_loop(16, edge="trim")


GOALS = dict(shuffled=1.05, reshaped=1.05, gathered=1.15, row_loop=1.15, page_loop=1.15)
GOALS |= dict(tile_loop=1.15, guarded_loop=1.15, trimmed_loop=1.15)


def test_no_form_is_much_slower(device, rng):
    for tile in [(32, 256, 64), (128, 128, 64)]:
        plain = cycles(Product(rng, "plain", tile, 16).k.check(device, counters=True))
        for form, goal in GOALS.items():
            ratio = cycles(Product(rng, form, tile, 16).k.check(device, counters=True)) / plain
            assert ratio <= goal, f"{form} at {tile}: {ratio:.2f}"


def test_shuffled_weights_skip_lds(device, rng):
    plain, *others = (
        Product(rng, form, (64, 512, 64), 16).k.check(device, "--remarks", counters=True)
        for form in ["plain", "shuffled", "reshaped"]
    )
    for result in others:
        assert "skips LDS" in result.stderr and cycles(result) <= 1.05 * cycles(plain)


def test_shuffled_weights_take_any_step(device, rng):
    def run(form, step, depth=768, slices=1):
        product = Product(rng, form, (256, 256, step), depth // step, slices)
        return cycles(product.k.check(device, counters=True))

    plain = run("plain", 64)
    for form, step, slices in [("shuffled", 16, 1), ("reshaped", 96, 3), ("shuffled", 256, 2)]:
        assert run(form, step, slices=slices) <= 1.05 * plain, (form, step)
    # The new steps reach beyond the last of these.
    for step, depth in [(8, 8), (24, 72), (160, 480)]:
        run("shuffled", step, depth)


def test_four_bit_factors_may_be_packed_across_k(device, rng):
    gemm = Gemm((256, 256, 2048), (256, 256, 256), F4, F4, scaled=True)
    usual = cycles(gemm.check(device, rng, counters=True))
    for transposed, ceiling in [("", 1.1), ("a", 1.3)]:
        result = gemm.with_(transposed=transposed).check(device, rng, counters=True)
        assert result.executed("ds_read_b64_tr_b4") and cycles(result) <= ceiling * usual
    for tile, mfma in [((48, 80, 128), 16), ((64, 96, 256), 32), ((16, 16, 384), 16)]:
        gemm.with_(shape=(70, 102, 416), tile=tile, mfma=mfma, transposed="a").check(device, rng)
    gemm.with_(shape=(33, 66, 288), tile=(32, 64, 128), a=F8E4M3, transposed="").check(device, rng)


def test_every_form_at_odd_tiles(device, rng):
    for form in GOALS:
        Product(rng, form, (16, 48, 96), 3, slices=3).k.check(device)
        Product(rng, form, (24, 80, 32), 1).k.check(device, "--chip=gfx942", "--waves=2")


def scaled_product(rng, order, tile=(64, 64), steps=8):
    """Each block of 32 rows by 8 scales is stored with its four digits in `order`."""
    k, depth, digits = Kernel(), 256 * steps, (2, 16, 2, 4)
    strides = [int(np.prod([digits[d] for d in order[order.index(n) + 1 :]])) for n in range(4)]
    total = k.op("texpands", [k.constant(0, "f32")], k.tile(tile, F32, "acc"))
    operands = [mxfp4_operand(rng, size, depth) for size in tile]
    pointers = []
    for data, scales, _ in operands:
        blocks = scales.reshape(-1, 2, 16, steps, 2, 4).transpose(0, 3, 1, 2, 4, 5)
        stored = np.ascontiguousarray(blocks.transpose(0, 1, *(2 + d for d in order)))
        pointers.append((k.pointer(data, F4), k.pointer(stored, E8M0)))
    with k.loop(k.argument(steps)) as step:
        factors = []
        for (data, scales), size, space, turn in zip(pointers, tile, ["left", "right"], [1, -1]):
            place = (size, depth), (depth, 1), (0, k.arith("muli", step, 256)), (size, 256)
            window = k.window(data, F4, *(pair[::turn] for pair in place))
            factors.append(k.op("tload", [window], k.tile((size, 256)[::turn], F4, space)))
            rows = (size // 32, 2, 16), (256 * steps, *strides[:2]), (0, 0, 0), (size // 32, 2, 16)
            columns = (steps, 2, 4), (256, *strides[2:]), (step, 0, 0), (1, 2, 4)
            window = k.window(scales, E8M0, *(a + b for a, b in zip(*(rows, columns)[::turn])))
            scaling = k.tile((size, 8)[::turn], E8M0, "scaling")
            factors.append(k.op("tload", [window], scaling, "row_dims = 3"))
        k.op("tmatmul.mx.acc", [total, *factors], total)
    k.expect(total, operands[0][2] @ operands[1][2].T, f"digits in the order {order}")
    return k


def test_scales_in_any_order_need_no_repacking(device, rng):
    plain = cycles(scaled_product(rng, (0, 1, 2, 3)).check(device, counters=True))
    for order in [(3, 1, 2, 0), (3, 1, 0, 2), (2, 3, 1, 0)]:
        ratio = cycles(scaled_product(rng, order).check(device, counters=True)) / plain
        assert ratio <= 1.05, f"{order}: {ratio:.2f}"


def test_shuffled_scales_allow_a_longer_step(device, rng):
    for steps in [3, 4]:
        result = scaled_product(rng, (3, 1, 2, 0), (64, 128), steps).check(device, "--remarks")
        assert "takes 512 of k" in result.stderr and "skips LDS" in result.stderr


def test_scales_may_end_in_their_first_group(device, rng):
    for tile in [(256, 256, 256), (64, 64, 256), (32, 128, 256)]:
        gemm = Gemm((tile[0] - 1, tile[1] - 2, 512), tile, F4, F4, scaled=True, gap=2)
        for depth in [32, 96, 160, 416, 544, 992]:
            gemm.with_(shape=(*gemm.shape[:2], depth)).check(device, rng)
    gemm = Gemm((256, 256, 512), (256, 256, 256), F4, F4, scaled=True)
    whole = cycles(gemm.check(device, rng, counters=True))
    ragged = gemm.with_(shape=(256, 256, 448)).check(device, rng, counters=True)
    assert cycles(ragged) <= 1.15 * whole


def test_shuffled_scales_arrive_in_time(device, rng):
    """Those of a trip's last MFMAs are not among its last reads."""
    build = partial(scaled_product, rng, (3, 1, 2, 0), (128, 128))
    assert count_trip_cycles(device, build) <= 660


def test_rows_may_start_and_end_at_any_byte(device, rng):
    for chip in ["gfx950", "gfx942"]:
        for depth in [3, 128 + 1, 128 + 14, 3 * 64 + 47]:
            Gemm((70, 65, depth), (64, 64, 64), I8, I8, I32, gap=depth % 3, chip=chip).check(
                device, rng
            )
    Gemm((40, 67, 161), (64, 64, 64), F16, F16, transposed="a").check(device, rng)


def test_an_edge_within_the_steady_loop(device, rng):
    """Copies run up to two trips ahead, so each of the last three trips may meet the edge first."""
    for tile, waves in [((256, 256, 64), 8), ((256, 256, 64), 4), ((128, 128, 64), 4)]:
        for depth in [64 + 1, 2 * 64 + 7, 3 * 64 + 8, 4 * 64 + 63, 7 * 64 + 33]:
            Gemm((tile[0] + 1, tile[1] - 3, depth), tile, waves=waves).check(device, rng)
    for depth in [256 + 32, 2 * 256 + 96, 5 * 256 + 224]:
        Gemm((256, 250, depth), (256, 256, 256), F4, F4, scaled=True).check(device, rng)


def test_scales_may_end_on_any_trip_of_a_group(device, rng):
    """Their ends are shifted while other waves still read the group, unless it is the next."""
    for tile in [(32, 128, 256), (128, 128, 256)]:
        for steps in range(8, 16):
            Gemm((*tile[:2], 256 * steps + 96), tile, F4, F4, scaled=True).check(device, rng)


def test_what_an_odd_k_costs(device, rng):
    """The table of docs/performance.md: rows at multiples of 64 bytes, of 32, and of less."""
    depths = {BF16: (64, [2048, 2016, 2032, 2047]), F4: (256, [3072, 2944, 2880, 3040])}
    for element, tile, most, ceilings in [
        (BF16, (256, 256), 70_800, [1.01, 1.01, 1.03]),
        (F4, (256, 256), 30_200, [1.02, 1.06, 1.07]),
        (BF16, (128, 256), 37_150, [1.01, 1.02, 1.13]),
        (F4, (128, 256), 18_500, [1.03, 1.12, 1.18]),
        (BF16, (128, 128), 21_800, [1.02, 1.10, 1.30]),
        (F4, (128, 128), 12_000, [1.04, 1.19, 1.25]),
        (BF16, (32, 128), 13_200, [1.02, 1.19, 1.42]),
    ]:
        step, lengths = depths[element]
        gemm = Gemm(tile=(*tile, step), a=element, b=element, scaled=element is F4)
        whole, *odd = (
            cycles(gemm.with_(shape=(*tile, k)).check(device, rng, counters=True)) for k in lengths
        )
        ratios = np.array(odd) / whole
        assert whole <= most and (ratios <= ceilings).all(), (element, tile, whole, ratios)
    gemm = Gemm((128, 256, 4096), (128, 256, 128), F8E4M3, F8E4M3, BF16)
    whole, odd = (
        cycles(gemm.with_(shape=(128, 256, k)).check(device, rng, counters=True))
        for k in (4096, 4095)
    )
    assert odd <= 1.15 * whole, (whole, odd)


def test_rows_at_multiples_of_16_bytes_are_skewed(device, rng):
    """The second table of docs/performance.md."""
    for element, tile, depth, ceiling in [
        (BF16, (128, 128, 64), 3064, 1.10),
        (BF16, (64, 256, 64), 3064, 1.10),
        (BF16, (32, 128, 64), 3064, 1.10),
        (BF16, (32, 512, 64), 3064, 1.07),
        (F8E4M3, (32, 256, 128), 3056, 1.09),
        (F4, (16, 256, 256), 2880, 1.10),
        (F4, (32, 256, 256), 2880, 1.17),
    ]:
        gemm = Gemm(tile=tile, a=element, b=element, scaled=element is F4, static=element is F4)
        whole, odd = (
            cycles(gemm.with_(shape=(*tile[:2], k)).check(device, rng, counters=True))
            for k in (3072, depth)
        )
        assert odd <= ceiling * whole, (element, tile, odd / whole)


def thin_product(rng, form, rows, depth=2040):
    """Loops that do more than add up plain products, over a B whose rows may be skewed."""
    k, n, steps = Kernel(), 256, -(-depth // 64)
    a, b = (rng.integers(-2, 3, (count, depth)) for count in (rows, n))
    order, factors = rng.permutation(rows), rng.integers(1, 4, (rows, steps))
    pa, pb, length = k.pointer(F16.encode(a), F16), k.pointer(F16.encode(b), F16), k.argument(depth)
    indices, pf = k.load(order[None], I32), k.pointer(F32.encode(factors), F32)
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((rows, n)))
    with k.loop(length, step=64) as at:
        wa = k.window(pa, F16, (rows, length), (length, 1), (0, at), (rows, 64))
        wb = k.window(pb, F16, (length, n), (1, length), (at, 0), (64, n))
        left = k.tile((rows, 64), F16, "left")
        if form == "gathered":
            k.op("mgather", [wa, indices], left, "axis = 0")
        else:
            k.op("tload", [wa], left)
        right = k.op("tload", [wb], k.tile((64, n), F16, "right"))
        part = k.op("tmatmul", [left, right], k.tile((rows, n), F32, "acc"))
        part = k.op("tmov", [part], k.tile((rows, n)))
        if form == "scaled":
            wf = k.window(pf, F32, factors.shape, None, (0, k.arith("divui", at, 64)), (rows, 1))
            k.op("trowexpandmul", [part, k.op("tload", [wf], k.tile((rows, 1)))], part)
        k.op("tadd", [total, part], total)
    a = a[order] if form == "gathered" else a * np.repeat(factors, 64, 1)[:, :depth]
    k.expect(total, a @ b.T)
    return k


def test_a_skew_beside_other_work(device, rng):
    for form in ["gathered", "scaled"]:
        for rows in [16, 32]:
            result = thin_product(rng, form, rows).check(device, "--remarks")
            assert "whole segments" in result.stderr, (form, rows)


def product_between_buffers(rng, depth, keeps, static=False):
    """The epilogue multiplies by a matrix in LDS, which is there during the loop if it `keeps`."""
    k, (m, n) = Kernel(), (32, 128)
    a, b, c = (rng.integers(-1, 2, shape) for shape in [(m, depth), (n, depth), (n, n)])
    pa, pb = k.pointer(F16.encode(a), F16), k.pointer(F16.encode(b), F16)
    length = k.index(depth) if static else k.argument(depth)
    load = partial(k.load, c, F16, space="mat")
    second = load() if keeps else None
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((m, n), F32, "acc"))
    with k.loop(length, step=64) as at:
        wa = k.window(pa, F16, (m, length), (length, 1), (0, at), (m, 64))
        wb = k.window(pb, F16, (length, n), (1, length), (at, 0), (64, n))
        left = k.op("tload", [wa], k.tile((m, 64), F16, "left"))
        right = k.op("tload", [wb], k.tile((64, n), F16, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    narrow = k.op("tmov", [total], k.tile((m, n), F16, "mat"))
    left = k.op("tmov", [narrow], k.tile((m, n), F16, "left"))
    right = k.op("tmov", [second or load()], k.tile((n, n), F16, "right"))
    k.expect(k.op("tmatmul", [left, right], k.tile((m, n), F32, "acc")), a @ b.T @ c)
    return k


def test_a_second_version_takes_no_more_lds(device, rng):
    for keeps in [False, True]:
        k = product_between_buffers(rng, 2040, keeps)
        k.check(device)
        one, two = (
            re.search(r"LDS +(\d+)", compile_to_text(source, "--stats").stderr)[1]
            for source in (product_between_buffers(rng, 2048, keeps, static=True).text(), k.text())
        )
        assert one == two, (keeps, one, two)


def gathered_product(rng, depth, run=1, offset=0, rows=128, step=128):
    """Some indices name rows just outside the matrix, whose ends must not be loaded either."""
    k, height = Kernel(), 3 * rows
    a, b = rng.integers(-99, 100, (height, depth)), rng.integers(-99, 100, (64, depth))
    indices = rng.permutation(height // run)[: rows // run]
    indices[:4] = [-1, 0, height // run - 1, height // run]
    places = offset + np.repeat(indices * run, run) + np.arange(rows) % run
    picked = np.pad(a, ((0, 1), (0, 0)))[np.where((places >= 0) & (places < height), places, -1)]
    pa, pb, n = k.pointer(I8.encode(a), I8), k.pointer(I8.encode(b), I8), k.argument(depth)
    at = k.load(indices[None], I32)
    total = k.op("texpands", [k.constant(0, "i32")], k.tile((rows, 64), I32, "acc"))
    with k.loop(n, step=step) as start:
        wa = k.window(pa, I8, (height, n), (n, 1), (offset, start), (rows, step))
        wb = k.window(pb, I8, (n, 64), (1, n), (start, 0), (step, 64))
        left = k.op("mgather", [wa, at], k.tile((rows, step), I8, "left"), f"axis = 0, run = {run}")
        right = k.op("tload", [wb], k.tile((step, 64), I8, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    k.expect(total, picked @ b.T, f"K = {depth} in runs of {run}")
    return k


def test_gathered_rows_may_end_within_a_lane(device, rng):
    for depth in [15, 128, 128 + 1, 2 * 128 + 31, 5 * 128 + 127]:
        gathered_product(rng, depth).check(device)
        gathered_product(rng, depth, run=4, offset=-1, rows=96).check(device)
        gathered_product(rng, depth, run=2, rows=192, step=64).check(device, "--chip=gfx942")
    whole, ragged = (
        cycles(gathered_product(rng, depth).check(device, counters=True)) for depth in (768, 767)
    )
    assert ragged <= whole + 2000, (whole, ragged)


def test_gathered_mx_factors_keep_their_bands_and_streams(device, rng):
    for tile in [(64, 64), (128, 64), (192, 64), (32, 256), (128, 128), (512, 64)]:
        gemm = Gemm((*tile, 4096), (*tile, 256), F4, F4, scaled=True)
        plain, *gathered = (
            gemm.with_(gathered=sides).check(device, rng, "--remarks", counters=True)
            for sides in ["", "a", "b"]
        )
        for result in gathered:
            assert ("skips LDS" in result.stderr) == ("skips LDS" in plain.stderr), tile
            assert cycles(result) <= 1.15 * cycles(plain), (tile, cycles(result) / cycles(plain))


def test_many_rows_are_gathered_as_fast_by_a_loop(device, rng):
    """Their indices are loaded once, although those take several registers."""
    for n in [384, 512]:
        gathered, by_loop = (
            cycles(Product(rng, form, (32, n, 64), 16).k.check(device, counters=True))
            for form in ("gathered", "row_loop")
        )
        assert by_loop <= 1.05 * gathered, (n, by_loop, gathered)


def test_thin_factors_are_loaded_directly(device, rng):
    """The scales of 16 or 48 rows fill no whole number of direct loads."""
    for rows in [16, 48]:
        thin, padded = (
            cycles(
                Gemm((m, 128, 4096), (m, 128, 256), F4, F4, scaled=True).check(
                    device, rng, counters=True
                )
            )
            for m in (rows, rows + 16)
        )
        assert thin <= 1.1 * padded, (rows, thin, padded)
        Gemm((rows + 3, 70, 608), (rows, 48, 256), F4, F4, scaled=True, gap=1).check(device, rng)


def test_thin_products_get_enough_waves(device, rng):
    for tile in [(32, 32, 64), (16, 128, 64), (48, 64, 64)]:
        gemm = Gemm((*tile[:2], 1024), tile)
        default, *others = (
            cycles(gemm.with_(waves=waves).check(device, rng, counters=True))
            for waves in (0, 1, 2, 4)
        )
        assert default <= 1.05 * min(others), (tile, default, others)


def widened_product(rng, narrow, wide, steps=12, is_scaled=False):
    """B is stored as `narrow`, and each trip converts its step, and may scale its columns."""
    k, (m, n, step) = Kernel(), (32, 128, 128)
    a, b = rng.integers(-2, 3, (m, steps * step)), rng.integers(-8, 9, (n, steps * step))
    pa, pb = k.pointer(wide.encode(a), wide), k.pointer(narrow.encode(b), narrow)
    if is_scaled:
        scales = rng.integers(1, 4, (steps, n))
        ps, b = k.pointer(wide.encode(scales), wide), b * np.repeat(scales.T, step, axis=1)
    total = k.op("texpands", [k.constant(0, "f32")], k.tile((m, n), F32, "acc"))
    with k.loop(k.argument(steps * step), step=step) as at:
        wa = k.window(pa, wide, a.shape, None, (0, at), (m, step))
        wb = k.window(pb, narrow, b.T.shape, (1, steps * step), (at, 0), (step, n))
        left = k.op("tload", [wa], k.tile((m, step), wide, "left"))
        right = k.op("tload", [wb], k.tile((step, n), narrow, "mat" if narrow is wide else "vec"))
        if narrow is not wide:
            right = k.op("tcvt", [right], k.tile((step, n), wide))
        if is_scaled:
            ws = k.window(ps, wide, scales.shape, None, (k.arith("divui", at, step), 0), (1, n))
            k.op("tcolexpandmul", [right, k.op("tload", [ws], k.tile((1, n), wide))], right)
        right = k.op("tmov", [right], k.tile((step, n), wide, "right"))
        k.op("tmatmul.acc", [total, left, right], total)
    k.expect(total, a @ b.T)
    return k


def test_what_widening_weights_costs(device, rng):
    def measure(narrow, wide):
        return cycles(widened_product(rng, narrow, wide).check(device, counters=True))

    plain = measure(F16, F16)
    for narrow, wide, ceiling in [(F8E4M3, F16, 0.85), (I8, F16, 1.0), (I8, BF16, 1.35)]:
        assert measure(narrow, wide) <= ceiling * plain, (narrow, wide)
        widened_product(rng, narrow, wide, steps=2).check(device, "--chip=gfx942")


def test_what_scaling_widened_weights_costs(device, rng):
    plain, scaled = (
        cycles(widened_product(rng, I8, F16, is_scaled=each).check(device, counters=True))
        for each in (False, True)
    )
    assert scaled <= 1.3 * plain, (scaled, plain)
    widened_product(rng, I8, BF16, steps=3, is_scaled=True).check(device)
    widened_product(rng, I8, F16, steps=2, is_scaled=True).check(device, "--chip=gfx942")


def test_scalars_do_not_hold_loads_back(device, rng):
    """Each trip looks up which rows to add."""
    k, trips, data = Kernel(), 24, rng.integers(-9, 10, (64, 256))
    rows = rng.integers(0, 60, trips)
    table, source = k.pointer(I32.encode(rows), I32), k.pointer(F32.encode(data), F32)
    total = k.load(np.zeros((4, 256)))
    with k.loop(k.argument(trips)) as trip:
        row = k.define(f"pto.load_scalar {table}[{trip}] : {table.type} -> i32", "i32")
        row = k.define(f"arith.index_cast {row} : i32 to index", "index")
        part = k.op(
            "tload", [k.window(source, F32, data.shape, None, (row, 0), (4, 256))], k.tile((4, 256))
        )
        k.op("tadd", [total, part], total)
    k.expect(total, sum(data[row : row + 4] for row in rows))
    fast, slow = (k.check(device, f"--memory-latency={n}", counters=True) for n in (500, 1000))
    assert fast.counters["instructions"]["s_load_dword"] >= trips
    assert cycles(slow) - cycles(fast) < 500 * trips * 0.6


main(globals())
