"""One program under msdump, and the three promises that hold whatever goes wrong."""

import os
import signal
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import msdump
from msdump._inject.processes import children_of, status_of
from msdump._store.verify import verify
from support.warm import Forkable
from support.workspace import MSDUMP, REPOSITORY

MODES = ("dump", "trace", "flight")
SANITIZERS = os.environ.get("MSDUMP_TEST_SANITIZERS")
# The status of a program that got to its end.
FINISHED = 7
# Only a net under a hang. It is longer than any wait of msdump's.
_PATIENCE_SECONDS = 150


class Trial:
    def __init__(self, folder, toolbox, build):
        self.folder = folder
        self.capture = folder / "capture"
        self.tmpdir = folder / "tmp"
        self.tmpdir.mkdir()
        self.env = {**os.environ, "TOOLBOX": str(toolbox), "TMPDIR": str(self.tmpdir)}
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(REPOSITORY / "tests"), self.env.get("PYTHONPATH")]))
        self._build = build
        self._keeper = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill(self.processes())

    def start(self, program, *arguments, flags=(), through=(), inside=(), output="capture", cold=False):
        """`flags=None` runs the program bare. `through` is a command that runs msdump, and `inside` the program."""
        self._program = self._build(program)
        wrapper = [] if flags is None else [*MSDUMP, "run", "-o", output, *flags, "--"]
        if wrapper and SANITIZERS == "thread":
            wrapper += ["env", "-u", "LD_PRELOAD", sys.executable, Path(__file__).with_name("without_frida.py")]
        keeper = [sys.executable, "-m", "faults.keeper", "statuses", "cold" if cold else "warm"]
        command = Forkable([*keeper, *through, *wrapper, *inside, self._program, *arguments])
        with (self.folder / "stdout").open("wb") as stdout, (self.folder / "stderr").open("wb") as stderr:
            self._keeper = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, bufsize=0
            )

    def run(self, *command, **options):
        self.start(*command, **options)
        return self.finish()

    @property
    def stdout(self):
        return (self.folder / "stdout").read_text()

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text(errors="replace")

    def processes(self):
        """Every process that the trial has started and that is left, since the keeper adopts orphans."""
        if self._keeper is None or self._keeper.poll() is not None:
            return []
        found = children_of(self._keeper.pid)
        for pid in found:
            found += children_of(pid)
        return found

    def find(self, role):
        return [pid for pid in self.processes() if self._role_of(pid) == role]

    def _role_of(self, pid):
        words = _command_of(pid)
        if words[0] == str(self._program):
            return "program"
        if words[0].startswith(str(self.tmpdir)):
            return "helper"
        return {"msdump": "msdump", "msdump._inject.injector": "supervisor"}.get("".join(words[2:3]))

    def kill(self, pids, number=signal.SIGKILL):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def wait_until(self, condition, pause=0.002):
        """Returns False if every process ends first."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if self._keeper.poll() is not None:
                return bool(condition())
            assert time.monotonic() < deadline, f"these hang:\n{self._describe_processes()}\n{self.stderr}"
            time.sleep(pause)
        return True

    def wait_for_line(self, line, times=1):
        assert self.wait_until(lambda: self.stdout.splitlines().count(line) >= times), self.stdout + self.stderr

    def resume(self):
        self._keeper.stdin.write(b"\n")

    def finish(self):
        """The first promise: no process is left. Returns the command's status, as a shell gives it."""
        self._keeper.stdin.close()
        self.wait_until(lambda: False, pause=0.01)
        assert "Traceback" not in self.stderr, self.stderr
        first, *lines = (self.folder / "statuses").read_text().splitlines()
        codes = {int(pid): os.waitstatus_to_exitcode(int(status)) for pid, status in map(str.split, lines)}
        self.statuses = {pid: code if code >= 0 else 128 - code for pid, code in codes.items()}
        return self.statuses[int(first)]

    def assert_results(self, launches):
        """The second, for programs/steps.c, which checks each result itself."""
        lines = [line for line in self.stdout.splitlines() if line.startswith(("launch", "finished"))]
        assert lines == [*(f"launch {serial} was right" for serial in range(launches)), "finished"], self.stderr

    def whole_launches(self):
        """The third: nothing is damaged, and each dump has the bytes that the program gave and got."""
        launches = self.undamaged_launches()
        for launch in launches:
            if launch.dumped:
                _, count, serial = struct.unpack_from("<3q", launch.arg_block)
                given = (serial + np.arange(count) % 65521).astype("f4")
                before, after = launch.args[0].before(), launch.args[0].after()
                assert np.array_equal(before.view("f4"), given), launch.id
                assert launch.reason if after is None else np.array_equal(after.view("f4"), 2 * given), launch.id
            else:
                assert launch.reason, launch.id
        return launches

    def undamaged_launches(self):
        capture = msdump.Capture(self.capture)
        assert [loss.problem for loss in verify(capture._stored, lambda _: None).losses.all] == []
        return list(capture.launches)

    def _describe_processes(self):
        return "\n".join(f"{pid} {status_of(pid).get('State')} {_command_of(pid)}" for pid in self.processes())


def stored(count, capture="capture"):
    """A step of programs/steps.c that waits until msdump has written so many dumps, each of which has a line."""
    lines = f"$(cat {capture}/processes/*/launches.jsonl 2>/dev/null | wc -l)"
    return f"shell=until [ {lines} -ge {count} ]; do sleep 0.02; done"


def serial_of(launch):
    return struct.unpack_from("<3q", launch.arg_block)[2]


def dumped(launches):
    return [serial_of(launch) for launch in launches if launch.dumped]


def _command_of(pid):
    try:
        return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
    except OSError:
        return [""]
