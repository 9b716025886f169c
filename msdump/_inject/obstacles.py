"""Why a process cannot be hooked: a code with a detail, and the sentence for it."""

from dataclasses import dataclass
from enum import IntEnum


class Cause(IntEnum):
    # hooks/gate_notices.h has the first five too.
    NO_SUPERVISOR = 1
    SECCOMP = 2
    FEW_DESCRIPTORS = 3
    FILES_OUT_OF_REACH = 4
    INJECTION_FAILED = 5
    TRACED = 6
    EMULATED = 7
    THREAD_SANITIZER = 8
    STATIC = 9
    STOPPED = 10
    LITTLE_ROOM = 11
    YAMA_FOR_NOBODY = 12
    YAMA_FOR_ROOT = 13
    YAMA_FOR_ANCESTORS = 14
    ACCESS_DENIED = 15
    NO_PTRACE = 16


_SENTENCES = {
    Cause.NO_SUPERVISOR: (
        "msdump's supervisor did not answer it; the supervisor has ended or stalled, or is in another network namespace"
    ),
    Cause.SECCOMP: (
        "it has a seccomp filter that msdump does not have, which may kill it for a call of the hooks; "
        "set MSDUMP_ALLOW_SECCOMP=1 for msdump to take that risk"
    ),
    Cause.FEW_DESCRIPTORS: "it may open too few files; raise its `ulimit -n` to 64",
    Cause.FILES_OUT_OF_REACH: (
        "as user {}, it cannot reach TMPDIR or msdump's own files; open both to it, or run msdump as that user"
    ),
    Cause.TRACED: "{} is already tracing it; run it without a debugger or strace",
    Cause.EMULATED: "it runs inside {}, which Frida cannot enter; run it directly",
    Cause.THREAD_SANITIZER: "it is built with ThreadSanitizer, under which Frida crashes; use a build without it",
    Cause.STATIC: "it has not loaded libc.so; a static program cannot be hooked",
    Cause.STOPPED: "it is stopped; let it go on with `kill -CONT {}`",
    Cause.LITTLE_ROOM: "its limit `ulimit {}` leaves no room for Frida's threads and memory; raise it",
    Cause.YAMA_FOR_NOBODY: "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot",
    Cause.YAMA_FOR_ROOT: "kernel.yama.ptrace_scope is 2; run as root, or set it to 1 with sysctl",
    Cause.YAMA_FOR_ANCESTORS: (
        "kernel.yama.ptrace_scope is 1; set it to 0 with sysctl, or start the program with `msdump run`"
    ),
    Cause.ACCESS_DENIED: (
        "the kernel denies access to it, as it does for a program that is setuid, has changed its user, has "
        "capabilities or is not dumpable; msdump needs CAP_SYS_PTRACE for those"
    ),
    Cause.NO_PTRACE: "a seccomp filter forbids msdump to use ptrace; in a container, allow that call",
    Cause.INJECTION_FAILED: "the injection failed: {}",
}


@dataclass(frozen=True)
class Obstacle:
    cause: Cause
    detail: str = ""

    def __str__(self) -> str:
        return _SENTENCES[self.cause].format(self.detail)
