"""What a replay found."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msdump._errors import MsdumpError
from msdump._replay.execution import Execution
from msdump._store.arrays import Array
from msdump._store.launch import Argument, Launch

Verdict = Literal["identical", "close", "different", "failed", "unchecked"]
Bias = Literal["high", "low", "toward-zero", "away-from-zero"]


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Mismatch:
    """How one argument differs from the capture. Elements are bytes when the type is unknown."""

    arg: int
    name: str | None
    total: int
    count: int
    beyond_tolerance: int
    # The first element beyond tolerance or, if there is none, the first that differs.
    first_index: tuple[int, ...]
    expected: float | complex
    actual: float | complex
    # Infinite where only one side is NaN.
    max_error: float
    # For a tensor behind the argument: its index in `members`, at each level.
    member: tuple[int, ...] = ()
    dtype: str | None = None
    # The largest error in units in the last place. None unless the type is a float and every error is finite.
    max_ulps: int | None = None
    # The way that nearly all errors go, if there are enough to tell, and how many go that way.
    bias: Bias | None = None
    biased: int = 0


class ReplayResult:
    def __init__(
        self,
        launch: Launch,
        verdict: Verdict,
        reason: str | None,
        mismatches: list[Mismatch],
        findings: list[Finding],
        execution: Execution,
        folder: "tempfile.TemporaryDirectory[str]",
    ) -> None:
        self.launch = launch
        self.verdict = verdict
        # Why the verdict is `failed` or `unchecked`.
        self.reason = reason
        self.mismatches = mismatches
        self.findings = findings
        # Known only after several runs.
        self.deterministic: bool | None = None
        # Between two stream events; on the sim engine this is CPU time.
        self.device_ms = execution.device_ms
        self._execution = execution
        # The tensors stay on disk for as long as this object lives.
        self._folder = folder

    def __repr__(self) -> str:
        return f"<ReplayResult {self.launch.id}: {self.verdict}>"

    def after(self, arg: int | str | Argument) -> Array | None:
        """A tensor after the replay, by index, name or Argument. None for other arguments, or if the kernel failed."""
        argument = self._argument(arg)
        return argument._array(self._execution.pieces(argument))

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes each tensor after the replay to `arg<INDEX>.npy`, without holding it in memory, and returns those
        files. The result goes beside them, for `msdump report --replay`.
        """
        # That module builds on this one.
        from msdump._replay.saved import save_replay

        return save_replay(self, Path(folder))

    def _argument(self, arg: int | str | Argument) -> Argument:
        if isinstance(arg, Argument):
            return arg
        if not isinstance(arg, str):
            if not -len(self.launch.args) <= arg < len(self.launch.args):
                raise MsdumpError(f"there is no argument {arg}: the launch has {len(self.launch.args)}")
            return self.launch.args[arg]
        named = {argument.name: argument for argument in self.launch.args if argument.name}
        if arg not in named:
            raise MsdumpError(f"no argument is named {arg!r}; the names are: {', '.join(named) or 'none'}")
        return named[arg]
