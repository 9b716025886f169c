"""One thread under ptrace. Only the thread that seized it may use it, and it is released when that thread ends."""

import ctypes
import errno
import os
from array import array

_DETACH, _GETREGSET, _SETREGSET, _SEIZE, _INTERRUPT = 17, 0x4204, 0x4205, 0x4206, 0x4207
_GETSIGMASK, _SETSIGMASK = 0x420A, 0x420B
_WALL = 0x40000000
_MAX_REGISTER_SET_BYTES = 1 << 16

GENERAL_REGISTERS = 1
IS_X86 = os.uname().machine == "x86_64"
PC = 16 if IS_X86 else 32

_libc = ctypes.CDLL(None, use_errno=True)
_libc.ptrace.argtypes = [ctypes.c_long] * 4


def may_call_ptrace() -> bool:
    """No process has the id 0, so any other error comes from a seccomp filter."""
    return _libc.ptrace(_INTERRUPT, 0, 0, 0) == -1 and ctypes.get_errno() == errno.ESRCH


def release_thread(thread: int, owed_signal: int = 0) -> None:
    """Does nothing unless the calling thread holds `thread` in a ptrace stop."""
    _libc.ptrace(_DETACH, thread, 0, owed_signal)


class Tracee:
    def __init__(self, thread: int) -> None:
        """Asks the thread to stop. Unlike SIGSTOP, this leaves no pending signal if msdump dies."""
        self._thread = thread
        self._stopped = False
        self._signal = 0
        self._request(_SEIZE)
        self._request(_INTERRUPT)

    def has_stopped(self) -> bool:
        """Raises ProcessLookupError if it has ended instead."""
        if not self._stopped:
            changed, status = os.waitpid(self._thread, os.WNOHANG | _WALL)
            if changed and not os.WIFSTOPPED(status):
                raise ProcessLookupError
            self._stopped = bool(changed)
            # It may have stopped on its way to a signal, which it is still owed.
            self._signal = 0 if status >> 16 else os.WSTOPSIG(status)
        return self._stopped

    def release(self) -> None:
        release_thread(self._thread, self._signal)

    def is_owed_a_signal(self) -> bool:
        return bool(self._signal)

    def registers(self, kind: int = GENERAL_REGISTERS) -> "array[int]":
        words = array("q", bytes(_MAX_REGISTER_SET_BYTES))
        return words[: self._transfer(_GETREGSET, kind, words) // words.itemsize]

    def set_registers(self, words: "array[int]", kind: int = GENERAL_REGISTERS) -> None:
        self._transfer(_SETREGSET, kind, words)

    def swap_signal_mask(self, mask: int) -> int:
        old, new = ctypes.c_uint64(), ctypes.c_uint64(mask)
        self._request(_GETSIGMASK, ctypes.sizeof(old), ctypes.addressof(old))
        self._request(_SETSIGMASK, ctypes.sizeof(new), ctypes.addressof(new))
        return old.value

    def _transfer(self, request: int, kind: int, words: "array[int]") -> int:
        vector = (ctypes.c_size_t * 2)(words.buffer_info()[0], len(words) * words.itemsize)
        self._request(request, kind, ctypes.addressof(vector))
        return int(vector[1])

    def _request(self, request: int, address: int = 0, data: int = 0) -> None:
        if _libc.ptrace(request, self._thread, address, data) == -1:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
