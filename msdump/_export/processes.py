"""Groups the chosen launches by process."""

import itertools
from collections.abc import Iterator, Sequence

from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses

ALL_DAMAGED = "every launch to export is damaged: copy the capture again, or make a new capture"


def by_process(
    capture: StoredCapture, launches: Sequence[StoredLaunch], losses: Losses | None
) -> Iterator[tuple[StoredLaunch, Iterator[StoredLaunch]]]:
    """Yields each process's first chosen launch, and all its chosen launches in order.

    A whole capture is never held in memory.
    """
    ordered: Iterator[StoredLaunch]
    if launches is capture.launches:
        ordered = itertools.chain.from_iterable(process.launches(0, losses) for process in capture.processes.values())
    else:
        ordered = iter(sorted(launches, key=lambda launch: (launch.process_number, launch.record.number)))
    for _, group in itertools.groupby(ordered, lambda launch: launch.process_number):
        first = next(group)
        yield first, itertools.chain([first], group)  # noqa: B031
