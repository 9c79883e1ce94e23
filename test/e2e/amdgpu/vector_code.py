# RUN: %python %s emu
"""Elementwise chains and reductions compile to the code that one would write by hand."""

import re

import numpy as np
from formats import F16
from harness import EXAMPLES, compile_to_text, main, run
from kernel import Kernel


def blank(count, dtype):
    return np.ones(count, dtype)


def test_elementwise_chains_live_in_registers(device, rng):
    for name, arguments in [
        ("silu.pto", [blank(8192, np.float16), blank(8192, np.float16), 8192]),
        ("geglu.pto", [*(blank(16 * 256, np.uint16) for _ in range(3)), 16, 256]),
    ]:
        statistics = compile_to_text(EXAMPLES / name, "--stats").stderr
        assert "LDS        0 bytes" in statistics, statistics
        plain = (EXAMPLES / name).read_text()
        apart = re.sub(r"(%arg\d: !pto.ptr<\w+>)", r"\1 {llvm.noalias}", plain)
        # Barriers keep the order of loads and stores, unless the arrays cannot overlap.
        for source, barriers in [(plain, {"s_barrier"}), (apart, set())]:
            result = run(source, arguments, device=device, counters=True)
            accesses = result.executed("buffer_", "global_", "flat_", "ds_", "s_barrier")
            expected = {"buffer_load_dwordx4", "buffer_store_dwordx4", *barriers}
            assert set(accesses) == expected, (name, accesses)


def test_halves_are_computed_in_pairs(device, rng):
    """Any bits, so subnormals, infinities and NaN too. Half of the operands lie close together."""
    bits = rng.integers(0, 1 << 16, (2, 16, 512), np.uint16)
    bits[1, :8] = bits[0, :8] ^ rng.integers(0, 1 << 12, (8, 512), np.uint16)
    x, y = bits.view(np.float16).astype(float)
    for chip in ["gfx950", "gfx942"]:
        k = Kernel()
        left, right, third = k.load(x, F16), k.load(y, F16), k.constant(0.375, "f16")
        for name, inputs, exact in [
            ("tadd", [left, right], x + y),
            ("tsub", [left, right], x - y),
            ("tmul", [left, right], x * y),
            ("tmax", [left, right], np.maximum(x, y)),
            ("tmin", [left, right], np.minimum(x, y)),
            ("tmuls", [left, third], x * 0.375),
            ("tadds", [left, k.argument(1.5, "f16")], x + 1.5),
            ("trelu", [left], np.maximum(x, 0)),
            ("tneg", [left], -x),
            ("tabs", [left], abs(x)),
        ]:
            k.expect(k.op(name, inputs, k.tile(x.shape, F16)), F16.round(exact), name)
        result = k.check(device, f"--chip={chip}", counters=True)
        assert result.executed("v_pk_mul_f16") and not result.executed("v_cvt_f32_f16"), chip


def test_a_reduction_crosses_waves_once(device, rng):
    x = blank((8, 1024), np.float32)
    for waves in [1, 4, 8]:
        arguments = [x, x, 8, 1024]
        result = run(
            EXAMPLES / "softmax.mlir", arguments, f"--waves={waves}", device=device, counters=True
        )
        assert not result.executed("ds_bpermute", "ds_swizzle")
        # There are two reductions.
        assert sum(result.executed("s_barrier").values()) <= 2 * waves * (waves > 1)


def test_ping_pong_copies_stay_in_flight(device, rng):
    chunks, latency = 16, 2000
    x = blank(1024 * chunks, np.float32)
    fast, slow = (
        run(
            EXAMPLES / "vector_add.mlir",
            [x, x, x, len(x)],
            f"--memory-latency={n}",
            device=device,
            counters=True,
        )
        for n in [1, latency]
    )
    exposed = (slow.cycles - fast.cycles) / latency
    # Waiting for each copy in turn would show three for each chunk.
    assert exposed < chunks + 2, exposed


def test_math_needs_no_library(device, rng):
    for name in ["geglu.pto", "rms_norm.mlir", "flash_attention.mlir"]:
        assert "s_swappc" not in compile_to_text(EXAMPLES / name).stdout


main(globals())
