#!/usr/bin/env python3
"""Prints docs/ops.md from the pto dialect's ODS files. Needs LLVM 22's llvm-tblgen on PATH.

mlir-tblgen's own page lists ops alphabetically, with two tables each. This one groups them by
family, in source order, and is a third as long.
"""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

INCLUDE = Path(__file__).resolve().parents[1] / "include"
FAMILIES = {
    "ViewOps.td": "Views, allocation and structure",
    "TileOps.td": "Moving and converting tiles",
    "GlobalOps.td": "Indexed and atomic access to GM",
    "ElementwiseOps.td": "Elementwise ops and reductions",
    "PermuteOps.td": "Gathers, scatters and sorts",
    "QuantOps.td": "Quantization by plain scales",
    "MatmulOps.td": "Matrix products",
    "BlockScaleOps.td": "Block-scaled formats",
    "VectorOps.td": "DMA copies and vector ops",
    "SyncOps.td": "Synchronization",
    "PrintOps.td": "Printing",
    "CrossCoreOps.td": "Queues between cores",
}
HEADER = """\
<!-- Generated. Edit include/pto/Dialect/PTO/IR/*.td, then run
     utils/generate_op_reference.py > docs/ops.md -->

# Op reference

[The language](language.md) introduces these ops, and [the ordering rules](ordering.md) say what
their pipes mean. Every tile op may end in `wait(%event, ...)` and `-> !pto.event`. In the lists of
operands, `?` marks one that is optional and `...` any number."""

Record = dict[str, Any]


class Records:
    def __init__(self, source: Path) -> None:
        tblgen = shutil.which("llvm-tblgen-22") or shutil.which("llvm-tblgen")
        if not tblgen:
            sys.exit("llvm-tblgen is not on PATH")
        upstream = Path(tblgen).resolve().parents[1] / "include"
        command = [tblgen, "--dump-json", f"-I{INCLUDE}", f"-I{upstream}", str(source)]
        self.all = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def of_class(self, name: str) -> list[Record]:
        return sorted((self.all[key] for key in self.all["!instanceof"][name]), key=location)

    def describe(self, name: str, constraint: Record) -> str:
        """An operand, attribute or result, as in `tmp?` (tile)."""
        classes = constraint["!superclasses"]
        if "OpVariable" in classes:
            return self.describe(name, self.all[constraint["constraint"]["def"]])
        if "Optional" in classes or "Variadic" in classes:
            suffix = "?" if "Optional" in classes else "..."
            return self.describe(name + suffix, self.all[constraint["baseType"]["def"]])
        return f"`{name}{'?' if constraint.get('isOptional') else ''}` ({constraint['summary']})"

    def signature(self, op: Record) -> str:
        parts: dict[str, list[str]] = {"Operands": [], "Attributes": [], "Results": []}
        for field in ["arguments", "results"]:
            for reference, name in op[field]["args"]:
                if "PTO_MemoryOp" in op["!superclasses"] and name in ["waitedEvents", "event"]:
                    continue
                constraint = self.all[reference["def"]]
                part = "Attributes" if "Attr" in constraint["!superclasses"] else "Operands"
                part = "Results" if field == "results" else part
                parts[part].append(self.describe(name, constraint))
        return " ".join(f"**{key}:** {', '.join(items)}." for key, items in parts.items() if items)


def location(record: Record) -> tuple[str, int, str]:
    file, line = record["!locs"][0].rsplit(":", 1)
    return Path(file).name, int(line), record["!name"]


def prose(record: Record) -> str:
    return textwrap.dedent(record["description"]).strip()


def link(title: str) -> str:
    return f"[{title}](#{re.sub('[^a-z0-9_ -]', '', title.lower()).replace(' ', '-')})"


def main() -> None:
    records = Records(INCLUDE / "pto/Dialect/PTO/IR/PTOOps.td")
    ops = records.of_class("PTO_Op")
    index = ["| Family | Ops |", "|---|---|"]
    body = ["## Rules for all ops", prose(records.all["PTO_Dialect"]), "## Types"]
    for record in records.of_class("PTO_Type"):
        body += [f"### `!pto.{record['mnemonic']}`", prose(record)]

    for file, title in FAMILIES.items():
        family = [op for op in ops if location(op)[0] == file]
        names = " ".join(f"`{op['opName']}`" for op in family)
        index.append(f"| {link(title)} | {names} |")
        body.append(f"## {title}")
        for op in family:
            body += [f"### `pto.{op['opName']}`", op["summary"] + ".", prose(op)]
            body.append(records.signature(op))
    if missing := {location(op)[0] for op in ops} - set(FAMILIES):
        sys.exit(f"FAMILIES has no title for {', '.join(sorted(missing))}")
    print("\n\n".join(filter(None, [HEADER, "\n".join(index), *body])))


if __name__ == "__main__":
    main()
