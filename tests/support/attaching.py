"""Attaches to a program at a chosen point of its script."""

import signal
import subprocess
from contextlib import ExitStack
from textwrap import dedent

import msdump
from msdump._sim_environment import with_simulated_runtime
from support.workspace import warm_msdump


def attached(work, before, after, *flags, status=0):
    """Runs `before`, attaches, and runs `after`. Returns the launches and the program's output."""
    script = work.script("\n".join((dedent(before), "print(flush=True); input()", dedent(after))))
    options = {"cwd": work.folder, "env": with_simulated_runtime(work.env), "text": True}
    with ExitStack() as stack:

        def start(command, **pipes):
            process = stack.enter_context(subprocess.Popen(command, **options, **pipes))
            stack.callback(process.send_signal, signal.SIGKILL)
            return process

        program = start(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert program.stdout.readline() == "\n"
        front = start(warm_msdump("attach", str(program.pid), "-o", "capture", *flags), stderr=subprocess.PIPE)
        assert "attached to process" in front.stderr.readline()
        output, _ = program.communicate("\n")
        summary = front.stderr.read()
        assert (program.returncode, front.wait()) == (status, 0), summary
    return list(msdump.Capture(work.folder / "capture").launches), output
