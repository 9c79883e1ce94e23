#!/usr/bin/env python3
"""Writes a launch file for one of AMD's gfx950 assembly kernels, from a checkout of ROCm/aiter.

The argument layouts are those of commit e4048607. GEMMs compute D = A B^T on a grid of (tiles of N,
tiles of M, splits), and attention runs on (tiles of 256 queries, heads, batch).
"""

import argparse
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

HEAD = 128
ULP = 2**-7  # of bf16, relative
Size = tuple[int, int, int]


@dataclass(frozen=True)
class Problem:
    """Row-major inputs, and what they should give. bf16 is held as uint16."""

    inputs: list[np.ndarray]
    expected: np.ndarray
    rtol: float = 0
    atol: float = 0


@dataclass(frozen=True)
class Buffer:
    """Without `data` it holds zeros. The first buffer of every kernel is its result."""

    type: str
    shape: tuple[int, ...]
    data: np.ndarray | None = None


# The 16-byte slots of the argument block, and the grid.
Slot = Buffer | int | float | None
Launch = tuple[list[Slot], Size]


def count_tiles(size: int, tile: int) -> int:
    return -(-size // tile)


def to_bf16(values: np.ndarray) -> np.ndarray:
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def from_bf16(bits: np.ndarray) -> np.ndarray:
    return (bits.astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def mxfp4_problem(m: int, n: int, k: int) -> Problem:
    """Scales of 1/2 to 2 keep the sums exact in f32, in any order."""
    rng = np.random.default_rng(1)
    pairs = [rng.integers(0, 256, (rows, k // 2), np.uint8) for rows in (m, n)]
    scales = [rng.integers(126, 129, (rows, k // 32), np.uint8) for rows in (m, n)]
    values = np.outer([1, -1], [0, 0.5, 1, 1.5, 2, 3, 4, 6]).ravel()
    a, b = (
        values[np.stack([x & 15, x >> 4], -1).reshape(-1, k)] * np.exp2(s - 127.0).repeat(32, 1)
        for x, s in zip(pairs, scales)
    )
    return Problem(pairs + scales, to_bf16(a @ b.T))


def bf16_problem(m: int, n: int, k: int) -> Problem:
    """Small integers keep the sums exact here too."""
    rng = np.random.default_rng(2)
    a, b = (rng.integers(-8, 9, (rows, k)).astype(np.float64) for rows in (m, n))
    return Problem([to_bf16(a), to_bf16(b)], to_bf16(a @ b.T))


def attention_problem(heads: int, queries: int, keys: int) -> Problem:
    """The tolerance allows for weights that are rounded to bf16."""
    rng = np.random.default_rng(3)
    inputs = [to_bf16(rng.standard_normal((heads, rows, HEAD))) for rows in (queries, keys, keys)]
    q, k, v = map(from_bf16, inputs)
    weights = np.exp(q @ k.swapaxes(1, 2) * HEAD**-0.5)
    return Problem(inputs, to_bf16(weights / weights.sum(-1, keepdims=True) @ v), ULP, 2**-9)


def shuffle_weights(b: np.ndarray) -> np.ndarray:
    pieces = b.reshape(len(b) // 16, 16, -1, 16 // b.itemsize)
    return pieces.swapaxes(1, 2).reshape(b.shape)


def shuffle_scales(scales: np.ndarray) -> np.ndarray:
    padded = np.pad(scales, ((0, -len(scales) % 256), (0, 0)), constant_values=127)
    row, group = np.indices(padded.shape)
    block = row // 32 * (padded.shape[1] // 8) + group // 8
    place = 256 * block + 64 * (group % 4) + 4 * (row % 16) + 2 * (group // 4 % 2) + row // 16 % 2
    result = np.empty_like(padded)
    result.flat[place] = padded
    return result


def gemm_grid(kernel: str, m: int, n: int, splits: int) -> Size:
    tile_m, tile_n = map(int, re.findall(r"(\d+)x(\d+)", kernel)[0])
    return count_tiles(n, tile_n), count_tiles(m, tile_m), splits


def mxfp4_launch(kernel: str, size: Size, splits: int, problem: Problem | None) -> Launch:
    m, n, k = size
    is_shuffled = kernel.startswith("Bpre")
    data: list[np.ndarray | None] = [None] * 4
    if problem:
        a, b, *scales = problem.inputs
        data = [a, shuffle_weights(b) if is_shuffled else b, *map(shuffle_scales, scales)]
    slots: list[Slot] = [Buffer("bf16", (m, n)), None]
    slots += [Buffer("u8", (rows, k // 2), x) for rows, x in zip((m, n), data)]
    slots += [1.0, 0.0, n, 0, n, 0, k, 0, k, 0, m, n, k]
    slots += [Buffer("u8", (rows + -rows % 256, k // 32), x) for rows, x in zip((m, n), data[2:])]
    slots += [k // 32, 0, k // 32, 0] + [splits.bit_length() - 1] * is_shuffled
    return slots, gemm_grid(kernel, m, n, splits)


def bf16_launch(kernel: str, size: Size, splits: int, problem: Problem | None) -> Launch:
    m, n, k = size
    a, b = problem.inputs if problem else (None, None)
    if b is not None and "shuffle" in kernel:
        b = shuffle_weights(b)
    slots: list[Slot] = [Buffer("bf16", (m, n)), None]
    slots += [Buffer("bf16", (m, k), a), Buffer("bf16", (n, k), b)]
    slots += [1.0, 0.0, 2 * n, 0, 2 * n, 0, 2 * k, 0, 2 * k, 0, m, n, k, splits, 1, None, 0]
    if not kernel.endswith("splitk"):
        slots.append(Buffer("u32", (1024,)) if splits > 1 else None)
    return slots, gemm_grid(kernel, m, n, splits)


def attention_launch(kernel: str, size: Size, splits: int, problem: Problem | None) -> Launch:
    heads, queries, keys = size
    q, k, v = problem.inputs if problem else (None, None, None)
    # The bytes from one row, head and batch to the next.
    row = 2 * HEAD
    short, long = ([row, row * rows, row * rows * heads] for rows in (queries, keys))
    slots: list[Slot] = [Buffer("bf16", (heads, queries, HEAD), x) for x in (None, q)]
    slots += [Buffer("bf16", (heads, keys, HEAD), x) for x in (k, v)]
    slots += [None, HEAD**-0.5, queries, row, 256 * row, *short[1:], 1, *long, 5, 0, keys]
    slots += [HEAD, HEAD, heads, *long, *short, None, None, 0, None, None]
    return slots, (count_tiles(queries, 256), heads, 1)


# The prefix of its files under hsa/gfx950, its two functions, and what must divide its size.
FAMILIES: dict[str, tuple[str, Callable[..., Problem], Callable[..., Launch], Size]] = {
    "mxfp4": ("f4gemm/f4gemm_bf16_per1x32Fp4_", mxfp4_problem, mxfp4_launch, (1, 32, 256)),
    "bf16": ("bf16gemm/bf16gemm_", bf16_problem, bf16_launch, (1, 64, 64)),
    "attention": ("fmha_v3_fwd/fwd_", attention_problem, attention_launch, (1, 1, 1)),
}
# These kernels mishandle a ragged edge.
WHOLE_TILES = {
    **{f"BpreShuffle_{m}x256": (1, 256, 256) for m in (192, 224, 256)},
    "BpreShuffle_128x512": (1, 512, 256),
    "noBpreShuffle_256x256": (256, 256, 256),
    "bf16_tn_256x256": (1, 256, 64),
    "bf16_tn_256x256_bpreshuffle": (1, 256, 64),
}


def find_kernels(aiter: Path, family: str) -> dict[str, Path]:
    prefix = aiter.resolve() / "hsa/gfx950" / FAMILIES[family][0]
    pattern = "hd128_bf16" if family == "attention" else "*"
    files = sorted(prefix.parent.glob(f"{prefix.name}{pattern}.co"))
    return {file.stem.removeprefix(prefix.name): file for file in files}


def can_split(kernel: str, splits: int) -> bool:
    if kernel in ("BpreShuffle_256x256", "BpreShuffle_128x512"):
        return splits in (1, 2, 4, 8, 16)
    return 2 <= splits <= 16 if kernel.endswith("clean") else splits == 1


def describe(slot: Slot, file: Path) -> list[dict[str, Any]]:
    """The code objects list their padding as arguments too."""
    if isinstance(slot, int | float):
        scalar = dict(kind="scalar", type="u32" if isinstance(slot, int) else "f32", value=slot)
        return [scalar] + [dict(kind="scalar", type="u32", value=0)] * 3
    pointer: dict[str, Any] = dict(kind="null")
    if slot:
        pointer = dict(kind="buffer", type=slot.type, shape=slot.shape)
        if slot.data is not None:
            np.save(file, slot.data)
            pointer["file"] = file.name
    return [pointer, dict(kind="scalar", type="u64", value=0)]


def write(
    aiter: Path,
    family: str,
    kernel: str,
    size: Size,
    folder: Path,
    splits: int = 1,
    zeros: bool = False,
) -> Path:
    """With `zeros` there are no arrays and no check, so a problem of any size costs nothing."""
    _, make_problem, make_launch, steps = FAMILIES[family]
    kernels = find_kernels(aiter, family)
    if kernel not in kernels:
        raise ValueError(f"the {family} kernels in {aiter} are: {', '.join(kernels) or 'none'}")
    steps = WHOLE_TILES.get(kernel, steps)
    if any(extent < 1 or extent % step for extent, step in zip(size, steps)):
        raise ValueError(f"the sizes must be positive multiples of {steps}")
    if not can_split(kernel, splits):
        raise ValueError(f"{kernel} cannot run with --splits={splits}")
    problem = None if zeros else make_problem(*size)
    slots, grid = make_launch(kernel, size, splits, problem)

    folder.mkdir(parents=True, exist_ok=True)
    args = [arg for i, slot in enumerate(slots) for arg in describe(slot, folder / f"{i}.npy")]
    if problem:
        np.save(folder / "expected.npy", problem.expected)
        # The fp32bf16 kernels round ties away from zero, and splits are added up in bf16.
        rtol = ULP if kernel.startswith("fp32") else problem.rtol
        atol = problem.atol
        if splits > 1:
            atol = ULP * splits**0.5 * np.abs(from_bf16(problem.expected)).max()
        # MXFP4's splits add to what is there, so their result starts as zeros.
        args[0].update(output=family != "mxfp4" or splits == 1)
        args[0].update(expected="expected.npy", rtol=rtol, atol=atol)
    path = folder / "launch.json"
    path.write_text(json.dumps(dict(code_object=str(kernels[kernel]), grid=grid, args=args)))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aiter", type=Path, help="a checkout of ROCm/aiter")
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("kernel", help="such as BpreShuffle_256x256, bf16_tn_256x256 or hd128_bf16")
    parser.add_argument("size", type=int, nargs=3, help="M N K, or heads, queries and keys")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=1, help="workgroups along K")
    parser.add_argument("--zeros", action="store_true", help="no data and no check, for timing")
    options = vars(parser.parse_args())
    options["size"] = tuple(options["size"])
    try:
        print(write(**options))
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
