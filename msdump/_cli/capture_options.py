"""The options that `run` and `attach` share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import click

from msdump._cli.options import PATH
from msdump._config.load import load_settings
from msdump._config.settings import Mode, Settings
from msdump._config.values import MAX_NUMBER
from msdump._store.writer import IfExists
from msdump._units import parse_size

_NUMBER = click.IntRange(0, MAX_NUMBER)
_OPTIONS = (
    click.option("-c", "--config", type=PATH, help="A YAML session file. Flags override it."),
    click.option("-o", "--output", type=PATH, metavar="DIR", help="The capture folder [default: msdump-DATE-TIME]."),
    click.option("--overwrite", is_flag=True, help="Replace the capture in DIR."),
    click.option("--append", is_flag=True, help="Add to the capture in DIR."),
    click.option("--mode", type=click.Choice(get_args(Mode)), help="dump saves tensors; trace only lists launches."),
    click.option("--kernel", "kernels", multiple=True, metavar="GLOB", help="Dump only these kernels. Repeatable."),
    click.option("--skip", type=_NUMBER, metavar="N", help="Pass over the first N matching launches of a process."),
    click.option("--count", type=_NUMBER, metavar="N", help="Dump at most N launches of a process."),
    click.option("--max-bytes", type=parse_size, metavar="SIZE", help="The most tensor data to store [default: 1GiB]."),
    click.option("--no-outputs", is_flag=True, help="Save inputs only, and do not wait for the kernel."),
)


def capture_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as keywords, for `read_capture_options`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class CaptureOptions:
    settings: Settings
    folder: Path
    if_exists: IfExists


def read_capture_options(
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
    sim: bool = False,
    command: tuple[str, ...] = (),
) -> CaptureOptions:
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
    folder = settings.output or Path(time.strftime("msdump-%Y%m%d-%H%M%S"))
    if_exists: IfExists = "overwrite" if overwrite else "append" if append else "refuse"
    return CaptureOptions(settings, folder, if_exists)


def _overridden(section: Any, **flags: object) -> Any:
    return replace(section, **{name: value for name, value in flags.items() if value is not None})
