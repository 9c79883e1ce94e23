# RUN: %python %s %source/docs/tutorial.md
# RUN: %python %s %source/docs/loops.md
# RUN: %python %s %source/docs/tools.md
# RUN: %python %s %source/docs/prediction.md
# RUN: env PTO_PRELOAD=%preload %python %s %source/docs/embedding.md
# RUN: %python %s %source/docs/emulator.md
# RUN: %python %s %source/docs/simulator.md
"""Runs the examples of a page, in order, in a new folder.

A block fenced as ```mlir title=NAME (or another language) is written to NAME, and one
fenced as ```diff title=NAME is applied to it. In a ```console block, each line that starts
with "$ " is run by the shell, and the lines up to the next must be all that it prints;
"..." stands for any text. A command must fail exactly if they hold "error:".
A block fenced as ```cpp from=PATH must be an excerpt of that file, which other tests run.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def apply_diff(path, diff):
    def side(sign):
        return "".join(line[1:] for line in diff.splitlines(True) if line[0] in (" ", sign))

    text = path.read_text()
    assert text.count(side("-")) == 1, f"this does not apply to {path}:\n{diff}"
    path.write_text(text.replace(side("-"), side("+")))


def run_session(session):
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.M)
    for command, shown in steps:
        script = f'exec 2>&1; python3() {{ "{sys.executable}" "$@"; }}; '
        script += f'mlir-opt-22() {{ env $PTO_PRELOAD mlir-opt "$@"; }}; {command}'
        result = subprocess.run(["bash", "-o", "pipefail", "-c", script], stdout=subprocess.PIPE)
        printed = result.stdout.decode()
        pattern = ".*".join(re.escape(part) for part in re.split(r"\.\.\.\n?", shown))
        assert re.fullmatch(pattern, printed, re.S), f"$ {command}\n{printed}\nis not\n{shown}"
        assert result.returncode == int("error:" in shown), f"$ {command}: {result.returncode}"
    return len(steps)


root = Path(__file__).resolve().parents[2]
page = Path(sys.argv[1]).resolve()
checked = 0
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.symlink(root / "examples", "examples")
    os.symlink(Path(shutil.which("pto-opt")).parents[1], "build")
    fence = r"^```(\w*)(?: title=(\S+))?(?: from=(\S+))?\n(.*?)^```$"
    for language, title, origin, body in re.findall(fence, page.read_text(), re.M | re.S):
        if language == "console":
            checked += run_session(body)
        elif origin:
            whole = "".join((root / origin).read_text().split())
            assert "".join(body.split()) in whole, f"{origin} does not hold:\n{body}"
            checked += 1
        elif title and language == "diff":
            apply_diff(Path(title), body)
        elif title:
            Path(title).write_text(body)
assert checked > 0, f"{page} has no example to run"
