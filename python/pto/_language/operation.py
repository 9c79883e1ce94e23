"""What the generated functions of `pto.ops` build their ops with.

Operands are not checked here, which is the verifier's work. Python's numbers get a type, and so do
the results that follow from the operands.
"""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .._diagnostics import Error
from . import scalars
from .handles import Event, Shaped, make_pattern
from .ir import Block, Value, get_builder
from .places import quote
from .scalars import DTYPES, DType, Scalar, convert, get_constant


class Operation:
    def __init__(self, name: str, has_segments: bool) -> None:
        self._name = name
        self._has_segments = has_segments
        # For each operand of ODS: its name, its constraint and what was given.
        self._groups: list[tuple[str, str, list[Any]]] = []
        self._properties: dict[str, str] = {}
        self._dictionary: dict[str, str] = {}

    def operand(self, name: str, constraint: str, value: object) -> None:
        self._groups.append((name, constraint, [value]))

    def optional(self, name: str, constraint: str, value: object) -> None:
        self._groups.append((name, constraint, [] if value is None else [value]))

    def variadic(self, name: str, constraint: str, values: Any) -> None:
        self._groups.append(
            (name, constraint, [values] if isinstance(values, Value) else [*values])
        )

    def attribute(self, name: str, constraint: str, value: Any) -> None:
        if value is None or (constraint == "UnitAttr" and not value):
            return
        if constraint == "UnitAttr":
            text = "unit"
        elif constraint == "BoolAttr":
            text = "true" if value else "false"
        elif width := re.fullmatch(r"I(\d+)Attr", constraint):
            text = f"{operator.index(value)} : i{width[1]}"
        elif constraint == "StrAttr":
            text = quote(value)
        elif constraint == "StrArrayAttr":
            text = f"[{', '.join(map(quote, value))}]"
        elif "SymbolRef" in constraint:
            text = "@" + quote(value)
        else:
            text = value
        self._properties[name] = text

    def add_to_dictionary(self, attributes: Mapping[str, int | str]) -> None:
        """Attributes that ODS does not list."""
        for name, value in attributes.items():
            if isinstance(value, (str, bool)):
                text = quote(value) if isinstance(value, str) else str(value).lower()
            else:
                text = str(operator.index(value))
            self._dictionary[quote(name)] = text

    def enum(self, name: str, mnemonic: str, cases: Sequence[str], value: object) -> None:
        """A case may be in either letter case, and without the mnemonic, as in `PIPE_V`."""
        if value is None:
            return
        spellings = str(value).lower(), f"{mnemonic}_{value}".lower()
        case = next((case for case in cases if case.lower() in spellings), None)
        if case is None:
            raise Error(f"'{self._name}' takes one of {', '.join(cases)} here, not {value!r}")
        self._properties[name] = f"#pto.{mnemonic}<{case}>"

    def event_id(self, value: Any) -> None:
        if (number := get_constant(value)) is not None and number >= 0:
            value = f"EVENT_ID{number}"
        if not isinstance(value, str):
            return self.operand("event_id", "Index", value)
        if not (value.isascii() and value.isidentifier()):
            raise Error(f"an event id is a number or a name, not {value!r}")
        self._properties["eventId"] = f"#pto.event<{value}>"

    def _find_operand(self, prefix: str = "") -> Shaped | None:
        values = (value for _, _, group in self._groups for value in group)
        return next(
            (v for v in values if isinstance(v, Shaped) and v.type.startswith(prefix)), None
        )

    def _choose_type(self, name: str, constraint: str, value: scalars.Number) -> DType:
        given = scalars.get_type(value)
        fixed = DTYPES.get(constraint.lower())
        if (fixed or constraint == "Integer") and given.is_float:
            raise Error(f"'{name}' of '{self._name}' takes an integer, not {value!r}")
        data = self._find_operand()
        if fixed or constraint == "Integer" or data is None:
            return fixed or given
        # What is stored has the element type. What is computed with is converted by the op.
        if name == "value":
            return data.dtype
        if data.dtype.is_float:
            return given if given.is_float else scalars.f32
        return given if isinstance(value, Scalar) or given.is_float else data.dtype

    def _convert_operands(self) -> list[Value]:
        operands: list[Value] = []
        for name, constraint, values in self._groups:
            for value in values:
                if scalars.is_number(value):
                    value = convert(value, self._choose_type(name, constraint, value))
                elif not isinstance(value, Value):
                    raise Error(f"'{name}' of '{self._name}' cannot be {value!r}")
                operands.append(value)
        if self._has_segments:
            sizes = ", ".join(str(len(values)) for _, _, values in self._groups)
            self._properties["operandSegmentSizes"] = f"array<i32: {sizes}>"
        return operands

    def _infer(self, constraint: str) -> str:
        """The type of a result."""
        if constraint in ("Event", "I64"):
            return "!pto.event" if constraint == "Event" else "i64"
        if constraint == "Mask":
            lane_bits = re.search(r"_(b\d+)$", self._name)
            return f"!pto.mask<{lane_bits[1]}>" if lane_bits else "!pto.mask"
        source = self._groups[0][2][0] if self._groups and self._groups[0][2] else None
        if constraint == "Tile" and isinstance(source, Value):
            if slot := re.fullmatch(r"!pto.multi_tile_buf<(.*), count=\d+>", source.type):
                return slot[1]
        if isinstance(source, Shaped):
            element = source.dtype.element
            match constraint:
                case "Scalar":
                    return element
                case "Ptr":
                    return source.type
                case "UbPtr":
                    return f"!pto.ptr<{element}, ub>"
                case "VReg":
                    return f"!pto.vreg<{256 * 8 // source.dtype.bits}x{element}>"
                case "TensorView":
                    return f"!pto.tensor_view<{'?x' * len(self._groups[1][2])}{element}>"
                case "PartitionView":
                    sizes = map(get_constant, self._groups[2][2])
                    shape = "".join("?x" if size is None else f"{size}x" for size in sizes)
                    return f"!pto.partition_tensor_view<{shape}{element}>"
        raise Error(f"the type of the result of '{self._name}' does not follow; give result_type")

    def build(
        self, results: Sequence[tuple[str, bool]], result_type: str | Sequence[str] | None = None
    ) -> Any:
        """`results` has the constraint of each result of ODS, and whether it is optional."""
        operands = self._convert_operands()
        if result_type is None:
            types = [self._infer(constraint) for constraint, optional in results if not optional]
        else:
            types = [result_type] if isinstance(result_type, str) else list(result_type)
        patterns = [make_pattern(each) for each in types]
        has_event = ("Event", True) in results
        values = get_builder().emit(
            self._name,
            operands,
            patterns + [Event._of_type("!pto.event")] * has_event,
            self._properties,
            dictionary=self._dictionary,
            has_spare_result=has_event,
        )
        if has_event and patterns:
            setattr(values[0], "event", values.pop())
        return None if not values else values[0] if len(values) == 1 else tuple(values)

    @contextmanager
    def build_scope(self) -> Iterator[None]:
        builder, body = get_builder(), Block()
        builder.emit(self._name, self._convert_operands(), (), self._properties, [body])
        with builder.enter(body):
            yield
            builder.emit("pto.yield")
