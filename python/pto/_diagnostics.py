"""How the package tells of faults."""

import os
import sys
import warnings
from types import FrameType

_PACKAGE = os.path.dirname(__file__)
_FOLDERS = _PACKAGE, os.path.join(_PACKAGE, "_language"), os.path.dirname(warnings.__file__)


class Error(Exception):
    """A fault in a kernel or its launch. Its text is the diagnostic as the tools print it."""

    __module__ = "pto"


class KernelWarning(UserWarning):
    """A warning or a remark from the compiler or a device."""

    __module__ = "pto"


def is_ours(frame: FrameType) -> bool:
    """Whether `frame` runs the package or what it uses of Python's library, not the user's code."""
    folder = os.path.dirname(frame.f_code.co_filename)
    return folder in _FOLDERS or frame.f_globals.get("__name__") == "pto.ops"


def warn(text: str) -> None:
    """Warns at the line that called into the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and is_ours(frame):
        level, frame = level + 1, frame.f_back
    warnings.warn(text.rstrip(), KernelWarning, stacklevel=level)
