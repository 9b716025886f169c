"""Chosen launches, a process at a time."""

import itertools
from collections.abc import Iterator, Sequence

from msdump._store.capture import Capture
from msdump._store.launch import Launch
from msdump._store.losses import Losses

ALL_DAMAGED = "every launch to export is damaged: copy the capture again, or capture anew"


def by_process(
    capture: Capture, launches: Sequence[Launch], losses: Losses | None
) -> Iterator[tuple[Launch, Iterator[Launch]]]:
    """Each process's first chosen launch, and all of them in order. A whole capture is never held in memory."""
    ordered: Iterator[Launch]
    if launches is capture.launches:
        ordered = itertools.chain.from_iterable(process.launches(0, losses) for process in capture._processes.values())
    else:
        ordered = iter(sorted(launches, key=lambda launch: (launch._process_number, launch._record.number)))
    for _, group in itertools.groupby(ordered, lambda launch: launch._process_number):
        first = next(group)
        yield first, itertools.chain([first], group)  # noqa: B031
