"""Builds kernels of DMA copies and vector ops."""

from kernel import Kernel, Value, names, types


def lanes(element):
    return 2048 // element.bits


class VectorKernel(Kernel):
    """Orders every copy with a barrier, so that the tests can be about values."""

    next_address = 0

    def buffer(self, element, size=512):
        type = f"!pto.ptr<{element}, ub>"
        address = self.constant(self.next_address, "i64")
        self.next_address += size
        return self.define(f"pto.castptr {address} : i64 -> {type}", type)

    def copy(self, op, source, target, length, *bursts):
        numbers = [
            n if isinstance(n, Value) else self.constant(n, "i64") for n in (length, *bursts)
        ]
        clause = f" nburst({names(numbers[1:])})" if bursts else ""
        self.emit("pto.barrier <PIPE_ALL>")
        self.emit(
            f"pto.{op} {source}, {target}, {numbers[0]}{clause} : "
            f"{types([source, target, *numbers])}"
        )
        self.emit("pto.barrier <PIPE_ALL>")

    def stage(self, values, element):
        storage = element.encode(values)
        buffer = self.buffer(element, max(storage.nbytes, 512))
        self.copy("copy_gm_to_ubuf", self.pointer(storage, element), buffer, storage.nbytes)
        return buffer

    def expect_buffer(self, buffer, expected, element, what, **tolerance):
        target = self.output(expected, element, f"{what} ({element})", **tolerance)
        self.copy("copy_ubuf_to_gm", buffer, target, expected.size * element.bits // 8)

    def vlds(self, buffer, element, offset=0, dist="NORM"):
        type = f"!pto.vreg<{lanes(element)}x{element}>"
        text = (
            f'pto.vlds {buffer}[{self.index(offset)}] {{dist = "{dist}"}} : {buffer.type} -> {type}'
        )
        return self.define(text, type)

    def vsts(self, value, buffer, offset=0, mask=None, dist=None):
        masks = [mask] if mask else []
        self.emit(
            f"pto.vsts {value}, {buffer}[{self.index(offset)}]{f', {mask}' if mask else ''}"
            + (f' {{dist = "{dist}"}}' if dist else "")
            + f" : {types([value, buffer, *masks])}"
        )

    def register(self, values, element):
        return self.vlds(self.stage(values, element), element)

    def vop(self, op, inputs, result, attributes=""):
        """`result` is an element or the text of a type."""
        type = result if isinstance(result, str) else f"!pto.vreg<{lanes(result)}x{result}>"
        return self.define(
            f"pto.{op} {names(inputs)}{attributes} : {types(inputs)} -> {type}", type
        )

    def first(self, count, element):
        type = f"!pto.mask<b{element.bits}>"
        return self.vop(f"plt_b{element.bits}", [self.argument(count, "i32")], type)

    def expect_register(self, value, expected, element, what, **tolerance):
        buffer = self.buffer(element, 256)
        self.vsts(value, buffer)
        self.expect_buffer(buffer, expected, element, what, **tolerance)
