"""The store of blobs."""

from msdump._store.blobs import Blobs, content_hash


def test_it_holds_what_was_put(tmp_path):
    (tmp_path / "blobs").mkdir()
    blobs = Blobs(tmp_path)
    assert not blobs.holds(content_hash(b"one"))
    assert blobs.holds(blobs.put(b"one")[0])
