"""Runs the launch of one case, and judges it with replay's checks."""

from pathlib import Path
from typing import Any

import numpy as np

from msdump._replay.bounds import Bounds
from msdump._replay.device import DeviceExecutor
from msdump._replay.execution import Execution
from msdump._replay.judge import Judge, Judgement
from msdump._replay.plan import region_file
from msdump._store.arrays import Array
from msdump._try.call import Tensor
from msdump._try.warm_worker import WarmWorker


class WarmExecutor(DeviceExecutor):
    def __init__(self, worker: WarmWorker, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._worker = worker

    def _run_worker(self, folder: Path, debug: bool) -> int:
        return self._worker.run(folder, shows_output=self._first is None)


class CaseJudge(Judge):
    """Replay makes an error a warning when its verdict is `unchecked`, because a capture may hold guesses.

    A case holds none. So this judge keeps its doubt apart, and the errors stay errors.
    """

    doubt: str | None = None

    def _decide(self, run: Execution, bounds: Bounds) -> Judgement:
        verdict, reason = super()._decide(run, bounds)
        if verdict != "unchecked":
            return verdict, reason
        if run.failure is not None:
            return "failed", reason
        if any(mismatch.beyond_tolerance for mismatch in self.mismatches):
            return "different", None
        # Empty outputs leave nothing to compare, and that is what the case expects.
        self.doubt = reason if self._outputs else None
        return "identical", None


def expected_of(tensor: Tensor, address: int, run: Execution | None) -> Array | None:
    """An element that is not compared is expected to be what the kernel made it."""
    if tensor.expected is None or tensor.ignored is None or run is None:
        return tensor.expected
    actual = np.fromfile(region_file(run.folder, address), tensor.before.dtype).reshape(tensor.before.shape)
    return np.where(tensor.ignored, actual, tensor.expected)
