"""The reasons that a capture stores as codes, and the sentence that is printed for each.

A code is part of the capture format, so it keeps its meaning. Its sentence may change.
"""

from msdump._acl.codes import describe_code
from msdump._format import Culprit, Reason
from msdump._units import format_size

_SENTENCES: dict[str, str] = {}
# Results of the recorder's own, which stand where the runtime's code would.
_OWN_STATUSES = {
    -1: "the runtime does not export the call",
    -2: "the stream is being captured into a graph",
    -3: "the program could not map msdump's buffer",
    -4: "the ring was full",
}


def _reason(code: str, sentence: str) -> Reason:
    _SENTENCES[code] = sentence
    return Reason(code)


# The launch was not selected.
TRACE_MODE = _reason("trace-mode", "the mode is trace")
FILTERED = _reason("filtered", "the filters did not select it")
SKIPPED = _reason("skipped", "it came before --skip was reached")
COUNT_REACHED = _reason("count-reached", "--count had been reached")
NOT_TRIGGERED = _reason("not-triggered", "it did not meet the trigger")
HCCL = _reason("hccl", "it is HCCL's own kernel and cannot run without its peers; name it with --kernel to dump it")

# It is of a kind that cannot be dumped.
IN_GRAPH = _reason("in-graph", "it was recorded into a graph, which runs with no launch call to hook")
IN_UPDATE = _reason("in-update", "it did not run, but replaced a task of a graph (a task update)")
IN_MODEL = _reason("in-model", "it did not run, since the tasks of a persistent stream run only as part of a model")
UNWAITABLE = _reason("unwaitable", "the host cannot wait for its stream, which is a CPU-schedule or device-only one")
AI_CPU = _reason("ai-cpu", "it runs on the AI CPU, and this call's arguments have no documented layout")
FUSION = _reason("fusion", "it is fused with communication, and cannot run without its peers")
FFTS = _reason("ffts", "FFTS+ tasks have no argument block")
NO_ARGUMENTS = _reason("no-arguments", "its arguments were built before the hooks were in place")
UNREAD_ARGUMENTS = _reason("unread-arguments", "its arguments could not be read")
LARGE_BLOCK = _reason("large-block", "its argument block is over {size}")
UNKNOWN_SIZE = _reason("unknown-size", "{text} points into no known allocation: give it a dtype and a shape")

# Saving it did not work.
OVER_BUDGET = _reason("over-budget", "it does not fit in --max-bytes")
UNREACHABLE = _reason("unreachable", "msdump did not answer the program in time")
INCOMPLETE = _reason("incomplete", "incomplete: the program ended while its inputs were being saved")
NEVER_RETURNED = _reason("never-returned", "the program ended inside the launch call")
CUT_SHORT = _reason("cut-short", "msdump stopped recording before this launch was over")
NOT_LANDED = _reason("not-landed", "its stream had not reached it when this was written")
ENDED_BEFORE_INPUTS = _reason("ended-before-inputs", "the program ended before its stream had reached it")
STREAM_STOPPED = _reason("stream-stopped", "its stream stopped or was destroyed before the copies had been made")
LAGGED = _reason("lagged", "it had not finished when {amount:g} later launches had been made")
STREAM_TIMEOUT = _reason(
    "stream-timeout", "the stream's earlier work had not finished after {amount:g} s (dump.stream_timeout)"
)
STREAM_WAIT_FAILED = _reason("stream-wait-failed", "waiting for the stream failed: {status}")
COPY_FAILED = _reason("copy-failed", "copying from the device failed: {status}")
CHANGED_WHILE_SAVED = _reason("changed-while-saved", "other work changed its tensors while they were being saved")
NO_BUFFER = _reason("no-buffer", "msdump's buffers were taken by other launches, whose copies did not end")
WRITE_FAILED = _reason("write-failed", "writing the capture failed: {text}")

# Its outputs are missing.
OUTPUTS_OFF = _reason("outputs-off", "outputs were turned off")
FINGERPRINTS_ONLY = _reason("fingerprints-only", "only fingerprints were asked for")
INPUTS_ONLY = _reason("inputs-only", "flight mode saves inputs only")
OUTPUTS_OVER_BUDGET = _reason("outputs-over-budget", "its outputs do not fit in --max-bytes")
ENDED_BEFORE_OUTPUTS = _reason("ended-before-outputs", "the program ended before the outputs were saved")
STILL_RUNNING = _reason("still-running", "the kernel had not finished when this was written")
KERNEL_TIMEOUT = _reason("kernel-timeout", "the kernel was still running after {amount:g} s (dump.kernel_timeout)")
KERNEL_FAILED = _reason("kernel-failed", "the kernel failed with {status}")
KERNEL_WAIT_FAILED = _reason("kernel-wait-failed", "waiting for the kernel failed: {status}")
NO_RESULTS = _reason("no-results", "it was imported without expected outputs (--expect)")

# Flight mode did not keep it.
IN_WINDOW = _reason("in-window", "it was in the flight window, which had not been saved when this was written")
LEFT_WINDOW = _reason("left-window", "later launches pushed it out of the flight window")
PROCESS_ENDED = _reason("process-ended", "its process had ended, and the flight windows of later ones took its place")
NO_NEED = _reason("no-need", "nothing went wrong, so the flight window was not saved")
NOT_REACHED = _reason("not-reached", "the device had not reached it when the flight window was saved")
AFTER_FAILURE = _reason("after-failure", "it came after the launch that went wrong")
LARGER_THAN_WINDOW = _reason("larger-than-window", "its inputs are larger than flight.max_bytes")
WINDOW_FULL = _reason(
    "window-full", "launches that had not finished left no stretch of flight.max_bytes that was long enough"
)
ARGUMENTS_CHANGED = _reason(
    "arguments-changed", "its arguments reached the device after the launch call, too late for the queued copies"
)
MEMORY_CHANGED = _reason("memory-changed", "its tensors were allocated or freed during the launch call")
QUEUEING_FAILED = _reason("queueing-failed", "queueing the copies failed: {status}")
PINNING_FAILED = _reason("pinning-failed", "pinning the flight recorder's memory failed: {status}")

# What a culprit did.
FAILED = _reason("failed", "failed with {status}")
HUNG = _reason("hung", "was still running after {amount:g} s")
STUCK = _reason(
    "stuck", "was still behind other work on its stream, perhaps a launch that was not selected, after {amount:g} s"
)
RUNNING_AT_END = _reason("running-at-end", "was running when the program ended")
DUMPED_BY_CANN = _reason("dumped-by-cann", "faulted, and CANN dumped it")

# Version 1 stored only the sentence.
SENTENCE = _reason("sentence", "{text}")


def sentence(reason: Reason | str) -> str:
    if isinstance(reason, str):
        return reason
    if (wording := _SENTENCES.get(reason.code)) is None:
        return f"its reason is {reason.code}, which only a later msdump can explain"
    if "{" not in wording:
        return wording
    status = _OWN_STATUSES.get(reason.status) or describe_code(reason.status)
    size = format_size(int(min(abs(reason.amount), 1 << 64)))
    return wording.format(status=status, amount=reason.amount, size=size, text=reason.text)


def earlier_failure(status: int) -> str:
    return f"earlier work on this stream had failed with {describe_code(status)}"


def culprit_sentence(culprit: Culprit) -> str:
    return f"launch {culprit.launch_id} ({culprit.kernel}) {sentence(culprit.reason)}"
