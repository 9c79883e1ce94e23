#!/usr/bin/env python3
"""Writes the Python package's `pto.ops`, with a function for each op in the dialect's ODS files.

Usage: generate_python_ops.py FILE. Needs LLVM 22's llvm-tblgen on PATH.
"""

import keyword
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from generate_op_reference import INCLUDE, Record, Records, location, prose

HEADER = '''\
"""The ops of the pto dialect, for use in a `@pto.kernel`. Generated from ODS."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from ._language.handles import Event, Ring, Tile, View, Window
from ._language.handles import ptr as Pointer
from ._language.ir import Value
from ._language.operation import Operation
from ._language.scalars import Number, Scalar
'''

# By the name of a constraint. Any other is a `Value`, or the text of an attribute.
NUMBERS = ["I1", "I32", "I64", "Index", "Integer", "Scalar"]
CLASSES = {
    "Event": "Event",
    "MultiTile": "Ring",
    "PartitionView": "Window",
    "TensorView": "View",
    "Tile": "Tile",
    **dict.fromkeys(["Ptr", "GmPtr", "UbPtr"], "Pointer[Any]"),
}
ATTRIBUTES = {"BoolAttr": "bool", "UnitAttr": "bool", "I32Attr": "int", "I64Attr": "int"}


@dataclass
class Field:
    """An operand, an attribute or a result."""

    name: str
    record: Record
    is_optional: bool = False
    is_variadic: bool = False

    @property
    def constraint(self) -> str:
        name = "Any" if self.record["!anonymous"] else self.record["!name"]
        return str(name).removeprefix("PTO_")

    @property
    def is_attribute(self) -> bool:
        return "Attr" in self.record["!superclasses"]

    @property
    def parameter(self) -> str:
        if self.constraint == "Event":
            return "wait"
        name = re.sub("[A-Z]", lambda upper: "_" + upper[0].lower(), self.name)
        return name + "_" * keyword.iskeyword(name)

    @property
    def annotation(self) -> str:
        if self.is_attribute:
            return ATTRIBUTES.get(self.constraint, "str")
        if self.constraint in NUMBERS:
            return "Number"
        return CLASSES.get(self.constraint, "Value | Number")


def get_fields(records: Records, dag: Record) -> list[Field]:
    fields = []
    for reference, name in dag["args"]:
        field = Field(name, records.all[reference["def"]])
        while True:
            classes = field.record["!superclasses"]
            field.is_variadic |= "Variadic" in classes
            field.is_optional |= "Optional" in classes or bool(
                field.record.get("isOptional") or field.record.get("defaultValue")
            )
            links = ["constraint"] if "OpVariable" in classes else ["baseType", "baseAttr"]
            inner = [field.record[link] for link in links if field.record.get(link)]
            if not inner or not field.record["!anonymous"]:
                break
            field.record = records.all[inner[0]["def"]]
        fields.append(field)
    return fields


def write_parameters(fields: list[Field]) -> tuple[list[str], list[str]]:
    """Those that may be positional, and those that may not."""
    required: list[str] = []
    optional: list[str] = []
    keywords: list[str] = []
    for index, field in enumerate(fields):
        name, annotation = field.parameter, field.annotation
        if field.constraint == "Event":
            keywords.append("wait: Event | Sequence[Event] = ()")
        elif field.is_variadic and len(fields) == 1:
            required.append(f"*{name}: {annotation}")
        elif field.is_variadic:
            required.append(f"{name}: Sequence[{annotation}]")
        elif not field.is_optional:
            required.append(f"{name}: {annotation}")
        else:
            # By position, a `tmp` before `dst` would be taken for it.
            later = [f for f in fields[index:] if not f.is_optional and f.constraint != "Event"]
            (keywords if later else optional).append(f"{name}: {annotation} | None = None")
    return required + optional, keywords


def write_statement(records: Records, field: Field) -> str:
    if not field.is_attribute:
        method = "variadic" if field.is_variadic else "optional" if field.is_optional else "operand"
        return f'_op.{method}("{field.parameter}", "{field.constraint}", {field.parameter})'
    if "EnumAttr" not in field.record["!superclasses"]:
        return f'_op.attribute("{field.name}", "{field.constraint}", {field.parameter})'
    enumerants = records.all[field.record["enum"]["def"]]["enumerants"]
    cases = [records.all[case["def"]]["str"] for case in enumerants]
    return f'_op.enum("{field.name}", "{field.record["mnemonic"]}", {cases}, {field.parameter})'


def write_function(records: Records, op: Record) -> str:
    fields, results = get_fields(records, op["arguments"]), get_fields(records, op["results"])
    traits = [trait["def"] for trait in op["traits"]]
    body = [f'_op = Operation("pto.{op["opName"]}", {"AttrSizedOperandSegments" in traits})']
    # One parameter stands for a flag's two kinds of id.
    is_flag = "PTO_FlagOp" in op["!superclasses"]
    fields = fields[:-2] if is_flag else fields
    # The ops of queues keep their attributes in the dictionary, and need no names for operands.
    is_of_queue = location(op)[0] == "CrossCoreOps.td"
    if is_of_queue and fields[-1:] and fields[-1].constraint == "StrArrayAttr":
        names = f'[""] * len({fields[0].parameter})'
        body.append(f'_op.attribute("{fields.pop().name}", "StrArrayAttr", {names})')
    parameters, keywords = write_parameters(fields)
    body += [write_statement(records, field) for field in fields]
    if is_flag:
        parameters.append("event_id: Number | str = 0")
        body.append("_op.event_id(event_id)")
    if is_of_queue:
        body.append("_op.add_to_dictionary(attributes)")

    required = [field for field in results if not field.is_optional]
    arguments = str([(field.constraint, field.is_optional) for field in results])
    if any(field.constraint not in ["Event", "I64"] for field in results):
        keywords.append("result_type: str | Sequence[str] | None = None")
        arguments += ", result_type"
    returned = "None" if not results else "Any"
    if len(required or results) == 1 and all(f.constraint == "Event" for f in results[1:]):
        constraint = results[0].constraint
        returned = "Scalar" if constraint in NUMBERS else CLASSES.get(constraint, "Any")

    if op["regions"]["args"]:
        returned = "AbstractContextManager[None]"
        body.append("return _op.build_scope()")
    elif results:
        body += [f"_result: {returned} = _op.build({arguments})", "return _result"]
    else:
        body.append("_op.build([])")
    if keywords:
        parameters += ["*"] * (not any(p.startswith("*") for p in parameters)) + keywords
    parameters += ["**attributes: int | str"] * is_of_queue

    text = f"{op['summary']}.\n\n{prose(op)}".replace("\\", "\\\\").replace('"""', "'''")
    lines = textwrap.indent("\n".join([f'"""{text.strip()}\n"""', *body]), "    ")
    return f"def {get_name(op)}({', '.join(parameters)}) -> {returned}:\n{lines}\n"


def get_name(op: Record) -> str:
    return str(op["opName"]).replace(".", "_")


def main() -> None:
    records = Records(INCLUDE / "pto/Dialect/PTO/IR/PTOOps.td")
    ops = [
        op
        for op in records.of_class("PTO_Op")
        if all(trait["def"] != "Terminator" for trait in op["traits"])
    ]
    names = "".join(f'    "{get_name(op)}",\n' for op in ops)
    parts = [f"{HEADER}\n__all__ = [\n{names}]\n", *(write_function(records, op) for op in ops)]
    Path(sys.argv[1]).write_text("\n\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
