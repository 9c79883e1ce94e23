"""Chains the kernels of this folder into one decoding step of a small layer, on the emulator.

    hidden -> RMSNorm -> Q, K and V -> paged attention -> two of three experts -> + hidden

Each launch is checked against numpy on the values that it was given, since quantizing would turn
a last bit of one step into a whole code of the next. Needs numpy, and pto-run in the checkout's
build/bin or on PATH. Its own arguments, such as --device=sim, go to pto-run.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent
TOOLS = os.pathsep.join([str(FOLDER.parents[1] / "build" / "bin"), *os.get_exec_path()])
TOKENS, HIDDEN, HEADS, HEAD, EXPERTS, INNER, PAGE, PAGES = 4, 4096, 16, 128, 3, 1024, 16, 5
EPSILON = 2.0**-20
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6], np.float32)

Array = np.ndarray
Mx = tuple[Array, Array]
random = np.random.default_rng(0)


def to_bf16(x: Array) -> Array:
    bits = x.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def from_bf16(bits: Array) -> Array:
    return (bits.astype(np.uint32) << 16).view(np.float32)


def from_mx(pairs: Array, scales: Array) -> Array:
    codes = np.stack([pairs & 15, pairs >> 4], -1).reshape(*scales.shape, 32)
    values = np.ldexp(E2M1[codes], scales[..., None].astype(np.int32) - 127)
    return values.reshape(*scales.shape[:-1], -1)


def round_to_mx(x: Array) -> Array:
    blocks = x.reshape(-1, 32)
    scale = 2.0 ** (np.frexp(np.abs(blocks).max(1, keepdims=True))[1] - 3)
    step = 2.0 ** (np.clip(np.frexp(blocks / scale)[1], 1, 3) - 2)
    return (np.clip(np.rint(blocks / scale / step) * step, -6, 6) * scale).reshape(x.shape)


def random_weights(*shape: int) -> Mx:
    pairs = random.integers(0, 256, (*shape[:-1], shape[-1] // 2), np.uint8)
    return pairs, random.integers(119, 121, (*shape[:-1], shape[-1] // 32), np.uint8)


def launch(
    name: str, grid: int, inputs: list[Array | float], outputs: list[Array], n: int = 0
) -> list[Array]:
    """Returns the outputs. `n` replaces the width of the weights that the kernel has built in."""
    program = shutil.which("pto-run", path=TOOLS) or sys.exit("error: pto-run is not built")
    text = (FOLDER / f"{name}.mlir").read_text()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "kernel.mlir").write_text(re.sub(r"(?<=%n = arith.constant )\d+", str(n), text))
        command = [program, "kernel.mlir", f"--grid={grid}", *sys.argv[1:]]
        for index, argument in enumerate([*inputs, *outputs]):
            if isinstance(argument, np.ndarray):
                np.save(folder / f"{index}.npy", argument)
            command.append(f"--arg={f'{index}.npy' if np.ndim(argument) else argument}")
        saved = range(len(inputs), len(inputs) + len(outputs))
        command += [f"--save={index}:out{index}.npy" for index in saved]
        if subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL).returncode:
            sys.exit(f"failed: {name}")
        return [np.load(folder / f"out{index}.npy") for index in saved]


def check(step: str, found: Array, low: Array, high: Array) -> None:
    if not ((np.minimum(low, high) <= found) & (found <= np.maximum(low, high))).all():
        sys.exit(f"wrong: {step}")
    print(f"{step:20} {'x'.join(map(str, found.shape)):10} right")


def check_near(step: str, found: Array, expected: Array, tolerance: float) -> None:
    error = tolerance * (np.abs(expected) + np.abs(expected).mean())
    check(step, found, expected - error, expected + error)


def blank(*shape: int, dtype: type = np.uint16) -> Array:
    return np.full(shape, np.iinfo(dtype).max, dtype)


def blank_mx(rows: int, k: int) -> list[Array]:
    return [blank(rows, k // 2, dtype=np.uint8), blank(rows, k // 32, dtype=np.uint8)]


def normalize(hidden: Array) -> Mx:
    weight = to_bf16(random.uniform(0.5, 1.5, HIDDEN))
    inputs: list[Array | float] = [hidden, weight, EPSILON]
    pairs, scales = launch("rmsnorm_quantize", TOKENS, inputs, blank_mx(TOKENS, HIDDEN))
    x = from_bf16(hidden).astype(float)
    y = x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * from_bf16(weight)
    check("RMSNorm", from_mx(pairs, scales), round_to_mx(y * 0.99999), round_to_mx(y * 1.00001))
    return pairs, scales


def quantize(x: Array) -> Mx:
    pairs, scales = launch("quantize", x.size // 4096, [x], blank_mx(*x.shape))
    expected = round_to_mx(from_bf16(x))
    check("quantize", from_mx(pairs, scales), expected, expected)
    return pairs, scales


def project(x: Mx) -> Array:
    n = (HEADS + 2) * HEAD
    w = random_weights(n, HIDDEN)
    [qkv] = launch("decode_gemm", n // 128, [x[0], w[0], x[1], w[1], TOKENS], [blank(TOKENS, n)], n)
    check_near("Q, K and V", from_bf16(qkv), from_mx(*x) @ from_mx(*w).T, 2**-8)
    return qkv.reshape(TOKENS, HEADS + 2, HEAD)


def attend(qkv: Array) -> Array:
    lengths = random.integers(1, PAGES * PAGE + 1, TOKENS, np.int32)
    table = random.permutation(TOKENS * PAGES).astype(np.int32).reshape(TOKENS, PAGES)
    k, v = to_bf16(random.standard_normal((2, TOKENS * PAGES * PAGE, HEAD)))
    q, expected = np.ascontiguousarray(qkv[:, :HEADS]), []
    for token, length in enumerate(lengths):
        places = table[token, np.arange(length) // PAGE] * PAGE + np.arange(length) % PAGE
        k[places[-1]], v[places[-1]] = qkv[token, HEADS:]
        weights = np.exp(from_bf16(q[token]) @ from_bf16(k[places]).T * HEAD**-0.5)
        expected.append(weights / weights.sum(1, keepdims=True) @ from_bf16(v[places]))
    inputs: list[Array | float] = [q, k, v, table, lengths, PAGES, HEAD**-0.5]
    [out] = launch("paged_decode", TOKENS, inputs, [blank(*q.shape)])
    check_near("attention", from_bf16(out), np.array(expected), 2**-6)
    return out.reshape(TOKENS, HEADS * HEAD)


def add_experts(x: Mx, hidden: Array) -> Array:
    chosen = np.concatenate([random.permutation(EXPERTS)[:2] for _ in range(TOKENS)])
    shares = random.dirichlet([1, 1], TOKENS).astype(np.float32).ravel()
    count, owners = len(chosen), np.arange(EXPERTS, dtype=np.int32)
    slots = np.full((EXPERTS, 32), count, np.int32)
    for expert, batch in enumerate(slots):
        batch[: (chosen == expert).sum()] = np.flatnonzero(chosen == expert)

    def multiply(rows: Array, w: Mx) -> Array:
        weights = from_mx(*w)
        return np.array([weights[expert] @ row for expert, row in zip(chosen, rows)])

    w = random_weights(EXPERTS, 2 * INNER, HEADS * HEAD)
    inputs: list[Array | float] = [x[0], w[0], x[1], w[1], slots, owners, count]
    [inner] = launch("moe_gate_up", EXPERTS * INNER // 128, inputs, [blank(count, INNER)], INNER)
    gate, up = np.split(multiply(from_mx(*x).repeat(2, 0), w), 2, 1)
    check_near("gate and up", from_bf16(inner), gate / (1 + np.exp(-gate)) * up, 2**-7)

    x, w = quantize(inner), random_weights(EXPERTS, HIDDEN, INNER)
    inputs = [x[0], w[0], x[1], w[1], slots, owners, shares, count]
    [out] = launch("moe_down", EXPERTS * HIDDEN // 128, inputs, [from_bf16(hidden)], HIDDEN)
    parts = shares[:, None] * multiply(from_mx(*x), w)
    check_near("hidden states", out, from_bf16(hidden) + parts[0::2] + parts[1::2], 2**-20)
    return out


if __name__ == "__main__":
    states = to_bf16(random.standard_normal((TOKENS, HIDDEN)))
    add_experts(quantize(attend(project(normalize(states)))), states)
