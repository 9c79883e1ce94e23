"""Files that are read within a limit, and written whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ._diagnostics import Error

_MAX_INPUT_BYTES = 64 << 20


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_INPUT_BYTES + 1)
    except (OSError, ValueError) as error:
        raise Error(f"error: cannot read '{path}': {getattr(error, 'strerror', error)}") from None
    if len(data) > _MAX_INPUT_BYTES:
        raise Error(f"error: '{path}' is larger than the limit of {_MAX_INPUT_BYTES >> 20} MiB")
    return data


@contextmanager
def replace(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the context ends without an exception."""
    # A device or a pipe is not ours to replace.
    if path.exists() and not path.is_file():
        with open(path, "wb") as file:
            yield file
        return
    path = Path(os.path.realpath(path))
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(temporary, "xb") as file:
            yield file
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
