"""Turns the recorder's call stacks into frames that name functions and lines."""

import os
import re
import subprocess
from array import array
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from msdump._format import LaunchRecord
from msdump._journal.protocol import MAX_REMEMBERED_STACKS, PYTHON_FRAME
from msdump._mirror.fields import Fields
from msdump._user_frame import user_frame

_NATIVE = re.compile(r"([0-9a-f]+) (\S+) (.*)")
_INTERPRETER_LOOP = "_PyEval_EvalFrameDefault"
_SECONDS_TO_RESOLVE = 10
_FORMAT_OF_WIDTH = {1: "B", 2: "H", 4: "I"}
# A queued task may name a stack that the recorder has forgotten since.
_MAX_ACCOUNTS = 2 * MAX_REMEMBERED_STACKS
# These are beneath every program. Where they have lines, none of those is the user's.
_SYSTEM_MODULE = re.compile(r"(lib(c|pthread|stdc\+\+|gomp|ffi)|ld|_ctypes|(lib)?python[\d.]*\w?)([.-].*)?")


def user_line(record: LaunchRecord) -> str | None:
    """The frame that made the launch, such as `forward at /home/me/model.py:12`. It needs --stacks."""
    return user_frame(record.stack)


class _NativeFrame(NamedTuple):
    offset: str
    symbol: str
    module: str


class CallStacks:
    """The call stacks of one process.

    The recorder journals each distinct stack once, and its name before each launch.
    """

    def __init__(self) -> None:
        # By thread: the names of the native and the Python stack of its present launch.
        self.origins: dict[int, tuple[int, int]] = {}
        self._accounts: OrderedDict[int, bytes] = OrderedDict()
        self._frames: dict[tuple[int, int], list[str]] = {}

    def note_stack(self, fields: Fields) -> None:
        self._accounts[fields["name"]] = fields["account"]
        self._accounts.move_to_end(fields["name"])
        if len(self._accounts) > _MAX_ACCOUNTS:
            self._accounts.popitem(last=False)

    def note_origin(self, fields: Fields) -> None:
        self.origins[fields["thread"]] = fields["native"], fields["python"]

    def of_launch(self, thread: int) -> list[str]:
        """Returns the frames, innermost first. Launches with the same stack share the list."""
        if (origin := self.origins.get(thread)) is None:
            return []
        if origin not in self._frames:
            if len(self._frames) >= MAX_REMEMBERED_STACKS:
                self._frames.clear()
            self._frames[origin] = _frames_of(*(self._accounts.get(name, b"") for name in origin))
        return self._frames[origin]


def _frames_of(native_account: bytes, python_account: bytes) -> list[str]:
    """Python's frames replace the native frames of the interpreter that runs them."""
    native = []
    for match in filter(None, map(_NATIVE.fullmatch, os.fsdecode(native_account).splitlines())):
        if python_account and match[2] == _INTERPRETER_LOOP:
            break
        native.append(_NativeFrame(*match.groups()))
    frames = [*_described(native), *_python_frames(python_account)]
    return [_printable(frame) for frame in frames]


def _printable(frame: str) -> str:
    try:
        return os.fsencode(frame).decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return frame.encode(errors="backslashreplace").decode()


def _python_frames(account: bytes) -> Iterator[str]:
    rest = memoryview(account)
    while rest:
        line, *sizes = PYTHON_FRAME.unpack_from(rest)
        rest, names = rest[PYTHON_FRAME.size :], []
        for size, width in (sizes[:2], sizes[2:]):
            names.append("".join(map(chr, array(_FORMAT_OF_WIDTH[width], bytes(rest[:size])))))
            rest = rest[size:]
        yield f"{names[0]} at {names[1]}:{line}"


# The ranks of a job load the same libraries.
_known: dict[_NativeFrame, str] = {}


def _described(frames: Sequence[_NativeFrame]) -> list[str]:
    by_module = defaultdict(list)
    for frame in dict.fromkeys(frames):
        if frame not in _known:
            by_module[frame.module].append(frame)
    for module, unknown in by_module.items():
        for frame, (function, line) in zip(unknown, _look_up(module, [each.offset for each in unknown]), strict=True):
            line = line.partition(" (discriminator")[0]
            name, has_line = Path(module).name, not line.endswith(("?", ":0"))
            # In a stripped file, addr2line names the nearest export, even one that ends before the address.
            is_named = function != "??" and (has_line or frame.symbol != "?" or _has_symbol_table(module))
            place = line if has_line and not _SYSTEM_MODULE.fullmatch(name) else f"{name}+0x{frame.offset}"
            _known[frame] = f"{function if is_named else frame.symbol} at {place}"
    return [_known[frame] for frame in frames]


@cache
def _has_symbol_table(module: str) -> bool:
    try:
        with Path(module).open("rb") as file:
            return bool(ELFFile(file).has_section(".symtab"))
    # On a damaged file pyelftools raises errors of almost every type.
    except Exception:
        return False


def _look_up(module: str, offsets: list[str]) -> list[tuple[str, str]]:
    """Returns the function and the source line for each offset."""
    command = ["addr2line", "--functions", "--demangle", "--exe", module, *offsets]
    try:
        answer = subprocess.run(command, capture_output=True, errors="replace", timeout=_SECONDS_TO_RESOLVE, check=True)
        lines = answer.stdout.splitlines()
    except (OSError, ValueError, subprocess.SubprocessError):
        lines = []
    if len(lines) != 2 * len(offsets):
        return [("??", "??")] * len(offsets)
    return list(zip(lines[::2], lines[1::2], strict=True))
