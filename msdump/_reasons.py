"""The reasons, warnings and notes that a capture stores as codes, and the sentence that is printed for each.

A code is part of the capture format, so it keeps its meaning. Its sentence may change.
"""

from msdump._acl.codes import describe_code
from msdump._format import Culprit, Reason
from msdump._units import counted, format_size

_SENTENCES: dict[str, str] = {}
# Results of the recorder's own, which stand where the runtime's code would.
_OWN_STATUSES = {
    -1: "the runtime does not export the call",
    -2: "the stream is being captured into a graph",
    -3: "the program could not map msdump's buffer",
    -4: "the ring was full",
    -5: "the graph's recording began before the attach",
}
# They stand for the details that a damaged capture lacks.
_UNKNOWN_DETAILS = ("?",) * 4


class _Count(int):
    """In a sentence, `{count:launch}` gives "1 launch" or "2 launches"."""

    def __format__(self, noun: str) -> str:
        return counted(int(self), noun)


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
IN_CONDITIONAL = _reason("in-conditional", "it was recorded into a conditional part of a graph, which gets no copies")
BEGUN_BEFORE_ATTACH = _reason("begun-before-attach", "the recording of its graph began before msdump was attached")
GRAPH_OVER_RING = _reason(
    "graph-over-ring", "its graph's selected tensors would take over half of dump.ring_bytes or flight.max_bytes"
)
OVER_GRAPH_BYTES = _reason("over-graph-bytes", "its copies in the graph do not fit in dump.graph_bytes")
SHADOW_FAILED = _reason("shadow-failed", "adding its copies to the graph failed: {status}")
EXECUTION_NOT_COPIED = _reason("execution-not-copied", "it ran in a graph, and --graphs did not select this execution")
RING_STAYED_FULL = _reason(
    "ring-stayed-full", "earlier launches left no room in dump.ring_bytes within dump.stream_timeout"
)
NOT_EXECUTED = _reason("not-executed", "this execution of its graph ended before it")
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
INTERRUPTED = _reason("interrupted", "this execution of its graph ended while the kernel was running")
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
PINNING_FAILED = _reason("pinning-failed", "pinning the memory for the copies failed: {status}")

# What a culprit did.
FAILED = _reason("failed", "failed with {status}")
FAILED_BY_THEN = _reason(
    "failed-by-then",
    "failed with {status}; if the runtime reported that late, it was up to {amount:g} executions earlier",
)
HUNG = _reason("hung", "was still running after {amount:g} s")
STUCK = _reason(
    "stuck", "was still behind other work on its stream, perhaps a launch that was not selected, after {amount:g} s"
)
RUNNING_AT_END = _reason("running-at-end", "was running when the program ended")
DUMPED_BY_CANN = _reason("dumped-by-cann", "faulted, and CANN dumped it")

# A run's warnings: launches were missed.
TERMINATED = _reason("terminated", "SIGTERM has ended msdump but not the program, which goes on unrecorded")
CHILD_OUTLIVED = _reason("child-outlived", "a child process outlived the program; its later launches are not recorded")
OUTLIVED = _reason("outlived", "process {0} outlived the program; its later launches are not recorded")
STOPPED_EARLY = _reason("stopped-early", "recording stopped early, and later launches are missing: {0}")
BECAME_ANOTHER = _reason("became-another", "process {0} became another program, which has no hooks; attach again")
NO_JOURNAL = _reason("no-journal", "process {0} could not write to TMPDIR; its later launches are missing")
UNHOOKED_CALL = _reason("unhooked-call", "{0} could not be hooked, so its calls were missed: {1}")
UNHOOKED_PROCESS = _reason("unhooked-process", "process {0} ({1}) could not be hooked, and ran unrecorded: {2}")
UNHOOKED_PROCESSES = _reason(
    "unhooked-processes",
    "process {0} ({1}) could not be hooked, and ran unrecorded: {2}. The same holds for {count:more process}",
)

# A run's warnings about graphs.
GRAPH_HUNG = _reason(
    "graph-hung",
    "execution {0} of graph {1} in process {2} was still running after {amount:g} s, so the window was saved",
)
TILING_CHANGED = _reason(
    "tiling-changed",
    "the tiling of {0} in graph {1} lies in device memory, and has changed since the kernel was recorded",
)

# Why a process cannot be hooked.
NO_SUPERVISOR = _reason(
    "no-supervisor",
    "msdump's supervisor did not answer it; the supervisor has ended or stalled, or is in another network namespace",
)
SECCOMP = _reason(
    "seccomp",
    "it has a seccomp filter that msdump does not have, which may kill it for a call of the hooks; set "
    "MSDUMP_ALLOW_SECCOMP=1 for msdump to take that risk",
)
FEW_DESCRIPTORS = _reason("few-descriptors", "it may open too few files; raise its `ulimit -n` to 64")
FILES_OUT_OF_REACH = _reason(
    "files-out-of-reach",
    "as user {0}, it cannot reach TMPDIR or msdump's own files; open both to it, or run msdump as that user",
)
TRACED = _reason("traced", "{0} is already tracing it; run it without a debugger or strace")
EMULATED = _reason("emulated", "it runs inside {0}, which Frida cannot enter; run it directly")
THREAD_SANITIZER = _reason(
    "thread-sanitizer", "it is built with ThreadSanitizer, under which Frida crashes; use a build without it"
)
STATIC = _reason("static", "it has not loaded libc.so; a static program cannot be hooked")
STOPPED = _reason("stopped", "it is stopped; let it go on with `kill -CONT {0}`")
LITTLE_ROOM = _reason("little-room", "its limit `ulimit {0}` leaves no room for Frida's threads and memory; raise it")
YAMA_FOR_NOBODY = _reason("yama-for-nobody", "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot")
YAMA_FOR_ROOT = _reason("yama-for-root", "kernel.yama.ptrace_scope is 2; run as root, or set it to 1 with sysctl")
YAMA_FOR_ANCESTORS = _reason(
    "yama-for-ancestors",
    "kernel.yama.ptrace_scope is 1; set it to 0 with sysctl, or start the program with `msdump run`",
)
ACCESS_DENIED = _reason(
    "access-denied",
    "the kernel denies access to it, as it does for a program that is setuid, has changed its user, has capabilities "
    "or is not dumpable; msdump needs CAP_SYS_PTRACE for those",
)
NO_PTRACE = _reason("no-ptrace", "a seccomp filter forbids msdump to use ptrace; in a container, allow that call")
INJECTION_FAILED = _reason("injection-failed", "the injection failed: {0}")

# A run's other warnings.
ENOUGH = _reason("enough", "enough was captured, so msdump ended the run (--stop)")
NO_RUNTIME = _reason("no-runtime", "process {0} has not loaded an Ascend runtime")
NO_RUNTIME_IN_PARENT = _reason(
    "no-runtime-in-parent",
    "process {0} has not loaded an Ascend runtime; if it is a launcher, attach to one of its children: {1}",
)
SUPERVISOR_BUSY = _reason("supervisor-busy", "the supervisor (process {0}) is still busy, and will end by itself")
SUPERVISOR_ENDED = _reason("supervisor-ended", "the supervisor ended early: {0}")
SUPERVISOR_PRINTED = _reason("supervisor-printed", "{0}")
LATE_CHILD = _reason(
    "late-child",
    "process {0} made its first call more than {1} forks after its own, so the kernels and memory that it inherited "
    "are unknown",
)
UNKNOWN_TASK_FAILED = _reason(
    "unknown-task-failed",
    "task {0} of stream {1} on device {2} in process {3} failed with {status}; it is no launch that msdump saw, and "
    "may be part of a graph",
)
LAST_MOMENT_MISSED = _reason(
    "last-moment-missed",
    "flight mode could not pin its own memory in process {0}, so it may have missed that process's last moment: a "
    "later launch may have been running (`msdump doctor` says why)",
)
UNMATCHED_SIGNATURE = _reason(
    "unmatched-signature", "the signature {0!r} matches none of the kernels that were launched"
)
NO_SUCH_VALUE = _reason(
    "no-such-value",
    "{0} has no scalar or tiling field {1!r} in its argument block, so the condition never holds for it: name it in a "
    "signature, or choose kernels with --kernel",
)
OPERATOR_RECORD_MISFIT = _reason(
    "operator-record-misfit",
    "{0}: the tensors of its operator record do not fit its arguments, so their types were not used",
)
OPERATOR_KNOWN_LATE = _reason(
    "operator-known-late",
    "{0}: its first launch was not selected, because only that launch showed it to be of the operator {1}; select it "
    "by its aclnn call, or with --kernel",
)
MORE_REMARKS = _reason("more-remarks", "only the first {0} warnings about single kernels are listed")

# The runtime refused launches, and the likely causes.
REFUSED = _reason("refused", "the runtime refused {count:launch} of {0}: {1} returned {status}")
REFUSED_FOR_CAUSE = _reason(
    "refused-for-cause", "the runtime refused {count:launch} of {0}: {1} returned {status}; the likely cause is {2}"
)
MORE_REFUSED = _reason("more-refused", "the runtime refused {count:more launch}; only {0} kinds are listed")
BAD_PARAMETER = _reason("bad-parameter", "an invalid argument block, placeholder or launch attribute")
NO_CONTEXT = _reason("no-context", "a thread that has no context")
OTHER_CONTEXT = _reason("other-context", "a stream of another context")
STALE_HANDLE = _reason(
    "stale-handle", "a function, stream or argument handle that has been released or belongs to another device"
)
BROKEN_GRAPH = _reason("broken-graph", "an earlier error in the capture of its graph")
LONG_UPDATE = _reason("long-update", "a task update with more launches than its group has")
WRONG_CORE_FOR_UPDATE = _reason("wrong-core-for-update", "a task update, which takes only cube and vector kernels")
NO_BLOCKS = _reason("no-blocks", "its 0 blocks, which an empty tensor often gives")
EARLIER_KERNEL = _reason("earlier-kernel", "an earlier kernel that failed")
MANY_BLOCKS = _reason("many-blocks", "a block count above {0}")

# What --nan found, and what it could not see.
MADE_NAN = _reason("made-nan", "it made NaN or infinity in {0} out of finite inputs")
MADE_NAN_AS_SEEN = _reason(
    "made-nan-as-seen", "it made NaN or infinity in {0} out of finite inputs, as far as they were seen"
)
NAN_PARTLY_CHECKED = _reason("nan-partly-checked", "{0} was checked only in part for NaN: {1}")
NAN_NOT_CHECKED = _reason("nan-not-checked", "{0} was not checked for NaN: {1}")
NO_TYPES = _reason("no-types", "no types are known; give them in a signature, or set trigger.dtype")
NAN_MAY_BE_MISSED = _reason(
    "nan-may-be-missed", "--nan could not check every launch whole, so it may have missed the first NaN"
)
NAN_MAY_BE_PASSED_ON = _reason(
    "nan-may-be-passed-on",
    "{0} gained NaN or infinity, which {1} may have passed on; its size is a guess, so its own may lie past its end: "
    "give the shapes in a signature",
)
NO_TYPE = _reason("no-type", "the type of {0} is not known: give it in a signature, or set trigger.dtype")
GAP = _reason("gap", "{1}")

# A launch's notes.
OF_KERNEL = _reason("of-kernel", "{0}: {1}")
OF_CALL = _reason("of-call", "{0}: {1}; it was called from {2}")
SIGNATURE_UNUSED = _reason("signature-unused", "its signature was not used: {0}")
NEEDS_PEERS = _reason("needs-peers", "it communicates with other ranks, which a replay does not have")
NO_TILING = _reason("no-tiling", "no argument is known to hold {0}: give one `role: tiling`")
TILING_SIZE = _reason("tiling-size", "its tiling has {0} bytes, but {1} has {2}: the header may be out of date")
UNKNOWN_CORE = _reason(
    "unknown-core",
    "the runtime did not say which kind of core runs it, so a replay on a device may choose the wrong one",
)
EARLIER_FAILURE = _reason("earlier-failure", "earlier work on this stream had failed with {status}")
LATE_POINTERS = _reason(
    "late-pointers",
    "a tensor gained device addresses after the copies were queued, so what they point to was not saved; --wait "
    "follows them",
)
POINTERS_IN_FLIGHT = _reason(
    "pointers-in-flight", "a tensor holds device addresses, and flight mode did not save what they point to"
)
EXPORTED = _reason("exported", "exported from a capture in which it was launch {0}")
SAVED = _reason("saved", "saved from launch {0} of another capture")
SAVED_CHANGED = _reason(
    "saved-changed",
    "saved from launch {0} of another capture, with changed arguments: its outputs are not from a run with them",
)

# An imported launch's notes.
OUTPUT_SIZE_UNUSED = _reason(
    "output-size-unused", "output_size was not used, as in the vendor's launcher, because there is no output_name"
)
UNKNOWN_KEYS = _reason("unknown-keys", "{0}unknown keys were not used: {1}")
BINARY_BESIDE = _reason("binary-beside", "the dump does not name its binary, and {0} was beside it")
BAD_SIDECAR = _reason("bad-sidecar", "{0} was not used, because it is not a kernel's sidecar in UTF-8 JSON")
TYPES_FROM_EXPORT = _reason("types-from-export", "names and types are from the {0} that `msdump export` wrote")
OUTPUTS_FROM_EXPORT = _reason(
    "outputs-from-export", "names, types and expected outputs are from the {0} that `msdump export` wrote"
)
BAD_MANIFEST = _reason("bad-manifest", "{0} was not used, because it is not as `msdump export` writes it")
OTHER_MANIFEST = _reason(
    "other-manifest", "{0} and its expected outputs were not used, because they describe another launch"
)
FILLER_TILING = _reason(
    "filler-tiling", "the tiling was left out, since the export added it only to satisfy the launcher"
)
AFTER_FAULT = _reason(
    "after-fault",
    "the contents are from after the fault, so the kernel may already have overwritten some; CANN writes zeros for a "
    "buffer whose address was invalid",
)
OPERATOR = _reason("operator", "the operator is {0}")
INPUTS_FROM_END = _reason(
    "inputs-from-end",
    "its log does not say how the inputs were sized, so the general ones were read from the file's end",
)
UNKNOWN_TYPE_NUMBER = _reason("unknown-type-number", "slot {0} has type number {1}, which msdump reads as bytes")
SHAPE_UNUSED = _reason("shape-unused", "the shape of slot {0} does not fit its {1} bytes, and was not used")
TILING_BY_PLACE = _reason("tiling-by-place", "slot {0} was taken for the tiling, from its place in the dump")
PEER_CONTEXT = _reason("peer-context", "slot {0} is a context for talking to other ranks, which a replay does not have")
OUTPUT_PATH_UNUSED = _reason("output-path-unused", "the data_path of an output was not used, as in `msprof op`")
NO_BLOCKDIM = _reason("no-blockdim", "the case has no blockdim, which `msprof op` takes as 1")
REORDERED = _reason("reordered", "the parameters were put in the order that `msprof op` passes them: {0}")
ONLY_LAST_USED = _reason("only-last-used", "of {0} {1} entries only the last was used, as in `msprof op`")
LOOSE_ADDRESSES = _reason("loose-addresses", "these arguments look like addresses, with no memory in the dump: {0}")
UNINITIALISED = _reason("uninitialised", "these were uninitialised, and start as zeros here: {0}")
NO_MEMBERS = _reason("no-members", "the kernel takes a list of tensors, whose members this format does not hold")
SCALARS_MAY_BE_MISSING = _reason(
    "scalars-may-be-missing", "nothing says how many arguments the kernel takes, so scalars may be missing (--arg)"
)

# Version 1 stored only the sentence.
SENTENCE = _reason("sentence", "{text}")


def has_code(reason: Reason | str, kind: Reason) -> bool:
    return isinstance(reason, Reason) and reason.code == kind.code


def sentence(reason: Reason | str, *, is_detail: bool = False) -> str:
    if isinstance(reason, str):
        return reason
    if (wording := _SENTENCES.get(reason.code)) is None:
        return f"its reason is {reason.code}, which only a later msdump can explain"
    if "{" not in wording:
        return wording
    status = _OWN_STATUSES.get(reason.status) or describe_code(reason.status)
    count = _Count(min(abs(reason.amount), 1 << 64))
    details = [
        ("?" if is_detail else sentence(each, is_detail=True)) if isinstance(each, Reason) else each
        for each in reason.details
    ]
    named = {"status": status, "amount": reason.amount, "count": count, "size": format_size(int(count))}
    return wording.format(*details, *_UNKNOWN_DETAILS, text=reason.text, **named)


def culprit_sentence(culprit: Culprit) -> str:
    return f"launch {culprit.launch_id} ({culprit.kernel}) {sentence(culprit.reason)}"
