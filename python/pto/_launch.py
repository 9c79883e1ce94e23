"""One launch of a kernel, on any device."""

import abc
import contextlib
import functools
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from . import _arrays, _capi, _files, _options
from ._arrays import Argument, Array
from ._capi import library
from ._diagnostics import Error, warn
from ._options import Options
from ._source import HasText, choose
from ._tasks import run_native

if TYPE_CHECKING:
    from ._kernel import Kernel

Extents = int | Sequence[int]
Grid = Extents | Callable[[dict[str, Any]], Extents]


class Figures(dict[str, Any]):
    """Counters or statistics, by key or as attributes. `str()` gives the tools' words for them."""

    def __init__(self, figures: Mapping[str, Any], summary: str) -> None:
        super().__init__(figures)
        self._summary = summary

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no '{name}' among {', '.join(self)}")
        return self[name]

    def __str__(self) -> str:
        return self._summary


def read_figures(function: Any, handle: _capi.Handle) -> Figures:
    figures, summary = (
        _capi.call_for_text(function, handle, format)[1] for format in (_capi.JSON, _capi.TEXT)
    )
    return Figures(json.loads(figures), summary.rstrip())


@functools.cache
def _open_device(name: str, gpu: int | None = None) -> _capi.Handle:
    """Devices stay open, so that a GPU keeps the code of kernels that are in its streams."""
    if name != "hip":
        kind = "Emulator" if name == "emu" else "Simulator"
        return cast(_capi.Handle, getattr(library(), "mlirPTODeviceCreate" + kind)())
    if gpu is None:
        device, message = _capi.call_for_text(library().mlirPTODeviceCreateHip)
    else:
        device, message = _capi.call_for_text(library().mlirPTODeviceCreateHipAt, gpu)
    if not device.ptr:
        raise Error(f"error: {message}")
    return cast(_capi.Handle, device)


def _pack(argument: Argument) -> _capi.KernelArgument:
    if argument is None:
        return _capi.KernelArgument(_capi.ARRAY)
    if isinstance(argument, Array):
        kind = _capi.ARRAY if argument.gpu is None else _capi.GPU_ARRAY
        dtype = _capi.string(argument.dtype)
        return _capi.KernelArgument(
            kind, argument.address, argument.size, dtype, argument.is_read_only
        )
    text = repr(int(argument) if isinstance(argument, bool) else argument).encode()
    return _capi.KernelArgument(_capi.NUMBER, text, len(text))


@dataclass
class Launch:
    """A kernel with all that it is to be launched with."""

    kernel: "Kernel"
    grid: tuple[int, ...]
    arguments: Sequence[Argument]
    stream: int
    options: Options

    def __post_init__(self) -> None:
        self.gpu: int | None = None
        for index, (argument, parameter) in enumerate(zip(self.arguments, self.kernel.parameters)):
            if not isinstance(argument, Array) or argument.gpu is None:
                continue
            if self.gpu not in (None, argument.gpu):
                message = f"the array is on GPU {argument.gpu}, and an earlier one on {self.gpu}"
                raise _arrays.blame(index, parameter.name, message)
            self.gpu = argument.gpu
        self.device: str = self.options.get("device", "emu" if self.gpu is None else "hip")
        choose("device", self.device, ["emu", "sim", "hip"])

    def get_chip(self) -> str:
        """That of the GPU, if it runs on one."""
        if self.device != "hip":
            return ""
        return str(library().mlirPTODeviceGetChip(_open_device("hip", self.gpu)).read())

    def compile(self) -> "Kernel":
        return self.kernel._compile_for(self.get_chip())

    def run(self) -> Figures:
        if self.options.get("predict"):
            return self.predict()
        if 0 in self.grid:
            return Figures({}, "ran no block")
        kernel = self.kernel if self.device == "sim" else self.compile()
        return self._perform(kernel, self.device, _capi.RUN)

    def predict(self) -> Figures:
        return self._perform(self.kernel._compile_for(""), "emu", _capi.PREDICT)

    def measure(self) -> Figures:
        return self._perform(self.compile(), self.device, _capi.MEASURE)

    def _perform(self, kernel: "Kernel", device: str, mode: int) -> Figures:
        if 0 in self.grid:
            raise Error("error: a grid of no blocks has no time")
        packed = (_capi.KernelArgument * len(self.arguments))(*map(_pack, self.arguments))
        launch = _capi.KernelLaunch(mode, self.grid, numArguments=len(packed), arguments=packed)
        _options.fill(launch, self.options)
        launch.stream, launch.userData = self.stream, None
        # The arrays must outlive the run, even if a second Ctrl-C ends the wait for it.
        launch.owners = self.arguments
        is_in_stream = device == "hip" and self.gpu is not None
        launch.countsTime = bool(self.options.get("counters", not is_in_stream))
        handle = _open_device(device, self.gpu if device == "hip" else None)

        pieces: dict[str, list[bytes]] = {"trace": [], "profile": [], "counters": []}
        try:
            with contextlib.ExitStack() as stack:
                files = self._open_outputs(stack, list(pieces))
                if "trace" in files:
                    launch.onTrace = _capi.collect(pieces["trace"])
                if "profile" in files:
                    launch.onProfile = _capi.collect(pieces["profile"])
                figures = self._call(kernel, handle, launch, is_in_stream)
                for name, file in files.items():
                    if name == "counters":
                        pieces[name].append(json.dumps(figures, indent=2).encode() + b"\n")
                    file.writelines(pieces[name])
        except OSError as error:
            raise Error(f"error: cannot write an output of the launch: {error}") from None
        return figures

    def _open_outputs(self, stack: contextlib.ExitStack, names: list[str]) -> dict[str, BinaryIO]:
        """Before the run, so that a long one is not lost to a slip in a path."""
        files = {}
        for name in names:
            value = self.options.get(name)
            if value is None or (name == "counters" and isinstance(value, bool)):
                continue
            path = _options.convert_path(name, value)
            try:
                files[name] = stack.enter_context(_files.replace(Path(path)))
            except OSError as error:
                raise Error(f"error: cannot write '{path}': {error.strerror}") from None
        return files

    def _call(
        self, kernel: "Kernel", device: _capi.Handle, launch: _capi.KernelLaunch, is_in_stream: bool
    ) -> Figures:
        def work() -> tuple[Figures, list[str]]:
            function = library().mlirPTOKernelLaunch
            report, warnings = kernel._source.call(function, kernel._handle, device, launch)
            try:
                return read_figures(library().mlirPTOReportPrint, report), warnings
            finally:
                library().mlirPTOReportDestroy(report)

        printed: list[bytes] = []
        if is_in_stream:
            figures, warnings = work()
        else:
            stop_requests: list[None] = []
            launch.onProgress, launch.userData = _capi.go_on, stop_requests
            if self.device == "sim":
                launch.onPrint = _capi.collect(printed)
            try:
                figures, warnings = run_native(work, lambda: stop_requests.append(None))
            finally:
                if printed:
                    sys.stdout.write(b"".join(printed).decode(errors="replace"))
        for warning in warnings:
            warn(warning)
        return figures


def resolve_grid(grid: Grid, named: Mapping[str, Any]) -> tuple[int, ...]:
    extents = grid(dict(named)) if callable(grid) else grid
    return _options.convert_extents("the grid", extents, least=0, omitted=1)


class Launchable(HasText):
    """What `kernel[grid](...)` works on."""

    # Of the parameters, in order.
    _names: Sequence[str]
    # Those of them that are fixed when the kernel is compiled.
    _constants: frozenset[str] = frozenset()

    @abc.abstractmethod
    def _prepare(self, grid: Grid, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Launch:
        pass

    def __getitem__(self, grid: Grid) -> Callable[..., Figures]:
        """`kernel[grid](*arguments, **options)` launches, and returns the counters.

        `grid` is the number of blocks, or a function that gets the arguments by name.
        """
        return lambda *args, **kwargs: self._prepare(grid, args, kwargs).run()

    def predict(self, grid: Grid, /, *args: Any, **kwargs: Any) -> Figures:
        """The launch's predicted time on a whole GPU. No array is changed."""
        return self._prepare(grid, args, kwargs).predict()
