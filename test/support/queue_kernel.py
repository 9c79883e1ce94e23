"""Builds kernels whose cube and vector sections pass tiles through queues."""

import contextlib
from dataclasses import dataclass

from formats import F16, F32
from kernel import Tile, Value, tile_type
from vector_kernel import VectorKernel


@dataclass
class Queue:
    id: int
    to_vector: bool
    depth: int
    split: int
    has_handle: bool
    # The handle in the section that is being written.
    handle: Value = None

    def attributes(self):
        return f"{{{'' if self.has_handle else f'id = {self.id}, '}split = {self.split}}}"


class QueueKernel(VectorKernel):
    """Make the queues first, and then write `with k.cube():` and `with k.vector() as subblock:`."""

    def __init__(self, takes_turns=False):
        super().__init__()
        self.queues = []
        self.takes_turns = takes_turns

    def queue(self, to_vector=True, depth=4, split=1, has_handle=False):
        self.queues.append(Queue(len(self.queues), to_vector, depth, split, has_handle))
        return self.queues[-1]

    def open(self, queue, is_vector):
        name = f'name = "q{queue.id}"'
        if queue.to_vector == is_vector:
            buffer = self.define(f"pto.reserve_buffer {{{name}}} -> i32", "i32")
        else:
            peer = "peer_func = @kernel"
            buffer = self.define(f"pto.import_reserved_buffer {{{name}, {peer}}} -> i32", "i32")
        sizes = f"dir_mask = {2 - queue.to_vector}, slot_size = 524288, slot_num = {queue.depth}"
        if queue.has_handle:
            text = f"pto.initialize_l2g2l_pipe {{{sizes}}} ({buffer} : i32) -> !pto.pipe"
            queue.handle = self.define(text, "!pto.pipe")
        else:
            op = "aiv" if is_vector else "aic"
            self.emit(f"pto.{op}_initialize_pipe {{id = {queue.id}, {sizes}}} ({buffer} : i32)")

    @contextlib.contextmanager
    def cube(self):
        with self.region("pto.section.cube"):
            for queue in self.queues:
                self.open(queue, is_vector=False)
            yield

    @contextlib.contextmanager
    def vector(self):
        with self.region("pto.section.vector"):
            for queue in self.queues:
                self.open(queue, is_vector=True)
            yield self.launch_id("get_subblock_idx")

    @contextlib.contextmanager
    def steps(self, end):
        """A loop. If the cores are to take turns, it is one that has no signed count."""
        self.count += 1
        counter = Value(f"%i{self.count}", "index")
        bounds = f"{self.index(0)} to {self.index(end)} step {self.index(1)}"
        with self.region(f"scf.for {'unsigned ' * self.takes_turns}{counter} = {bounds}"):
            yield counter

    def when(self, predicate, x, y):
        return self.region(f"scf.if {self.compare(predicate, x, y)}")

    def push(self, queue, tile):
        if queue.has_handle:
            self.emit(f"pto.tpush({tile}, {queue.handle} : {tile.type}, !pto.pipe) ")
        else:
            self.emit(f"pto.tpush_to_{'aiv' if queue.to_vector else 'aic'}({tile} : {tile.type}) ")
        self.lines[-1] += queue.attributes()

    def pop(self, queue, shape, into=None):
        space, element = ("vec", F32) if queue.to_vector else ("mat", F16)
        if queue.has_handle:
            tile = into or self.tile(shape, element, space)
            operands = f"{tile}, {queue.handle} : {tile.type}, !pto.pipe"
            self.emit(f"pto.tpop({operands}) {queue.attributes()}")
            return tile
        type = tile_type(space, shape, element)
        op = f"pto.tpop_from_{'aic' if queue.to_vector else 'aiv'}"
        value = self.define(f"{op} {queue.attributes()} -> {type}", type)
        return Tile(value.name, type, space, tuple(shape), element)

    def free(self, queue):
        if queue.has_handle:
            self.emit(f"pto.tfree({queue.handle} : !pto.pipe) {queue.attributes()}")
        else:
            self.emit(f"pto.tfree_from_{'aic' if queue.to_vector else 'aiv'} {queue.attributes()}")

    def rows(self, pointer, element, shape, first, tile):
        """The window of `tile`'s shape that starts at row `first` of a matrix."""
        return self.window(pointer, element, shape, offsets=[first, 0], sizes=tile.shape)

    def multiply(self, lhs, rhs):
        """The product of a `mat` or `left` tile and a `right` one."""
        if lhs.space == "mat":
            lhs = self.op("tmov", [lhs], self.tile(lhs.shape, lhs.element, "left"))
        return self.op("tmatmul", [lhs, rhs], self.tile((lhs.shape[0], rhs.shape[1]), F32, "acc"))
