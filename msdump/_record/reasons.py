"""Why a launch, or its outputs, were not dumped, in the words that records and summaries use."""

from msdump._acl.vocabulary import Meaning
from msdump._record.protocol import Decision

OVER_BUDGET = "it does not fit in --max-bytes"
INCOMPLETE = "incomplete: the program ended while its inputs were being saved"
NEVER_RETURNED = "the program ended inside the launch call"
ENDED_BEFORE_OUTPUTS = "the program ended before the outputs were saved"
STILL_RUNNING = "the kernel had not finished when this was written"
IN_GRAPH = "it was recorded into a graph, which runs with no launch call to hook"
NOT_TRIGGERED = "it did not meet the trigger"
FINGERPRINTS_ONLY = "only fingerprints were asked for"
OUTPUTS_OFF = "outputs were turned off"
NO_ARGUMENTS = "its arguments were built before the hooks were in place"

OF_DECISION: dict[int, str] = {
    Decision.TRACE_MODE: "the mode is trace",
    Decision.FILTERED: "the filters did not select it",
    Decision.SKIPPED: "it came before --skip was reached",
    Decision.COUNT_REACHED: "--count had been reached",
    Decision.OVER_BUDGET: OVER_BUDGET,
    Decision.UNREACHABLE: "msdump did not answer the program in time",
    Decision.IN_GRAPH: IN_GRAPH,
}

OF_MEANING = {
    Meaning.LAUNCH_AI_CPU: "it runs on the AI CPU, and this call's arguments have no documented layout",
    Meaning.LAUNCH_FUSION: "it is fused with communication, and cannot run without its peers",
    Meaning.LAUNCH_FFTS: "FFTS+ tasks have no argument block",
}
