"""Applies `--operator`. The recorder asks once for each pair of a function and an aclnn call's name."""

import weakref

from msdump import _reasons as reasons
from msdump._kernel.names import matches_operator, operator_of
from msdump._mirror.binaries import Function
from msdump._mirror.fields import text_of
from msdump._record.recording import Recording
from msdump._record.traced_process import TracedProcess


class OperatorSelection:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        # They were passed over before anything had given their operator's type.
        self._passed_over: weakref.WeakSet[Function] = weakref.WeakSet()

    def ruling_on(self, process: TracedProcess, thread: int, function: Function) -> tuple[bool, bool]:
        """Whether the launch is wanted, and whether its operator record may change that. It needs the lock."""
        if not (globs := self._recording.settings.select.operator):
            return True, False
        call, describer = process.operator_calls.current.get(thread), process.describer
        name, generated = (text_of(call.name), text_of(call.operator)) if call else (None, None)
        known = describer.operator_of(function) or operator_of(function.name) or generated
        if matches_operator(globs, name, known):
            return True, False
        if stated := describer.stated_operators.get(function):
            is_wanted = matches_operator(globs, stated)
            if is_wanted and function in self._passed_over:
                self._recording.run_stats.remark(reasons.OPERATOR_KNOWN_LATE.given(function.name, stated))
            return is_wanted, False
        may_change = bool(call and call.has_records) and function not in self._passed_over
        if may_change:
            self._passed_over.add(function)
        return False, may_change
