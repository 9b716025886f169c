"""Narrows the selected launches down to those that the session's triggers ask for."""

from collections import Counter, OrderedDict
from collections.abc import Hashable
from typing import Any

from msdump import _reasons as reasons
from msdump._arguments.block import inline_bytes, with_members
from msdump._arguments.parameters import struct_field
from msdump._arguments.regions import is_tensor, may_be_output
from msdump._arguments.signature import find_signature
from msdump._config.conditions import Comparison
from msdump._format import ArgRecord, LaunchRecord, Reason
from msdump._journal.conversation import CannotDump
from msdump._kernel.dtypes import ITEM_SIZES, numpy_dtype
from msdump._kernel.names import operator_of
from msdump._record.recording import Recording

_MAX_ADMITTED = 50_000


class Triggers:
    """`count_hit` and `is_done_with_function` need the recording's lock."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._settings = recording.settings.trigger
        self.are_after_the_kernel = self._settings.nan
        self._seen: set[Hashable] = set()
        # --first compares identities from before the launch, since its operator record adds types afterwards.
        self._admitted: OrderedDict[tuple[int, int, int], Hashable] = OrderedDict()
        self._hits: Counter[int] = Counter()
        count = recording.settings.select.count
        self._wanted = 1 if count is None and self._settings.nan else count

    def require_admission(self, pid: int, launch: LaunchRecord) -> None:
        """Raises CannotDump if the facts that are known before the launch do not meet the triggers."""
        with self._recording.lock:
            if self._settings.narrows and self.has_enough(pid):
                raise CannotDump(reasons.COUNT_REACHED)
            identity = self._settings.first and self._identity_of(pid, launch)
            if not all(self._holds(condition, launch) for condition in self._settings.when) or identity in self._seen:
                raise CannotDump(reasons.NOT_TRIGGERED)
            if identity:
                self._admitted[pid, launch.thread, launch.time_ns] = identity
                if len(self._admitted) > _MAX_ADMITTED:
                    self._admitted.popitem(last=False)

    def require_floats(self, launch: LaunchRecord) -> None:
        from msdump._store.nan_birth import float_tensors

        if any(float_tensors(launch.args, self._settings.dtype)):
            return
        if any(arg.dtype is None and may_be_output(arg) for arg in with_members(launch.args)):
            self.doubt_nan_check(launch, reasons.NAN_NOT_CHECKED, reasons.NO_TYPES)
        raise CannotDump(reasons.NOT_TRIGGERED)

    def doubt_nan_check(self, launch: LaunchRecord, extent: Reason, cause: Reason) -> None:
        with self._recording.lock:
            self._recording.run_stats.warn(reasons.NAN_MAY_BE_MISSED)
            self._recording.run_stats.remark(extent.given(launch.kernel, cause))

    def count_hit(self, pid: int, launch: LaunchRecord) -> None:
        self._hits[pid] += 1
        if self._settings.first:
            identity = self._admitted.pop((pid, launch.thread, launch.time_ns), None)
            self._seen.add(identity or self._identity_of(pid, launch))

    def has_enough(self, pid: int) -> bool:
        return self._wanted is not None and self._hits[pid] >= self._wanted

    def is_any_process_done(self) -> bool:
        return any(map(self.has_enough, self._hits))

    def is_done_with_function(self, pid: int, launch: LaunchRecord) -> bool:
        return self._settings.first in ("kernel", "key") and self._identity_of(pid, launch) in self._seen

    def _identity_of(self, pid: int, launch: LaunchRecord) -> Hashable:
        if self._settings.first == "kernel":
            key = "" if launch.tiling_key is None else f"_{launch.tiling_key}"
            return pid, launch.operator or operator_of(launch.kernel) or launch.kernel.removesuffix(key)
        tensors = filter(is_tensor, with_members(launch.args)) if self._settings.first == "shape" else ()
        return pid, launch.kernel, tuple((arg.dtype, *(arg.shape or [arg.data_size])) for arg in tensors)

    def _holds(self, condition: Comparison, launch: LaunchRecord) -> bool:
        value = self._value_of(condition.name, launch)
        if value is None:
            self._recording.run_stats.remark(reasons.NO_SUCH_VALUE.given(launch.kernel, condition.name))
        return value is not None and condition.holds(value)

    def _value_of(self, name: str, launch: LaunchRecord) -> Any:
        if name == "launch.block_dim":
            return launch.block_dim
        inline = [arg for arg in launch.args if arg.kind in ("value", "placeholder")]
        plain = name.removeprefix("tiling.")
        for index, arg in enumerate(launch.args):
            if (plain == arg.name or name == str(index)) and any(arg is each for each in inline):
                return _number(_bytes_of([arg], launch), arg.dtype)
        signature = find_signature(self._recording.settings.kernels, launch.kernel, launch.operator)
        field = signature.tiling_fields.get(plain) if signature else None
        holders = [arg for arg in inline if arg.role == "tiling"]
        if field is None and (found := struct_field(inline, name)):
            field, holders = found[1], [found[0]]
        if field is None or field.count != 1 or field.bits:
            return None
        return _number(_bytes_of(holders, launch)[field.offset :], field.dtype)


def _bytes_of(args: list[ArgRecord], launch: LaunchRecord) -> bytes:
    return b"".join(inline_bytes(arg, launch.block) for arg in args) if launch.block else b""


def _number(data: bytes, dtype: str | None) -> Any:
    if dtype is None:
        return int.from_bytes(data, "little", signed=True) if 0 < len(data) <= 8 else None
    if len(data) < ITEM_SIZES[dtype] or "complex" in dtype:
        return None
    import numpy as np

    return np.frombuffer(data, numpy_dtype(dtype), 1).item()
