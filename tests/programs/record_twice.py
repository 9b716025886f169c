"""Runs `msdump run`, and then writes the same journal to the capture `described` with no launch as a row."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

from msdump._cli import _msdump
from msdump._journal.reader import JournalReader
from msdump._record import traced_process
from msdump._record.recording import Recording
from msdump._session import run
from msdump._store.writer import CaptureWriter

batches, read = [], JournalReader.read


def remembering(journal):
    batches.append(read(journal))
    return batches[-1]


with (
    mock.patch.object(JournalReader, "read", remembering),
    mock.patch.object(run, "Recording", wraps=Recording) as made,
    suppress(SystemExit),
):
    _msdump(sys.argv[1:])

with tempfile.TemporaryDirectory() as work, mock.patch.object(traced_process, "kind_of", return_value=None):
    recording = Recording(made.call_args.args[0], CaptureWriter(Path("described"), "refuse"), Path(work), print)
    process = traced_process.TracedProcess(recording, 0, None)
    for batch in batches:
        process.journal.read = batch.copy
        process.read_batch()
    process.close()
