"""The fields of each journal record. A name that starts with `*` is a length, whose bytes follow the words."""

from collections.abc import Iterator

from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Call, Kind, Meaning
from msdump._journal.protocol import COMMON_FIELDS, Notice

# They follow the parameters of a launch call.
LAUNCH_FIELDS = ["strided", "*views", "*sizes", "time_ns", "device", "graph", "task", "ticket", "snapshot"]
NOTICE_FIELDS: dict[Notice, list[str]] = {
    Notice.OPERATOR_CALL: ["is_open", "has_records", "is_generated", "*name", "*type"],
    Notice.OPERATOR_RECORD: ["*type", "*tensors"],
    Notice.FAILURE: ["task", "device", "code", "*unsettled"],
    Notice.EXECUTION: ["graph", "stream", "device", "serial", "time_ns", "ticket", "matched", "decision", "snapshot"],
    Notice.START: ["pid", "parent", "forked_at"],
    Notice.STACK: ["name", "*account"],
    Notice.ORIGIN: ["native", "python"],
    Notice.FORK: ["position"],
    Notice.HOOK: ["*symbol", "*problem"],
    Notice.FACTS: ["*soc", "*rank", "*command", "simulated"],
    Notice.TIMING: ["ticket", "device", "stream", "queued_ns", "start_us", "duration_ns"],
    Notice.BUILT: ["handle", "recipe", "*steps", "*values"],
    Notice.RECOVERED_BINARY: ["binary", "*image"],
    Notice.RECOVERED_FUNCTION: ["function", "binary", "key", "kernel_type", "*name", "ffts", "overflow"],
}


def _fields_of(call: Call) -> Iterator[str]:
    for parameter in call.parameters:
        name = parameter.name
        if parameter.kind in (Kind.WORD, Kind.U32, Kind.OUT):
            yield name
        elif parameter.kind is Kind.FILE:
            yield from (f"*{name}", "*image", "*sidecar")
        elif parameter.kind is Kind.LIVE_HANDLE:
            yield from (name, "live_address", "*live")
        elif parameter.kind is Kind.BINARY:
            yield from ("magic", f"*{name}")
        elif parameter.kind is Kind.ARGS_EX:
            yield from (f"*{name}", "*args", "*pairs")
        elif parameter.kind is Kind.ARGS_ARRAY:
            yield from (f"*{name}", "*places")
        elif parameter.kind is Kind.HOST_OR_DEVICE:
            yield from ("device_args", f"*{name}")
        else:
            yield f"*{name}"
    if call.meaning.is_launch:
        yield from LAUNCH_FIELDS
    elif call.meaning is Meaning.OPEN_RANGE:
        yield "range"
    elif call.meaning is Meaning.BEGIN_UPDATE:
        yield "running"
    elif call.meaning is Meaning.END_GRAPH:
        yield "lost"


FIELDS = {number: list(_fields_of(call)) for number, call in enumerate(CALLS)}
FIELDS |= {notice.value: fields for notice, fields in NOTICE_FIELDS.items()}


def field_names(number: int) -> list[str]:
    return [*COMMON_FIELDS, *(field.lstrip("*") for field in FIELDS[number])]
