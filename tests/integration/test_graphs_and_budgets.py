"""Failures that users of similar tools reported."""

import os
import signal
import subprocess
import time

import pytest

import msdump
from support.workspace import warm_msdump

GRAPH = """
    device, x, aside = Device(), floats([1]), floats([5])
    other = ok(acl.rt.create_stream())
    fetch("aclmdlRICaptureBegin", device.stream, 0)
    device.launch_host("double_in_place", x, 1)
    device.launch_host("double_in_place", aside, 1, stream=other)
    device.launch("double_in_place", x, 1)
    device.launch_host("add", x, x, x, 1)
    graph = fetch("aclmdlRICaptureEnd", device.stream, OUT)
    for _ in range(2):
        fetch("aclmdlRIExecuteAsync", graph, device.stream)
    device.launch_host("double_in_place", x, 1)
    print(device.sync(), read_floats(x, 1), acl.get_recent_err_msg())
"""


@pytest.mark.parametrize("mode", ["dump", "trace"])
def test_graph_capture_is_left_alone_and_reported(work, mode):
    launches = work.capture(GRAPH, f"--mode={mode}").launches
    assert work.stdout == "0 [128.0] None\n"
    assert [launch.graph for launch in launches] == [0, None, 0, 0, None]
    assert all("graph" in launches[n].reason and not launches[n].synchronized for n in (0, 2, 3))
    assert "holds 3 launches (double_in_place x2, add), and had 2 executions" in work.stderr
    if mode == "dump":
        assert [launches[n].args[0].after().view("f4").item() for n in (1, 4)] == [10, 128]


@pytest.mark.parametrize("waits", [False, True])
def test_stream_that_waits_for_a_later_record_does_not_deadlock_the_program(work, waits):
    script = """
        device, x = Device(), floats([1])
        other, notify = ok(acl.rt.create_stream()), fetch("aclrtCreateNotify", OUT, 0)
        fetch("aclrtWaitAndResetNotify", notify, device.stream, 0)
        device.launch_host("double_in_place", x, 1)
        fetch("aclrtRecordNotify", notify, other)
        print(device.sync(), read_floats(x, 1), status_of("aclrtPeekAtLastError", 0))
        device.launch_host("double_in_place", x, 1)
    """
    stalled, later = work.capture(script, *["--wait"] * waits, config="dump: {stream_timeout: 0.2}").launches
    assert work.stdout == "0 [2.0] 0\n"
    assert (stalled.dumped, later.dumped) == (not waits, True)


def test_stalled_stream_is_waited_for_only_once(work):
    script = """
        device, flag = Device(), upload(bytes(4))
        device.launch("wait_for_flag", flag)
        for _ in range(3):
            device.launch("nothing", 0)
        write(flag, b"\\1")
        ok(device.sync())
        device.launch("nothing", 0)
    """
    launches = work.capture(script, config="dump: {wait: true, kernel_timeout: 0.1, stream_timeout: 100000}").launches
    assert [launch.dumped for launch in launches] == [True, False, False, False, True]


def test_relaunch_after_a_stale_handle_counts_once_and_a_reused_handle_is_ruled_on_again(work):
    script = """
        device, x = Device(), floats([1])
        stale = device.function("nothing")
        device.launch_host("nothing", x)
        ok(device.sync())
        ok(acl.rt.binary_unload(device.binary))
        block = bytearray(words(x, 1))
        print(status_of("aclrtLaunchKernelWithHostArgs", stale, 1, device.stream, 0, block, 16, 0, 0))
        device.binary = ok(acl.rt.binary_load_from_file(os.environ["TOOLBOX"], []))
        device.launch_host("double_in_place", x, 1)
    """
    launches = work.capture(script, "--kernel=double*").launches
    assert work.stdout == "107017\n"
    assert [(launch.kernel, launch.dumped) for launch in launches] == [("nothing", False), ("double_in_place", True)]


@pytest.mark.parametrize("waits", [False, True])
def test_spent_budget_stops_dumping_and_later_launches_do_not_wait(work, waits):
    script = """
        device, x = Device(), malloc(1 << 20)
        for _ in range(10_000):
            device.launch_host("mark_ends", x, 1 << 20)
        ok(device.sync())
    """
    launches = list(work.capture(script, "--max-bytes=8MiB", *["--wait"] * waits).launches)
    dumped = sum(launch.dumped for launch in launches)
    assert (len(launches), dumped) == (10_000, 6)
    # Without --wait, the program is ahead of the budget by as much as the ring holds.
    assert not any(launch.synchronized for launch in launches[dumped if waits else 1000 :])
    assert all("max-bytes" in launch.reason for launch in launches[dumped:])


def test_target_killed_in_the_middle_of_a_dump_leaves_that_launch_incomplete(work):
    script = """
        device, flag = Device(), upload(bytes(4))
        print(os.getpid(), flush=True)
        device.launch("wait_for_flag", flag)
        device.launch("double_in_place", floats([1]), 1)
    """
    config = work.write("c.yaml", "{select: {kernels: double_in_place}, dump: {wait: true, stream_timeout: 1000}}")
    command = warm_msdump("run", "--sim", "-c", config, "-o", "capture", "--", *work.script(script))
    with subprocess.Popen(command, cwd=work.folder, env=work.env, stdout=subprocess.PIPE) as run:
        pid = int(run.stdout.readline())
        # msdump makes its staging buffer when the first dump starts, and this one cannot end.
        while "msdump-staging" not in open(f"/proc/{run.pid}/maps").read():  # noqa: PTH123, SIM115
            time.sleep(0.02)
        os.kill(pid, signal.SIGKILL)
    _, killed = msdump.Capture(work.folder / "capture").launches
    assert (killed.dumped, killed.reason.startswith("incomplete")) == (False, True)
    work.msdump("replay", "capture", "1", status=2)
    assert "incomplete" in work.stderr
