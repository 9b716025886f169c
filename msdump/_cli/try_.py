from typing import Any

import click

from msdump._cli.judging_options import judging_options
from msdump._cli.options import PATH, json_option
from msdump._cli.terminal import print_json, printable, spinner
from msdump._replay.model import load_model
from msdump._try import wording
from msdump._try.options import DEFAULT_SHAPES, TryOptions
from msdump._try.trying import try_cases

_DEFAULT_OUTPUT = "msdump-try"


@click.command("try")
@click.argument("source", metavar="KERNEL_SOURCE", type=PATH)
@click.option("--cases", required=True, metavar="FILE.py:FUNCTION", help="The function that yields the cases.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    default=_DEFAULT_OUTPUT,
    metavar="DIR",
    help=f"Save the failures here, as a capture [default: {_DEFAULT_OUTPUT}].",
)
@click.option(
    "--shapes", type=int, default=DEFAULT_SHAPES, metavar="N", help=f"Try N shapes [default: {DEFAULT_SHAPES}]."
)
@click.option(
    "--seed",
    type=int,
    default=0,
    metavar="N",
    help="The random seed. A different seed gives different shapes and values.",
)
@click.option("--entry", metavar="NAME", help="The entry or template instance to run.")
@click.option("--operator", metavar="NAME", help="The operator to run, if op_host has several.")
@click.option(
    "--checkout",
    "checkouts",
    multiple=True,
    type=PATH,
    metavar="DIR",
    help="Also look for headers and host code in this tree, such as opbase.",
)
@click.option(
    "--host-source",
    "host_sources",
    multiple=True,
    metavar="GLOB",
    help="Compile these files for tiling, instead of those that msdump finds.",
)
@click.option("-I", "include_dirs", multiple=True, type=PATH, metavar="DIR", help="Search this folder for headers.")
@click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro, for kernel and host code.")
@judging_options
@json_option
def try_(cases: str, as_json: bool, **how: Any) -> None:
    """Run a kernel on many shapes, with no host program.

    A Python function yields the cases: NumPy inputs and the expected outputs. If op_host lies beside op_kernel, the
    operator's own tiling function runs. The command exits with 0 if the cases pass, 1 if a case fails, and 2 if a case
    could not be checked. Run `msdump manual no-host` for an example, and `msdump manual try` for more.
    """
    how["fail_on"] = how["fail_on"] or "error"
    with spinner() as progress:
        results = try_cases(load_model(cases), TryOptions(**how, progress=progress), lambda: _DEFAULT_OUTPUT)
    if as_json:
        print_json(wording.as_json(results))
    else:
        click.echo("\n".join(map(printable, wording.result_lines(results))))
    raise SystemExit(results.exit_status)
