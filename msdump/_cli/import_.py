import re
import sys
from pathlib import Path

import click

from msdump import _reasons as reasons
from msdump._arguments.block import WORD
from msdump._arguments.signature import find_signature
from msdump._cli.options import PATH, integer_range, signatures_option
from msdump._cli.terminal import one_line, say, spinner
from msdump._config.load import load_settings
from msdump._errors import MsdumpError
from msdump._import.foreign import Answers, Argument, Null, Scalar, System
from msdump._import.importer import Imported, Request, import_dumps
from msdump._kernel.demangling import readable_name
from msdump._kernel.dtypes import ALIASES, ITEM_SIZES
from msdump._store.values import number_bytes
from msdump._store.writer import IfExists
from msdump._units import counted

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_MAX_DESCRIBED = 5


@click.command("import")
@click.argument("path", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="DIR", required=True, help="The capture folder to write.")
@click.option("--overwrite", is_flag=True, help="Replace the capture in DIR.")
@click.option("--append", is_flag=True, help="Add to the capture in DIR.")
@signatures_option
@click.option("--binary", type=PATH, metavar="FILE", help="The kernel's binary.")
@click.option("--no-binary", is_flag=True, help="Import without the binary. Replay then needs --source or --model.")
@click.option("--kernel", metavar="NAME", help="The name of the kernel entry that was launched.")
@click.option(
    "--tiling-key",
    type=integer_range(0, (1 << 64) - 1),
    metavar="N",
    help="Choose the kernel entry by its tiling key.",
)
@click.option(
    "--block-dim",
    type=integer_range(1, (1 << 31) - 1),
    metavar="N",
    help="The block dim: the number of blocks that were launched.",
)
@click.option("--ffts", is_flag=True, help="The first 8 bytes of the arguments are the FFTS sync address.")
@click.option(
    "--arg",
    "args",
    multiple=True,
    metavar="N=VALUE",
    help="Give argument number N, which the file lacks: for example 3=int64:4 or 1=null. Can be repeated.",
)
@click.option(
    "--expect",
    multiple=True,
    metavar="ARG=FILE",
    help="A raw or .npy file with the expected output of a tensor. ARG is its name or number. Can be repeated.",
)
@click.option(
    "--results", type=_FOLDER, metavar="DIR", help="Read the expected value of each named output from DIR/NAME.bin."
)
@click.option(
    "--files-from",
    multiple=True,
    type=_FOLDER,
    metavar="DIR",
    help="Also allow the dump to refer to files in DIR. Can be repeated.",
)
@click.option("-v", "--verbose", is_flag=True, help="Describe every launch, not only the first few.")
def import_(
    path: Path,
    output: Path,
    overwrite: bool,
    append: bool,
    config: Path | None,
    binary: Path | None,
    no_binary: bool,
    kernel: str | None,
    tiling_key: int | None,
    block_dim: int | None,
    ffts: bool,
    args: tuple[str, ...],
    expect: tuple[str, ...],
    results: Path | None,
    files_from: tuple[Path, ...],
    verbose: bool,
) -> None:
    """Convert a dump from another tool into a capture.

    PATH is a MindStudio kernel dump, an `msprof op` test case, an exception dump, or a folder to search for them. The
    flags supply facts that the file lacks. If the file and a flag disagree, the flag is used. Run `msdump manual
    import` for more.
    """
    if overwrite and append:
        raise click.UsageError("give --overwrite or --append, not both")
    if binary and no_binary:
        raise click.UsageError("give --binary or --no-binary, not both")
    values = _pairs("--arg", args, "[0-9]{1,4}", "N=VALUE, for example 3=int64:4")
    files = _pairs("--expect", expect, "[^=]+", "ARG=FILE, for example 2=golden.bin")
    answers = Answers(
        binary,
        kernel,
        tiling_key,
        block_dim,
        ffts,
        {int(number): _argument(text) for number, text in values.items()},
        {name: Path(file).expanduser() for name, file in files.items()},
        results,
    )
    signatures = load_settings(config).kernels if config else {}
    request = Request(path, answers, not no_binary, files_from, signatures, ["msdump", *sys.argv[1:]])
    if_exists: IfExists = "overwrite" if overwrite else "append" if append else "refuse"
    try:
        with spinner() as progress:
            imported = import_dumps(request, output, if_exists, lambda step: progress(one_line(step)))
    except MsdumpError as error:
        raise MsdumpError(one_line(str(error))) from error
    described = len(imported) if verbose else _MAX_DESCRIBED
    for each in imported[:described]:
        _report(each)
    if rest := imported[described:]:
        _summarise(rest)
    for name in dict.fromkeys(each.record.kernel for each in imported):
        if config and find_signature(signatures, name) is None:
            say(f"warning: no glob under `kernels` in {config} matches {name}")
    say(f"imported {counted(len(imported), 'launch')} into {output}")


def _pairs(flag: str, texts: tuple[str, ...], key_pattern: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        if not (match := re.fullmatch(f"({key_pattern})=(.+)", text)):
            raise MsdumpError(f"cannot read {flag} {text!r}: write {form}")
        if match[1] in pairs:
            raise MsdumpError(f"{flag} {match[1]} is given twice: keep one")
        pairs[match[1]] = match[2]
    return pairs


def _argument(text: str) -> Argument:
    if text in ("null", "overflow"):
        return Null() if text == "null" else System("overflow")
    written, _, value = text.partition(":")
    dtype = ALIASES.get(written, written)
    if not value or not 0 < ITEM_SIZES.get(dtype, 0) <= WORD:
        raise MsdumpError(f"cannot read {text!r} in --arg: write null, overflow, or TYPE:NUMBER, for example int64:4")
    try:
        return Scalar(number_bytes(value, dtype, ITEM_SIZES[dtype]), dtype)
    except ValueError as error:
        raise MsdumpError(f"cannot read {text!r} in --arg: {str(error).partition(';')[0]}") from error


def _summarise(rest: list[Imported]) -> None:
    """Still names each file from outside its dump's folder, because the user may not want to share that file."""
    files = {(file, each.path.parent.resolve()) for each in rest for file in each.files}
    say(f"and {counted(len(rest), 'more launch')}, from {counted(len(files), 'file')}; --verbose describes them")
    if outside := sorted({str(file) for file, folder in files if not file.is_relative_to(folder)}):
        say(one_line(f"  copied from outside their folders: {', '.join(outside)}"))


def _report(imported: Imported) -> None:
    """Names every file that was copied, since the dump chose them."""
    record, folder = imported.record, imported.path.parent.resolve()
    say(one_line(f"launch {imported.id} is {readable_name(record.kernel)}, from the {record.api} {imported.path}"))
    if imported.files:
        names = (file.relative_to(folder) if file.is_relative_to(folder) else file for file in imported.files)
        say(one_line(f"  copied {', '.join(map(str, names))}"))
    for note in record.notes:
        say(one_line(f"  note: {reasons.sentence(note)}"))
    if record.reason:
        say("  note: replay has no outputs to compare with; give them with --expect ARG=FILE or --results DIR")
