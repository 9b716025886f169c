"""The options that decide whether a kernel passes. `replay` and `try` share them."""

from collections.abc import Callable
from typing import Any

import click

from msdump._replay.findings import SEVERITIES
from msdump._replay.options import DEFAULT_TIMEOUT

_OPTIONS = (
    click.option("--rtol", type=float, metavar="X", help="The relative tolerance [default: depends on the dtype]."),
    click.option("--atol", type=float, metavar="X", help="The absolute tolerance [default: depends on the dtype]."),
    click.option(
        "--fail-on",
        type=click.Choice(SEVERITIES),
        help="Exit with 1 if a finding has this severity or a higher severity [default: error].",
    ),
    click.option(
        "--ignore", multiple=True, metavar="KIND", help="Do not report findings of this kind. Can be repeated."
    ),
    click.option(
        "--auto-sync",
        type=click.Choice(("on", "off")),
        callback=lambda _context, _option, word: word and word == "on",
        help="Whether to assume the compiler's automatic synchronisation (--cce-auto-sync) [default: the setting of "
        "the kernel's build, or on].",
    ),
    click.option(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"How long a kernel may run [default: {DEFAULT_TIMEOUT:g}].",
    ),
)


def judging_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
