# RUN: %python %s sim
# RUN: %python %s emu
"""Kernels whose cube and vector cores pass tiles through queues."""

from pathlib import Path

import numpy as np
from formats import F16, F32
from harness import check, main, poison, run
from kernel import Tile, Value, untouched
from queue_kernel import QueueKernel

INPUTS = Path(__file__).parent / "Inputs" / "queues"
SIZE, HALF, STEPS = 32, 16, 5
COLUMN = "blayout=col_major"


def integers(rng, *shape):
    return rng.integers(-3, 4, shape).astype(np.float64)


def test_functions_as_front_ends_write_them(device, rng):
    def launch(name, inputs, expected, *numbers, signals=(), grid=1):
        arrays = [*signals, np.zeros(16384, np.float32), *inputs, poison(expected.shape, F32)]
        result = run(INPUTS / f"{name}.mlir", [*arrays, *numbers], device=device, grid=grid)
        check(result[len(arrays) - 1], expected, name)

    a, b, c = (integers(rng, rows, SIZE) for rows in (20 * SIZE, SIZE, SIZE))
    a16, b16, c16, product = F16.encode(a), F16.encode(b), F16.encode(c), a @ b
    signals = [np.zeros(256, np.int64)]
    launch("product_to_halves", [a16, b16], np.maximum(product, 0), 10, signals=signals, grid=2)
    launch("halves_to_product", [F32.encode(a.T).copy(), a16], 2 * a.T @ a, 20)
    for n in [1, 5]:
        launch("round_trip_ahead", [a16, b16, c16], np.maximum(product[: n * SIZE], 0) @ c, n)
    launch("whole_tile_both_ways", [a16, b16], abs(product[:SIZE]) @ b)
    launch("with_flags", [a16, b16], -product[:SIZE])
    launch("counts_differ", [a16, b16], product[:96], 96)
    for n in [1, 8]:
        last = np.tile(product[(n - 1) * SIZE : n * SIZE], (n, 1))
        launch("deeper_than_queue", [a16, b16], product[: n * SIZE] - last, n)


def test_signal_area_without_queues(device, rng):
    k, x = QueueKernel(), integers(rng, 4, 8)
    signals = k.argument(np.zeros(256, np.int64), "memref<256xi64>")
    k.emit(f"pto.set_ffts {signals} : {signals.type}")
    k.expect(k.load(x), x)
    k.check(device)


class Products(QueueKernel):
    """The cube core sends products, and the vector cores store what they make of them."""

    def __init__(self, rng, takes_turns=False, steps=STEPS, **queue):
        super().__init__(takes_turns)
        self.a, self.b = integers(rng, max(steps, 1) * SIZE, SIZE), integers(rng, SIZE, SIZE)
        # By step and by vector core.
        self.halves = (self.a @ self.b).reshape(-1, 2, HALF, SIZE)
        self.n32, self.y = self.argument(steps, "i32"), self.argument(None, "!pto.ptr<f32>")
        self.n = self.define(f"arith.index_cast {self.n32} : i32 to index", "index")
        self.pointer_a = self.pointer(F16.encode(self.a), F16)
        self.products = self.queue(**queue)

    def load_b(self):
        self.right = self.load(self.b, F16, space="right")

    def send(self, step):
        left = self.tile((SIZE, SIZE), F16, "left")
        first = self.arith("muli", step, SIZE)
        self.op("tload", [self.rows(self.pointer_a, F16, self.a.shape, first, left)], left)
        self.push(self.products, self.multiply(left, self.right))

    def send_all(self):
        with self.cube():
            self.load_b()
            with self.steps(self.n) as step:
                self.send(step)

    def receive(self, **options):
        return self.pop(self.products, (HALF, SIZE), **options)

    def own_row(self, step, subblock):
        skipped = self.arith("muli", subblock, HALF)
        return self.arith("addi", self.arith("muli", step, SIZE), skipped)

    def store(self, tile, step, subblock):
        first = self.own_row(step, subblock)
        self.op("tstore", [tile], self.rows(self.y, F32, self.a.shape, first, tile))

    def store_next(self, step, subblock):
        self.store(self.receive(), step, subblock)
        self.free(self.products)

    def finish(self, device, expected, *flags, in_registers=False, is_fixed=True, grid=1):
        self.output(expected.reshape(self.a.shape), F32, pointer=self.y)
        if device == "sim":
            return self.check(device, *flags, grid=grid)
        remarks = self.check(device, "--remarks", *flags, grid=grid).stderr
        is_fixed = is_fixed and not self.takes_turns
        assert ("one fixed order" if is_fixed else "take turns") in remarks, remarks
        assert not (in_registers and is_fixed and "a tile through LDS" in remarks), remarks


def each_order(rng, **options):
    for takes_turns in [False, True]:
        k = Products(rng, takes_turns, **options)
        k.send_all()
        yield k


def test_running_ahead(device, rng):
    def guarded(k):
        for step in range(2):
            with k.when("slt", step, k.n):
                k.send(step)
        with k.loop(k.n) as step:
            with k.when("slt", k.arith("addi", step, 2), k.n):
                k.send(k.arith("addi", step, 2))

    def trusting(k):
        k.emit(f"pto.assume {k.compare('sge', k.n, 2)}")
        k.send(0)
        k.send(1)
        with k.loop(k.n, 2) as step:
            k.send(step)

    def late(k):
        with k.loop(k.arith("addi", k.n, 3)) as time, k.when("sge", time, 3):
            k.send(k.arith("subi", time, 3))

    def narrow(k):
        end = k.define(f"arith.muli {k.n32}, {k.constant(7, 'i32')} : i32", "i32")
        bounds = f"{k.constant(0, 'i32')} to {end} step {k.constant(7, 'i32')}"
        with k.region(f"scf.for %narrow = {bounds} : i32"):
            position = k.define("arith.index_cast %narrow : i32 to index", "index")
            k.send(k.arith("divsi", position, 7))

    for cube, counts in [(guarded, [0, 1, 5]), (trusting, [2, 5]), (late, [1, 5]), (narrow, [5])]:
        for steps in counts:
            k = Products(rng, steps=steps)
            with k.cube():
                k.load_b()
                cube(k)
            with k.vector() as subblock, k.loop(k.n) as step:
                k.store_next(step, subblock)
            expected = k.halves if steps else untouched(k.halves.shape, F32)
            k.finish(device, expected, in_registers=True)


def test_loops_of_different_rates(device, rng):
    """The cube core sends two tiles a trip, and the vector cores take one."""
    for is_constant, steps in [(True, 40), (False, 6)]:
        k = Products(rng, steps=steps)
        pairs = steps // 2 if is_constant else k.argument(steps // 2)
        with k.cube():
            k.load_b()
            with k.loop(pairs) as pair:
                k.send(k.arith("muli", pair, 2))
                k.send(k.arith("addi", k.arith("muli", pair, 2), 1))
        with k.vector() as subblock, k.loop(k.arith("muli", pairs, 2)) as step:
            k.store_next(step, subblock)
        k.finish(device, k.halves, in_registers=True)


def test_rows_as_users_write_them(device, rng):
    """Addresses, valid shapes of `?`, scratch tiles, reshaped columns and a causal mask."""
    for k in each_order(rng, has_handle=True):
        weights = integers(rng, 1, SIZE)
        with k.vector() as subblock:
            whole = (k.index(HALF), k.index(SIZE))
            got, scratch, ones = (k.tile((HALF, SIZE), valid=whole, addr=n << 11) for n in range(3))
            most, total = (k.tile((HALF, 1), extra=COLUMN, addr=n << 11) for n in (3, 4))
            shared = k.load(weights, addr=5 << 11)
            k.op("texpands", [k.constant(0, "f32")], total)
            with k.steps(k.n) as step:
                k.receive(into=got)
                k.free(k.products)
                k.op("ttri", [k.arith("muli", subblock, HALF)], ones)
                k.op("tmul", [got, ones], got)
                k.op("tcolexpandmul", [got, shared], got)
                k.op("trowmax", [got, scratch], most)
                row = k.reshape(total, (1, HALF))
                k.op("tadd", [row, k.reshape(most, (1, HALF))], row)
                k.store(k.op("trowexpandsub", [got, total], got), step, subblock)
        x = np.tril(k.halves.reshape(-1, SIZE, SIZE)) * weights
        k.finish(device, x - x.max(axis=2, keepdims=True).cumsum(axis=0), in_registers=True)


def test_both_cores_ahead(device, rng):
    """As attention: y += s * max(s) @ b. Sending s and its answer both run two steps ahead, the
    steps come in pairs, and the blocks share out rounds."""
    rounds = 3
    for steps in [2, 6]:
        k = Products(rng, steps=steps, depth=4)
        back, values = k.queue(to_vector=False), k.queue(has_handle=True)
        y = k.argument(None, "!pto.ptr<f32>")

        def write_rounds(start, lead, follow, end):
            block, blocks = k.launch_id("get_block_idx"), k.launch_id("get_block_num")
            with k.loop(k.round_count, block, blocks) as round:
                start()
                lead(0, 0)
                lead(1, 1)
                with k.loop(k.n, 2, 2) as step:
                    for parity in range(2):
                        follow(parity)
                        lead(k.arith("addi", step, parity), parity)
                follow(0)
                follow(1)
                end(round)

        k.round_count = k.argument(rounds)
        with k.cube():

            def answer(_):
                product = k.multiply(k.pop(back, (SIZE, SIZE)), k.right)
                k.free(back)
                k.push(values, product)

            k.load_b()
            write_rounds(lambda: None, lambda step, _: k.send(step), answer, lambda _: None)
        with k.vector() as subblock:
            total, got = k.tile((HALF, SIZE), addr=0), k.tile((HALF, SIZE), addr=2048)
            scales = [k.tile((HALF, 1), extra=COLUMN, addr=4096 + 64 * n) for n in range(2)]

            def weigh(_, parity):
                scores = k.receive()
                k.op("trowmax", [scores], scales[parity])
                k.push(back, k.op("tcvt", [scores], k.tile((HALF, SIZE), F16, addr=2048)))
                k.free(k.products)

            def add(parity):
                k.op("trowexpandmul", [k.pop(values, got.shape, got), scales[parity]], got)
                k.op("tadd", [total, got], total)
                k.free(values)

            def store(round):
                first = k.own_row(round, subblock)
                k.op("tstore", [total], k.rows(y, F32, (rounds * SIZE, SIZE), first, total))

            write_rounds(lambda: k.op("texpands", [k.constant(0, "f32")], total), weigh, add, store)
        s = k.halves.reshape(steps, SIZE, SIZE)
        expected = (s @ k.b * s.max(axis=2, keepdims=True)).sum(axis=0)
        k.output(np.tile(expected, (rounds, 1)), F32, pointer=y)
        k.finish(device, untouched(k.a.shape, F32), in_registers=True, grid=2)


def test_reused_addresses(device, rng):
    """Tiles take each other's bytes when they are dead, and in one kernel while they are not."""
    for passes_data in [False, True]:
        k = Products(rng, has_handle=True)
        k.send_all()
        with k.vector() as subblock, k.steps(k.n) as step:
            got, kept = k.tile((HALF, SIZE), addr=0), k.tile((HALF, SIZE), addr=2048)
            column, row = k.tile((HALF, 1), extra=COLUMN, addr=128), k.tile((1, HALF), addr=128)
            k.op("tneg", [k.receive(into=got)], kept)
            k.free(k.products)
            k.op("trowsum", [kept], column)
            k.op("tabs", [row], row)
            k.op("trowexpandadd", [got if passes_data else kept, column], kept)
            k.store(kept, step, subblock)
        sums, x = abs(k.halves.sum(axis=3)), -k.halves
        if passes_data:
            x = k.halves.copy()
            x[:, :, 1, :HALF] = sums
        k.finish(device, x + sums[..., None], in_registers=not passes_data)


def test_ops_that_mix_a_cores_rows(device, rng):
    for k in each_order(rng):
        with k.vector() as subblock, k.steps(k.n) as step:
            got = k.receive()
            sums = k.op("tcolsum", [got], k.tile((1, SIZE)))
            result = k.op("tcolexpandsub", [got, sums], k.tile((HALF, SIZE)))
            operands = f"{sums}, {k.index(0)} : {sums.type}, index"
            first = k.define(f"pto.tgetval ins({operands}) outs : f32", "f32")
            k.free(k.products)
            k.store(k.op("tadds", [result, first], result), step, subblock)
        sums = k.halves.sum(axis=2, keepdims=True)
        k.finish(device, k.halves - sums + sums[..., :1])


def test_cores_that_differ(device, rng):
    """A branch, a count of valid rows and a carried scalar that depend on the subblock."""
    for k in each_order(rng):
        with k.vector() as subblock:
            bounds = f"{'unsigned ' * k.takes_turns}%step = {k.index(0)} to {k.n} step {k.index(1)}"
            with k.region(f"%last = scf.for {bounds} iter_args(%rows = {k.index(3)}) -> index"):
                got = k.receive()
                with k.when("eq", subblock, 1):
                    k.op("tneg", [got], got)
                rows = Value("%rows", "index")
                some = k.op("tmov", [got], k.tile((HALF, SIZE), valid=(rows, SIZE)))
                k.free(k.products)
                k.store(some, Value("%step", "index"), subblock)
                k.emit(f"scf.yield {k.arith('addi', rows, k.arith('addi', subblock, 1))} : index")
        expected = untouched(k.halves.shape, F32)
        for step, core in np.ndindex(STEPS, 2):
            rows = 3 + step * (core + 1)
            expected[step, core, :rows] = k.halves[step, core, :rows] * (1 - 2 * core)
        k.finish(device, expected)


def test_each_vector_core_has_its_own_addresses(device, rng):
    """Two names for the same bytes, and a register that lives across a pop."""
    for k in each_order(rng, has_handle=True):
        with k.vector() as subblock:
            got, pointer = k.tile((HALF, SIZE), addr=0), k.buffer(F32)
            k.op("texpands", [k.constant(0, "f32")], got)
            with k.steps(k.n) as step, k.when("slt", step, k.argument(STEPS)):
                earlier = k.vlds(pointer, F32, 64)
                k.receive(into=got)
                k.vsts(earlier, pointer)
                k.store(got, step, subblock)
                k.free(k.products)
        expected = k.halves.copy()
        expected[0, :, :2], expected[1:, :, :2] = 0, k.halves[:-1, :, 2:4]
        k.finish(device, expected, "--sync=ignore")


def test_cores_that_reach_a_pop_by_different_paths(device, rng):
    k = Products(rng, depth=2)
    back = k.queue(to_vector=False, depth=1)
    with k.cube():
        k.load_b()
        with k.loop(k.n) as step:
            k.send(step)
            product = k.multiply(k.pop(back, (SIZE, SIZE)), k.right)
            k.free(back)
            k.store(product, step, 0)
    with k.vector() as subblock, k.loop(k.n) as step:
        for core, op in enumerate(["tabs", "tneg"]):
            with k.when("eq", subblock, core):
                changed = k.op(op, [k.receive()], k.tile((HALF, SIZE)))
                k.free(k.products)
                k.push(back, k.op("tcvt", [changed], k.tile((HALF, SIZE), F16)))
    changed = np.stack([abs(k.halves[:, 0]), -k.halves[:, 1]], axis=1)
    k.finish(device, changed @ k.b, is_fixed=False)


def test_whole_tiles_keep_that_of_core_0(device, rng):
    for takes_turns in [False, True]:
        k = Products(rng, takes_turns, split=0)
        back = k.queue(to_vector=False, split=0, has_handle=True)
        with k.cube():
            k.load_b()
            with k.steps(k.n) as step:
                k.send(step)
                k.store(k.multiply(k.pop(back, (SIZE, SIZE)), k.right), step, 0)
                k.free(back)
        with k.vector() as subblock, k.steps(k.n):
            got = k.pop(k.products, (SIZE, SIZE))
            number = k.arith("addi", subblock, k.launch_id("get_subblock_num"))
            number = k.define(f"arith.index_cast {number} : index to i32", "i32")
            k.op("tadds", [got, k.define(f"arith.sitofp {number} : i32 to f32", "f32")], got)
            k.push(back, k.op("tcvt", [got], k.tile((SIZE, SIZE), F16)))
            k.free(k.products)
        k.finish(device, (k.halves + 2) @ k.b)


def test_a_slot_held_into_the_next_trip(device, rng):
    for k in each_order(rng, depth=3):
        with k.vector() as subblock:
            first = k.receive()
            k.store(first, 0, subblock)
            bounds = f"{'unsigned ' * k.takes_turns}%step = {k.index(1)} to {k.n} step {k.index(1)}"
            with k.region(f"%last = scf.for {bounds} iter_args(%held = {first}) -> {first.type}"):
                got, held = k.receive(), Tile("%held", first.type, "vec", first.shape, F32)
                difference = k.op("tsub", [got, held], k.tile(got.shape))
                k.free(k.products)
                k.store(difference, Value("%step", "index"), subblock)
                k.emit(f"scf.yield {got} : {got.type}")
            k.free(k.products)
        k.finish(device, np.diff(k.halves, axis=0, prepend=0))


def test_two_shapes_in_one_queue(device, rng):
    for takes_turns in [False, True]:
        k = Products(rng, takes_turns, depth=3)
        with k.cube():
            k.load_b()
            ones = k.load(np.ones((SIZE, SIZE)), F16, space="left")
            thin = k.load(k.b[:, :HALF], F16, space="right")
            with k.steps(k.n) as step:
                k.send(step)
                k.push(k.products, k.multiply(ones, thin))
        with k.vector() as subblock, k.steps(k.n) as step:
            got, sums = k.receive(), k.pop(k.products, (HALF, HALF))
            k.store(k.op("tinsert", [sums, k.index(0), k.index(HALF)], got), step, subblock)
            k.free(k.products)
            k.free(k.products)
        k.halves[..., HALF:] = k.b[:, :HALF].sum(axis=0)
        k.finish(device, k.halves)


def test_each_core_has_its_own_atomic_mode(device, rng):
    for takes_turns in [False, True]:
        k = Products(rng, takes_turns)
        totals = k.pointer(np.zeros((SIZE, SIZE), np.float32), F32)
        expected = k.halves.sum(axis=0).reshape(SIZE, SIZE)
        k.checks.append((k.parameters.index(totals), F32, expected, "totals", {}))
        with k.cube():
            k.load_b()
            with k.steps(k.n) as step:
                k.send(step)
                k.store(k.multiply(k.load(np.eye(SIZE), F16, space="left"), k.right), step, 0)
        with k.vector() as subblock:
            k.emit("pto.set_atomic_add")
            with k.steps(k.n):
                got = k.receive()
                window = k.rows(totals, F32, (SIZE, SIZE), k.own_row(0, subblock), got)
                k.op("tstore", [got], window)
                k.free(k.products)
        k.finish(device, np.tile(k.b, (STEPS, 1)), "--sync=ignore")


def test_both_cores_add_the_same_tile(device, rng):
    for k in each_order(rng):
        ones = np.ones((HALF, SIZE))
        totals = k.pointer(F32.encode(ones), F32)
        k.checks.append((k.parameters.index(totals), F32, ones * (1 + 2 * STEPS), "totals", {}))
        with k.vector() as subblock, k.steps(k.n) as step:
            k.store_next(step, subblock)
            k.op("tstore", [k.load(ones)], k.window(totals, F32, ones.shape))
            k.lines[-1] += " {atomic = #pto.atomic<add>}"
        k.finish(device, k.halves, in_registers=True)


main(globals())
