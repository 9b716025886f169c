"""The source lines around findings. They are saved with a replay, so that a reader never opens a path that it names."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from msdump._replay.findings import SEVERITIES, Finding

_LINES_AROUND = 2
_MAX_EXCERPTS = 64
_MAX_LINE_LENGTH = 240
_MAX_FILE_BYTES = 8 << 20

_LineNumber = Annotated[int, Meta(ge=1, le=1 << 32)]


@dataclass(frozen=True)
class Excerpt:
    file: str
    # The line that a finding names, and the number of the first of `lines`.
    line: _LineNumber
    first_line: _LineNumber
    lines: Annotated[list[str], Meta(max_length=2 * _LINES_AROUND + 1)]


def places_in(finding: Finding) -> list[tuple[str, int]]:
    places = ((finding.file, finding.line), (finding.other_file, finding.other_line))
    return [(file, line) for file, line in places if file and line]


def excerpts_for(findings: Iterable[Finding]) -> list[Excerpt]:
    """Only for findings that this process has just made. A place whose file cannot be read gets no excerpt."""
    gravest_first = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    places = list(dict.fromkeys(place for finding in gravest_first for place in places_in(finding)))[:_MAX_EXCERPTS]
    sources = {file: _lines_of(Path(file)) for file in dict(places)}
    excerpts = []
    for file, line in places:
        if line <= len(sources[file]):
            first = max(1, line - _LINES_AROUND)
            lines = [_shown(each) for each in sources[file][first - 1 : line + _LINES_AROUND]]
            excerpts.append(Excerpt(file, line, first, lines))
    return excerpts


def _lines_of(path: Path) -> list[bytes]:
    try:
        # Opening a pipe could wait for ever.
        return path.read_bytes().splitlines() if path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES else []
    except OSError:
        return []


def _shown(line: bytes) -> str:
    text = line.decode(errors="replace").expandtabs(4).rstrip()
    return text[:_MAX_LINE_LENGTH] + " ..." * (len(text) > _MAX_LINE_LENGTH)
