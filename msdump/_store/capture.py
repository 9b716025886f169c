"""Reads a capture. Needs neither Frida nor CANN."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msdump import _format as fmt
from msdump._errors import MsdumpError
from msdump._reasons import culprit_sentence
from msdump._store.blobs import Blobs
from msdump._store.files import read_record
from msdump._store.launch import StoredLaunch
from msdump._store.lines import has_unlisted_lines
from msdump._store.losses import Losses
from msdump._store.manifest import require_known_version
from msdump._store.numbering import find_launch, launch_count
from msdump._store.order import Launches
from msdump._store.process import Process
from msdump._store.upgrade import culprits_of, upgraded_run

_PROCESS_NAME = re.compile("0|[1-9][0-9]{0,17}")


class NoSuchLaunch(MsdumpError):
    """The id names no launch of the capture. A launch that is damaged raises a plain MsdumpError."""


class StoredCapture:
    def __init__(self, path: str | os.PathLike[str], config: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path)
        require_known_version(self.path)
        self.blobs = Blobs(self.path.resolve())
        signatures = {}
        if config is not None:
            from msdump._config.load import load_settings

            signatures = load_settings(Path(config)).kernels
        numbers = sorted(int(name) for name in _names_in(self.path / fmt.PROCESSES) if _PROCESS_NAME.fullmatch(name))
        self._all_processes = [Process(self.blobs, number, signatures) for number in numbers]
        self.processes = {process.number: process for process in self._all_processes if process.count}
        self.launches = Launches(self.processes)

    def launch(self, launch_id: str | int) -> StoredLaunch:
        match = re.fullmatch(r"(?:([0-9]{1,18}):)?([0-9]{1,18})(?:@([0-9]{1,18}))?", str(launch_id))
        if not match:
            raise NoSuchLaunch(f"{launch_id!r} is not a launch id: write PROCESS:NUMBER, as `msdump ls` shows")
        if match[1] is None and len(self.processes) > 1:
            example = f"{next(iter(self.processes))}:{match[2]}"
            raise NoSuchLaunch(
                f"the capture has launches of {len(self.processes)} processes: write PROCESS:NUMBER, for example "
                f"{example}"
            )
        process = self.processes.get(int(match[1]) if match[1] else next(iter(self.processes), 0))
        execution = None if match[3] is None else int(match[3])
        launch = find_launch(process, int(match[2]), None) if process else None
        if process is None or launch is None:
            ranges = ", ".join(f"{p.number}:0 to {p.number}:{launch_count(p) - 1}" for p in self.processes.values())
            raise NoSuchLaunch(f"{self.path} has no launch {launch_id}; it has {ranges or 'none'}")
        if execution is not None and (found := find_launch(process, int(match[2]), execution)):
            return found
        if execution is not None:
            cause = (
                f"launch {launch.id} was not recorded into a graph"
                if launch.graph is None
                else f"`msdump ls` lists the executions of launch {launch.id}; only `msdump run --graphs` records "
                "executions"
            )
            raise NoSuchLaunch(f"{self.path} has no execution {launch_id}: {cause}")
        return launch

    def runs_by_id(self, losses: Losses | None = None) -> dict[str, fmt.RunRecord]:
        """Returns the runs, the earliest first. A damaged run is noted in `losses`, or raises if `losses` is None."""
        runs = {}
        for path in sorted((self.path / fmt.RUNS).glob("[!.]*.json")):
            try:
                runs[path.stem] = upgraded_run(read_record(self.path, path, fmt.RunRecord))
            except MsdumpError as error:
                if losses is None:
                    raise
                losses.add(str(error))
        return dict(sorted(runs.items(), key=lambda item: item[1].started_ns))

    def runs(self, losses: Losses | None = None) -> list[fmt.RunRecord]:
        return list(self.runs_by_id(losses).values())

    def culprits(self) -> dict[str, str]:
        """By launch id: what its run says of each launch that failed or did not finish."""
        return {each.launch_id: culprit_sentence(each) for run in self.runs(Losses()) for each in culprits_of(run)}

    def inspect(self, losses: Losses | None) -> list[fmt.RunRecord]:
        """Returns the runs, having looked for the damage that reading launches would not show."""
        runs = self.runs_by_id(losses)
        for process in self._all_processes:
            for problem in _hidden_problems(self.blobs.root, process, runs):
                if losses is None:
                    raise MsdumpError(problem)
                losses.add(problem)
        return list(runs.values())


def _hidden_problems(root: Path, process: Process, runs: dict[str, fmt.RunRecord]) -> Iterator[str]:
    if problem := process.timings.drop_if_unreadable():
        yield problem
    with suppress(MsdumpError):
        run = runs.get(process.record.run)
        if run and run.has_ended and has_unlisted_lines(root, process.folder):
            yield f"{process.folder / fmt.INDEX_FILE} is incomplete, so the last launches of its process are missing"


def _names_in(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir()]
    except FileNotFoundError:
        return []  # git and some archivers drop empty folders
    except OSError as error:
        raise MsdumpError(f"cannot read {folder}: {error.strerror}") from error
