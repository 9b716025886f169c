from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from msdump._cli.damage import going_past_damage
from msdump._cli.options import PATH, capture_argument, signatures_option
from msdump._cli.source_options import GivenSource, source_options
from msdump._cli.terminal import one_line, progress_lines, say
from msdump._errors import MsdumpError
from msdump._export.capture import write_capture
from msdump._export.folders import write_folders
from msdump._export.mindstudio import write_mindstudio
from msdump._export.msprof import write_msprof
from msdump._export.npy import write_npy
from msdump._export.perfetto import write_perfetto
from msdump._export.vendor_files import FOLDER_MODE
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._units import counted

_FORMATS = ("npy", "capture", "perfetto", "mindstudio", "msprof", "opc", "reproducer")
_TAKE_ANY_LAUNCH = ("capture", "perfetto", "opc")
_FORMATS_OF_FLAG = {
    "nd": ("npy",),
    "name_outputs": ("mindstudio", "msprof"),
    "debug": ("opc",),
    "soc": ("opc",),
    "metadata": ("opc",),
}


@click.command()
@capture_argument
@click.argument("launch_ids", metavar="[LAUNCH]...", nargs=-1)
@click.option("--to", type=click.Choice(_FORMATS), required=True, help="The format to write.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    help="The folder to write, which must be new or empty. For perfetto, a new file.",
)
@click.option("--nd", is_flag=True, help="For npy: convert FRACTAL_NZ tensors to ND.")
@click.option(
    "--name-outputs",
    is_flag=True,
    help="For mindstudio and msprof: mark the outputs as outputs, so that the tool saves them. The tool then "
    "does not initialise them before the launch.",
)
@click.option("--debug", is_flag=True, help="For opc: compile with debug information.")
@click.option("--soc", metavar="NAME", help="For opc: the chip to compile for [default: the chip of the capture].")
@click.option(
    "--metadata",
    multiple=True,
    type=PATH,
    help="For opc: a file or folder that describes the operator. Can be repeated.",
)
@source_options
@signatures_option
def export(
    folder: Path,
    launch_ids: tuple[str, ...],
    to: str,
    output: Path,
    config: Path | None,
    source: GivenSource | None,
    **flags: Any,
) -> None:
    """Write launches in a format that another tool reads.

    \b
    npy         NumPy arrays and the tiling
    capture     a small capture, for a bug report
    perfetto    a timeline for Perfetto
    mindstudio  a kernel dump for MindStudio's kernel-launcher
    msprof      test cases for `msprof op [simulator] --config`
    opc         the files that compile this variant of the operator again
    reproducer  a C++ program that repeats and checks the launch

    Without LAUNCH, capture and perfetto export every launch, and the other formats export every dumped launch. A single
    launch is written directly into the folder. If there are several, each gets its own subfolder. Run
    `msdump manual export` for more.
    """
    context = click.get_current_context()
    for flag, formats in _FORMATS_OF_FLAG.items():
        if to not in formats and context.get_parameter_source(flag) is not ParameterSource.DEFAULT:
            name = flag.replace("_", "-")
            raise click.UsageError(f"--{name} applies to --to {' and '.join(formats)}, not to {to}: leave it out")
    if str(output) == "-":
        raise click.UsageError("an export cannot go to standard output: give -o a path")
    capture = StoredCapture(folder, config)
    with going_past_damage() as found:
        # A launch that was asked for by name is not skipped.
        losses = None if launch_ids else found
        launches = _chosen(capture, launch_ids, to, found)
        launches = source.named(launches) if source else launches
        lost_before = found.count
        for remark in _write(capture, launches, to, output, flags, losses):
            say(remark)
        click.echo(one_line(f"exported {counted(len(launches) - found.count + lost_before, 'launch')} to {output}"))


def _chosen(capture: StoredCapture, launch_ids: tuple[str, ...], to: str, losses: Losses) -> Sequence[StoredLaunch]:
    if launch_ids:
        launches = list(dict.fromkeys(map(capture.launch, launch_ids)))
        for launch in launches:
            if not launch.dumped and to not in _TAKE_ANY_LAUNCH:
                raise MsdumpError(
                    f"launch {launch.id} was not dumped ({launch.reason or 'no reason was recorded'}), and {to} needs "
                    "its tensors: choose a launch that `msdump ls` shows as dumped"
                )
        return launches
    capture.inspect(losses)
    if not capture.launches:
        raise MsdumpError(f"{capture.path} has no launches to export")
    if to in ("capture", "perfetto"):
        return capture.launches
    if not (launches := [launch for launch in capture.launches.walk(losses) if launch.dumped]):
        fix = "name a launch" if to in _TAKE_ANY_LAUNCH else "`msdump ls` gives the reasons"
        raise MsdumpError(f"{capture.path} has no dumped launch to export: {fix}")
    if left_out := len(capture.launches) - losses.count - len(launches):
        say(f"left out {counted(left_out, 'launch')} whose tensors were not dumped")
    return launches


def _write(
    capture: StoredCapture,
    launches: Sequence[StoredLaunch],
    to: str,
    path: Path,
    flags: dict[str, Any],
    losses: Losses | None,
) -> list[str]:
    progress = progress_lines()
    folders = partial(write_folders, launches, path, progress=progress, losses=losses)
    if to == "opc":
        from msdump._export.opc import write_opc

        options = {name: flags[name] for name in ("debug", "soc", "metadata")}
        return folders(lambda launch, folder, _: write_opc(launch, folder, **options))
    if to == "reproducer":
        from msdump._export.reproducer import write_reproducer

        return folders(lambda launch, folder, _: write_reproducer(launch, folder))
    if to == "npy":
        return folders(lambda launch, folder, _: write_npy(launch, folder, nd=flags["nd"]))
    if to in ("mindstudio", "msprof"):
        write = partial(write_msprof if to == "msprof" else write_mindstudio, name_outputs=flags["name_outputs"])
        remarks = folders(write, mode=FOLDER_MODE)
        return [
            *remarks,
            "the files refer to each other by absolute paths, so do not move them: export again to use another folder",
        ]
    return (write_capture if to == "capture" else write_perfetto)(capture, launches, path, progress, losses)
