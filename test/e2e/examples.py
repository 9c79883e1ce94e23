# RUN: %python %s sim
# RUN: %python %s emu
"""Every kernel in examples/ against numpy, at sizes that do not divide into its tiles."""

import numpy as np
from formats import BF16, F16, F32
from gemm import mxfp4_operand
from harness import EXAMPLES, check, main, poison, run

GUARD = 64


def launch(device, name, arguments, output, shape, element, grid, *flags):
    """Runs an example with an output array at index `output`, and returns its values."""
    blank = poison(np.prod(shape) + GUARD, element)
    arguments = [*arguments[:output], blank, *arguments[output:]]
    result = run(EXAMPLES / name, arguments, *flags, device=device, grid=grid)[output]
    check(result[-GUARD:], blank[-GUARD:], f"{name}: the guard")
    return element.decode(result[:-GUARD]).reshape(shape)


def blocks(extent, tile):
    return -(-extent // tile)


def normal(rng, shape, element, deviation=1.0):
    return element.round(rng.normal(0, deviation, shape))


def test_mxfp4_gemm(device, rng):
    for name, (m, n, k) in [
        ("mxfp4_gemm.mlir", (257, 129, 96)),
        ("mxfp4_gemm.mlir", (130, 300, 800)),
        ("mxfp4_gemm_plain.mlir", (257, 129, 352)),
    ]:
        a, a_scale, a_values = mxfp4_operand(rng, m, k)
        b, b_scale, b_values = mxfp4_operand(rng, n, k)
        pitch = n + 3
        arguments = [a, b, a_scale, b_scale, m, n, k, pitch]
        c = launch(device, name, arguments, 4, (m, pitch), BF16, blocks(m, 256) * blocks(n, 256))
        check(c[:, :n], BF16.round(a_values @ b_values.T), name)
        check(c[:, n:], BF16.decode(poison(1, BF16)), f"{name}: between rows")


def test_first_tile_of_the_fixed_size_gemm(device, rng):
    a, a_scale, a_values = mxfp4_operand(rng, 256, 8192)
    b, b_scale, b_values = mxfp4_operand(rng, 192, 8192)
    # The arrays hold only the rows of that tile.
    arguments, flag = [a, b, a_scale, b_scale], "--no-check=view-size"
    c = launch(device, "mxfp4_gemm_256x192.mlir", arguments, 4, (256, 3072), BF16, 1, flag)
    check(c[:, :192], BF16.round(a_values @ b_values.T))


def test_bf16_gemm_bias_relu(device, rng):
    m, n, k = 131, 203, 150
    a, b = rng.integers(-4, 5, (m, k)), rng.integers(-4, 5, (n, k))
    bias = rng.integers(-50, 50, n)
    arguments = [BF16.encode(a), BF16.encode(b), F32.encode(bias), m, n, k, n]
    c = launch(device, "bf16_gemm_bias_relu.mlir", arguments, 3, (m, n), BF16, 4)
    check(c, BF16.round(np.maximum(a @ b.T + bias, 0)))


def test_vector_add(device, rng):
    for n, grid in [(1, 2), (5003, 1), (9 * 1024 + 65, 3)]:
        x, y = normal(rng, n, F32), normal(rng, n, F32)
        z = launch(device, "vector_add.mlir", [F32.encode(x), F32.encode(y), n], 2, n, F32, grid)
        check(z, F32.round(x + y))


def test_event_matmul(device, rng):
    m, n, k = 70, 131, 99
    a, b = rng.integers(-8, 9, (m, k)), rng.integers(-8, 9, (k, n))
    arguments = [F16.encode(a), F16.encode(b), m, n, k]
    check(launch(device, "event_matmul.mlir", arguments, 2, (m, n), F32, 6), a @ b)


def test_tile_to_vector(device, rng):
    n = 2500
    x = normal(rng, n, F32)
    for kernel in ["through_ub", "through_gm"]:
        arguments = [F32.encode(x), n]
        y = launch(device, "tile_to_vector.mlir", arguments, 1, n, F32, 3, f"--kernel={kernel}")
        check(y, F32.round(2 * np.maximum(x, 0) + 1), kernel)


def test_silu(device, rng):
    n = 3 * 4096 + 77
    x = normal(rng, n, F16, 2)
    y = launch(device, "silu.pto", [F16.encode(x), n], 1, n, F16, 3)
    check(y, x / (1 + np.exp(-x)), rtol=2e-3, atol=1e-6)


def test_geglu(device, rng):
    shape = rows, cols = 37, 301
    gate, up = normal(rng, shape, BF16, 2), normal(rng, shape, BF16)
    arguments = [BF16.encode(gate), BF16.encode(up), rows, cols]
    out = launch(device, "geglu.pto", arguments, 2, shape, BF16, blocks(rows, 16))
    gelu = 0.5 * gate * (1 + np.tanh(np.sqrt(2 / np.pi) * (gate + 0.044715 * gate**3)))
    check(out, gelu * up, rtol=4e-3, atol=1e-6)


def test_softmax(device, rng):
    for shape in [(3, 1), (19, 781), (8, 1024)]:
        # All negative, so that a padding zero would win the maximum and swamp the sum.
        x = F32.round(rng.normal(-200, 3, shape))
        y = launch(device, "softmax.mlir", [F32.encode(x), *shape], 1, shape, F32, 3)
        weights = np.exp(x - x.max(axis=1, keepdims=True))
        check(y, weights / weights.sum(axis=1, keepdims=True), rtol=1e-5)


def test_rms_norm(device, rng):
    shape = rows, cols = 7, 2301
    x, weight = normal(rng, shape, BF16), normal(rng, cols, BF16)
    arguments = [BF16.encode(x), BF16.encode(weight), rows, cols, 0.125]
    y = launch(device, "rms_norm.mlir", arguments, 2, shape, BF16, blocks(rows, 4))
    check(y, x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 0.125) * weight, rtol=4e-3)


def test_hadamard(device, rng):
    rows = 27
    x = rng.integers(-100, 100, (rows + 1, 256))
    matrix = np.ones((1, 1))
    for _ in range(8):
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    y = run(EXAMPLES / "hadamard.pto", [F32.encode(x), rows], device=device, grid=3)[0]
    check(y[:rows], x[:rows] @ matrix)
    check(y[rows], x[rows], "the row past the end")


def test_persistent_gemm(device, rng):
    for m, n, k, grid in [(130, 300, 1100, 3), (5, 7, 40, 2)]:
        a, b = rng.integers(-3, 4, (m, k)), rng.integers(-3, 4, (n, k))
        arguments = [F16.encode(a), F16.encode(b), m, n, k]
        c = launch(device, "persistent_gemm.mlir", arguments, 2, (m, n), F16, grid)
        check(c, F16.round(a @ b.T))


def test_banded_gemm(device, rng):
    # Runs of two lengths, and a last band of one row.
    m, n, k = 1030, 260, 70
    a, b = rng.integers(-4, 5, (m, k)), rng.integers(-4, 5, (n, k))
    arguments = [BF16.encode(a), BF16.encode(b), m, n, k, n]
    check(launch(device, "banded_gemm.mlir", arguments, 2, (m, n), BF16, 10), BF16.round(a @ b.T))


def test_split_k_gemm(device, rng):
    m, n, k, part = 37, 150, 700, 320
    a, b, c = (rng.integers(-4, 5, shape) for shape in [(m, k), (n, k), (m, n)])
    arguments = [BF16.encode(a), BF16.encode(b), F32.encode(c), m, n, k, part]
    check(run(EXAMPLES / "split_k_gemm.mlir", arguments, device=device, grid=6)[2], c + a @ b.T)


def attend(device, rng, name, heads, queries, keys, *more):
    q = normal(rng, (heads, queries, 64), F16)
    k, v = normal(rng, (heads, keys, 64), F16), normal(rng, (heads, keys, 64), F16)
    arguments = [F16.encode(q), F16.encode(k), F16.encode(v), queries, keys, 0.25, *more]
    o = launch(device, name, arguments, 3, q.shape, F16, heads * blocks(queries, 128))
    scores = 0.25 * q @ k.transpose(0, 2, 1)
    weights = np.exp(scores - scores.max(axis=2, keepdims=True))
    check(o, weights / weights.sum(axis=2, keepdims=True) @ v, rtol=1e-3, atol=1e-3)


def test_flash_attention(device, rng):
    attend(device, rng, "flash_attention.mlir", 2, 150, 139)


def test_flash_attention_queues(device, rng):
    slots = np.zeros(4 * 12 * 8192, np.float32)
    # The keys end within the cube core's lead, and long after it.
    for heads, queries, keys in [(1, 60, 37), (1, 128, 128), (2, 150, 139), (1, 70, 470)]:
        attend(device, rng, "flash_attention_queues.mlir", heads, queries, keys, slots)


main(globals())
