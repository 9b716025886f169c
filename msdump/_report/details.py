"""What the page shows of one launch. Numbers go as text, since JavaScript rounds those of 64 bits."""

from collections.abc import Iterator
from typing import Any

from msdump._acl.codes import describe_code
from msdump._report.comparisons import Comparison
from msdump._report.nan_sightings import Sighting
from msdump._report.nan_wording import sighting_lines
from msdump._report.pictures import statistics_text
from msdump._store.argument import StoredArgument
from msdump._store.digits import exact_text
from msdump._store.launch import StoredLaunch
from msdump._store.statistics import Statistics
from msdump._units import counted, format_size
from msdump._user_frame import user_frame

_MAX_ROWS = 256
_MAX_GAPS = 16
_MAX_INLINE_BYTES = 32
_MAX_TILING_BYTES = 512
_MAX_FIELD_TEXT = 400


def state_of(launch: StoredLaunch) -> str:
    """Says what was saved of the launch."""
    state = "traced" if not launch.dumped else "inputs only" if launch.reason else "dumped"
    # The page names a failure by itself.
    return f"{state}: {launch.reason}" if launch.reason and launch.error is None else state


def launch_details(launch: StoredLaunch, comparison: Comparison, sighting: Sighting | None) -> dict[str, Any]:
    standing = comparison.standing(launch)
    facts = {
        "Error": launch.error is not None and describe_code(launch.error),
        "Not finite": sighting and sighting_lines(sighting),
        "Comparison": standing.lines or standing.text,
        "Symbol": launch.kernel_name != launch.kernel and launch.kernel,
        "Operator": launch.operator_label and f"{launch.operator_label}, which began with {launch.call_id}",
        "Call": f"{launch.api}, {counted(launch.block_dim, 'block')}",
        "Process": f"pid {launch.pid} on {launch.host}, device {launch.device}",
        "Tiling key": None if launch.tiling_key is None else str(launch.tiling_key),
        "Attributes": ", ".join(f"{name}={value}" for name, value in launch.attributes.items()),
        "Gaps": _gaps_text(launch),
        "Notes": "\n".join(launch.notes),
        "Called from": user_frame(launch.stack),
    }
    args = [each for arg in launch.args for each in arg.with_members()]
    tiling = list(_tiling_rows(launch))
    rare = {"costs": standing.costs, "stack": launch.stack}
    return {
        "facts": {name: text for name, text in facts.items() if text},
        "args": [_argument_row(arg) for arg in args[:_MAX_ROWS]],
        "tiling": tiling[:_MAX_ROWS],
        "omitted": max(0, len(args) - _MAX_ROWS) + max(0, len(tiling) - _MAX_ROWS),
    } | {name: value for name, value in rare.items() if value}


def _gaps_text(launch: StoredLaunch) -> str:
    rest = len(launch.gaps) - _MAX_GAPS
    return "\n".join([gap.message for gap in launch.gaps[:_MAX_GAPS]] + [f"and {rest:,} more"] * (rest > 0))


def _argument_row(arg: StoredArgument) -> list[str]:
    guess = " (guess, cut)" if arg.cut else " (guess)" * (arg.size_source == "allocation")
    kind = " ".join(filter(None, (arg.kind, arg.access, arg.role)))
    size = format_size(arg.nbytes) + guess
    index = ".".join(map(str, arg.path))
    return [index, arg.name or "", kind, type_text(arg), shape_text(arg), size, "\n".join(_value_lines(arg))]


def type_text(arg: StoredArgument) -> str:
    return " ".join(filter(None, (arg.dtype, None if arg.format == "ND" else arg.format)))


def shape_text(arg: StoredArgument) -> str:
    return "" if arg.shape is None else str(list(arg.shape))


def _value_lines(arg: StoredArgument) -> Iterator[str]:
    if arg.kind == "list":
        yield counted(len(arg.members), "tensor")
    elif arg.kind == "pointer":
        yield f"{arg.record.data_at:#x}" if arg.record.data_at else "null"
    elif arg.fields and arg.role != "tiling":
        yield _cut(", ".join(f"{name}={text}" for name, text in _flattened(arg.fields)))
    elif arg.dtype and arg.nbytes <= _MAX_INLINE_BYTES and (array := arg.before()) is not None:
        yield " ".join(map(exact_text, array.ravel()))
    elif arg.nbytes in (1, 2, 4, 8):
        word = int.from_bytes(arg.raw, "little")
        yield f"{word} ({word:#x})"
    else:
        yield _hex(arg.raw, _MAX_INLINE_BYTES)
    for moment, kept in (("before", arg.record.before), ("after", arg.record.after)):
        if kept:
            statistics = Statistics(kept.min, kept.max, kept.mean, kept.nan_count, kept.inf_count)
            yield f"{moment}: {statistics_text(statistics)}"


def _tiling_rows(launch: StoredLaunch) -> Iterator[tuple[str, str]]:
    if (tiling := launch.tiling) is None:
        return
    if not tiling.fields:
        yield "bytes" + " (a guess)" * (tiling.source == "guess"), _hex(tiling.raw, _MAX_TILING_BYTES)
    for name, text in _flattened(tiling.fields):
        yield name, _cut(text)


def _cut(text: str) -> str:
    return text[:_MAX_FIELD_TEXT] + " ..." * (len(text) > _MAX_FIELD_TEXT)


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, str(value)


def _hex(data: bytes, limit: int) -> str:
    return data[:limit].hex(" ", -4) + " ..." * (len(data) > limit)
