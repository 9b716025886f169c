"""Opens the process that runs a replay's kernel in gdb."""

import contextlib
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._replay.engines import Engine

# The simulated device writes its process id here, and then waits to be traced.
_DEBUGGEE_FILE = "debuggee"
_POLL_SECONDS = 0.02
_STDERR = 2
_SESSION = Path(__file__).with_name("gdb_session.py")
# `step` passes over functions in these files. A captured kernel may come from an msdump that is installed elsewhere.
_SKIPPED_FILES = ("sim/include/*", "sim/include/*/*", "include/c++/*/*", "include/c++/*/*/*")


def require_debugger(engine: Engine) -> None:
    if engine.name != "sim":
        raise MsdumpError("--debug runs the kernel on this CPU, so it needs --engine sim")
    if shutil.which("gdb") is None:
        raise MsdumpError("--debug needs gdb, which was not found: install it")


def debug(worker: "subprocess.Popen[bytes]", folder: Path, entry: str) -> None:
    """Returns when gdb ends, or at once if the worker ends before it has launched the kernel."""
    announcement = folder / _DEBUGGEE_FILE
    while not (announcement.exists() and announcement.read_text().endswith("\n")):
        if worker.poll() is not None:
            return
        time.sleep(_POLL_SECONDS)
    to_entry = [f"source {_SESSION}", f"python run_to_entry({entry!r})"] if _has_python() else [f"tbreak {entry}"]
    commands = ["set confirm off", *(f"skip -gfile {pattern}" for pattern in _SKIPPED_FILES), *to_entry, "continue"]
    options = ["-iex", "set print symbol-loading off", *(word for command in commands for word in ("-ex", command))]
    with _interrupts_left_to_gdb():
        # stdout may be JSON.
        subprocess.run(["gdb", "-q", "-p", announcement.read_text().strip(), *options], stdout=_STDERR, check=False)


def _has_python() -> bool:
    probe = ["gdb", "-nx", "-batch", "-ex", "python pass"]
    return subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0


@contextlib.contextmanager
def _interrupts_left_to_gdb() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, lambda _number, _frame: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
