"""What stands between Frida and a process, stated only when it is known to."""

import os
import re
from contextlib import suppress
from pathlib import Path

_YAMA_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")


def why_not_traceable(pid: int) -> str | None:
    with suppress(OSError):
        tracer = re.search(rb"TracerPid:\s*([1-9]\d*)", Path(f"/proc/{pid}/status").read_bytes())
        if tracer:
            return f"process {tracer[1].decode()} is already tracing it; run it without a debugger or strace"
    with suppress(OSError):
        scope = int(_YAMA_SCOPE.read_bytes())
        if scope == 3:
            return "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot"
        if scope == 2 and os.geteuid() != 0:
            return "kernel.yama.ptrace_scope is 2; run as root, or set it to 1 with sysctl"
    return None
