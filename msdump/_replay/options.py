"""A replay's options, and their limits."""

import inspect
import math
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from msdump._config.values import MAX_SECONDS
from msdump._errors import MsdumpError
from msdump._replay.engines import check_engine
from msdump._replay.findings import Severity, check_gate
from msdump._replay.inside.elements import split_element
from msdump._replay.inside.trace import check_destination
from msdump._replay.model import Model
from msdump._replay.source_search import check_checkouts
from msdump._store.values import Value

DEFAULT_TIMEOUT = 60.0
MAX_REPEAT = 10_000

AnyPath = str | os.PathLike[str]

_Fields = ParamSpec("_Fields")
_Launch = TypeVar("_Launch")
_Result = TypeVar("_Result")


def ignore_progress(_step: str) -> None:
    pass


@dataclass(frozen=True)
class ReplayOptions:
    """These fields are the keywords of `msdump.replay`, so their names and defaults are public."""

    engine: str = "sim"
    _: KW_ONLY
    source: AnyPath | None = None
    include_dirs: Sequence[AnyPath] = ()
    defines: Sequence[str] = ()
    entry: str | None = None
    checkouts: Sequence[AnyPath] = ()
    binary: AnyPath | None = None
    model: str | Model | None = None
    reference: str | Model | None = None
    changes: Mapping[str | int, Value] | None = None
    repeat: int = 1
    rtol: float | None = None
    atol: float | None = None
    fail_on: Severity = "error"
    ignore: Collection[str] = ()
    auto_sync: bool | None = None
    why: str | None = None
    costs: bool = False
    trace: AnyPath | None = None
    against_source: AnyPath | None = None
    device: int = 0
    timeout: float = DEFAULT_TIMEOUT
    debug: bool = False
    trust: bool = False
    progress: Callable[[str], None] = ignore_progress

    def check(self) -> None:
        """Refuses what would be wrong for every launch."""
        check_engine(self.engine)
        if any(isinstance(given, str | os.PathLike | Mapping) for given in (self.include_dirs, self.defines)):
            raise MsdumpError('include_dirs and defines must be lists, such as defines=["TILE=64"]')
        check_checkouts(self.checkouts)
        check_gate(self.fail_on, self.ignore)
        if not isinstance(self.auto_sync, bool | None):
            raise MsdumpError(
                f"auto_sync is {self.auto_sync!r}: give True, False, or None to use the setting of the kernel's build"
            )
        if self.why is not None:
            split_element(self.why)
        self._check_numbers()
        self._check_kernel()
        if self.trace is not None:
            check_destination(Path(self.trace))

    def _check_numbers(self) -> None:
        if not 0 < self.timeout <= MAX_SECONDS:
            raise MsdumpError(
                f"the timeout is {self.timeout}: give a number of seconds, above 0 and at most {MAX_SECONDS}"
            )
        if not 1 <= self.repeat <= MAX_REPEAT:
            raise MsdumpError(f"cannot repeat {self.repeat} times: give a number from 1 to {MAX_REPEAT}")
        if any(tolerance is not None and not 0 <= tolerance < math.inf for tolerance in (self.rtol, self.atol)):
            raise MsdumpError("a tolerance must be a finite number, 0 or more")

    def _check_kernel(self) -> None:
        if sum(choice is not None for choice in (self.source, self.binary, self.model)) > 1:
            raise MsdumpError(
                "give only one of --source, --binary and --model. To compare with a function, use --reference"
            )
        for path in filter(None, (self.source, self.binary, self.against_source)):
            if not Path(path).is_file():
                raise MsdumpError(f"{path} is not a file: check the path")
        inward = {
            "--debug": self.debug,
            "--why": self.why,
            "--auto-sync": self.auto_sync is not None,
            "--costs": self.costs,
            "--trace": self.trace,
            "--against-source": self.against_source,
        }
        for flag, is_given in inward.items():
            if is_given and (self.model is not None or self.engine != "sim"):
                raise MsdumpError(f"{flag} needs a kernel on the sim engine")


def with_keywords_of(
    make_options: Callable[_Fields, ReplayOptions],
) -> Callable[[Callable[[_Launch, ReplayOptions], _Result]], Callable[Concatenate[_Launch, _Fields], _Result]]:
    """Lets a function of a launch and options accept each option as a keyword, which `help` and editors show."""

    def decorate(function: Callable[[_Launch, ReplayOptions], _Result]) -> Any:
        def spread(launch: _Launch, *arguments: Any, **keywords: Any) -> _Result:
            options = make_options(*arguments, **keywords)
            options.check()
            return function(launch, options)

        own = inspect.signature(function)
        parameters = [own.parameters["launch"], *inspect.signature(make_options).parameters.values()]
        vars(spread)["__signature__"] = own.replace(parameters=parameters)
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(spread, name, getattr(function, name))
        return spread

    return decorate
