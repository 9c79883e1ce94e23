"""A peer's compiler, in a process of its own and installed from PyPI into the cache."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from common.runner import Failure, Runner, ToolFailure, call, digest, write_whole

Job = dict[str, Any]


def install(package: str, cache: Path) -> Path:
    folder = cache / package.replace("==", "-")
    if not folder.exists():
        print(f"Installing {package} into {folder}", file=sys.stderr)
        partial = folder.with_name(f"{folder.name}.partial")
        try:
            call(sys.executable, "-m", "pip", "install", "--no-deps", "--upgrade", "--target",
                 partial, package)
        except Failure as failure:
            raise ToolFailure(f"cannot install {package}: {failure}") from failure
        partial.rename(folder)
    return folder


class Worker:
    """`script` answers each job, a line of JSON, with another, and stays warm between them."""

    def __init__(self, script: Path, package: str, cache: Path):
        self.script, self.package, self.cache = script, package, cache
        self.process: subprocess.Popen[str] | None = None

    def start(self) -> "subprocess.Popen[str]":
        environment = os.environ | dict(PYTHONPATH=str(install(self.package, self.cache)))
        log = self.cache / f"{self.package}.log"
        with log.open("w") as errors:
            process = subprocess.Popen([sys.executable, "-B", self.script], stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE, stderr=errors, env=environment,
                                       text=True)
        assert process.stdout
        if not process.stdout.readline():
            raise ToolFailure(f"{self.package} does not start:\n{log.read_text()}")
        return process

    def ask(self, job: Job) -> dict[str, Any]:
        process = self.process = self.process or self.start()
        assert process.stdin and process.stdout
        print(json.dumps(job), file=process.stdin, flush=True)
        if answer := process.stdout.readline():
            return json.loads(answer)
        self.process = None
        raise Failure(f"{self.package} crashed, with status {process.wait()}")


get_worker = functools.cache(Worker)


def compile_job(runner: Runner, script: Path, package: str, job: Job,
                sources: list[Path]) -> tuple[Path, dict[str, Any]]:
    """The code object, and what the worker said of it. `sources` are all that the job reads."""
    key = digest(package, script, script.with_name("serve.py"), job, *sources)
    stem = runner.cache / "code" / key
    code, report = stem.with_suffix(".hsaco"), stem.with_suffix(".json")
    if not report.exists():
        answer = get_worker(script, package, runner.cache).ask(job | dict(source=str(sources[0])))
        if "code" in answer:
            write_whole(code, bytes.fromhex(answer.pop("code")))
        write_whole(report, json.dumps(answer).encode())
    answer = json.loads(report.read_text())
    if "failure" in answer:
        raise Failure(f"does not compile: {answer['failure']}")
    return code, answer
