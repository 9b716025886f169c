"""Every release must open and replay tests/data/capture-v1. Never write it anew: add a capture for a new version.

It was recorded on the simulated runtime. Its host and command were then replaced, and so was its binary, by an
object that is marked as device code and holds only the entry's symbol, so that it is the same on every CPU.
"""

import json
import shutil

import pytest

import msdump
from support.captures import VERSION_1, VERSION_1_SOURCE, read_lines


def test_it_reads_as_it_was_written():
    launches = list(msdump.Capture(VERSION_1).launches)
    assert [launch.id for launch in launches] == [f"{process}:{number}" for process in (0, 1) for number in range(4)]
    assert [launch.dumped for launch in launches] == [True] * 2 + [False] * 6
    assert "like" in read_lines(VERSION_1)[3]
    assert [launch.tiling.fields for launch in launches] == [{"count": 4, "factor": f} for f in (3, 0.5, 7, 9)] * 2
    assert [launch.duration_ns for launch in launches[:2]] == [5027223, 318143]
    x, z, _ = launches[0].args
    assert (x.name, x.dtype, x.shape, x.access) == ("x", "float32", (4,), "in")
    assert (x.before().tolist(), z.after().tolist()) == ([1, 2, 3, 4], [3, 6, 9, 12])
    assert (launches[3].kernel, launches[3].reason) == ("scale", "--count had been reached")


def test_a_read_only_copy_is_intact_and_replays_from_source(work):
    copy = shutil.copytree(VERSION_1, work.folder / "copy")
    for path in copy.rglob("*"):
        if path.is_file():
            path.chmod(0o444)
    assert work.msdump("check", copy).endswith("is intact: 8 launches, 7 blobs (878 B)\n")
    results = json.loads(work.msdump("replay", copy, "--source", VERSION_1_SOURCE, "--json"))["results"]
    assert [(each["launch"], each["verdict"]) for each in results] == [("0:0", "identical"), ("0:1", "identical")]
    with pytest.raises(msdump.MsdumpError, match="is device code"):
        msdump.replay(msdump.Capture(copy).launches[0])
