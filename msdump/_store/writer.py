"""Writes a capture so that it can be read at any moment, and after any crash."""

import itertools
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from msdump import _format as fmt
from msdump._errors import MsdumpError
from msdump._store import deflation
from msdump._store.blobs import Blobs
from msdump._store.files import append_private, make_private_folder, open_private, write_record, write_whole
from msdump._store.manifest import read_manifest, require_known_version
from msdump._store.pack_reader import MAX_WRITERS
from msdump._store.rows import RowGroup
from msdump._store.timings import encode_timing

IfExists = Literal["refuse", "overwrite", "append"]

_FOLDERS = (fmt.RUNS, fmt.PROCESSES, fmt.BLOBS)
# Well below what a reader takes, since many runs may pass this test at once.
_MAX_APPENDED = MAX_WRITERS // 2


class CaptureWriter:
    def __init__(self, root: Path, if_exists: IfExists) -> None:
        self.root = root
        self.run_id = secrets.token_hex(8)
        self.blobs = Blobs(root)
        self._processes: list[ProcessWriter] = []
        try:
            self._prepare(if_exists)
        except OSError as error:
            raise MsdumpError(f"cannot write a capture to {root}: {error.strerror}. Choose another -o") from error

    def write_run(self, run: fmt.RunRecord) -> None:
        timed = {each.number: each.timed for each in self._processes if each.timed and each.number in run.launches}
        write_record(self.root / fmt.RUNS / f"{self.run_id}.json", replace(run, timed=timed))

    def add_process(self, process: fmt.ProcessRecord) -> "ProcessWriter":
        """Creating the folder claims the number, also among hosts that share the disk."""
        for number in itertools.count():
            folder = self.root / fmt.PROCESSES / str(number)
            try:
                make_private_folder(folder, exist_ok=False)
                break
            except FileExistsError:
                continue
        write_record(folder / fmt.PROCESS_FILE, process)
        self._processes.append(writer := ProcessWriter(folder, number, self._plain_bytes))
        return writer

    def launch_counts(self) -> dict[int, int]:
        return {process.number: process.count for process in self._processes}

    def _plain_bytes(self) -> float:
        """How long each process's lines may grow before they are compressed."""
        share = deflation.PLAIN_SHARE / len(self._processes)
        return max(deflation.PLAIN_BYTES, self.blobs.writer.listed_bytes * share)

    def _prepare(self, if_exists: IfExists) -> None:
        root = self.root
        # Listed once: another run may be creating the same capture, and writes its manifest before all else.
        names = [path.name for path in root.iterdir()] if root.is_dir() else []
        if fmt.MANIFEST in names:
            read_manifest(root)
            if if_exists == "refuse":
                raise MsdumpError(f"{root} already holds a capture: use --overwrite, --append or another -o")
            if if_exists == "append":
                require_known_version(root)
                if len(self.blobs.packs.listing().indexes) >= _MAX_APPENDED:
                    raise MsdumpError(f"{root} holds dumps of {_MAX_APPENDED} runs, which is the limit: use another -o")
            else:
                # Only what msdump wrote goes; the user's own files in the folder stay.
                for folder in filter(Path.exists, (root / name for name in _FOLDERS)):
                    shutil.rmtree(folder)
        elif any(not name.startswith(f".{fmt.MANIFEST}.") for name in names):
            raise MsdumpError(f"{root} has files and is not a capture: choose a new or empty folder for -o")
        root.parent.mkdir(parents=True, exist_ok=True)
        make_private_folder(root)
        # Before all else, so that an older msdump refuses a capture of its own version once we append to it.
        write_whole(root / fmt.MANIFEST, msgspec.json.encode(fmt.Manifest(fmt.FORMAT_NAME, fmt.FORMAT_VERSION)))
        for name in _FOLDERS:
            make_private_folder(root / name)


class ProcessWriter:
    def __init__(self, folder: Path, number: int, plain_bytes: Callable[[], float]) -> None:
        self.number = number
        self._plain_bytes = plain_bytes
        self._folder = folder
        self._size = 0
        self.count = 0
        self.timed = 0
        self._deflater = deflation.Deflater()
        self._failure: OSError | None = None
        self._encoder = msgspec.json.Encoder()

    def append(self, launches: Sequence[fmt.LaunchRecord | RowGroup]) -> None:
        """Lines go in before their index entries, so a launch that is in the index is whole."""
        # A launch's number is its place in the index, so none can follow one that was lost.
        if self._failure:
            raise self._failure
        lines, index, count = bytearray(), bytearray(), 0
        deflates = self._size >= self._plain_bytes()
        for launch in launches:
            if isinstance(launch, RowGroup):
                line, times = self._encoder.encode(launch.line()), list(launch.times)
            else:
                line, times = self._encoder.encode(launch), [launch.time_ns]
                if launch.dump and deflates:
                    line = self._deflater.shortened(launch, line)
            entry = partial(fmt.INDEX_ENTRY.pack, self._size + len(lines), len(line), zlib.crc32(line))
            index += b"".join(map(entry, times))
            lines += line + b"\n"
            count += len(times)
        for name, data in ((fmt.LAUNCHES_FILE, bytes(lines)), (fmt.INDEX_FILE, bytes(index))):
            try:
                append_private(f"{self._folder}/{name}", data)
            except OSError as error:
                self._failure = OSError(error.errno, error.strerror, str(self._folder / name))
                self._drop_partial_append()
                raise self._failure from error
        self._size += len(lines)
        self.count += count

    def _drop_partial_append(self) -> None:
        with suppress(OSError):
            if (self._folder / fmt.INDEX_FILE).exists():
                os.truncate(self._folder / fmt.INDEX_FILE, self.count * fmt.INDEX_ENTRY.size)
            os.truncate(self._folder / fmt.LAUNCHES_FILE, self._size)

    def append_timings(self, timings: Iterable[tuple[int, int, int]]) -> None:
        """Each timing is a launch's number, start and duration. They may come in any order."""
        path = self._folder / fmt.TIMINGS_FILE
        in_order = sorted(timings)
        with open_private(path, "r+" if path.exists() else "x") as file:
            following = None
            for number, start, duration in in_order:
                if number != following:
                    file.seek(number * fmt.TIMING_ENTRY.size)
                file.write(encode_timing(number, start, duration))
                following = number + 1
        self.timed += len(in_order)

    def set_running(self, launches: Sequence[fmt.LaunchRecord]) -> None:
        """The launches that follow the index, and whose records may still change."""
        if launches:
            write_record(self._folder / fmt.RUNNING_FILE, launches)
        else:
            (self._folder / fmt.RUNNING_FILE).unlink(missing_ok=True)
