"""A process that has imported msdump once, and forks a copy of itself in place of each `python -m MODULE`.

support/warm.py starts it, and decides which commands may be run this way.
"""

import atexit
import ctypes
import fcntl
import gc
import importlib
import os
import pickle
import pkgutil
import runpy
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MAX_REQUEST_BYTES = 128 << 10
MAX_DESCRIPTORS = 64
# The server's last argument. Each fork writes its own command line over it.
ROOM_FOR_COMMAND = " " * 2048
# Frida starts threads, which a fork would lose. The others are large, and few commands need them.
_NOT_PRELOADED = {"frida", "dask", "distributed", "hypothesis", "pytest", "torch"}
# Frida imports the first. msdump imports the others only when it needs them.
_ALSO_PRELOADED = ("asyncio", "numpy", "ml_dtypes", "yaml", "rich.console", "rich.table", "elftools.elf.elffile")


class Request(NamedTuple):
    module: str
    arguments: list[str]
    environment: dict[str, str]
    # The number that each descriptor of the request has in the new process.
    numbers: list[int]
    new_session: bool


class _Unwanted(Exception):
    """It is no ImportError, because a module might take that for a missing library and remember it."""


class _Doorkeeper:
    @staticmethod
    def find_spec(name, *_):
        if name in _NOT_PRELOADED:
            raise _Unwanted


def all_modules():
    import msdump

    package = Path(msdump.__file__).parent
    folders = [package, *(path.parent for path in package.glob("*/__init__.py"))]
    names = [
        ".".join([*folder.relative_to(package.parent).parts, module.name])
        for folder in folders
        for module in pkgutil.iter_modules([str(folder)])
        if module.name != "__main__"
    ]
    return [*_ALSO_PRELOADED, *names]


def preload(names):
    gc.disable()
    sys.meta_path.insert(0, _Doorkeeper)
    for name in names:
        # A command that needs a broken module imports it again, and its test then shows the error.
        with suppress(Exception):
            importlib.import_module(name)
    sys.meta_path.remove(_Doorkeeper)
    # A collection would write to every object, and so copy all pages in each fork.
    gc.freeze()
    gc.enable()


def serve(requests):
    """Each copy is forked twice. It so becomes an orphan, which the client adopts and waits for like any child."""
    while True:
        message, descriptors, _, _ = socket.recv_fds(requests, MAX_REQUEST_BYTES, MAX_DESCRIPTORS)
        if not message:
            return
        if (middle := os.fork()) == 0:
            middle = os.getpid()
            if os.fork():
                os._exit(0)
            while os.getppid() == middle:
                time.sleep(0.0002)
            become(pickle.loads(message), *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        os.waitpid(middle, 0)


def become(request, reply, folder, *descriptors):
    """Turns a fresh fork into the requested process, and writes its id to `reply`. It never returns."""
    status = 1
    try:
        # An object of the parent must not be collected, since it would close a descriptor that is now another's.
        gc.freeze()
        os.fchdir(folder)
        if request.new_session:
            os.setsid()
        _reset_signals()
        _show_command([sys.executable, "-m", request.module, *request.arguments])
        os.write(reply, str(os.getpid()).encode())
        _keep_only(dict(zip(request.numbers, descriptors, strict=True)))
        _reset_interpreter(request)
        status = _run(request.module)
        # This is what Python does at its end, except for freeing each object.
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    except BaseException:
        status = 1
        traceback.print_exc()
    finally:
        os._exit(status)


def _reset_signals():
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)


def _show_command(words):
    """Tests, and people who run `ps`, tell processes apart by their command lines."""
    start, end = map(int, Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[45:47])
    line = b"\0".join(map(os.fsencode, words))[: end - start - 1]
    ctypes.memmove(start, line.ljust(end - start, b"\0"), end - start)


def _keep_only(descriptors):
    """`descriptors` gives, for each wanted number, the descriptor that is to be moved there."""
    copies = {number: fcntl.fcntl(each, fcntl.F_DUPFD, max(descriptors) + 1) for number, each in descriptors.items()}
    for number, copy in copies.items():
        os.dup2(copy, number)
    for number in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - descriptors.keys():
        with suppress(OSError):
            os.close(number)


def _reset_interpreter(request):
    os.environ.clear()
    os.environ.update(request.environment)
    tempfile.tempdir = None
    sys.argv[1:] = request.arguments
    sys.path[:1] = [str(Path.cwd()), *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        buffering = 1 if name == "stderr" or old.write_through else -1
        new = os.fdopen(number, old.mode, buffering, old.encoding, old.errors, closefd=False)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def _run(module):
    if not hasattr(sys.modules.get(module), "__path__"):
        # Otherwise runpy warns that the module is loaded already.
        sys.modules.pop(module, None)
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    return 0
