# RUN: %python %s emu
"""Register tiles are stored 16 bytes a lane, for every type, layout and chip."""

import itertools
import json
import tempfile
from pathlib import Path

import numpy as np
from formats import BF16, F8E4M3, F8E4M3FNUZ, F16, F32, I8, I32
from gemm import EPILOGUES, Gemm
from harness import compile_to_text, main
from kernel import Kernel, untouched

WIDE = "buffer_store_dwordx4"


def check_floor(device, rng, gemm):
    result = gemm.check(device, rng, counters=True)
    assert result.stores == {WIDE: gemm.output_bytes // 1024}, (gemm, result.stores)
    assert result.counters["bytes_stored_again"] == 0, gemm
    return result


def test_every_type_and_layout_reaches_the_floor(device, rng):
    for chip, small in [("gfx950", F8E4M3), ("gfx942", F8E4M3FNUZ)]:
        outputs = [(BF16, F32), (BF16, BF16), (F16, F16), (small, small), (I8, I32), (I8, I8)]
        for (factor, c), mfma, transposed in itertools.product(outputs, [16, 32], ["b", "bc"]):
            gemm = Gemm((128, 128, 64), a=factor, b=factor, c=c, transposed=transposed, gap=16)
            check_floor(device, rng, gemm.with_(chip=chip, mfma=mfma, waves=4))


def test_odd_numbers_of_accumulators(device, rng):
    check_floor(device, rng, Gemm((32, 48, 64), (32, 48, 64), waves=1, mfma=16))
    # Of three, one has no partner: it is swapped with itself, and half the lanes store it.
    result = Gemm((16, 48, 64), (16, 48, 64), waves=1, mfma=16).check(device, rng, counters=True)
    assert result.stores == {WIDE: 2}, result.stores
    assert result.counters["bytes_stored_again"] == 0


def test_swaps_need_no_selects(device, rng):
    for mfma, swap in [(16, "v_permlane16_swap"), (32, "v_permlane32_swap")]:
        gemm = Gemm(static=True, mfma=mfma, waves=4)
        result = check_floor(device, rng, gemm)
        assert sum(result.executed(swap).values()) == 2 * result.stores[WIDE]
        lines = compile_to_text(gemm.build(rng).text(), *gemm.flags).stdout.splitlines()
        swaps = [i for i, line in enumerate(lines) if swap in line]
        assert not any("v_cndmask" in line for line in lines[swaps[0] : swaps[-1]])


def test_even_static_shapes_have_no_edge_code(device, rng):
    gemm = Gemm((256, 384, 128), static=True)
    assembly = compile_to_text(gemm.build(rng).text()).stdout
    for absent in ["global_store", "global_load", "store_short", "saveexec"]:
        assert absent not in assembly, absent


def test_an_edge_splits_only_the_vector_that_straddles(device, rng):
    result = Gemm((128, 128 + 67, 64), waves=4).check(device, rng, counters=True)
    assert result.counters["bytes_stored"] == 128 * 195 * 2
    narrow = sum(count for name, count in result.stores.items() if name != WIDE)
    # Three columns are left over, and an instruction covers at least 16 rows of one.
    assert 0 < narrow <= 3 * 128 // 16, result.stores


def test_fused_epilogues_stay_in_registers(device, rng):
    for chip, mfma, transposed in [("gfx950", 16, "b"), ("gfx950", 32, "bc"), ("gfx942", 16, "b")]:
        plain = Gemm(chip=chip, mfma=mfma, transposed=transposed, waves=4, noalias=True)
        fused = plain.with_(epilogue=tuple(EPILOGUES), bias=True)
        traffic = [check_floor(device, rng, g).executed("ds_") for g in (plain, fused)]
        assert traffic[0] == traffic[1], (fused, traffic)
        # Only the plain loop has its last trips peeled, so the loops' barriers differ.
        with tempfile.NamedTemporaryFile() as trace:
            fused.build(rng).check(device, *fused.flags, f"--trace={trace.name}")
            events = json.loads(Path(trace.name).read_text())["traceEvents"]
        barriers, products = (
            [event["ts"] for event in events if event["name"].startswith(prefix)]
            for prefix in ("s_barrier", "v_mfma")
        )
        assert max(barriers) < max(products), fused


def store_product(rng, expected, shape, strides, offsets=(0, 0)):
    """A kernel that stores a 64x64 product; `expected` lays the product out."""
    k = Kernel()
    a, b = rng.integers(-4, 5, (2, 64, 64))
    factors = [k.load(a, BF16, space="left"), k.load(b, BF16, space="right")]
    acc = k.op("tmatmul", factors, k.tile((64, 64), F32, "acc"))
    target = k.output(expected(BF16.round(a @ b)), BF16)
    k.op("tstore", [acc], k.window(target, BF16, shape, strides(k), offsets, (64, 64)))
    return k


def test_stores_stay_narrow_where_adjacency_is_not_proved(device, rng):
    def spaced(step):
        def expected(product):
            whole = untouched((64, 128), BF16)
            whole[:, : 64 * step : step] = product
            return whole

        return expected

    for step, strides in [(2, lambda k: (128, 2)), (1, lambda k: (128, k.argument(1)))]:
        k = store_product(rng, spaced(step), (64, 64), strides)
        result = k.check(device, "--remarks", counters=True)
        assert (
            "stores 2 bytes a lane: neither stride of the view is the constant 1" in result.stderr
        )
        assert not any("dword" in name for name in result.stores), result.stores


def test_remarks(device, rng):
    text = Gemm().build(rng).text()
    for flags, remark in [
        (["--mfma=16"], "stores 16 bytes a lane, after swapping lane bit 4\n"),
        (["--mfma=32"], "stores 16 bytes a lane, after swapping lane bit 5\n"),
        (["--chip=gfx942"], "stores 16 bytes a lane\n"),
        (
            ["--epilogue=transposed"],
            "stores 8 bytes a lane: the epilogue option turns widening off",
        ),
    ]:
        stderr = compile_to_text(text, "--remarks", *flags).stderr
        assert "remark: " + remark in stderr, stderr


def test_negative_origins(device, rng):
    def expected(product):
        whole = untouched((70, 72), BF16)
        whole[:61, :59] = product[3:, 5:]
        return whole

    store_product(rng, expected, (70, 72), lambda k: (72, 1), (-3, -5)).check(device)


def test_rows_that_overlap_or_run_backward(device, rng):
    k = Kernel()
    x = rng.integers(1, 100, 64 * 64)
    source = k.pointer(F32.encode(x), F32)
    last_row = k.define(f"pto.addptr {source}, {k.index(63 * 64)} : {source.type}", source.type)
    for pointer, pitch, start in [(source, 3, 0), (source, 0, 0), (last_row, -64, 63 * 64)]:
        window = k.window(
            pointer, F32, (k.argument(10), 64), (k.argument(pitch), 1), sizes=(16, 64)
        )
        rows = x[start + pitch * np.arange(10)[:, None] + np.arange(64)]
        k.expect(k.op("tload", [window], k.tile((16, 64))), np.pad(rows, [(0, 6), (0, 0)]))
    k.check(device)


main(globals())
