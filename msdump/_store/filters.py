"""Which launches of a capture the user asks for, in `msdump ls` and in Python."""

from collections.abc import Collection
from dataclasses import dataclass

from msdump._kernel.names import matches, matches_operator
from msdump._store.launch import StoredLaunch


@dataclass(frozen=True)
class LaunchFilter:
    """A launch must match every field that is not empty, and any one value of such a field."""

    kernels: Collection[str] = ()
    operators: Collection[str] = ()
    # Each is a first and a last key.
    tiling_keys: Collection[tuple[int, int]] = ()
    devices: Collection[int] = ()
    ranks: Collection[int] = ()
    streams: Collection[int] = ()
    processes: Collection[int] = ()
    # "dumped", "traced" or "failed"
    states: Collection[str] = ()
    # The ids of the launches that their runs call failed. Only a selected launch has an error in its own record.
    culprits: Collection[str] = ()

    def passes(self, launch: StoredLaunch) -> bool:
        key = launch.tiling_key
        return (
            (not self.processes or launch.process_number in self.processes)
            and (not self.devices or launch.device in self.devices)
            and (not self.ranks or (launch.rank or 0) in self.ranks)
            and (not self.streams or launch.stream in self.streams)
            and (not self.tiling_keys or (key is not None and any(a <= key <= b for a, b in self.tiling_keys)))
            and (not self.states or self._has_state(launch))
            and (not self.kernels or matches(launch.kernel, self.kernels, launch.operator))
            and (not self.operators or matches_operator(self.operators, launch.api_name, launch.operator))
        )

    def _has_state(self, launch: StoredLaunch) -> bool:
        if "failed" in self.states and (launch.error is not None or launch.id in self.culprits):
            return True
        return ("dumped" if launch.dumped else "traced") in self.states
