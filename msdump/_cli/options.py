"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

PATH = click.Path(path_type=Path)


def integer_range(least: int, most: int | None = None) -> Callable[[str], int]:
    """Unlike `click.IntRange`, this type adds no formula to the help, and its error is a sentence."""

    def integer(text: str) -> int:
        number: int = click.INT(text)
        if number < least:
            raise click.BadParameter(f"{number} is too small. The minimum is {least}.")
        if most is not None and number > most:
            raise click.BadParameter(f"{number} is too large. The maximum is {most}.")
        return number

    return integer


capture_argument = click.argument("folder", metavar="DIR", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
checkouts_option = click.option(
    "--checkout",
    "checkouts",
    multiple=True,
    type=PATH,
    metavar="DIR",
    help="Search this source tree, such as a clone of ops-nn, for the operator's source.",
)
signatures_option = click.option(
    "-c", "--config", type=PATH, help="A session file whose signatures give the arguments' names, types and shapes."
)
