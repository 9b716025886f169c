"""Runs the user's program as an ordinary child, so that it cannot tell msdump from a shell."""

import errno
import math
import os
import re
import resource
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from msdump._errors import MsdumpError
from msdump._inject.processes import holds_back

CANNOT_START = 125
NOT_EXECUTABLE = 126
NOT_FOUND = 127

_RELAYED = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_SECONDS_TO_TAKE_SIGTERM = 5
_POLL_SECONDS = 0.1


class StartError(MsdumpError):
    def __init__(self, message: str, exit_status: int = CANNOT_START) -> None:
        super().__init__(message)
        self.exit_status = exit_status


def inherited_environment() -> dict[str, str]:
    """Returns the environment that msdump received, without the LC_CTYPE that Python adds in the C locale."""
    environment = dict(os.environ)
    if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
        environment.pop("LC_CTYPE", None)
    return environment


def find_program(name: str, environment: Mapping[str, str]) -> str:
    search_path = environment.get("PATH", os.defpath)
    if found := shutil.which(name, path=search_path):
        _require_interpreter(name, found)
        return found
    if "/" in name and Path(name).exists():
        fix = "it is a folder" if Path(name).is_dir() else "make it executable with chmod +x"
        raise StartError(f"cannot run {name}: {fix}", NOT_EXECUTABLE)
    hint = f". For the file in this folder, write ./{name}" if name and Path(name).is_file() else ""
    raise StartError(f"cannot run {name}: not found{hint}", NOT_FOUND)


def _require_interpreter(name: str, path: str) -> None:
    with suppress(OSError), Path(path).open("rb") as file:
        line = re.match(rb"#![ \t]*([^ \t\n]+)", file.readline(256))
        if line and not Path(interpreter := os.fsdecode(line[1])).exists():
            raise StartError(
                f"cannot run {name}: its interpreter {interpreter!r} is missing. Check its #! line, and check that "
                "the file does not have Windows line endings",
                NOT_FOUND,
            )


def run_program(
    executable: str,
    command: Sequence[str],
    environment: Mapping[str, str],
    on_start: Callable[[int], None],
    on_usr1: Callable[[], None] | None,
    on_term: Callable[[], None],
) -> int | None:
    """Returns the exit status as a shell reports it, or None if SIGTERM ends msdump and not the program.

    With `on_usr1`, that signal is not passed on.
    """
    with _relaying_signals(on_term) as relay:
        if on_usr1 and signal.getsignal(signal.SIGUSR1) != signal.SIG_IGN:
            signal.signal(signal.SIGUSR1, lambda _number, _frame: on_usr1())
        relay.attach(child := _spawn(executable, command, environment))
        on_start(child.pid)
        waiter = threading.Thread(target=child.wait, daemon=True)
        waiter.start()
        while waiter.is_alive():
            if relay.must_leave(child.pid):
                return None
            waiter.join(_POLL_SECONDS)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _spawn(executable: str, command: Sequence[str], environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    try:
        # With a folder, Popen uses fork and exec; posix_spawn would leave glibc's own signals ignored.
        return subprocess.Popen(command, executable=executable, env=environment, close_fds=False, cwd=".")
    except OSError as error:
        if error.errno == errno.ENOEXEC and not _is_binary(executable):
            return _spawn("/bin/sh", ["sh", executable, *command[1:]], environment)
        if error.errno == errno.ENOENT:
            raise StartError(f"cannot run {command[0]}: its dynamic loader is missing", NOT_FOUND) from error
        raise StartError(f"cannot run {command[0]}: {error.strerror}", NOT_EXECUTABLE) from error


def _is_binary(path: str) -> bool:
    with Path(path).open("rb") as file:
        return b"\0" in file.readline(128)


class _Relay:
    """Forwards to the program the signals that were sent only to msdump.

    A signal to the whole group, such as Ctrl-C, has already reached the program and must not arrive twice. An idle
    process in the group distinguishes the two cases, because only a signal to the group kills it.
    """

    def __init__(self, on_term: Callable[[], None]) -> None:
        self._on_term = on_term
        self._patient_until = math.inf
        self._told_again = False
        self._child: subprocess.Popen[bytes] | None = None
        self._received: list[int] = []
        self._handling = False
        self._bystander = self._start_bystander()

    def attach(self, child: "subprocess.Popen[bytes]") -> None:
        self._child = child
        while self._received:
            child.send_signal(self._received.pop(0))

    def must_leave(self, pid: int) -> bool:
        """Whether msdump should stop waiting for the program.

        A program that has received SIGTERM may need a long time to save its work, and a container would end with
        msdump.
        """
        return self._told_again or (time.monotonic() > self._patient_until and holds_back(pid, signal.SIGTERM))

    def handle(self, number: int, _frame: FrameType | None) -> None:
        if number == signal.SIGTERM:
            self._told_again = time.monotonic() > self._patient_until
            self._patient_until = min(self._patient_until, time.monotonic() + _SECONDS_TO_TAKE_SIGTERM)
            self._on_term()
        self._received.append(number)
        # Python runs a second signal's handler inside the first one's.
        if self._child is None or self._handling:
            return
        self._handling = True
        while self._received:
            fate = self.dismiss_bystander()
            self._bystander = self._start_bystander()
            if (number := self._received.pop(0)) != -fate:
                self._child.send_signal(number)
        self._handling = False

    def dismiss_bystander(self) -> int:
        self._bystander.communicate()
        return self._bystander.returncode

    @staticmethod
    def _start_bystander() -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            ["cat"],
            env={"PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
        return process


@contextmanager
def _relaying_signals(on_term: Callable[[], None]) -> Iterator[_Relay]:
    relay = _Relay(on_term)
    # A signal that is ignored, as under nohup, stays ignored for the program.
    previous = {n: signal.signal(n, relay.handle) for n in _RELAYED if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield relay
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        relay.dismiss_bystander()
