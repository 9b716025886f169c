"""What a check has found, how severe that is, and whether it fails a replay."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from msdump._config.values import suggest
from msdump._errors import MsdumpError
from msdump._text import on_one_line

Severity = Literal["error", "warning", "note"]
# The gravest first.
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

RACES = ("pipe-race", "core-race", "cache-race")
# A race between two writes of different blocks is reported under this kind too, which scripts knew first.
WRITE_CONFLICT = "write-conflict"
KINDS = (
    *RACES,
    *("assertion", "atomic-left-on", "barrier-misuse", "checks-incomplete", "crash", "deadlock", "dropped-tail"),
    "division-by-zero",
    *("fault", "flag-misuse", "input-written", "local-memory-exhausted", "misaligned", "narrowed"),
    *("nondeterministic", "out-of-bounds-access", "out-of-bounds-read", "out-of-bounds-write", "overlap"),
    *("padding-read", "padding-write", "queue-misuse", "rounding-mode", "signed-overflow", "size-never-given"),
    *("tiling-size", "timeout", "uninitialized-local", "uninitialized-mask", "uninitialized-variable"),
    *("uninitialized-workspace", "unwritten-output", "wrong-core", "wrong-layout", WRITE_CONFLICT),
)
# An object that runs its own instructions gets no check for these.
NEEDING_THE_ENGINE = (
    *RACES,
    *("deadlock", "narrowed", "overlap", "signed-overflow", "size-never-given"),
    *("uninitialized-mask", "uninitialized-variable"),
)


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    file: str | None = None
    line: int | None = None
    severity: Severity = "warning"
    # The second place of a finding that has two, such as the earlier access of a race.
    other_file: str | None = None
    other_line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        return on_one_line(f"{place}{self.severity}: {self.kind}: {self.message}")

    def __repr__(self) -> str:
        return f"<Finding {self}>"


def is_at_least(severity: Severity, threshold: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(threshold)


def any_fails(findings: Iterable[Finding], fail_on: Severity) -> bool:
    return any(is_at_least(finding.severity, fail_on) for finding in findings)


def twins_in(findings: Collection[Finding]) -> set[Finding]:
    """Returns the findings that only repeat a `core-race` under its older kind."""
    races = {_places_of(finding) for finding in findings if finding.kind == "core-race"}
    return {finding for finding in findings if finding.kind == WRITE_CONFLICT and _places_of(finding) in races}


def _places_of(finding: Finding) -> tuple[str | int | None, ...]:
    return finding.file, finding.line, finding.other_file, finding.other_line


def without(findings: Collection[Finding], kinds: Collection[str]) -> list[Finding]:
    twins = twins_in(findings) if "core-race" in kinds else set()
    return [finding for finding in findings if finding.kind not in kinds and finding not in twins]


def check_gate(fail_on: str, ignore: Collection[str]) -> None:
    if fail_on not in SEVERITIES:
        raise MsdumpError(f"there is no severity {fail_on!r}: choose error, warning or note")
    if isinstance(ignore, str):
        raise MsdumpError('ignore must be a list, such as ignore=["overlap"]')
    for kind in ignore:
        if kind not in KINDS:
            raise MsdumpError(f"there is no kind of finding {kind!r} to ignore; {suggest(kind, list(KINDS))}")
