"""Reads facts about a process or a thread from /proc. A process that no longer exists has no facts."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def status_of(task: int) -> dict[str, str]:
    try:
        text = Path(f"/proc/{task}/status").read_text(errors="replace")
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in text.split("\n"))}


def is_thread_running(thread: int) -> bool:
    return status_of(thread).get("State", "X")[0] not in "ZX"


def is_running(pid: int) -> bool:
    """A process may outlive its first thread."""
    return is_thread_running(pid) or any(map(is_thread_running, threads_of(pid)))


def is_ending(pid: int) -> bool:
    """Becomes true before the process's files are closed, because an exiting process releases its memory first."""
    return "VmSize" not in status_of(pid)


def parent_of(pid: int) -> int:
    return int(status_of(pid).get("PPid", 0))


def descends_from(pid: int, ancestor: int) -> bool:
    while pid not in (0, ancestor):
        pid = parent_of(pid)
    return pid == ancestor


def holds_back(pid: int, number: int) -> bool:
    """Whether the process ignores that signal, or the signal is pending."""
    status = status_of(pid)
    return any(int(status.get(mask, "0"), 16) >> number - 1 & 1 for mask in ("SigIgn", "ShdPnd"))


def has_mapped(pid: int, folder: Path) -> bool:
    return _mentions(pid, "maps", folder.resolve())


def _mentions(pid: int, entry: str, text: str | Path) -> bool:
    try:
        # These entries are empty for a thread that has ended.
        thread = next(filter(is_thread_running, threads_of(pid)), pid)
        return os.fsencode(text) in Path(f"/proc/{thread}/{entry}").read_bytes()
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


def terminate_with_wrappers(pids: Sequence[int], mark: str) -> None:
    """Sends one SIGTERM to each process, and to its ancestors in the run, whose environments hold `mark`.

    Parents are signalled first, because a script that sees its child die would run its next command.
    """
    wrappers = [each for pid in pids for each in _wrappers_of(pid, mark)]
    for victim in dict.fromkeys([*wrappers, *pids]):
        with suppress(OSError):
            os.kill(victim, signal.SIGTERM)


def _wrappers_of(pid: int, mark: str) -> list[int]:
    """Returns the process's ancestors within the run, the outermost first."""
    line: list[int] = []
    while (pid := parent_of(pid)) not in (0, os.getpid()):
        line.insert(0, pid)
    # An orphan has been adopted by a process that is not ours.
    return line if pid else [each for each in line if _mentions(each, "environ", mark)]
