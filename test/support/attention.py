"""Builds flash attention in the ways that people spell it."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from formats import BF16, F32, I8, I32
from kernel import Kernel


@dataclass
class Attention:
    """softmax(Q K^T / sqrt(head)) V, for `rows` queries in a block and `step` keys on a trip."""

    queries: int = 256
    keys: int = 512
    head: int = 128
    # If set, the matrices have only so many of the tiles' columns, which only the launch knows.
    columns: int = 0
    rows: int = 256
    step: int = 64
    element: object = BF16
    # If set, K and V are stored as this, and converted on their way to a `mat` tile.
    cache: object = None
    # Those of "kv" that are stored with the keys along the unit stride.
    transposed: str = ""
    # What is multiplied by the scale: "scores", or their "difference" from the maximum. Or the
    # scores are "divided".
    scale: str = "scores"
    # The scale, over the usual one.
    factor: float = 1
    # When the sums are rescaled: "early", before the weights; "late", after the second product; or
    # "fused" with its addition.
    rescale: str = "early"
    # The first trip sets the sums, in a "branch" or "peeled" off; or they start as zeros.
    first: str = ""
    # Keys beyond the last are left out by a "valid" shape, or filled with a "pad".
    edge: str = "valid"
    # Later keys are masked on every trip ("mask"), or only on the "diagonal". Or a branch is to
    # "skip" whole steps of them.
    causal: str = ""
    # If set, a causal query sees only so many keys.
    window: int = 0
    # The type of a matrix that is added to the scores, if there is one.
    bias: object = None
    # If set, a table says where each page of so many keys is.
    page: int = 0
    # Whether the tiles of K and V have valid shapes too.
    trims_keys: bool = False
    # Whether Q goes from its mat tile to a factor on every trip.
    moves_queries: bool = False
    # Whether the weights are summed after they are rounded.
    sums_rounded: bool = False
    backwards: bool = False
    # Whether the result is divided by the sums, rather than multiplied by their reciprocals.
    divides: bool = False
    chip: str = "gfx950"

    def with_(self, **changes):
        return replace(self, **changes)

    def check(self, device, rng, *flags, **options):
        try:
            kernel, grid = Builder(self, rng).k, -(-self.queries // self.rows)
            return kernel.check(device, f"--chip={self.chip}", *flags, grid=grid, **options)
        except AssertionError as error:
            raise AssertionError(f"{self}\n{error}") from None


class Builder:
    def __init__(self, spec, rng):
        self.spec, self.k = spec, Kernel()
        k, element, columns = self.k, spec.element, spec.columns or spec.head
        self.columns = k.argument(columns) if spec.columns else columns
        self.stored = dict(q=element, k=spec.cache or element, v=spec.cache or element)
        q, keys, values = (
            element.round(self.stored[name].round(rng.normal(size=(rows, columns))))
            for name, rows in zip("qkv", (spec.queries, spec.keys, spec.keys))
        )
        self.queries, self.keys = (
            k.define(f"arith.index_cast {k.argument(n, 'i32')} : i32 to index", "index")
            for n in (spec.queries, spec.keys)
        )
        stored = self.scatter_pages(rng, keys, values) if spec.page else (keys, values)
        self.pointers = {
            name: k.pointer(kind.encode(x.T if name in spec.transposed else x), kind)
            for (name, kind), x in zip(self.stored.items(), (q, *stored))
        }
        scale = spec.factor / spec.head**0.5
        self.scale = k.argument(1 / scale if spec.scale == "divided" else scale, "f32")
        self.row = k.arith("muli", k.launch_id("get_block_idx"), spec.rows)
        self.diagonal = k.arith("addi", self.row, k.arith("subi", self.keys, self.queries))

        scores = q @ keys.T * scale
        if spec.bias:
            bias = rng.integers(-2, 3, scores.shape)
            self.pointers["bias"] = k.pointer(spec.bias.encode(bias), spec.bias)
            scores += bias
        if spec.causal:
            scores[np.tri(*scores.shape, spec.keys - spec.queries) == 0] = -np.inf
        if spec.window:
            scores[np.tri(*scores.shape, spec.keys - spec.queries - spec.window) == 1] = -np.inf
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        expected = weights / weights.sum(axis=1, keepdims=True) @ values
        self.attend(k.output(expected, element, "O", rtol=2**-7, atol=5e-3))

    def scatter_pages(self, rng, *matrices):
        page = self.spec.page
        table = rng.permutation(-(-self.spec.keys // page))
        self.table, self.pages = self.k.pointer(I32.encode(table), I32), len(table)
        places = (table[:, None] * page + np.arange(page)).ravel()
        padded = (np.pad(x, ((0, len(places) - len(x)), (0, 0))) for x in matrices)
        return [x[np.argsort(places)] for x in padded]

    def rows_of(self, pointer):
        spec = self.spec
        shape, sizes = [self.queries, self.columns], [spec.rows, spec.head]
        return self.k.window(pointer, spec.element, shape, [self.columns, 1], [self.row, 0], sizes)

    def column(self):
        return self.k.tile((self.spec.rows, 1), extra="blayout=col_major")

    def minus_infinity(self):
        return self.k.define("arith.constant 0xFF800000 : f32", "f32")

    def attend(self, output):
        k, spec, shape = self.k, self.spec, (self.spec.rows, self.spec.head)
        self.q_mat, self.q = (k.tile(shape, spec.element, space) for space in ("mat", "left"))
        k.op("tload", [self.rows_of(self.pointers["q"])], self.q_mat)
        if not spec.moves_queries:
            k.op("tmov", [self.q_mat], self.q)
        self.total, self.sums, self.maximum = k.tile(shape), self.column(), self.column()
        if not spec.first:
            k.op("texpands", [k.constant(0, "f32")], self.total)
            k.op("texpands", [k.constant(0, "f32")], self.sums)
            k.op("texpands", [self.minus_infinity()], self.maximum)
        self.loop()
        if spec.divides:
            k.op("trowexpanddiv", [self.total, self.sums], self.total)
        else:
            k.op("trowexpandmul", [self.total, k.op("trecip", [self.sums], self.sums)], self.total)
        result = k.op("tcvt", [self.total], k.tile(shape, spec.element))
        k.op("tstore", [result], self.rows_of(output))

    def loop(self):
        k, spec, end = self.k, self.spec, self.keys
        last_seen = k.arith("addi", self.diagonal, spec.rows)
        if spec.causal in ("mask", "diagonal"):
            end = k.arith("minsi", end, last_seen)
        if spec.backwards:
            steps = k.arith("ceildivsi", end, spec.step)
            with k.loop(steps) as i:
                self.trip(k.arith("muli", k.arith("subi", k.arith("subi", steps, 1), i), spec.step))
            return
        if spec.first == "peeled":
            self.trip(k.index(0), is_first=True)
        start = spec.step * (spec.first == "peeled")
        if spec.window and not start:
            unseen = k.arith("maxsi", k.arith("subi", self.diagonal, spec.window), 0)
            start = k.arith("muli", k.arith("divsi", unseen, spec.step), spec.step)
        with k.loop(end, start, spec.step) as key:
            guard = f"scf.if {k.compare('slt', key, last_seen)}"
            with k.region(guard) if spec.causal == "skip" else nullcontext():
                self.trip(key, k.compare("eq", key, 0) if spec.first == "branch" else False)

    def load(self, name, key, count):
        """K as [head, step], or V as [step, head], with its valid shape."""
        k, spec, turn = self.k, self.spec, -1 if name == "k" else 1
        length, first = (self.pages * spec.page, 0) if spec.page else (self.keys, key)
        strides = [1, length] if name in spec.transposed else [self.columns, 1]
        valid = [count, spec.head][::turn] if spec.trims_keys else None
        parts = [part[::turn] for part in ([length, self.columns], strides, [first, 0])]
        shape = [spec.step, spec.head][::turn]
        window = k.window(self.pointers[name], self.stored[name], *parts, valid or shape)
        tile = k.tile(shape, self.stored[name], "vec" if spec.cache else "mat", valid)
        if spec.page:
            self.gather(window, key, tile, axis=int(name == "k"))
        else:
            k.op("tload", [window], tile)
        if spec.cache:
            wide = k.op("tcvt", [tile], k.tile(shape, spec.element, valid=valid))
            tile = k.op("tmov", [wide], k.tile(shape, spec.element, "mat", valid))
        return tile, valid

    def gather(self, window, key, tile, axis):
        k, spec = self.k, self.spec
        place, row = (0, k.arith("divui", key, spec.page)), (1, spec.step // spec.page)
        numbers = k.window(self.table, I32, (1, self.pages), None, place, row)
        sources = [window, k.op("tload", [numbers], k.tile(row, I32))]
        k.op("mgather", sources, tile, f"axis = {axis}, run = {spec.page}")

    def multiply(self, left, loaded, valid=None):
        k, (mat, trimmed) = self.k, loaded
        shape = self.spec.rows, mat.shape[1]
        right = k.op("tmov", [mat], k.tile(mat.shape, mat.element, "right", trimmed))
        product = k.op("tmatmul", [left, right], k.tile(shape, F32, "acc", trimmed and valid))
        return k.op("tmov", [product], k.tile(shape, valid=valid))

    def mask(self, scores, diagonal, valid, test="ne", hidden=None):
        k, spec = self.k, self.spec
        seen = k.op("ttri", [diagonal], k.tile(scores.shape, valid=valid))
        mask = k.tile((spec.rows, spec.step // 8), I8)
        k.op("tcmps", [seen, k.constant(0, "f32")], mask, f"cmpMode = #pto<cmp {test}>")
        k.op("tsels", [mask, scores, hidden or self.minus_infinity()], scores)

    def add_bias(self, scores, key):
        k, element = self.k, self.spec.bias
        place = (self.queries, self.keys), (self.keys, 1), (self.row, key), scores.shape
        window = k.window(self.pointers["bias"], element, *place)
        bias = k.op("tload", [window], k.tile(scores.shape, element))
        k.op("tadd", [scores, k.op("tcvt", [bias], k.tile(scores.shape))], scores)

    def score(self, key, keys, valid):
        k, spec, shape = self.k, self.spec, (self.spec.rows, self.spec.step)
        if spec.moves_queries:
            k.op("tmov", [self.q_mat], self.q)
        scores = self.multiply(self.q, keys, valid)
        if spec.scale != "difference":
            k.op("tdivs" if spec.scale == "divided" else "tmuls", [scores, self.scale], scores)
        if spec.bias:
            self.add_bias(scores, key)
        diagonal = k.arith("subi", self.diagonal, key)
        # A row may see nothing of its first step, and needs a finite maximum all the same.
        low = k.constant(-30000, "f32")
        if spec.window:
            self.mask(scores, k.arith("subi", diagonal, spec.window), valid, "eq", low)
        hidden = low if spec.backwards else None
        if spec.causal == "diagonal":
            with k.region(f"scf.if {k.compare('slt', diagonal, spec.step - 1)}"):
                self.mask(scores, diagonal, valid, hidden=hidden)
        elif spec.causal:
            self.mask(scores, diagonal, valid, hidden=hidden)
        if spec.edge == "valid":
            return scores
        extents = [spec.rows, k.arith("subi", self.keys, key)]
        part = k.subview(scores, [0, 0], shape, valid=extents, operands=extents)
        return k.op("tfillpad", [part], k.tile(shape, extra="pad=3"))

    def exponentiate(self, difference):
        if self.spec.scale == "difference":
            self.k.op("tmuls", [difference, self.scale], difference)
        return self.k.op("texp", [difference], difference)

    def choose(self, is_first, first, later):
        """`is_first` is a bool, or a value of the kernel."""
        if isinstance(is_first, bool):
            return (first if is_first else later)()
        for header, emit in [(f"scf.if {is_first}", first), ("else", later)]:
            with self.k.region(header):
                emit()

    def trip(self, key, is_first=False):
        k, spec, shape = self.k, self.spec, (self.spec.rows, self.spec.step)
        left_over = k.arith("minsi", k.arith("subi", self.keys, key), spec.step)
        valid = (spec.rows, left_over) if spec.edge == "valid" else None
        keys, values = (self.load(name, key, left_over) for name in "kv")
        scores = self.score(key, keys, valid)
        maximum, shrink = k.op("trowmax", [scores], self.column()), self.column()
        is_early = spec.rescale == "early" and not spec.first

        def update_maximum():
            k.op("tmax", [self.maximum, maximum], maximum)
            self.exponentiate(k.op("tsub", [self.maximum, maximum], shrink))

        self.choose(is_first, lambda: None, update_maximum)
        if is_early:
            k.op("trowexpandmul", [self.total, shrink], self.total)
        weights = self.exponentiate(k.op("trowexpandsub", [scores, maximum], scores))
        rounded = k.op("tcvt", [weights], k.tile(shape, spec.element, valid=valid))
        if spec.sums_rounded:
            k.op("tcvt", [rounded], weights)
        sums = k.op("trowsum", [weights], self.column())
        factor = k.op("tmov", [rounded], k.tile(shape, spec.element, "left", valid))
        product = self.multiply(factor, values)

        def start():
            k.op("tmov", [sums], self.sums)
            k.op("tmov", [product], self.total)

        def add():
            k.op("tadd", [k.op("tmul", [self.sums, shrink], self.sums), sums], self.sums)
            if spec.rescale == "fused":
                k.op("trowexpandfma", [self.total, shrink, product], self.total)
                return
            if not is_early:
                k.op("trowexpandmul", [self.total, shrink], self.total)
            k.op("tadd", [self.total, product], self.total)

        self.choose(is_first, start, add)
        k.op("tmov", [maximum], self.maximum)
