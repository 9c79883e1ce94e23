"""AMD's gfx950 assembly kernels, read in place from a checkout of ROCm/aiter.

The argument layouts are those of commit e4048607. GEMMs compute D = A B^T on a grid of (tiles of N,
tiles of M, splits), and attention runs on (tiles of 256 queries, heads, batch).
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from common.formats import BF16_ULP, Array, shuffle_scales, shuffle_weights
from common.problem import Problem
from common.runner import Argument, Failure, Launch, Runner
from common.search import Choices, Settings

Size = tuple[int, int, int]

# The prefix of each family's files under hsa/gfx950, and what must divide a GEMM's size.
PREFIXES = dict(mxfp4="f4gemm/f4gemm_bf16_per1x32Fp4_", bf16="bf16gemm/bf16gemm_",
                attention="fmha_v3_fwd/fwd_")
STEPS = dict(mxfp4=(1, 32, 256), bf16=(1, 64, 64))
# These kernels mishandle a ragged edge.
WHOLE_TILES = {
    **{f"BpreShuffle_{m}x256": (1, 256, 256) for m in (192, 224, 256)},
    "BpreShuffle_128x512": (1, 512, 256),
    "noBpreShuffle_256x256": (256, 256, 256),
    "bf16_tn_256x256": (1, 256, 64),
    "bf16_tn_256x256_bpreshuffle": (1, 256, 64),
}


def find_kernels(checkout: Path, family: str) -> dict[str, Path]:
    prefix = checkout.resolve() / "hsa/gfx950" / PREFIXES[family]
    pattern = "hd128_bf16" if family == "attention" else "*"
    files = sorted(prefix.parent.glob(f"{prefix.name}{pattern}.co"))
    return {file.stem.removeprefix(prefix.name): file for file in files}


def get_tile(kernel: str) -> tuple[int, int]:
    rows, columns = re.findall(r"(\d+)x(\d+)", kernel)[0]
    return int(rows), int(columns)


def get_steps(family: str, kernel: str) -> Size:
    return WHOLE_TILES.get(kernel, STEPS[family])


def can_split(kernel: str, splits: int) -> bool:
    if kernel in ("BpreShuffle_256x256", "BpreShuffle_128x512"):
        return splits in (1, 2, 4, 8, 16)
    return 2 <= splits <= 16 if kernel.endswith("clean") else splits == 1


def lay_out_weights(kernel: str, problem: Problem) -> Array:
    is_shuffled = kernel.startswith("Bpre") or "shuffle" in kernel
    b = problem.array("b")
    return shuffle_weights(b) if is_shuffled and problem.has_data else b


def mxfp4_slots(kernel: str, splits: int, problem: Problem) -> list[Argument]:
    m, n, k = map(problem.count, "mnk")
    scales = [shuffle_scales(np.pad(x, ((0, -len(x) % 256), (0, 0)), constant_values=127))
              for x in map(problem.array, ("a_scale", "b_scale"))]
    slots: list[Argument] = ["c", None, "a", lay_out_weights(kernel, problem), 1.0, 0.0]
    slots += [n, 0, n, 0, k, 0, k, 0, m, n, k, *scales, k // 32, 0, k // 32, 0]
    return slots + [splits.bit_length() - 1] * kernel.startswith("Bpre")


def bf16_slots(kernel: str, splits: int, problem: Problem) -> list[Argument]:
    m, n, k = map(problem.count, "mnk")
    slots: list[Argument] = ["c", None, "a", lay_out_weights(kernel, problem), 1.0, 0.0]
    slots += [2 * n, 0, 2 * n, 0, 2 * k, 0, 2 * k, 0, m, n, k, splits, 1, None, 0]
    if not kernel.endswith("splitk"):
        slots.append(np.zeros(1024, np.int32) if splits > 1 else None)
    return slots


def attention_slots(problem: Problem) -> list[Argument]:
    heads, queries, size = problem.array("q").shape
    keys = problem.count("length")
    # The bytes from one row, head and batch to the next.
    row = 2 * size
    short, long = ([row, row * rows, row * rows * heads] for rows in (queries, keys))
    return ["out", "q", "k", "v", None, "scale", queries, row, 256 * row, *short[1:], 1, *long, 5,
            0, keys, size, size, heads, *long, *short, None, None, 0, None, None]


def pad_slots(slots: list[Argument], problem: Problem) -> list[Argument]:
    """Each argument has 16 bytes, and the code objects list the padding as arguments too."""
    arguments: list[Argument] = []
    for slot in slots:
        value = problem.inputs.get(slot) if isinstance(slot, str) else slot
        arguments += [slot, 0, 0, 0] if isinstance(value, int | float) else [slot, np.uint64(0)]
    return arguments


def make_launch(checkout: Path, family: str, kernel: str, splits: int, problem: Problem) -> Launch:
    kernels = find_kernels(checkout, family)
    if kernel not in kernels:
        raise Failure(f"the {family} kernels in {checkout} are: {', '.join(kernels) or 'none'}")
    if not can_split(kernel, splits):
        raise Failure(f"{kernel} cannot split K {splits} ways")
    if family == "attention":
        heads, queries, _ = problem.array("q").shape
        return Launch(kernels[kernel], problem, pad_slots(attention_slots(problem), problem),
                      (-(-queries // 256), heads))

    m, n, _ = size = [*map(problem.count, "mnk")]
    steps = get_steps(family, kernel)
    if any(extent < 1 or extent % step for extent, step in zip(size, steps)):
        raise Failure(f"the sizes must be positive multiples of {steps}")
    slots = (mxfp4_slots if family == "mxfp4" else bf16_slots)(kernel, splits, problem)
    # These round ties away from zero.
    if kernel.startswith("fp32"):
        problem = replace(problem, rtol=BF16_ULP)
    if splits > 1:
        problem = replace(problem.summed_in_bf16(splits), accumulates=family == "mxfp4")
    rows, columns = get_tile(kernel)
    return Launch(kernels[kernel], problem, pad_slots(slots, problem),
                  (-(-n // columns), -(-m // rows), splits))


@dataclass(frozen=True)
class Assembly:
    checkout: Path
    family: str
    choices: Choices
    name: str = "AITER"

    def launch(self, runner: Runner, problem: Problem, settings: Settings) -> Launch:
        splits = settings.get("splits", 1)
        return make_launch(self.checkout, self.family, settings["kernel"], splits, problem)
