"""Our kernels and their peers: at real sizes on the whole chip, and on one compute unit."""

import itertools
import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from common.problem import Problem
from common.row import Loop, Row
from common.runner import ROOT
from common.search import Choices, Peer, Settings
from contenders import aiter_peer
from contenders.flydsl_peer import FlyDSL
from contenders.gluon_peer import Gluon
from contenders.ours import Ours
from contenders.triton_peer import Grid, Triton

from basic import problems

HERE = Path(__file__).resolve().parent
LATENCIES = (500, 720, 1000)
SHORT_K, LONG_K = 512, 8192
GEMMS = dict(mxfp4=problems.mxfp4_gemm, bf16=problems.bf16_gemm)
# The rest of AITER's MXFP4 tiles: for each width, the heights.
OTHER_TILES = {128: [256, 224, 192, 160, 96, 64, 32], 256: [224, 192, 160, 96, 64, 32],
               384: [160, 128, 96, 64, 32], 512: [128, 96, 64, 32], 640: [96, 64, 32],
               768: [64, 32], 896: [64, 32], 1024: [64, 32]}
Tile = tuple[int, int, int]


def count_tiles(size: int, tile: int) -> int:
    return -(-size // tile)


def template(name: str) -> Path:
    return HERE / "kernels" / f"{name}.mlir.in"


def triton(kernel: str, grid: Grid, choices: Choices) -> list[Peer]:
    return Triton(HERE / "triton_kernels.py", kernel, grid, choices).in_each_release()


def assembly(aiter: Path, family: str, pattern: str, **more: list[int]) -> list[Peer]:
    kernels = [name for name in aiter_peer.find_kernels(aiter, family) if re.search(pattern, name)]
    return [aiter_peer.Assembly(aiter, family, dict(kernel=kernels, **more))] if kernels else []


def loop_choices(waves: list[int], mfma: list[int], **constants: list[int]) -> Choices:
    stages = ["2+async", "3+async", "2", "3"]
    return dict[str, Any](constants, waves=waves, mfma=mfma, stages=stages, waves_per_eu=[0, 2])


def our_gemm(kind: str, variants: list[Settings], source: Path | None = None) -> Ours:
    def grid(problem: Problem, tile: Settings) -> int:
        m, n = problem.outputs["c"].shape
        return count_tiles(m, tile["M"]) * count_tiles(n, tile["N"])

    scales = ("a_scale", "b_scale") * (kind == "mxfp4")
    return Ours(source or template(f"{kind}_gemm"), grid, variants,
                ("a", "b", *scales, "c", "m", "n", "k", "ldc"))


def our_tile(tile: Tile) -> Settings:
    return dict(zip("MNK", tile), GROUPS=tile[2] // 32)


def triton_gemm(kind: str, choices: Choices) -> list[Peer]:
    def grid(problem: Problem, tile: Settings) -> tuple[int, int]:
        return problem.count("n") // tile["BN"], problem.count("m") // tile["BM"]

    return triton(f"{kind}_gemm", grid, choices)


def flydsl(aiter: Path, tiles: list[str], waves: list[str], **more: list[int]) -> Peer:
    return FlyDSL(aiter, dict[str, Any](tile=tiles, waves=waves, stages=[2, 3, 4]) | more)


def large_gemm(aiter: Path | None, kind: str, m: int, n: int, k: int) -> Row:
    depth = 256 if kind == "mxfp4" else 64
    peers = triton_gemm(kind, loop_choices([8, 4], [32, 16], BM=[256, 128], BN=[256, 128],
                                           BK=[depth], BAND=[4, 0]))
    if aiter:
        peers += assembly(aiter, kind, r"x256$|256x256|128x(128|512)|256x128|(128|160)x64",
                          splits=[1, 2, 4] if m <= 1024 else [1])
        peers += [Gluon(aiter) if kind == "mxfp4" else
                  flydsl(aiter, ["256x256x64", "128x256x64", "256x128x64", "128x128x64"],
                         ["2x4x1", "2x2x1"])]
    tiles = [our_tile((*shape, depth)) for shape in [(256, 256), (256, 128), (128, 128)]]
    return Row(f"{kind} {m}x{n}x{k}", partial(GEMMS[kind], m=m, n=n, k=k), our_gemm(kind, tiles),
               peers, sample=partial(GEMMS[kind], m=512, n=512, k=1024), latencies=(None,))


def decode_gemm(aiter: Path | None, kind: str, m: int, n: int, k: int) -> Row:
    depths = [1024, 2048] if kind == "mxfp4" else [512, 256]
    peers = triton_gemm(kind, loop_choices([2, 4], [16], BM=[m], BN=[32, 16, 64], BK=depths,
                                           BAND=[0]))
    if aiter and kind == "mxfp4":
        peers += assembly(aiter, kind, "_(32|64)x(128|256)$")
    elif aiter:
        peers += assembly(aiter, kind, "_32x64", splits=[2, 1, 4, 8])
        peers += [flydsl(aiter, ["16x64x128", "16x64x256", "16x32x128"],
                         ["1x2x1", "1x1x2"], stages=[4, 6], splits=[2, 1, 4, 8])]
    tiles = [our_tile((m, width, depth))
             for width, depth in itertools.product((16, 32), depths)]
    return Row(f"{kind} {m}x{n}x{k}", partial(GEMMS[kind], m=m, n=n, k=k), our_gemm(kind, tiles),
               peers, sample=partial(GEMMS[kind], m=m, n=256, k=k), latencies=(None,))


def tile_rows(aiter: Path | None, kind: str, tile: Tile, *, by_hand: bool = False,
              compile_target: float | None = None, **loop_targets: float) -> list[Row]:
    """One workgroup, at a short and a long K. All sides have the same tile."""
    m, width, depth = tile
    # Triton's tiles are powers of two, so other widths meet its next, over as many as divide both.
    peer_width = 1 << (width - 1).bit_length()
    n = math.lcm(width, peer_width)
    peers = triton_gemm(kind, loop_choices([8, 4] if m + n > 256 else [4, 8], [32, 16], BM=[m],
                                           BN=[peer_width], BK=[depth], BAND=[0]))
    if aiter:
        peers += assembly(aiter, kind, f"_{m}x{peer_width}")
        if kind == "bf16":
            peers += [flydsl(aiter, [f"{m}x{peer_width}x{depth}"], ["2x4x1", "2x2x1", "4x2x1"])]
        elif m == peer_width == 256:
            peers += [Gluon(aiter)]
    source = ROOT / "examples" / "mxfp4_gemm.mlir" if by_hand else None
    note = " by hand" if by_hand else f" in tiles of {width}" * (width != n)
    short, long = (
        Row(f"{kind} {m}x{n}x{k}{note}", partial(GEMMS[kind], m=m, n=n, k=k),
            our_gemm(kind, [our_tile(tile)], source), peers, target=0.85, latencies=LATENCIES)
        for k in (SHORT_K, LONG_K))
    loop = Loop(short.problem, (LONG_K - SHORT_K) // depth, **loop_targets)
    return [short, replace(long, loop=loop, compile_target=compile_target)]


def shuffled_row(aiter: Path | None) -> Row:
    """Against AITER alone, with the operands that it gets."""
    ours = Ours(template("mxfp4_gemm_shuffled"), lambda *_: 1, parameters=(
        "a", "shuffled_b", "shuffled_a_scale", "shuffled_b_scale", "c", "m", "n", "k", "ldc"))
    return Row(f"mxfp4 256x256x{LONG_K} shuffled",
               partial(problems.shuffled_mxfp4_gemm, m=256, n=256, k=LONG_K), ours,
               assembly(aiter, "mxfp4", "_256x256") if aiter else [], latencies=LATENCIES)


def assembly_row(aiter: Path | None, m: int, width: int, k: int, tiles: int = 1) -> Row:
    """One of AITER's other tiles, against AITER alone."""
    n = width * tiles
    return Row(f"mxfp4 {m}x{n}x{k}" + f" in tiles of {width}" * (tiles > 1),
               partial(problems.mxfp4_gemm, m=m, n=n, k=k),
               our_gemm("mxfp4", [our_tile((m, width, 256))]),
               assembly(aiter, "mxfp4", f"_{m}x{width}$") if aiter else [], latencies=LATENCIES)


def attention(aiter: Path | None, heads: int, queries: int, keys: int, **more: Any) -> Row:
    def grid(problem: Problem, settings: Settings) -> tuple[int, int]:
        return problem.count("queries") // settings["BM"], len(problem.outputs["out"])

    def our_grid(problem: Problem, settings: Settings) -> int:
        return math.prod(grid(problem, dict(BM=settings["QUERIES"])))

    peers = triton("attention", grid, loop_choices([4, 8], [32, 16], BM=[128, 256], BN=[64, 32]))
    peers += assembly(aiter, "attention", "") if aiter else []
    ours = Ours(template("attention"), our_grid, [dict(QUERIES=n, KEYS=64) for n in (256, 128)],
                ("q", "k", "v", "out", "queries", "length", "scale"))
    return Row(f"attention {heads}x{keys}x128" + f", {queries} queries" * (queries != keys),
               partial(problems.attention, heads=heads, queries=queries, keys=keys), ours, peers,
               **more)


def elementwise(name: str, n: int, block: int, parameters: str) -> Row:
    ours = Ours(template(name), lambda *_: count_tiles(n, block), [dict(BLOCK=block)],
                tuple(parameters.split()))
    peers = triton(name, lambda _, settings: (count_tiles(n, settings["BLOCK"]), 1),
                   dict(BLOCK=[1024, 2048, 4096, 8192], waves=[1, 2, 4, 8]))
    return Row(f"{name} {n}", partial(getattr(problems, name), n=n), ours, peers, target=1.0,
               latencies=LATENCIES)


def rowwise(name: str, rows: int, n: int, height: int, parameters: str) -> Row:
    ours = Ours(template(name), lambda *_: count_tiles(rows, height), [dict(ROWS=height)],
                tuple(parameters.split()))
    peers = triton(name, lambda *_: (rows, 1),
                   dict(BLOCK=[1 << (n - 1).bit_length()], waves=[1, 2, 4, 8]))
    return Row(f"{name} {rows}x{n}", partial(getattr(problems, name), rows=rows, n=n), ours, peers,
               target=1.0, latencies=LATENCIES)


def list_chip_rows(aiter: Path | None) -> list[Row]:
    rows = []
    for kind in GEMMS:
        for size in [(1024, 4096, 4096), (4096, 4096, 4096), (8192, 8192, 8192),
                     (32768, 4096, 4096), (16384, 16384, 16384)]:
            rows.append(large_gemm(aiter, kind, *size))
        rows.append(decode_gemm(aiter, kind, 16, 8192, 8192))
    sample = partial(problems.attention, heads=2, queries=512, keys=512)
    return rows + [attention(aiter, 32, 8192, 8192, sample=sample, latencies=(None,))]


def list_unit_rows(aiter: Path | None) -> list[Row]:
    return [
        *tile_rows(aiter, "mxfp4", (256, 256, 256), instructions=0.6, busy=0.85, compile_target=1),
        *tile_rows(aiter, "mxfp4", (256, 256, 256), instructions=0.6, busy=0.85, by_hand=True),
        shuffled_row(aiter),
        *tile_rows(aiter, "mxfp4", (256, 192, 256)),
        *tile_rows(aiter, "mxfp4", (128, 256, 256)),
        *tile_rows(aiter, "mxfp4", (128, 128, 256)),
        *(assembly_row(aiter, m, n, k) for k in (LONG_K, SHORT_K)
          for n, heights in OTHER_TILES.items() for m in heights),
        *(assembly_row(aiter, m, 128, LONG_K, tiles=6) for m in (96, 64, 32)),
        *tile_rows(aiter, "bf16", (256, 256, 64), busy=0.85),
        *tile_rows(aiter, "bf16", (256, 128, 64)),
        *tile_rows(aiter, "bf16", (128, 128, 64), instructions=0.8),
        elementwise("add", 250_000, 1024, "x y out n"),
        elementwise("silu", 250_000, 2048, "x out n"),
        rowwise("softmax", 256, 1008, 2, "x out rows n"),
        rowwise("rmsnorm", 128, 4000, 1, "x weight out rows n eps"),
        attention(aiter, 2, 768, 768, target=1.0, latencies=LATENCIES),
        attention(aiter, 1, 256, 2048, target=1.0, latencies=LATENCIES),
    ]
