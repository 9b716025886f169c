"""`msdump.diff`."""

import math
from typing import NoReturn

from msdump._api.capture import AnyCapture, opened
from msdump._api.launch import Launch
from msdump._diff import result as stored
from msdump._diff.captures import compare_captures
from msdump._diff.wording import paragraphs
from msdump._errors import MsdumpError
from msdump._replay.options import ignore_progress
from msdump._text import on_one_line


class Difference:
    """The place where a stream of one capture stops agreeing with the same stream of the other."""

    def __init__(self, difference: stored.Difference) -> None:
        clue = difference.clue
        # Either is None if that capture's stream has ended.
        self.a = difference.a and Launch(difference.a)
        self.b = difference.b and Launch(difference.b)
        self.cause = clue.cause
        self.message = clue.message
        self.arg = clue.args[0].path[0] if clue.args else None
        self.fields = clue.fields
        self.notes = clue.notes
        # For an input that differs: the launch in each capture that wrote it last, where that is certain.
        writers = [Launch(each.launch) if each.launch and each.certain else None for each in difference.writers or ()]
        self.writer_a = writers[0] if writers else None
        self.writer_b = writers[1] if writers else None

    def __str__(self) -> str:
        a, b = (f"{launch.id} {launch.kernel_name}" if launch else "no launch" for launch in (self.a, self.b))
        return on_one_line(f"{self.cause} of A {a} and B {b}: {self.message}")

    def __repr__(self) -> str:
        return f"<Difference in {self}>"


class DiffResult:
    """What `diff` found. Printing it gives the text of `msdump diff`."""

    def __init__(self, report: stored.Report) -> None:
        self.verdict = report.verdict
        self.ok = report.verdict == "same"
        self.differences = list(map(Difference, report.differences))
        self.first = self.differences[0] if self.differences else None
        self.pairs = report.pairs
        # For each reason, how many pairs of launches could not be compared in full.
        self.not_compared = {reason: group.count for reason, group in report.not_compared.items()}
        self.caveats = [f"In {caveat.side.upper()}, {caveat.message}" for caveat in report.caveats]
        self._stored = report

    def __str__(self) -> str:
        return "\n".join(on_one_line(line) for paragraph in paragraphs(self._stored) for line in paragraph.lines)

    def __repr__(self) -> str:
        return f"<DiffResult {self.verdict}\n{self}>".replace("\n", "\n  ")

    def __bool__(self) -> NoReturn:
        raise TypeError('a diff may be "same", "different" or "unchecked": test its `ok` or its `verdict`')


def diff(a: AnyCapture, b: AnyCapture, *, rtol: float = 0, atol: float = 0) -> DiffResult:
    """Finds the first launch that differs between two captures, and the cause. Each is a Capture or a folder.

    `rtol` and `atol` are the relative and the absolute tolerance for tensors whose type is known.
    """
    if not all(0 <= tolerance < math.inf for tolerance in (rtol, atol)):
        raise MsdumpError("a tolerance must be a finite number, 0 or more")
    captures = opened(a)._stored, opened(b)._stored
    return DiffResult(compare_captures(*captures, stored.Tolerance(rtol, atol), ignore_progress))
