# RUN: %python %s emu
"""What queues cost against the same work in one function, and what does not fit."""

import numpy as np
from formats import F16, F32
from harness import EXAMPLES, ToolError, compile_to_text, main, run
from queue_kernel import QueueKernel

ROWS, SIDE, STEPS = 128, 64, 8


def test_attention(device, rng):
    for keys in [139, 512, 1024]:
        arrays = [F16.encode(rng.normal(size=(n, 64))) for n in (128, keys, keys, 128)]
        plain, queued = (
            run(EXAMPLES / name, [*arrays, 128, keys, 0.25, *more], counters=True).counters
            for name, more in [
                ("flash_attention.mlir", []),
                ("flash_attention_queues.mlir", [np.zeros(12 * 8192, np.float32)]),
            ]
        )
        ratio = queued["modelled_cycles"] / plain["modelled_cycles"]
        print(f"{keys} keys: {ratio:.2f} times the modelled cycles")
        assert ratio <= 1.25


def build_round_trip(rng, has_queues):
    """y = relu(a b) b, in steps of `ROWS` rows."""
    k, b = QueueKernel(), rng.integers(-2, 3, (SIDE, SIDE))
    a = rng.integers(-2, 3, (STEPS * ROWS, SIDE))
    k.noalias = True
    x, y = k.pointer(F16.encode(a), F16), k.output(np.maximum(a @ b, 0) @ b, F32)
    steps = k.argument(STEPS)

    def activate(tile):
        return k.op("tcvt", [k.op("trelu", [tile], tile)], k.tile(tile.shape, F16))

    def multiply_twice(between):
        right = k.load(b, F16, space="right")
        with k.loop(steps) as step:
            first, tile = k.arith("muli", step, ROWS), k.tile((ROWS, SIDE), F16, "mat")
            k.op("tload", [k.rows(x, F16, a.shape, first, tile)], tile)
            product = between(k.multiply(tile, right), right)
            k.op("tstore", [product], k.rows(y, F32, a.shape, first, product))

    def directly(product, right):
        narrow = activate(k.op("tmov", [product], k.tile(product.shape)))
        return k.multiply(k.op("tmov", [narrow], k.tile(narrow.shape, F16, "left")), right)

    def through_queues(product, right):
        k.push(out, product)
        product = k.multiply(k.pop(back, product.shape), right)
        k.free(back)
        return product

    if not has_queues:
        multiply_twice(directly)
        return k
    out, back = k.queue(), k.queue(to_vector=False)
    with k.cube():
        multiply_twice(through_queues)
    with k.vector(), k.loop(steps):
        k.push(back, activate(k.pop(out, (ROWS // 2, SIDE))))
        k.free(out)
    return k


def test_queues_in_step_cost_nothing(device, rng):
    plain, queued = (
        build_round_trip(rng, has_queues).check(device, counters=True)
        for has_queues in [False, True]
    )
    assert queued.executed("ds_", "s_barrier") == plain.executed("ds_", "s_barrier")
    assert queued.cycles <= 1.01 * plain.cycles


def test_rings_that_do_not_fit(device, rng):
    k = QueueKernel(takes_turns=True)
    queue, steps = k.queue(depth=8), k.argument(1)
    with k.cube(), k.steps(steps):
        k.push(queue, k.tile((ROWS, SIDE), space="acc"))
    with k.vector(), k.steps(steps):
        k.pop(queue, (ROWS // 2, SIDE))
        k.free(queue)
    try:
        compile_to_text(k.text())
    except ToolError as error:
        assert error.status == 1
        for words in [
            "their queues need 262144 bytes of LDS, but gfx950 has 163840",
            "this loop has no signed count of trips",
            "queue 0 to the vector cores takes 262144 bytes in 8 slots",
        ]:
            assert words in error.stderr, error
    else:
        raise AssertionError("the kernel compiles")


main(globals())
