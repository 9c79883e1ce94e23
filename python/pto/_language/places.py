"""Where in the user's Python an op or an error comes from."""

import itertools
import linecache
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import FrameType, TracebackType

from .._diagnostics import is_ours

# The globals of a function that is being interpreted hold this key.
SCOPE_MARK = "__pto__"

_MAX_CALLS_SHOWN = 10


def quote(text: str) -> str:
    """As a string of MLIR."""
    data = text.encode(errors="surrogateescape")
    return '"%s"' % "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in data
    )


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    # From 1.
    column: int

    def __str__(self) -> str:
        return f"{quote(self.file)}:{self.line}:{self.column}"


def _select(stack: Sequence[tuple[FrameType, int, int]]) -> list[Place]:
    """The user's calls among frames, each with its instruction and line. Innermost come first."""
    places, scope = [], None
    for frame, instruction, line in stack:
        # An interpreted function has a frame for each statement around the current one.
        if is_ours(frame) or (frame.f_globals is scope and SCOPE_MARK in frame.f_globals):
            continue
        scope, column = frame.f_globals, 0
        if sys.version_info >= (3, 11):
            positions = itertools.islice(frame.f_code.co_positions(), instruction // 2, None)
            column = next(positions)[2] or 0
        places.append(Place(frame.f_code.co_filename, line, column + 1))
    return places


def find_callers(outermost: FrameType | None) -> list[Place]:
    """Those of the running code, below `outermost`."""
    stack = []
    frame: FrameType | None = sys._getframe()
    while frame and frame is not outermost:
        stack.append((frame, frame.f_lasti, frame.f_lineno))
        frame = frame.f_back
    return _select(stack)


def find_raisers(step: TracebackType | None) -> list[Place]:
    stack = []
    while step:
        stack.append((step.tb_frame, step.tb_lasti, step.tb_lineno))
        step = step.tb_next
    return _select(stack[::-1])


def spell_location(places: Sequence[Place]) -> str:
    """As MLIR has a place and its callers."""
    location = str(places[:_MAX_CALLS_SHOWN][-1])
    for callee in reversed(places[:_MAX_CALLS_SHOWN][:-1]):
        location = f"callsite({callee} at {location})"
    return f"loc({location})"


def spell_error(places: Sequence[Place], message: str) -> str:
    """As the tools word an error."""
    lines = []
    for number, place in enumerate(places[:_MAX_CALLS_SHOWN]):
        text = "note: called from" if number else f"error: {message}"
        lines.append(f"{place.file}:{place.line}:{place.column}: {text}")
        if source := linecache.getline(place.file, place.line).rstrip():
            lines += [source, " " * (place.column - 1) + "^"]
    return "\n".join(lines)
