"""The process that runs one job on a worker. What it writes names the user's own paths, not those of its copies."""

import json
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from msdump._cluster.job import Job
from msdump._cluster.messages import JOB_FILE, PROBLEM_FILE, REPORT_FILE, RESULTS, SAVED, TRACE
from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES
from msdump._replay.variant import run_and_save
from msdump._store.files import write_pieces, write_whole


def main() -> None:
    threading.Thread(target=_end_with_the_worker, daemon=True).start()
    folder, (tensors, files) = Path.cwd(), map(Path, sys.argv[1:])
    job: Job = pickle.loads((folder / JOB_FILE).read_bytes())
    results = folder / RESULTS
    try:
        choice, options = job.opened(tensors, files)
        options = replace(options, trace=options.trace and results / TRACE)
        report = run_and_save(choice, options, results / SAVED if job.saves else None)
    except MsdumpError as error:
        write_whole(folder / PROBLEM_FILE, os.fsencode(_without(str(files), str(error))))
        return
    for path in filter(Path.exists, (*results.glob(f"{SAVED}/*.json"), results / TRACE)):
        write_pieces(path, _json_without(str(files), path))
    write_whole(folder / REPORT_FILE, pickle.dumps(_without(str(files), report)))


def _end_with_the_worker() -> None:
    os.read(sys.stdin.fileno(), 1)
    # The worker has made this process the leader of a group of its own.
    os.killpg(os.getpid(), signal.SIGKILL)


def _json_without(prefix: str, path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while lines := file.readlines(CHUNK_BYTES):
            yield b"".join(lines).replace(json.dumps(prefix)[1:-1].encode(), b"")


def _without(prefix: str, value: Any) -> Any:
    if isinstance(value, str):
        return value.replace(prefix, "")
    if isinstance(value, list | tuple):
        return type(value)(_without(prefix, each) for each in value)
    if is_dataclass(value) and not isinstance(value, type):
        names = [each.name for each in fields(value) if each.init]
        return replace(value, **{name: _without(prefix, getattr(value, name)) for name in names})
    return value


if __name__ == "__main__":
    main()
