"""The worker's end of `worker.py`."""

import importlib
import json
import os
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock


def serve(compile_job: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    # Compilers print to the standard output, so answers take a copy of it.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    print("ready", file=answers, flush=True)
    for line in sys.stdin:
        start = time.process_time()
        try:
            answer = compile_job(json.loads(line))
        except Exception as error:  # A compiler refuses settings in many ways.
            answer = dict(failure=f"{type(error).__name__}: {error}")
        answer["seconds"] = time.process_time() - start
        print(json.dumps(answer), file=answers, flush=True)


def load_kernels(file: Path, unused: list[str]) -> types.ModuleType:
    """Imports a file in place, without its packages' `__init__.py` or the `unused` modules.

    Those serve the launchers that stand beside AITER's kernels, and need PyTorch and a GPU.
    """
    folders = [folder for folder in file.parents if folder.name]
    while folders and not (folders[-1] / "__init__.py").exists():
        folders.pop()
    for name in unused:
        sys.modules.setdefault(name, mock.MagicMock())
    top = folders[-1].parent
    for init in folders[-1].rglob("__init__.py"):
        name = ".".join(init.parent.relative_to(top).parts)
        package = sys.modules.setdefault(name, types.ModuleType(name))
        package.__path__ = [str(init.parent)]
    return importlib.import_module(".".join(file.with_suffix("").relative_to(top).parts))
