"""What a replay found."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from msdump._errors import MsdumpError
from msdump._replay.execution import Execution
from msdump._store.arrays import Array, stored_dtype
from msdump._store.launch import Argument, Launch

Verdict = Literal["identical", "close", "different", "failed", "unchecked"]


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
        """Writes each tensor after the replay to `arg<INDEX>.npy`, without holding it in memory."""
        paths = []
        try:
            Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
            for argument in self.launch._tensors:
                if (mapped := self._execution.mapped(argument)) is not None:
                    paths.append(Path(folder, f"arg{'-'.join(map(str, argument._path))}.npy"))
                    np.save(paths[-1], mapped.view(stored_dtype(argument.dtype)))
        except OSError as error:
            raise MsdumpError(f"cannot save to {folder}: {error.strerror}") from error
        return paths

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
