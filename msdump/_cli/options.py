"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)


class WholeNumber(click.ParamType):
    """Unlike `click.IntRange`, it adds no formula to the help, and its error is a sentence."""

    name = "integer"

    def __init__(self, least: int, most: int | None = None) -> None:
        self._least, self._most = least, most

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: int = click.INT.convert(value, param, ctx)
        if number < self._least:
            self.fail(f"{number} is too small. The minimum is {self._least}.", param, ctx)
        if self._most is not None and number > self._most:
            self.fail(f"{number} is too large. The maximum is {self._most}.", param, ctx)
        return number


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
