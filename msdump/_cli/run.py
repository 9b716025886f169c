import time
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from msdump._cli.options import PATH
from msdump._cli.summary import summary_lines
from msdump._cli.terminal import progress_lines, say
from msdump._config.load import load_settings
from msdump._config.settings import Mode, Settings
from msdump._config.values import MAX_NUMBER
from msdump._record.session import record
from msdump._store.writer import IfExists
from msdump._units import parse_size

_NUMBER = click.IntRange(0, MAX_NUMBER)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("-c", "--config", type=PATH, help="A YAML session file. Flags override it.")
@click.option("-o", "--output", type=PATH, metavar="DIR", help="The capture folder [default: msdump-DATE-TIME].")
@click.option("--overwrite", is_flag=True, help="Replace the capture in DIR.")
@click.option("--append", is_flag=True, help="Add to the capture in DIR.")
@click.option("--mode", type=click.Choice(get_args(Mode)), help="dump saves tensors; trace only lists launches.")
@click.option("--kernel", "kernels", multiple=True, metavar="GLOB", help="Dump only these kernels. Repeatable.")
@click.option("--skip", type=_NUMBER, metavar="N", help="Pass over the first N matching launches of a process.")
@click.option("--count", type=_NUMBER, metavar="N", help="Dump at most N launches of a process.")
@click.option("--max-bytes", type=parse_size, metavar="SIZE", help="The most tensor data to store [default: 1GiB].")
@click.option("--no-outputs", is_flag=True, help="Save inputs only, and do not wait for the kernel.")
@click.option("--sim", is_flag=True, help="Run the program on the simulated runtime.")
@click.argument("command", nargs=-1, metavar="-- PROGRAM [ARG]...")
def run(
    config: Path | None,
    output: Path | None,
    overwrite: bool,
    append: bool,
    mode: Mode | None,
    kernels: tuple[str, ...],
    skip: int | None,
    count: int | None,
    max_bytes: int | None,
    no_outputs: bool,
    sim: bool,
    command: tuple[str, ...],
) -> None:
    """Run a program and capture its kernel launches.

    The exit status is the program's.
    """
    if overwrite and append:
        raise click.UsageError("give --overwrite or --append, not both")
    settings = load_settings(config) if config else Settings()
    settings = _overridden(
        settings,
        output=output,
        command=command or None,
        mode=mode,
        sim=sim or None,
        select=_overridden(settings.select, kernels=kernels or None, skip=skip, count=count),
        dump=_overridden(settings.dump, max_bytes=max_bytes, outputs=False if no_outputs else None),
    )
    if not settings.command:
        raise click.UsageError("name the program after --, or under `command` in the session file")
    folder = settings.output or Path(time.strftime("msdump-%Y%m%d-%H%M%S"))
    if_exists: IfExists = "overwrite" if overwrite else "append" if append else "refuse"

    outcome = record(settings.command, folder, settings, if_exists, progress_lines())
    for line in summary_lines(outcome.tally, folder):
        say(line)
    raise SystemExit(outcome.exit_status)


def _overridden(section: Any, **flags: object) -> Any:
    return replace(section, **{name: value for name, value in flags.items() if value is not None})
