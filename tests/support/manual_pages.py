"""Runs the commands that a page of the manual shows, and holds their output to what the page says."""

import re
import shlex
import shutil
import subprocess

from support.framework import PATH
from support.warm import Forkable
from support.workspace import MSDUMP, REPOSITORY


def blocks_of(page, language=r"\w*"):
    """The page's code blocks. `page` is a path in the repository."""
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    return [code for marked, code in blocks if re.fullmatch(language, marked)]


def steps_of(session):
    """Each command of a console block, with the output that is shown for it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)


def follow(work, *sessions):
    """Runs console blocks in a copy of the example that they `cd` into. Returns the exit statuses that are not 0.

    In the shown output, `...` stands for any text, and a line of only `...` for any lines.
    """
    statuses = []
    for command, shown in steps_of("".join(sessions)):
        if command.startswith("cd "):
            shutil.copytree(REPOSITORY / command.removeprefix("cd "), work.folder, dirs_exist_ok=True)
            continue
        result = _run(work, command)
        # Progress lines come only on a slow machine.
        output = re.sub(r"msdump: .* so far.*\n", "", result.stdout)
        assert "Traceback" not in (result.stderr or output), result.stderr or output
        assert re.fullmatch(_pattern(shown), output), f"$ {command}\n{output}{result.stderr or ''}"
        statuses.append(result.returncode)
    return [status for status in statuses if status]


def _run(work, command):
    program, *arguments = shlex.split(command)
    words = Forkable([*MSDUMP, *arguments]) if program == "msdump" else ["sh", "-c", command]
    # The summary of a run is on stderr, where the other commands have only progress and advice.
    stderr = subprocess.STDOUT if command.startswith("msdump run ") else subprocess.PIPE
    environment = work.env | {"PATH": PATH}
    return subprocess.run(words, cwd=work.folder, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True)


def _pattern(shown):
    return "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
