"""A launch that has been read from the journal but is not yet in the capture."""

from dataclasses import dataclass

from msdump._format import LaunchRecord
from msdump._journal.conversation import Extent
from msdump._mirror.graphs import SeenGraph
from msdump._mirror.launches import SeenLaunch
from msdump._record.description import Description


@dataclass
class Shadow:
    """Where a graph copies one kernel's tensors. hooks/recorder/graphs.h has the layout."""

    inputs: list[Extent]
    outputs: list[Extent]
    # The address and the bytes of tiling that lay in device memory when the kernel was recorded.
    tiling: tuple[int, bytes] | None = None
    address: int = 0


@dataclass(slots=True)
class OpenLaunch:
    """A launch whose record has not been written yet."""

    seen: SeenLaunch
    record: LaunchRecord
    # True while the dumper is filling in the record.
    busy: bool = False
    # True while its copies may still make it a dump.
    held: bool = False
    accepted: bool = False
    # True until its operator record has come, or none can.
    awaits_types: bool = False
    description: Description | None = None
    # These two are of a selected launch that is recorded into a graph.
    graph: SeenGraph | None = None
    shadow: Shadow | None = None
