# RUN: %python %s sim
"""Modelled cycles, the trace and the schedule, on programs small enough to work out on paper."""

import json
import tempfile

import numpy as np
from formats import F32
from harness import EXAMPLES, ToolError, check, main, run
from kernel import Kernel

SHAPE = (16, 64)
# For a tile of 4096 bytes.
TRANSFER, COMPUTE, FLAG = 100 + 4096 // 64, 10 + 4096 // 256, 1


def negate_tiles(x, count, between):
    """Loads, negates and stores `count` tiles, with `between(k, source, target)` between pipes."""
    k = Kernel()
    for _ in range(count):
        tile = k.load(x)
        between(k, "MTE2", "V")
        k.op("tneg", [tile], tile)
        between(k, "V", "MTE3")
        k.expect(tile, -x)
    return k


def flag(k, source, target):
    for op in ["set_flag", "wait_flag"]:
        k.emit(f'pto.{op}["PIPE_{source}", "PIPE_{target}", "EVENT_ID0"]')


def test_cycles(device, rng):
    x = rng.integers(-9, 9, SHAPE)
    serial, overlapped = 3 * (2 * TRANSFER + COMPUTE), 4 * TRANSFER + COMPUTE
    for between, cycles in [
        (lambda *_: None, serial),
        (lambda k, *_: k.emit("pto.tsync"), 2 * TRANSFER + COMPUTE + 2 * (TRANSFER + COMPUTE)),
        (flag, overlapped + 6 * FLAG),
    ]:
        k = negate_tiles(x, 3, between)
        for seed in range(2):
            counters = k.run(device, f"--seed={seed}", counters=True).counters
            assert counters["modelled_cycles"] == cycles, (counters, cycles)
            assert counters["dependence_bound"] == overlapped, counters
            assert np.isclose(counters["pipe_utilization"]["PIPE_V"], 3 * COMPUTE / cycles)


def test_trace(device, rng):
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        negate_tiles(np.ones(SHAPE), 1, flag).run(device, f"--trace={file.name}")
        with open(file.name) as written:
            events = json.load(written)["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = {e["name"]: (tracks[e["tid"]], e["ts"], e["dur"]) for e in events if e["ph"] == "X"}
    assert slices["pto.tload"] == ("PIPE_MTE2", 0, TRANSFER)
    assert slices["pto.tneg"] == ("PIPE_V", TRANSFER + 2 * FLAG, COMPUTE)
    arrows = [(e["ph"], e["id"], tracks[e["tid"]]) for e in events if e["ph"] in "sf"]
    assert arrows == [
        ("s", 1, "PIPE_MTE2"),
        ("f", 1, "PIPE_V"),
        ("s", 2, "PIPE_V"),
        ("f", 2, "PIPE_MTE3"),
    ]


def test_every_schedule_gives_the_same_values(device, rng):
    n = 40 * 1024
    x, y = (F32.encode(rng.integers(-99, 99, n)) for _ in range(2))
    for seed in range(6):
        arguments = [x, y, np.zeros_like(x), n]
        check(
            run(EXAMPLES / "vector_add.mlir", arguments, f"--seed={seed}", device=device)[2], x + y
        )


def test_every_flag_of_an_example_is_missed(device, rng):
    lines = (EXAMPLES / "vector_add.mlir").read_text().splitlines()
    x = np.zeros(5000, np.float32)
    flags = [i for i, line in enumerate(lines) if "_flag[" in line]
    assert len(flags) == 16
    for dropped in flags:
        try:
            run("\n".join(lines[:dropped] + lines[dropped + 1 :]), [x, x, x, 5000], device=device)
        except ToolError as error:
            assert error.status == 1 and "[sync-" in error.stderr, error
        else:
            raise AssertionError(f"nothing noticed the loss of {lines[dropped]}")


main(globals())
