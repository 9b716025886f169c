"""Flight mode, and naming the launch that failed."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager

import pytest

import msdump
from msdump import _reasons as reasons
from support.manual_pages import blocks_of, follow
from support.workspace import warm_msdump

FLIGHT = ("--mode", "flight")


def dumped(capture):
    return [launch for launch in capture.launches if launch.dumped]


def ids(first, last):
    return [f"0:{number}" for number in range(first, last + 1)]


@contextmanager
def flying(work, body, *flags):
    command = warm_msdump("run", "--sim", "-o", "capture", *FLIGHT, *flags, "--", *work.script(body))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=work.folder, env=work.env, text=True, **pipes) as run:
        try:
            yield run
        finally:
            run.terminate()


@pytest.mark.timeout(300)
def test_the_fault_hunt_goes_as_its_page_says(work):
    (session,) = blocks_of("examples/fault/README.md", "console")
    assert follow(work, session) == [1, 1]
    capture = msdump.Capture(work.folder / "capture")
    assert len(capture.launches) == 5000
    assert [launch.id for launch in dumped(capture)] == ids(4321 - 63, 4321)
    assert capture.launch(4321).error
    assert capture.launch(4321).args[1].before().tolist() == [100_000]


def test_a_hang_is_named_and_saved_while_the_program_waits(work):
    body = """
        device, x, flag = Device(), floats([1]), upload(bytes(4))
        for step in range(500):
            device.launch_host("wait_for_flag" if step == 432 else "nothing", flag if step == 432 else x)
        print(flush=True)
        device.sync()
    """
    with flying(work, body, "--flight-launches", "4", "--hang-seconds", "4") as run:
        run.stdout.readline()
        assert "launch 0:432 (wait_for_flag) was still running after 4 s" in run.stderr.readline()
        assert [launch.id for launch in dumped(msdump.Capture(work.folder / "capture"))] == ids(429, 432)
        run.terminate()
        assert "msdump replay capture 0:432" in run.stderr.read()
    assert len(msdump.Capture(work.folder / "capture").launches) == 500
    assert "timeout" in work.msdump("replay", "capture", "0:432", "--timeout", "1", status=1).lower()


def test_after_sigkill_the_window_fits_its_budget_and_replays(work):
    capture = work.capture(
        """
        device, x = Device(), floats([1] * 1024)
        for _ in range(10):
            device.launch("double_in_place", x, 1024)
            device.sync()
        device.launch("nothing", malloc(1 << 20))
        flags = floats([0, 0])
        device.launch("signal_then_wait", flags)
        device.launch("nothing", flags)
        while not read_floats(flags, 1)[0]:
            pass
        os.kill(os.getpid(), 9)
        """,
        *FLIGHT,
        *("--flight-bytes", "16KiB"),
        status=128 + signal.SIGKILL,
    )
    assert "launch 0:11 (signal_then_wait) was running when the program ended" in work.stderr
    assert [launch.id for launch in dumped(capture)] == [*ids(7, 9), "0:11"]
    assert [capture.launch(number).args[0].before().view("f4")[-1] for number in (7, 8, 9)] == [128, 256, 512]
    assert capture.launch(10)._stored.record.reason == reasons.LARGER_THAN_WINDOW
    assert capture.launch(12)._stored.record.reason == reasons.AFTER_FAILURE
    assert "unchecked" in work.msdump("replay", "capture", "0:9", status=2).lower()


def test_sigusr1_saves_the_window_and_does_not_reach_the_program(work):
    body = """
        device, x = Device(), floats([1])
        block = upload(words(x, 1))
        for _ in range(2):
            for _ in range(3):
                ok(status_of("aclrtLaunchKernel", device.function("double_in_place"), 1, block, 16, device.stream))
            device.sync()
            print(flush=True)
            input()
    """
    with flying(work, body, "--flight-launches", "2") as run:
        run.stdout.readline()
        os.kill(run.pid, signal.SIGUSR1)
        assert "the flight window is saved" in run.stderr.readline()
        run.communicate("\n\n")
    assert run.returncode == 0
    saved = dumped(msdump.Capture(work.folder / "capture"))
    assert [(launch.id, launch.args[0].before().view("f4")[0]) for launch in saved] == [("0:1", 2), ("0:2", 4)]


@pytest.mark.parametrize("launch", ["launch", "launch_host"])
def test_repeated_launches_are_copied_while_msdump_is_stopped(work, launch):
    body = f"""
        device, x = Device(), upload(bytes(256))
        for step in range(200):
            device.{launch}("mark_ends", x, 2 + step)
            if step in (0, 199):
                device.sync()
                print(flush=True)
                input()
        exit(1)
    """
    with flying(work, body, "--flight-launches", "3") as run:
        run.stdout.readline()
        os.kill(run.pid, signal.SIGSTOP)
        try:
            print(file=run.stdin, flush=True)
            run.stdout.readline()
        finally:
            os.kill(run.pid, signal.SIGCONT)
        run.communicate("\n")
    capture = msdump.Capture(work.folder / "capture")
    assert [launch.id for launch in dumped(capture)] == ids(197, 199)
    assert [launch.args[0].before()[0] for launch in dumped(capture)] == [197, 198, 199]
    assert {launch._stored.record.reason for launch in capture.launches[:197]} == {reasons.LEFT_WINDOW}


def test_what_is_copied_follows_each_launchs_sizes(work):
    body = """
        device, x = Device(), floats([1] * 64)
        for count in (4, 4, 64, 4):
            device.launch("double_in_place", x, count)
        for size in (32, 32, 96):
            address = upload(bytes([size]) * size)
            device.launch("nothing", address)
            device.sync()
            ok(acl.rt.free(address))
        exit(1)
    """
    config = "kernels: {double_in_place: {args: [{name: x, dtype: float32, shape: [n]}, {name: n, dtype: int64}]}}"
    launches = work.capture(body, *FLIGHT, config=config, status=1).launches
    assert [launch.args[0].before().tolist() for launch in launches] == [
        *([1] * 4, [2] * 4, [4] * 4 + [1] * 60, [8] * 4),
        *([size] * size for size in (32, 32, 96)),
    ]


def test_slots_of_many_sizes_are_reused_around_a_stalled_stream(work):
    body = """
        device = Device()
        tensors = [(upload(bytes(size)), size) for size in (64, 3000, 320, 9000, 1500)]
        device.launch("nothing", tensors[0][0])
        device.launch("signal_then_wait", floats([0, 0]), stream=ok(acl.rt.create_stream()))
        for step in range(1000):
            device.launch("mark_ends", *tensors[step % 5])
            device.sync()
        os.kill(os.getpid(), 9)
    """
    capture = work.capture(body, *FLIGHT, "--flight-bytes", "32KiB", status=128 + signal.SIGKILL)
    stalled, *latest = dumped(capture)
    assert (stalled.id, stalled.args[0].before()[:8].tolist()) == ("0:1", [0] * 8)
    assert len(latest) >= 5
    assert [launch.id for launch in latest] == ids(1002 - len(latest), 1001)
    for step, launch in enumerate(latest, 1000 - len(latest)):
        before, uses = launch.args[0].before(), step // 5
        assert (before[0], int(before.sum())) == (uses, uses + 2 * uses % 256)


def test_refused_launches_take_no_room_in_the_window(work):
    body = """
        device, x = Device(), malloc(4096)
        ok(acl.rt.destroy_stream(stale := ok(acl.rt.create_stream())))
        for _ in range(2):
            device.launch("nothing", x)
            device.sync()
        rest = (0, bytearray(words(x)), 8, 0, 0)
        for blocks, stream in [(1, stale), (0, device.stream)] * 3:
            assert status_of("aclrtLaunchKernelWithHostArgs", device.function("nothing"), blocks, stream, *rest)
            device.sync()
        device.launch("crash", x)
        device.sync()
    """
    assert [launch.id for launch in dumped(work.capture(body, *FLIGHT, "--flight-bytes", "16KiB"))] == ids(0, 2)


def test_a_save_takes_every_running_launch_and_the_latest_of_all_streams(work):
    body = """
        device, x = Device(), floats([1])
        streams = [ok(acl.rt.create_stream()) for _ in range(4)]
        for stream in streams[2:]:
            device.launch("signal_then_wait", flags := floats([0, 0]), stream=stream)
            while not read_floats(flags, 1)[0]:
                pass
        for step in range(41):
            device.launch("nothing", x, stream=streams[step % 2])
            for stream in streams[:2] * (step >= 39):
                ok(acl.rt.synchronize_stream(stream))
        os.kill(os.getpid(), 9)
    """
    capture = work.capture(body, *FLIGHT, "--flight-launches", "6", status=128 + signal.SIGKILL)
    assert [launch.id for launch in dumped(capture)] == [*ids(0, 1), *ids(39, 42)]


def test_stream_that_lagged_does_not_push_later_launches_out(work):
    body = """
        device, flag, x = Device(), upload(bytes(4)), floats([1])
        slow, quick = (ok(acl.rt.create_stream()) for _ in range(2))
        device.launch("wait_for_flag", flag, stream=slow)
        for stream in [slow] * 4 + [quick] * 3:
            device.launch("nothing", x, stream=stream)
            ok(acl.rt.synchronize_stream(quick))
        write(flag, b"\\1")
        ok(acl.rt.synchronize_stream(slow))
        device.launch("nothing", x, stream=quick)
        ok(acl.rt.synchronize_stream(quick))
        exit(1)
    """
    capture = work.capture(body, *FLIGHT, "--flight-launches", "4", status=1)
    assert [launch.id for launch in dumped(capture)] == ids(5, 8)


def test_windows_of_processes_that_ended_long_ago_are_dropped(work):
    body = """
        for _ in range(11):
            if not (child := os.fork()):
                device = Device()
                device.launch("nothing", floats([1]))
                os._exit(device.sync())
            os.waitpid(child, 0)
        exit(1)
    """
    launches = work.capture(body, *FLIGHT, status=1).launches
    (run,) = msdump.Capture(work.folder / "capture")._stored.runs()
    assert run.launches == dict.fromkeys(range(11), 1)
    assert [launch._stored.record.reason for launch in launches] == [reasons.PROCESS_ENDED] * 2 + [
        reasons.INPUTS_ONLY
    ] * 9


@pytest.mark.parametrize(("mode", "added"), [("trace", 0), ("flight", 0), ("dump", 0), ("dump", 8)])
def test_only_the_blocking_path_synchronises_and_each_record_says_so(work, mode, added):
    body = """
        for _ in range(2):
            device, x = Device(), floats([1])
            device.launch("double_in_place", x, 1)
            device.launch("double_in_place", x, 1)
            device.sync()
            ok(acl.rt.reset_device(0))
        count = array("Q", [0])
        call("rtSimGetSynchronizeCount", count, library="libruntime.so")
        print(count[0])
    """
    capture = work.capture(body, "--mode", mode, *["--wait"] * bool(added))
    assert int(work.stdout) == 2 + added
    assert [launch.synchronized for launch in capture.launches] == [bool(added)] * 4
    assert any((work.folder / "capture" / "blobs").iterdir()) == (mode == "dump")
    assert (reasons.sentence(reasons.NO_NEED) in work.stderr) == (mode == "flight")


@pytest.mark.parametrize("flags", [("--mode", "trace"), ("--no-outputs",)])
def test_the_culprit_is_named_beside_the_programs_own_callback(work, flags):
    body = """
        heard = []
        @ctypes.CFUNCTYPE(None, ctypes.c_uint64)
        def callback(info):
            heard.append([status_of(f"aclrtGet{name}FromExceptionInfo", info) for name in ("TaskId", "ErrorCode")])
        device, x = Device(), floats([1])
        other = ok(acl.rt.create_stream())
        device.launch("nothing", x, stream=other)
        ok(status_of("aclrtSetExceptionInfoCallback", callback))
        device.launch("crash", x)
        task = fetch("aclrtGetThreadLastTaskId", OUT)
        device.launch("nothing", x, stream=other)
        device.launch("nothing", x)
        code = device.sync()
        assert code and heard == [[task, code]], (heard, code)
        print(code)
    """
    work.capture(body, *flags)
    assert re.search(rf"launch 0:1 \(crash\) failed with {int(work.stdout)} \(ACL_ERROR_RT_\w+\)", work.stderr)
    advice = "--mode flight --kernel crash" if "trace" in flags else "msdump replay capture 0:1"
    assert advice in work.stderr


def test_window_ends_at_a_failing_launch_that_was_not_selected_and_every_command_names_it(work):
    script = """
        device, x = Device(), floats([1])
        for step in range(9):
            device.launch_host("crash" if step == 4 else "nothing", x)
        device.sync()
    """
    capture = work.capture(script, "--mode=flight", "--kernel=nothing", "--flight-launches=3")
    assert [launch.id for launch in dumped(capture)] == ids(1, 3)
    assert "rerun with --kernel crash as the only filter" in work.stderr
    for command in (["ls", "capture"], ["show", "capture", "4"]):
        work.msdump(*command)
        assert "launch 0:4 (crash) failed with 507035" in work.stderr
    assert "in B, launch 0:4 (crash) failed" in work.msdump("diff", "capture", "capture", status=2).replace(
        "In B", "in B"
    )


def test_culprit_that_is_too_large_for_the_window_gets_the_flag_that_makes_room(work):
    script = 'device = Device()\ndevice.launch("crash", upload(bytes(8192)))\ndevice.sync()'
    work.capture(script, *FLIGHT, "--flight-bytes=4KiB")
    assert "rerun with --kernel crash and a larger --flight-bytes" in work.stderr


def test_launch_queued_behind_a_slow_one_keeps_its_inputs_and_is_the_culprit(work):
    body = """
        device, flag = Device(), upload(bytes(4))
        device.launch_host("wait_for_flag", flag)
        device.launch_host("crash", floats([7]))
        open("go").read()
        write(flag, b"\\1")
        device.sync()
    """
    os.mkfifo(work.folder / "go")
    with flying(work, body, "--hang-seconds", "0.5") as run:
        while "the flight window is saved" not in (line := run.stderr.readline()):
            assert line
        (work.folder / "go").write_text("")
        assert "msdump replay capture 0:1" in run.stderr.read()
    assert msdump.Capture(work.folder / "capture").launches[1].args[0].before().view("f4").tolist() == [7]
