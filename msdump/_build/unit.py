"""A preprocessed source: the tokens of the user's files, and edits to them that keep every line in its place."""

import codecs
import contextlib
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msdump._build import toolchain
from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._tiling.compiler import CANN_HOST_HEADER, STAND_INS

ENTRY_MARK = "__msdump_entry__"

_LINE_MARKER = re.compile(r'^# (\d+) "(.*)"((?: \d)*)$', re.MULTILINE)
_TOKEN = re.compile(
    r"""^\#.*|(?P<token>(?:u8|[uUL])?R"(?P<fence>[^(\s]*)\((?s:.*?)\)(?P=fence)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|\d(?:'?[\w.])*|\w+|<<<|::|\.\.\.|->|\S)",
    re.MULTILINE,
)
_UNIVERSAL_NAME_OR_TOKEN = re.compile(rf"\\U(?P<code>[0-9a-f]{{8}})|{_TOKEN.pattern}", re.MULTILINE)
_STANDARD_INPUT = "/dev/stdin"
_LIBRARY_HEADER = re.compile(
    r"(adv_api|basic_api|c_api|highlevel_api|lib|micro_api|reg_compute|simt_api)(/\w+)+\.h"
    r"|kernel_(basic_intf|common|event|log|macros|tensor|type|utils|(operator|struct|tpipe)\w*)\.h"
    # A tiling header that the kernel shares with its host code brings these in.
    rf"|{CANN_HOST_HEADER.pattern}"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Edit:
    """Replaces the tokens from `start` up to `end`. With none, it inserts before `start`."""

    start: int
    end: int
    text: str = ""


class Unit:
    def __init__(self, source: Path, text: str, error: MsdumpError | None = None) -> None:
        self.source = source
        self.text = text
        # Why the preprocessor failed. Its text may still tell which macros it lacked.
        self.error = error
        self.tokens: list[str] = []
        self.files: dict[Path, None] = {}
        self._offsets: list[int] = []
        self._users_start = 0
        for start, end in self._users_stretches():
            for match in _TOKEN.finditer(text, start, end):
                if match["token"]:
                    self.tokens.append(match["token"])
                    self._offsets.append(match.start())

    @cached_property
    def original_text(self) -> str:
        """Of the user's files, with their directives and without their comments."""
        texts = []
        for file in self.files:
            # A #line directive may name any file.
            with contextlib.suppress(OSError):
                texts += [file.read_text(errors="replace")] if file.is_file() else []
        return re.sub(r"//.*|/\*(?s:.*?)\*/", " ", "\n".join(texts))

    @property
    def prelude(self) -> str:
        """Our headers, which come before the user's text."""
        return self.text[: self._users_start]

    def at(self, index: int) -> str:
        return self.tokens[index] if 0 <= index < len(self.tokens) else ""

    def find(self, token: str) -> list[int]:
        return [index for index, each in enumerate(self.tokens) if each == token]

    def calls(self, name: str) -> list[range]:
        """The tokens between the parentheses of each `name(...)`."""
        return [range(at + 2, self.closer(at + 1)) for at in self.find(name) if self.at(at + 1) == "("]

    def defines_type(self, name: str) -> bool:
        return any(
            (self.at(at - 1) in ("struct", "class", ")") and self.at(at + 1) in ("{", ":", "final"))
            or self.at(at - 1) in ("using", "}")
            for at in self.find(name)
        )

    def closer(self, opener: int) -> int:
        """The bracket that matches the one at `opener`."""
        depth, pair = 0, (self.tokens[opener], _CLOSERS[self.tokens[opener]])
        for index in range(opener, len(self.tokens)):
            depth += (self.tokens[index] == pair[0]) - (self.tokens[index] == pair[1])
            if depth == 0:
                return index
        raise MsdumpError(f"{self.place(opener)}: this {pair[0]} is never closed")

    def angle_opener(self, closer: int) -> int:
        """The `<` that matches the `>` at `closer`."""
        depth = parentheses = 0
        for index in range(closer, -1, -1):
            token = self.tokens[index]
            parentheses += (token == ")") - (token == "(")
            depth += 0 if parentheses else (token == ">") - (token == "<")
            if depth == 0:
                return index
        raise MsdumpError(f"{self.place(closer)}: this > closes nothing")

    def split(self, span: range, *, angles: bool = False) -> list[range]:
        """At the commas that are in no brackets."""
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
        """On one line."""
        return "".join(
            " " * (index > span.start and self._end_of(index - 1) < self._offsets[index]) + self.tokens[index]
            for index in span
        )

    def place(self, index: int) -> str:
        offset = self._offsets[index]
        *_, marker = _LINE_MARKER.finditer(self.text, 0, offset)
        line = int(marker[1]) + self.text.count("\n", marker.end() + 1, offset)
        return f"{_unescaped(marker[2])}:{line}"

    def rewritten(self, edits: Iterable[Edit], before: str = "", after: str = "") -> str:
        """`before` goes between our headers and the user's text. An edit inside another is dropped."""
        # Marked as ours, so that findings and errors point past it to the user's lines.
        marker = f'\n# 1 "{escaped(sim_home() / "include" / "generated")}"\n'
        pieces, cursor = [self.prelude, marker, before, "\n"], self._users_start
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
            start = self._offsets[edit.start]
            if start < cursor:
                continue
            end = self._end_of(edit.end - 1) if edit.end > edit.start else start
            kept = re.findall(r"\n(?:# \d.*(?=\n))?", self.text[start:end])
            pieces += [self.text[cursor:start], f" {edit.text} ", *kept]
            cursor = end
        return "".join([*pieces, self.text[cursor:], marker, after, "\n"])

    def _end_of(self, index: int) -> int:
        return self._offsets[index] + len(self.tokens[index])

    def _users_stretches(self) -> Iterator[tuple[int, int]]:
        ours = (escaped(sim_home()), escaped(STAND_INS), _STANDARD_INPUT, "<")
        system: set[str] = set()
        markers = list(_LINE_MARKER.finditer(self.text))
        for marker, following in zip(markers, [*markers[1:], None], strict=False):
            name, flags = marker[2], marker[3].split()
            # A macro from a system header also gets flag 3, but enters no file.
            if "1" in flags and "3" in flags:
                system.add(name)
            if name not in system and not name.startswith(ours) and marker is not markers[0]:
                self._users_start = self._users_start or marker.start()
                self.files[Path(_unescaped(name))] = None
                yield marker.end(), following.start() if following else len(self.text)


def preprocess(
    source: Path, defines: Sequence[str], include_dirs: Sequence[Path], *, host: bool = False, tolerant: bool = False
) -> Unit:
    headers = sim_home() / "include"
    _check_defines(defines)
    # Our headers are spared a macro such as -DN=8, unless it is one that configures them or the C library.
    early = [define for define in defines if define.startswith(("_", "TILING_KEY_VAR", "NDEBUG"))]
    late = [define.partition("=") for define in defines if define not in early]
    directives = "".join(f"#define {name} {value if equals else 1}\n" for name, equals, value in late)
    options = [
        *(toolchain.HOST_FLAGS if host else toolchain.DEVICE_FLAGS),
        *search_options(early, include_dirs),
        # After the user's folders: a project may have headers of its own by these names.
        f"-I{headers / 'ascendc_stand_ins'}",
        f"-I{STAND_INS}",
        f"-D__global__={ENTRY_MARK}",
        # The device compiler knows __global__ and half with no #include. Coming first also keeps the
        # kernel's macros out of these headers.
        *("-include", str(headers / "kernel_operator.h")),
        *("-include", str(headers / "ascendc" / "entry.h")),
        *("-include", str(STAND_INS / "kernel_tiling" / "kernel_tiling.h")),
        *(("-include", str(headers / "msdump_sim" / "host_launch.h")) if host else ()),
        *("-include", _STANDARD_INPUT),
    ]
    result = _with_empty_headers([*options, "-x", "c++", str(source.absolute())], directives)
    error = toolchain.failure(result, source) if result.returncode else None
    if error and not (tolerant and "#error" in result.stderr):
        raise error
    return Unit(source, _with_letters_restored(result.stdout), error)


def _with_letters_restored(text: str) -> str:
    """In a name, the preprocessor writes a letter outside ASCII as `\\U00004e2d`. Literals stay as they are."""
    if "\\U000" not in text:
        return text
    return _UNIVERSAL_NAME_OR_TOKEN.sub(lambda match: chr(int(match["code"], 16)) if match["code"] else match[0], text)


def _with_empty_headers(options: Sequence[str], directives: str) -> subprocess.CompletedProcess[str]:
    """kernel_operator.h has all that is simulated, so a missing part of CANN's library is taken as empty."""
    result = toolchain.attempt([*options, "-E"], directives)
    if "No such file or directory" not in result.stderr:
        return result
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as empty:
        wanted = toolchain.attempt([*options, "-M", "-MG"], directives).stdout.split()
        for name in filter(_LIBRARY_HEADER.fullmatch, wanted):
            Path(empty, name).parent.mkdir(parents=True, exist_ok=True)
            Path(empty, name).touch()
        result = toolchain.attempt([*options, f"-I{empty}", "-E"], directives)
    # The text is the key of the cache, so it cannot hold a random path.
    result.stdout = result.stdout.replace(escaped(empty), escaped(STAND_INS))
    return result


def _check_defines(defines: Sequence[str]) -> None:
    for define in defines:
        if not re.match(r"(?!\d)\w+($|[=(])", define):
            raise MsdumpError(f"{define!r} does not define a macro: write -DNAME or -DNAME=VALUE")


def search_options(defines: Sequence[str], include_dirs: Sequence[Path]) -> list[str]:
    return [
        # First, in case the user's folders include those of an installed CANN.
        f"-I{sim_home() / 'include'}",
        *(f"-I{folder.absolute()}" for folder in include_dirs),
        *(f"-D{define}" for define in defines),
    ]


def escaped(text: str | Path) -> str:
    """For a string literal."""
    return str(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _unescaped(name: str) -> str:
    raw = codecs.decode(name.encode(errors="surrogateescape"), "unicode_escape").encode("latin-1")
    return raw.decode(errors="surrogateescape")
