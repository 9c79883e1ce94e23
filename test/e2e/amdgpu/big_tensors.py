# RUN: %python %s emu
"""Tensors that reach past 2 and 4 GiB, in sparse files of which few pages are touched."""

import json
import tempfile
from pathlib import Path

import numpy as np
from formats import BF16, F32
from harness import check, main, tool
from kernel import Kernel

TILE = 64


def product_of_last_tiles():
    """C[row:, col:] = A[row:, :] * B, for one tile of C that the arguments place."""
    k = Kernel()
    a, b, c = (k.argument(None, "!pto.ptr<bf16>") for _ in range(3))
    m, n, depth, a_pitch, b_pitch, c_pitch, row, col = (k.argument(None) for _ in range(8))
    acc = k.tile((TILE, TILE), F32, "acc")
    with k.loop(depth, step=TILE) as start:
        windows = [
            k.window(a, BF16, (m, depth), (a_pitch, 1), (row, start), (TILE, TILE)),
            k.window(b, BF16, (depth, TILE), (b_pitch, 1), (start, 0), (TILE, TILE)),
        ]
        factors = []
        for window, space in zip(windows, ["left", "right"]):
            mat = k.op("tload", [window], k.tile((TILE, TILE), BF16, "mat"))
            factors.append(k.op("tmov", [mat], k.tile((TILE, TILE), BF16, space)))
        with k.region(f"scf.if {k.compare('eq', start, 0)}"):
            k.op("tmatmul", factors, acc)
        with k.region("else"):
            k.op("tmatmul.acc", [acc, *factors], acc)
    k.op("tstore", [acc], k.window(c, BF16, (m, n), (c_pitch, 1), (row, col), (TILE, TILE)))
    return k.text()


def test_far_tiles_and_huge_pitches(device, rng):
    depth = 200
    for m, n, pitch, row, col in [
        # Whole tiles across 2 GiB and across 4 GiB, and a ragged one beyond.
        (2**16 + 64, 2**14, 2**14, 2**16 - 32, 2**14 - 64),
        (2**17 + 64, 2**14, 2**14, 2**17 - 32, 64),
        (2**17 + 99, 2**14 - 5, 2**14 + 1, 2**17 + 64, 2**14 - 64),
        # One tile that itself spans more than 2 GiB, and more than 4 GiB.
        (64, 64, 2**24 + 2**20, 0, 0),
        (37, 61, 2**26 + 1, 0, 0),
    ]:
        rows, cols = min(m - row, TILE), min(n - col, TILE)
        a, b = rng.integers(-4, 5, (rows, depth)), rng.integers(-4, 5, (depth, TILE))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "kernel.mlir").write_text(product_of_last_tiles())
            sparse = np.lib.format.open_memmap(folder / "a.npy", "w+", np.uint16, (m, pitch))
            sparse[row : row + rows, :depth] = BF16.encode(a)
            sparse.flush()
            np.save(folder / "b.npy", BF16.encode(b))
            arguments = [folder / "a.npy", folder / "b.npy", f"zeros:{m}x{pitch}xbf16"]
            tool(
                "pto-run",
                folder / "kernel.mlir",
                f"--device={device}",
                *(f"--arg={x}" for x in [*arguments, m, n, depth, pitch, TILE, pitch, row, col]),
                f"--save=2:{folder}/c.npy",
                f"--counters={folder}/counters.json",
            )
            c = np.load(folder / "c.npy", mmap_mode="r")[row : row + rows, col : col + cols]
            check(BF16.decode(c), BF16.round(a @ b[:, :cols]), f"{m} rows of pitch {pitch}")
            # So nothing went anywhere else.
            assert json.loads((folder / "counters.json").read_text())["bytes_stored"] == c.nbytes


def test_a_loop_that_moves_over_a_gibibyte(device, rng):
    """One scalar takes its copies only so far. The pitch of B decides how many trips that is."""
    depth = 40 * TILE
    a, b = rng.integers(-2, 3, (TILE, depth)), rng.integers(-2, 3, (depth, TILE))
    for pitch in [2**18, 2**19 + 8]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "kernel.mlir").write_text(product_of_last_tiles())
            np.save(folder / "a.npy", BF16.encode(a))
            sparse = np.lib.format.open_memmap(folder / "b.npy", "w+", np.uint16, (depth, pitch))
            sparse[:, :TILE] = BF16.encode(b)
            sparse.flush()
            arrays = [folder / "a.npy", folder / "b.npy", f"zeros:{TILE}x{TILE}xbf16"]
            numbers = [TILE, TILE, depth, depth, pitch, TILE, 0, 0]
            tool(
                "pto-run",
                folder / "kernel.mlir",
                f"--device={device}",
                *(f"--arg={x}" for x in arrays + numbers),
                f"--save=2:{folder}/c.npy",
            )
            check(BF16.decode(np.load(folder / "c.npy")), BF16.round(a @ b), f"pitch {pitch}")


main(globals())
