"""Keeps a running program's main thread at a harmless place while Frida borrows it.

Frida makes that thread call pthread_create from wherever it happens to be, and puts back only its general
registers. Inside malloc or dlopen, that deadlocks; inside a calculation, it may change the result.
So the thread is first sent to an endless loop, and afterwards gets its whole state back.
"""

import os
import re
import signal
import struct
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msdump._inject.processes import threads_of
from msdump._inject.tracee import GENERAL_REGISTERS, IS_X86, PC, Tracee

_SECONDS_TO_STOP = 10
_SECONDS_TO_BECOME_SAFE = 20
_SECONDS_BETWEEN_LOOKS = 0.01
_POLL_SECONDS = 0.0002

_CODE = re.compile(rb"^(\w+)-(\w+) r-x.* (/.*)$", re.MULTILINE)
_HOLDS_ALLOCATOR_LOCKS = re.compile(rb"/(libc[.-]|libpthread[.-]|ld-|lib\w*(malloc|san)\w*\.)[^/]*$")
_LOADER_DATA = re.compile(rb"^(\w+)-(\w+) rw.*/ld-[^/\n]*$", re.MULTILINE)
# glibc's pthread_mutex_t: lock, count, owner, users, kind, and fields that stay zero in the loader's locks.
_MUTEX = struct.Struct("<5i20s")
_RECURSIVE = 1
# A jump to itself. AArch64 code seldom has one, but `ret` is as good once the link register points at it.
_ENDLESS_LOOP = bytes.fromhex("ebfe" if IS_X86 else "c0035fd6")
_ARM_LINK_REGISTER = 30
_ARM_SYSTEM_CALL = bytes.fromhex("010000d4")
# The register with the number of the system call.
_SYSTEM_CALL = 15 if IS_X86 else 8
# mmap, mprotect, munmap, brk, mremap and madvise, which malloc calls with its lock held.
_MEMORY_CALLS = (9, 10, 11, 12, 25, 28) if IS_X86 else (222, 226, 215, 214, 216, 233)
# NT_PRFPREG, then NT_X86_XSTATE or NT_ARM_SVE, which not every processor has.
_VECTOR_REGISTERS = (2, 0x202 if IS_X86 else 0x405)
# Frida ends its calls with a fault, and a fault that is blocked would cost the program its handler.
_ALL_BUT_FAULTS = (
    (1 << 64) - 1 - sum(1 << n - 1 for n in (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP))
)


class _Code(NamedTuple):
    addresses: range
    locks: bool


@contextmanager
def main_thread_parked(pid: int) -> Iterator[None]:
    maps = Path(f"/proc/{pid}/maps").read_bytes()
    code = [
        _Code(range(int(start, 16), int(end, 16)), bool(_HOLDS_ALLOCATOR_LOCKS.search(path)))
        for start, end, path in _CODE.findall(maps)
    ]
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        loop = _find_endless_loop(memory.fileno(), code)
        thread = _stop_without_locks(pid, memory.fileno(), code, maps)
    try:
        saved = {GENERAL_REGISTERS: thread.registers()}
        for kind in _VECTOR_REGISTERS:
            with suppress(OSError):
                saved[kind] = thread.registers(kind)
        # A handler that ran meanwhile would not wake the system call that the thread was in.
        mask = thread.swap_signal_mask(_ALL_BUT_FAULTS)
        parked = array("q", saved[GENERAL_REGISTERS])
        parked[PC] = loop
        if IS_X86:
            parked[_SYSTEM_CALL] = -1
        else:
            parked[_ARM_LINK_REGISTER] = loop
        thread.set_registers(parked)
    finally:
        thread.release()
    try:
        yield
    finally:
        _unpark(pid, saved, mask)


def _unpark(pid: int, saved: dict[int, "array[int]"], mask: int) -> None:
    thread = _stop(pid)
    try:
        thread.swap_signal_mask(mask)
        for kind, words in saved.items():
            thread.set_registers(words, kind)
    finally:
        thread.release()


def _find_endless_loop(memory: int, code: list[_Code]) -> int:
    """Finds existing bytes that decode as an endless loop, so that no code has to be written.

    libc is searched first, because it is never unloaded.
    """
    for addresses, _ in sorted(code, key=lambda part: not part.locks):
        for match in re.finditer(re.escape(_ENDLESS_LOOP), os.pread(memory, len(addresses), addresses.start)):
            if IS_X86 or match.start() % len(_ENDLESS_LOOP) == 0:
                return addresses.start + match.start()
    raise OSError("msdump found no place in its code where the main thread can safely wait; start it with `msdump run`")


def _stop_without_locks(pid: int, memory: int, code: list[_Code], maps: bytes) -> Tracee:
    deadline = time.monotonic() + _SECONDS_TO_BECOME_SAFE
    while time.monotonic() < deadline:
        thread = _stop(pid)
        registers = thread.registers()
        in_libc = any(locks and registers[PC] in addresses for addresses, locks in code)
        may_be_allocating = in_libc and _system_call(registers, memory) in (None, *_MEMORY_CALLS)
        if not (may_be_allocating or thread.is_owed_a_signal() or _is_loading(pid, memory, maps)):
            return thread
        thread.release()
        # Long enough for it to get a processor on a busy machine.
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    raise OSError(
        f"it has been loading a library, or has been busy in libc, for {_SECONDS_TO_BECOME_SAFE} s; try again later"
    )


def _is_loading(pid: int, memory: int, maps: bytes) -> bool:
    """The loader's locks have no public names, but they are the only recursive mutexes in its data.

    Other data can look alike: glibc 2.28 keeps a run of ones there.
    """
    for mapping in _LOADER_DATA.finditer(maps):
        start, end = (int(bound, 16) for bound in mapping.groups())
        data = os.pread(memory, end - start, start)
        for offset in range(0, len(data) - _MUTEX.size, 8):
            lock, count, owner, users, kind, rest = _MUTEX.unpack_from(data, offset)
            is_held = lock in (1, 2) and count > 0 and kind == _RECURSIVE and users == 1 and not any(rest)
            if is_held and owner in threads_of(pid):
                return True
    return False


def _system_call(registers: "array[int]", memory: int) -> int | None:
    number = registers[_SYSTEM_CALL]
    if IS_X86:
        return number if number >= 0 else None
    # Here the kernel has already stepped back to a call that it will restart.
    around = os.pread(memory, 8, registers[PC] - 4)
    return number if _ARM_SYSTEM_CALL in (around[:4], around[4:]) else None


def _stop(pid: int) -> Tracee:
    deadline = time.monotonic() + _SECONDS_TO_STOP
    thread = None
    while time.monotonic() < deadline:
        # Frida may not have let go of it yet.
        with suppress(PermissionError):
            thread = thread or Tracee(pid)
        if thread and thread.has_stopped():
            return thread
        time.sleep(_POLL_SECONDS)
    if thread is None:
        raise OSError("Linux refuses ptrace on it; a seccomp filter or a security module may forbid that")
    raise OSError(f"its main thread did not stop within {_SECONDS_TO_STOP} s; it may be stuck in a driver")
