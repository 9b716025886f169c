"""The filters that Python applies, once per function. The recorder applies devices, skip and count itself."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from msdump._config.settings import Select, Trigger
from msdump._kernel.names import matches
from msdump._mirror.binaries import Function


def is_selected(select: Select, function: Function, operator: str | None, rank: int | None) -> bool:
    key = function.tiling_key
    return (
        (not select.kernels or matches(function.name, select.kernels, operator))
        and not matches(function.name, select.exclude, operator)
        and (not select.tiling_keys or (key is not None and any(a <= key <= b for a, b in select.tiling_keys)))
        # A process that no launcher has ranked is the only one of its job.
        and (not select.ranks or (rank or 0) in select.ranks)
    )


def is_marked(trigger: Trigger, open_ranges: Sequence[str]) -> bool:
    return not trigger.marks or any(fnmatchcase(name, glob) for name in open_ranges for glob in trigger.marks)
