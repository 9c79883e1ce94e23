# RUN: %python %s emu
"""A product's operands may be shuffled or gathered, and it stays right and fast."""

from contextlib import nullcontext
from functools import partial

import numpy as np
from formats import E8M0, F4, F8E4M3, F16, F32, I32
from gemm import Gemm, mxfp4_operand
from harness import count_cycles, count_trip_cycles, main
from kernel import Kernel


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
        plain = count_cycles(Product(rng, "plain", tile, 16).k, device)
        for form, goal in GOALS.items():
            ratio = count_cycles(Product(rng, form, tile, 16).k, device) / plain
            assert ratio <= goal, f"{form} at {tile}: {ratio:.2f}"


def test_shuffled_weights_skip_lds(device, rng):
    plain, *others = (
        Product(rng, form, (64, 512, 64), 16).k.check(device, "--remarks", counters=True)
        for form in ["plain", "shuffled", "reshaped"]
    )
    for result in others:
        assert "skips LDS" in result.stderr and result.cycles <= 1.05 * plain.cycles


def test_shuffled_weights_take_any_step(device, rng):
    def run(form, step, depth=768, slices=1):
        product = Product(rng, form, (256, 256, step), depth // step, slices)
        return count_cycles(product.k, device)

    plain = run("plain", 64)
    for form, step, slices in [("shuffled", 16, 1), ("reshaped", 96, 3), ("shuffled", 256, 2)]:
        assert run(form, step, slices=slices) <= 1.05 * plain, (form, step)
    # The new steps reach beyond the last of these.
    for step, depth in [(8, 8), (24, 72), (160, 480)]:
        run("shuffled", step, depth)


def test_four_bit_factors_may_be_packed_across_k(device, rng):
    gemm = Gemm((256, 256, 2048), (256, 256, 256), F4, F4, scaled=True)
    usual = count_cycles(gemm, device, rng)
    for transposed, ceiling in [("", 1.1), ("a", 1.3)]:
        result = gemm.with_(transposed=transposed).check(device, rng, counters=True)
        assert result.executed("ds_read_b64_tr_b4") and result.cycles <= ceiling * usual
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
    plain = count_cycles(scaled_product(rng, (0, 1, 2, 3)), device)
    for order in [(3, 1, 2, 0), (3, 1, 0, 2), (2, 3, 1, 0)]:
        ratio = count_cycles(scaled_product(rng, order), device) / plain
        assert ratio <= 1.05, f"{order}: {ratio:.2f}"


def test_shuffled_scales_beside_a_short_stream(device, rng):
    """They have no bands, and would arrive too late from one trip ahead."""
    assert count_cycles(scaled_product(rng, (3, 1, 2, 0), (32, 384), 16), device) <= 18_000


def test_shuffled_scales_allow_a_longer_step(device, rng):
    for steps in [3, 4]:
        result = scaled_product(rng, (3, 1, 2, 0), (64, 128), steps).check(device, "--remarks")
        assert "takes 512 of k" in result.stderr and "skips LDS" in result.stderr


def test_shuffled_scales_arrive_in_time(device, rng):
    """Those of a trip's last MFMAs are not among its last reads."""
    build = partial(scaled_product, rng, (3, 1, 2, 0), (128, 128))
    assert count_trip_cycles(device, build) <= 660


def test_gathered_mx_factors_keep_their_bands_and_streams(device, rng):
    for tile in [(64, 64), (128, 64), (192, 64), (32, 256), (128, 128), (384, 32), (512, 64)]:
        gemm = Gemm((*tile, 4096), (*tile, 256), F4, F4, scaled=True)
        plain, *gathered = (
            gemm.with_(gathered=sides).check(device, rng, "--remarks", counters=True)
            for sides in ["", "a", "b"]
        )
        for result in gathered:
            assert ("skips LDS" in result.stderr) == ("skips LDS" in plain.stderr), tile
            assert result.cycles <= 1.15 * plain.cycles, (tile, result.cycles / plain.cycles)


def test_many_rows_are_gathered_as_fast_by_a_loop(device, rng):
    """Their indices are loaded once, although those take several registers."""
    for n in [384, 512]:
        gathered, by_loop = (
            count_cycles(Product(rng, form, (32, n, 64), 16).k, device)
            for form in ("gathered", "row_loop")
        )
        assert by_loop <= 1.05 * gathered, (n, by_loop, gathered)


def test_thin_factors_are_loaded_directly(device, rng):
    """The scales of 16 or 48 rows fill no whole number of direct loads."""
    for rows in [16, 48]:
        thin, padded = (
            count_cycles(Gemm((m, 128, 4096), (m, 128, 256), F4, F4, scaled=True), device, rng)
            for m in (rows, rows + 16)
        )
        assert thin <= 1.1 * padded, (rows, thin, padded)
        Gemm((rows + 3, 70, 608), (rows, 48, 256), F4, F4, scaled=True, gap=1).check(device, rng)


def test_thin_products_get_enough_waves(device, rng):
    for tile in [(32, 32, 64), (16, 128, 64), (48, 64, 64)]:
        gemm = Gemm((*tile[:2], 1024), tile)
        default, *others = (
            count_cycles(gemm.with_(waves=waves), device, rng) for waves in (0, 1, 2, 4)
        )
        assert default <= 1.05 * min(others), (tile, default, others)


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
    assert slow.cycles - fast.cycles < 500 * trips * 0.6


main(globals())
