# RUN: %python %s emu
"""A loop of loads, elementwise ops and stores overlaps its loads, if its arrays cannot overlap."""

from formats import F32
from harness import compile_to_text, main
from vector_kernel import VectorKernel

TILE, LATENCY = (4, 256), 1000
FORMS = ["rows", "grid_stride", "unbounded", "guarded", "in_place", "vector"]


def build(rng, form, rows, cols=TILE[1], noalias=True):
    """z = 2 * x + y, a few rows at a time."""
    k, (x, y) = VectorKernel(), rng.integers(-99, 99, (2, rows + 1, cols))
    k.noalias = noalias
    pointers = [k.pointer(F32.encode(values), F32) for values in (x, y)]
    pointers.append(pointers[0] if form == "in_place" else k.pointer(F32.encode(x), F32))
    x[:rows] = 2 * x[:rows] + y[:rows]
    k.checks.append((k.parameters.index(pointers[2]), F32, x, form, {}))

    def number(value):
        if form == "unbounded":
            return k.argument(value)
        return k.define(f"arith.index_cast {k.argument(value, 'i32')} : i32 to index", "index")

    shape, start, step = (number(rows), number(cols)), 0, TILE[0]
    if form in ["grid_stride", "unbounded"]:
        start, step = (k.arith("muli", k.launch_id(f"get_block_{x}"), step) for x in ["idx", "num"])

    def in_tiles(row):
        windows = [k.window(p, F32, shape, (shape[1], 1), (row, 0), TILE) for p in pointers]
        a, b = (k.op("tload", [window], k.tile(TILE)) for window in windows[:2])
        k.op("tstore", [k.op("tadd", [k.op("tadd", [a, a], a), b], a)], windows[2])

    def in_vectors(row):
        type, count = "!pto.ptr<f32, ub>", k.arith("minsi", k.arith("subi", shape[0], row), TILE[0])
        start, length = k.arith("muli", row, TILE[1]), k.arith("muli", count, 4 * TILE[1])
        length = k.define(f"arith.index_cast {length} : index to i64", "i64")
        gm = [k.define(f"pto.addptr {p}, {start} : {p.type}", p.type) for p in pointers]
        ub = [
            k.define(f"pto.castptr {k.constant(4096 * i, 'i64')} : i64 -> {type}", type)
            for i in range(3)
        ]
        for source, target in zip(gm, ub[:2]):
            k.emit(f"pto.copy_gm_to_ubuf {source}, {target}, {length} : {source.type}, {type}, i64")
        with k.loop(TILE[0] * TILE[1], step=64) as at:
            here = [k.define(f"pto.addptr {p}, {at} : {type}", type) for p in ub]
            a, b = (k.vlds(p, F32) for p in here[:2])
            k.vsts(k.vop("vadd", [k.vop("vadd", [a, a], F32), b], F32), here[2])
        k.emit(f"pto.copy_ubuf_to_gm {ub[2]}, {gm[2]}, {length} : {type}, {gm[2].type}, i64")

    with k.loop(
        shape[0] if form != "guarded" else k.arith("addi", shape[0], 9), start, step
    ) as row:
        if form == "guarded":
            with k.region(f"scf.if {k.compare('slt', row, shape[0])}"):
                in_tiles(row)
        else:
            (in_vectors if form == "vector" else in_tiles)(row)
    return k


def test_every_number_of_trips(device, rng):
    for form in FORMS:
        for rows, chip in [
            (0, "gfx950"),
            (3, "gfx942"),
            (9, "gfx950"),
            (38, "gfx950"),
            (61, "gfx942"),
        ]:
            k = build(rng, form, rows, TILE[1] if form == "vector" else 251)
            k.check(device, f"--chip={chip}", "--sync=ignore", grid=1 + (form == "grid_stride"))


def test_loads_overlap(device, rng):
    trips = 48

    def count_exposed_latencies(k):
        fast, slow = (
            k.check(device, f"--memory-latency={latency}", "--sync=ignore", counters=True).counters
            for latency in [1, LATENCY]
        )
        return (slow["modelled_cycles"] - fast["modelled_cycles"]) / LATENCY

    for form in FORMS:
        exposed = count_exposed_latencies(build(rng, form, TILE[0] * trips))
        assert exposed < trips / 4, f"{form}: {exposed:.1f} latencies show in {trips} trips"


def test_remarks(device, rng):
    for noalias, remark in [
        (True, "is pipelined in 4 stages: 2 loads into registers run 3 trips ahead"),
        (False, "this loop first checks that its arrays are apart"),
    ]:
        stderr = compile_to_text(build(rng, "rows", 8, noalias=noalias).text(), "--remarks").stderr
        assert remark in stderr and "loads 16 bytes a lane into registers" in stderr, stderr


main(globals())
