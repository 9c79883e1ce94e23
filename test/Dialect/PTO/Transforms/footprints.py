# RUN: %python %s
"""Each operand of these ops takes part in ordering: the verifier finds its race, and insertion
mends it."""

import tempfile

import numpy as np
from formats import F16, F32, I8, I32, U8
from harness import ToolError, tool
from kernel import Kernel

TILE, INDICES, RECORDS = ((1, 128), F32), ((1, 128), I32), ((1, 256), F32)
# An op, its attributes, and the shape and type of each tile, with the destination last.
OPS = [
    ("tgather", "", [TILE, INDICES, INDICES, TILE]),
    ("tscatter", "", [TILE, INDICES, TILE]),
    ("tconcat", "", [TILE, TILE, RECORDS]),
    ("tsort32", "", [TILE, INDICES, TILE, RECORDS]),
    ("tpartadd", "", [TILE, TILE, TILE]),
    ("tquant", "quant_type = #pto<quant_type INT8_ASYM>", [TILE, TILE, TILE, ((1, 128), U8)]),
]


def kernels():
    """In each, a load of one operand comes right before the op."""
    for name, attributes, operands in OPS:
        for loaded in range(len(operands)):
            k = Kernel()
            tiles = [k.tile(*operand) for operand in operands]
            k.fill(tiles[loaded], np.zeros(tiles[loaded].shape))
            k.op(name, tiles[:-1], tiles[-1], attributes)
            yield k

    k = Kernel()
    scales = k.load(np.ones((1, 16)), space="scaling")
    window = k.window(k.output(np.zeros((16, 16)), I8), I8, (16, 16))
    k.op("tstore_fp", [k.tile((16, 16), I32, "acc"), scales], window)
    yield k

    for space in ["vec", "mat"]:
        k = Kernel()
        tile = k.load(np.ones((16, 16)), F16, space=space)
        k.emit(f"pto.tprint ins({tile} : {tile.type})")
        yield k

    # An index may name an element outside the valid region.
    k = Kernel()
    table = k.tile((1, 256))
    k.fill(k.subview(table, (0, 128), (1, 128)), np.ones((1, 128)))
    k.op("tscatter", [k.tile(*TILE), k.tile(*INDICES)], k.subview(table, (0, 0), (1, 256), (1, 8)))
    yield k


texts = [k.text().replace("@kernel", f"@kernel{i}") for i, k in enumerate(kernels())]
with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
    file.write("".join(texts))
    file.flush()
    tool("pto-opt", file.name, "--pto-insert-sync", "--pto-verify-sync=strict")
    try:
        errors = tool("pto-opt", file.name, "--pto-verify-sync=strict").stderr
    except ToolError as error:
        errors = error.stderr
    assert errors.count("[sync-race]") == len(texts), errors
