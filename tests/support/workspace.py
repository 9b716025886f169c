"""Runs msdump as a user would: as a command, in a folder of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import msdump
from msdump._paths import sim_home
from support.warm import Forkable

REPOSITORY = Path(__file__).parents[2]
PROGRAMS = REPOSITORY / "tests" / "programs"
KERNELS = REPOSITORY / "tests" / "kernels"
MSDUMP = (sys.executable, "-m", "msdump")


def warm_msdump(*arguments):
    """The command for `subprocess`. With MSDUMP in its place, msdump starts in a new interpreter."""
    return Forkable([*MSDUMP, *map(str, arguments)])


class Workspace:
    def __init__(self, folder, toolbox):
        self.folder = folder
        self.env = {**os.environ, "TOOLBOX": str(toolbox), "PYTHONPATH": str(PROGRAMS)}
        # Of the last msdump command.
        self.stdout = self.stderr = ""

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def msdump(self, *arguments, status=0, env=None, cold=False, **options):
        """With `cold`, the command gets a new interpreter in place of a fork that has the imports loaded."""
        command = [*MSDUMP, *map(str, arguments)] if cold else warm_msdump(*arguments)
        environment = self.env | (env or {})
        result = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, **options)
        self.stdout, self.stderr = result.stdout, result.stderr
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result.stdout

    def run(self, *command, flags=(), config=None, **options):
        if config is not None:
            flags = (*flags, "-c", self.write("session.yaml", config))
        self.msdump("run", "-o", "capture", "--overwrite", *flags, "--", *command, **options)
        return msdump.Capture(self.folder / "capture")

    def script(self, body):
        return [sys.executable, str(self.write("script.py", "from target import *\n" + textwrap.dedent(body)))]

    def capture(self, body, *flags, **options):
        """Runs a Python script that has the names of tests/programs/target.py, on the simulated runtime."""
        return self.run(*self.script(body), flags=("--sim", *flags), **options)

    def compile(self, output, *arguments, compiler="gcc"):
        command = [compiler, "-O2", f"-I{sim_home() / 'include'}", *map(str, arguments), "-o", output]
        subprocess.run(command, cwd=self.folder, check=True)
        return self.folder / output

    def kernel_source(self, name, text):
        prelude = '#include "kernel_operator.h"\nextern "C" __global__ __aicore__ void '
        return self.write(name, prelude + textwrap.dedent(text).strip())
