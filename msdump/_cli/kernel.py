from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
import msgspec

from msdump._arguments.kernel_parameters import typed_parameters
from msdump._arguments.parameters import COPY_LOOP, TypedParameter
from msdump._cli.options import PATH, json_option
from msdump._cli.terminal import one_line, print_json, print_table, say
from msdump._config.values import key_ranges
from msdump._errors import MsdumpError
from msdump._kernel.demangling import readable_name
from msdump._kernel.lines import describe_lines
from msdump._kernel.names import matches
from msdump._kernel.slots import Slot
from msdump._kernel.survey import SurveyedEntry, survey_file


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--kernel",
    "globs",
    metavar="GLOB",
    multiple=True,
    help="List only the entries whose name or operator name matches.",
)
@click.option("--tiling-keys", metavar="RANGES", help='List only the entries with these tiling keys, such as "1-3;7".')
@click.option(
    "--op-info",
    metavar="FILE",
    type=PATH,
    multiple=True,
    help="An op-info file, an operator's config, or a folder that holds such files.",
)
@json_option
def kernel(
    file: Path, globs: tuple[str, ...], tiling_keys: str | None, op_info: tuple[Path, ...], as_json: bool
) -> None:
    """List a kernel file's entries and their arguments.

    FILE is a kernel object (.o), a host binary that has kernels inside, a kernel's .json file, a _param.json, an
    operator's config, binary_info_config.json, an operator's definition for msopgen, or op-info.
    """
    try:
        ranges = key_ranges(tiling_keys or "")
    except ValueError as error:
        raise MsdumpError(f"--tiling-keys: {error}") from error
    survey = survey_file(file, op_info)
    entries = [entry for entry in survey.entries if _is_selected(entry, globs, ranges)]
    for warning in survey.warnings:
        say(f"warning: {one_line(warning)}")
    if as_json:
        print_json({"kind": survey.kind, "entries": list(map(_facts, entries))})
    elif not entries:
        say(f"none of the {len(survey.entries)} entries in {file} matches the filters")
    else:
        click.echo(one_line(f"{file}: {survey.kind}"))
        # A binary can have hundreds of entries with the same arguments.
        groups = defaultdict(list)
        for entry in entries:
            groups[entry.origin, entry.arguments, entry.older_name, entry.operator, _parameters(entry)].append(entry)
        for (*_, parameters), group in groups.items():
            _print_group(group, parameters, file)


def _parameters(entry: SurveyedEntry) -> tuple[TypedParameter, ...]:
    """Returns the entry's parameters only if no metadata lists its arguments."""
    return typed_parameters(*entry.code) if entry.code and entry.arguments is None else ()


def _facts(entry: SurveyedEntry) -> dict[str, Any]:
    facts = asdict(replace(entry, code=None))
    del facts["code"]
    return facts | {"kernel_name": readable_name(entry.name), "parameters": msgspec.to_builtins(_parameters(entry))}


def _is_selected(entry: SurveyedEntry, globs: tuple[str, ...], ranges: list[tuple[int, int]]) -> bool:
    if globs and not any(matches(name, globs, entry.operator) for name in (entry.name, entry.older_name) if name):
        return False
    return not ranges or (entry.tiling_key is not None and any(a <= entry.tiling_key <= b for a, b in ranges))


def _print_group(entries: list[SurveyedEntry], parameters: tuple[TypedParameter, ...], file: Path) -> None:
    first = entries[0]
    facts = {
        "in": first.origin if first.origin != file.name else None,
        "operator": first.operator,
        "chip": first.chip,
        "line information": describe_lines(first.name, first.line_information, operator=first.operator),
        "name from older toolkits": first.older_name,
    }
    click.echo()
    for label, value in facts.items():
        if value:
            click.echo(one_line(f"{label}: {value}"))
    rows = ((readable_name(entry.name), entry.tiling_key, _cores(entry), entry.argument_bytes) for entry in entries)
    print_table(("ENTRY", "TILING KEY", "CORES", "ARGUMENT BYTES"), rows)
    if parameters:
        click.echo()
        print_table(("OFFSET", "NAME", "KIND", "TYPE", "TYPE FROM"), map(_parameter_row, parameters))
        return
    if first.arguments is None:
        click.echo("arguments: unknown; keep the kernel's .json file beside this file, or give --op-info")
        return
    click.echo()
    print_table(
        ("SLOT", "ROLE", "NAME", "DTYPE", "FORMAT", "NOTES"),
        (
            (index, slot.role, slot.name, slot.dtype, slot.format, _notes(slot, first))
            for index, slot in enumerate(first.arguments)
        ),
    )


def _parameter_row(parameter: TypedParameter) -> tuple[object, ...]:
    kind = parameter.layout.name if parameter.layout else parameter.dtype
    source = kind and parameter.source + " (a guess)" * (parameter.source == COPY_LOOP)
    return parameter.offset, parameter.name, "pointer" if parameter.is_pointer else "value", kind, source


def _cores(entry: SurveyedEntry) -> str | None:
    if entry.core_type == "mix" and entry.core_ratio:
        return "mix {}:{}".format(*entry.core_ratio)
    return entry.core_type


def _notes(slot: Slot, entry: SurveyedEntry) -> str:
    served = dict.fromkeys(map(" ".join, entry.serves.get(slot.name or "", ())))
    notes = (
        slot.optional and "optional",
        slot.form != "direct" and f"tensor {slot.form}",
        slot.shape is not None and f"shape {list(slot.shape)}",
        slot.size is not None and f"{slot.size} bytes",
        served and f"serves {' / '.join(served)}",
        not served and slot.other_dtypes and f"also serves {' / '.join(slot.other_dtypes)}",
    )
    return ", ".join(str(note) for note in notes if note)
