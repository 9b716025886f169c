import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import click

from msdump._cli.options import PATH
from msdump._cli.terminal import one_line
from msdump._errors import MsdumpError
from msdump._paths import demo_folder

# What to say, the arguments of msdump, and the exit status that the step should have.
_STEPS = (
    ("Build an Ascend C kernel for the simulated runtime", ["sim", "cc", "add.cpp", "-o", "add.o"], 0),
    ("Capture a program that launches it", ["run", "-c", "session.yaml", "--", sys.executable, "app.py"], 0),
    ("Look at the launch", ["show", "capture", "0"], 0),
    ("Replay it, without the program", ["replay", "capture", "0"], 0),
    ("Replay it with a kernel that has a bug", ["replay", "capture", "0", "--source", "add_with_bug.cpp"], 1),
)


@click.command()
@click.option("-o", "--output", type=PATH, metavar="DIR", help="Keep the demo's files and capture in this new folder.")
def demo(output: Path | None) -> None:
    """Capture and replay a small kernel on the simulated runtime."""
    with nullcontext(output) if output else tempfile.TemporaryDirectory(prefix="msdump-demo-") as place:
        folder = Path(place)
        try:
            shutil.copytree(demo_folder(), folder, dirs_exist_ok=output is None)
        except OSError as error:
            raise MsdumpError(f"cannot create {folder}: {error.strerror}. Give -o another folder") from error
        for title, arguments, expected in _STEPS:
            click.secho(f"# {title}", bold=True)
            click.echo(f"$ msdump {shlex.join('python' if word == sys.executable else word for word in arguments)}")
            status = subprocess.run([sys.executable, "-m", "msdump", *arguments], cwd=folder, check=False).returncode
            if status != expected:
                raise MsdumpError(
                    f"this step ended with status {status}, not {expected}. Run `msdump doctor` to find the cause"
                )
            click.echo()
    click.echo(
        "All of this ran on the CPU. "
        + (f"The files are in {one_line(str(output))}." if output else "Add -o DIR to keep the files.")
    )
