"""Stores several launches in one batch, so that no record is seen with bytes that the disk has not taken."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from msdump import _reasons as reasons
from msdump._format import LaunchRecord
from msdump._record.record_queue import RecordQueue
from msdump._record.recording import Recording
from msdump._snapshot.keeper import noting_failure
from msdump._store.overlapped import BlobBatch


@contextmanager
def storing_together(recording: Recording, queue: RecordQueue, records: Sequence[LaunchRecord]) -> Iterator[BlobBatch]:
    """The queue must hold the records back until this has ended."""
    batch, is_stored = BlobBatch(recording.writer.blobs), False
    with recording.lock:
        queue.may_show_running = False
    try:
        yield batch
    finally:
        try:
            is_stored = batch.finish()
        finally:
            if not is_stored:
                _salvage(records, batch)
        with recording.lock:
            recording.run_stats.stored_bytes -= batch.promised_bytes
            queue.may_show_running = True


def _salvage(records: Sequence[LaunchRecord], batch: BlobBatch) -> None:
    """Each record gets back what the disk takes: nothing, its inputs, or all of its dump."""
    dumped = [(record, record.dump, record.reason) for record in records if record.dump]
    for record, _, _ in dumped:
        record.dump, record.reason = None, reasons.CUT_SHORT
    for record, dump, reason in dumped:
        with noting_failure(record):
            batch.salvage(region.before for region in dump.regions)
            record.dump = replace(dump, regions=[replace(region, after=None) for region in dump.regions])
            batch.salvage(region.after for region in dump.regions if region.after)
            record.dump, record.reason = dump, reason
