"""Leaves the cases that did not pass as a capture."""

import os
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import msgspec

from msdump import __version__
from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._errors import MsdumpError
from msdump._import.staging import staged
from msdump._sim_environment import simulated_chip
from msdump._store.blobs import Blobs, content_hash
from msdump._store.capture import StoredCapture
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.writer import CaptureWriter
from msdump._text import encodable
from msdump._try.launch import API
from msdump._try.search import Trial

_MODE = "try"


def check_output(root: Path) -> None:
    """Only a capture of an earlier `msdump try` is replaced."""
    if (root / fmt.MANIFEST).exists():
        capture = StoredCapture(root)
        # A run that was killed, or whose record is lost, leaves only its launches.
        is_free = {run.mode for run in capture.runs()} == {_MODE} and all(each.api == API for each in capture.launches)
    else:
        is_free = not os.path.lexists(root) or (root.is_dir() and not any(root.iterdir()))
    if not is_free:
        raise MsdumpError(f"{root} holds something that `msdump try` did not write: choose a new or empty folder")


def save_trials(trials: Sequence[Trial], root: Path) -> None:
    """Each trial's report gets the id of its launch."""
    check_output(root)
    with staged(root, "overwrite") as staging:
        records = [_record_of(trial, number, staging.blobs) for number, trial in enumerate(trials)]

        def write_records(writer: CaptureWriter, _undo: ExitStack) -> None:
            host, command = socket.gethostname(), list(map(encodable, sys.argv))
            process = fmt.ProcessRecord(writer.run_id, host, os.getpid(), command, soc=simulated_chip(), simulated=True)
            writer.add_process(process).append(records)
            started_ns = min(record.time_ns for record in records)
            run = fmt.RunRecord(__version__, host, command, _MODE, started_ns, launches=writer.launch_counts())
            writer.write_run(run)

        staging.commit(write_records)
    for trial, record in zip(trials, records, strict=True):
        trial.outcome.report = replace(trial.outcome.report, launch=record.id_in(0))


def _record_of(trial: Trial, number: int, blobs: Blobs) -> fmt.LaunchRecord:
    evidence = trial.outcome.evidence
    assert evidence is not None
    record = ChangedLaunch(evidence.launch).stored_in(blobs).record
    assert record.dump is not None
    return msgspec.structs.replace(
        record,
        number=number,
        time_ns=time.time_ns(),
        dump=fmt.Dump(record.dump.regions, fmt.BinaryRecord("file", blobs.put_content(evidence.image))),
        binary_hash=content_hash(evidence.image),
        notes=[reasons.TRIED.given(encodable(trial.label))],
    )
