"""Packs and their indexes: many writers, failed writes, and the cost of damage."""

import copy
import errno
import os
import pickle
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import msdump
from msdump._store import blobs as blobs_module
from msdump._store import pack_writer
from msdump._store.blob_scan import BlobScan
from msdump._store.blobs import Blobs, content_hash
from msdump._store.writer import CaptureWriter
from support.captures import VERSION_2, damage_blob, flip, packed_blobs, packed_bytes

CHUNKS = [b"chunk %5d" % number for number in range(600)]
SIZE = len(CHUNKS[0])


@pytest.fixture
def root(tmp_path):
    return CaptureWriter(tmp_path / "capture", "refuse").root


@pytest.fixture
def filled(root):
    blobs = Blobs(root)
    for chunk in CHUNKS:
        blobs.put(chunk)
    return root


def only(root, pattern):
    (path,) = (root / "blobs").glob(pattern)
    return path


def unreadable(root):
    blobs, lost = Blobs(root), {}
    for chunk in CHUNKS:
        try:
            assert blobs.chunk(content_hash(chunk)) == chunk
        except msdump.MsdumpError as error:
            lost[chunk] = str(error)
    return lost


def scanned(root):
    scan = BlobScan(Blobs(root))
    return sum(1 for _ in scan.run()), list(scan.problems)


def test_it_holds_what_was_put_after_it_has_forgotten_the_name(root, monkeypatch):
    monkeypatch.setattr(blobs_module, "_MAX_REMEMBERED", 2)
    blobs = Blobs(root)
    assert not any(blobs.holds(content_hash(chunk)) for chunk in CHUNKS)
    assert not any((root / "blobs").iterdir())
    assert [blobs.put(chunk)[1] for chunk in CHUNKS * 2] == [SIZE] * 600 + [0] * 600
    assert all(blobs.holds(content_hash(chunk)) for chunk in CHUNKS)
    assert sorted(path.suffix for path in (root / "blobs").iterdir()) == [".idx", ".pack"]


def test_a_reader_follows_a_writer_whose_index_and_packs_grow(root, monkeypatch):
    monkeypatch.setattr(pack_writer, "MAX_PACK_BYTES", 200 * SIZE)
    writer, reader = Blobs(root), Blobs(root)
    for chunk in CHUNKS:
        assert reader.read_all(writer.put_content(chunk)) == chunk
    assert [path.stat().st_size for path in root.glob("blobs/*.pack")] == [200 * SIZE] * 3
    assert scanned(root) == (600, [])


def test_a_scan_that_meets_a_growing_index_finds_no_damage(filled):
    writer = Blobs(filled)
    name, _ = writer.put(b"first")
    scan = BlobScan(Blobs(filled))
    sizes = scan.run()
    next(sizes)
    for chunk in CHUNKS:
        writer.put(chunk * 2)
    list(sizes)
    assert (scan.problems, scan.problem_with(name, 5)) == ({}, None)


def test_only_a_large_blob_is_aligned(root):
    blobs = Blobs(root)
    contents = [blobs.put_content(chunk) for chunk in (b"a", b"b", b"c" * 4097, b"d")]
    assert [packed_blobs(root)[content.blobs[0]][1] for content in contents] == [0, 1, 64, 64 + 4097]
    assert blobs.read_all(contents[2]) == b"c" * 4097


@pytest.mark.parametrize("counted_buckets", [1, 1 << 16])
def test_one_call_stores_any_number_of_chunks_once_each(root, monkeypatch, counted_buckets):
    monkeypatch.setattr(pack_writer, "_COUNTED_BUCKETS", counted_buckets)
    # More pieces than one system call takes, since each needs padding.
    large = [chunk * 373 for chunk in CHUNKS]
    chunks = [CHUNKS[0], b"", *map(memoryview, large), *CHUNKS, *large[:3]]
    blobs = Blobs(root)
    blobs.put(CHUNKS[9])
    names, written = blobs.put_many(chunks)
    assert written == packed_bytes(root) - SIZE == (600 * 373 + 599) * SIZE
    assert list(map(Blobs(root).chunk, names)) == chunks
    assert scanned(root) == (1201, [])
    assert (blobs.put_many(chunks), blobs.put_many([])) == ((names, 0), ([], 0))


def test_a_call_costs_one_write_to_the_pack_and_one_for_each_bucket(root, monkeypatch):
    # Python's own hash differs in each run, and names that share a mark cost a look into the index.
    monkeypatch.setattr(pack_writer, "hash", lambda name: int(name, 16), raising=False)
    blobs, calls = Blobs(root), []
    blobs.put(CHUNKS[0])
    for name in ("open", "write", "pwrite", "pwritev", "truncate"):
        call = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *arguments, call=call: calls.append(call.__name__) or call(*arguments))
    blobs.put_many(CHUNKS[:5] + CHUNKS[1:3])
    assert calls == ["open", "pwritev", "open", "pwrite"]


def test_a_short_write_is_continued(root, monkeypatch):
    monkeypatch.setattr(os, "pwritev", lambda file, pieces, offset: os.pwrite(file, pieces[0][:3], offset))
    Blobs(root).put_many(CHUNKS)
    assert not unreadable(root)


@pytest.mark.parametrize("entries_are_written", [False, True])
def test_a_failure_between_buckets_keeps_every_listed_blob_whole(root, monkeypatch, entries_are_written):
    def fail_at_the_second(file, data, offset, write=os.pwrite):
        writes.append(data)
        if entries_are_written or len(writes) == 1:
            write(file, data, offset)
        if len(writes) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    blobs, writes = Blobs(root), []
    blobs.put_many(CHUNKS[:300])
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", fail_at_the_second)
        with pytest.raises(OSError, match="No space"):
            blobs.put_many(CHUNKS[300:400])
    entries = b"".join(writes[: 1 + entries_are_written])
    listed = [chunk for chunk in CHUNKS[300:] if bytes.fromhex(content_hash(chunk)) in entries]
    assert [chunk for chunk in CHUNKS[300:] if blobs.holds(content_hash(chunk))] == listed
    assert set(unreadable(root)) == set(CHUNKS[300:]) - set(listed)
    assert blobs.put_many(CHUNKS[::-1])[1] == (300 - len(listed)) * SIZE
    assert (unreadable(root), scanned(root)) == ({}, (600, []))


def test_an_index_that_cannot_be_opened_leaves_no_bytes_in_the_pack(root):
    blobs = Blobs(root)
    blobs.put(CHUNKS[0])
    only(root, "*.idx").unlink()
    with pytest.raises(FileNotFoundError):
        blobs.put_many(CHUNKS[1:9])
    assert only(root, "*.pack").stat().st_size == SIZE


def test_a_chunk_that_another_thread_lists_first_is_not_listed_again(root, monkeypatch):
    def overtaken(*arguments, write=os.pwritev):
        monkeypatch.undo()
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(blobs.put_many, CHUNKS[1:400:2]).result()[1] == 200 * SIZE
        return write(*arguments)

    blobs = Blobs(root)
    monkeypatch.setattr(os, "pwritev", overtaken)
    assert blobs.put_many(CHUNKS)[1] == 400 * SIZE
    assert (unreadable(root), scanned(root)) == ({}, (600, []))


def test_threads_store_each_chunk_once(root):
    blobs = Blobs(root)
    with ThreadPoolExecutor(4) as pool:
        written = sum(pool.map(lambda _: sum(blobs.put(chunk)[1] for chunk in CHUNKS), range(4)))
    assert written == packed_bytes(root) == 600 * SIZE
    assert not unreadable(root)


def test_writers_share_a_folder_with_no_lock(root):
    writers = [Blobs(root) for _ in range(3)]
    for number, chunk in enumerate(CHUNKS):
        writers[number % 3].put(chunk)
    assert not unreadable(root)
    later = Blobs(root)
    assert not any(later.put(chunk)[1] for chunk in CHUNKS)


def test_a_damaged_chunk_is_stored_again_and_then_read_from_there(filled):
    damage_blob(filled, name := content_hash(CHUNKS[7]))
    later = Blobs(filled)
    assert not later.holds(name)
    assert [later.put(chunk)[1] for chunk in CHUNKS[6:9]] == [0, SIZE, 0]
    assert not unreadable(filled)
    assert len(scanned(filled)[1]) == 1


def test_a_write_that_fails_leaves_nothing_and_can_be_repeated(root, monkeypatch):
    def fill_the_disk(file, pieces, offset):
        os.pwrite(file, pieces[0][:3], offset)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    blobs = Blobs(root)
    blobs.put(CHUNKS[0])
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwritev", fill_the_disk)
        with pytest.raises(OSError, match="No space"):
            blobs.put(CHUNKS[1])
    assert (packed_bytes(root), blobs.holds(content_hash(CHUNKS[1]))) == (SIZE, False)
    assert blobs.read_all(blobs.put_content(CHUNKS[1])) == CHUNKS[1]


def test_a_kill_before_any_system_call_loses_nothing_that_was_put(root, monkeypatch):
    """The folder is judged as it stands before each call that changes it, also while the index grows."""
    blobs, stored, moments = Blobs(root), [], []

    def judged(call):
        def judge_then_call(*arguments):
            if len(stored) in (0, 1, 128):
                reader = Blobs(root)
                assert [reader.chunk(content_hash(chunk)) for chunk in stored] == stored
                assert scanned(root) == (len(stored), [])
                moments.append(call.__name__)
            return call(*arguments)

        return judge_then_call

    for name in ("write", "pwrite", "pwritev", "replace", "unlink", "fchmod"):
        monkeypatch.setattr(os, name, judged(getattr(os, name)))
    for chunk in CHUNKS[:130]:
        blobs.put(chunk)
        stored.append(chunk)
    assert (moments.count("replace"), moments.count("unlink")) == (2, 1)


def test_the_writers_memory_stays_flat(root, monkeypatch):
    monkeypatch.setattr(blobs_module, "_MAX_REMEMBERED", 100)

    def peak(count):
        blobs = Blobs(root)
        tracemalloc.start()
        try:
            for number in range(count):
                blobs.put(b"%d of %d" % (number, count))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400) + 30_000 > peak(4000)


def in_second_half_of_index(root):
    data = only(root, "*.idx").read_bytes()
    return [chunk for chunk in CHUNKS if bytes.fromhex(content_hash(chunk)) in data[len(data) // 2 :]]


def flip_a_chunk(root):
    damage_blob(root, content_hash(CHUNKS[300]))
    return "*.pack", [CHUNKS[300]]


def cut_the_pack(root):
    os.truncate(only(root, "*.pack"), 590 * SIZE + 1)
    return "*.pack", CHUNKS[590:]


def flip_an_entry(root, field):
    index = only(root, "*.idx")
    flip(index, index.read_bytes().index(bytes.fromhex(content_hash(CHUNKS[5]))) + field)
    return "*.idx", [CHUNKS[5]]


def cut_the_index(root, wipe=False):
    lost, index = in_second_half_of_index(root), only(root, "*.idx")
    size = index.stat().st_size
    os.truncate(index, size // 2)
    os.truncate(index, size if wipe else size // 2)
    return "*.idx", lost


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_chunk,
        cut_the_pack,
        cut_the_index,
        lambda root: cut_the_index(root, wipe=True),
        *(lambda root, field=field: flip_an_entry(root, field) for field in (0, 16, 20, 24, 28)),
    ],
)
def test_damage_costs_only_the_blobs_in_the_damaged_bytes_and_names_the_file(filled, damage):
    pattern, expected = damage(filled)
    lost = unreadable(filled)
    assert list(lost) == expected
    (problem,) = scanned(filled)[1]
    assert set(lost.values()) == {problem}
    assert problem.startswith(f"{only(filled, pattern)} is damaged")


def test_a_lost_index_costs_only_the_blobs_of_its_writer(filled):
    index = only(filled, "*.idx")
    other = Blobs(filled).put_content(b"other")
    index.unlink()
    (problem,) = scanned(filled)[1]
    assert f"{index.name[:16]}.*.idx is missing" in problem
    assert list(unreadable(filled).values()) == [problem] * 600
    assert Blobs(filled).read_all(other) == b"other"
    assert len(packed_blobs(filled)) == 1


def test_a_launch_can_be_copied_and_pickled(tmp_path):
    launch = msdump.Capture(shutil.copytree(VERSION_2, tmp_path / "copy")).launch("0:0")
    for clone in (copy.deepcopy(launch), pickle.loads(pickle.dumps(launch))):
        assert clone.args[0].before().tolist() == [1, 2, 3, 4]
