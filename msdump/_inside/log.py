"""Every instruction and ordering of one run, as sim/checks/instruction_log.cpp wrote them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msdump._replay.execution import Execution
from msdump._replay.observations import Site
from msdump._replay.places import NOWHERE
from msdump._store.arrays import Array

_FILE = "instructions"
_RECORD = np.dtype(
    [
        *((name, "u4") for name in ("block", "site")),
        *((name, "u1") for name in ("kind", "pipe", "is_automatic", "from", "to", "type")),
        ("operation", "u2"),
        *((name, "u8") for name in ("work", "bytes", "token", "digest")),
        ("first_value", "f8"),
    ]
)
SET, WAIT, BARRIER, SIGNAL, PASS, STEP, END_OF_BLOCK, _CUT = range(8)

NO_LOG = "this object does not show its instructions: give its source with --source"
_UNKNOWN = Site("an instruction", NOWHERE)


@dataclass(frozen=True)
class Log:
    records: Array
    sites: list[Site]
    # The launch went on after the last record.
    is_cut: bool
    failure: str | None

    @cached_property
    def steps(self) -> Array:
        """The instructions, without what only orders them."""
        steps: Array = self.records[self.records["kind"] == STEP]
        return steps

    def site(self, number: int) -> Site:
        """A run that crashes or is stopped leaves no list of sites."""
        return self.sites[number] if number < len(self.sites) else _UNKNOWN


def read_log(run: Execution) -> Log:
    path = run.folder / _FILE
    records = np.fromfile(path, _RECORD) if path.exists() else np.empty(0, _RECORD)
    is_cut = bool(records.size) and bool(records["kind"][-1] == _CUT)
    sites = run.observations.sites() if run.observations else []
    return Log(records[:-1] if is_cut else records, sites, is_cut, run.failure)
