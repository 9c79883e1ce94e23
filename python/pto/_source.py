"""MLIR text: reading it, verifying it, and inserting its synchronization."""

import abc
import os
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _capi, _files, _tools
from ._capi import library, string
from ._diagnostics import Error, warn
from ._tasks import run_native

T = TypeVar("T")


@dataclass(frozen=True)
class Text:
    data: bytes
    # What diagnostics call it.
    name: str = "<source>"

    def explain(self, diagnostics: str) -> str:
        """Words the parser's errors for the one who wrote the text."""
        return diagnostics


class HasText(abc.ABC):
    """A kernel that can stand wherever its source does."""

    @abc.abstractmethod
    def _get_text(self) -> Text:
        pass


def _is_path(text: str) -> bool:
    """No kernel can be written without a brace."""
    return "\n" not in text and bool(text) and ("{" not in text or os.path.isfile(text))


def read(source: object) -> Text:
    if isinstance(source, HasText):
        return source._get_text()
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        text = Text(_files.read(os.fsdecode(source)), os.fsdecode(source))
    elif isinstance(source, (bytes, bytearray)):
        text = Text(bytes(source))
    else:
        text = Text(str(source).encode(errors="replace"))
    if not text.data.startswith(b"ML\xefR"):
        return text
    # Damaged bytecode can crash its reader.
    try:
        return Text(_tools.run("pto-opt", ["--mlir-print-debuginfo"], text.data)[0])
    except Error as error:
        raise Error(str(error).replace("<stdin>", text.name)) from None


class Source:
    """A parsed module, which collects the diagnostics of what is done with it."""

    def __init__(self, text: Text) -> None:
        diagnostics: list[tuple[int, str]] = []
        self._diagnostics = diagnostics
        self._lock = threading.Lock()
        self._on_diagnostic = _capi.DiagnosticCallback(
            lambda severity, text, _: diagnostics.append((severity, text.read().rstrip()))
        )

        def parse() -> _capi.Handle:
            data, name = string(text.data), string(text.name)
            handle: _capi.Handle = library().mlirPTOSourceParse(
                data, name, self._on_diagnostic, None
            )
            if handle.ptr:
                weakref.finalize(self, library().mlirPTOSourceDestroy, handle).atexit = False
            return handle

        try:
            self._handle, _ = self.run(parse)
        except Error as error:
            raise Error(text.explain(str(error))) from None
        self.module: _capi.Handle = library().mlirPTOSourceGetOperation(self._handle)

    def call(self, work: Callable[..., T], *arguments: object) -> tuple[T, list[str]]:
        """Returns the result of a call of the C API, and its warnings. Raises its errors."""
        with self._lock:
            self._diagnostics.clear()
            result = work(*arguments)
            texts = [text for _, text in self._diagnostics]
            if any(severity == _capi.ERROR for severity, _ in self._diagnostics):
                raise Error("\n".join(texts))
        return result, texts

    def run(self, work: Callable[..., T], *arguments: object) -> tuple[T, list[str]]:
        """The same for work that may be long, or recurse deeply."""
        return run_native(lambda: self.call(work, *arguments))

    def print(self, with_locations: bool) -> str:
        function = library().mlirPTOSourcePrint
        (_, text), _ = self.run(_capi.call_for_text, function, self._handle, with_locations)
        return text.rstrip() + "\n"


def choose(option: str, value: object, cases: Sequence[str]) -> int:
    if not isinstance(value, str) or value not in cases:
        raise Error(f"error: {option} is one of {', '.join(cases)}, not {value!r}")
    return cases.index(value)


def convert_ordering(options: Mapping[str, Any]) -> _capi.OrderingOptions:
    assume = options.get("assume", ())
    conditions = assume if isinstance(assume, (list, tuple)) else [assume]
    return _capi.OrderingOptions(
        string(str(options.get("target") or "")),
        choose("tile_order", options.get("tile_order", "explicit"), ["explicit", "implicit"]),
        bool(options.get("strict")),
        len(conditions),
        (_capi.StringRef * len(conditions))(*(string(str(text)) for text in conditions)),
    )


def verify(
    source: object,
    *,
    target: str | None = None,
    strict: bool = False,
    tile_order: str = "explicit",
    assume: str | Sequence[str] = (),
) -> list[str]:
    """Checks the ordering of every kernel in `source`, as `pto-opt --pto-verify-sync` does.

    Returns the warnings, and raises `pto.Error` on a fault. With `strict`, a warning is one.
    """
    options = convert_ordering(
        {"target": target, "strict": strict, "tile_order": tile_order, "assume": assume}
    )
    parsed = Source(read(source))
    return parsed.run(library().mlirPTOVerifySync, parsed.module, options)[1]


def insert_sync(
    source: object, *, target: str | None = None, assume: str | Sequence[str] = ()
) -> str:
    """Returns `source` with the flags and barriers that program order needs.

    The text has locations if the source had, so that diagnostics still point into Python.
    """
    options = convert_ordering({"target": target, "assume": assume})
    text = read(source)
    parsed = Source(text)
    for warning in parsed.run(library().mlirPTOInsertSync, parsed.module, options)[1]:
        warn(warning)
    return parsed.print(with_locations=b" loc(" in text.data)
