"""`msdump.scope`. It runs inside the program that is being captured, so it imports nothing heavy."""

import contextlib
import ctypes
import os
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase

_RECORDER = "libmsdump_recorder.so"
# A search that fails costs far more than the rest of a scope.
_SECONDS_BETWEEN_SEARCHES = 0.1

_recorder: ctypes.CDLL | None = None
_next_search = 0.0

if "MSDUMP_SUPERVISOR" in os.environ:
    # `msdump run` loads the recorder at a process's first dlopen, and the first scope may come before any.
    with contextlib.suppress(OSError):
        ctypes.CDLL("libc.so.6")


def _find_recorder() -> ctypes.CDLL | None:
    """Looks for the recorder again until it is found, because `msdump attach` can load it at any time."""
    global _recorder, _next_search
    if _recorder is None and (now := time.monotonic()) >= _next_search:
        with contextlib.suppress(OSError, AttributeError):
            found = ctypes.CDLL(_RECORDER, os.RTLD_NOLOAD)
            found.msdump_scope_globs.restype = ctypes.c_char_p
            found.msdump_scope_enter.restype = ctypes.c_uint64
            found.msdump_scope_leave.argtypes = [ctypes.c_uint64]
            _recorder = found
        _next_search = now + _SECONDS_BETWEEN_SEARCHES
    return _recorder


@contextlib.contextmanager
def scope(name: str) -> Iterator[None]:
    """Names the launches that this thread makes or queues inside it, so that `--scope GLOB` can select them.

    Scopes can be nested, and a scope can decorate a function. Without msdump it does nothing.
    """
    recorder = _find_recorder()
    globs = recorder.msdump_scope_globs().decode(errors="surrogateescape") if recorder else ""
    if not (recorder and any(fnmatchcase(str(name), glob) for glob in globs.split("\n")[:-1])):
        yield
        return
    attachment = recorder.msdump_scope_enter()
    try:
        yield
    finally:
        recorder.msdump_scope_leave(attachment)
