#!/usr/bin/env python3
"""Prints docs/passes.md from the ODS files. Needs LLVM 22's llvm-tblgen on PATH."""

from generate_op_reference import INCLUDE, Record, Records, prose

GROUPS = {
    "pto/Dialect/PTO/Transforms/Passes.td": "Synchronization",
    "pto/Conversion/Passes.td": "Conversions",
    "pto/Dialect/PTOGPU/Transforms/Passes.td": "Passes on ptogpu",
}
HEADER = """\
<!-- Generated. Edit the .td files under include/pto, then run utils/generate-docs -->

# Pass reference

`pto-opt` runs a pass by its name, with options as in `--pto-verify-sync="target=a5 strict"`.
`--pto-lower-to-amdgpu` is the whole lowering, and takes `chip`, `waves`, `mfma`, `epilogue` and
`remarks` as [`pto-compile`](tools.md) does. `--dump-pass-pipeline` lists its steps, and
`--mlir-print-ir-after-all` shows what each does. They work on [the ptogpu
dialect](#the-ptogpu-dialect)."""


def describe_options(records: Records, definition: Record) -> str:
    rows = []
    for reference in definition["options"]:
        option = records.all[reference["def"]]
        # A default that is not a literal is a C++ expression.
        default = option["defaultValue"].strip('"')
        default = "" if "(" in default else default.rsplit("::", 1)[-1].lower()
        suffix = f" (default: `{default}`)" if default else ""
        rows.append(f"- `{option['argument']}`: {option['description']}{suffix}")
    return "\n".join(rows)


def describe_passes() -> list[str]:
    parts = []
    for file, title in GROUPS.items():
        records = Records(INCLUDE / file)
        parts.append(f"## {title}")
        for definition in records.of_class("PassBase"):
            parts += [f"### `{definition['argument']}`", definition["summary"] + "."]
            parts += [prose(definition), describe_options(records, definition)]
    return parts


def describe_ptogpu() -> list[str]:
    records = Records(INCLUDE / "pto/Dialect/PTOGPU/IR/PTOGPUOps.td")
    parts = ["## The ptogpu dialect", prose(records.all["PTOGPU_Dialect"])]
    for kind, sigil, key in [
        ("AttrDef", "#", "mnemonic"),
        ("PTOGPU_Type", "!", "mnemonic"),
        ("PTOGPU_Op", "", "opName"),
    ]:
        for record in records.of_class(kind):
            summary = record["summary"]
            parts += [f"### `{sigil}ptogpu.{record[key]}`", f"{summary[0].upper()}{summary[1:]}."]
            parts.append(prose(record))
    return parts


if __name__ == "__main__":
    print("\n\n".join(filter(None, [HEADER, *describe_passes(), *describe_ptogpu()])))
