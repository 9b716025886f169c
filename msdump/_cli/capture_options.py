"""The options that `run` and `attach` share."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import click

from msdump._cli.options import PATH, integer_range
from msdump._cli.terminal import say
from msdump._config.conditions import Comparison, parse_comparison
from msdump._config.settings import First, Mode, Settings, Store
from msdump._config.values import MAX_NUMBER, MAX_SECONDS
from msdump._store.writer import IfExists
from msdump._units import parse_size

_NUMBER = integer_range(0, MAX_NUMBER)
_OPTIONS = (
    click.option("-c", "--config", type=PATH, help="A YAML session file. Flags override it."),
    click.option("-o", "--output", type=PATH, metavar="DIR", help="The capture folder [default: msdump-DATE-TIME]."),
    click.option("--overwrite", is_flag=True, help="Replace the capture in DIR."),
    click.option("--append", is_flag=True, help="Add to the capture in DIR."),
    click.option(
        "--mode",
        type=click.Choice(get_args(Mode)),
        help="dump saves the tensors of launches. trace only lists launches. flight keeps the last launches, and "
        "saves them if a kernel fails or hangs [default: dump].",
    ),
    click.option(
        "--flight-launches",
        type=integer_range(1, MAX_NUMBER),
        metavar="N",
        help="How many launches flight mode keeps [default: 64].",
    ),
    click.option(
        "--flight-bytes",
        type=parse_size,
        metavar="SIZE",
        help="The memory for the tensors that flight mode keeps, in each process [default: 256MiB].",
    ),
    click.option("--flight-outputs", is_flag=True, help="In flight mode, also keep the outputs."),
    click.option(
        "--hang-seconds",
        type=float,
        metavar="SECONDS",
        help="In flight mode, a launch that runs for this long counts as hung [default: 60].",
    ),
    click.option(
        "--kernel",
        "kernels",
        multiple=True,
        metavar="GLOB",
        help="Dump only the kernels whose names match. Can be repeated.",
    ),
    click.option("--operator", multiple=True, metavar="GLOB", help="Dump only these aclnn calls or operator types."),
    click.option(
        "--scope",
        "scopes",
        multiple=True,
        metavar="GLOB",
        help="Dump only the launches inside an msdump.scope() whose name matches.",
    ),
    click.option(
        "--graphs", is_flag=True, help="Also dump the selected kernels inside graphs, each time a graph runs."
    ),
    click.option("--skip", type=_NUMBER, metavar="N", help="Skip the first N matching launches of each process."),
    click.option("--count", type=_NUMBER, metavar="N", help="Dump at most N launches of each process."),
    click.option(
        "--max-bytes", type=parse_size, metavar="SIZE", help="The maximum size of tensor data to store [default: 1GiB]."
    ),
    click.option("--no-outputs", is_flag=True, help="Save inputs only."),
    click.option("--wait", is_flag=True, help="Synchronise the stream before and after each dumped launch."),
    click.option(
        "--store",
        type=click.Choice(get_args(Store)),
        help="tensors saves the contents of each tensor. stats saves only a fingerprint: a hash and a few statistics "
        "[default: tensors].",
    ),
    click.option("--profile", is_flag=True, help="Time each launch on the device, for `msdump stats`."),
    click.option("--stacks", is_flag=True, help="Save the host call stack of each launch."),
    click.option("--nan", is_flag=True, help="Dump the first launch that produces NaN or infinity from finite inputs."),
    click.option(
        "--first",
        type=click.Choice(get_args(First)),
        help="Dump only the first launch of each kernel, each tiling key or each shape.",
    ),
    click.option(
        "--when",
        multiple=True,
        type=parse_comparison,
        metavar="CONDITION",
        help="Dump only the launches that meet this condition, such as 'tiling.rows>128'.",
    ),
    click.option(
        "--mark",
        "marks",
        multiple=True,
        metavar="GLOB",
        help="Dump only the launches inside an mstx range whose message matches.",
    ),
    click.option("--stop", is_flag=True, help="End the program when --count or --nan has captured its launches."),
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
    flight_launches: int | None,
    flight_bytes: int | None,
    flight_outputs: bool,
    hang_seconds: float | None,
    kernels: tuple[str, ...],
    operator: tuple[str, ...],
    scopes: tuple[str, ...],
    skip: int | None,
    count: int | None,
    max_bytes: int | None,
    no_outputs: bool,
    wait: bool,
    store: Store | None,
    profile: bool,
    graphs: bool,
    stacks: bool,
    nan: bool,
    first: First | None,
    when: tuple[Comparison, ...],
    marks: tuple[str, ...],
    stop: bool,
    sim: bool = False,
    command: tuple[str, ...] = (),
) -> CaptureOptions:
    if overwrite and append:
        raise click.UsageError("give --overwrite or --append, not both")
    settings = _read_session_file(config) if config else Settings()
    try:
        flight = _overridden(
            settings.flight,
            launches=flight_launches,
            max_bytes=flight_bytes,
            hang_seconds=hang_seconds,
            outputs=flight_outputs or None,
        )
        settings = _overridden(settings, select=_overridden(settings.select, scopes=scopes or None))
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    settings = _overridden(
        settings,
        flight=flight,
        output=output,
        command=command or None,
        mode=mode,
        sim=sim or None,
        profile=profile or None,
        graphs=graphs or None,
        select=_overridden(settings.select, kernels=kernels or None, operator=operator or None, skip=skip, count=count),
        dump=_overridden(
            settings.dump,
            max_bytes=max_bytes,
            outputs=False if no_outputs else None,
            store=store,
            stacks=stacks or None,
            wait=wait or None,
        ),
        trigger=_overridden(
            settings.trigger, nan=nan or None, first=first, when=when or None, marks=marks or None, stop=stop or None
        ),
    )
    _check_combination(settings)
    if settings.dump.stacks and not shutil.which("addr2line"):
        say(
            "warning: addr2line was not found, so C and C++ frames will have no source lines. "
            "Install binutils to get them. Python frames are not affected"
        )
    if settings.mode != "flight" and (flight_launches, flight_bytes, hang_seconds) != (None, None, None):
        raise click.UsageError("--flight-launches, --flight-bytes and --hang-seconds need --mode flight")
    if settings.mode != "flight" and flight_outputs:
        raise click.UsageError("--flight-outputs needs --mode flight")
    if settings.mode != "dump" and wait:
        raise click.UsageError(f"--wait needs --mode dump, since {settings.mode} mode never synchronises a stream")
    if settings.mode == "flight" and max_bytes is not None:
        raise click.UsageError("flight mode has its own size limit: use --flight-bytes, not --max-bytes")
    if hang_seconds is not None and not 0 < hang_seconds <= MAX_SECONDS:
        raise click.UsageError(f"--hang-seconds takes a number above 0, and up to {MAX_SECONDS}")
    folder = settings.output or Path(time.strftime("msdump-%Y%m%d-%H%M%S"))
    if_exists: IfExists = "overwrite" if overwrite else "append" if append else "refuse"
    return CaptureOptions(settings, folder, if_exists)


def _read_session_file(path: Path) -> Settings:
    # Most runs have none, and need not wait for the YAML parser.
    from msdump._config.load import load_settings

    return load_settings(path)


def _check_combination(settings: Settings) -> None:
    trigger, dump = settings.trigger, settings.dump
    if settings.mode != "dump" and (trigger.narrows or trigger.stop or dump.store == "stats"):
        raise click.UsageError(f"triggers and fingerprints need --mode dump, not {settings.mode}")
    if settings.graphs and settings.mode == "trace":
        raise click.UsageError("--graphs copies tensors, so it needs --mode dump or --mode flight")
    if trigger.nan and (dump.store == "stats" or not dump.outputs):
        raise click.UsageError("--nan saves a launch with its outputs: leave out --no-outputs and --store stats")
    if trigger.stop and not trigger.nan and not settings.select.count:
        raise click.UsageError("--stop needs a condition for stopping: add --count or --nan")


def _overridden(section: Any, **flags: object) -> Any:
    return replace(section, **{name: value for name, value in flags.items() if value is not None})
