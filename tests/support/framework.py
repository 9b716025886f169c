"""The framework-like host of examples/framework. Tests get it from the `framework` fixture."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.workspace import REPOSITORY

MODES = ("eager", "piecewise", "full")
# The kernels of one decode step, in order. All but the last are in the full graph, whose execution N is step N.
STEP = (
    "gather",
    "cast_up",
    "mat_mul",
    "add",
    "scatter",
    "attention",
    "add",
    "rms_norm",
    "mat_mul",
    "cast_down",
    "arg_max",
)
# With this, a shell finds the msdump and the python of the tests.
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Framework:
    def __init__(self, folder):
        """Builds a copy of the example in the folder."""
        self.folder = folder
        shutil.copytree(REPOSITORY / "examples" / "framework", folder, dirs_exist_ok=True)
        subprocess.run(["sh", folder / "build.sh"], env={**os.environ, "PATH": PATH}, check=True)

    def command(self, mode="eager", *, ranks=None, python=sys.executable, **options):
        """The options are those of decode.py, such as `steps=40` and `nan_at=37`. The command needs no `--sim`."""
        program = [self.folder / "ranks.py", ranks] if ranks else [self.folder / "decode.py"]
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return [str(word) for word in (python, *program, f"--mode={mode}", *flags)]

    def bare_output(self, *arguments, **options):
        return subprocess.run(self.command(*arguments, **options), capture_output=True, text=True, check=True).stdout

    def line_of(self, file, text):
        """The number of the file's only line that holds the text."""
        lines = (self.folder / file).read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if text in line)
        return number
