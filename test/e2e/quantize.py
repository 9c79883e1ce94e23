# RUN: %python %s sim
# RUN: %python %s emu
"""Quantization by plain scales against numpy."""

import numpy as np
import reference
from formats import BF16, F16, F32, I8, I32, U8
from harness import main
from kernel import Kernel


def test_quantize(device, rng):
    for chip, element, shape, valid in [
        ("gfx950", F32, (16, 64), (16, 64)),
        ("gfx942", F32, (5, 96), (3, 71)),
        ("gfx950", BF16, (8, 32), (8, 32)),
    ]:
        k = Kernel()
        ties = element.round(rng.integers(-600, 600, shape) / 4)
        x = np.where(rng.random(shape) < 0.5, ties, reference.sample(rng, shape, element))
        scale = F32.round(rng.choice([2, 1, -0.37, 41.3], shape))
        offset = rng.choice([0, 100.5, 128], (shape[0], 1))
        inputs = [k.load(x, element), k.load(scale), k.load(offset, F16, extra="blayout=col_major")]
        product = F32.round(x * scale[:, :1])
        for kind, count, integer, exact in [
            ("INT8_SYM", 2, I8, product),
            ("INT8_ASYM", 3, U8, F32.round(product + offset)),
        ]:
            result = k.tile(shape, integer, valid=[k.argument(n) for n in valid])
            k.op("tquant", inputs[:count], result, f"quant_type = #pto<quant_type {kind}>")
            k.expect(result, integer.round(exact)[: valid[0], : valid[1]], kind)
        k.check(device, f"--chip={chip}")


def test_store_with_scales(device, rng):
    for chip, factor, total, space in [("gfx950", I8, I32, "scaling"), ("gfx942", F16, F32, "vec")]:
        k = Kernel()
        a, b = rng.integers(-4, 5, (32, 64)), rng.integers(-4, 5, (64, 48))
        scales = F32.round(rng.choice([0.5, -0.013, 7.7, 0, 3000, np.inf], (1, 48)))
        factors = [k.load(a, factor, space="left"), k.load(b, factor, space="right")]
        acc = k.op("tmatmul", factors, k.tile((32, 48), total, "acc"))
        inputs = [acc, k.load(scales, space=space)]
        product = F32.round(a @ b * scales)
        for element, shape in [(I8, (32, 48)), (F16, (19, 45)), (F32, (2, 16, 48))]:
            expected = element.round(product[: np.prod(shape[:-1]), : shape[-1]]).reshape(shape)
            k.op("tstore_fp", inputs, k.window(k.output(expected, element), element, shape))
        k.check(device, f"--chip={chip}")


main(globals())
