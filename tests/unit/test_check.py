"""`msdump check`, and the commands that go on past what it finds."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._store import order
from msdump._store.blobs import Blobs
from msdump._store.pack_reader import PackReader
from support.captures import (
    VERSION_1,
    VERSION_1_SOURCE,
    VERSION_2,
    blob_of,
    flip,
    packed_blobs,
    read_lines,
    write_lines,
)

COPY = Path("copy")
LINES, INDEX = (COPY / "processes/0" / name for name in (fmt.LAUNCHES_FILE, fmt.INDEX_FILE))
ALL = [f"{process}:{number}" for process in (0, 1) for number in range(4)]


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(VERSION_1, COPY)


def run(command, *words, status):
    result = CliRunner().invoke(_msdump, [command, *map(str, words)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def good_launches(status=1):
    found = json.loads(run("check", COPY, "--json", status=status).stdout)
    good = [f"{process}:{n}" for process, spans in found["good"].items() for a, b in spans for n in range(a, b + 1)]
    assert found["launches"] - found["lost"] == len(good)
    return good


def listed(*flags, status=1):
    return [launch["id"] for launch in json.loads(run("ls", COPY, "--json", *flags, status=status).stdout)["launches"]]


def damage_line(number):
    start, size, *_ = list(fmt.INDEX_ENTRY.iter_unpack(INDEX.read_bytes()))[number]
    flip(LINES, start + size // 2)


def region_blob(launch, region, moment):
    return blob_of(COPY, read_lines(VERSION_1)[launch]["dump"]["regions"][region][moment])


def test_each_blob_is_read_once(monkeypatch):
    reads, read = Counter(), Blobs.loose_chunk
    monkeypatch.setattr(Blobs, "loose_chunk", lambda self, name: reads.update([name]) or read(self, name))
    assert good_launches(status=0) == ALL
    # The layout is read a second time, to be decoded.
    reads.subtract(read_lines(COPY)[0]["tiling_layout"]["blobs"])
    assert reads == {path.name: 1 for path in COPY.glob("blobs/*/*")}


def test_each_packed_blob_is_read_once(monkeypatch):
    reads, read = Counter(), PackReader.chunk
    monkeypatch.setattr(PackReader, "chunk", lambda *given: reads.update([given[2].digest.hex()]) or read(*given))
    run("check", VERSION_2, status=0)
    reads.subtract(read_lines(VERSION_2)[0]["tiling_layout"]["blobs"])
    assert reads == dict.fromkeys(packed_blobs(VERSION_2), 1)


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        (lambda: damage_line(1), ["0:1"]),
        (lambda: damage_line(2), ["0:2", "0:3"]),
        (lambda: damage_line(3), ["0:3"]),
        (lambda: flip(INDEX, 0), ["0:0"]),
        (lambda: flip(INDEX, 16), ["0:0"]),
        (lambda: os.truncate(LINES, LINES.stat().st_size - 5), ["0:3"]),
        (lambda: os.truncate(LINES, 0), ALL[:4]),
        (lambda: os.truncate(INDEX, 60), ["0:2", "0:3"]),
        (LINES.unlink, ALL[:4]),
        (INDEX.unlink, ALL[:4]),
        (lambda: os.truncate(COPY / "processes/1/process.json", 9), ALL[4:]),
        (lambda: (COPY / "processes/0/running.json").write_text("[{"), []),
        (lambda: os.truncate(next(COPY.glob("runs/*")), 9), []),
    ],
)
def test_damaged_records_cost_only_the_launches_that_use_them(damage, lost):
    damage()
    good = [launch for launch in ALL if launch not in lost]
    assert good_launches() == listed() == listed("--sort", "launch") == good
    assert sorted(listed("--reverse")) == good
    (row,) = json.loads(run("stats", COPY, "--json", status=1).stdout)["kernels"]
    assert row["count"] == len(good)
    assert f"exported {len(good)} launches" in run("export", COPY, "--to", "perfetto", "-o", "t", status=1).stdout
    assert f"({len(good)} launches" in run("report", COPY, "-o", "report.html", status=1).stderr
    run("export", COPY, "--to", "capture", "-o", "saved", status=1)
    assert f"is intact: {len(good)} launches" in run("check", "saved", status=0).stdout
    assert run("diff", COPY, VERSION_1, status=2).stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("blob", "lost"), [((0, 0, "before"), ["0:0"]), ((1, 1, "after"), ["0:1"]), ((0, 1, "after"), ["0:0", "0:1"])]
)
@pytest.mark.parametrize("damage", [lambda path: flip(path, 3), lambda path: os.truncate(path, 0), Path.unlink])
def test_a_damaged_blob_costs_only_the_launches_that_use_it(blob, lost, damage):
    damage(path := region_blob(*blob))
    assert good_launches() == [launch for launch in ALL if launch not in lost]
    assert listed(status=0) == ALL
    said = run("export", COPY, "--to", "capture", "-o", "saved", status=1).stderr
    assert all(text in said for text in (path.name, ", ".join(lost)))
    assert f"is intact: {8 - len(lost)} launches" in run("check", "saved", status=0).stdout
    run("export", COPY, "--to", "npy", "-o", "arrays", status=len(lost))
    kept = [f"{launch.replace(':', '-')}_scale" for launch in ALL[:2] if launch not in lost]
    assert [path.name for path in Path().glob("arrays/*")] == kept


def test_the_text_names_the_lost_and_the_good():
    flip(path := region_blob(0, 0, "before"), 0)
    damage_line(2)
    blob, line, good, verdict = run("check", COPY, status=1).stdout.splitlines()
    assert blob.startswith(f"lost launch 0:0: {path.resolve()} is damaged")
    assert line == f"lost launches 0:2, 0:3: {LINES.resolve()} is damaged: a line does not match its checksum"
    assert (good, verdict) == ("good: 0:1, 1:0 to 1:3", "copy is damaged: 5 of 8 launches still good")
    assert f"skipped launch 0:0: {path.resolve()}" in run("report", COPY, "-o", "report.html", status=1).stderr
    assert "the capture is damaged, and 3 launches cannot be read" in Path("report.html").read_text()


def test_a_launch_that_is_named_is_not_skipped():
    flip(region_blob(0, 0, "before"), 0)
    run("export", COPY, "0:0", "0:1", "--to", "npy", "-o", "arrays", status=2)
    assert not Path("arrays").exists()
    run("export", COPY, "0:1", "--to", "npy", "-o", "arrays", status=0)


def test_replay_goes_on_and_cannot_tell():
    damage_line(0)
    result = run("replay", COPY, "--source", VERSION_1_SOURCE, status=2)
    assert result.stdout.split() == ["0:1", "scale", "identical"]
    assert "skipped launch 0:0" in result.stderr


def test_a_damaged_blob_that_no_launch_uses_is_named():
    (COPY / "blobs/00").mkdir()
    (COPY / "blobs/00" / ("0" * 32)).write_bytes(b"other")
    assert good_launches() == ALL


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data_size": 17}, "past its saved memory"),
        ({"shape": [5]}, "smaller than its shape"),
        ({"dtype": "float7"}, "not an element type"),
        ({"offset": 4096}, "outside its argument block"),
    ],
)
def test_a_record_with_a_good_checksum_must_still_fit(change, cause):
    records = read_lines(COPY)
    records[0]["args"][0] |= change
    write_lines(COPY, records)
    assert good_launches() == ALL[1:]
    assert cause in run("check", COPY, status=1).stdout


def test_launches_that_a_run_wrote_are_missed_when_their_files_are_gone():
    path = next(COPY.glob("runs/*"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"launches": {"0": 4, "1": 4}}))
    assert good_launches(status=0) == ALL
    shutil.rmtree(COPY / "processes/1")
    os.truncate(INDEX, 0)
    os.truncate(LINES, 0)
    assert "0 of 8 launches still good" in run("check", COPY, status=1).stdout


def test_a_run_that_is_still_going_is_no_damage():
    for path in COPY.glob("runs/*"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"exit_status": None}))
    os.truncate(INDEX, 60)
    assert good_launches(status=0) == ALL[:2] + ALL[4:]
    assert "2 runs that may still be running or may have been interrupted" in run("check", COPY, status=0).stderr


def test_what_cannot_be_opened_cannot_be_judged():
    assert "not an msdump capture" in run("check", ".", status=2).stderr
    (COPY / fmt.MANIFEST).write_text('{"format": "msdump-capture", "version": 3}')
    assert "upgrade msdump" in run("check", COPY, status=2).stderr


def test_a_capture_may_lose_its_empty_folders():
    for name in (fmt.BLOBS, fmt.PROCESSES, fmt.RUNS):
        shutil.rmtree(COPY / name)
    assert good_launches(status=0) == []


def test_very_many_processes_keep_their_order(monkeypatch):
    monkeypatch.setattr(order, "_MAX_MERGED_PROCESSES", 1)
    monkeypatch.setattr(order, "_LAUNCHES_PER_BATCH", 3)
    launches = msdump.Capture(COPY).launches
    assert [launch.id for launch in launches] == [launch.id for launch in reversed(launches)][::-1] == ALL
    damage_line(1)
    assert listed() == [ALL[0], *ALL[2:]]
    with pytest.raises(msdump.MsdumpError, match="launch 0:1 is lost"):
        list(msdump.Capture(COPY).launches)
