"""Reads a capture. Needs neither Frida nor CANN."""

import heapq
import itertools
import os
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, overload

import numpy as np
from numpy.typing import NDArray

from msdump import _format as fmt
from msdump._config.load import load_settings
from msdump._errors import MsdumpError
from msdump._kernel.signature import Signature, find_signature
from msdump._store.blobs import Blobs
from msdump._store.files import MAX_JSON_BYTES, decode, open_inside, read_record
from msdump._store.launch import Launch
from msdump._store.manifest import require_known_version
from msdump._store.timings import Timings
from msdump._units import counted

# Each keeps two files open while it is merged.
_MAX_MERGED_PROCESSES = 256
_MAX_CACHED_MODELS = 4096


class Capture:
    """The launches in a capture folder, as it was when opened.

    `config` is a session file whose signatures replace those used at capture time.
    """

    def __init__(self, path: str | os.PathLike[str], config: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path)
        require_known_version(self.path)
        root = self.path.resolve()
        signatures = load_settings(Path(config)).kernels if config is not None else {}
        numbers = sorted(int(p.name) for p in (root / fmt.PROCESSES).glob("*") if re.fullmatch("[0-9]+", p.name))
        processes = [_Process(root, number, signatures) for number in numbers]
        self._processes = {process.number: process for process in processes if process.count}
        self.launches: Sequence[Launch] = _Launches(list(self._processes.values()))

    def __repr__(self) -> str:
        return f"<Capture {self.path}: {counted(len(self.launches), 'launch')}>"

    def launch(self, launch_id: str | int) -> Launch:
        """Finds `PROCESS:NUMBER`. The bare number will do when one process launched."""
        match = re.fullmatch(r"(?:([0-9]{1,18}):)?([0-9]{1,18})", str(launch_id))
        if not match:
            raise MsdumpError(f"{launch_id!r} is not a launch: write PROCESS:NUMBER, as `msdump ls` shows")
        if match[1] is None and len(self._processes) > 1:
            example = f"{next(iter(self._processes))}:{match[2]}"
            raise MsdumpError(f"{len(self._processes)} processes launched: write PROCESS:NUMBER, as in {example}")
        process = self._processes.get(int(match[1]) if match[1] else next(iter(self._processes), 0))
        if process is None or int(match[2]) >= process.count:
            ranges = ", ".join(f"{p.number}:0 to {p.number}:{p.count - 1}" for p in self._processes.values())
            raise MsdumpError(f"{self.path} has no launch {launch_id}; it has {ranges or 'none'}")
        return process.launch(int(match[2]))

    def _runs(self) -> list[fmt.RunRecord]:
        paths = (self.path / fmt.RUNS).glob("[!.]*.json")
        runs = (read_record(self.path, path, fmt.RunRecord) for path in paths)
        return sorted(runs, key=lambda run: run.started_ns)

    def _culprits(self) -> dict[str, str]:
        """By launch id: what its run says of each launch that failed or did not finish."""
        sentences = (re.match(r"launch (\S+) .*", line, re.DOTALL) for run in self._runs() for line in run.culprits)
        return {sentence[1]: sentence[0] for sentence in sentences if sentence}


class _Process:
    def __init__(self, root: Path, number: int, signatures: Mapping[str, Signature]) -> None:
        self.number = number
        self._root = root
        self._folder = root / fmt.PROCESSES / str(number)
        self._signatures = signatures
        self.timings = Timings(root, self._folder / fmt.TIMINGS_FILE)
        self._model = lru_cache(_MAX_CACHED_MODELS)(self._read_model)
        index = self._folder / fmt.INDEX_FILE
        # Read before the index, which takes these launches over when they finish.
        running = self._read_running()
        self._indexed = index.stat().st_size // fmt.INDEX_ENTRY.size if index.exists() else 0
        self._running = [record for record in running if record.number >= self._indexed]
        self.count = self._indexed + len(self._running)

    def _read_running(self) -> list[fmt.LaunchRecord]:
        path = self._folder / fmt.RUNNING_FILE
        try:
            return read_record(self._root, path, list[fmt.LaunchRecord])
        except MsdumpError as error:
            if isinstance(error.__cause__, FileNotFoundError):
                return []
            raise

    @cached_property
    def _record(self) -> fmt.ProcessRecord:
        return read_record(self._root, self._folder / fmt.PROCESS_FILE, fmt.ProcessRecord)

    def times(self) -> NDArray[np.uint64]:
        """Never decreasing, so that merging processes keeps each one's order."""
        entries = b""
        if self._indexed:
            with open_inside(self._root, self._folder / fmt.INDEX_FILE) as index:
                entries = self._read_entries(index, self._indexed)
        running = np.array([record.time_ns % (1 << 64) for record in self._running], "<u8")
        return np.maximum.accumulate(np.concatenate([np.frombuffer(entries, "<u8")[2::3], running]))

    def launch(self, number: int) -> Launch:
        return next(self.launches(number))

    def launches(self, first: int = 0) -> Iterator[Launch]:
        indexed = self._indexed_records(first) if first < self._indexed else ()
        for record in itertools.chain(indexed, self._running[max(0, first - self._indexed) :]):
            signature = find_signature(self._signatures, record.kernel)
            yield Launch(self.number, self._record, record, Blobs(self._root), signature, self.timings)

    def _indexed_records(self, first: int) -> Iterator[fmt.LaunchRecord]:
        for line in self._lines(first):
            yield line.applied_to(self._model(line.like)) if isinstance(line, fmt.Repeat) else line

    def _read_model(self, number: int) -> fmt.LaunchRecord:
        model = next(self._lines(number), None)
        if not isinstance(model, fmt.LaunchRecord) or model.dump:
            raise MsdumpError(f"{self._folder / fmt.LAUNCHES_FILE} is damaged: no launch can be like launch {number}")
        return model

    def _lines(self, first: int) -> Iterator[fmt.LaunchRecord | fmt.Repeat]:
        path = self._folder / fmt.LAUNCHES_FILE
        with (
            open_inside(self._root, self._folder / fmt.INDEX_FILE) as index,
            open_inside(self._root, path) as lines,
        ):
            index.seek(min(first, self._indexed) * fmt.INDEX_ENTRY.size)
            for number in range(first, self._indexed):
                start, size, checksum, _ = fmt.INDEX_ENTRY.unpack(self._read_entries(index, 1))
                lines.seek(min(start, 1 << 62))
                origin = f"launch {number} in {path}"
                line = lines.read(min(size, MAX_JSON_BYTES))
                if checksum and zlib.crc32(line) != checksum:
                    raise MsdumpError(f"{origin} is damaged: it does not match its checksum")
                is_repeat = line.startswith(fmt.REPEAT_PREFIX)
                record = decode(line, fmt.Repeat, origin) if is_repeat else decode(line, fmt.LaunchRecord, origin)
                if record.number != number:
                    raise MsdumpError(f"{origin} is damaged: the index leads to launch {record.number}")
                yield record

    def _read_entries(self, index: BinaryIO, count: int) -> bytes:
        entries = index.read(count * fmt.INDEX_ENTRY.size)
        if len(entries) < count * fmt.INDEX_ENTRY.size:
            raise MsdumpError(f"{self._folder / fmt.INDEX_FILE} has shrunk since the capture was opened: open it again")
        return entries


class _Launches(Sequence[Launch]):
    def __init__(self, processes: list[_Process]) -> None:
        self._processes = processes
        self._firsts = np.cumsum([0, *(process.count for process in processes)])

    def __len__(self) -> int:
        return int(self._firsts[-1])

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(np.concatenate([process.times() for process in self._processes]), kind="stable")

    def __iter__(self) -> Iterator[Launch]:
        if len(self._processes) > _MAX_MERGED_PROCESSES:
            return super().__iter__()
        return iter(heapq.merge(*(process.launches() for process in self._processes), key=attrgetter("time_ns")))

    @overload
    def __getitem__(self, index: int) -> Launch: ...
    @overload
    def __getitem__(self, index: slice) -> list[Launch]: ...
    def __getitem__(self, index: int | slice) -> Launch | list[Launch]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = range(len(self))[index]
        if len(self._processes) > 1:
            position = int(self._order[position])
        which = int(np.searchsorted(self._firsts, position, side="right")) - 1
        return self._processes[which].launch(position - int(self._firsts[which]))
