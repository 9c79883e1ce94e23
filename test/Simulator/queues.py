# RUN: %python %s sim
"""Faults, schedules and the trace of kernels with queues."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
from formats import F16, F32
from harness import ToolError, main, run
from queue_kernel import QueueKernel

INPUTS = Path(__file__).parents[1] / "e2e" / "Inputs" / "queues"
SIZE, HALF = 32, 16


def get_faults(launch):
    """What a launch that must fail says, under each of several seeds."""
    for seed in range(4):
        try:
            launch(f"--seed={seed}")
        except ToolError as error:
            assert error.status == 1, error
            yield "\n".join(re.findall(r": ((?:error|note): .*)", error.stderr))
        else:
            raise AssertionError(f"seed {seed} finds no fault")


def expect_fault(launch, *patterns):
    for said in get_faults(launch):
        assert all(re.search(pattern, said) for pattern in patterns), said


def test_faults_of_queues(device, rng):
    def file(name, rows, *numbers):
        arrays = [np.zeros(16384, np.float32), np.zeros((rows or SIZE, SIZE), np.float16)]
        if rows:
            arrays += [np.zeros((SIZE, SIZE), np.float16), np.zeros((rows, SIZE), np.float32)]
        return lambda seed: run(INPUTS / f"{name}.mlir", [*arrays, *numbers], seed, device=device)

    expect_fault(
        file("both_pop_first", 0),
        r"error: the cube core waits here for a tile in queue 0 .* itself waiting \[sync-deadlock]",
        "note: vector core 0 waits here for a tile in queue 0 to the vector cores",
        "note: vector core 1 waits here",
    )
    expect_fault(
        file("pop_never_pushed", 32),
        r"error: vector core 0 waits .* queue 1 .* pushed 0 tiles, and has ended \[sync-deadlock]",
        "note: the cube core opens its end here",
    )
    expect_fault(
        file("deeper_than_queue", 288, 9),
        r"error: the cube core waits here for a free slot among the 8 .*\[sync-deadlock]",
    )
    expect_fault(
        file("counts_differ", 70, 70),
        r"the cube core pushes 3 tiles, and vector core 0 pops 2 \[sync-unpaired]",
        "note: the other end",
    )
    expect_fault(file("never_freed", 96), r"ends holding 3 slots .*\[sync-unpaired]")
    expect_fault(file("use_after_free", 384), r"after its slot is freed.*\[sync-race]")


def start(**options):
    """A kernel with one queue, and a function that makes a product in the cube's section."""
    k, ones = QueueKernel(), np.ones((SIZE, SIZE))
    return (
        k,
        k.queue(**options),
        lambda: k.multiply(k.load(ones, F16, space="left"), k.load(ones, F16, space="right")),
    )


def flag(k, source, target):
    for op in ["set_flag", "wait_flag"]:
        k.emit(f'pto.{op}["PIPE_{source}", "PIPE_{target}", "EVENT_ID0"]')


def test_a_free_needs_a_slot(device, rng):
    k, queue, _ = start()
    with k.cube():
        pass
    with k.vector():
        k.free(queue)
    expect_fault(lambda seed: k.run(device, seed), r"this core holds none \[sync-unpaired]")


def test_a_pop_meets_a_tile_of_another_shape(device, rng):
    k, queue, multiply = start()
    with k.cube():
        k.push(queue, multiply())
        k.push(queue, k.tile((SIZE, HALF), space="acc"))
    with k.vector():
        k.pop(queue, (HALF, HALF))
        k.pop(queue, (HALF, SIZE))
    expect_fault(lambda seed: k.run(device, seed), r"another shape or type .*\[sync-unpaired]")


def test_only_queues_order_cores(device, rng):
    """The cube core stores to a place that the vector cores load, once before and once after."""

    def build(stores_late, loads_late, depth):
        k, queue, multiply = start(depth=depth)
        place = k.pointer(np.zeros((SIZE, SIZE), np.float32), F32)
        with k.cube():
            product = multiply()
            for stores in [not stores_late, stores_late]:
                if stores:
                    k.op("tstore", [product], k.window(place, F32, (SIZE, SIZE)))
                k.push(queue, product)
            k.op("tstore", [product], k.window(place, F32, (SIZE, SIZE)))
        with k.vector():
            for loads in [not loads_late, loads_late]:
                k.pop(queue, (HALF, SIZE))
                if loads:
                    k.op("tload", [k.window(place, F32, (SIZE, SIZE))], k.tile((SIZE, SIZE)))
                k.free(queue)
        return lambda seed: k.run(device, seed)

    for seed in range(4):
        build(False, False, depth=1)(f"--seed={seed}")
    for faulty in [build(True, False, 1), build(False, True, 1), build(False, False, 2)]:
        expect_fault(faulty, r"on (the cube|vector) core.* on (the cube|vector) core.*\[sync-race]")


def test_the_vector_cores_race_unless_they_run_once(device, rng):
    for reads_index in [False, True]:
        k, queue, multiply = start(split=0)
        with k.cube():
            k.push(queue, multiply())
        with k.vector():
            if not reads_index:
                del k.lines[-2:]
            k.expect(k.pop(queue, (SIZE, SIZE)), np.full((SIZE, SIZE), SIZE))
            k.free(queue)
        if reads_index:
            expect_fault(lambda seed: k.run(device, seed), r"core \d writes .*core \d.*sync-race")
        else:
            k.check(device)


def test_flags_order_pushes_and_pops(device, rng):
    for missing in [None, "FIX", "V"]:
        k, queue, _ = start()
        with k.cube():
            left, right = (k.load(np.eye(SIZE), F16, space=space) for space in ["left", "right"])
            flag(k, "MTE2", "M")
            product = k.multiply(left, right)
            if missing != "FIX":
                flag(k, "M", "FIX")
            k.push(queue, product)
        with k.vector():
            got = k.pop(queue, (HALF, SIZE))
            if missing != "V":
                flag(k, "MTE2", "V")
            k.op("tneg", [got], got)
            k.free(queue)
        if missing:
            expect_fault(lambda seed: k.run(device, seed), rf"on PIPE_{missing} reads .*sync-race")
        else:
            k.run(device)


def test_uninitialised_data_crosses_a_queue(device, rng):
    k, queue, _ = start()
    y = k.pointer(np.zeros((SIZE, SIZE), np.float32), F32)
    with k.cube():
        k.push(queue, k.tile((SIZE, SIZE), space="acc"))
    with k.vector() as subblock:
        got = k.pop(queue, (HALF, SIZE))
        k.op("tstore", [got], k.rows(y, F32, (SIZE, SIZE), k.arith("muli", subblock, HALF), got))
        k.free(queue)
    assert "2048 bytes of uninitialised data" in k.run(device).stderr


def test_seeds_change_the_turns_but_not_the_cycles(device, rng):
    k, queue, multiply = start()
    with k.cube(), k.loop(6):
        k.push(queue, multiply())
    with k.vector() as subblock, k.loop(6):
        k.pop(queue, (HALF, SIZE))
        k.emit(f'pto.print ins("%d", {subblock} : index)')
        k.free(queue)
    runs = [k.run(device, f"--seed={seed}", counters=True) for seed in [0, 1, 2, 3, 0]]
    assert runs[0].stdout == runs[-1].stdout and len({run.stdout for run in runs}) > 1
    assert all(run.counters == runs[0].counters for run in runs)


def test_trace(device, rng):
    k, queue, _ = start()
    with k.cube():
        k.push(queue, k.tile((SIZE, SIZE), space="acc"))
    with k.vector():
        k.pop(queue, (HALF, SIZE))
        k.free(queue)
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        k.run(device, f"--trace={file.name}")
        events = json.loads(Path(file.name).read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert len(set(tracks.values())) == len(tracks) and len(tracks) % 3 == 0, tracks
    push, pop = 100 + 4096 // 64, 100 + 2048 // 64
    fix, first, second = "PIPE_FIX of the cube core", *(
        f"PIPE_MTE2 of vector core {core}" for core in range(2)
    )
    slices = {(tracks[e["tid"]], e["ts"], e["dur"]) for e in events if e["ph"] == "X"}
    assert slices == {(fix, 0, push), (first, push, pop), (second, push, pop)}, slices
    ends = [tracks[e["tid"]] for e in events if e["name"] == "queue 0 to the vector cores"]
    assert sorted(zip(ends[::2], ends[1::2])) == [(fix, first), (fix, second)], ends


main(globals())
