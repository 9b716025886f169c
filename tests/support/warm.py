"""Starts msdump's Python processes without paying for Python's start and for the imports each time.

Such a warm process is a real child with its own folder, environment, descriptors and exit status. Only msdump's helper
processes and commands that are marked as `Forkable` start warm. They start cold all the same if a fork could not give
them what they ask for. Set MSDUMP_TEST_COLD=1 to start every process cold.
"""

import atexit
import ctypes
import inspect
import os
import pickle
import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msdump._sim_environment import with_simulated_runtime
from support import fork_server

_TESTS = Path(__file__).parents[1]
_HELPERS = ("msdump._replay.worker", "msdump._inject.injector")
# These are most of all processes, and need few modules. They have a server of their own, as a small one forks faster.
_SMALL = ("msdump._replay.worker", "support.direct_kernel")
# The loader, the C library, Python or an import reads these once, when a process starts.
_READ_AT_START = re.compile(r"LD_|PYTHON|LC_|LANG|TZ$|MALLOC_|GLIBC_|OPENBLAS_|NPY_|\w+SAN_OPTIONS|MSDUMP_SUPERVISOR")
_SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH")
# These hide no module that the server has loaded, and the simulated runtime finds its own libraries without them.
_HARMLESS_FOLDERS = {"", str(_TESTS), str(_TESTS / "programs"), *with_simulated_runtime({}).values()}
_INHERITED_STATUS = re.compile(r"^(?:Umask|Uid|Gid|Groups|SigBlk|SigIgn|Cpus_allowed):.*", re.MULTILINE)
_PR_SET_CHILD_SUBREAPER = 36
# Frida copies its large agent at each injection, which takes a third less time with huge pages.
_TUNABLES, _HUGE_PAGES = "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"

_ColdProcess = subprocess.Popen
_START_PARAMETERS = inspect.signature(_ColdProcess._execute_child)
# With any of these, a process starts cold.
_SPECIAL_OPTIONS = ("executable", "preexec_fn", "shell", "gid", "gids", "uid")


class Forkable(list):
    """The words of a `python -m` command, in a test that is not about the start or the end of that process."""


def adopt_orphans(wanted):
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(wanted), 0, 0, 0)


def _conditions(environment):
    """What a process takes over at its start. A fork has those of the process that it copies."""
    variables = {name: value for name, value in environment.items() if _READ_AT_START.match(name)}
    for name in _SEARCH_PATHS:
        variables[name] = [each for each in variables.get(name, "").split(os.pathsep) if each not in _HARMLESS_FOLDERS]
    status = Path("/proc/thread-self/status").read_text(errors="replace")
    return variables, _INHERITED_STATUS.findall(status), Path("/proc/self/limits").read_text()


class _Server:
    """It is started when the first warm process is wanted. It loads the given modules, or else all of msdump."""

    def __init__(self, *modules):
        self._modules = modules
        self._owner = os.getpid()
        self._environment = dict(os.environ)
        self._conditions = _conditions(os.environ)
        self._lock = threading.Lock()
        self._process = None

    def can_fork(self, environment):
        # Only an ancestor of the server can adopt its orphans.
        return os.getpid() == self._owner and _conditions(environment) == self._conditions

    @contextmanager
    def forking(self, request, descriptors):
        with self._lock:
            if self._process is None:
                self._start()
            adopt_orphans(True)
            try:
                socket.send_fds(self._requests, [pickle.dumps(request)], descriptors)
                yield
            finally:
                adopt_orphans(False)

    def _start(self):
        self._requests, its_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with its_end:
            code = f"import {__name__} as warm; warm._serve({self._modules})"
            command = [sys.executable, "-c", code, fork_server.ROOM_FOR_COMMAND]
            environment = ({} if self._modules else {_TUNABLES: _HUGE_PAGES}) | self._environment
            self._process = _ColdProcess(command, cwd=_TESTS, env=environment, stdin=its_end)

    def stop(self):
        if self._process:
            # A fork of this process may still hold the socket, so closing it would not be enough.
            self._requests.shutdown(socket.SHUT_RDWR)
            self._requests.close()
            self._process.wait()


class _Myself:
    """A warm process has the imports too, so it forks its helpers itself."""

    def __init__(self):
        self._conditions = _conditions(os.environ)

    def can_fork(self, environment):
        return threading.active_count() == 1 and _conditions(environment) == self._conditions

    @contextmanager
    def forking(self, request, descriptors):
        if os.fork() == 0:
            atexit._clear()
            fork_server.become(request, *descriptors)
        yield


class _Process(_ColdProcess):
    small_source = other_source = None

    # Popen has no public way to take over a child that it has not forked.
    def _execute_child(self, *values):
        options = _START_PARAMETERS.bind(self, *values).arguments
        environment = dict(os.environ if options["env"] is None else options["env"])
        if not (_may_be_warm(options) and self.other_source.can_fork(environment)):
            return super()._execute_child(*values)
        streams = [options[name] for name in ("p2cread", "c2pwrite", "errwrite")]
        passed = {number: number if each == -1 else each for number, each in enumerate(streams)}
        passed |= {number: number for number in options["pass_fds"]}
        _, _, module, *arguments = map(os.fsdecode, options["args"])
        variables = {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}
        request = fork_server.Request(module, arguments, variables, list(passed), options["start_new_session"])
        self.pid = self._fork(request, options["cwd"] or ".", passed.values())
        self._child_created = True
        ends = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
        return self._close_pipe_fds(*(options[name] for name in ends))

    def _fork(self, request, cwd, descriptors):
        with ExitStack() as stack:
            stack.callback(os.close, folder := os.open(cwd, os.O_PATH))
            replies, its_end = map(stack.enter_context, socket.socketpair())
            source = self.small_source if request.module in _SMALL else self.other_source
            with source.forking(request, [its_end.fileno(), folder, *descriptors]):
                its_end.close()
                pid = replies.recv(32)
        assert pid, "the fork server did not start the process; try MSDUMP_TEST_COLD=1"
        return int(pid)


def _may_be_warm(options):
    words = options["args"]
    if not isinstance(words, list | tuple) or list(words[:2]) != [sys.executable, "-m"]:
        return False
    is_plain = options["close_fds"] and all(options[name] in (None, False) for name in _SPECIAL_OPTIONS)
    is_plain = is_plain and options["umask"] == options.get("process_group", -1) == -1
    return is_plain and (isinstance(words, Forkable) or words[2] in _HELPERS)


def _use(small_source, other_source):
    _Process.small_source, _Process.other_source = small_source, other_source
    subprocess.Popen = _Process


@contextmanager
def warm_starts():
    """Inside it, `subprocess` starts a process warm where it can."""
    servers = _Server(*_SMALL), _Server()
    if not os.environ.get("MSDUMP_TEST_COLD"):
        _use(*servers)
    try:
        yield
    finally:
        subprocess.Popen = _ColdProcess
        for server in servers:
            server.stop()


def _serve(modules):
    # The programs that a fork starts do not get it.
    if os.environ.get(_TUNABLES) == _HUGE_PAGES:
        del os.environ[_TUNABLES]
    fork_server.preload(modules or fork_server.all_modules())
    _use(_Myself(), _Myself())
    fork_server.serve(socket.socket(fileno=0))
    os._exit(0)
