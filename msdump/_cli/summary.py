"""What `msdump run` says when the program has ended."""

import glob
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from msdump._acl.codes import describe_code
from msdump._record import reasons
from msdump._record.protocol import Decision
from msdump._record.tally import Tally
from msdump._units import counted, format_size

_MAX_KERNELS_LISTED = 12


def summary_lines(tally: Tally, folder: Path) -> Iterator[str]:
    for warning in tally.warnings:
        yield f"warning: {warning}"
    if tally.refused:
        yield f"the runtime refused {counted(tally.refused, 'launch')}; a refused launch gets no number"
    if not tally.seen:
        yield _why_nothing(tally)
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
        yield f"{count} not dumped: {reason}"
    for reason, count in tally.no_outputs_because.most_common():
        yield f"{count} dumped without outputs: {reason}"
    yield from _advice(tally, shlex.quote(str(folder)))


def _why_nothing(tally: Tally) -> str:
    if tally.runtime_seen:
        return "the program loaded the runtime, but made no launch through a call that msdump hooks"
    if tally.warnings:
        return "no launch was seen"
    return (
        "no launch was seen: no process loaded an Ascend runtime. With no NPU, add --sim --overwrite. "
        "Static and setuid programs, and children started without LD_PRELOAD, cannot be followed"
    )


def _advice(tally: Tally, folder: str) -> Iterator[str]:
    if tally.not_dumped_because[reasons.OF_DECISION[Decision.FILTERED]] == tally.seen.total():
        yield (
            "the filters matched nothing. The kernels seen are listed above; "
            f"devices: {_listed(tally.devices)}; ranks: {_listed(tally.ranks)}"
        )
    if tally.over_budget:
        kernel = max(tally.over_budget, key=tally.over_budget.__getitem__)
        mebibytes = -(-tally.over_budget[kernel] // (1 << 20))
        pattern = shlex.quote(glob.escape(kernel))
        yield f"to make room for a launch that did not fit, rerun with: --kernel {pattern} --max-bytes {mebibytes}MiB"
    if tally.guessed_sizes:
        yield f"tensor sizes of {counted(tally.guessed_sizes, 'launch')} are guesses; a signature (-c) makes them exact"
    if tally.first_failed:
        launch_id, launch = tally.first_failed
        yield f"launch {launch_id} ({launch.kernel}) failed with {describe_code(launch.error or 0)}"
    if chosen := tally.first_failed[0] if tally.first_failed else tally.first_dumped:
        yield f"next: msdump show {folder} {chosen}, or msdump replay {folder} {chosen}"
    else:
        yield f"next: msdump ls {folder}"


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, sorted(numbers))) or "none"
