"""The reasons, warnings and notes that a capture stores as codes, and the sentence that is printed for each.

A code is part of the capture format, so it keeps its meaning. Its sentence may change.
"""

from msdump._acl.codes import describe_code
from msdump._format import Culprit, Reason
from msdump._kernel.demangling import readable_name
from msdump._units import counted, format_size

_SENTENCES: dict[str, str] = {}
# Results of the recorder's own, which stand where the runtime's code would.
_OWN_STATUSES = {
    -1: "the runtime does not export the call",
    -2: "the stream is being captured into a graph",
    -3: "the program could not allocate or map memory for msdump",
    -4: "msdump's copy buffer (dump.ring_bytes) was full",
    -5: "the program began to record the graph before msdump attached",
}
# They stand for the details that a damaged capture lacks.
_UNKNOWN_DETAILS = ("?",) * 4


class _Count(int):
    """In a sentence, `{count:launch}` gives "1 launch" or "2 launches"."""

    def __format__(self, noun: str) -> str:
        return counted(int(self), noun)


class _Detail(str):
    """In a sentence, `{0:kernel}` shows a detail that starts with a kernel's symbol, with that symbol demangled."""

    def __format__(self, kind: str) -> str:
        symbol, space, rest = self.partition(" ")
        return readable_name(symbol) + space + rest if kind == "kernel" else str(self)


def _reason(code: str, sentence: str) -> Reason:
    _SENTENCES[code] = sentence
    return Reason(code)


# The launch was not selected.
TRACE_MODE = _reason("trace-mode", "the mode is trace")
FILTERED = _reason("filtered", "the filters did not select it")
SKIPPED = _reason("skipped", "--skip leaves out the first matching launches")
COUNT_REACHED = _reason("count-reached", "--count had been reached")
NOT_TRIGGERED = _reason("not-triggered", "it did not meet the trigger")
HCCL = _reason(
    "hccl", "it is an HCCL kernel, which cannot run without the other ranks; to dump it, name it with --kernel"
)

# It is of a kind that cannot be dumped.
IN_GRAPH = _reason("in-graph", "it was recorded into a graph, and a graph runs its kernels without launch calls")
IN_UPDATE = _reason("in-update", "the call did not run the kernel, but replaced a task of a graph (a task update)")
IN_MODEL = _reason("in-model", "it did not run, since the tasks of a persistent stream run only as part of a model")
IN_CONDITIONAL = _reason(
    "in-conditional", "it was recorded into a conditional part of a graph, where msdump cannot copy tensors"
)
BEGUN_BEFORE_ATTACH = _reason("begun-before-attach", "the recording of its graph began before msdump was attached")
GRAPH_OVER_RING = _reason(
    "graph-over-ring",
    "the selected tensors of its graph need more than half of dump.ring_bytes or flight.max_bytes; raise that "
    "limit, or select fewer kernels",
)
OVER_GRAPH_BYTES = _reason("over-graph-bytes", "its copies in the graph do not fit in dump.graph_bytes")
SHADOW_FAILED = _reason("shadow-failed", "adding its copies to the graph failed: {status}")
EXECUTION_NOT_COPIED = _reason("execution-not-copied", "it ran in a graph, and --graphs did not select this execution")
RING_STAYED_FULL = _reason(
    "ring-stayed-full", "earlier launches left no room in dump.ring_bytes within dump.stream_timeout"
)
STREAM_FULL = _reason("stream-full", "its stream was not moving, and more copies could have blocked the program")
NOT_EXECUTED = _reason("not-executed", "this execution of its graph ended before it")
UNWAITABLE = _reason(
    "unwaitable", "the host cannot wait for its stream, because that is a CPU-schedule stream or a device-only stream"
)
AI_CPU = _reason("ai-cpu", "it runs on the AI CPU, and this call's arguments have no documented layout")
FUSION = _reason("fusion", "the kernel is fused with communication, and cannot run without the other ranks")
FFTS = _reason("ffts", "FFTS+ tasks have no argument block")
NO_ARGUMENTS = _reason("no-arguments", "the program built its arguments before msdump had hooked the runtime")
UNREAD_ARGUMENTS = _reason("unread-arguments", "its arguments could not be read")
LARGE_BLOCK = _reason("large-block", "its argument block is larger than {size}")
UNKNOWN_SIZE = _reason(
    "unknown-size",
    "{text} points to memory whose allocation msdump did not see: give it a dtype and a shape in a signature",
)

# Saving it did not work.
OVER_BUDGET = _reason("over-budget", "it does not fit in --max-bytes")
UNREACHABLE = _reason("unreachable", "msdump did not answer the program in time")
INCOMPLETE = _reason("incomplete", "incomplete: the program ended while its inputs were being saved")
NEVER_RETURNED = _reason("never-returned", "the program ended inside the launch call")
CUT_SHORT = _reason("cut-short", "msdump stopped recording before this launch had finished")
NOT_LANDED = _reason("not-landed", "its stream had not reached it when the capture was written")
ENDED_BEFORE_INPUTS = _reason("ended-before-inputs", "the program ended before its stream had reached it")
STREAM_STOPPED = _reason("stream-stopped", "its stream stopped or was destroyed before its tensors were copied")
LAGGED = _reason("lagged", "it had not finished when {amount:g} later launches had been made")
STREAM_TIMEOUT = _reason(
    "stream-timeout", "the stream's earlier work had not finished after {amount:g} s (dump.stream_timeout)"
)
STREAM_WAIT_FAILED = _reason("stream-wait-failed", "waiting for the stream failed: {status}")
COPY_FAILED = _reason("copy-failed", "copying from the device failed: {status}")
CHANGED_WHILE_SAVED = _reason("changed-while-saved", "other work changed its tensors while they were being saved")
NO_BUFFER = _reason("no-buffer", "msdump's buffers were in use by other launches, whose copies did not finish")
WRITE_FAILED = _reason("write-failed", "writing the capture failed: {text}")

# Its outputs are missing.
OUTPUTS_OFF = _reason("outputs-off", "outputs were turned off")
FINGERPRINTS_ONLY = _reason(
    "fingerprints-only", "the session saves only fingerprints (a hash and statistics of each tensor)"
)
INPUTS_ONLY = _reason("inputs-only", "flight mode saves inputs only")
OUTPUTS_OVER_BUDGET = _reason("outputs-over-budget", "its outputs do not fit in --max-bytes")
ENDED_BEFORE_OUTPUTS = _reason("ended-before-outputs", "the program ended before the outputs were saved")
STILL_RUNNING = _reason("still-running", "the kernel had not finished when the capture was written")
KERNEL_TIMEOUT = _reason("kernel-timeout", "the kernel was still running after {amount:g} s (dump.kernel_timeout)")
KERNEL_FAILED = _reason("kernel-failed", "the kernel failed with {status}")
KERNEL_WAIT_FAILED = _reason("kernel-wait-failed", "waiting for the kernel failed: {status}")
INTERRUPTED = _reason("interrupted", "this execution of its graph ended while the kernel was running")
NO_REFERENCE = _reason("no-reference", "the case that `msdump try` ran expects no values for some outputs")
NO_RESULTS = _reason("no-results", "it was imported without expected outputs (--expect)")

# Flight mode did not keep it.
IN_WINDOW = _reason("in-window", "it was in the flight window, which had not been saved when the capture was written")
LEFT_WINDOW = _reason("left-window", "later launches pushed it out of the flight window")
PROCESS_ENDED = _reason(
    "process-ended", "its process had ended, and the flight windows of later processes replaced its flight window"
)
NO_NEED = _reason("no-need", "nothing failed or hung after it ran, so flight mode did not save it")
NOT_REACHED = _reason("not-reached", "the device had not reached it when the flight window was saved")
AFTER_FAILURE = _reason("after-failure", "it came after the launch that went wrong")
LARGER_THAN_WINDOW = _reason("larger-than-window", "its inputs are larger than flight.max_bytes")
WINDOW_FULL = _reason(
    "window-full",
    "flight.max_bytes had no free range that was large enough, because unfinished launches were using the memory",
)
ARGUMENTS_CHANGED = _reason(
    "arguments-changed",
    "its arguments reached the device after the launch call, when msdump had already queued its copies",
)
MEMORY_CHANGED = _reason("memory-changed", "its tensors were allocated or freed during the launch call")
QUEUEING_FAILED = _reason("queueing-failed", "queueing the copies failed: {status}")
PINNING_FAILED = _reason("pinning-failed", "pinning the memory for the copies failed: {status}")

# What a culprit did.
FAILED = _reason("failed", "failed with {status}")
FAILED_BY_THEN = _reason(
    "failed-by-then",
    "failed with {status}; if the runtime reported the error late, the failure happened up to {amount:g} executions "
    "earlier",
)
HUNG = _reason("hung", "was still running after {amount:g} s")
STUCK = _reason(
    "stuck",
    "was still waiting for earlier work on its stream after {amount:g} s; that work may be a launch that was not "
    "selected",
)
RUNNING_AT_END = _reason("running-at-end", "was running when the program ended")
DUMPED_BY_CANN = _reason("dumped-by-cann", "faulted, and CANN dumped it")

# A run's warnings: launches were missed.
TERMINATED = _reason(
    "terminated", "SIGTERM ended msdump but not the program, which keeps running and is no longer recorded"
)
CHILD_OUTLIVED = _reason(
    "child-outlived", "a child process was still running when the program ended; its later launches are not recorded"
)
OUTLIVED = _reason(
    "outlived", "process {0} was still running when the program ended; its later launches are not recorded"
)
STOPPED_EARLY = _reason("stopped-early", "recording stopped early, and later launches are missing: {0}")
BECAME_ANOTHER = _reason(
    "became-another", "process {0} called exec to run another program, which has no hooks; attach again"
)
NO_JOURNAL = _reason("no-journal", "process {0} could not write to TMPDIR; its later launches are missing")
UNHOOKED_CALL = _reason("unhooked-call", "{0} could not be hooked, so its calls were missed: {1}")
UNHOOKED_PROCESS = _reason("unhooked-process", "process {0} ({1}) could not be hooked, so it was not recorded: {2}")
UNHOOKED_PROCESSES = _reason(
    "unhooked-processes",
    "process {0} ({1}) could not be hooked, so it was not recorded: {2}. The same is true of {count:more process}",
)

# A run's warnings about graphs.
GRAPH_HUNG = _reason(
    "graph-hung",
    "execution {0} of graph {1} in process {2} was still running after {amount:g} s, so the flight window was saved",
)
TILING_CHANGED = _reason(
    "tiling-changed",
    "the tiling of {0:kernel} in graph {1} lies in device memory, and has changed since the kernel was recorded",
)

# Why a process cannot be hooked.
NO_SUPERVISOR = _reason(
    "no-supervisor",
    "msdump's supervisor process, which installs the hooks, did not answer it; the supervisor has ended, has "
    "stalled, or is in another network namespace",
)
SECCOMP = _reason(
    "seccomp",
    "it has a seccomp filter that msdump does not have, and the filter may kill it when the hooks make a system "
    "call; to accept that risk, run msdump with MSDUMP_ALLOW_SECCOMP=1",
)
FEW_DESCRIPTORS = _reason("few-descriptors", "its limit on open files is too low; raise its `ulimit -n` to 64")
FILES_OUT_OF_REACH = _reason(
    "files-out-of-reach",
    "it runs as user {0}, who cannot access TMPDIR or msdump's own files; give that user access to both, or run "
    "msdump as that user",
)
TRACED = _reason("traced", "{0} is already tracing it; run it without a debugger or strace")
EMULATED = _reason("emulated", "it runs inside {0}, where Frida cannot install the hooks; run it directly")
THREAD_SANITIZER = _reason(
    "thread-sanitizer", "it is built with ThreadSanitizer, which makes Frida crash; use a build without it"
)
STATIC = _reason("static", "it has not loaded libc.so; a static program cannot be hooked")
STOPPED = _reason("stopped", "it is stopped; continue it with `kill -CONT {0}`")
FIRST_THREAD_ENDED = _reason(
    "first-thread-ended", "its first thread has ended, and Frida needs that thread; keep the first thread alive"
)
LITTLE_ROOM = _reason(
    "little-room", "its limit `ulimit {0}` is too low for Frida's threads and memory; raise the limit"
)
YAMA_FOR_NOBODY = _reason("yama-for-nobody", "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot")
YAMA_FOR_ROOT = _reason("yama-for-root", "kernel.yama.ptrace_scope is 2; run as root, or set it to 1 with sysctl")
YAMA_FOR_ANCESTORS = _reason(
    "yama-for-ancestors",
    "kernel.yama.ptrace_scope is 1; set it to 0 with sysctl, or start the program with `msdump run`",
)
ACCESS_DENIED = _reason(
    "access-denied",
    "Linux denies access to it. This happens when a program is setuid, has changed its user, has capabilities or is "
    "not dumpable; msdump needs CAP_SYS_PTRACE for such a program",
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
SUPERVISOR_BUSY = _reason("supervisor-busy", "msdump's supervisor (process {0}) is still busy, and will end by itself")
SUPERVISOR_ENDED = _reason("supervisor-ended", "msdump's supervisor process ended early: {0}")
SUPERVISOR_PRINTED = _reason("supervisor-printed", "{0}")
LATE_CHILD = _reason(
    "late-child",
    "process {0} made its first runtime call after its parent had forked more than {1} more times, so msdump does "
    "not know which kernels and memory it inherited",
)
UNKNOWN_TASK_FAILED = _reason(
    "unknown-task-failed",
    "task {0} of stream {1} on device {2} in process {3} failed with {status}; msdump saw no launch for this task, "
    "so it may be part of a graph",
)
LAST_MOMENT_MISSED = _reason(
    "last-moment-missed",
    "msdump could not pin its own memory in process {0}, so it may have missed the last launches of that "
    "process. A launch that seems unfinished may have finished (`msdump doctor` says why)",
)
UNMATCHED_SIGNATURE = _reason(
    "unmatched-signature", "the signature {0!r} matches none of the kernels that were launched"
)
NO_SUCH_VALUE = _reason(
    "no-such-value",
    "{0:kernel} has no scalar or tiling field {1!r} in its argument block, so the condition is never true for it: "
    "give the name in a signature, or choose kernels with --kernel",
)
OPERATOR_RECORD_MISFIT = _reason(
    "operator-record-misfit",
    "{0:kernel}: the tensors that aclnn describes for this launch do not match the kernel's arguments, so their "
    "types were not used",
)
OPERATOR_KNOWN_LATE = _reason(
    "operator-known-late",
    "{0:kernel}: its first launch was not selected, because msdump learned only after that launch that the kernel "
    "belongs to the operator {1}; select it by its aclnn call, or with --kernel",
)
MORE_REMARKS = _reason("more-remarks", "only the first {0} warnings about individual kernels are listed")

# The runtime refused launches, and the likely causes.
REFUSED = _reason("refused", "the runtime refused {count:launch} of {0:kernel}: {1} returned {status}")
REFUSED_FOR_CAUSE = _reason(
    "refused-for-cause",
    "the runtime refused {count:launch} of {0:kernel}: {1} returned {status}; the likely cause is {2}",
)
MORE_REFUSED = _reason("more-refused", "the runtime refused {count:more launch}; only {0} kinds are listed")
BAD_PARAMETER = _reason("bad-parameter", "an invalid argument block, placeholder or launch attribute")
NO_CONTEXT = _reason("no-context", "a thread that has no context")
OTHER_CONTEXT = _reason("other-context", "a stream of another context")
STALE_HANDLE = _reason(
    "stale-handle", "a function, stream or argument handle that has been released or belongs to another device"
)
BROKEN_GRAPH = _reason("broken-graph", "an earlier error in the capture of its graph")
LONG_UPDATE = _reason("long-update", "a task update that has more launches than the task group that it updates")
WRONG_CORE_FOR_UPDATE = _reason("wrong-core-for-update", "that a task update accepts only cube and vector kernels")
NO_BLOCKS = _reason("no-blocks", "a block count of 0, which often comes from an empty tensor")
EARLIER_KERNEL = _reason("earlier-kernel", "an earlier kernel that failed")
MANY_BLOCKS = _reason("many-blocks", "a block count above {0}")

# What --nan found, and what it could not see.
MADE_NAN = _reason("made-nan", "it produced NaN or infinity in {0} from finite inputs")
MADE_NAN_AS_SEEN = _reason(
    "made-nan-as-seen",
    "it produced NaN or infinity in {0} from finite inputs, but msdump could not check all of its tensors completely",
)
NAN_PARTLY_CHECKED = _reason("nan-partly-checked", "{0:kernel} was checked only in part for NaN: {1}")
NAN_NOT_CHECKED = _reason("nan-not-checked", "{0:kernel} was not checked for NaN: {1}")
NO_TYPES = _reason("no-types", "no types are known; give them in a signature, or set trigger.dtype")
NAN_MAY_BE_MISSED = _reason(
    "nan-may-be-missed", "--nan could not check every launch completely, so it may have missed the first NaN"
)
NAN_MAY_BE_PASSED_ON = _reason(
    "nan-may-be-passed-on",
    "{0} now holds NaN or infinity, which may have come from {1}. The size of {1} is a guess, so the NaN or infinity "
    "seen in it may lie past its real end: give the shapes in a signature",
)
NO_TYPE = _reason("no-type", "the type of {0} is not known: give it in a signature, or set trigger.dtype")
GAP = _reason("gap", "{1}")

# A launch's notes.
OF_KERNEL = _reason("of-kernel", "{0:kernel}: {1}")
OF_CALL = _reason("of-call", "{0:kernel}: {1}; it was called from {2}")
SIGNATURE_UNUSED = _reason("signature-unused", "its signature was not used: {0}")
NEEDS_PEERS = _reason("needs-peers", "it communicates with other ranks, which a replay does not have")
NO_TILING = _reason(
    "no-tiling", "msdump does not know which argument holds {0}: give that argument `role: tiling` in the signature"
)
TILING_SIZE = _reason("tiling-size", "its tiling has {0} bytes, but {1} has {2}: the header may be out of date")
UNKNOWN_CORE = _reason(
    "unknown-core",
    "the runtime did not say which type of core runs the kernel, so a replay on a device may choose the wrong type",
)
EARLIER_FAILURE = _reason("earlier-failure", "earlier work on this stream had failed with {status}")
LATE_POINTERS = _reason(
    "late-pointers",
    "device addresses were written into a tensor after msdump had queued its copies, so the memory that they point "
    "to was not saved; capture with --wait to save it",
)
POINTERS_IN_FLIGHT = _reason(
    "pointers-in-flight", "a tensor holds device addresses, and flight mode did not save what they point to"
)
EXPORTED = _reason("exported", "exported from a capture in which it was launch {0}")
TRIED = _reason(
    "tried", "`msdump try` made this launch ({0}). The values after the launch are the expected ones, not the kernel's"
)
SAVED = _reason("saved", "saved from launch {0} of another capture")
SAVED_CHANGED = _reason(
    "saved-changed",
    "saved from launch {0} of another capture, with changed arguments: the stored outputs come from the original "
    "arguments",
)

# An imported launch's notes.
OUTPUT_SIZE_UNUSED = _reason(
    "output-size-unused",
    "output_size was ignored because there is no output_name; MindStudio's kernel-launcher ignores it too",
)
UNKNOWN_KEYS = _reason("unknown-keys", "{0}unknown keys were not used: {1}")
BINARY_BESIDE = _reason("binary-beside", "the dump does not name its binary, so msdump used {0} from the same folder")
BAD_SIDECAR = _reason("bad-sidecar", "{0} was not used, because it is not a kernel's .json description file in UTF-8")
TYPES_FROM_EXPORT = _reason("types-from-export", "names and types are from the {0} that `msdump export` wrote")
OUTPUTS_FROM_EXPORT = _reason(
    "outputs-from-export", "names, types and expected outputs are from the {0} that `msdump export` wrote"
)
BAD_MANIFEST = _reason(
    "bad-manifest", "{0} was not used, because it does not have the format that `msdump export` writes"
)
OTHER_MANIFEST = _reason(
    "other-manifest", "{0} and its expected outputs were not used, because they describe another launch"
)
FILLER_TILING = _reason(
    "filler-tiling",
    "the tiling was left out, because the export added it only as a dummy that MindStudio's kernel-launcher needs",
)
AFTER_FAULT = _reason(
    "after-fault",
    "CANN saved the buffers after the fault, so the kernel may already have overwritten some of them; CANN writes "
    "zeros for a buffer whose address was invalid",
)
OPERATOR = _reason("operator", "the operator is {0}")
INPUTS_FROM_END = _reason(
    "inputs-from-end",
    "the dump's log does not say how the sizes of the inputs were found, so the general inputs were read from the "
    "end of the file",
)
UNKNOWN_TYPE_NUMBER = _reason("unknown-type-number", "slot {0} has type number {1}, which msdump reads as bytes")
SHAPE_UNUSED = _reason("shape-unused", "the shape of slot {0} does not fit its {1} bytes, and was not used")
TILING_BY_PLACE = _reason(
    "tiling-by-place", "msdump assumes that slot {0} is the tiling, because of its position in the dump"
)
PEER_CONTEXT = _reason(
    "peer-context", "slot {0} is a context for communication with other ranks, which a replay does not have"
)
OUTPUT_PATH_UNUSED = _reason("output-path-unused", "the data_path of an output was ignored; `msprof op` ignores it too")
NO_BLOCKDIM = _reason("no-blockdim", "the test case has no blockdim, so the block count is 1, as it is for `msprof op`")
REORDERED = _reason("reordered", "the parameters were put in the order that `msprof op` passes them: {0}")
ONLY_LAST_USED = _reason(
    "only-last-used", "the test case has {0} {1} entries, and only the last was used; `msprof op` does the same"
)
LOOSE_ADDRESSES = _reason(
    "loose-addresses", "these arguments look like addresses, but the dump does not hold their memory: {0}"
)
UNINITIALISED = _reason("uninitialised", "these buffers were uninitialised, so they are filled with zeros: {0}")
NO_MEMBERS = _reason(
    "no-members", "the kernel takes a list of tensors, and this format does not hold the tensors in the list"
)
SCALARS_MAY_BE_MISSING = _reason(
    "scalars-may-be-missing",
    "msdump does not know how many arguments the kernel takes, so scalars may be missing; add them with --arg",
)

# Version 1 stored only the sentence.
SENTENCE = _reason("sentence", "{text}")


def has_code(reason: Reason | str, kind: Reason) -> bool:
    return isinstance(reason, Reason) and reason.code == kind.code


def sentence(reason: Reason | str, *, is_detail: bool = False) -> str:
    if isinstance(reason, str):
        return reason
    if (wording := _SENTENCES.get(reason.code)) is None:
        return f"the reason has the code {reason.code}, which only a newer version of msdump can explain"
    if "{" not in wording:
        return wording
    status = _OWN_STATUSES.get(reason.status) or describe_code(reason.status)
    count = _Count(min(abs(reason.amount), 1 << 64))
    details = [
        ("?" if is_detail else sentence(each, is_detail=True)) if isinstance(each, Reason) else each
        for each in reason.details
    ]
    named = {"status": status, "amount": reason.amount, "count": count, "size": format_size(int(count))}
    return wording.format(*map(_Detail, (*details, *_UNKNOWN_DETAILS)), text=reason.text, **named)


def culprit_sentence(culprit: Culprit) -> str:
    return f"launch {culprit.launch_id} ({readable_name(culprit.kernel)}) {sentence(culprit.reason)}"
