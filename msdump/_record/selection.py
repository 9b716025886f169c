"""The filters that Python applies, once per function. The recorder applies devices, skip and count itself."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from msdump._config.settings import Select, Trigger
from msdump._kernel.names import matches
from msdump._mirror.binaries import Function

# HCCL's vector kernels end in an element type, which tells them from a user's `aiv_reduce_sum`.
_HCCL_KERNEL = re.compile(
    r"(HcclLaunchAicpu|RunAicpuRpcSrvLaunch|hccl_aiv_)\w*"
    r"|aiv_(all_?gather|all_?reduce|all_?to_?all|broadcast|recv|reduce|scatter|send)\w*"
    r"_(half|float|(u?int|bfloat|hifloat)[0-9]+_t|fp8_\w+_t)"
)


def is_unnamed_hccl_kernel(select: Select, function: Function) -> bool:
    """Such a kernel waits for other ranks, so waiting for it can stall the job, and it cannot be replayed alone."""
    naming = [glob for glob in select.kernels if glob.strip("*")]
    return bool(_HCCL_KERNEL.fullmatch(function.name)) and not matches(function.name, naming)


def is_selected(select: Select, function: Function, operator: str | None, rank: int | None) -> bool:
    key = function.tiling_key
    return (
        (not select.kernels or matches(function.name, select.kernels, operator))
        and not matches(function.name, select.exclude, operator)
        and not is_unnamed_hccl_kernel(select, function)
        and (not select.tiling_keys or (key is not None and any(a <= key <= b for a, b in select.tiling_keys)))
        # A process that no launcher has ranked is the only one of its job.
        and (not select.ranks or (rank or 0) in select.ranks)
    )


def is_in_range(trigger: Trigger, open_ranges: Sequence[str]) -> bool:
    return not trigger.marks or any(fnmatchcase(name, glob) for name in open_ranges for glob in trigger.marks)
