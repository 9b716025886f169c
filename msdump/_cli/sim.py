from pathlib import Path

import click

from msdump._cli.options import PATH, json_option
from msdump._cli.terminal import print_json
from msdump._paths import sim_home
from msdump._sim.compiler import compile_kernel


@click.group()
def sim() -> None:
    """Build for the simulated runtime."""


@sim.command()
@json_option
def home(as_json: bool) -> None:
    """Print a folder laid out like CANN: include/, lib64/, set_env.sh."""
    if as_json:
        print_json({"home": str(sim_home())})
    else:
        click.echo(sim_home())


@sim.command()
@click.argument("source", metavar="KERNEL.cpp", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="KERNEL.o", help="The object to write.")
@click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro.")
@click.option("-I", "include_dirs", multiple=True, type=PATH, metavar="DIR", help="Search this folder for headers.")
def cc(source: Path, output: Path, defines: tuple[str, ...], include_dirs: tuple[Path, ...]) -> None:
    """Compile an Ascend C kernel into an object that the simulated runtime loads."""
    compile_kernel(source, output, defines=defines, include_dirs=include_dirs)
