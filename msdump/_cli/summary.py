"""What `msdump run` says when the program has ended."""

from __future__ import annotations

import glob
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msdump import _reasons as reasons
from msdump._format import Graph
from msdump._kernel.demangling import readable_name
from msdump._units import counted, format_duration, format_size

if TYPE_CHECKING:
    from msdump._config.settings import Settings
    from msdump._record.run_stats import RunStats, Suspect

_MAX_KERNELS_LISTED = 12
_MAX_CULPRITS_LISTED = 5
_NEVER_SELECTED = (reasons.IN_GRAPH, reasons.IN_UPDATE, reasons.IN_MODEL, reasons.UNWAITABLE, reasons.HCCL)
_NO_ROOM = (reasons.LARGER_THAN_WINDOW, reasons.WINDOW_FULL)


def summary_lines(run_stats: RunStats, settings: Settings, folder: Path) -> Iterator[str]:
    for warning in run_stats.warnings:
        yield f"warning: {reasons.sentence(warning)}"
    if run_stats.refusals:
        yield "launches that the runtime refused have no id, and are not listed"
    if not run_stats.seen:
        yield from graph_lines(run_stats.graphs, were_dumped=settings.graphs)
        yield _why_nothing(run_stats, settings)
        return
    yield (
        f"saw {counted(run_stats.seen.total(), 'launch')} in {counted(run_stats.processes, 'process')}, "
        f"dumped {run_stats.dumped.total()} ({format_size(run_stats.stored_bytes)} stored) in {folder}"
    )
    for kernel, seen in run_stats.seen.most_common(_MAX_KERNELS_LISTED):
        yield f"  {readable_name(kernel)}: {seen} seen, {run_stats.dumped[kernel]} dumped"
    if len(run_stats.seen) > _MAX_KERNELS_LISTED:
        yield f"  and {counted(len(run_stats.seen) - _MAX_KERNELS_LISTED, 'more kernel')}"
    for reason, count in run_stats.not_dumped_because.most_common():
        yield f"{count} not dumped: {reasons.sentence(reason)}"
    for reason, count in run_stats.no_outputs_because.most_common():
        yield f"{count} dumped without outputs: {reasons.sentence(reason)}"
    if run_stats.profiled:
        yield from _profile_lines(run_stats, shlex.quote(str(folder)))
    yield from graph_lines(run_stats.graphs, were_dumped=settings.graphs)
    yield from _advice(run_stats)
    yield from _next_step(run_stats, settings, shlex.quote(str(folder)))


def _profile_lines(run_stats: RunStats, folder: str) -> Iterator[str]:
    if run_stats.timed:
        clock = " in CPU time, on the simulated runtime" * run_stats.simulated
        yield f"timed {counted(run_stats.timed, 'launch')}{clock}; to rank the kernels: msdump stats {folder}"
    if untimed := run_stats.seen.total() - run_stats.timed:
        yield (
            f"{untimed} not timed: msdump cannot time a launch that is in a graph, a task update or a model. It also "
            "cannot if the runtime refuses an event, or if recording ends before the program has waited for the "
            "launch"
        )


def graph_lines(graphs: Sequence[Graph], *, were_dumped: bool) -> Iterator[str]:
    for graph in graphs[:_MAX_KERNELS_LISTED]:
        kernels = [readable_name(kernel) + f" x{count}" * (count > 1) for kernel, count in graph.kernels.items()]
        listed = ", ".join(kernels[:_MAX_KERNELS_LISTED]) + ", ..." * (len(kernels) > _MAX_KERNELS_LISTED)
        held = (
            f"{counted(sum(graph.kernels.values()), 'launch')} ({listed})" if kernels else "no launch that msdump saw"
        )
        ran = (
            "is a conditional part of another graph"
            if graph.conditional
            else f"had {counted(graph.executions, 'execution')}"
        )
        took = f" that took {format_duration(graph.total_ns // graph.timed)} on average" if graph.timed else ""
        yield f"graph {graph.number} of pid {graph.pid} holds {held}, and {ran}{took}"
    if rest := graphs[_MAX_KERNELS_LISTED:]:
        yield f"and {counted(len(rest), 'more graph')}, with {counted(sum(g.executions for g in rest), 'execution')}"
    if not were_dumped and (runs := sum(sum(graph.kernels.values()) * graph.executions for graph in graphs)):
        yield f"kernels of graphs ran {counted(runs, 'time')}; with --graphs, each of those executions can be dumped"


def _why_nothing(run_stats: RunStats, settings: Settings) -> str:
    if run_stats.refusals:
        return "the runtime accepted no launch"
    if run_stats.missed_launches:
        return "no launch was recorded; the warning above says why"
    if run_stats.runtime_seen:
        return "the program loaded the runtime, but made no launch through a call that msdump hooks"
    if run_stats.warnings:
        return "no launch was seen"
    hint = "" if settings.sim else "If this machine has no NPU, add --sim --overwrite. "
    return (
        f"no launch was seen: no process loaded an Ascend runtime. {hint}msdump cannot hook static programs or setuid "
        "programs. It also cannot hook child processes that start without LD_PRELOAD, or as a user who cannot read "
        "msdump's files"
    )


def _advice(run_stats: RunStats) -> Iterator[str]:
    filtered = run_stats.not_dumped_because[reasons.FILTERED]
    if (
        filtered
        and filtered + sum(run_stats.not_dumped_because[each] for each in _NEVER_SELECTED) == run_stats.seen.total()
    ):
        yield (
            "the filters, scopes or marks matched nothing. The kernels seen are listed above; "
            f"devices: {_listed(run_stats.devices)}; ranks: {_listed(run_stats.ranks)}"
        )
    if run_stats.limited_repeats:
        yield (
            "repeated launches of kernels that were already dumped may use only half of the default --max-bytes; to "
            "remove that limit, give --max-bytes, --kernel, --scope or --count"
        )
    if run_stats.over_budget:
        kernel = max(run_stats.over_budget, key=run_stats.over_budget.__getitem__)
        mebibytes = -(-run_stats.over_budget[kernel] // (1 << 20))
        yield f"to make room for a launch that did not fit, rerun with: {_only(kernel)} --max-bytes {mebibytes}MiB"
    if run_stats.guessed_sizes:
        launches = counted(run_stats.guessed_sizes, "launch")
        yield f"the tensor sizes of {launches} are guesses; give the shapes in a signature (-c) to make them exact"
        if run_stats.guessed_operator_sizes and not run_stats.size_records_seen:
            yield "aclnn operators state their sizes only while ASCEND_DUMP_SCENE=aic_err_brief_dump is set"
    if run_stats.cut_sizes:
        yield (
            f"in {counted(run_stats.cut_sizes, 'launch')}, tensors in a memory pool had no known size, so only their "
            "first dump.max_guess bytes were saved"
        )
    if run_stats.shortened_guesses:
        yield "to leave room in --max-bytes for later launches, even fewer bytes of such tensors were saved"
    if run_stats.unfollowed:
        yield (
            f"in {counted(run_stats.unfollowed, 'launch')}, an argument holds device addresses that were not "
            "followed, so the memory that they point to was not saved"
        )


def _next_step(run_stats: RunStats, settings: Settings, folder: str) -> Iterator[str]:
    culprits = run_stats.culprits()
    yield from (each.sentence() for each in culprits[:_MAX_CULPRITS_LISTED])
    if len(culprits) > _MAX_CULPRITS_LISTED:
        yield f"and at least {counted(len(culprits) - _MAX_CULPRITS_LISTED, 'more launch')} went wrong"
    record = culprits[0].record if culprits else None
    if culprits and not (record and record.dump):
        flags = _flags_that_save(culprits[0], run_stats, settings)
        yield f"its inputs were not saved; to replay it, rerun with {flags}"
        yield f"next: msdump show {folder} {culprits[0].culprit.launch_id}"
    elif chosen := culprits[0].culprit.launch_id if culprits else run_stats.first_dumped:
        yield f"next: msdump show {folder} {chosen}, or msdump replay {folder} {chosen}"
    elif run_stats.not_dumped_because[reasons.FINGERPRINTS_ONLY]:
        yield f"the fingerprints are saved. next: msdump diff {folder} ANOTHER_RUN"
    else:
        yield f"next: msdump ls {folder}"


def _flags_that_save(suspect: Suspect, run_stats: RunStats, settings: Settings) -> str:
    kernel = _only(suspect.culprit.kernel)
    if suspect.is_in_graph:
        return f"--mode flight --graphs {kernel}"
    if settings.mode != "flight":
        return f"--mode flight {kernel}"
    if suspect.record is None:
        # One that found the window full has no record of its own either.
        room = " and a larger --flight-bytes" * bool(run_stats.not_dumped_because[reasons.WINDOW_FULL])
        return f"{kernel} as the only filter{room}"
    if suspect.record.reason in _NO_ROOM:
        return f"{kernel} and a larger --flight-bytes"
    return "no filter" if suspect.record.reason == reasons.NOT_REACHED else f"--mode dump {kernel}"


def _only(kernel: str) -> str:
    return f"--kernel {shlex.quote(glob.escape(readable_name(kernel)))}"


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(numbers))) or "none"
