"""What /proc says about a process or a thread. One that has gone has no facts."""

import os
import signal
from contextlib import suppress
from pathlib import Path


def status_of(task: int) -> dict[str, str]:
    try:
        text = Path(f"/proc/{task}/status").read_text(errors="replace")
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in text.split("\n"))}


def is_running(task: int) -> bool:
    return status_of(task).get("State", "X")[0] not in "ZX"


def threads_of(pid: int) -> list[int]:
    try:
        return [int(path.name) for path in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return []


def children_of(pid: int) -> list[int]:
    children: list[int] = []
    for thread in threads_of(pid):
        with suppress(OSError):
            children += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_bytes().split())
    return children


def started_from(folder: Path) -> list[int]:
    """The processes whose program is a file in that folder."""
    found = []
    for entry in Path("/proc").iterdir():
        with suppress(OSError):
            if entry.name.isdigit() and (entry / "exe").readlink().is_relative_to(folder):
                found.append(int(entry.name))
    return found


def kill_with_children(pid: int) -> None:
    for victim in [*children_of(pid), pid]:
        with suppress(ProcessLookupError):
            os.kill(victim, signal.SIGKILL)
