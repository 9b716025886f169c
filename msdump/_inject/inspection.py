"""Decides from /proc whether a process would survive an injection. It stops nothing and writes nothing.

The decision comes before Frida touches the process, because a failed injection can leave the C library patched.
"""

import mmap
import os
import re
from contextlib import suppress
from pathlib import Path

from msdump._inject.obstacles import Cause, Obstacle
from msdump._inject.processes import is_running, is_thread_running, status_of, threads_of
from msdump._inject.tracee import may_call_ptrace

_YAMA_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
_THREAD_SANITIZER_LIBRARY = re.compile(rb"/lib(clang_rt\.)?tsan[.-][^/\n]*$", re.MULTILINE)
# A program that links it in holds this name even when it is stripped.
_THREAD_SANITIZER_MARK = b"TSAN_OPTIONS\0"
# It reserves far more address space than this for its shadow memory.
_SHADOW_BYTES = 1 << 38
_ANY_SECCOMP_LEVEL = 1 << 30
_FRIDA_THREADS = 6
_DEFAULT_STACK_BYTES = 8 << 20
# The option of `ulimit`, the limit, what counts against it, and what Frida needs beside its stacks.
_MEMORY_LIMITS = (("-v", "address space", "VmSize", 64 << 20), ("-d", "data size", "VmData", 16 << 20))


def find_obstacle(pid: int) -> Obstacle | None:
    """Raises OSError if the process has ended."""
    if is_running(pid) and not is_thread_running(pid):
        return Obstacle(Cause.FIRST_THREAD_ENDED)
    threads = list(map(status_of, threads_of(pid)))
    for thread in threads:
        if tracer := int(thread.get("TracerPid", 0)):
            # A debugger may trace from any of its threads.
            facts = status_of(tracer)
            return Obstacle(Cause.TRACED, f"{facts.get('Name', '')} process {facts.get('Tgid', tracer)}".strip())
    if not may_call_ptrace():
        return Obstacle(Cause.NO_PTRACE)
    try:
        # The kernel makes the same checks here as for ptrace.
        Path(f"/proc/{pid}/mem").open("r+b").close()
    except PermissionError:
        return why_access_is_denied(at_gate=True)
    maps = Path(f"/proc/{pid}/maps").read_bytes()
    status = status_of(pid)
    if not (maps and status):
        raise ProcessLookupError("it has ended")
    if emulator := _emulator(pid, maps):
        return Obstacle(Cause.EMULATED, emulator)
    if not re.search(rb"/libc[.-]", maps):
        return Obstacle(Cause.STATIC)
    if _has_thread_sanitizer(pid, maps, status):
        return Obstacle(Cause.THREAD_SANITIZER)
    if max(map(_seccomp_level, [status, *threads])) > tolerated_seccomp_level():
        return Obstacle(Cause.SECCOMP)
    if option := _tight_limit(pid, status):
        return Obstacle(Cause.LITTLE_ROOM, option)
    return None


def why_access_is_denied(*, at_gate: bool) -> Obstacle:
    """Finds why ptrace is denied. A process at the gate has already asked Yama to allow the supervisor."""
    with suppress(OSError):
        scope = int(_YAMA_SCOPE.read_bytes())
        if scope == 3:
            return Obstacle(Cause.YAMA_FOR_NOBODY)
        if scope == 2 and os.geteuid() != 0:
            return Obstacle(Cause.YAMA_FOR_ROOT)
        if scope == 1 and not at_gate and os.geteuid() != 0:
            return Obstacle(Cause.YAMA_FOR_ANCESTORS)
    return Obstacle(Cause.ACCESS_DENIED)


def _seccomp_level(status: dict[str, str]) -> int:
    """Returns a number that grows with each seccomp filter.

    Linux before 5.9 does not count filters, so there the number grows only with the first filter.
    """
    return int(status.get("Seccomp", 0)) + int(status.get("Seccomp_filters", 0))


def tolerated_seccomp_level() -> int:
    """A filter that msdump also has is harmless. Only the user can know whether another filter is harmless."""
    return (
        _ANY_SECCOMP_LEVEL if os.environ.get("MSDUMP_ALLOW_SECCOMP") == "1" else _seccomp_level(status_of(os.getpid()))
    )


def _emulator(pid: int, maps: bytes) -> str | None:
    if b"/vgpreload_core-" in maps:
        return "valgrind"
    program = Path(f"/proc/{pid}/exe").readlink().name
    return program if program.startswith("qemu-") else None


def _has_thread_sanitizer(pid: int, maps: bytes, status: dict[str, str]) -> bool:
    if _bytes_of(status, "VmSize") < _SHADOW_BYTES:
        return False
    if _THREAD_SANITIZER_LIBRARY.search(maps):
        return True
    with Path(f"/proc/{pid}/exe").open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as program:
        return program.find(_THREAD_SANITIZER_MARK) >= 0


def _tight_limit(pid: int, status: dict[str, str]) -> str | None:
    """Finds a resource limit that is too low. Frida hangs or aborts the process if it runs out of memory or threads."""
    text = Path(f"/proc/{pid}/limits").read_text(encoding="ascii")
    limits = {name: int(soft) for name, soft in re.findall(r"^Max ([a-z ]+?) +(\d+)", text, re.MULTILINE)}
    stacks = _FRIDA_THREADS * limits.get("stack size", _DEFAULT_STACK_BYTES)
    for option, name, in_use, needed in _MEMORY_LIMITS:
        if name in limits and _bytes_of(status, in_use) + stacks + needed > limits[name]:
            return option
    user = _real_user(status)
    if user != "0" and "processes" in limits and _has_more_threads(user, limits["processes"] - _FRIDA_THREADS):
        return "-u"
    return None


def _has_more_threads(user: str, most: int) -> bool:
    # The whole machine seldom has that many, which spares a look at every process.
    if int(Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[2]) <= most:
        return False
    processes = (status_of(int(entry.name)) for entry in Path("/proc").glob("[0-9]*"))
    return sum(int(status["Threads"]) for status in processes if status and _real_user(status) == user) > most


def _real_user(status: dict[str, str]) -> str:
    return status["Uid"].split()[0]


def _bytes_of(status: dict[str, str], name: str) -> int:
    return int(status.get(name, "0").split()[0]) << 10
