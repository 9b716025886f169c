"""What a capture's tensors are held against: a second capture, or the tensors that a replay saved."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path

import numpy as np

from msdump._diff.captures import compare_captures
from msdump._diff.launches import Comparer
from msdump._diff.result import Difference, Tolerance
from msdump._diff.sequence import rejoin
from msdump._diff.streams import Stream, paired_streams
from msdump._diff.tensors import tensor_pairs
from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES
from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.compare import compare
from msdump._replay.result import Mismatch
from msdump._report.pictures import number_text
from msdump._store.arrays import Pieces
from msdump._store.capture import Capture
from msdump._store.launch import Argument, Launch, Moment
from msdump._units import counted

Progress = Callable[[str], None]

_SAVED_FOLDER = re.compile(r"([0-9]+)-([0-9]+)(-[0-9]+)?")


@dataclass(frozen=True)
class Finding:
    text: str
    launch: str | None = None


@dataclass(frozen=True)
class Versions:
    """One tensor as captured, and as the other side has it."""

    arg: Argument
    moment: Moment
    nbytes: int
    ours: Callable[[], Pieces]
    theirs: Callable[[], Pieces]

    @cached_property
    def mismatch(self) -> Mismatch | None:
        return compare(self.arg, self.ours(), self.theirs())

    def difference(self, other_side: str) -> str | None:
        if (found := self.mismatch) is None:
            return None
        unit = "elements" if self.arg.dtype else "bytes"
        values = f"{number_text(found.expected)} here, {number_text(found.actual)} in {other_side}"
        return (
            f"{found.count:,} of {found.total:,} {unit} differ, {found.beyond_tolerance:,} beyond tolerance; "
            f"first at {list(found.first_index)}: {values}"
        )


class Comparison:
    """On its own, it compares with nothing."""

    def __init__(self, other_side: str = "") -> None:
        self.other_side = other_side
        self.summary = ""
        self.findings: list[Finding] = []
        # By launch: how it differs.
        self.differences: dict[str, str] = {}

    def remark(self, launch: Launch) -> str | None:
        return None

    def versions(self, launch: Launch) -> Iterator[Versions]:
        return iter(())


class SecondCapture(Comparison):
    def __init__(self, ours: Capture, theirs: Capture, progress: Progress) -> None:
        super().__init__("B")
        self._theirs = theirs
        self._partners: dict[str, str] = {}
        self._gaps: dict[str, str] = {}
        firsts = compare_captures(ours, theirs, Tolerance(), progress).differences
        for first in firsts:
            text = f"{first.clue.cause}: {first.clue.message}"
            self.findings.append(Finding(f"{first.a.kernel}, {text}", first.a.id) if first.a else Finding(text))
        # `diff` stops at a stream's first difference. The report also shows how it spreads.
        for a, b in paired_streams(ours, theirs):
            comparer = Comparer(Tolerance())
            for i, j in _aligned(a, b, firsts):
                self._note(a.launch(i), b.launch(j), comparer)
                progress(f"{counted(len(self._partners), 'launch')} paired so far")
            a.close()
            b.close()
        self.summary = (
            f"This capture is A, and {theirs.path} is B. Pairs of launches: {len(self._partners):,}. "
            f"Different: {len(self.differences):,}. Not fully compared: {len(self._gaps):,}."
        )

    def _note(self, x: Launch, y: Launch, comparer: Comparer) -> None:
        self._partners[x.id] = y.id
        outcome = comparer.compare(x, y)
        if outcome.clue:
            self.differences[x.id] = f"{outcome.clue.cause}: {outcome.clue.message}"
        elif outcome.gap:
            self._gaps[x.id] = outcome.gap

    def remark(self, launch: Launch) -> str:
        if launch.id not in self._partners:
            return "B has no such launch"
        found = self.differences.get(launch.id) or self._gaps.get(launch.id) or "no difference"
        return f"paired with {self._partners[launch.id]} in B; {found}"

    def versions(self, launch: Launch) -> Iterator[Versions]:
        if launch.id not in self._partners:
            return
        for pair in tensor_pairs(launch, self._theirs.launch(self._partners[launch.id])):
            x, y = pair.args
            if (x.dtype and y.dtype and x.dtype != y.dtype) or (x.shape and y.shape and x.shape != y.shape):
                continue
            matters: dict[Moment, bool] = {"before": pair.access != "out", "after": pair.has_outputs}
            for moment in matters:
                if matters[moment] and pair.a.content(moment) and pair.b.content(moment):
                    ours, theirs = (partial(side.read, moment, pair.size) for side in (pair.a, pair.b))
                    yield Versions(x, moment, pair.size, ours, theirs)


def _aligned(a: Stream, b: Stream, firsts: list[Difference]) -> Iterator[tuple[int, int]]:
    """Positions of partners, by their operators, and in agreement with what `diff` found."""
    places_a, places_b = _places(a), _places(b)
    skips, anchors = {}, {}
    for first in firsts:
        if first.a and first.b and first.a.id in places_a and first.b.id in places_b:
            if first.clue.cause == "sequence":
                skips[places_a[first.a.id], places_b[first.b.id]] = first.unmatched
            else:
                anchors[places_a[first.a.id]] = places_b[first.b.id]
    i = j = 0
    while i < len(a) and (j := anchors.get(i, j)) < len(b):
        if (i, j) in skips:
            step = skips.pop((i, j))
        elif a.operators[i] != b.operators[j]:
            step = rejoin(a.operators, b.operators, i, j)
        else:
            yield i, j
            step = (1, 1)
        i, j = i + step[0], j + step[1]


def _places(stream: Stream) -> dict[str, int]:
    process = stream.process and stream.process.number
    return {f"{process}:{number}": place for place, number in enumerate(stream.numbers)}


class SavedReplay(Comparison):
    def __init__(self, capture: Capture, folder: Path, progress: Progress) -> None:
        super().__init__("the replay")
        self._folders = _saved_launches(folder)
        self._remarks: dict[str, str] = {}
        verdicts: Counter[str] = Counter()
        for launch_id in self._folders:
            progress(f"comparing launch {launch_id} with its replay")
            launch = capture.launch(launch_id)
            verdict, text = self._judge(launch)
            verdicts[verdict] += 1
            self._remarks[launch_id] = f"{verdict}; {text}"
            if verdict == "different":
                self.differences[launch_id] = text
                self.findings.append(Finding(f"{launch.kernel}, {text}", launch_id))
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items())
        self.summary = f"Against the replay saved in {folder}: {counts}."

    def _judge(self, launch: Launch) -> tuple[str, str]:
        if not (outputs := list(self.versions(launch))):
            return "unchecked", "no output is both captured and saved by the replay"
        if not (unequal := [(each, each.mismatch.beyond_tolerance) for each in outputs if each.mismatch]):
            return "identical", "the replay left the same bytes in each output"
        worst, beyond = max(unequal, key=itemgetter(1))
        return "different" if beyond else "close", f"{worst.arg._label}: {worst.difference(self.other_side)}"

    def remark(self, launch: Launch) -> str:
        return self._remarks.get(launch.id, "not replayed")

    def versions(self, launch: Launch) -> Iterator[Versions]:
        for arg in launch._tensors if launch.id in self._folders else ():
            path = self._folders[launch.id] / f"arg{'-'.join(map(str, arg._path))}.npy"
            if arg._may_be_output and arg._pieces("after") is not None and path.is_file():
                yield Versions(arg, "after", arg.nbytes, partial(_captured, arg), partial(_saved, path, arg))


def _saved_launches(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise MsdumpError(f"{folder} is not a folder: give --replay the folder that `msdump replay --save` wrote")
    is_one_launch = any(folder.glob("arg*.npy"))
    found = {}
    for path in [folder.resolve()] if is_one_launch else sorted(folder.iterdir()):
        if match := _SAVED_FOLDER.fullmatch(path.name):
            if match[3] and not is_one_launch:
                raise MsdumpError(f"{folder} holds a sweep: give --replay one of its folders, such as {path}")
            found[int(match[1]), int(match[2])] = path
    if not found:
        raise MsdumpError(f"{folder} holds no replayed launch: write some with `msdump replay DIR --save {folder}`")
    return {f"{process}:{number}": found[process, number] for process, number in sorted(found)}


def _captured(arg: Argument) -> Pieces:
    return arg._pieces("after") or ()


def _saved(path: Path, arg: Argument) -> Iterator[bytes]:
    """Skips the header, since NumPy cannot read back every 8-bit float type that it writes."""
    with path.open("rb") as file:
        try:
            major, _ = np.lib.format.read_magic(file)
        except ValueError as error:
            raise MsdumpError(f"{path} is not a .npy file: run `msdump replay --save` again") from error
        file.seek(int.from_bytes(file.read(2 if major == 1 else 4), "little"), os.SEEK_CUR)
        size = path.stat().st_size - file.tell()
        if size != arg.nbytes - arg.nbytes % numpy_dtype(arg.dtype).itemsize:
            raise MsdumpError(
                f"{path} holds {size} bytes, but {arg._label} of launch {arg._launch.id} has {arg.nbytes}: "
                "replay this capture, with the same -c as the report"
            )
        while piece := file.read(CHUNK_BYTES):
            yield piece
