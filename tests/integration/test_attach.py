"""`msdump attach`, always to a process that the test has started."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import msdump
from msdump._inject.processes import status_of, threads_of
from msdump._paths import sim_home
from msdump._sim_environment import with_simulated_runtime
from support.warm import Forkable
from support.workspace import MSDUMP, PROGRAMS

# Raise these two to test longer, for example to 50 with `pytest --timeout 900`.
CYCLES = int(os.environ.get("MSDUMP_TEST_CYCLES", "10"))
FIRST_ATTACHES = int(os.environ.get("MSDUMP_TEST_FIRST_ATTACHES", "2"))
REFUSED = 125

# Runs each line of its input, and answers with one line.
OBEDIENT = """
    import sys
    def double(value):
        device, x = Device(), floats([value])
        device.launch("double_in_place", x, 1)
        ok(device.sync())
        return read_floats(x, 1)[0]
    print("ready", flush=True)
    for line in sys.stdin:
        print(eval(line), flush=True)
"""


class Stage:
    """Starts programs and msdumps, and ends those that a test leaves."""

    def __init__(self, work, stack):
        self.work = work
        self._stack = stack

    def start(self, *command, warm=False, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"cwd": self.work.folder, "env": with_simulated_runtime(self.work.env), **pipes, **options}
        words = (Forkable if warm else list)(map(str, command))
        process = self._stack.enter_context(subprocess.Popen(words, text=True, **options))
        self._stack.callback(process.kill)
        return process

    def program(self, *command, **options):
        process = self.start(*(command or self.work.script(OBEDIENT)), **options)
        assert process.stdout.readline() == "ready\n"
        return process

    def attach(self, program, *flags):
        front = self.start(*MSDUMP, "attach", program.pid, "-o", "capture", "--overwrite", *flags, warm=True)
        line = front.stderr.readline()
        assert f"attached to process {program.pid}" in line, line
        return front

    def finish(self, front, number=None):
        if number:
            front.send_signal(number)
        self.summary = front.stderr.read()
        assert front.wait() == 0, self.summary
        return msdump.Capture(self.work.folder / "capture")

    def refusal(self, pid, **options):
        self.work.msdump("attach", pid, "-o", "refused", status=REFUSED, **options)
        assert not (self.work.folder / "refused").exists()
        (line,) = self.work.stderr.splitlines()
        return line


@pytest.fixture
def stage(work):
    with ExitStack() as stack:
        yield Stage(work, stack)


def tell(program, line):
    print(line, file=program.stdin, flush=True)


def ask(program, line):
    tell(program, line)
    return program.stdout.readline().strip()


def doublings(capture):
    tensors = [launch.args[0] for launch in capture.launches]
    return [(x.before().view("f4").item(), x.after().view("f4").item()) for x in tensors]


def assert_free(program):
    for status in filter(None, map(status_of, threads_of(program.pid))):
        assert (status["TracerPid"], status["State"][0] in "Tt") == ("0", False)


def assert_ends_well(program):
    assert program.communicate() == ("every result was right\n", "")
    assert program.returncode == 0


def test_each_attach_has_its_own_settings_and_only_its_own_launches(stage):
    program = stage.program()
    ask(program, "double(1)")
    for number, value in ((signal.SIGINT, 10), (signal.SIGTERM, 20)):
        front = stage.attach(program)
        assert ask(program, f"double({value})") == f"{2 * value}.0"
        assert doublings(stage.finish(front, number)) == [(value, 2 * value)]
        assert "saw 1 launch in 1 process, dumped 1" in stage.summary
        assert_free(program)
        assert ask(program, "double(3)") == "6.0"

    front = stage.attach(program, "--skip=1", "--count=2")
    ask(program, "[double(n) for n in range(6)]")
    skipped, *later = stage.finish(front).launches
    assert (skipped.dumped, skipped.pid) == (False, program.pid)
    assert [launch.args[0].before().view("f4").item() for launch in later if launch.dumped] == [1, 2]

    assert len(stage.finish(stage.attach(program, "--duration=0.1")).launches) == 0
    assert "loaded the runtime, but made no launch" in stage.summary

    front = stage.attach(program, "--mode=trace")
    assert program.communicate("double(4)") == ("8.0\n", "")
    assert [launch.dumped for launch in stage.finish(front).launches] == [False]
    assert f"process {program.pid} has ended" in stage.summary


def test_flight_mode_saves_its_window_on_request_and_other_modes_can_follow(stage):
    program = stage.program()
    for mode, value in (("flight", 1), ("dump", 2), ("flight", 3)):
        front = stage.attach(program, f"--mode={mode}", *["--flight-outputs"] * (mode == "flight"))
        ask(program, f"double({value})")
        if mode == "flight":
            front.send_signal(signal.SIGUSR1)
            assert "the flight window is saved" in front.stderr.readline()
        assert doublings(stage.finish(front, signal.SIGINT)) == [(value, 2 * value)]
        assert ask(program, "double(5)") == "10.0"
    assert "msdump-ring" not in Path(f"/proc/{program.pid}/maps").read_text()


def test_flight_mode_names_and_saves_a_launch_that_fails_while_attached(stage):
    program = stage.program()
    front = stage.attach(program, "--mode=flight")
    assert ask(program, '((device := Device()).launch("crash", floats([7])), device.sync())[1]') == "507035"
    (culprit,) = stage.finish(front, signal.SIGINT).launches
    assert (culprit.error, culprit.args[0].before().view("f4").item()) == (507035, 7)
    assert "launch 0:0 (crash) failed" in stage.summary


def test_runtime_opened_and_children_forked_after_the_attach(stage):
    script = """
        import os, sys
        print("ready", flush=True)
        input()
        from target import *
        for value in (1, 2):
            if os.fork() == 0:
                (device := Device()).launch("double_in_place", floats([value]), 1)
                os._exit(device.sync())
            os.wait()
    """
    program = stage.program(sys.executable, stage.work.write("late.py", script))
    stage.finish(stage.attach(program), signal.SIGINT)
    assert "has not loaded an Ascend runtime" in stage.summary
    front = stage.attach(program)
    tell(program, "")
    capture = stage.finish(front)
    assert doublings(capture) == [(1, 2), (2, 4)]
    assert len({launch.pid for launch in capture.launches} - {program.pid}) == 2


def test_attach_waits_until_a_library_has_been_loaded(stage):
    # Its constructor holds the loader's lock until msdump has looked at the thread a few times.
    source = """
        #include <stdio.h>
        #include <sys/epoll.h>
        __attribute__((constructor)) static void start(void) {
            struct epoll_event event;
            const int nothing = epoll_create1(0);
            dprintf(1, "ready\\n");
            for (int interruptions = 0; interruptions < 5; interruptions++) epoll_wait(nothing, &event, 1, -1);
        }
    """
    library = stage.work.compile("slow.so", "-shared", "-fPIC", stage.work.write("slow.c", source))
    program = stage.program(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}'); print(input())")
    stage.finish(stage.attach(program), signal.SIGINT)
    assert ask(program, "still here") == "still here"


def test_program_that_becomes_another_is_reported(stage):
    program = stage.program()
    front = stage.attach(program)
    tell(program, "os.execvp('cat', ['cat'])")
    stage.finish(front)
    assert "called exec to run another program" in stage.summary


def test_attach_after_msdump_was_killed_in_the_middle_of_a_dump(stage):
    program = stage.program()
    front = stage.attach(program)
    ask(program, "(d := Device(), flag := upload(bytes(4)))")
    ask(program, "(t := __import__('threading').Thread(target=lambda: Device().launch('wait_for_flag', flag))).start()")
    while not msdump.Capture(stage.work.folder / "capture").launches:
        time.sleep(0.02)
    assert f"another msdump (process {front.pid}) is recording it" in stage.refusal(program.pid)
    front.kill()
    front.wait()

    # That thread is still inside its hook, waiting for the kernel, and leaves it under the next attach.
    front = stage.attach(program)
    ask(program, "(floats([0]), write(flag, b'1111'), t.join())")
    assert ask(program, "double(5)") == "10.0"
    assert doublings(stage.finish(front, signal.SIGINT)) == [(5, 10)]
    assert "warning" not in stage.summary


def test_program_under_run_is_refused_until_that_run_is_gone(stage):
    front = stage.program(*MSDUMP, "run", "-o", "first", "--", *stage.work.script(OBEDIENT))
    pid = int(ask(front, "os.getpid()"))
    assert f"another msdump (process {front.pid}) is recording it" in stage.refusal(pid)
    front.kill()
    front.wait()
    stage.work.msdump("attach", pid, "-o", "refused", "--stacks", status=REFUSED)
    assert "without --stacks and --scope" in stage.work.stderr
    second = stage.start(*MSDUMP, "attach", pid, "-o", "capture", "--count=1")
    assert "attached" in second.stderr.readline()
    assert ask(front, "double(7)") == "14.0"
    assert doublings(stage.finish(second)) == [(7, 14)]


def test_process_that_has_gone_is_refused(stage):
    program = stage.start("true")
    os.waitid(os.P_PID, program.pid, os.WEXITED | os.WNOWAIT)
    assert stage.refusal(program.pid).endswith("it has ended")
    beyond_any_pid = int(Path("/proc/sys/kernel/pid_max").read_text())
    assert stage.refusal(beyond_any_pid).endswith("there is no such process")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a process as another user")
def test_process_of_another_user_is_refused(stage):
    program = stage.start("cat", user=54321, cwd="/")
    assert "it belongs to user 54321" in stage.refusal(program.pid)
    assert ask(program, "still here") == "still here"


def test_traced_process_is_refused_and_goes_on(stage):
    program = stage.program()
    script = f"from msdump._inject.tracee import *; Tracee({program.pid}); print('ready', flush=True); input()"
    tracer = stage.program(sys.executable, "-c", script)
    assert f"process {tracer.pid} is already tracing it" in stage.refusal(program.pid)
    tracer.communicate("\n")
    assert ask(program, "double(1)") == "2.0"
    assert_free(program)


def test_stop_only_detaches(stage):
    program = stage.program()
    config = stage.work.write("session.yaml", "trigger: {nan: true, dtype: float32, stop: true}")
    front = stage.attach(program, "-c", config)
    assert ask(program, "double(3e38)") == "inf"
    assert [launch.dumped for launch in stage.finish(front).launches] == [True]
    assert ask(program, "double(3)") == "6.0"


def test_stopped_process_is_refused(stage):
    program = stage.start("cat")
    program.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, program.pid, os.WSTOPPED)
    assert "kill -CONT" in stage.refusal(program.pid)


@pytest.mark.parametrize(("name", "cause"), [("missing", "No such file or directory"), ("file", "Not a directory")])
def test_unusable_tmpdir_is_named_and_nothing_is_started_or_stopped(stage, name, cause):
    work, program = stage.work, stage.start("cat")
    work.write("file", "")
    environment = {"TMPDIR": str(work.folder / name)}
    line = stage.refusal(program.pid, env=environment)
    assert f"{work.folder / name}: {cause}. Point TMPDIR" in line
    assert_free(program)
    work.msdump("run", "-o", "refused", "--", "echo", "started", env=environment, status=REFUSED)
    assert (work.stdout, work.stderr) == ("", line + "\n")


@pytest.fixture
def launching_threads(work):
    source = PROGRAMS / "launching_threads.c"
    return work.compile("launching", source, "-pthread", f"-L{sim_home() / 'lib64'}", "-lascendcl")


def assert_stores(capture):
    """A launch that was being put together when msdump came has arguments that it does not know."""
    for launch in capture.launches:
        if launch.dumped and launch.args[0].after() is not None:
            assert launch.args[0].after().tobytes()[:4] == launch.arg_block[8:12]
    assert len(capture.launches) >= 12
    assert any(launch.dumped for launch in capture.launches)


def test_many_cycles_on_four_launching_threads(stage, launching_threads):
    program = stage.program(launching_threads)
    for _ in range(CYCLES):
        assert_stores(stage.finish(stage.attach(program, "--skip=8", "--count=4")))
        assert "warning" not in stage.summary
    assert_free(program)
    assert_ends_well(program)


def test_first_attach_to_four_launching_threads(stage, launching_threads):
    for _ in range(FIRST_ATTACHES):
        program = stage.program(launching_threads)
        assert_stores(stage.finish(stage.attach(program, "--skip=8", "--count=4")))
        assert_ends_well(program)


def test_first_attach_to_threads_that_live_in_the_patched_bytes_and_in_malloc(stage):
    source = PROGRAMS / "busy_runtime.c"
    stage.work.compile("libbusy.so", "-DLIBRARY", "-shared", "-fPIC", source)
    busy = stage.work.compile("busy", source, "-pthread", "-L.", "-lbusy", "-Wl,-rpath,$ORIGIN")
    for _ in range(FIRST_ATTACHES):
        program = stage.program(busy)
        stage.finish(stage.attach(program, "--duration=0.05"))
        assert "loaded the runtime" in stage.summary
        assert_ends_well(program)


def test_binaries_allocations_and_system_slots_from_before_the_attach_are_recovered(stage):
    script = """
        import sys
        device, x, hidden = Device(), floats([1, 2]), floats([5])
        names = ("double_through", "touch_system_slots", "double_in_place")
        device.function = {name: device.function(name) for name in names}.get
        sync, overflow = fetch("aclrtGetHardwareSyncAddr", OUT), fetch("rtCtxGetOverflowAddr", OUT)
        holder = upload(words(0, hidden))
        print("ready", flush=True)
        for line in sys.stdin:
            device.launch("double_in_place", x + 4, 1)
            device.launch_host("double_through", Payload(words(1, holder, 1 << 40)))
            device.launch_host("touch_system_slots", sync, x, overflow)
            print(device.sync(), status_of("aclrtPeekAtLastError", 0), flush=True)
    """
    program = stage.program(*stage.work.script(script))
    for _ in range(2):
        front = stage.attach(program, "--count=3")
        print(file=program.stdin, flush=True)
        assert program.stdout.readline() == "0 0\n"
        launches = stage.finish(front).launches
        assert [launch.kernel for launch in launches] == ["double_in_place", "double_through", "touch_system_slots"]
        assert [len(launch.args) for launch in launches] == [2, 1, 1]
        assert launches[0].args[0].nbytes >= 4
        assert [msdump.replay(launch).verdict for launch in launches] == ["identical"] * 3


def test_each_attach_has_its_own_scopes_and_stacks(stage):
    program = stage.program()
    in_scope = "__import__('msdump').scope(name)(double)"
    for wanted, value in (("a", 1), ("b", 2)):
        front = stage.attach(program, "--scope", wanted, "--stacks")
        ask(program, f"[{in_scope}(number) for number, name in enumerate('ab', 1)]")
        launches = stage.finish(front, signal.SIGINT).launches
        assert [launch.args[0].before().view("f4").item() for launch in launches if launch.dumped] == [value]
        assert [any(frame.startswith("double at ") for frame in launch.stack) for launch in launches] == [True, True]
