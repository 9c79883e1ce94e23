"""Results that are kept on disk, under a hash of all that they depend on.

An entry appears by a rename and starts with its checksum. So processes need no lock, and one that
is damaged is only made again.
"""

import functools
import hashlib
import os
from pathlib import Path

from . import _files
from ._capi import get_native_folder
from ._diagnostics import warn

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _get_folder() -> Path:
    if folder := os.environ.get("PTO_CACHE_DIR"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pto"


@functools.cache
def _get_build_id() -> bytes:
    return (get_native_folder() / "build-id").read_bytes()


def make_key(*parts: str | bytes) -> str:
    return hashlib.sha256(ascii((_get_build_id(), parts)).encode()).hexdigest()


def _sum_up(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).digest()


def load(key: str) -> bytes | None:
    try:
        entry = (_get_folder() / key).read_bytes()
    except (OSError, RuntimeError):
        return None
    checksum, data = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    return data if checksum == _sum_up(key, data) else None


def store(key: str, data: bytes) -> None:
    try:
        folder = _get_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _files.replace(folder / key) as file:
            file.write(_sum_up(key, data) + data)
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        warn(f"compiled kernels are not cached: {cause}; set PTO_CACHE_DIR to a writable folder")
