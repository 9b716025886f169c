"""The reason that a launch's record gives for each decision of the recorder."""

from msdump import _reasons as reasons
from msdump._acl.vocabulary import Meaning
from msdump._format import Reason
from msdump._journal.protocol import Decision

REASON_OF_DECISION: dict[int, Reason] = {
    Decision.TRACE_MODE: reasons.TRACE_MODE,
    Decision.FILTERED: reasons.FILTERED,
    Decision.SKIPPED: reasons.SKIPPED,
    Decision.COUNT_REACHED: reasons.COUNT_REACHED,
    Decision.OVER_BUDGET: reasons.OVER_BUDGET,
    Decision.UNREACHABLE: reasons.UNREACHABLE,
    Decision.IN_GRAPH: reasons.IN_GRAPH,
    Decision.IN_UPDATE: reasons.IN_UPDATE,
    Decision.IN_MODEL: reasons.IN_MODEL,
    Decision.UNWAITABLE: reasons.UNWAITABLE,
    Decision.STREAM_FULL: reasons.STREAM_FULL,
    Decision.COPIED: reasons.LEFT_WINDOW,
    Decision.COPY_FAILED: reasons.QUEUEING_FAILED,
    Decision.RING_FULL: reasons.WINDOW_FULL,
    Decision.AFTER_FAILURE: reasons.AFTER_FAILURE,
}

# For the calls that the recorder only lists.
REASON_OF_MEANING = {
    Meaning.LAUNCH_AI_CPU: reasons.AI_CPU,
    Meaning.LAUNCH_FUSION: reasons.FUSION,
    Meaning.LAUNCH_FFTS: reasons.FFTS,
}
