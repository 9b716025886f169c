from pathlib import Path
from typing import Any

import click

from msdump import __version__
from msdump._build.compiler import Options, compile_kernels
from msdump._build.program import compile_object, compile_program, write_dependencies
from msdump._build.tiling_types import TilingOrigin
from msdump._cli.options import PATH, integer_range, json_option
from msdump._cli.terminal import print_json
from msdump._errors import MsdumpError
from msdump._paths import sim_home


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
        click.echo(bytes(sim_home()))


@sim.command()
@click.argument("sources", metavar="SOURCE...", type=PATH, nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    metavar="FILE",
    help="The file to write: KERNEL.o, or the name of a program.",
)
@click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro.")
@click.option("-I", "include_dirs", multiple=True, type=PATH, metavar="DIR", help="Search this folder for headers.")
@click.option("--operator", metavar="NAME", help="Build as the operator framework does: entries are NAME_<md5>_<key>.")
@click.option(
    "--tiling-key",
    "tiling_keys",
    multiple=True,
    type=integer_range(0, (1 << 64) - 1),
    metavar="N",
    help="Build only this tiling key, instead of all keys of the source. Can be repeated.",
)
@click.option("--tiling-header", type=PATH, metavar="FILE", help="The host's header that defines the tiling struct.")
@click.option("--tiling-struct", metavar="NAME", help="The name of the tiling struct in that header.")
@click.option(
    "--entry",
    "entries",
    multiple=True,
    metavar="[NAME=]ENTRY",
    help="Build only this entry, or an instance of a template such as 'add<half>'. Can be repeated.",
)
@click.option(
    "--cce-auto-sync",
    "auto_sync",
    type=click.Choice(("on", "off")),
    default="on",
    callback=lambda _context, _option, word: word == "on",
    help="Record this option of the device compiler in the object. Replay's race checks use it.",
)
@click.option("-l", "libraries", multiple=True, metavar="NAME", help="Link a program with this library.")
@click.option("-L", "library_dirs", multiple=True, type=PATH, metavar="DIR", help="Search this folder for libraries.")
@click.option("--launchers", type=PATH, metavar="DIR", help="Write a host object, and its aclrtlaunch_*.h into DIR.")
@click.option("--depfile", type=PATH, metavar="FILE", help="List the files that an object depends on, for make.")
def cc(
    sources: tuple[Path, ...],
    output: Path,
    *,
    tiling_header: Path | None,
    tiling_struct: str | None,
    libraries: tuple[str, ...],
    library_dirs: tuple[Path, ...],
    launchers: Path | None,
    depfile: Path | None,
    **how: Any,
) -> None:
    """Compile Ascend C for the simulated runtime.

    If the output's name ends in .o or .so, it holds only the kernels, which the runtime can load. With any other name
    the output is a program, whose host code may launch the kernels with <<<>>>. Run `msdump manual source-builds` for
    more.
    """
    options = Options(tiling=TilingOrigin(tiling_header, tiling_struct, how["include_dirs"]), **how)
    if output.suffix in (".o", ".so") and not launchers:
        files = [file for part in compile_kernels(sources, output, options) for file in part.unit.files]
    elif options.operator or options.tiling_keys or options.entries:
        raise MsdumpError(
            "--operator, --tiling-key and --entry apply only to an object of kernels: name the output KERNEL.o"
        )
    elif not launchers:
        link_options = [*(f"-L{folder}" for folder in library_dirs), *(f"-l{name}" for name in libraries)]
        files = compile_program(sources, output, options, link_options)
    elif len(sources) == 1:
        files = compile_object(sources[0], output, options, launchers)
    else:
        raise MsdumpError("--launchers builds one source at a time")
    if depfile:
        write_dependencies(depfile, output, files)


@sim.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="ARGUMENT...", nargs=-1, type=click.UNPROCESSED)
def bisheng(words: tuple[str, ...]) -> None:
    """Compile with the options of CANN's compiler, bisheng.

    After `source set_env.sh`, the command `bisheng` and CMake's language ASC both run this command.
    """
    if "--version" in words:
        click.echo(f"msdump {__version__}, which stands in for bisheng and builds for the simulated runtime")
    else:
        from msdump._build.bisheng import run

        run(words)
