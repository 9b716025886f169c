"""Uses an installed msdump as its user would. It needs only Python, so it runs wherever the wheel does."""

import argparse
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(find_spec("msdump").origin).parent
SCRIPT = Path(sys.executable).with_name("msdump")
MSDUMP = [SCRIPT] if SCRIPT.exists() else [sys.executable, "-m", "msdump"]
HOST_PROGRAM = Path(__file__).resolve().parents[1] / "kernels" / "launching_program.asc"
APP = ("--", sys.executable, "app.py")
WAITING_APP = "import acl, app; print('ready', flush=True); input(); app.main()"
TILING_SESSION = "kernels: {add: {tiling: {header: tiling.h}}}"


def msdump(*words, status=0, expect=(), show=False):
    print(f"$ msdump {shlex.join('python' if word == sys.executable else str(word) for word in words)}", flush=True)
    result = subprocess.run([*MSDUMP, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    absent = [text for text in expect if text not in result.stdout]
    if show or absent or result.returncode != status:
        print(result.stdout, end="", flush=True)
    assert result.returncode == status, f"The exit status is {result.returncode}, not {status}."
    assert not absent, f"The output lacks {absent}."
    return result.stdout


def build_kernel():
    """Leaves the demo's program and its kernel in the present folder."""
    shutil.copytree(PACKAGE / "_native" / "demo", ".", dirs_exist_ok=True)
    msdump("sim", "cc", "add.cpp", "-o", "add.o")


def use_compilers():
    """The wheel's libraries come from another compiler than the user's kernels and hosts."""
    for compiler in ("g++", "clang++"):
        print(f"# CXX={compiler}")
        os.environ["CXX"] = compiler
        msdump("demo", expect=["0:0  add  identical", "z: 2048 of 16384 elements differ", "add.cpp:45"])
        msdump("sim", "cc", HOST_PROGRAM, "-o", "program")
        msdump("run", "--overwrite", "-o", "host", "--", "./program", expect=["11 111 25 70 -9 42 0 "])
    del os.environ["CXX"]


def capture_and_show():
    os.environ["PATH"] = tempfile.mkdtemp()
    glibc = os.confstr("CS_GNU_LIBC_VERSION")
    print(f"# {platform.machine()}, {glibc}, Python {platform.python_version()}; the only folder on PATH is empty")
    msdump("run", "-c", "session.yaml", *APP, expect=["16384 of 16384 sums are right"], show=True)
    msdump("show", "capture", "0", expect=["add", "float16"], show=True)
    msdump("replay", "capture", "--trust", expect=["identical"], show=True)


def use_other_commands():
    msdump("ls", "capture", expect=["dumped"])
    msdump("check", "capture")
    msdump("run", "--sim", "--profile", "--stacks", "-o", "timed", *APP, expect=["addr2line"])
    msdump("show", "timed", "0", expect=["main at", "app.py"])
    msdump("stats", "timed", expect=["add"])
    msdump("run", "-c", "session.yaml", "-o", "again", *APP)
    msdump("diff", "capture", "again")
    msdump("report", "capture", "-o", "report.html")
    for kind in ("npy", "capture", "perfetto", "reproducer"):
        msdump("export", "capture", "0", "--to", kind, "-o", f"exported-{kind}")
    msdump("kernel", "add.o", expect=["add"])
    msdump("manual", "installing", expect=["compiler"])
    attach()

    statuses = {check["name"]: check["status"] for check in json.loads(msdump("doctor", "--json"))["checks"]}
    assert [statuses[name] for name in ("hooks", "sim engine", "compiler", "binutils")] == 2 * ["ok"] + 2 * ["missing"]
    Path("tiling.h").write_text("struct AddTilingData { int total, tile; };")
    Path("tiling.yaml").write_text(TILING_SESSION)
    msdump("show", "capture", "0", "-c", "tiling.yaml", status=2, expect=["C++ compiler"])
    msdump("replay", "capture", "--source", "add.cpp", status=2, expect=["C++ compiler"])


def attach():
    home = PACKAGE / "_native" / "sim"
    environment = dict(os.environ)
    for name, folder in (("LD_LIBRARY_PATH", "lib64"), ("PYTHONPATH", "python/site-packages")):
        environment[name] = os.pathsep.join(filter(None, (str(home / folder), os.environ.get(name))))
    command = [sys.executable, "-c", WAITING_APP]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as program:
        assert program.stdout.readline() == "ready\n"
        print("$ msdump attach PID -o attached", flush=True)
        words = ["attach", str(program.pid), "-o", "attached"]
        with subprocess.Popen([*MSDUMP, *words], stderr=subprocess.PIPE, text=True) as attached:
            said = ""
            while "attached to" not in said and (line := attached.stderr.readline()):
                said += line
            output = program.communicate("\n")[0]
            said += attached.communicate()[1]
    assert (attached.returncode, output) == (0, "16384 of 16384 sums are right\n"), said
    msdump("ls", "attached", expect=["dumped"])


def main():
    steps = {step.__name__: step for step in (build_kernel, use_compilers, capture_and_show, use_other_commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the steps work")
    parser.add_argument("steps", nargs="+", choices=steps)
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    os.chdir(options.folder)
    for name in options.steps:
        steps[name]()


if __name__ == "__main__":
    main()
