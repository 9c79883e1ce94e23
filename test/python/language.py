# RUN: %python %s
"""What a @pto.kernel may say, and that it means what Python means."""

import itertools
import re
import unittest

import numpy as np
import pto
from package import EXAMPLES, PackageTest, find_line

FACTOR = 2


def integers(out, a, b):
    results = [a + b, a - b, a * b, a // b, a % b, -a, abs(a), ~a, a & b, a | b, a ^ b, a << 2]
    results += [a >> 1, min(a, b, 3), max([a, b]), a**2, pto.cdiv(a, b), *divmod(7, b), 9 - a]
    results += [a < b, a <= b, a == b, a != b, -3 < a < b, a and b, a or b, not a, (a - 9) // 4]
    results += [a > 0 and b > 0, a > 0 or b > 0, a if a > b else b * 2, (a > 0) + (b > 0)]
    results += [int(a / 2), (a * 4 + 7 - 1) % 4, bool(a), pto.where(a > 1, 5, b)]
    for i, result in enumerate(results):
        out[i] = result


def floats(out, a, b):
    results = [a + b, a - 1, 2 * a, a / b, a // b, a % b, -a, abs(a), min(a, b), max(a, 0.5)]
    results += [a < b, a != b, a >= 0.25, int(a), float(int(b)), 1 if a else 2]
    for i, result in enumerate(results):
        out[i] = result


def loops(out, a, b):
    total, pair, mean = 0, (1, 2), 0
    for i in range(a, 9):
        total += i * b
        pair = pair[1], pair[0] + pair[1]
        mean += 0.5
        if i % 3 == 0:
            continue
        for j in range(i, -2, -2):
            total -= j // 3
    for i in range(a, -a, b):
        total += i
    count, n = 0, abs(a * b) + 1
    while n != 1 and count < 50:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    for i in pto.static_range(9):
        if i == 3:
            break
        count += i
    out[0], out[1], out[2], out[3] = total, pair[0], mean * 2, count


def branches(out, a, b):
    def sign(x, zero=0):
        if x < 0:
            return -1, x
        elif x == 0:
            return zero, b
        return 1, 0

    if a > b:
        larger = a
    else:
        larger = b
    out[0] = larger
    out[1], out[2] = sign(a, zero=7)
    if a < 0:
        if b < 0:
            return
        out[3] = 3
    out[4] = 4


class Scalars(PackageTest):
    def compare(self, function, dtype, firsts, seconds):
        kernel = pto.kernel(function)
        for a, b in itertools.product(firsts, seconds):
            expected = np.zeros(40, dtype)
            function(expected, a, b)
            for device in "sim", "emu":
                out = np.zeros(40, dtype)
                kernel[1](out, a, b, device=device)
                np.testing.assert_array_equal(out, expected, f"{a}, {b} on {device}")

    def test_integers(self):
        self.compare(integers, np.int64, [-7, 0, 5, 100000], [-2, 3, 100000])

    def test_floats(self):
        self.compare(floats, np.float32, [-7.5, 0.0, 0.25], [-2.0, 4.0])

    def test_loops(self):
        self.compare(loops, np.int32, [-4, 2, 11], [-3, 2])

    def test_branches(self):
        self.compare(branches, np.int32, [-4, 0, 11], [-3, 2])

    def test_types_of_loaded_and_stated_numbers(self):
        @pto.kernel
        def kernel(x, out, narrow: pto.i8, half: pto.f16, wide, flag):
            out[0] = x[0] > 100
            out[1] = x[0] // 3 + 1000
            out[2] = narrow + narrow
            out[3] = pto.math.sqrt(half).to(pto.f32) * 2
            out[4] = wide >> 32 if flag else -1
            x[1] = x[0] + 1

        for device in "sim", "emu":
            x, out = np.array([200, 0], np.uint8), np.zeros(5, np.float32)
            kernel[1](x, out, 100, 6.25, 5 << 32, True, device=device)
            self.assertEqual([*out, x[1]], [1, 1066, -56, 5, 5, 201])

    def test_and_does_not_load_what_it_guards(self):
        @pto.kernel
        def kernel(x, i):
            x[0] = i < 2 and x[i] > 0

        x = np.ones(2, np.int32)
        kernel[1](x, 1000, device="sim")
        self.assertEqual(x[0], 0)


@pto.kernel
def hand_over(source, target, slot=0):
    pto.set_flag(source, target, slot)
    pto.wait_flag(source, target, slot)


class Tiles(PackageTest):
    def check(self, kernel, expect, *constants, **options):
        x = self.normal(40, 64)
        for device in "sim", "emu":
            z = np.zeros_like(x)
            kernel[1](x, z, 40, *constants, device=device, **options)
            np.testing.assert_allclose(z, expect(x), rtol=1e-6)

    def test_every_op_of_the_reference_is_a_function(self):
        names = re.findall(
            r"^### `pto\.(\S+)`", (EXAMPLES.parent / "docs/ops.md").read_text(), re.M
        )
        self.assertEqual({name.replace(".", "_") for name in names} - {*pto.ops.__all__}, {"yield"})
        self.assertIn("dst[r, c] = lhs[r, c] + rhs[r, c]", pto.tadd.__doc__)

    def test_flags_and_a_ring(self):
        @pto.kernel
        def square(x, z, rows):
            xs, zs = pto.view(x, (rows, 64)), pto.view(z, (rows, 64))
            tiles = pto.ring(2, "vec", (8, 64), x.dtype)
            for slot in 0, 1:
                pto.set_flag("PIPE_MTE3", "PIPE_MTE2", f"EVENT_ID{slot}")
            for i in range(pto.cdiv(rows, 8)):
                tile = tiles[i]
                pto.wait_flag("MTE3", "MTE2", i % 2)
                pto.tload(xs[i * 8 : (i + 1) * 8, :], tile)
                hand_over("MTE2", "V")
                pto.tmul(tile, tile, tile)
                hand_over("V", "MTE3")
                pto.tstore(tile, zs[i * 8 : (i + 1) * 8, :])
                pto.set_flag("MTE3", "MTE2", i % 2)
            for slot in 0, 1:
                pto.wait_flag("MTE3", "MTE2", slot)

        self.check(square, np.square)

    def test_events_cross_loops_and_branches(self):
        @pto.kernel
        def kernel(x: pto.ptr[pto.f32], z: pto.noalias[pto.f32], rows: int):
            tile, stored = pto.tile("vec", (8, 64), pto.f32), pto.completed_event()
            for row in range(0, rows, 8):
                loaded = pto.tload(pto.view(x, (rows, 64))[row : row + 8, :], tile, wait=stored)
                if row < 16:
                    done = pto.tneg(tile, tile, wait=loaded)
                else:
                    done = pto.tadds(tile, 1, tile, wait=[loaded])
                stored = pto.tstore(tile, pto.view(z, (rows, 64))[row : row + 8, :], wait=done)

        self.check(kernel, lambda x: np.concatenate([-x[:16], x[16:] + 1]))
        self.assertEqual(pto.verify(kernel, strict=True), [])
        self.assertIn("llvm.noalias", kernel.mlir())

    def test_attributes_subviews_and_sections(self):
        @pto.kernel
        def kernel(x, z, rows):
            with pto.section_vector():
                tile = pto.view(x, (rows, 64))[0:40, :].load()
                mask, tmp = pto.tile("vec", (40, 8), pto.ui8), pto.tile("vec", (40, 64), pto.f32)
                pto.tcmp(tile, 0, mask, cmp_mode="gt")
                pto.tsel(mask, tile, -1.5, tile, tmp=tmp)
                pto.tcvt(tile[:, 32:], tile[:, 32:], rmode="FLOOR")
                pto.tsetval(0, pto.tgetval(tile, 1) * 2, tile)
                pto.tstore(tile.reshape((20, 128)), pto.view(z, (20, 128))[:, :])

        def expect(x):
            x = np.where(x > 0, x, -1.5)
            x[:, 32:] = np.floor(x[:, 32:])
            x[0, 0] = 2 * x[0, 1]
            return x

        self.check(kernel, expect)

    def test_tiles_may_be_swapped_in_a_loop(self):
        @pto.kernel
        def kernel(x, z, rows):
            a = pto.view(x, (5, 8, 64))[:, :, :].load()
            b = pto.tile("vec", a.shape, a.dtype)
            for _ in range(rows // 10 - 1):
                pto.tadd(a, a, b)
                a, b = b, a
            pto.tstore(a, pto.view(z, (rows, 64))[:, :])

        self.check(kernel, lambda x: 8 * x)

    def test_vector_code(self):
        @pto.kernel
        def kernel(x, z, rows):
            data = pto.castptr(pto.i64(0), result_type="!pto.ptr<f32, ub>")
            pto.copy_gm_to_ubuf(x, data, rows * 256)
            hand_over("MTE2", "V")
            with pto.vecscope():
                for at in range(0, rows * 64, 64):
                    values = pto.vmuls(pto.vlds(data, at), 3)
                    pto.vsts(values, data, at, pto.pset_b32("PAT_ALL"))
            hand_over("V", "MTE3")
            pto.copy_ubuf_to_gm(data, z, rows * 256)

        self.check(kernel, lambda x: 3 * x)

    def test_a_queue_between_cores(self):
        @pto.kernel
        def kernel(a, b, c):
            queue = dict(dir_mask=1, slot_size=32 * 32 * 4)
            with pto.section_cube():
                pto.aic_initialize_pipe(**queue)
                left = pto.view(a, (32, 32))[:, :].load("left")
                acc = pto.tile("acc", (32, 32), pto.f32)
                pto.tmatmul(left, pto.view(b, (32, 32))[:, :].load("right"), acc)
                pto.tpush_to_aiv(acc, split=1)
            with pto.section_vector():
                pto.aiv_initialize_pipe(**queue)
                half = pto.tpop_from_aic(split=1, result_type="!pto.tile_buf<vec, 16x32xf32>")
                pto.trelu(half, half)
                row = pto.get_subblock_idx() * 16
                pto.tstore(half, pto.view(c, (32, 32))[row : row + 16, :])
                pto.tfree_from_aic(split=1)

        a, b = self.random.integers(-4, 5, (2, 32, 32)).astype(np.float16)
        for device in "sim", "emu":
            c = np.zeros((32, 32), np.float32)
            kernel[1](a, b, c, device=device)
            np.testing.assert_array_equal(c, np.maximum(a @ b, 0))

    def test_constants_globals_and_absent_arrays(self):
        global FACTOR

        @pto.kernel
        def kernel(x, z, rows, bias=None, op: pto.constexpr = pto.tabs):
            tile = pto.view(x, (rows, 64))[0:40, :].load()
            op(tile, tile)
            pto.tmuls(tile, FACTOR, tile)
            if bias is not None:
                pto.tadds(tile, bias[0], tile)
            pto.tstore(tile, pto.view(z, (rows, 64))[:, :])

        self.check(kernel, lambda x: 2 * abs(x))
        self.check(kernel, lambda x: 1 - 2 * x, np.ones(1, np.float32), op=pto.tneg)
        FACTOR = 4
        self.check(kernel, lambda x: 4 * abs(x))
        self.check(kernel.compile(pto.ptr[pto.f32], pto.ptr[pto.f32], int), lambda x: 4 * abs(x))

    def test_names_stay_text(self):
        def größe(höhe):
            höhe[0] = 3

        größe.__code__ = größe.__code__.replace(co_filename='a "b"\\\n.py')
        x = np.zeros(1, np.int32)
        pto.kernel(größe)[1](x)
        self.assertEqual(x[0], 3)


class Errors(PackageTest):
    def refuse_at(self, message, function, *arguments, **options):
        launch = pto.kernel(function)[1]
        arguments = arguments or (self.normal(64, 64), 64)
        return self.refuse(
            find_line(function, "here") + "error: .*" + message, launch, *arguments, **options
        )

    def test_a_race_is_reported_at_its_line(self):
        def racy(x, rows):
            tile = pto.tile("vec", (16, 64), pto.f32)
            for row in range(0, rows, 16):  # loop
                window = pto.view(x, (rows, 64))[row : row + 16, :]
                pto.tload(window, tile)  # here
                hand_over("MTE2", "MTE3")
                pto.tstore(tile, window)  # store

        said = self.refuse_at(r"\[sync-race\]\n +pto.tload\(window, tile\)", racy)
        self.assertRegex(said, find_line(racy, "loop") + "note: on the second trip")
        self.assertRegex(said, find_line(racy, "store") + "note: ")
        self.refuse_at(r"\[sync-race\]", racy, device="sim")

        mended = pto.insert_sync(pto.kernel(racy).mlir(pto.ptr[pto.f32], int))
        self.assertEqual(pto.verify(mended, strict=True), [])
        launch = pto.compile(mended)[1]
        self.refuse(find_line(racy, "here") + "error.*view-size", launch, self.normal(64), 64)

    def test_a_helper_shows_its_caller(self):
        def helper(tile):
            pto.tmatmul(tile, tile, tile)  # inside

        def outer(x, n):
            helper(pto.tile("vec", (16, 16), pto.f32))  # call

        said = self.refuse("'pto.tmatmul' op", pto.kernel(outer)[1], self.normal(1), 1)
        self.assertRegex(said, find_line(helper, "inside") + "error")
        self.assertRegex(said, find_line(outer, "call") + "note: called from")

    def test_mistakes(self):
        def shape(x, n):
            pto.tile("vec", (n, 64), pto.f32)  # here

        def one_side(x, n):
            if n > 0:
                y = 1
            x[0] = y  # here

        def after_loop(x, n):
            for i in range(n):
                y = i
            x[0] = y  # here

        def changes_type(x, n):
            y = 0
            for i in range(n):
                y = pto.tile("vec", (8, 8), pto.f32)
            x[0] = y  # here

        def appends(x, n):
            items = [[]]
            for i in range(n):  # here
                items[0].append(1)

        def escapes(x, n):
            box = type("Box", (), {})
            for i in range(n):
                box.value = i
            x[0] = box.value  # here

        def breaks(x, n):
            for i in range(n):  # here
                break

        def returns(x, n):
            for i in range(n):
                if i > 2:  # here
                    return

        def typo(x, n):
            pto.tlaod(x)  # here

        def pipe(x, n):
            pto.barrier("PIPE_X")  # here

        def operand(x, n):
            pto.tadd("a", "b", "c")  # here

        def offset(x, n):
            x[0.5] = 1  # here

        def from_end(x, n):
            pto.view(x, (64, 64))[0:-1, :]  # here

        def constant(x, n):
            assert 1 > 2, "one is small"  # here

        def promise(x, n):
            assert n % 5 == 0  # here

        def recursive(x, n):
            def again():
                again()  # here

            again()

        def operator(x, n):
            2 * pto.tile("vec", (8, 8), pto.f32)  # here

        def axis(x, n):
            pto.program_id(1)  # here

        def space(x, n):
            pto.tile("sram", (8, 8), pto.f32)  # here

        for function, message in (
            (shape, "a constant is needed.*pto.constexpr"),
            (one_side, "'y' is set on only one side"),
            (after_loop, "'y' is set only inside a loop"),
            (changes_type, "'y' changes its type in a loop"),
            (appends, "'items' is changed in place"),
            (escapes, "used outside the loop"),
            (breaks, "'break' cannot leave"),
            (returns, "'return' cannot leave"),
            (typo, "AttributeError.*tlaod"),
            (pipe, "one of PIPE_S"),
            (operand, "'lhs' of 'pto.tadd' cannot be 'a'"),
            (offset, "takes an integer"),
            (from_end, "do not count from the end"),
            (constant, "one is small"),
            (promise, r"\[assume\]"),
            (recursive, "RecursionError"),
            (operator, "pto.tadd"),
            (axis, "one index"),
            (space, "sram"),
        ):
            with self.subTest(function.__name__):
                self.refuse_at(message, function)

    def test_misuse(self):
        @pto.kernel
        def kernel(x: pto.ptr[pto.f32], n: int, T: pto.constexpr = 1):
            x[0] = n

        x = self.normal(1)
        self.refuse(r"as in kernel\[grid\]", kernel, x, 1)
        self.refuse("only inside a @pto.kernel", pto.tile, "vec", (8, 8), pto.f32)
        self.refuse("missing a required argument: 'n'", kernel[1], x)
        self.refuse(r"argument 0 \('x'\): .*holds float64", kernel[1], x.astype(float), 1)
        self.refuse(r"argument 0 \('x'\): .*an array here", kernel[1], 1, 1)
        self.refuse(r"argument 1 \('n'\): .*not an integer", kernel[1], x, 1.5)
        self.refuse(r"argument 1 \('n'\): .*a number here", kernel[1], x, x)
        self.refuse(r"argument 1 \('n'\)", kernel[1], x, str)
        self.refuse("'T' is a constant", kernel[1], x, 1, T=x)
        self.refuse("'waves'", kernel[1], x, 1, wavs=1, device="sim")

    def test_a_function_with_no_source(self):
        scope = {"pto": pto}
        exec("def plain(x):\n  x[0] = 5\ndef looping(x):\n  if x[0]: pass", scope)
        x = np.zeros(1, np.int32)
        pto.kernel(scope["plain"])[1](x)
        self.assertEqual(x[0], 5)
        self.refuse("whose source is in a file", pto.kernel(scope["looping"])[1], x)


unittest.main()
