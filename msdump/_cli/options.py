"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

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
