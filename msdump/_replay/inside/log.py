"""Every instruction and ordering of one run, as sim/checks/instruction_log.cpp wrote them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msdump._replay.execution import Execution
from msdump._replay.observations import Site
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

NO_LOG = "this kernel binary does not report its instructions: give its source with --source"
LOST_LOG = "the kernel ended before it could write the log of its instructions"


@dataclass(frozen=True)
class Log:
    records: Array
    sites: list[Site]
    # The launch went on after the last record.
    is_cut: bool
    failure: str | None
    # The records of a block with this number or a higher one are a cube core's.
    first_cube_core: int | None = None

    def is_cube(self, block: int) -> bool:
        return self.first_cube_core is not None and block >= self.first_cube_core

    @cached_property
    def steps(self) -> Array:
        """Returns the instructions, without the records that only synchronise them."""
        steps: Array = self.records[self.records["kind"] == STEP]
        return steps

    @property
    def is_lost(self) -> bool:
        return not self.sites


def read_log(run: Execution) -> Log:
    sites = run.observations.sites() if run.observations else []
    # The sites are saved after the last record, so without them the log lacks its end.
    records = np.fromfile(run.folder / _FILE, _RECORD) if sites else np.empty(0, _RECORD)
    is_cut = bool(records.size) and bool(records["kind"][-1] == _CUT)
    first_cube_core = run.observations.first_cube_core if run.observations else None
    return Log(records[:-1] if is_cut else records, sites, is_cut, run.failure, first_cube_core)
