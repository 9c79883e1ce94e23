# RUN: %python %s emu
"""The MXFP4 GEMMs of examples/: exact results, and the stores that each epilogue executes."""

import re

from formats import BF16, F4
from gemm import Gemm, mxfp4_operand
from harness import EXAMPLES, check, compile_to_text, main, poison, run
from kernel import untouched

PLAIN, PIPELINED = EXAMPLES / "mxfp4_gemm_plain.mlir", EXAMPLES / "mxfp4_gemm.mlir"
FIXED_SIZE = EXAMPLES / "mxfp4_gemm_256x192.mlir"


def multiply(device, rng, kernel, m, n, k, gap=0):
    a, a_scale, a_values = mxfp4_operand(rng, m, k)
    b, b_scale, b_values = mxfp4_operand(rng, n, k)
    expected = untouched((m + 1, n + gap), BF16)
    expected[:m, :n] = BF16.round(a_values @ b_values.T)
    arguments = [a, b, a_scale, b_scale, poison(expected.shape, BF16), m, n, k, n + gap]
    grid = -(-m // 256) * -(-n // 256)
    result = run(kernel, arguments, device=device, grid=grid, counters=True)
    check(BF16.decode(result[4]), expected, f"{kernel.name} at {m}x{n}x{k}")
    return result


def test_aligned_shapes_store_each_byte_once_at_full_width(device, rng):
    for kernel in [PLAIN, PIPELINED]:
        result = multiply(device, rng, kernel, 512, 512, 1024)
        assert result.stores == {"buffer_store_dwordx4": 512 * 512 * 2 // 1024}, result.stores
        assert result.counters["bytes_stored_again"] == 0


def test_ragged_shapes(device, rng):
    for kernel in [PLAIN, PIPELINED]:
        for shape in [(257, 129, 96, 0), (1, 1, 32, 7), (255, 263, 544, 1)]:
            multiply(device, rng, kernel, *shape)


def test_other_tiles_and_waves(device, rng):
    for tile, waves in [
        ((64, 64, 128), 1),
        ((32, 96, 256), 1),
        ((128, 128, 256), 4),
        ((256, 64, 128), 4),
        ((128, 128, 128), 8),
        ((256, 256, 256), 4),
        ((256, 192, 256), 8),
    ]:
        Gemm((257, 129, 352), tile, F4, F4, scaled=True, gap=2, waves=waves).check(device, rng)


def test_stores_of_each_epilogue(device, rng):
    """One block of four waves, each of whose lanes holds 192 results, on part of each array."""
    a, a_scale, a_values = mxfp4_operand(rng, 256, 8192)
    b, b_scale, b_values = mxfp4_operand(rng, 192, 8192)
    arguments = [a, b, a_scale, b_scale, poison((256, 3072), BF16)]
    for epilogue, store, count, swaps in [
        ("narrow", "buffer_store_short", 192, 0),
        ("transposed", "buffer_store_dwordx2", 48, 0),
        ("coalesced", "buffer_store_dwordx4", 24, 48),
    ]:
        flags = ["--waves=4", f"--epilogue={epilogue}"]
        result = run(
            FIXED_SIZE, arguments, *flags, "--no-check=view-size", device=device, counters=True
        )
        check(BF16.decode(result[4][:, :192]), BF16.round(a_values @ b_values.T), epilogue)
        assert result.stores == {store: 4 * count}, result.stores
        assert sum(result.executed("v_permlane").values()) == 4 * swaps

        compiled = compile_to_text(FIXED_SIZE, *flags, "--stats")
        assert "0 VGPR, 0 SGPR, 0 bytes of scratch" in compiled.stderr, compiled.stderr
        after_products = compiled.stdout[compiled.stdout.rindex("v_mfma") :]
        assert not re.search(r"\b(ds_|s_barrier)", after_products)


main(globals())
