import heapq
import itertools
import json
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import click

from msdump import _format as fmt
from msdump._acl.codes import describe_code
from msdump._cli.damage import going_past_damage
from msdump._cli.options import capture_argument, integer_range, json_option, signatures_option
from msdump._cli.summary import graph_lines
from msdump._cli.terminal import print_table_in_batches, say
from msdump._config.values import MAX_NUMBER, key_ranges, whole_number
from msdump._reasons import culprit_sentence, sentence
from msdump._stats.table import clock_of
from msdump._store.capture import StoredCapture
from msdump._store.filters import LaunchFilter
from msdump._store.gaps import has_run
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._store.order import Place
from msdump._store.upgrade import culprits_of
from msdump._units import counted, format_duration

_FIELDS = (
    *("id", "kernel", "api", "block_dim", "tiling_key", "dumped", "reason", "error", "synchronized"),
    *("host", "pid", "rank", "thread", "device", "stream", "time_ns", "graph", "execution", "duration_ns"),
    *("operator", "api_name", "call_id", "kernel_name"),
)
_values_of = attrgetter(*_FIELDS)
_STATES = ("dumped", "traced", "failed")
_SORT_KEYS: dict[str, Callable[[StoredLaunch], Any]] = {
    "time": lambda launch: None if launch.duration_ns is None else -launch.duration_ns,
    "launch": lambda launch: launch.process_number << 64 | launch.head.number,
    "kernel": attrgetter("kernel_name"),
    "operator": attrgetter("operator"),
    "api-name": attrgetter("api_name"),
    "blocks": attrgetter("block_dim"),
    "tiling-key": attrgetter("tiling_key"),
    "device": attrgetter("device"),
    "rank": attrgetter("rank"),
    "stream": lambda launch: (launch.process_number, launch.stream),
}
_BATCH = 2000


def _numbers_option(flag: str, name: str, text: str) -> Callable[[Any], Any]:
    def parse(words: str) -> list[int]:
        return [whole_number(word.strip(), (1 << 64) - 1) for word in words.split(",")]

    return click.option(flag, name, multiple=True, type=parse, metavar="N", callback=_flattened, help=text)


def _flattened(_ctx: click.Context, _param: click.Parameter, lists: Iterable[list[Any]] | None) -> list[Any]:
    return list(itertools.chain.from_iterable(lists or ()))


@click.command()
@capture_argument
@click.option(
    "--kernel",
    "kernels",
    multiple=True,
    metavar="GLOB",
    help="List only the kernels whose entry name or operator name matches.",
)
@click.option(
    "--operator", "operators", multiple=True, metavar="GLOB", help="List only these aclnn calls or operator types."
)
@click.option(
    "--tiling-key",
    "tiling_keys",
    multiple=True,
    type=key_ranges,
    callback=_flattened,
    metavar="KEYS",
    help="List only these tiling keys and ranges, such as 1-3,7.",
)
@_numbers_option("--device", "devices", "List only these devices, such as 0,1.")
@_numbers_option("--rank", "ranks", "List only these ranks. A process that has no rank counts as rank 0.")
@_numbers_option("--stream", "streams", "List only these streams. `msdump show` prints a launch's stream.")
@_numbers_option("--process", "processes", "List only these processes: the PROCESS of PROCESS:NUMBER.")
@click.option(
    "--state", "states", multiple=True, type=click.Choice(_STATES), help="List only the launches in this state."
)
@click.option(
    "--sort",
    type=click.Choice(list(_SORT_KEYS)),
    help="Sort by this property. time means the kernel's duration, longest first.",
)
@click.option("-r", "--reverse", is_flag=True, help="Reverse the order.")
@click.option("-n", "--limit", type=integer_range(1, MAX_NUMBER), metavar="N", help="List only the first N launches.")
@signatures_option
@json_option
def ls(
    folder: Path,
    sort: str | None,
    reverse: bool,
    limit: int | None,
    config: Path | None,
    as_json: bool,
    **filters: Any,
) -> None:
    """List the launches in a capture.

    A launch is listed only if it matches every filter. Repeat a filter to allow more values.
    """
    capture = StoredCapture(folder, config)
    with going_past_damage() as losses:
        _say_how_they_ended(capture.inspect(losses))
        is_timed = any(process.timings.exist for process in capture.processes.values())
        if sort == "time" and not is_timed:
            raise click.UsageError(f"{folder} has no kernel times to sort by: capture it with `msdump run --profile`")
        wanted = LaunchFilter(**filters, culprits=set(capture.culprits()))
        batches = _listed(capture, wanted, sort, reverse, limit, losses)
        if as_json:
            _print_json(batches)
        elif not capture.launches:
            say(f"{folder} holds no launches")
        elif first := next(batches, None):
            has_calls = any(launch.call_id for launch in first)
            names = ("KERNEL", *("OPERATOR", "API", "CALL") * has_calls)
            header = ("LAUNCH", *names, "BLOCKS", "DEVICE", "RANK", *["TIME"] * is_timed, "STATE")
            rows = (
                [_row(launch, is_timed, has_calls) for launch in batch] for batch in itertools.chain([first], batches)
            )
            print_table_in_batches(header, rows)
        elif readable := len(capture.launches) - losses.count:
            say(f"the filters match none of the {counted(readable, 'launch')} in {folder}")


def launch_facts(launch: StoredLaunch) -> dict[str, Any]:
    clock = None if launch.duration_ns is None else clock_of(launch)
    not_run = not has_run(launch.head)
    return dict(zip(_FIELDS, _values_of(launch), strict=True), clock=clock, not_run=not_run)


def state_of(launch: StoredLaunch) -> str:
    if launch.dumped and launch.error is not None:
        return f"inputs only: the kernel failed with {describe_code(launch.error)}"
    if launch.dumped:
        return f"inputs only: {launch.reason}" if launch.reason else "dumped"
    return f"traced: {launch.reason}"


def time_of(launch: StoredLaunch) -> str | None:
    if (duration_ns := launch.duration_ns) is None:
        return None
    return format_duration(duration_ns) + " (CPU)" * (clock_of(launch) == "cpu")


def _listed(
    capture: StoredCapture, wanted: LaunchFilter, sort: str | None, reverse: bool, limit: int | None, losses: Losses
) -> Iterator[list[StoredLaunch]]:
    """Yields one batch for each part of the capture that is read, so that a rare match is printed at once."""
    launches = capture.launches.walk(losses, reverse=reverse and not sort)
    if sort:
        launches = capture.launches.at(
            _sorted(filter(wanted.passes, launches), _SORT_KEYS[sort], reverse, limit), losses
        )
    left = limit or len(capture.launches)
    while left:
        read, batch = 0, []
        for launch in itertools.islice(launches, _BATCH):
            read += 1
            if wanted.passes(launch):
                batch.append(launch)
                if len(batch) == left:
                    break
        left = left - len(batch) if read else 0
        if batch:
            yield batch


def _sorted(
    launches: Iterable[StoredLaunch], key: Callable[[StoredLaunch], Any], reverse: bool, limit: int | None
) -> Iterator[Place]:
    """Equal values stay in launch order, and launches without the value come last, in both directions.

    Only the positions are kept in memory, because a million launches would take gigabytes.
    """
    processes, numbers = array("q"), array("q")
    values: list[Any] = []
    # Equal values share one object.
    shared = lru_cache(_BATCH)(lambda value: value)
    for launch in launches:
        processes.append(launch.process_number)
        numbers.append(launch.head.number)
        values.append(shared(key(launch)))
    known = (position for position, value in enumerate(values) if value is not None)
    if limit:
        order = (heapq.nlargest if reverse else heapq.nsmallest)(limit, known, key=values.__getitem__)
    else:
        order = sorted(known, key=values.__getitem__, reverse=reverse)
    unknown = (position for position, value in enumerate(values) if value is None)
    return ((processes[position], numbers[position]) for position in itertools.chain(order, unknown))


def _row(launch: StoredLaunch, is_timed: bool, has_calls: bool) -> tuple[object, ...]:
    call = [launch.operator, launch.api_name, launch.call_id] if has_calls else []
    time = [time_of(launch)] if is_timed else []
    return (launch.id, launch.kernel_name, *call, launch.block_dim, launch.device, launch.rank, *time, state_of(launch))


def _print_json(batches: Iterable[list[StoredLaunch]]) -> None:
    click.echo('{"launches": [', nl=False)
    for position, batch in enumerate(batches):
        lines = ",".join(f"\n  {json.dumps(launch_facts(launch))}" for launch in batch)
        click.echo("," * bool(position) + lines, nl=False)
    click.echo("\n]}")


def _say_how_they_ended(runs: list[fmt.RunRecord]) -> None:
    for run in runs:
        for warning in run.warnings:
            say(f"warning: {sentence(warning)}")
        for line in (*graph_lines(run.graphs, were_dumped=run.dumps_graphs), *map(culprit_sentence, culprits_of(run))):
            say(line)
        if not run.has_ended:
            say(f"warning: the run on {run.host} is still going or was interrupted, so launches may be missing")
