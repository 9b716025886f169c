"""What stands between Frida and a process, stated only when it is known to."""

import os
from contextlib import suppress
from pathlib import Path

from msdump._record.processes import status_of, threads_of

_YAMA_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")


def why_not_traceable(pid: int) -> str | None:
    for thread in threads_of(pid):
        tracer = int(status_of(thread).get("TracerPid", 0))
        # When an injection has failed, the tracer may be the supervisor or Frida's helper.
        if tracer and str(os.getpid()) not in map(status_of(tracer).get, ("Tgid", "PPid")):
            return f"process {tracer} is already tracing it; run it without a debugger or strace"
    return _forbidden_by_yama(denied=False)


def why_access_is_denied() -> str:
    """For a process of our own user whose memory the kernel will not open."""
    return _forbidden_by_yama(denied=True) or (
        "the kernel denies access to it, as it does for a program that is setuid, has capabilities or is not "
        "dumpable; msdump needs CAP_SYS_PTRACE for those"
    )


def _forbidden_by_yama(*, denied: bool) -> str | None:
    with suppress(OSError):
        scope = int(_YAMA_SCOPE.read_bytes())
        if scope == 3:
            return "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot"
        if scope == 2 and os.geteuid() != 0:
            return "kernel.yama.ptrace_scope is 2; run as root, or set it to 1 with sysctl"
        if scope == 1 and denied and os.geteuid() != 0:
            return "kernel.yama.ptrace_scope is 1; set it to 0 with sysctl, or start the program with `msdump run`"
    return None
