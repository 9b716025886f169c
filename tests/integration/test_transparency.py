"""The program behaves as it does without msdump."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest

import msdump
from support.workspace import MSDUMP

COUNT_SIGNALS = """
    import signal
    Device().launch("double_in_place", floats([1]), 1)
    watched = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR2}
    signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    seen = []
    for number in watched:
        signal.signal(number, lambda number, _: seen.append(number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, watched)
    import time
    print("ready", flush=True)
    while not seen: time.sleep(0.01)
    print("first", flush=True)
    while signal.SIGUSR2 not in seen: time.sleep(0.01)
    raise SystemExit(40 + len(seen))
"""


def start(work, script, *flags, **options):
    command = [*MSDUMP, "run", "--sim", "-o", "capture", *flags, "--", *work.script(script)]
    return subprocess.Popen(command, cwd=work.folder, env=work.env, stdout=subprocess.PIPE, text=True, **options)


def test_standard_streams_arguments_and_status(work):
    script = "import sys, ctypes; print(sys.stdin.read().upper(), sys.argv[1:]); print('E', file=sys.stderr); exit(3)"
    work.run(sys.executable, "-c", script, "--sim", "a b", input="text", status=3)
    assert work.stdout == "TEXT ['--sim', 'a b']\n"
    assert work.stderr.startswith("E\nmsdump: ")


def test_signal_state_environment_and_descriptors_are_inherited(work):
    report = "grep -E 'SigBlk|SigIgn' /proc/self/status; env | sort; echo open >/proc/self/fd/$0; ls /proc/self/fd"
    with (work.folder / "extra").open("w") as extra:
        command = ["sh", "-c", report, str(extra.fileno())]
        options = {"pass_fds": [extra.fileno()], "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)}
        work.env = {name: value for name, value in work.env.items() if not name.startswith(("LC_", "LANG"))}
        bare = subprocess.check_output(command, cwd=work.folder, env=work.env, text=True, **options)
        work.run(*command, **options)
    ours = ("LD_PRELOAD=", "MSDUMP_SUPERVISOR=", "ASAN_OPTIONS=")
    assert [line for line in work.stdout.splitlines() if not line.startswith(ours)] == bare.splitlines()


def test_death_by_signal_keeps_the_launches_before_it(work):
    script = """
        Device().launch("double_in_place", floats([4]), 1)
        os.kill(os.getpid(), 9)
    """
    assert work.capture(script, "--wait", status=128 + 9).launches[0].args[0].after().view("f4").tolist() == [8]


def test_programs_that_cannot_start_give_a_shells_status_and_cost_no_capture(work):
    capture = work.capture('Device().launch("nothing", 0)')
    work.write("plain", "echo from a script")
    work.run("no-such-program", status=127)
    work.write("orphan", "#!/no/such/shell\n").chmod(0o700)
    work.run("./orphan", status=127)
    work.run("./plain", status=126)
    assert "chmod +x" in work.stderr
    assert len(msdump.Capture(capture.path).launches) == 1
    (work.folder / "plain").chmod(0o700)
    work.run("./plain")
    assert work.stdout == "from a script\n"


@pytest.mark.parametrize("target", ["terminal", "group", "msdump alone"])
def test_interrupt_reaches_the_program_exactly_once(work, target):
    controller, terminal = pty.openpty()

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))

    with start(work, COUNT_SIGNALS, stdin=terminal, start_new_session=True, preexec_fn=take_terminal) as front:
        assert front.stdout.readline() == "ready\n"
        if target == "terminal":
            os.write(controller, b"\x03")
        else:
            (os.killpg if target == "group" else os.kill)(front.pid, signal.SIGINT)
        assert front.stdout.readline() == "first\n"
        # Relayed after the interrupt has been dealt with, so a second interrupt would have arrived by then.
        front.send_signal(signal.SIGUSR2)
    os.close(controller)
    os.close(terminal)
    assert front.returncode == 42
    assert msdump.Capture(work.folder / "capture").launches[0].dumped


def test_program_keeps_the_terminal(work):
    controller, terminal = pty.openpty()
    os.write(controller, b"typed\n")
    script = 'print(os.isatty(0), os.tcgetpgrp(0) == os.getpgrp(), open("/dev/tty").readline())'
    options = {"start_new_session": True, "preexec_fn": lambda: os.close(os.open(os.ttyname(terminal), os.O_RDWR))}
    work.capture(script, stdin=terminal, **options)
    os.close(controller)
    os.close(terminal)
    assert work.stdout.split() == ["True", "True", "typed"]


def test_program_finishes_correctly_when_msdump_is_killed(work):
    script = """
        device, x = Device(), floats([1])
        device.launch("double_in_place", x, 1)
        print("ready", flush=True)
        input()
        for _ in range(3):
            device.launch("double_in_place", x, 1)
        ok(device.sync())
        print(read_floats(x, 1))
    """
    with start(work, script, stdin=subprocess.PIPE) as front:
        assert front.stdout.readline() == "ready\n"
        while not any(launch.reason is None for launch in msdump.Capture(work.folder / "capture").launches):
            time.sleep(0.05)
        front.kill()
        front.wait()
        assert front.communicate("\n")[0] == "[16.0]\n"
    assert msdump.Capture(work.folder / "capture").launches[0].args[0].after().view("f4").tolist() == [2]
    work.msdump("ls", "capture")
    assert "was interrupted" in work.stderr


@pytest.mark.parametrize("flags", [(), ("--wait",)])
def test_kernel_fault_reaches_the_program_once(work, flags):
    script = """
        device = Device()
        device.launch("crash", floats([1]))
        device.launch("double_in_place", floats([1]), 1)
        print(device.sync(), device.sync())
        device.launch("crash", floats([1]), stream=0)
        print(acl.rt.synchronize_device(), acl.rt.synchronize_device())
    """
    work.capture(script, "--mode=trace")
    untouched = work.stdout
    crashed, healthy, _ = work.capture(script, *flags).launches
    assert work.stdout == untouched == "507035 0\n507035 0\n"
    assert (crashed.dumped, crashed.error, crashed.args[0].after()) == (True, 507035, None)
    assert (healthy.error, healthy.reason) == (None, None)
    assert "launch 0:0 (crash) failed with 507035" in work.stderr
    assert msdump.replay(crashed).verdict == "failed"


def test_stream_that_does_not_drain_costs_only_that_dump(work):
    script = """
        device, flag, x = Device(), upload(bytes(4)), floats([1])
        device.launch("wait_for_flag", flag)
        device.launch("double_in_place", x, 1)
        write(flag, b"\\1\\0\\0\\0")
        print(device.sync(), read_floats(x, 1))
    """
    waiting, stuck = work.capture(
        script, config="dump: {wait: true, stream_timeout: 0.2, kernel_timeout: 0.2}"
    ).launches
    assert work.stdout == "0 [2.0]\n"
    assert (waiting.dumped, stuck.dumped) == (True, False)
    assert "still running" in waiting.reason
    assert "had not finished" in stuck.reason
    result = msdump.replay(waiting, timeout=0.2)
    assert result.verdict == "failed"
    assert "still running" in result.reason


def test_nothing_is_left_in_tmpdir(work):
    scratch = work.folder / "tmp dir"
    scratch.mkdir()
    assert work.capture('Device().launch("nothing", 0)', env={"TMPDIR": str(scratch)}).launches[0].dumped
    assert list(scratch.iterdir()) == []


def test_hanging_launch_is_in_the_capture_while_it_hangs_and_after_everything_is_killed(work):
    script = 'print(flush=True); Device().launch("wait_for_flag", upload(bytes(4)))'
    with start(work, script, start_new_session=True) as front:
        front.stdout.readline()
        # A launch is listed when its call returns, and is dumped once its inputs have landed.
        while not any(launch.dumped for launch in msdump.Capture(work.folder / "capture").launches):
            time.sleep(0.02)
        os.killpg(front.pid, signal.SIGKILL)
    (launch,) = msdump.Capture(work.folder / "capture").launches
    assert (launch.dumped, launch.args[0].before().tolist()) == (True, [0] * 4)
    assert "had not finished" in launch.reason


def test_listed_launches_behind_a_hanging_one_are_in_the_capture_too(work):
    script = """
    device, x = Device(), malloc(64)
    print(flush=True)
    device.launch("wait_for_flag", upload(bytes(4)))
    for number in range(5):
        device.launch("nothing", x, number)
    device.sync()
    """
    with start(work, script, "--kernel", "wait_for_flag", start_new_session=True) as front:
        front.stdout.readline()
        while len(msdump.Capture(work.folder / "capture").launches) < 6:
            time.sleep(0.02)
        os.killpg(front.pid, signal.SIGKILL)
    _, *listed = msdump.Capture(work.folder / "capture").launches
    assert [(launch.args[0].nbytes, launch.args[1].raw[0]) for launch in listed] == [(64, n) for n in range(5)]
