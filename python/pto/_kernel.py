"""A kernel that is given as MLIR."""

import functools
import sys
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _arrays, _capi, _options, _source, _tools
from ._capi import library, string
from ._diagnostics import warn
from ._launch import Figures, Grid, Launch, Launchable, read_figures, resolve_grid
from ._options import Options
from ._source import Source, Text


@dataclass(frozen=True)
class Parameter:
    name: str
    # As MLIR prints it.
    type: str
    is_pointer: bool
    # Whether the kernel may write through the pointer.
    is_written: bool


class Kernel(Launchable):
    """One kernel of a source, with the compiler's options. `pto.compile` makes it."""

    def __init__(self, text: Text, options: Options) -> None:
        self._text = text
        self._options, self._launch_options = _options.split(options)
        self._source = Source(text)
        self._variants: dict[tuple[str, ...], Kernel] = {}
        self._hsaco: bytes | None = None

        converted = _capi.CompileOptions(
            _source.choose("sync", self._options.get("sync", "auto"), ["auto", "manual", "ignore"]),
            _source.convert_ordering(self._options),
            kernel=string(str(self._options.get("kernel", ""))),
        )
        create = library().mlirPTOKernelCreate
        self._handle: _capi.Handle = self._source.run(create, self._source.module, converted)[0]
        weakref.finalize(self, library().mlirPTOKernelDestroy, self._handle).atexit = False

        self.name: str = library().mlirPTOKernelGetName(self._handle).read()
        count = library().mlirPTOKernelGetNumParameters(self._handle)
        found = (library().mlirPTOKernelGetParameter(self._handle, i) for i in range(count))
        self.parameters = tuple(
            Parameter(each.name.read(), each.type.read(), each.isPointer, each.isWritten)
            for each in found
        )
        self._names = [parameter.name for parameter in self.parameters]

    def __repr__(self) -> str:
        parameters = ", ".join(f"{each.name}: {each.type}" for each in self.parameters)
        return f"<pto.Kernel {self.name}({parameters})>"

    def mlir(self) -> str:
        """The source, with its locations."""
        return self._source.print(with_locations=True)

    @property
    def hsaco(self) -> bytes:
        """The code object."""
        if self._hsaco is None:
            code, diagnostics = self._emit("hsaco")
            self._source.call(library().mlirPTOKernelSetCodeObject, self._handle, string(code))
            if diagnostics and self._options.get("remarks"):
                print(diagnostics, file=sys.stderr)
            elif diagnostics:
                warn(diagnostics)
            self._hsaco = code
            if self._options.get("stats"):
                print(self.stats)
        return self._hsaco

    @functools.cached_property
    def asm(self) -> str:
        """The assembly."""
        return self._emit("asm")[0].decode(errors="replace")

    @functools.cached_property
    def stats(self) -> Figures:
        """Registers, spills, LDS, occupancy and stores, as `pto-compile --stats` has them."""
        self._compile_for("")
        function = library().mlirPTOKernelPrintStatistics
        return self._source.call(read_figures, function, self._handle)[0]

    def _get_text(self) -> Text:
        return self._text

    def _emit(self, format: str) -> tuple[bytes, str]:
        options = {**self._options, "emit": format, "input_name": self._text.name, "stats": False}
        flags = [*_tools.make_flags(options), "-", "-o", "-"]
        return _tools.run_cached("pto-compile", flags, self._text.data)

    def _vary(self, options: Options) -> "Kernel":
        """The same kernel, with more options for the compiler."""
        if not options:
            return self
        key = tuple(_tools.make_flags(options))
        if key not in self._variants:
            self._variants[key] = Kernel(self._text, {**self._options, **options})
        return self._variants[key]

    def _compile_for(self, chip: str) -> "Kernel":
        """A kernel that has its code. `chip` is a GPU's, and counts unless one was named."""
        if chip and "chip" not in self._options and not (self._hsaco and self.stats.chip == chip):
            return self._vary({"chip": chip})._compile_for(chip)
        self.hsaco
        return self

    def _prepare(self, grid: Grid, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Launch:
        values, keywords = list(args), dict(kwargs)
        for index, name in enumerate(self._names):
            if index == len(values) and name in keywords:
                values.append(keywords.pop(name))
        for name in keywords.keys() & self._names:
            if name not in _options.LAUNCH_OPTIONS | _tools.get_compile_options():
                index = self._names.index(name)
                if index < len(values):
                    raise _arrays.blame(index, name, "it is given twice")
                raise _arrays.blame(len(values), self._names[len(values)], "it is missing")

        of_compiler, of_launch = _options.split(keywords, self._names)
        options = {**self._launch_options, **of_launch}
        stream = _arrays.find_stream(options.get("stream"), values)
        names = [*self._names, *[""] * len(values)]
        arguments = [_arrays.convert(value, stream, i, names[i]) for i, value in enumerate(values)]
        named = {**self._options, **keywords, **dict(zip(self._names, values))}
        return Launch(
            self._vary(of_compiler), resolve_grid(grid, named), arguments, stream, options
        )


def compile(source: object, /, **options: Any) -> Kernel:
    """Verifies and compiles a kernel, or finds it in the cache.

    `source` is MLIR text, a path, or anything whose `str()` is MLIR. The options are the flags of
    `pto-compile`, such as `chip="gfx942"` and `waves=8`. Those of `pto-run` are defaults for the
    kernel's launches; with `device="sim"` it is only parsed, as the simulator needs no code.
    """
    kernel = Kernel(_source.read(source), options)
    if options.get("device") != "sim":
        kernel._compile_for("")
    return kernel
