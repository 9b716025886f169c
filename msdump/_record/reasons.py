"""Why a launch, or its outputs, were not dumped, in the words that records and summaries use."""

from msdump._acl.vocabulary import Meaning
from msdump._record.protocol import Decision

OVER_BUDGET = "it does not fit in --max-bytes"
INCOMPLETE = "incomplete: the program ended while its inputs were being saved"
NEVER_RETURNED = "the program ended inside the launch call"
ENDED_BEFORE_OUTPUTS = "the program ended before the outputs were saved"
STILL_RUNNING = "the kernel had not finished when this was written"
IN_GRAPH = "it was recorded into a graph, which runs with no launch call to hook"
IN_UPDATE = "it did not run, but replaced a task of a graph (a task update)"
IN_MODEL = "it did not run, since the tasks of a persistent stream run only as part of a model"
UNWAITABLE = "the host cannot wait for its stream, which is a CPU-schedule or device-only one"
OF_HCCL = "it is HCCL's own kernel and cannot run without its peers; name it with --kernel to dump it"
NOT_TRIGGERED = "it did not meet the trigger"
FINGERPRINTS_ONLY = "only fingerprints were asked for"
OUTPUTS_OFF = "outputs were turned off"
NO_ARGUMENTS = "its arguments were built before the hooks were in place"

IN_WINDOW = "it was in the flight window, which had not been saved when this was written"
LEFT_WINDOW = "later launches pushed it out of the flight window"
PROCESS_ENDED = "its process had ended, and the flight windows of later ones took its place"
NO_NEED = "nothing went wrong, so the flight window was not saved"
NOT_REACHED = "the device had not reached it when the flight window was saved"
AFTER_FAILURE = "it came after the launch that went wrong"
LARGER_THAN_WINDOW = "its inputs are larger than flight.max_bytes"
WINDOW_FULL = "launches that had not finished left no stretch of flight.max_bytes that was long enough"
ARGUMENTS_CHANGED = "its arguments reached the device after the launch call, too late for flight mode"
MEMORY_CHANGED = "its tensors were allocated or freed during the launch call"
INPUTS_ONLY = "flight mode saves inputs only"
POINTERS_NOT_FOLLOWED = "a tensor holds device addresses, and flight mode did not save what they point to"

OF_DECISION: dict[int, str] = {
    Decision.TRACE_MODE: "the mode is trace",
    Decision.FILTERED: "the filters did not select it",
    Decision.SKIPPED: "it came before --skip was reached",
    Decision.COUNT_REACHED: "--count had been reached",
    Decision.OVER_BUDGET: OVER_BUDGET,
    Decision.UNREACHABLE: "msdump did not answer the program in time",
    Decision.IN_GRAPH: IN_GRAPH,
    Decision.IN_UPDATE: IN_UPDATE,
    Decision.IN_MODEL: IN_MODEL,
    Decision.UNWAITABLE: UNWAITABLE,
    Decision.COPIED: LEFT_WINDOW,
    Decision.COPY_FAILED: "queueing the copies failed",
    Decision.WINDOW_FULL: WINDOW_FULL,
    Decision.AFTER_FAILURE: AFTER_FAILURE,
}

OF_MEANING = {
    Meaning.LAUNCH_AI_CPU: "it runs on the AI CPU, and this call's arguments have no documented layout",
    Meaning.LAUNCH_FUSION: "it is fused with communication, and cannot run without its peers",
    Meaning.LAUNCH_FFTS: "FFTS+ tasks have no argument block",
}


def of_failed_write(error: OSError) -> str:
    return f"writing the capture failed: {error.strerror}"
