"""What `msdump run` says when the program has ended."""

import glob
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msdump import _reasons as reasons
from msdump._config.settings import Settings
from msdump._format import Graph
from msdump._record.tally import Suspect, Tally
from msdump._units import counted, format_size

_MAX_KERNELS_LISTED = 12
_MAX_CULPRITS_LISTED = 5
_NEVER_SELECTED = (reasons.IN_GRAPH, reasons.IN_UPDATE, reasons.IN_MODEL, reasons.UNWAITABLE, reasons.HCCL)
_NO_ROOM = (reasons.LARGER_THAN_WINDOW, reasons.WINDOW_FULL)


def summary_lines(tally: Tally, settings: Settings, folder: Path) -> Iterator[str]:
    for warning in tally.warnings:
        yield f"warning: {warning}"
    if tally.refusals:
        yield "a launch that the runtime refused gets no number"
    if not tally.seen:
        yield from graph_lines(tally.graphs)
        yield _why_nothing(tally, settings)
        return
    yield (
        f"saw {counted(tally.seen.total(), 'launch')} in {counted(tally.processes, 'process')}, "
        f"dumped {tally.dumped.total()} ({format_size(tally.stored_bytes)} stored) in {folder}"
    )
    for kernel, seen in tally.seen.most_common(_MAX_KERNELS_LISTED):
        yield f"  {kernel}: {seen} seen, {tally.dumped[kernel]} dumped"
    if len(tally.seen) > _MAX_KERNELS_LISTED:
        yield f"  and {counted(len(tally.seen) - _MAX_KERNELS_LISTED, 'more kernel')}"
    for reason, count in tally.not_dumped_because.most_common():
        yield f"{count} not dumped: {reasons.sentence(reason)}"
    for reason, count in tally.no_outputs_because.most_common():
        yield f"{count} dumped without outputs: {reasons.sentence(reason)}"
    if tally.profiled:
        yield from _profile_lines(tally, shlex.quote(str(folder)))
    yield from graph_lines(tally.graphs)
    yield from _advice(tally)
    yield from _next_step(tally, settings, shlex.quote(str(folder)))


def _profile_lines(tally: Tally, folder: str) -> Iterator[str]:
    if tally.timed:
        clock = " in CPU time, on the simulated runtime" * tally.simulated
        yield f"timed {counted(tally.timed, 'launch')}{clock}; to rank the kernels: msdump stats {folder}"
    if untimed := tally.seen.total() - tally.timed:
        yield (
            f"{untimed} not timed: a launch gets no time in a graph, a task update or a model, "
            "if the runtime refuses an event, or if recording ends before the program has waited for it"
        )


def graph_lines(graphs: Sequence[Graph]) -> Iterator[str]:
    for graph in graphs[:_MAX_KERNELS_LISTED]:
        kernels = [kernel + f" x{count}" * (count > 1) for kernel, count in graph.kernels.items()]
        listed = ", ".join(kernels[:_MAX_KERNELS_LISTED]) + ", ..." * (len(kernels) > _MAX_KERNELS_LISTED)
        held = (
            f"{counted(sum(graph.kernels.values()), 'launch')} ({listed})" if kernels else "no launch that msdump saw"
        )
        ran = (
            "is a conditional part of another" if graph.conditional else f"had {counted(graph.executions, 'execution')}"
        )
        yield f"graph {graph.number} of pid {graph.pid} holds {held}, and {ran}"
    if rest := graphs[_MAX_KERNELS_LISTED:]:
        yield f"and {counted(len(rest), 'more graph')}, with {counted(sum(g.executions for g in rest), 'execution')}"
    if any(graph.kernels for graph in graphs):
        yield "to dump the kernels of a graph, run the program without graph mode"


def _why_nothing(tally: Tally, settings: Settings) -> str:
    if tally.refusals:
        return "the runtime accepted no launch"
    if tally.missed_launches:
        return "no launch was recorded; the warning above says why"
    if tally.runtime_seen:
        return "the program loaded the runtime, but made no launch through a call that msdump hooks"
    if tally.warnings:
        return "no launch was seen"
    hint = "" if settings.sim else "With no NPU, add --sim --overwrite. "
    return (
        f"no launch was seen: no process loaded an Ascend runtime. {hint}"
        "Static and setuid programs, and children started without LD_PRELOAD or as a user who cannot "
        "read msdump's files, cannot be followed"
    )


def _advice(tally: Tally) -> Iterator[str]:
    filtered = tally.not_dumped_because[reasons.FILTERED]
    if filtered and filtered + sum(tally.not_dumped_because[each] for each in _NEVER_SELECTED) == tally.seen.total():
        yield (
            "the filters or marks matched nothing. The kernels seen are listed above; "
            f"devices: {_listed(tally.devices)}; ranks: {_listed(tally.ranks)}"
        )
    if tally.over_budget:
        kernel = max(tally.over_budget, key=tally.over_budget.__getitem__)
        mebibytes = -(-tally.over_budget[kernel] // (1 << 20))
        yield f"to make room for a launch that did not fit, rerun with: {_only(kernel)} --max-bytes {mebibytes}MiB"
    if tally.guessed_sizes:
        yield f"tensor sizes of {counted(tally.guessed_sizes, 'launch')} are guesses; a signature (-c) makes them exact"
        if not tally.size_records_seen:
            yield "aclnn operators state their sizes only while ASCEND_DUMP_SCENE=aic_err_brief_dump is set"
    if tally.cut_sizes:
        yield f"in {counted(tally.cut_sizes, 'launch')}, tensors in a memory pool were cut at dump.max_guess"
    if tally.shortened_guesses:
        yield "once a quarter of --max-bytes was used, such tensors were cut shorter"
    if tally.unfollowed:
        yield f"in {counted(tally.unfollowed, 'launch')}, an argument holds device addresses that were not followed"


def _next_step(tally: Tally, settings: Settings, folder: str) -> Iterator[str]:
    culprits = tally.culprits()
    yield from (reasons.culprit_sentence(each.culprit) for each in culprits[:_MAX_CULPRITS_LISTED])
    if len(culprits) > _MAX_CULPRITS_LISTED:
        yield f"and at least {counted(len(culprits) - _MAX_CULPRITS_LISTED, 'more launch')} went wrong"
    record = culprits[0].record if culprits else None
    if culprits and not (record and record.dump):
        yield f"its inputs were not saved; to replay it, rerun with {_flags_that_save(culprits[0], tally, settings)}"
        yield f"next: msdump show {folder} {culprits[0].culprit.launch_id}"
    elif chosen := culprits[0].culprit.launch_id if culprits else tally.first_dumped:
        yield f"next: msdump show {folder} {chosen}, or msdump replay {folder} {chosen}"
    elif tally.not_dumped_because[reasons.FINGERPRINTS_ONLY]:
        yield f"the fingerprints are saved. next: msdump diff {folder} ANOTHER_RUN"
    else:
        yield f"next: msdump ls {folder}"


def _flags_that_save(suspect: Suspect, tally: Tally, settings: Settings) -> str:
    kernel = _only(suspect.culprit.kernel)
    if settings.mode != "flight":
        return f"--mode flight {kernel}"
    if suspect.record is None:
        # One that found the window full has no record of its own either.
        room = " and a larger --flight-bytes" * bool(tally.not_dumped_because[reasons.WINDOW_FULL])
        return f"{kernel} as the only filter{room}"
    if suspect.record.reason in _NO_ROOM:
        return f"{kernel} and a larger --flight-bytes"
    return "no filter" if suspect.record.reason == reasons.NOT_REACHED else f"--mode dump {kernel}"


def _only(kernel: str) -> str:
    return f"--kernel {shlex.quote(glob.escape(kernel))}"


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(numbers))) or "none"
