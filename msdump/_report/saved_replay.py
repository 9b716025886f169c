"""The results that `replay --save` wrote, for the page."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._kernel.demangling import readable_name
from msdump._replay.findings import SEVERITIES, any_fails
from msdump._replay.inside.chart import PipeChart
from msdump._replay.saved import (
    EXPECTED_FOLDER,
    RESULT_FILE,
    SavedResult,
    read_chart,
    read_result,
    read_tensor,
    tensor_file,
)
from msdump._replay.wording import details_by_topic, shown_findings, totals
from msdump._report.comparisons import Comparison, Errors, Line, Notice, Progress, Standing, shortened
from msdump._report.source_lines import with_source
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Array, batches
from msdump._store.capture import NoSuchLaunch, StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._units import counted

_SAVED_FOLDER = re.compile(r"(?P<process>[0-9]+)-(?P<number>[0-9]+)(?P<execution>@[0-9]+)?(?P<step>-[0-9]+)?")
# The worst first.
_LABELS = {
    "failed": "replay failed",
    "different": "differs",
    "unchecked": "unchecked",
    "close": "close",
    "identical": "identical",
}
_NO_VERDICT = "no verdict"


class SavedReplay(Comparison):
    def __init__(self, capture: StoredCapture, folder: Path, progress: Progress) -> None:
        super().__init__()
        self._folders: dict[str, Path] = {}
        self._results: dict[str, SavedResult] = {}
        # For folders that hold no result: the outputs whose saved bytes are not the captured ones.
        self._unequal: dict[str, list[StoredArgument]] = {}
        for path in _launch_folders(folder):
            progress(f"reading {path}")
            self._read(capture, path)
        results = list(self._results.values())
        remarkable = [each for each in results if each.verdict != "identical" or each.findings or each.costs]
        remarkable.sort(key=_gravity)
        gravest = next((each for each in remarkable if each.excerpts), None)
        notices = [_notice(each, shows_source=each is gravest) for each in remarkable]
        notices += [Notice(self._bytes_text(each), each) for each, args in self._unequal.items() if args]
        self.notable = [notice.launch for notice in notices if notice.launch]
        self.notices = shortened(notices, "The list of launches gives the verdict of each.")
        unjudged = f"{len(self._unequal)} with {_NO_VERDICT}" * bool(self._unequal)
        errors = sum(finding.severity == "error" for each in results for finding in shown_findings(each))
        self.verdict = "; ".join(filter(None, (totals(results), counted(errors, "error") * bool(errors), unjudged)))
        self.is_clean = not unjudged and all(
            _agrees(each) and not any_fails(each.findings, "warning") for each in results
        )
        self.has_errors = bool(errors)
        self.summary = f"The replay was saved in {folder}."
        if unjudged:
            self.warnings.append(
                f"no {RESULT_FILE} was saved for {counted(len(self._unequal), 'launch')}, so msdump knows neither the "
                "verdict nor which capture was replayed. Run `msdump replay --save` again"
            )

    def _read(self, capture: StoredCapture, folder: Path) -> None:
        if result := read_result(folder):
            if not _is_in(capture, result):
                raise MsdumpError(
                    f"{folder} holds a replay of another capture. Give the report the capture that was replayed, "
                    f"or run `msdump replay {capture.path} --save` with a new folder"
                )
            self._folders[result.launch], self._results[result.launch] = folder, result
        elif match := _SAVED_FOLDER.fullmatch(folder.name):
            launch = capture.launch(f"{match['process']}:{match['number']}{match['execution'] or ''}")
            self._folders[launch.id], self._unequal[launch.id] = folder, list(_unequal_outputs(launch, folder))

    def standing(self, launch: StoredLaunch) -> Standing:
        if launch.id in self._unequal:
            return Standing(self._bytes_text(launch.id), _NO_VERDICT)
        if (result := self._results.get(launch.id)) is None:
            return Standing("not replayed")
        severities = Counter(finding.severity for finding in shown_findings(result))
        label = ", ".join([_LABELS[result.verdict], *(counted(count, name) for name, count in severities.items())])
        differs = result.verdict in ("failed", "different") or any_fails(result.findings, "error")
        lines = [("verdict", result.verdict), *with_source(details_by_topic(result), result)]
        costs = "\n".join(text for topic, text in lines if topic == "costs")
        return Standing("", label, differs, tuple(line for line in lines if line[0] != "costs"), costs)

    def chart(self, launch: StoredLaunch) -> PipeChart | None:
        return read_chart(self._folders[launch.id]) if launch.id in self._results else None

    def _bytes_text(self, launch_id: str) -> str:
        labels = ", ".join(arg.label for arg in self._unequal[launch_id])
        return _NO_VERDICT + f"; the saved bytes of {labels} are not the captured ones" * bool(labels)

    def errors(self, launch: StoredLaunch) -> Iterator[Errors]:
        if (folder := self._folders.get(launch.id)) is None:
            return
        for arg in self._unequal.get(launch.id, ()):
            form = (arg.dtype, arg.array_shape, arg.nbytes)
            pairs = partial(_captured_and_saved, arg, folder)
            yield Errors(arg, "after, against the saved tensor", "every changed bit is shown", *form, pairs)
        result = self._results.get(launch.id)
        for mismatch, tensor in zip(result.mismatches, result.compared, strict=True) if result else ():
            # Another signature may number the arguments in another way.
            there = [arg for arg in launch.tensors if arg.record.data_at == tensor.address]
            for arg in sorted(there, key=lambda arg: arg.path != tensor.path)[:1]:
                form = (mismatch.dtype, tensor.shape, tensor.nbytes)
                pairs = partial(_expected_and_saved, folder, tensor.path, mismatch.dtype, tensor.nbytes)
                yield Errors(arg, "errors of the replay", str(mismatch), *form, pairs, tensor.tolerance)


def _agrees(result: SavedResult) -> bool:
    return result.verdict in ("identical", "close")


def _gravity(result: SavedResult) -> tuple[bool, int, int]:
    """The worst result sorts first. A race with correct outputs is worse than a launch that was not checked."""
    severity = min((SEVERITIES.index(finding.severity) for finding in result.findings), default=len(SEVERITIES))
    is_bad = result.verdict in ("failed", "different") or any_fails(result.findings, "error")
    return not is_bad, list(_LABELS).index(result.verdict) if not _agrees(result) else len(_LABELS), severity


def _notice(result: SavedResult, *, shows_source: bool) -> Notice:
    """Longer explanations, and the source of all but the most severe finding, appear only in the launch's panel."""
    lines: list[Line] = [line for line in details_by_topic(result) if line[0] not in ("why", "costs")]
    text = f"({readable_name(result.kernel)}): {result.verdict}"
    return Notice(text, result.launch, tuple(with_source(lines, result, limit=int(shows_source))))


def _is_in(capture: StoredCapture, result: SavedResult) -> bool:
    try:
        return ":" in result.launch and result.is_of(capture.launch(result.launch))
    except NoSuchLaunch:
        return False


def _launch_folders(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise MsdumpError(f"{folder} is not a folder. Give --replay the folder that `msdump replay --save` wrote")
    if (folder / RESULT_FILE).is_file():
        return [folder]
    is_one_launch = any(folder.glob("arg*.npy"))
    found = {}
    for path in [folder.resolve()] if is_one_launch else sorted(folder.iterdir()):
        if match := _SAVED_FOLDER.fullmatch(path.name):
            if match["step"] and not is_one_launch:
                raise MsdumpError(f"{folder} holds a sweep. Give --replay one of its folders, such as {path}")
            found[int(match["process"]), int(match["number"]), int((match["execution"] or "@-1")[1:])] = path
    if not found:
        raise MsdumpError(
            f"{folder} holds no replayed launch. To save some there, run `msdump replay DIR --save {folder}`"
        )
    return [found[numbers] for numbers in sorted(found)]


def _unequal_outputs(launch: StoredLaunch, folder: Path) -> Iterator[StoredArgument]:
    for arg in launch.tensors:
        if arg.may_be_output and arg.pieces("after") is not None and tensor_file(folder, arg.path).is_file():
            pairs = _captured_and_saved(arg, folder)
            if any(ours.tobytes() != theirs.tobytes() for ours, theirs in pairs):
                yield arg


def _captured_and_saved(arg: StoredArgument, folder: Path) -> Iterator[tuple[Array, Array]]:
    saved = read_tensor(tensor_file(folder, arg.path), arg.dtype, arg.nbytes)
    return zip(batches(arg.pieces("after") or (), arg.dtype), batches(saved, arg.dtype), strict=True)


def _expected_and_saved(
    folder: Path, path: tuple[int, ...], dtype: str | None, nbytes: int
) -> Iterator[tuple[Array, Array]]:
    files = (tensor_file(each, path) for each in (folder / EXPECTED_FOLDER, folder))
    expected, saved = (batches(read_tensor(file, dtype, nbytes), dtype) for file in files)
    return zip(expected, saved, strict=True)
