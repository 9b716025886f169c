"""`run --profile` and `msdump stats`. The bounds on times hold however slow the machine is."""

import csv
import io
import json
import sys
from itertools import pairwise

import pytest

from msdump import _format as fmt
from msdump._store.writer import CaptureWriter
from support.captures import packed_blobs

MS = 1_000_000

# The first stream's kernel starts before all those of the second, and ends after them.
TWO_STREAMS = """
    first = Device()
    second = ok(acl.rt.create_stream())
    flags, x = floats([0, 0]), floats([0] * 256)
    first.launch("signal_then_wait", flags)
    while read_floats(flags, 1) != [1]:
        pass
    for milliseconds in (10, 20, 60):
        first.launch("nap", x, milliseconds, stream=second)
    ok(acl.rt.synchronize_stream(second))
    write(flags + 4, array("f", [1]))
    ok(first.sync())
    print(fetch("rtSimGetSynchronizeCount", OUT))
"""


def stats_of(work, *flags):
    return json.loads(work.msdump("stats", "capture", "--json", *flags))["kernels"]


@pytest.fixture(scope="module")
def two_streams(shared_work):
    capture = shared_work.capture(TWO_STREAMS, "--profile", "--mode", "trace")
    return capture, shared_work.stdout, shared_work.stderr


def test_kernels_on_two_streams_rank_by_their_time(shared_work, two_streams):
    outer, *naps = two_streams[0].launches
    for launch, milliseconds in zip(naps, (10, 20, 60), strict=True):
        assert launch.duration_ns >= milliseconds * MS
    waiting, napping = stats_of(shared_work)
    times = sorted(launch.duration_ns for launch in naps)
    assert (waiting["kernel"], waiting["total_ns"]) == ("signal_then_wait", outer.duration_ns)
    assert napping == {
        "kernel": "nap",
        "count": 3,
        "timed": 3,
        "clock": "cpu",
        "total_ns": sum(times),
        "mean_ns": pytest.approx(sum(times) / 3),
        "median_ns": times[1],
        "p99_ns": times[2],
        "bytes": 3 * 1024,
        "bytes_guessed": True,
        "bytes_per_second": pytest.approx(3 * 1024e9 / sum(times)),
        "not_run": 0,
        "seen_in_part": 0,
    }


def test_starts_share_one_clock_across_streams(two_streams):
    outer, *naps = (launch._stored.timing for launch in two_streams[0].launches)
    assert outer.start_ns < naps[0].start_ns
    assert all(a.start_ns + a.duration_ns <= b.start_ns for a, b in pairwise(naps))
    assert abs(outer.start_ns - two_streams[0].launches[0].time_ns) < 60_000 * MS


def test_profiling_adds_no_synchronise_and_says_that_times_are_the_cpus(shared_work, two_streams):
    _, profiled_count, summary = two_streams
    assert "timed 4 launches in CPU time" in summary
    assert profiled_count == "2\n"
    assert shared_work.msdump("stats", "capture").splitlines()[1].endswith("CPU")
    assert "CPU times" in shared_work.stderr


def test_dumping_stays_out_of_kernel_time(work, monkeypatch):
    # With a pack for each blob, the file's time is the blob's.
    start = "import msdump._store.pack_writer as w; w.MAX_PACK_BYTES = 0; from msdump._cli import main; main()"
    monkeypatch.setattr("support.workspace.MSDUMP", (sys.executable, "-c", start))
    capture = work.capture(
        'Device().launch("mark_ends", upload(os.urandom(48 << 20)), 48 << 20)', "--profile", "--wait"
    )
    (launch,) = capture.launches
    (region,) = launch._stored.record.dump.regions
    saved_input, saved_output = (
        packed_blobs(capture.path)[name][0].stat().st_mtime_ns
        for name in (region.before.blobs[-1], region.after.blobs[0])
    )
    # File times lag by up to a tick.
    assert 0 < launch.duration_ns < saved_output - saved_input + 10 * MS


@pytest.mark.parametrize(
    "ending",
    [
        "ok(acl.rt.destroy_stream(device.stream))",
        "event = ok(acl.rt.create_event()); acl.rt.record_event(event, device.stream); acl.rt.synchronize_event(event)",
    ],
)
def test_every_way_of_waiting_collects_the_times_and_a_reset_is_survived(work, ending):
    capture = work.capture(
        f"""
        for _ in range(2):
            device = Device()
            x = malloc(64)
            for _ in range(1500):
                device.launch("nothing", x)
            {ending}
            ok(acl.rt.reset_device(0))
        print(call("aclrtPeekAtLastError", 0) & 0xFFFFFFFF)
        """,
        *("--profile", "--mode", "trace"),
    )
    assert work.stdout == "0\n"
    assert sum(launch.duration_ns is not None for launch in capture.launches) == 3000


def test_a_launch_in_a_graph_or_never_waited_for_is_counted_as_untimed(work):
    capture = work.capture(
        """
        device = Device()
        flag = upload(bytes(4))
        ok(status_of("aclmdlRICaptureBegin", device.stream, 0))
        device.launch("nothing", flag)
        fetch("aclmdlRICaptureEnd", device.stream, OUT)
        device.launch("nothing", flag)
        ok(device.sync())
        device.launch("wait_for_flag", flag)
        os._exit(0)
        """,
        *("--profile", "--mode", "trace"),
    )
    assert "2 not timed" in work.stderr
    assert [launch.duration_ns is not None for launch in capture.launches] == [False, True, False]
    work.msdump("stats", "capture")
    assert "leave out 2 launches" in work.stderr


def write_capture(folder, *processes):
    """Each process is a list of (kernel, tiling key, stream, shape, duration)."""
    writer = CaptureWriter(folder / "capture", "refuse")
    for rank, launches in enumerate(processes):
        process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1, rank=rank))
        for number, (kernel, key, stream, shape, duration) in enumerate(launches):
            tensor = fmt.ArgRecord("pointer", 0, 8, 4096, 100, "signature", shape=shape)
            block = fmt.ArgBlock(bytes(8), [fmt.Param(0, 8)])
            facts = {"tiling_key": key, "block": block, "args": [tensor]}
            process.append([fmt.LaunchRecord(number, kernel, "api", 1, number, 1, 0, stream, **facts)])
            process.append_timings([(number, number, duration)] if duration else [])


def test_total_time_outranks_count_and_rows_split_by_each_grouping(work):
    write_capture(
        work.folder,
        [("often", 1, 7, [5, 5], 10)] * 99 + [("often", 2, 8, [25], 500), ("long", 1, 7, [25], 2000)],
        [("often", 1, 7, [25], 11)],
    )
    long, often = stats_of(work)
    assert (long["kernel"], long["clock"], long["bytes_per_second"]) == ("long", "device", 100 / 2e-6)
    assert [often[name] for name in ("count", "total_ns", "median_ns", "p99_ns")] == [101, 1501, 10, 11]
    for flag, expected in {
        "tiling_key": {1: 1001, 2: 500},
        "shape": {"5x5": 990, "25": 511},
        "rank": {0: 1490, 1: 11},
        "stream": {"0:0x7": 990, "0:0x8": 500, "1:0x7": 11},
    }.items():
        assert {row[flag]: row["total_ns"] for row in stats_of(work, "--by", flag)[1:]} == expected


def test_names_stay_text_in_csv_and_in_the_terminal(work):
    write_capture(work.folder, [('=cmd|"x",1', 0, 0, [], None), ("a\x1b[2J\nb", 0, 0, [], None)])
    rows = list(csv.DictReader(io.StringIO(work.msdump("stats", "capture", "--csv"))))
    assert [(row["kernel"], row["total_ns"]) for row in rows] == [('\'=cmd|"x",1', ""), (r"a\x1b[2J\nb", "")]
    assert "\x1b" not in work.msdump("stats", "capture")
    assert "--profile" in work.stderr


def test_each_devices_default_stream_has_its_own_row(work):
    writer = CaptureWriter(work.folder / "capture", "refuse")
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1))
    process.append([fmt.LaunchRecord(n, "add", "api", 1, n, 1, device, 0) for n, device in enumerate((0, 1, 1))])
    rows = stats_of(work, "--by", "stream")
    assert {row["stream"]: row["count"] for row in rows} == {"0:0x0 on device 0": 1, "0:0x0 on device 1": 2}
