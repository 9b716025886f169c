import shlex
from pathlib import Path

import click

from msdump._cli.options import PATH, capture_argument
from msdump._cli.source_options import GivenSource, source_options
from msdump._cli.terminal import print_json, say, spinner
from msdump._config.schema import session_schema
from msdump._errors import MsdumpError
from msdump._starter import starter_file
from msdump._store.capture import StoredCapture


@click.group()
def config() -> None:
    """Write a first session file, or print the schema."""


@config.command()
def schema() -> None:
    """Print the JSON Schema of session files, for editors."""
    print_json(session_schema())


@config.command()
@capture_argument
@click.option("-o", "--output", type=PATH, metavar="FILE", help="The file to write [default: standard output].")
@click.option("--overwrite", is_flag=True, help="Replace FILE.")
@source_options
def init(folder: Path, output: Path | None, overwrite: bool, source: GivenSource | None) -> None:
    """Write a commented session file from a capture.

    The file holds the capture's command, and a signature for each kernel. Run this command in the folder in which the
    program was run.
    """
    with spinner() as progress:
        capture = StoredCapture(folder)
        launches = source.named(capture.launches) if source else capture.launches
        data = starter_file(capture, launches, output.parent if output else Path(), progress).encode()
    if output is None:
        click.echo(data, nl=False)
        return
    try:
        with output.open("wb" if overwrite else "xb") as file:
            file.write(data)
    except FileExistsError as error:
        raise MsdumpError(f"{output} already exists: use --overwrite or another -o") from error
    except OSError as error:
        raise MsdumpError(f"cannot write {output}: {error.strerror}. Choose another -o") from error
    say(f"wrote {output}. next: msdump run -c {shlex.quote(str(output))}")
