"""Which of the runtime's exports the agent could not hook, and whether that matters."""

from collections.abc import Iterator

from msdump import _reasons as reasons
from msdump._acl.calls import CALLS
from msdump._acl.task_queue import QUEUE_CALLS
from msdump._acl.vocabulary import Call, Meaning
from msdump._format import Reason

_CALL_OF = {symbol: call for call in CALLS + QUEUE_CALLS for symbol in call.symbols}


class HookReport:
    def __init__(self) -> None:
        self._hooked: set[Call] = set()
        self._problems: dict[Call, str] = {}

    def add(self, symbol: str, problem: str) -> None:
        if problem:
            self._problems[_CALL_OF[symbol]] = problem
        else:
            self._hooked.add(_CALL_OF[symbol])

    def problems(self) -> Iterator[tuple[Call, Reason]]:
        """Yields the calls that are really missed.

        A call is still seen if its Impl function or its rt call is hooked.
        """
        for call, problem in self._problems.items():
            # Within the rt layer, launch calls do not forward to each other. That layer has no call for the message.
            may_forward = (call.layer != "rt" or not call.meaning.is_launch) and call.name != "aclGetRecentErrMsg"
            covered = any(
                hooked is call or (may_forward and hooked.meaning is call.meaning and hooked.layer == "rt")
                for hooked in self._hooked
            )
            if not covered and call.meaning is not Meaning.ARGS_QUERY:
                yield call, reasons.UNHOOKED_CALL.given(call.name, problem)
