"""SIGTERM ends msdump, also when the program or the supervisor does not move."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from msdump._inject.processes import children_of, is_running, status_of
from support.flat_programs import FINISHED, RESULT, build_programs, missed_launches
from support.workspace import MSDUMP

TERMINATED = 128 + signal.SIGTERM
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
# Only a net under a hang.
PATIENCE_SECONDS = 45


@pytest.fixture(scope="module")
def work(shared_work):
    return build_programs(shared_work)


def start(work, script):
    command = [*MSDUMP, "run", "-o", "capture", "--overwrite", "--", "sh", "-c", script]
    return subprocess.Popen(command, cwd=work.folder, env=work.env, **PIPES)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


@contextmanager
def supervisor_stopped(front):
    def find():
        return [pid for pid in children_of(front.pid) if b"injector" in Path(f"/proc/{pid}/cmdline").read_bytes()]

    (supervisor,) = wait_until(find)
    os.kill(supervisor, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(supervisor, signal.SIGCONT)
    wait_until(lambda: not is_running(supervisor))


def test_program_that_ignores_sigterm_goes_on_without_msdump(work):
    with start(work, "trap '' TERM; echo ready; read line; ./app") as front:
        front.stdout.readline()
        front.terminate()
        assert front.wait(PATIENCE_SECONDS) == TERMINATED
        assert front.communicate("\n")[0] == RESULT
    assert missed_launches(work)


def test_program_that_takes_its_time_over_sigterm_keeps_msdump_and_its_own_status(work):
    with start(work, "trap 'sleep 6; ./app; exit $?' TERM; echo ready; read line") as front:
        front.stdout.readline()
        front.terminate()
        assert front.stdout.readline() == RESULT
        assert front.wait() == FINISHED
    assert not missed_launches(work)


def test_later_sigterm_ends_msdump_whatever_the_program_does_with_it(work):
    with start(work, "trap : TERM; echo ready; until [ -e over ]; do sleep 0.1; done") as front:
        front.stdout.readline()
        try:
            wait_until(lambda: front.terminate() or time.sleep(1) or front.poll() is not None)
        finally:
            work.write("over", "")
    assert front.returncode == TERMINATED


def test_sigterm_while_the_program_waits_at_the_gate_for_a_stalled_supervisor(work):
    with start(work, "echo $$; read line; exec ./app") as front:
        program = int(front.stdout.readline())
        with supervisor_stopped(front):
            print(file=front.stdin, flush=True)
            wait_until(lambda: int(status_of(program)["SigBlk"], 16))
            front.terminate()
            assert front.wait(PATIENCE_SECONDS) == TERMINATED
        assert front.stdout.read() == ""


def test_sigterm_while_attach_waits_for_a_stalled_supervisor(work):
    with subprocess.Popen(["cat"], **PIPES) as program:
        command = [*MSDUMP, "attach", str(program.pid), "-o", "capture", "--overwrite"]
        with subprocess.Popen(command, cwd=work.folder, env=work.env) as front, supervisor_stopped(front):
            front.terminate()
            assert front.wait(PATIENCE_SECONDS) == 125
        assert program.communicate("still here")[0] == "still here"
