"""Tests for kernels: cases that need no host program, and assertions for pytest. Run `msdump manual try`."""

import tempfile
import warnings
from typing import Any

import msdump
from msdump._replay.options import AnyPath
from msdump._try.case import Case, Cases, sizes

__all__ = ["Case", "assert_cases", "assert_replays", "sizes"]


def assert_cases(source: AnyPath, cases: Cases, **options: Any) -> None:
    """Runs a kernel's source on cases, as `msdump try` does, and raises AssertionError unless they pass.

    `cases` is a Case, a list of them, or a function that yields them. The function may be marked with `sizes`.
    The options are `output`, `shapes`, `seed`, `operator` and `host_sources`, and these of `msdump.replay`:
    `include_dirs`, `defines`, `entry`, `checkouts`, `rtol`, `atol`, `fail_on`, `ignore`, `auto_sync` and `timeout`.
    A failure is saved as a capture in `output`, or else in a new temporary folder. The message names the folder.
    """
    __tracebackhide__ = True
    from msdump._try.options import TryOptions
    from msdump._try.trying import try_cases
    from msdump._try.wording import result_lines, with_warnings

    results = try_cases(cases, TryOptions(source, **options), lambda: tempfile.mkdtemp(prefix="msdump-failure-"))
    text = "\n".join(result_lines(results))
    if results.exit_status:
        raise AssertionError(f"{source} did not pass its cases\n{text}")
    print(text)
    # pytest hides what a test prints if it passes.
    if with_warnings(results):
        warnings.warn(f"{source} passed its cases with warnings\n{text}", stacklevel=2)


def assert_replays(launch: Any, **options: Any) -> "msdump.ReplayResult":
    """Replays a launch, and raises AssertionError unless the result is `ok`. The arguments are those of `replay`."""
    __tracebackhide__ = True
    result = msdump.replay(launch, **options)
    if not result.ok:
        raise AssertionError(str(result))
    return result
