# RUN: %python %s emu
"""The stores of kernels in upstream dialects reach the floor, or a remark says why not."""

import tempfile
from pathlib import Path

from formats import BF16, F16, F32, I8
from harness import EXAMPLES, check, main, poison, run, tool
from stock import compile_with_stock_tools
from upstream_kernel import Epilogue, widen_and_run

EXCHANGED = {"along_row": True, "run": 4}


def reach_floor(rng, times=1, **options):
    stores, floor, remarks = widen_and_run(rng, Epilogue(**options))
    assert stores == floor * times, f"{options}: {stores} stores, not {floor * times}\n{remarks}"


def stay_narrow(rng, reason, **options):
    stores, floor, remarks = widen_and_run(rng, Epilogue(**options))
    assert stores > floor and reason in remarks, f"{options}: {stores} stores\n{remarks}"


def test_the_example(device, rng):
    a, b = rng.integers(-4, 5, (64, 32)), rng.integers(-4, 5, (32, 32))
    with tempfile.TemporaryDirectory() as folder:
        source, widened = EXAMPLES / "embed" / "upstream.mlir", Path(folder) / "widened.mlir"
        tool("pto-opt", source, "--pto-coalesce-epilogue-stores", "-o", widened)
        code = compile_with_stock_tools(widened, "gfx950")
        arguments = [F16.encode(a), F16.encode(b), poison((64, 32), F16)]
        result = run(code, arguments, device=device, grid=4, counters=True)
    check(result[2], a @ b.T)
    assert result.stores == {"global_store_dwordx4": 4}, result.stores


def test_elements_and_shapes(device, rng):
    reach_floor(rng, element=BF16, tiles=(2, 3), pitch="dynamic", slack=3)
    reach_floor(rng, element=F32, tiles=(1, 1), store="scalar", loop="none")
    reach_floor(rng, element=I8, tiles=(1, 4), fused="causal")
    reach_floor(rng, element=I8, size=32, tiles=(1, 1))
    reach_floor(rng, size=32, tiles=(1, 1), fused="relu", loop="negated", start="splat")


def test_waves(device, rng):
    reach_floor(rng, block=(16, 4, 3), integer="i32", pitch="padded")
    reach_floor(rng, block=(96, 2, 1), store="subview", **EXCHANGED)


def test_spellings_of_a_store(device, rng):
    for store in "buffer", "raw", "scatter":
        reach_floor(rng, store=store, pitch="dynamic", **EXCHANGED)


def test_masks(device, rng):
    for mask in "if", "else", "vector", "dropped", "bound", "shape":
        reach_floor(rng, mask=mask, pitch="dynamic")
        stay_narrow(rng, "run-time test", mask=mask, pitch="dynamic", missing=(5, 3))


def test_fused_loads(device, rng):
    reach_floor(rng, fused="bias", noalias=True, start="loaded")
    reach_floor(rng, fused="bias", mask="if", pitch="dynamic")
    reach_floor(rng, fused="residual", pitch="dynamic")
    reach_floor(rng, address="gathered", tiles=(1, 4), **EXCHANGED)


def test_aliasing(device, rng):
    reach_floor(rng, times=2, between="second output")
    reach_floor(rng, between="no alias", **EXCHANGED)
    stay_narrow(rng, "run-time test", between="alias", **EXCHANGED)
    stay_narrow(rng, "an access of the same bytes", between="reload", **EXCHANGED)
    stay_narrow(rng, "stored twice", between="overwrite", **EXCHANGED)
    stay_narrow(rng, "run-time test", pitch="dynamic", slack=-16, blocks=1, **EXCHANGED)


def test_failed_proofs(device, rng):
    stay_narrow(rng, "shuffles in their loop", loop="rescaled")
    stay_narrow(rng, "other effects", between="barrier", **EXCHANGED)
    stay_narrow(rng, "multiples of the lane's bits", address="swizzled", **EXCHANGED)
    stay_narrow(rng, "no second one", tiles=(1, 3), **EXCHANGED)


def test_gfx942(device, rng):
    reach_floor(rng, chip="gfx942", element=F32)
    reach_floor(rng, chip="gfx942", times=2)


main(globals())
