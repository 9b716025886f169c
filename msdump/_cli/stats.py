import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from operator import itemgetter
from pathlib import Path
from typing import Any, get_args

import click

from msdump._cli.damage import going_past_damage
from msdump._cli.options import capture_argument, json_option, signatures_option
from msdump._cli.terminal import one_line, print_json, print_table, say
from msdump._format import Graph
from msdump._kernel.demangling import readable_name
from msdump._stats.table import Grouping, Row, Unit, group_key, kernel_table
from msdump._store.capture import StoredCapture
from msdump._units import counted, format_duration, format_size

_FIGURES = [field.name for field in fields(Row) if field.name not in ("kernel", "group", "calls")]


class _Groupings(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("_", "-")


@click.command()
@capture_argument
@click.option(
    "--by",
    multiple=True,
    type=_Groupings(get_args(Grouping)),
    help="Split each kernel's row by this property. Can be repeated.",
)
@click.option(
    "--per",
    "unit",
    type=_Groupings(get_args(Unit)),
    default="kernel",
    help="Print one row for each kernel, each operator type or each aclnn call [default: kernel].",
)
@signatures_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def stats(folder: Path, by: tuple[Grouping, ...], unit: Unit, config: Path | None, as_json: bool, as_csv: bool) -> None:
    """Rank the kernels of a capture by their total time.

    The times come from `msdump run --profile`.
    """
    if as_json and as_csv:
        raise click.UsageError("give --json or --csv, not both")
    by = tuple(dict.fromkeys(name for name in by if name != unit))
    capture = StoredCapture(folder, config)
    with going_past_damage() as losses:
        graphs = [graph for run in capture.inspect(losses) for graph in run.graphs if graph.timed]
        rows = kernel_table(capture.launches.walk(losses), by, unit)
        if as_json:
            print_json(
                {"kernels": [_flat(row, unit) for row in rows]}
                | ({"graphs": list(map(_graph_facts, graphs))} if graphs else {})
            )
        elif as_csv:
            _print_csv(rows, by, unit)
        elif rows:
            _print_rows(rows, by, unit)
        if graphs and not (as_json or as_csv):
            click.echo()
            print_table(
                ("GRAPH", "PID", "KERNELS", "EXECUTIONS", "TOTAL", "MEAN", "LONGEST"), map(_graph_cells, graphs)
            )
        for remark in _remarks(rows) if rows or not losses else ():
            say(remark)


def _graph_facts(graph: Graph) -> dict[str, Any]:
    names = ("pid", "number", "kernels", "executions", "timed", "total_ns", "durations_ns")
    return {name: getattr(graph, name) for name in names}


def _graph_cells(graph: Graph) -> list[object]:
    longest = max(graph.durations_ns.items(), key=itemgetter(1), default=None)
    times = map(format_duration, (graph.total_ns, graph.total_ns // graph.timed))
    slowest = longest and f"{format_duration(longest[1])} (execution {longest[0]})"
    return [graph.number, graph.pid, sum(graph.kernels.values()), graph.executions, *times, slowest]


def _flat(row: Row, unit: Unit) -> dict[str, Any]:
    facts = asdict(row)
    if unit == "kernel":
        del facts["calls"]
    name = facts.pop("kernel")
    return {group_key(unit): name if unit == "kernel" else name or None, **facts.pop("group"), **facts}


def _print_csv(rows: Sequence[Row], by: Sequence[Grouping], unit: Unit) -> None:
    text = io.StringIO()
    # A carriage return would stick to the last column in awk and cut.
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([group_key(unit), *map(group_key, by), *_FIGURES, *["calls"] * (unit != "kernel")])
    writer.writerows(map(_as_text, _flat(row, unit).values()) for row in rows)
    click.echo(text.getvalue(), nl=False)


def _as_text(cell: object) -> object:
    """Escapes a name that starts like a formula, because a spreadsheet would run it."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + one_line(cell)


def _print_rows(rows: Sequence[Row], by: Sequence[Grouping], unit: Unit) -> None:
    whole = sum(row.total_ns or 0 for row in rows)
    has_calls = unit != "kernel"
    header = (
        unit.upper(),
        *(name.upper() for name in by),
        *["CALLS"] * has_calls,
        "COUNT",
        "TOTAL",
        "SHARE",
        "MEAN",
        "MEDIAN",
        "P99",
    )
    print_table((*header, "BYTES", "BYTES/S", "CLOCK"), (_cells(row, whole, has_calls) for row in rows))


def _cells(row: Row, whole_ns: int, has_calls: bool) -> list[object]:
    total, *spread = (
        None if ns is None else format_duration(ns) for ns in (row.total_ns, row.mean_ns, row.median_ns, row.p99_ns)
    )
    share = f"{row.total_ns / whole_ns:.1%}" if row.total_ns else None
    sizes = (
        None if size is None else "~" * row.bytes_guessed + format_size(round(size))
        for size in (row.bytes, row.bytes_per_second)
    )
    clock = "CPU" if row.clock == "cpu" else row.clock
    return [
        readable_name(row.kernel) or None,
        *row.group.values(),
        *[row.calls] * has_calls,
        row.count,
        total,
        share,
        *spread,
        *sizes,
        clock,
    ]


def _remarks(rows: Sequence[Row]) -> Iterator[str]:
    untimed = sum(row.count - row.timed for row in rows)
    if not rows:
        yield "the capture holds no launches"
    elif not any(row.timed for row in rows):
        yield "no launch has a time, so kernels are ranked by count: capture with `msdump run --profile`"
    elif untimed:
        yield f"the times leave out {counted(untimed, 'launch')} that could not be timed"
    if any(row.clock == "cpu" for row in rows):
        yield "CPU times come from the simulated runtime, and say nothing about speed on an NPU"
    if any(row.bytes_guessed for row in rows):
        yield (
            "byte counts that start with ~ use guessed tensor sizes; give the shapes in a signature (-c) to make "
            "them exact"
        )
    if partial := sum(row.seen_in_part for row in rows):
        yield f"the tensors of {counted(partial, 'launch')} were seen only in part, so the byte counts may be too low"
    if not_run := sum(row.not_run for row in rows):
        yield f"the counts include {counted(not_run, 'call')} that only put a kernel into a graph or a model"
