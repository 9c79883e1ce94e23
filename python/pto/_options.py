"""The keywords of a launch: the flags of `pto-compile` and `pto-run`."""

import ctypes
import difflib
import operator
import os
from collections.abc import Collection, Mapping
from typing import Any

from . import _capi, _files, _tools
from ._diagnostics import Error

Options = Mapping[str, Any]

# All others are the compiler's, which lists them itself.
LAUNCH_OPTIONS = frozenset(
    "chip_model counters device dynamic_lds memory_latency no_check only_workgroup predict profile "
    "seed step_limit stream threads trace workgroup".split()
)


def split(options: Options, parameters: Collection[str] = ()) -> tuple[Options, Options]:
    """Into those of the compiler and those of the launch. None stands for the default."""
    of_compiler: dict[str, Any] = {}
    of_launch: dict[str, Any] = {}
    for name, value in options.items():
        if name not in LAUNCH_OPTIONS and name not in _tools.get_compile_options():
            known = [*parameters, *sorted(LAUNCH_OPTIONS | _tools.get_compile_options())]
            nearest = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean '{nearest[0]}'?" if nearest else "there are " + ", ".join(known)
            raise Error(f"error: '{name}' is neither a parameter nor an option; {hint}")
        if value is not None:
            (of_launch if name in LAUNCH_OPTIONS else of_compiler)[name] = value
    return of_compiler, of_launch


def _convert_integer(name: str, value: Any, bits: int, least: int = 0) -> int:
    """ctypes would drop the bits that do not fit."""
    try:
        number = operator.index(value)
    except TypeError:
        number = least - 1
    if not least <= number < 1 << bits:
        raise Error(f"error: {name} takes integers from {least} to 2^{bits} - 1, not {value!r}")
    return number


def convert_extents(name: str, value: object, least: int, omitted: int) -> tuple[int, ...]:
    parts = value if isinstance(value, (tuple, list)) else [value]
    if not 1 <= len(parts) <= 3:
        raise Error(f"error: {name} is one to three integers, not {value!r}")
    return (*(_convert_integer(name, part, 32, least) for part in parts), omitted, omitted)[:3]


def convert_path(name: str, value: object) -> str:
    if not isinstance(value, (str, os.PathLike)):
        raise Error(f"error: {name} is the path of a file, not {value!r}")
    return os.fsdecode(value)


def read_chip_model(path: object) -> bytes:
    # To the C API, no text would mean no model.
    return _files.read(convert_path("chip_model", path)) or b" "


def fill(launch: _capi.KernelLaunch, options: Options) -> None:
    """Sets the fields that an option gives directly."""
    for name, value in options.items():
        match name:
            case "seed":
                launch.seed = _convert_integer(name, value, 64)
            case "step_limit":
                launch.stepLimit = _convert_integer(name, value, 64, least=1)
            case "threads":
                launch.threads = _convert_integer(name, value, 32)
            case "dynamic_lds":
                launch.dynamicLdsBytes = _convert_integer(name, value, 32)
            case "memory_latency":
                cycles = ctypes.c_uint(_convert_integer(name, value, 32))
                launch.memoryLatency = ctypes.pointer(cycles)
            case "workgroup":
                launch.workgroup = convert_extents(name, value, least=1, omitted=1)
            case "only_workgroup":
                blocks = value if isinstance(value, (list, tuple, range, set)) else [value]
                ids = [convert_extents(name, block, least=0, omitted=0) for block in blocks]
                if not ids:
                    raise Error("error: only_workgroup names no block")
                launch.numOnlyWorkgroups = len(ids)
                launch.onlyWorkgroups = (_capi.Dim3 * len(ids))(
                    *(_capi.Dim3(*each) for each in ids)
                )
            case "no_check":
                checks = value if isinstance(value, (list, tuple, set)) else [value]
                launch.disabledChecks = _capi.string(",".join(map(str, checks)))
            case "chip_model":
                launch.chipModel = _capi.string(read_chip_model(value))
