# RUN: %python %s emu
"""A view of just one tile, at a pointer that moves, is as good as a partition of the matrix."""

import numpy as np
from formats import F4, F16, F32
from gemm import Gemm
from harness import count_cycles, main
from kernel import Kernel


def test_it_costs_nothing(device, rng):
    for gemm in [
        Gemm((128, 128, 2048)),
        Gemm((100, 250, 1000), (128, 256, 16), F16, F16, transposed=""),
        Gemm((128, 256, 2048), (128, 256, 16), F16, F16, transposed="a", static=True),
        Gemm((32, 256, 4096), (32, 256, 256), F4, F4, scaled=True),
        Gemm((256, 250, 2880), (256, 256, 256), F4, F4, scaled=True, loop="parity"),
        Gemm((256, 256, 512), persistent=1, noalias=True),
    ]:
        partitions, pointers = (
            count_cycles(each, device, rng) for each in [gemm, gemm.with_(by_pointer=True)]
        )
        assert pointers <= 1.03 * partitions, (gemm, pointers, partitions)


def test_a_pointer_that_moves_backward(device, rng):
    for transposed in ["b", ""]:
        gemm = Gemm((128, 128, 2048), transposed=transposed, loop="backward")
        partitions, pointers = (
            count_cycles(each, device, rng) for each in [gemm, gemm.with_(by_pointer=True)]
        )
        assert pointers <= 1.1 * partitions, (transposed, pointers, partitions)


def test_views_that_touch_overlap_or_leave_gaps(device, rng):
    """Only those that touch, and are whole, make one matrix."""
    size, step, pitch = 64, 16, 256
    for advance, length, trips in [(16, 16, 7), (16, 16, 0), (8, 16, 7), (32, 16, 7), (16, 8, 7)]:
        k, (a, b) = Kernel(), rng.integers(-3, 4, (2, size, pitch))
        pa, pb = (k.pointer(F16.encode(x), F16) for x in (a, b.T))
        total = k.op("texpands", [k.constant(0, "f32")], k.tile((size, size), F32, "acc"))
        stride = k.argument(size)
        with k.loop(k.argument(1 + trips), start=1) as trip:
            at = k.arith("muli", trip, advance)
            qa, qb = (
                k.define(f"pto.addptr {p}, {start} : {p.type}", p.type)
                for p, start in [(pa, at), (pb, k.arith("muli", at, stride))]
            )
            wa = k.window(qa, F16, (size, length), (pitch, 1), None, (size, step))
            wb = k.window(qb, F16, (step, size), (stride, 1))
            left = k.op("tload", [wa], k.tile((size, step), F16, "left"))
            right = k.op("tload", [wb], k.tile((step, size), F16, "right"))
            k.op("tmatmul.acc", [total, left, right], total)
        taken = (np.arange(1, 1 + trips)[:, None] * advance + np.arange(length)).ravel()
        k.expect(total, a[:, taken] @ b[:, taken].T)
        is_regular = "of k on each trip" in k.check(device, "--remarks").stderr
        assert is_regular == (advance == length == step), (advance, length)


main(globals())
