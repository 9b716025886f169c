"""The result of a comparison as sentences. The command and the report both use these."""

from collections.abc import Iterator
from dataclasses import dataclass

from msdump._diff.result import Caveat, Difference, Group, Report, Writer
from msdump._store.launch import StoredLaunch
from msdump._units import counted

_MAX_LISTED = 8


@dataclass(frozen=True)
class Paragraph:
    lines: list[str]
    # The launch of A that it is about.
    launch: str | None = None


def paragraphs(report: Report) -> Iterator[Paragraph]:
    for position, difference in enumerate(report.differences[:_MAX_LISTED]):
        lines = _difference_lines("Then" if position else "First difference", difference)
        yield Paragraph(lines, difference.a.id if difference.a else None)
    yield from _rest(len(report.differences))
    if report.verdict == "same":
        yield Paragraph([f"No difference in {counted(report.pairs, 'launch')}"])
    elif report.verdict == "unchecked":
        yield Paragraph([f"Could not tell: {_what_was_compared(report)}"])
    for side in "ab":
        yield from _caveats([caveat for caveat in report.caveats if caveat.side == side])
    yield from _groups("Not compared", report.not_compared)
    yield from _groups("Ignored", report.ignored)


def _what_was_compared(report: Report) -> str:
    if report.pairs:
        return (
            f"the {counted(report.pairs, 'launch')} could be compared only in part, and that part shows no difference"
        )
    return "no launch in A has a matching launch in B" if any(report.unmatched) else "the captures hold no launches"


def _difference_lines(title: str, difference: Difference) -> list[str]:
    clue = difference.clue
    lines = [
        f"{title}: {clue.cause}",
        f"  A  {_name(difference.a)}",
        f"  B  {_name(difference.b)}",
        f"  {clue.message}",
    ]
    if difference.writers:
        lines += [f"  in {side}, {_origin(writer)}" for side, writer in zip("AB", difference.writers, strict=True)]
    return lines + [f"  note: {note}" for note in clue.notes]


def _name(launch: StoredLaunch | None) -> str:
    if launch is None:
        return "no more launches on this stream"
    details = ", ".join(filter(None, (launch.operator_label, None if launch.rank is None else f"rank {launch.rank}")))
    return f"{launch.id} {launch.kernel_name}" + f" ({details})" * bool(details)


def _origin(writer: Writer) -> str:
    if writer.launch is None:
        return "no earlier launch wrote these bytes"
    if writer.certain:
        return f"these bytes were last written by {_name(writer.launch)}"
    return f"these bytes may have been written by {_name(writer.launch)}, whose outputs were not stored"


def _caveats(caveats: list[Caveat]) -> Iterator[Paragraph]:
    """The list of each kind of caveat is shortened separately, so that one kind cannot hide another."""
    for code in dict.fromkeys(caveat.code for caveat in caveats):
        alike = list(dict.fromkeys(caveat for caveat in caveats if caveat.code == code))
        yield from (Paragraph([f"In {caveat.side.upper()}, {caveat.message}"]) for caveat in alike[:_MAX_LISTED])
        yield from _rest(len(alike))


def _groups(title: str, groups: dict[str, Group]) -> Iterator[Paragraph]:
    for reason, group in list(groups.items())[:_MAX_LISTED]:
        line = f"{title} in {counted(group.count, 'launch')}, first A {group.a} and B {group.b}: {reason}"
        yield Paragraph([line], group.a)
    yield from _rest(len(groups))


def _rest(total: int) -> Iterator[Paragraph]:
    if total > _MAX_LISTED:
        yield Paragraph([f"{total - _MAX_LISTED} more are not shown; `msdump diff --json` lists all of them"])
