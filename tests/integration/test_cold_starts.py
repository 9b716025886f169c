"""Most tests run msdump in a fork that has every module loaded. These show that it works without that too."""

import os
import subprocess
import sys

import pytest

from msdump._cli import _COMMANDS
from support.warm import Forkable

# These do their main work here. The others only show their help, for which they import their modules.
ARGUMENTS = {
    "ls": "capture",
    "show": "capture 0",
    "check": "capture",
    "stats": "capture",
    "report": "capture -o report.html",
    "replay": "capture 0",
    "diff": "capture capture",
    "export": "capture 0 --to npy -o arrays",
    "config": "init capture",
}


@pytest.fixture(scope="module")
def captured(shared_work):
    script = 'device = Device(); device.launch("double_in_place", floats([1, 2]), 2); ok(device.sync())'
    shared_work.capture(script, "--profile", cold=True)
    return shared_work


@pytest.mark.parametrize("command", _COMMANDS)
def test_command_imports_all_that_it_needs(captured, command):
    output = captured.msdump(command, *ARGUMENTS.get(command, "--help").split(), cold=True)
    assert command in ARGUMENTS or output.startswith(f"Usage: msdump {command}")


@pytest.mark.parametrize("kind", [list, Forkable])
def test_warm_process_has_what_a_cold_one_has(work, kind):
    work.write(
        "probe.py",
        """
        import os, sys
        os.write(int(sys.argv[1]), f"{os.getpid()} {os.getppid()} {os.getsid(0)}".encode())
        print(os.getcwd(), os.environ["WORD"], input(), len(os.listdir("/proc/self/fd")))
        print("numpy" in sys.modules, file=sys.stderr)
        sys.exit(7)
        """,
    )
    reader, writer = os.pipe()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    options = {"cwd": work.folder, "env": work.env | {"WORD": "given"}, "pass_fds": [writer], "start_new_session": True}
    with subprocess.Popen(kind([sys.executable, "-m", "probe", str(writer)]), text=True, **pipes, **options) as child:
        os.close(writer)
        stdout, stderr = child.communicate("typed\n")
    with os.fdopen(reader) as ids:
        assert ids.read() == f"{child.pid} {os.getpid()} {child.pid}"
    assert (child.returncode, stdout) == (7, f"{work.folder} given typed 5\n")
    assert stderr == f"{kind is Forkable and not os.environ.get('MSDUMP_TEST_COLD')}\n"
