"""The limits on a replay's options."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msdump._config.values import MAX_SECONDS
from msdump._errors import MsdumpError
from msdump._replay.findings import check_gate
from msdump._replay.inside.elements import split_element
from msdump._replay.inside.trace import check_destination
from msdump._replay.model import Model
from msdump._replay.source_search import check_checkouts

DEFAULT_TIMEOUT = 60.0
MAX_REPEAT = 10_000

AnyPath = str | os.PathLike[str]


def check_options(
    *,
    engine: str = "sim",
    source: AnyPath | None = None,
    binary: AnyPath | None = None,
    model: str | Model | None = None,
    repeat: int = 1,
    rtol: float | None = None,
    atol: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    include_dirs: object = (),
    defines: object = (),
    checkouts: Sequence[AnyPath] = (),
    fail_on: str = "error",
    ignore: Collection[str] = (),
    auto_sync: object = None,
    why: str | None = None,
    costs: bool = False,
    trace: AnyPath | None = None,
    against_source: AnyPath | None = None,
    debug: bool = False,
    **_others: object,
) -> None:
    """Refuses what would be wrong for every launch."""
    if any(isinstance(given, str | os.PathLike | Mapping) for given in (include_dirs, defines)):
        raise MsdumpError('include_dirs and defines are lists, as in defines=["TILE=64"]')
    check_checkouts(checkouts)
    check_gate(fail_on, ignore)
    if not isinstance(auto_sync, bool | None):
        raise MsdumpError(f"auto_sync is {auto_sync!r}: give True, False, or None for what the kernel's build says")
    if why is not None:
        split_element(why)
    if not 0 < timeout <= MAX_SECONDS:
        raise MsdumpError(f"the timeout is {timeout}: give seconds, above 0 and at most {MAX_SECONDS}")
    if not 1 <= repeat <= MAX_REPEAT:
        raise MsdumpError(f"cannot repeat {repeat} times: give a number from 1 to {MAX_REPEAT}")
    if any(tolerance is not None and not 0 <= tolerance < math.inf for tolerance in (rtol, atol)):
        raise MsdumpError("a tolerance must be a finite number, 0 or more")
    if sum(choice is not None for choice in (source, binary, model)) > 1:
        raise MsdumpError("give one of --source, --binary and --model. To compare with a function, use --reference")
    for path in filter(None, (source, binary, against_source)):
        if not Path(path).is_file():
            raise MsdumpError(f"{path} is not a file: check the path")
    inward = {
        "--debug": debug,
        "--why": why,
        "--auto-sync": auto_sync is not None,
        "--costs": costs,
        "--trace": trace,
        "--against-source": against_source,
    }
    for flag, is_given in inward.items():
        if is_given and (model is not None or engine != "sim"):
            raise MsdumpError(f"{flag} needs a kernel on the sim engine")
    if trace is not None:
        check_destination(Path(trace))
