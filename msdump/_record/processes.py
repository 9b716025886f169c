"""What /proc says about a process or a thread. One that has gone has no facts."""

import os
import signal
from collections.abc import Iterable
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


def parent_of(pid: int) -> int:
    return int(status_of(pid).get("PPid", 0))


def has_mapped(pid: int, folder: Path) -> bool:
    try:
        return os.fsencode(folder) in Path(f"/proc/{pid}/maps").read_bytes()
    except OSError:
        return False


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


def terminate_with_wrappers(pids: Iterable[int]) -> None:
    """One SIGTERM for each, and for the processes between it and this one.

    Parents come first: a script that sees its child die goes on to its next command.
    """
    for victim in dict.fromkeys([each for pid in pids for each in _line_of_descent(pid)]):
        with suppress(OSError):
            os.kill(victim, signal.SIGTERM)


def _line_of_descent(pid: int) -> list[int]:
    """From our own child down to `pid`. The ancestors of one that has daemonised are not ours."""
    line = [pid]
    while (parent := parent_of(line[0])) != os.getpid():
        if not parent:
            return [pid]
        line.insert(0, parent)
    return line
