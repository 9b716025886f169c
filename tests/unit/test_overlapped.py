"""Chunks that another thread writes: in a batch of many launches, and as they stream from the device."""

import errno
import os
import random
import threading
import time
from types import SimpleNamespace

import pytest

import msdump
from msdump._config.settings import Settings
from msdump._format import Content, Dump, LaunchRecord, Region
from msdump._record.open_launch import OpenLaunch
from msdump._record.recording import Recording
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.batching import storing_together
from msdump._store import overlapped, pack_writer
from msdump._store.blobs import Blobs, content_hash
from msdump._store.overlapped import BlobBatch, put_each
from msdump._store.writer import CaptureWriter
from support.captures import packed_bytes

SIZE = 1024
CHUNKS = [random.Random(number).randbytes(SIZE) for number in range(20)]
NAMES = list(map(content_hash, CHUNKS))


@pytest.fixture
def writer(tmp_path, monkeypatch):
    monkeypatch.setattr(pack_writer, "_BYTES_IN_A_WRITE", 3 * SIZE)
    return CaptureWriter(tmp_path / "capture", "refuse")


def limit_packs(monkeypatch, size):
    def write(file, pieces, offset, write=os.pwritev):
        if offset + sum(map(len, pieces)) > size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(file, pieces, offset)

    monkeypatch.setattr(os, "pwritev", write)


def test_a_batch_lists_each_new_chunk_once_and_only_at_its_end(writer):
    writer.blobs.put(CHUNKS[0])
    batch = BlobBatch(writer.blobs)
    assert batch.put_many(CHUNKS[:12]) == (NAMES[:12], 11 * SIZE)
    assert batch.put_many(CHUNKS[10:]) == (NAMES[10:], 8 * SIZE)
    assert all(map(batch.holds, NAMES))
    assert not any(map(writer.blobs.holds, NAMES[1:]))
    assert batch.finish()
    assert list(map(Blobs(writer.root).chunk, NAMES)) == CHUNKS
    assert (packed_bytes(writer.root), batch.promised_bytes) == (20 * SIZE, 0)


def test_what_is_too_much_for_a_batch_is_stored_at_once(writer, monkeypatch):
    monkeypatch.setattr(overlapped, "_MAX_BATCH_BYTES", 8 * SIZE)
    batch = BlobBatch(writer.blobs)
    batch.put_many(CHUNKS[:5])
    assert batch.put_many(CHUNKS) == (NAMES, 15 * SIZE)
    assert list(filter(writer.blobs.holds, NAMES)) == NAMES[8:]
    assert batch.finish()
    assert packed_bytes(writer.root) == 20 * SIZE
    assert list(map(Blobs(writer.root).chunk, NAMES)) == CHUNKS


def test_two_batches_count_the_copies_that_both_have_written(writer):
    batches = [BlobBatch(writer.blobs), BlobBatch(writer.blobs)]
    reported = batches[0].put_many(CHUNKS[5:15])[1] + batches[1].put_many(CHUNKS[::-1][:12] + CHUNKS[:8])[1]
    assert all(batch.finish() for batch in batches)
    on_disk = sum(path.stat().st_size for path in writer.root.glob("blobs/*.pack"))
    assert reported - sum(batch.promised_bytes for batch in batches) == on_disk == 27 * SIZE


def test_chunks_are_stored_when_no_thread_can_be_started(writer, monkeypatch):
    def refuse(_thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    batch = BlobBatch(writer.blobs)
    batch.put_many(CHUNKS[:10])
    assert batch.finish()
    assert [name for name, _ in put_each(writer.blobs, through_three_buffers(CHUNKS[10:]))] == NAMES[10:]
    assert list(map(Blobs(writer.root).chunk, NAMES)) == CHUNKS


@pytest.fixture
def run(writer, tmp_path, monkeypatch):
    """Five held launches. Each will have two chunks before its kernel, and two after it."""
    monkeypatch.setattr("msdump._record.recording._tune_interpreter", lambda: None)
    recording = Recording(Settings(), writer, tmp_path, print)
    process = TracedProcess(recording, 0, None)
    launches = [OpenLaunch(None, LaunchRecord(0, "kernel", "api", 1, 0, 0, 0, 0), held=True) for _ in range(5)]
    for launch in launches:
        process.records.add(launch)
    yield SimpleNamespace(recording=recording, process=process, records=[launch.record for launch in launches])
    recording.close()


def dump_all(run, batch):
    for number, record in enumerate(run.records):
        names, stored = batch.put_many(CHUNKS[4 * number :][:4])
        contents = [Content(SIZE, [name]) for name in names]
        record.dump = Dump([Region(SIZE * at, contents[at], contents[at + 2]) for at in (0, 1)])
        run.recording.run_stats.stored_bytes += stored


def test_no_reader_sees_a_dump_before_its_batch_is_stored(run, writer):
    with storing_together(run.recording, run.process.records, run.records) as batch:
        dump_all(run, batch)
        run.process.records.show_running()
        assert not list(writer.root.glob("processes/*/running.json"))
    run.process.records.show_running()
    assert len(list(writer.root.glob("processes/*/running.json"))) == 1
    assert list(map(Blobs(writer.root).chunk, NAMES)) == CHUNKS


def test_a_disk_that_fills_during_a_batch_keeps_the_launches_that_fit(run, writer, monkeypatch):
    limit_packs(monkeypatch, 11 * SIZE)
    with storing_together(run.recording, run.process.records, run.records) as batch:
        dump_all(run, batch)
    records = run.records
    has_outputs = [record.dump and [bool(region.after) for region in record.dump.regions] for record in records]
    assert has_outputs == [[True, True], [True, True], [False, False], None, None]
    assert [record.reason and record.reason.text for record in records] == [None] * 2 + ["No space left on device"] * 3
    assert list(map(Blobs(writer.root).chunk, NAMES[:10])) == CHUNKS[:10]
    assert run.recording.run_stats.stored_bytes == packed_bytes(writer.root) == 10 * SIZE


def test_no_record_keeps_its_dump_if_storing_breaks_down(run, monkeypatch):
    def fail(*_arguments):
        raise MemoryError

    monkeypatch.setattr(os, "pwritev", fail)
    with pytest.raises(MemoryError), storing_together(run.recording, run.process.records, run.records) as batch:
        dump_all(run, batch)
    assert [(record.dump, record.reason.code) for record in run.records] == [(None, "cut-short")] * 5


def through_three_buffers(chunks):
    """As the recorder does, it fills the next buffer before the caller gets the current one."""
    buffers = [bytearray(chunks[0]), bytearray(SIZE), bytearray(SIZE)]
    for number, following in enumerate([*chunks[1:], bytes(SIZE)]):
        buffers[(number + 1) % 3][:] = following
        yield memoryview(buffers[number % 3])


def test_a_slow_write_ends_before_its_buffer_is_filled_again(writer, monkeypatch):
    monkeypatch.setattr(os, "pwritev", lambda *arguments, write=os.pwritev: time.sleep(0.002) or write(*arguments))
    results = list(put_each(writer.blobs, through_three_buffers(CHUNKS + CHUNKS[:2])))
    assert results == [*((name, SIZE) for name in NAMES), (NAMES[0], 0), (NAMES[1], 0)]
    assert list(map(Blobs(writer.root).chunk, NAMES)) == CHUNKS


@pytest.mark.parametrize("fitting", [5, 19])
def test_a_failed_write_ends_the_stream(writer, monkeypatch, fitting):
    limit_packs(monkeypatch, fitting * SIZE)
    with pytest.raises(OSError, match="No space"):
        list(put_each(writer.blobs, through_three_buffers(CHUNKS)))
    assert list(filter(writer.blobs.holds, NAMES)) == NAMES[:fitting]
    with pytest.raises(msdump.MsdumpError):
        Blobs(writer.root).chunk(NAMES[fitting])
