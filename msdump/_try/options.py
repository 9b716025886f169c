"""The options of `msdump try` and of `msdump.testing.assert_cases`."""

import glob
from collections.abc import Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._replay.findings import Severity
from msdump._replay.options import DEFAULT_TIMEOUT, AnyPath, ReplayOptions, ignore_progress

DEFAULT_SHAPES = 100
MAX_SHAPES = 1_000_000
MAX_SEED = (1 << 32) - 1


@dataclass(frozen=True)
class TryOptions:
    """These fields are the keywords of `assert_cases`, so their names and defaults are public."""

    source: AnyPath
    _: KW_ONLY
    output: AnyPath | None = None
    shapes: int = DEFAULT_SHAPES
    seed: int = 0
    operator: str | None = None
    host_sources: Sequence[AnyPath] = ()
    # The rest mean what they mean in a replay.
    include_dirs: Sequence[AnyPath] = ()
    defines: Sequence[str] = ()
    entry: str | None = None
    checkouts: Sequence[AnyPath] = ()
    rtol: float | None = None
    atol: float | None = None
    fail_on: Severity = "error"
    ignore: Collection[str] = ()
    auto_sync: bool | None = None
    timeout: float = DEFAULT_TIMEOUT
    progress: Callable[[str], None] = ignore_progress

    def check(self) -> None:
        shared = vars(self).keys() & vars(ReplayOptions()).keys()
        ReplayOptions(**{name: getattr(self, name) for name in shared}).check()
        for name, least, most in (("shapes", 1, MAX_SHAPES), ("seed", 0, MAX_SEED)):
            if not (isinstance(number := getattr(self, name), int) and least <= number <= most):
                raise MsdumpError(f"{name} is {number!r}: give a whole number from {least} to {most}")
        if not isinstance(self.host_sources, list | tuple):
            raise MsdumpError('host_sources must be a list, as in host_sources=["op_host/*.cpp"]')

    def host_files(self) -> list[Path]:
        files = []
        for pattern in map(str, self.host_sources):
            found = [pattern] if Path(pattern).is_file() else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
            if not found:
                raise MsdumpError(f"no host source is named {pattern}: check the path")
            files += [Path(each).resolve() for each in found]
        return list(dict.fromkeys(files))
