"""What `show` prints of an argument's elements and of a struct's fields."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from msdump._cli.terminal import one_line, print_json, print_table, say
from msdump._store.digits import exact_text
from msdump._store.gaps import path_of, with_remedy
from msdump._store.launch import StoredLaunch
from msdump._store.slices import MAX_ELEMENTS, Slice, read_slice
from msdump._units import counted


def print_values(launch: StoredLaunch, texts: Sequence[str], as_json: bool) -> None:
    slices = [(text.strip(), read_slice(launch, text)) for text in texts]
    if as_json:
        print_json({"id": launch.id, "kernel": launch.kernel, "values": [_facts(*each) for each in slices]})
    for position, (text, found) in enumerate(slices):
        is_struct = "[" not in text and bool(found.arg.fields)
        if not as_json:
            click.echo("\n" * bool(position), nl=False)
            (_print_fields if is_struct else _print_elements)(text, found)
        for gap in launch.gaps:
            if path_of(gap) == found.arg.path:
                say(f"warning: {with_remedy(gap)}")
        if found.count > MAX_ELEMENTS and not is_struct:
            say(
                f"only the first {MAX_ELEMENTS} of the {found.count} elements of {text} are printed. "
                "Choose another slice, or save them all with `msdump export --to npy`"
            )


def flat_fields(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """An array of numbers stays one value."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from flat_fields(value, f"{prefix}{name}.")
        elif isinstance(value, list) and _holds_structs(value):
            yield from flat_fields({f"{name}[{index}]": each for index, each in enumerate(value)}, prefix)
        else:
            yield prefix + name, value


def _holds_structs(value: object) -> bool:
    return _holds_structs(value[0]) if isinstance(value, list) and value else isinstance(value, dict)


def _facts(text: str, found: Slice) -> dict[str, Any]:
    arg = found.arg
    before, after = (side and [each.item() for each in side] for side in (found.before, found.after))
    return {
        "slice": text,
        "arg": list(arg.path),
        "name": arg.name,
        "dtype": arg.dtype,
        "type_source": arg.type_source,
        "shape": found.shape,
        "count": found.count,
        "truncated": found.count > MAX_ELEMENTS,
        "indices": found.indices,
        "before": before,
        "after": after,
        "fields": arg.fields,
    }


def _print_fields(text: str, found: Slice) -> None:
    arg = found.arg
    assert arg.record.layout is not None
    click.echo(one_line(f"{text}: {arg.record.layout.name}" + " (a guess)" * (arg.struct_source == "guess")))
    print_table(("FIELD", "VALUE"), flat_fields(arg.fields))


def _print_elements(text: str, found: Slice) -> None:
    kind = f"of {found.arg.dtype}" if found.arg.dtype else "read as bytes, because the type is not known"
    click.echo(one_line(f"{text}: {counted(found.count, 'element')} {kind}"))
    columns: dict[str, list[Any]] = {"INDEX": list(map(list, found.indices))}
    columns["BEFORE" if found.arg.kind == "pointer" else "VALUE"] = list(map(exact_text, found.before or ()))
    if found.before and found.after:
        pairs = zip(found.before, found.after, strict=True)
        columns["AFTER"] = list(map(exact_text, found.after))
        columns[""] = ["changed" * (old.tobytes() != new.tobytes()) for old, new in pairs]
    print_table(list(columns), zip(*columns.values(), strict=True))
