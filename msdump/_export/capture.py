"""Writes the chosen launches as a new capture."""

import itertools
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._errors import MsdumpError
from msdump._export.processes import ALL_DAMAGED, by_process
from msdump._export.staging import staged_folder
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._store.upgrade import culprits_of
from msdump._store.verify import skipping_if_damaged
from msdump._store.writer import CaptureWriter
from msdump._units import counted, format_size

_LAUNCHES_PER_WRITE = 1024
_MAX_RENUMBERED_LISTED = 10


def write_capture(
    capture: StoredCapture,
    launches: Sequence[StoredLaunch],
    path: Path,
    progress: Callable[[str], None],
    losses: Losses | None,
) -> list[str]:
    with staged_folder(path) as root:
        copy = _Copy(capture, CaptureWriter(root, "refuse"), losses)
        for first, group in by_process(capture, launches, losses):
            for _ in copy.add_process(first.process, group):
                progress(f"{copy.count} of {len(launches)} exported")
        if not copy.count:
            raise MsdumpError(ALL_DAMAGED)
        copy.write_runs()
    remarks = [f"launch {old} is now {new}" for old, new in copy.renumbered]
    if unlisted := copy.renumbered_count - len(remarks):
        remarks.append(f"and {counted(unlisted, 'more launch')}: `msdump show` prints the old number of each launch")
    return [
        *remarks,
        f"{path} holds the launches' data: arguments, command lines, host names, and {format_size(copy.blob_bytes)} "
        "of tensors and kernel code. Share it only with people who are allowed to see this data",
    ]


class _Copy:
    def __init__(self, capture: StoredCapture, writer: CaptureWriter, losses: Losses | None) -> None:
        self.count = self.blob_bytes = self.renumbered_count = 0
        self.renumbered: list[tuple[str, str]] = []
        self._writer = writer
        self._losses = losses
        self._runs = capture.runs_by_id(losses)
        # Launches are equal when id and run are, so each run gets a new name.
        self._new_runs: dict[str, str] = {}
        self._pids: set[tuple[str, int]] = set()
        blamed = (each.launch_id for run in self._runs.values() for each in culprits_of(run))
        # By the old id: the process and the number in the new capture.
        self._blamed: dict[str, tuple[int, int] | None] = dict.fromkeys(blamed)
        self._copied: set[tuple[str, ...]] = set()

    def add_process(self, process: fmt.ProcessRecord, launches: Iterator[StoredLaunch]) -> Iterator[None]:
        """Yields after each launch."""
        self._pids.add((process.run, process.pid))
        run = self._new_runs.setdefault(process.run, secrets.token_hex(8))
        writer = self._writer.add_process(replace(process, run=run, graphs=False))
        number = 0
        while batch := list(itertools.islice(launches, _LAUNCHES_PER_WRITE)):
            records, timings = [], []
            for launch in batch:
                with skipping_if_damaged(launch, self._losses):
                    records.append(self._copy_launch(launch, writer.number, number))
                    if timing := launch.timing:
                        timings.append((number, *timing))
                    number += 1
                yield
            if records:
                writer.append(records)
            if timings:
                writer.append_timings(timings)

    def write_runs(self) -> None:
        for old, new in self._new_runs.items():
            if run := self._runs.get(old):
                self._writer.run_id = new
                graphs = [graph for graph in run.graphs if (old, graph.pid) in self._pids]
                moved = ((each, self._blamed[each.launch_id]) for each in culprits_of(run))
                culprits = [
                    replace(each, process=place[0], number=place[1], execution=None) for each, place in moved if place
                ]
                self._writer.write_run(replace(run, graphs=graphs, culprits=culprits, launches={}))

    def _copy_launch(self, launch: StoredLaunch, process: int, number: int) -> fmt.LaunchRecord:
        record = replace(launch.record, number=number, args=launch.arg_records(), notes=launch.stored_notes())
        if record.execution is not None:
            record.graph = None
        record.executions_before, record.recorded, record.execution = 0, 0, None
        if launch.signature and launch.signature.tiling:
            record.tiling_layout = self._writer.blobs.put_content(msgspec.json.encode(launch.tiling_layout()))
        else:
            self._copy_content(launch, record.tiling_layout)
        if dump := record.dump:
            for region in dump.regions:
                self._copy_content(launch, region.before)
                self._copy_content(launch, region.after)
            if dump.binary:
                self._copy_content(launch, dump.binary.image)
                self._copy_content(launch, dump.binary.sidecar)

        new_id = f"{process}:{number}"
        if launch.id in self._blamed:
            self._blamed[launch.id] = (process, number)
        if new_id != launch.id:
            record.notes.append(reasons.EXPORTED.given(launch.id))
            self.renumbered_count += 1
            if len(self.renumbered) < _MAX_RENUMBERED_LISTED:
                self.renumbered.append((launch.id, new_id))
        self.count += 1
        return record

    def _copy_content(self, launch: StoredLaunch, content: fmt.Content | None) -> None:
        if content and tuple(content.blobs) not in self._copied:
            for chunk in launch.blobs.read(content):
                self.blob_bytes += self._writer.blobs.put(chunk)[1]
            self._copied.add(tuple(content.blobs))
