# RUN: %python %s emu
"""Kernels that are long enough for the measures that keep compile time linear are still right."""

import numpy as np
from commands import ADD, TADD
from formats import F32
from harness import check, compile_to_text, main, poison, run

STAGES = 40


def add_in_stages(stage, device, rng):
    """Runs `stage` for k from 0 up. Returns z, x and y for 14 rows."""
    stages = "".join(
        f"%k{k} = arith.constant {k} : index\n" + stage.format(k=k, add=TADD) for k in range(STAGES)
    )
    source = ADD.replace(TADD, stages)
    assert "xor <" in compile_to_text(source, emit="llvm").stdout, "no chain of phis was cut"
    x, y = rng.integers(-100, 100, (2, 14, 64)).astype(np.float32)
    return run(source, [x, y, poison((14, 64), F32), 14], device=device)[2], x, y


def test_a_tile_through_many_branches(device, rng):
    stage = "%on{k} = arith.cmpi slt, %k{k}, %rows : index\nscf.if %on{k} {{\n{add}}}\n"
    z, x, y = add_in_stages(stage, device, rng)
    check(z, x + 14 * y)


def test_a_tile_through_many_loops(device, rng):
    for end, trips in [("%rows", 14), ("%c64", 64)]:
        stage = "scf.for %i{k} = %k{k} to END step %c1 {{\n{add}}}\n".replace("END", end)
        z, x, y = add_in_stages(stage, device, rng)
        check(z, x + sum(max(trips - k, 0) for k in range(STAGES)) * y)


def load_after_stores(count, waves, device, rng):
    """The load is shifted by a row, so it takes what other lanes have stored. Returns the text."""

    def window(name, row):
        return (
            f"%r{name} = arith.constant {row} : index\n"
            f"%w{name} = pto.partition_view %zv, offsets = [%r{name}, %c0], sizes = [%c16, %c64]"
            " : !view -> !window\n"
        )

    stores = "".join(
        window(k, 16 * k) + TADD + f"pto.tstore ins(%a : !tile) outs(%w{k} : !window)\n"
        for k in range(1, count)
    )
    load = window("x", 17) + "pto.tload ins(%wx : !window) outs(%a : !tile)\n"
    x, y = rng.integers(-100, 100, (2, count, 16, 64)).astype(np.float32)
    expected = (x[0] + np.arange(count)[:, None, None] * y[0]).reshape(-1, 64)
    expected[:16] = expected[17:33]
    arguments = [x, y, poison(expected.shape, F32), 16 * count]
    source = ADD.replace(TADD, stores + load)
    check(run(source, arguments, f"--waves={waves}", device=device)[2], expected)
    return source


def test_many_pending_stores(device, rng):
    source = load_after_stores(140, 4, device, rng)
    # One follows the loads of x and y, which z may overlap. One ends the first 128 stores, and
    # one stands on each side of the last load.
    assert compile_to_text(source, "--waves=4").stdout.count("s_barrier") == 4


def test_a_block_that_is_split(device, rng):
    source = load_after_stores(520, 1, device, rng)
    assert " asm " in compile_to_text(source, "--waves=1", emit="llvm").stdout


main(globals())
