"""Flight mode on hosts where registering msdump's own memory does not pin it."""

import ctypes
import json
import platform
import signal
import subprocess

import pytest

import msdump
from msdump import _reasons as reasons
from support.workspace import warm_msdump

UNAME26 = 0x20000
WARNING = "could not pin its own memory"
# How each host is made, and what `doctor` says of it.
HOSTS = {
    "works": ({}, "pins msdump's own memory"),
    "absent": ({"env": {"MSDUMP_SIM_PINNING": "absent"}}, "cannot register"),
    "pretends": ({"env": {"MSDUMP_SIM_PINNING": "pretends"}}, "only pretends"),
    "old": ({"preexec_fn": lambda: ctypes.CDLL(None).personality(UNAME26)}, "Linux 5.10"),
}
IS_OLD = tuple(map(int, platform.release().replace("-", ".").split(".")[:2])) <= (5, 10)
pytestmark = pytest.mark.skipif(IS_OLD, reason="on this Linux, every host would be the old one")


def fly(work, host, body, **options):
    return work.capture(
        body, "--mode=flight", "--flight-launches=3", "--flight-bytes=8KiB", **HOSTS[host][0], **options
    )


def inputs(capture):
    return {at: each.args[0].before().view("f4")[0] for at, each in enumerate(capture.launches) if each.dumped}


@pytest.mark.parametrize("host", HOSTS)
def test_sigkill_keeps_the_window_and_says_what_it_may_have_lost(work, host):
    body = """
        acl.rt.set_device(99)
        device, x = Device(), floats([1])
        for _ in range(100):
            device.launch("double_in_place", x, 1)
            ok(device.sync())
        device.launch("signal_then_wait", flags := floats([0, 0]))
        while not read_floats(flags, 1)[0]:
            pass
        device.launch("nothing", x)
        print(fetch("rtSimGetSynchronizeCount", OUT), status_of("aclrtGetLastError", 0), flush=True)
        os.kill(os.getpid(), 9)
    """
    capture = fly(work, host, body, status=128 + signal.SIGKILL)
    assert work.stdout == "100 107001\n"
    assert inputs(capture) == {98: 2.0**98, 99: 2.0**99, 100: 0}
    assert "launch 0:100 (signal_then_wait) was running" in work.stderr
    assert (WARNING in work.stderr) == (host != "works")


@pytest.mark.parametrize("host", ["works", "absent"])
def test_dump_mode_also_says_what_a_sigkill_may_have_lost(work, host):
    body = """
        device = Device()
        device.launch("wait_for_flag", floats([0]))
        os.kill(os.getpid(), 9)
    """
    work.capture(body, status=137, **HOSTS[host][0])
    assert (WARNING in work.stderr) == (host != "works")


def test_fault_after_a_reset_and_in_a_forked_child(work):
    body = """
        device = Device()
        device.launch("nothing", floats([1]))
        ok(device.sync())
        if child := os.fork():
            os.waitpid(child, 0)
            ok(acl.rt.reset_device(0))
        device = Device()
        device.launch("crash", floats([7]))
        print(device.sync(), flush=True)
        os._exit(0)
    """
    capture = fly(work, "absent", body)
    assert work.stdout == "507035\n" * 2
    assert [launch.args[0].before().view("f4")[0] for launch in capture.launches if launch.error] == [7, 7]
    assert WARNING not in work.stderr


def test_copies_are_moved_while_the_program_makes_no_call(work):
    body = """
        device = Device()
        device.launch("nap", floats([5]), 20)
        device.launch("wait_for_flag", floats([0]))
        input()
    """
    command = warm_msdump(
        "run", "--sim", "-o", "capture", "--mode=flight", "--hang-seconds=2", "--", *work.script(body)
    )
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "env": work.env | HOSTS["absent"][0]["env"]}
    with subprocess.Popen(command, cwd=work.folder, text=True, **pipes) as run:
        assert any("launch 0:1 (wait_for_flag) was still running" in line for line in run.stderr)
        run.communicate("\n")
    assert inputs(msdump.Capture(work.folder / "capture")) == {0: 5, 1: 0}


def test_launch_that_finalize_cuts_off_has_no_copies(work):
    body = """
        device = Device()
        device.launch("wait_for_flag", floats([0]))
        device.launch("nothing", floats([0]))
        ok(acl.finalize())
        exit(1)
    """
    capture = fly(work, "absent", body, status=1)
    assert capture.launches[1].reason == reasons.sentence(reasons.NOT_REACHED)


@pytest.mark.parametrize("host", HOSTS)
def test_doctor_says_which_memory_is_used(work, host):
    options, cause = HOSTS[host]
    checks = json.loads(work.msdump("doctor", "--json", **options))["checks"]
    (check,) = (check for check in checks if check["name"] == "flight memory")
    assert (check["status"], cause in check["detail"]) == ("ok", True)
