"""What run.py has pytest run in the guest, beside tests of the main suite. Few processes, since each is slow there."""

import platform
import socket
import subprocess

import msdump
from msdump._sim_environment import with_simulated_runtime
from support.workspace import PROGRAMS

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

TREE = """
    import subprocess, sys
    def launch(value):
        device = Device()
        device.launch("double_in_place", floats([value]), 1)
        ok(device.sync())
        print(value, os.getpid(), flush=True)
    if len(sys.argv) > 1:
        sys.exit(launch(int(sys.argv[1])))
    launch(1)
    if os.fork() == 0:
        launch(2)
        os.execv(sys.executable, [sys.executable, __file__, "3"])
    assert os.wait()[1] == 0
    subprocess.run(["bash", "-c", '(env nice "$@" | cat) & wait $!', "bash", sys.executable, __file__, "4"], check=True)
    launch(5)
    sys.exit(7)
"""

# The threads pause, because busy ones would leave msdump too little of the guest's one processor.
LAUNCHING_THREADS = """
    import sys, threading
    from concurrent.futures import ThreadPoolExecutor
    started, finished = threading.Barrier(3), threading.Event()
    def launch():
        device, x = Device(), floats([0])
        started.wait()
        while not finished.wait(0.5):
            device.launch_host("double_in_place", write(x, array("f", [3])), 1)
            ok(device.sync())
            assert read_floats(x, 1) == [6]
    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(launch) for _ in range(2)]
        started.wait()
        print("ready", flush=True)
        line = sys.stdin.read()
        finished.set()
    for thread in threads:
        thread.result()
    print(line)
"""


def test_guest_is_aarch64_with_no_network():
    assert platform.machine() == "aarch64"
    assert [name for _, name in socket.if_nameindex()] == ["lo"]


def test_demo(work):
    output = work.msdump("demo")
    assert "16384 of 16384 sums are right" in output
    assert "0:0  add  identical" in output
    assert "z: 2048 of 16384 elements differ" in output
    assert "unwritten-output" in output


def test_tree_of_fork_exec_and_shell_wrappers_is_captured_and_replays(work):
    capture = work.run("sh", "-c", '"$@"; exit $?', "sh", *work.script(TREE), flags=["--sim"], status=7)
    assert "warning" not in work.stderr
    seen = sorted((launch.args[0].before().view("f4").item(), launch.pid) for launch in capture.launches)
    assert seen == [tuple(map(int, line.split())) for line in work.stdout.splitlines()]
    assert [value for value, _ in seen] == [1, 2, 3, 4, 5]
    for launch in capture.launches:
        result = msdump.replay(launch)
        assert result.verdict == "identical"
        assert result.after(0).view("f4").item() == 2 * launch.args[0].before().view("f4").item()


def test_flight_mode_names_a_fault_that_then_replays(work):
    script = """
        device, x = Device(), floats([1])
        for kernel in ("nothing", "nothing", "crash"):
            device.launch(kernel, x)
        assert device.sync() != 0
    """
    capture = work.capture(script, "--mode", "flight")
    assert "launch 0:2 (crash) failed" in work.stderr
    assert capture.launch(2).args[0].before().view("f4").item() == 1
    assert msdump.replay(capture.launch(2)).verdict == "failed"


def test_attach_to_launching_threads_which_then_go_on(work):
    with subprocess.Popen(work.script(LAUNCHING_THREADS), env=with_simulated_runtime(work.env), **PIPES) as program:
        assert program.stdout.readline() == "ready\n"
        work.msdump("attach", program.pid, "-o", "capture", "--skip=2", "--count=2")
        assert program.communicate("still reading")[0] == "still reading\n"
    assert program.returncode == 0
    launch = next(launch for launch in msdump.Capture(work.folder / "capture").launches if launch.dumped)
    assert (launch.args[0].before().view("f4")[0], launch.args[0].after().view("f4")[0]) == (3, 6)
    assert msdump.replay(launch).verdict == "identical"


def test_attach_to_threads_that_live_in_the_patched_bytes_and_in_malloc(work):
    source = PROGRAMS / "busy_runtime.c"
    work.compile("libbusy.so", "-DLIBRARY", "-shared", "-fPIC", source)
    busy = work.compile("busy", source, "-pthread", "-L.", "-lbusy", "-Wl,-rpath,$ORIGIN")
    # At equal priority its threads would starve msdump.
    with subprocess.Popen(["nice", "-n", "19", busy], **PIPES) as program:
        assert program.stdout.readline() == "ready\n"
        work.msdump("attach", program.pid, "-o", "capture", "--duration=0.05")
        assert "loaded the runtime" in work.stderr
        assert program.communicate()[0] == "every result was right\n"
    assert program.returncode == 0
