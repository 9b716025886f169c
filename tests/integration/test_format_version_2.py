"""Every release must open and replay tests/data/capture-v2. Never write it anew: add a capture for a new version.

It holds the launches of capture-v1, as the writer of version 2 stores them. So that it has every part of the format,
0:1 is deflated, 0:3 is a row, 1:3 is a culprit that is still running, and blobs that no launch uses make the index
grow once.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._store.writer import CaptureWriter
from support.captures import (
    VERSION_1,
    VERSION_1_SOURCE,
    VERSION_2,
    blob_of,
    damage_blob,
    flip,
    packed_blobs,
    read_lines,
    write_lines,
)
from support.manual_pages import blocks_of

COPY = Path("capture")
TIMES = COPY / "processes/0" / fmt.TIMINGS_FILE


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def copy():
    shutil.copytree(VERSION_2, COPY)


def run(*words, status=0):
    result = CliRunner().invoke(_msdump, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def problems():
    found = json.loads(run("check", COPY, "--json", status=1))["problems"]
    return [(each["problem"].removeprefix(f"{COPY.resolve()}/"), each["launches"]) for each in found]


def facts(launch):
    tensors = [array.tolist() for arg in launch.args[:2] for array in (arg.before(), arg.after()) if array is not None]
    return launch.id, launch.time_ns, launch.duration_ns, launch.tiling.fields, launch.dumped, tensors


def test_it_reads_as_the_same_launches_do_in_version_1():
    old, new = (list(msdump.Capture(path).launches) for path in (VERSION_1, VERSION_2))
    assert list(map(facts, new)) == list(map(facts, old))
    assert [next(iter(line)) for line in read_lines(VERSION_2)] == ["number", "base", "number", "first"]
    assert new[3]._stored.record == replace(old[3]._stored.record, reason=new[2]._stored.record.reason)
    assert new[3].reason == "--count had been reached"
    assert run("check", VERSION_2).endswith("is intact: 8 launches, 137 blobs (1008 B)\n")
    said = run("diff", VERSION_1, VERSION_2, status=2)
    assert "the 8 launches could be compared only in part, and that part shows no difference" in said
    assert "launch 1:3 (scale) was still running after 1.5 s" in said


def test_it_replays_from_source(work):
    results = json.loads(work.msdump("replay", VERSION_2, "--source", VERSION_1_SOURCE, "--json"))["results"]
    assert [(each["launch"], each["verdict"]) for each in results] == [("0:0", "identical"), ("0:1", "identical")]


@pytest.mark.usefixtures("copy")
def test_the_format_page_reads_a_deflated_launch():
    (example,) = blocks_of("docs/reference/capture-format.md", "python")
    names = {}
    exec(example, names)
    assert names["tensor"] == msdump.Capture(COPY).launch("0:0").args[0].before().tobytes()
    assert json.loads(names["line"](1)) == read_lines(VERSION_1)[1]


def test_version_1_is_exported_as_version_2():
    run("export", VERSION_1, "--to", "capture", "-o", COPY)
    assert json.loads((COPY / fmt.MANIFEST).read_text())["version"] == 2
    assert list(map(facts, msdump.Capture(COPY).launches)) == list(map(facts, msdump.Capture(VERSION_1).launches))


def test_appending_to_version_1_marks_it_shares_its_sound_blobs_and_replaces_a_damaged_one(work):
    folder = shutil.copytree(VERSION_1, work.folder / "old")
    sound, damaged = (read_lines(folder)[0]["dump"]["regions"][at]["before"] for at in (1, 0))
    flip(blob_of(folder, damaged), 0)
    script = """
        device = Device()
        device.launch("scale", floats([1, 2, 3, 4]), floats([0] * 4), Payload(struct.pack("<2i", 4, 5)))
        ok(device.sync())
    """
    work.msdump("run", "-o", folder, "--append", "--sim", "--", *work.script(script))
    # This is what makes the release refuse it.
    assert json.loads((folder / fmt.MANIFEST).read_text()) == {"format": "msdump-capture", "version": 2}
    assert [content["blobs"][0] in packed_blobs(folder) for content in (sound, damaged)] == [False, True]
    *old, new = msdump.Capture(folder).launches
    assert list(map(facts, old)) == list(map(facts, msdump.Capture(VERSION_1).launches))
    assert (new.id, msdump.replay(new).verdict) == ("2:0", "identical")
    assert "9 of 9 launches still good" in run("check", folder, status=1)


@pytest.mark.usefixtures("copy")
def test_check_names_the_launches_of_a_damaged_blob():
    damage_blob(COPY, read_lines(VERSION_1)[1]["dump"]["regions"][1]["after"]["blobs"][0])
    ((problem, launches),) = problems()
    assert (".0.pack is damaged" in problem, launches) == (True, ["0:1"])


@pytest.mark.usefixtures("copy")
@pytest.mark.parametrize("pattern", ["runs/*", "processes/0/process.json", "processes/1/running.json"])
def test_every_byte_of_a_json_file_is_checked(pattern):
    path = min(COPY.glob(pattern))
    for offset in range(min(path.stat().st_size, 200)):
        flip(path, offset)
        assert path.name in run("check", COPY, status=1), offset
        flip(path, offset)


@pytest.mark.usefixtures("copy")
@pytest.mark.parametrize("field", range(4))
def test_a_changed_time_is_never_shown_and_costs_no_other(field):
    flip(TIMES, 8 * field)
    assert problems() == [("processes/0/kernel-times.bin is damaged: a kernel's time does not match its checksum", [])]
    with pytest.raises(msdump.MsdumpError, match="checksum"):
        _ = msdump.Capture(COPY).launch("0:0").duration_ns
    listed = json.loads(run("ls", COPY, "--json", status=1))["launches"]
    assert [launch["duration_ns"] for launch in listed[:2]] == [None, 318143]


@pytest.mark.usefixtures("copy")
@pytest.mark.parametrize(
    ("damage", "left"),
    [(TIMES.unlink, 0), (lambda: os.truncate(TIMES, 70), 2), (lambda: TIMES.write_bytes(bytes(128)), 0)],
)
def test_check_misses_times_that_are_gone(damage, left):
    damage()
    assert problems() == [(f"processes/0/kernel-times.bin holds {left} of the 4 kernel times that its run wrote", [])]


@pytest.mark.usefixtures("copy")
@pytest.mark.parametrize(
    ("change", "cause"), [({"base": 1}, "does not come before"), ({"data": "AAAA"}, "cannot be decompressed")]
)
def test_a_deflated_line_with_a_good_checksum_must_still_fit(change, cause):
    records = read_lines(COPY)
    records[1] |= change
    write_lines(COPY, records)
    ((problem, launches),) = problems()
    assert (cause in problem, launches) == (True, ["0:1"])


def test_many_dumps_have_short_lines_and_a_damaged_base_costs_64_at_most():
    first = msdump.Capture(VERSION_2).launch("0:0")._stored.record
    records = [replace(first, number=number, time_ns=number) for number in range(300)]
    shutil.copytree(VERSION_2, COPY, ignore=shutil.ignore_patterns("processes", "runs"))
    process = CaptureWriter(COPY, "append").add_process(fmt.ProcessRecord("run", "host", 1))
    for record in records:
        process.append([record])
    assert [launch._stored.record for launch in msdump.Capture(COPY).launches] == records
    path = COPY / "processes/0" / fmt.LAUNCHES_FILE
    lines = path.read_bytes().splitlines(keepends=True)
    assert sum(map(len, lines[-128:])) < 128 * len(lines[0]) / 8
    base = json.loads(next(line for line in lines if line.startswith(fmt.DEFLATED_PREFIX)))["base"]
    flip(path, sum(map(len, lines[:base])) + 50)
    assert json.loads(run("check", COPY, "--json", status=1))["good"] == {"0": [[0, base - 1], [base + 64, 299]]}
