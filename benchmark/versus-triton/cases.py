"""What is compared: each case is one of our kernels against every variant of Triton's."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import problems
from problems import Problem, Scalar

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
SHORT_K, LONG_K = 512, 8192


@dataclass(frozen=True)
class Variant:
    """One way to compile and launch a Triton kernel."""

    constants: dict[str, int]
    options: dict[str, int]
    async_copy: bool
    grid: tuple[int, int]

    def __str__(self) -> str:
        waves = self.options["num_warps"]
        words = [f"{waves} wave" + "s" * (waves > 1)]
        if "BLOCK" in self.constants:
            words.append(f"block {self.constants['BLOCK']}")
        else:
            words.append(f"MFMA {self.options['matrix_instr_nonkdim']}")
            words.append(f"{self.options['num_stages']} stages")
        return ", ".join(words + ["async"] * self.async_copy)


@dataclass(frozen=True)
class Size:
    """One problem of a case, and the scalar arguments that each side takes for it."""

    label: str
    problem: "partial[Problem]"
    our_scalars: list[Scalar]
    triton_scalars: list[Scalar]


@dataclass(frozen=True)
class Targets:
    """`cycles` and `instructions` are the highest ratios to Triton; `busy` is a floor."""

    cycles: float
    instructions: float | None = None
    busy: float | None = None


@dataclass(frozen=True)
class Case:
    name: str
    source: Path
    blocks: int
    triton_kernel: str
    variants: list[Variant]
    sizes: list[Size]
    targets: Targets
    # For the placeholders of `source`, if it is a template.
    substitutions: dict[str, int] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    # The depth of a GEMM's tile.
    k_step: int | None = None


def template(name: str) -> Path:
    return HERE / "kernels" / f"{name}.mlir.in"


def count_blocks(size: int, block: int) -> int:
    return -(-size // block)


def matrix_variants(
    constants: dict[str, int], grid: tuple[int, int], waves: Iterable[int], stages: Iterable[int]
) -> list[Variant]:
    variants = []
    for count, depth, mfma, copy in itertools.product(waves, stages, (16, 32), (False, True)):
        options = dict(num_warps=count, num_stages=depth, matrix_instr_nonkdim=mfma, waves_per_eu=2)
        variants.append(Variant(constants, options, copy, grid))
    return variants


def vector_variants(blocks: Iterable[int], count: Callable[[int], int]) -> list[Variant]:
    return [
        Variant(dict(BLOCK=block), dict(num_warps=waves), False, (count(block), 1))
        for block, waves in itertools.product(blocks, (1, 2, 4, 8))
    ]


def gemm(
    kind: str,
    tile: tuple[int, int, int],
    shape: tuple[int, int],
    *,
    suffix: str = "",
    source: Path | None = None,
    waves: int | None = None,
    triton_tile: tuple[int, int, int] | None = None,
    **targets: Any,
) -> Case:
    """Without `waves`, our compiler chooses, and Triton gets the better of 4 and 8."""
    m, n = shape
    name = f"{kind}_gemm"
    bm, bn, bk = triton_tile or tile

    def size(k: int) -> Size:
        triton_scalars: list[Scalar] = [k, k // 2, k // 32, n] if kind == "mxfp4" else [k, n]
        problem = partial(getattr(problems, name), m, n, k)
        return Size(f"{m}x{n}x{k}", problem, [m, n, k, n], triton_scalars)

    return Case(
        name=f"{kind}-{'x'.join(map(str, tile))}{suffix}",
        source=source or template(name),
        substitutions=dict(zip("MNK", tile), GROUPS=tile[2] // 32),
        flags=[f"--waves={waves}"] if waves else [],
        blocks=m // tile[0] * (n // tile[1]),
        triton_kernel=name,
        variants=matrix_variants(
            dict(BM=bm, BN=bn, BK=bk), (m // bm, n // bn), [waves] if waves else [4, 8], [2, 3]
        ),
        sizes=[size(SHORT_K), size(LONG_K)],
        targets=Targets(cycles=0.85, **targets),
        k_step=tile[2],
    )


def elementwise(name: str, n: int, block: int) -> Case:
    return Case(
        name=name,
        source=template(name),
        substitutions=dict(BLOCK=block),
        blocks=count_blocks(n, block),
        triton_kernel=name,
        variants=vector_variants((1024, 2048, 4096), partial(count_blocks, n)),
        sizes=[Size(str(n), partial(getattr(problems, name), n), [n], [n])],
        targets=Targets(cycles=1.0),
    )


def rowwise(name: str, rows: int, columns: int, tile_rows: int, *extra: float) -> Case:
    problem = partial(getattr(problems, name), rows, columns, *extra)
    return Case(
        name=name,
        source=template(name),
        substitutions=dict(ROWS=tile_rows),
        blocks=count_blocks(rows, tile_rows),
        triton_kernel=name,
        variants=vector_variants([1 << (columns - 1).bit_length()], lambda _: rows),
        sizes=[Size(f"{rows}x{columns}", problem, [rows, columns, *extra], [columns, *extra])],
        targets=Targets(cycles=1.0),
    )


def attention(heads: int, length: int) -> Case:
    scale = 128**-0.5
    problem = partial(problems.attention, heads, length, 128, scale)
    return Case(
        name="attention",
        source=template("attention"),
        blocks=heads * length // 128,
        triton_kernel="attention",
        variants=matrix_variants(
            dict(BM=128, BN=64, D=128), (length // 128, heads), [4, 8], [1, 2]
        ),
        sizes=[Size(f"{heads}x{length}x128", problem, [length, scale], [length, scale])],
        targets=Targets(cycles=1.1),
    )


# One compute unit runs a whole problem. Where several workgroups fit at once there are 12, which
# fills it evenly whether it holds 2, 3 or 4.
CASES = [
    gemm("mxfp4", (256, 256, 256), (512, 256), source=EXAMPLES / "mxfp4_gemm_plain.mlir",
         waves=8, instructions=0.6, busy=0.85),
    gemm("mxfp4", (256, 256, 256), (512, 256), source=EXAMPLES / "mxfp4_gemm.mlir",
         suffix="-by-hand", waves=8, instructions=0.6, busy=0.85),
    # Triton's tiles are powers of two.
    gemm("mxfp4", (256, 192, 256), (256, 768), triton_tile=(256, 256, 256)),
    gemm("mxfp4", (128, 128, 256), (512, 384)),
    gemm("bf16", (128, 128, 64), (512, 384), waves=4, instructions=0.8),
    gemm("bf16", (256, 256, 64), (512, 256), busy=0.85),
    gemm("bf16", (256, 128, 64), (512, 256)),
    elementwise("add", 250_000, block=1024),
    elementwise("silu", 250_000, block=2048),
    rowwise("softmax", 256, 1008, 2),
    rowwise("rmsnorm", 128, 4000, 1, 2.0**-20),
    attention(heads=2, length=768),
]

# The case whose compile time is measured.
TIMED_CASE = CASES[0]
