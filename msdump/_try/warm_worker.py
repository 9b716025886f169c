"""Forks replay's worker from a process that has imported it. Starting Python takes longer than most cases do."""

import json
import os
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._replay import worker

_STDOUT, _STDERR = 1, 2


class WarmWorker:
    def __init__(self, environment: dict[str, str], folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, folder: Path, *, shows_output: bool) -> int:
        """Returns the status of the run's process."""
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps([str(folder), shows_output]), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise MsdumpError(f"the process that runs the cases ended with status {self._process.wait()}")
        return int(answer)

    def close(self) -> None:
        if self._process.returncode is None:
            # The group holds the run that may be going on.
            os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)


def _serve() -> None:
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            try:
                _run(*json.loads(line))
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _run(folder: str, shows_output: bool) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, sys.stdin.fileno())
    os.dup2(_STDERR if shows_output else nothing, _STDOUT)
    os.chdir(folder)
    sys.argv[1:] = [folder]
    worker.main()


if __name__ == "__main__":
    _serve()
