"""A preprocessed source: the tokens of the user's files, and edits to them that keep every line in its place."""

import codecs
import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, KeysView
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msdump._build.toolchain import Compiler
from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._tiling.compiler import STAND_INS

ENTRY_MARK = "__msdump_entry__"
# The preprocessor reads the macros of the command line from here, after our headers.
STANDARD_INPUT = "/dev/stdin"

_LINE_MARKER = re.compile(r'^# (\d+) "(.*)"((?: \d)*)$', re.MULTILINE)
# What stays of replaced text. A `#pragma pack` applies to the structs that follow it, too.
_LINE_BREAK = re.compile(r"\n(?:# \d.*|#pragma pack\b.*)?")
_TOKEN = re.compile(
    r"""^\#.*|(?P<token>(?:u8|[uUL])?R"(?P<fence>[^(\s]*)\((?s:.*?)\)(?P=fence)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|\d(?:'?[\w.])*|\w+|<<<|::|\.\.\.|->|\S)",
    re.MULTILINE,
)
_UNIVERSAL_NAME_OR_TOKEN = re.compile(rf"\\U(?P<code>[0-9a-f]{{8}})|{_TOKEN.pattern}", re.MULTILINE)
# Of our headers that a source may include after the prelude, these are for the device too.
_DEVICE_HEADER = re.compile(r".*/(ascendc\w*|kernel_tiling)/|.*/template_argument\.h")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Edit:
    """Replaces the tokens from `start` up to `end`. If that range is empty, it inserts before `start`."""

    start: int
    end: int
    text: str = ""


class Unit:
    def __init__(self, source: Path, text: str, compiler: Compiler, error: MsdumpError | None = None) -> None:
        self.source = source
        self.text = text = _with_letters_restored(text)
        # The one that preprocessed it, which no other can follow.
        self.compiler = compiler
        # Why the preprocessor failed. Its text may still tell which macros it lacked.
        self.error = error
        self.tokens: list[str] = []
        self.files: dict[Path, None] = {}
        self._offsets: list[int] = []
        self._host_headers: list[tuple[int, int]] = []
        self._device_headers: list[tuple[int, int]] = []
        ours_start = text.rfind("\n", 0, text.find('/kernel_operator.h" 1')) + 1
        ours_end = max(text.find(f'# 1 "{STANDARD_INPUT}" 1'), 0)
        # Our headers, which come before the user's text. They are the same for all sources.
        self.prelude = text[ours_start:ours_end]
        self._users_start = len(text)
        for start, end in self._users_stretches(ours_end):
            for match in _TOKEN.finditer(text, start, end):
                if token := match["token"]:
                    self.tokens.append(token)
                    self._offsets.append(match.start())

    @cached_property
    def original_text(self) -> str:
        """The text of the user's files, with their directives and without their comments."""
        texts = []
        for file in self.files:
            # A #line directive may name any file.
            with contextlib.suppress(OSError):
                texts += [file.read_text(errors="replace")] if file.is_file() else []
        return re.sub(r"//.*|/\*(?s:.*?)\*/", " ", "\n".join(texts))

    @property
    def words(self) -> KeysView[str]:
        """The distinct tokens."""
        return self._positions.keys()

    @cached_property
    def foreign_words(self) -> frozenset[str]:
        """The words of msdump's headers and the system's headers."""
        texts = [self.prelude, *(self.text[start:end] for start, end in self._host_headers + self._device_headers)]
        return frozenset(re.findall(r"\w+", " ".join(texts)))

    @cached_property
    def lacks_frameworks(self) -> bool:
        """Whether a header of PyTorch or pybind11 was taken as empty."""
        return f"{escaped(STAND_INS)}/frameworks/" in self.text

    @property
    def is_balanced(self) -> bool:
        return 2 * len(self.closers) == sum(len(self.find(bracket)) for bracket in "()[]{}")

    @cached_property
    def closers(self) -> dict[int, int]:
        """Maps each opening bracket that is closed to its closing bracket."""
        closers = {}
        for opening, closing in _CLOSERS.items():
            opened: list[int] = []
            for index in sorted(self.find(opening) + self.find(closing)):
                if self.tokens[index] == opening:
                    opened.append(index)
                elif opened:
                    closers[opened.pop()] = index
        return closers

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for index, token in enumerate(self.tokens):
            positions[token].append(index)
        return positions

    def at(self, index: int) -> str:
        return self.tokens[index] if 0 <= index < len(self.tokens) else ""

    def find(self, token: str) -> list[int]:
        return self._positions.get(token, [])

    def calls(self, name: str) -> list[range]:
        """The tokens between the parentheses of each `name(...)`."""
        return [range(at + 2, self.closer(at + 1)) for at in self.find(name) if self.at(at + 1) == "("]

    def defines_type(self, name: str) -> bool:
        return any(
            (self.at(at - 1) in ("struct", "class", ")") and self.at(at + 1) in ("{", ":", "final"))
            or self.at(at - 1) == "using"
            or (self.at(at - 1) == "}" and self.at(at + 1) in (";", ","))
            for at in self.find(name)
        )

    def closer(self, opener: int) -> int:
        """The bracket that matches the one at `opener`."""
        if opener not in self.closers:
            raise MsdumpError(f"{self.place(opener)}: this {self.tokens[opener]} is never closed")
        return self.closers[opener]

    def angle_opener(self, closer: int) -> int:
        """The `<` that matches the `>` at `closer`."""
        depth = parentheses = 0
        for index in range(closer, -1, -1):
            token = self.tokens[index]
            parentheses += (token == ")") - (token == "(")
            depth += 0 if parentheses else (token == ">") - (token == "<")
            if depth == 0:
                return index
        raise MsdumpError(f"{self.place(closer)}: this > has no matching <")

    def split(self, span: range, *, angles: bool = False) -> list[range]:
        """Splits at the commas that are not inside brackets."""
        parts, start, index, depth = [], span.start, span.start, 0
        while index < span.stop:
            token = self.tokens[index]
            if token in _CLOSERS:
                index = self.closer(index)
            elif angles and token in ("<", ">"):
                depth += 1 if token == "<" else -1
            elif token == "," and depth <= 0:
                parts.append(range(start, index))
                start = index + 1
            index += 1
        return [part for part in (*parts, range(start, span.stop)) if part]

    def spell(self, span: range) -> str:
        """Returns the tokens as one line of text."""
        return "".join(
            " " * (index > span.start and self._end_of(index - 1) < self._offsets[index]) + self.tokens[index]
            for index in span
        )

    def place(self, index: int) -> str:
        offset = self._offsets[index]
        start = offset
        # Searching from the start would read all the headers.
        while not (marker := _LINE_MARKER.match(self.text, start := self.text.rfind("\n# ", 0, start) + 1)):
            assert start
        line = int(marker[1]) + self.text.count("\n", marker.end() + 1, offset)
        return f"{_unescaped(marker[2])}:{line}"

    def rewritten(
        self, edits: Iterable[Edit], before: str = "", after: str = "", *, without_host_headers: bool = False
    ) -> str:
        """The text that follows the prelude. An edit inside another is dropped."""
        changes = [
            (self._offsets[edit.start], self._end_of(edit.end - 1) if edit.end > edit.start else 0, f" {edit.text} ")
            for edit in edits
            if edit.start < len(self.tokens)
        ]
        changes += [(start, end, "") for start, end in self._host_headers if without_host_headers]
        # Marked as ours, so that findings and errors point past it to the user's lines.
        marker = f'\n# 1 "{escaped(sim_home() / "include" / "generated")}"\n'
        pieces, cursor = [marker, before, f'\n# 1 "{escaped(self.source.absolute())}"'], self._users_start
        for start, end, text in sorted(changes, key=lambda change: (change[0], change[1] > 0, -change[1])):
            if start >= cursor:
                pieces += [self.text[cursor:start], text, *_LINE_BREAK.findall(self.text, start, end)]
                cursor = max(start, end)
        return "".join([*pieces, self.text[cursor:], marker, after, "\n"])

    def _end_of(self, index: int) -> int:
        return self._offsets[index] + len(self.tokens[index])

    def _users_stretches(self, start: int) -> Iterator[tuple[int, int]]:
        ours = (escaped(sim_home()), escaped(STAND_INS), STANDARD_INPUT, "<")
        system: set[str] = set()
        markers = list(_LINE_MARKER.finditer(self.text, start))
        for marker, following in zip(markers, [*markers[1:], None], strict=False):
            name, flags = marker[2], marker[3].split()
            stretch = marker.end(), following.start() - 1 if following else len(self.text)
            # A macro from a system header also gets flag 3, but enters no file.
            if "1" in flags and "3" in flags:
                system.add(name)
            if name not in system and not name.startswith(ours) and not name.endswith("//"):
                self._users_start = min(self._users_start, marker.end())
                self.files[Path(_unescaped(name))] = None
                yield stretch
            else:
                (self._device_headers if _DEVICE_HEADER.match(name) else self._host_headers).append(stretch)


def _with_letters_restored(text: str) -> str:
    """In a name, the preprocessor writes a letter outside ASCII as `\\U00004e2d`. Literals stay as they are."""
    if "\\U000" not in text:
        return text
    return _UNIVERSAL_NAME_OR_TOKEN.sub(lambda match: chr(int(match["code"], 16)) if match["code"] else match[0], text)


def escaped(text: str | Path) -> str:
    """Escapes the text for a C string literal."""
    return str(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _unescaped(name: str) -> str:
    raw = codecs.decode(name.encode(errors="surrogateescape"), "unicode_escape").encode("latin-1")
    return raw.decode(errors="surrogateescape")
