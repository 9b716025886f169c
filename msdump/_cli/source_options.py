"""The options with which a command that reads a capture takes names and types from a kernel's source."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from msdump._cli.options import PATH
from msdump._errors import MsdumpError
from msdump._store.launch import StoredLaunch

_OPTIONS = (
    click.option("--source", type=PATH, metavar="FILE", help="Take names and types from the kernel's source."),
    click.option(
        "-I",
        "include_dirs",
        multiple=True,
        type=PATH,
        metavar="DIR",
        help="Search this folder for the headers of --source.",
    ),
    click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro for --source."),
    click.option(
        "--entry", metavar="ENTRY", help="The entry to use from --source, if the kernel's name does not identify it."
    ),
)


@dataclass(frozen=True)
class GivenSource:
    path: Path
    include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]
    entry: str | None

    def named(self, launches: Sequence[StoredLaunch], checkouts: tuple[Path, ...] = ()) -> list[StoredLaunch]:
        """The launches of kernels that are not in the source stay as they are."""
        # Loading the compiler driver would slow every command.
        from msdump._replay.kernel_choice import Source, kernels_in_source
        from msdump._replay.source_names import parameters_in_source, with_parameters

        source = Source(self.path, self.include_dirs, self.defines, self.entry)
        # A kernel's first launch with arguments stands for all of them.
        samples = {each.kernel: each for each in reversed(launches) if each.arg_block is not None or len(launches) == 1}
        if not samples:
            raise MsdumpError("no launch has recorded arguments for --source to name. `msdump ls` gives the reasons")
        kernels = kernels_in_source(source, samples.keys(), {name: each.operator for name, each in samples.items()})
        parameters = {kernel: parameters_in_source(samples[kernel], source, checkouts) for kernel in kernels}
        return [with_parameters(each, parameters.get(each.kernel, ())) for each in launches]


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as `source`, which is a GivenSource or None."""

    @wraps(command)
    def with_source(
        source: Path | None, include_dirs: tuple[Path, ...], defines: tuple[str, ...], entry: str | None, **rest: Any
    ) -> None:
        if source is None and (include_dirs or defines or entry):
            raise click.UsageError("-I, -D and --entry need --source")
        command(source=source and GivenSource(source, include_dirs, defines, entry), **rest)

    decorated: Callable[..., None] = with_source
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
