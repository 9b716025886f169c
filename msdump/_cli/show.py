import shlex
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from msdump._arguments.parameters import BINDING
from msdump._cli.ls import launch_facts, state_of, time_of
from msdump._cli.options import capture_argument, checkouts_option, json_option, signatures_option
from msdump._cli.shown_source import ShownSource, shown_source
from msdump._cli.shown_values import print_values
from msdump._cli.source_options import GivenSource, source_options
from msdump._cli.terminal import number, one_line, print_json, print_table, say, spinner
from msdump._errors import MsdumpError
from msdump._journal.decisions import REASON_OF_DECISION
from msdump._kernel.elf import has_line_information
from msdump._kernel.lines import describe_lines
from msdump._reasons import sentence
from msdump._record.call_stacks import user_line
from msdump._store.argument import Moment, StoredArgument
from msdump._store.capture import StoredCapture
from msdump._store.gaps import with_remedy
from msdump._store.launch import StoredLaunch
from msdump._store.slices import MAX_ELEMENTS
from msdump._store.statistics import statistics_of
from msdump._units import counted, format_size

_ARG_FIELDS = (
    "index",
    "name",
    "kind",
    "dtype",
    "shape",
    "nbytes",
    "size_source",
    "type_source",
    "access",
    "role",
    "format",
    "cut",
)
_MAX_INLINE_BYTES = 32
_MAX_GAPS = 8
_MAX_LISTED = 8
# Version 1 stored the sentences.
_UNSELECTED = {*REASON_OF_DECISION.values(), *map(sentence, REASON_OF_DECISION.values())}


@click.command()
@capture_argument
@click.argument("launch_id", metavar="[LAUNCH]", required=False)
@click.option(
    "--values",
    "slices",
    multiple=True,
    metavar="ARG[SLICE]",
    help=f"Print only these elements, for example 'x[0, :8]'. At most {MAX_ELEMENTS} are printed. Can be repeated.",
)
@source_options
@checkouts_option
@signatures_option
@json_option
def show(
    folder: Path,
    launch_id: str | None,
    slices: tuple[str, ...],
    source: GivenSource | None,
    checkouts: tuple[Path, ...],
    config: Path | None,
    as_json: bool,
) -> None:
    """Show the arguments and the tiling of one launch.

    Each tensor is shown with its statistics. You can leave out LAUNCH if the capture has only one launch, or only one
    launch that was dumped.
    """
    capture = StoredCapture(folder, config)
    launch = _only_launch(capture) if launch_id is None else capture.launch(launch_id)
    if culprit := capture.culprits().get(launch.id):
        say(culprit)
    if config and launch.signature is None:
        say(f"warning: no glob under `kernels` in {config} matches {launch.kernel_name}")
    launch, origin = shown_source(launch, source, checkouts)
    if slices:
        print_values(launch, slices, as_json)
        return
    with spinner() as progress:
        args = [_argument_facts(arg, progress) for arg in launch.args]
    has_lines = _has_lines(launch)
    if not as_json:
        _print_launch(
            launch,
            args,
            origin,
            describe_lines(launch.kernel, has_lines, shlex.join([str(folder), launch.id]), operator=launch.operator),
        )
        return
    tiling = launch.tiling and {**asdict(launch.tiling), "raw": launch.tiling.raw.hex()}
    extra = {
        "attributes": launch.attributes,
        "line_information": has_lines,
        "source": origin and asdict(origin),
        "gaps": list(map(asdict, launch.gaps)),
        "notes": launch.notes,
        "stack": launch.stack,
        "args": args,
        "tiling": tiling,
    }
    print_json(launch_facts(launch) | extra)


def _only_launch(capture: StoredCapture) -> StoredLaunch:
    if (count := len(capture.launches)) == 0:
        raise MsdumpError(f"{capture.path} holds no launches")
    found = list(islice((each for each in capture.launches if each.dumped or count == 1), 2))
    if len(found) != 1:
        folder, example = shlex.quote(str(capture.path)), (found or capture.launches)[0].id
        raise MsdumpError(
            f"{capture.path} holds {count} launches. Name one of them, for example `msdump show {folder} {example}`. "
            f"`msdump ls {folder}` lists them"
        )
    return found[0]


def _has_lines(launch: StoredLaunch) -> bool | None:
    binary = launch.record.dump and launch.record.dump.binary
    try:
        return has_line_information(launch.blobs.read_all(binary.image)) if binary else None
    except MsdumpError:
        # The tensors are worth showing even if the binary is unreadable.
        return None


def _argument_facts(arg: StoredArgument, progress: Callable[[str], None]) -> dict[str, Any]:
    facts = {field: getattr(arg, field) for field in _ARG_FIELDS} | {"raw": arg.raw.hex()}
    facts |= {"struct": arg.record.layout and arg.record.layout.name, "fields": arg.fields}
    for moment in get_args(Moment):
        progress(f"reading {arg.label}")
        pieces = arg.pieces(moment)
        if pieces is not None:
            facts[moment] = asdict(statistics_of(pieces, arg.dtype))
        else:
            fingerprint = getattr(arg.record, moment)
            facts[moment] = fingerprint and msgspec.structs.asdict(fingerprint)
    return facts | {"members": [_argument_facts(member, progress) for member in arg.members]}


def _print_launch(
    launch: StoredLaunch, args: list[dict[str, Any]], source: ShownSource | None, lines: str | None
) -> None:
    rank = "" if launch.rank is None else f", rank {launch.rank}"
    device = "" if launch.device is None else f", device {launch.device}"
    facts = {
        "launch": f"{launch.id}, {state_of(launch)}",
        "kernel": launch.kernel_name + ("" if launch.tiling_key is None else f" (tiling key {launch.tiling_key})"),
        "symbol": launch.kernel * (launch.kernel != launch.kernel_name),
        "operator": launch.operator_label and f"{launch.operator_label}, which began with {launch.call_id}",
        "source": str(source or ""),
        "line info": lines,
        "call": f"{launch.api}, {counted(launch.block_dim, 'block')}",
        "time": time_of(launch),
        "attributes": ", ".join(f"{name}={value}" for name, value in launch.attributes.items()),
        "where": f"pid {launch.pid} on {launch.host}{rank}{device}, stream {launch.stream:#x}",
        "caller": user_line(launch.record),
        "tiling": _tiling_text(launch),
        "notes": "; ".join(launch.notes),
    }
    for name, text in facts.items():
        if text:
            click.echo(f"{name:<11}{one_line(text)}")
    # The launch's state says the same as its own gaps.
    gaps = [with_remedy(gap) for gap in launch.gaps if gap.arg is not None]
    more = [f"and {len(gaps) - _MAX_GAPS} more; --json lists all of them"] * (len(gaps) > _MAX_GAPS)
    for position, text in enumerate(gaps[:_MAX_GAPS] + more):
        click.echo(f"{'' if position else 'gaps':<11}{one_line(text)}")
    for depth, frame in enumerate(launch.stack):
        click.echo(f"{'' if depth else 'from':<11}{one_line(frame)}")
    if launch.arg_block is None and launch.record.reason in _UNSELECTED:
        click.echo(
            "\nIts arguments were not recorded. Arguments in device memory are read only when a launch is dumped."
        )
    if not args:
        return
    click.echo()
    header = "ARG NAME KIND TYPE SHAPE SIZE FROM WHEN MIN MAX MEAN NAN INF VALUE".split()  # noqa: SIM905
    print_table(header, [row for arg, more in zip(launch.args, args, strict=True) for row in _rows(arg, more)])
    if remarks := [*_struct_lines(launch), *_type_remarks(launch)]:
        click.echo("\n" + "\n".join(map(one_line, remarks)))


def _struct_lines(launch: StoredLaunch) -> Iterator[str]:
    for arg in launch.args:
        if arg.fields and arg not in launch.tiling_parts:
            yield f"{arg.label}: {_fields_text(arg.fields)}" + " (a guess)" * (arg.struct_source == "guess")


def _type_remarks(launch: StoredLaunch) -> Iterator[str]:
    if bound := [arg.label for arg in launch.args if arg.dtype and arg.type_source == BINDING]:
        yield f"The type of {_listed(bound)} is that of the GlobalTensor or pointer through which the kernel uses it."
    if untyped := [arg.label for arg in launch.tensors if arg.lacks_type]:
        has_no_names = not any(arg.name for arg in launch.args)
        way = "Give the kernel's source with --source FILE, or" if has_no_names else "Give"
        yield f"No type is known for {_listed(untyped)}, so msdump shows bytes. {way} a signature with -c FILE."


def _listed(labels: list[str]) -> str:
    return ", ".join(labels[:_MAX_LISTED]) + f" and {len(labels) - _MAX_LISTED} more" * (len(labels) > _MAX_LISTED)


def _fields_text(fields: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in fields.items())


def _rows(arg: StoredArgument, facts: dict[str, Any]) -> Iterator[list[object]]:
    yield from _own_rows(arg, facts)
    for member, member_facts in zip(arg.members, facts["members"], strict=True):
        yield from _rows(member, member_facts)


def _own_rows(arg: StoredArgument, facts: dict[str, Any]) -> Iterator[list[object]]:
    source = arg.size_source + (" (guess, cut)" if arg.cut else " (guess)" * (arg.size_source == "allocation"))
    kind = " ".join(filter(None, (arg.kind, arg.access, arg.role)))
    dtype = " ".join(filter(None, (arg.dtype, None if arg.format == "ND" else arg.format))) or None
    shape = None if arg.shape is None else list(arg.shape)
    if arg.record.layout and arg.type_source != "signature":
        dtype, shape = arg.record.layout.name + " (guess)" * (arg.struct_source == "guess"), None
    row: list[object] = [".".join(map(str, arg.path)), arg.name, kind, dtype, shape, format_size(arg.nbytes), source]
    is_struct = bool(arg.fields) and not arg.was_changed and arg.type_source != "signature"
    if is_struct or (arg.kind != "pointer" and arg.dtype is None):
        yield [*row, *[""] * 6, "" if is_struct and arg.kind != "pointer" else _value_text(arg)]
        return
    when = "before" if arg.kind == "pointer" and facts["before"] else ""
    yield [*row, when, *_statistics_cells(facts["before"]), _value_text(arg)]
    if facts["after"]:
        yield [*[""] * len(row), "after", *_statistics_cells(facts["after"]), ""]


def _statistics_cells(statistics: dict[str, Any] | None) -> list[str]:
    return (
        [number(statistics[name]) for name in ("min", "max", "mean", "nan_count", "inf_count")]
        if statistics
        else [""] * 5
    )


def _value_text(arg: StoredArgument) -> str:
    word = int.from_bytes(arg.raw, "little")
    if arg.kind == "pointer":
        return f"{word:#x}" if word else "null"
    if arg.kind == "list":
        return counted(len(arg.members), "tensor")
    if arg.dtype and arg.nbytes <= _MAX_INLINE_BYTES and (array := arg.before()) is not None:
        return " ".join(number(value) for value in array.ravel().tolist())
    return f"{word} ({word:#x})" if arg.nbytes in (1, 2, 4, 8) else _hex(arg.raw)


def _hex(data: bytes) -> str:
    return data[:_MAX_INLINE_BYTES].hex(" ", -4) + (" ..." if len(data) > _MAX_INLINE_BYTES else "")


def _tiling_text(launch: StoredLaunch) -> str:
    if (tiling := launch.tiling) is None:
        return ""
    text = _fields_text(tiling.fields) or f"bytes {_hex(tiling.raw)}"
    return text + (" (a guess)" if tiling.source == "guess" else "")
