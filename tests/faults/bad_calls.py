"""For each hooked call, a good set of arguments and every way to spoil one, for programs/make_calls.c."""

from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Kind, Meaning

_VECTOR_MAGIC = 0x41415246
# Cut to 32 bits, the last is 8 MiB. The runtime would really copy 4 GiB.
_BAD_NUMBERS = (0, 1 << 20, (1 << 64) - (1 << 32) + (1 << 23))
_BAD_POINTERS = (0, "unmapped", "last-byte")
_CAN_BE_STALE = ("memory", "stream", "event", "context", "graph", "binary", "function", "block", "args", "final-args")

# Only aclnn's own code makes the last two kinds, with its own strings and executors.
NOT_CALLED = {Meaning.UNHOOKED, Meaning.NAME_OPERATOR, Meaning.RUN_OPERATOR}

_BY_KIND = {
    Kind.OUT: "out",
    Kind.BYTES: "bytes",
    Kind.HOST_OR_DEVICE: "bytes",
    Kind.PAIRS: [8 << 32],
    Kind.TEXT: "'nothing",
    Kind.FILE: "path",
    # One attribute: the schedule mode.
    Kind.OPTIONS: [[1], 1],
    Kind.BINARY: [_VECTOR_MAGIC, "image", "image-size"],
    Kind.TASK_CONFIG: "bytes",
    Kind.NAMES: ["'library", "'nothing", "'operator"],
    Kind.ARGS_EX: ["bytes", [8 << 32], 16, 1 << 32],
    Kind.ARGS_ARRAY: ["bytes"],
}
_BY_NAME = {
    **dict.fromkeys(["function", "stream", "binary", "stub", "param"]),
    **dict.fromkeys(["size", "payload_size", "user_size"], 16),
    **dict.fromkeys(["blocks", "count", "rank", "depth", "words", "grid_z", "block_z", "device"], 1),
    **dict.fromkeys(["grid_xy", "block_xy"], 1 << 32 | 1),
    **dict.fromkeys(["address", "device_args"], "new-memory"),
    **dict.fromkeys(["buffer", "executor"], "bytes"),
    **dict.fromkeys(["shape", "strides", "storage"], "dims"),
    **{name: f"new-{name}" for name in ("tensor", "graph", "context")},
    **dict.fromkeys(["shape", "strides", "storage"], "dims"),
    "task": "out",
    "handle": "new-args",
    "host": "page",
    "symbol": "stub",
    "stub_name": "'stub",
    "args": ["bytes", 0, 16],
    "info": ["bytes"],
    "ms": 100_000,
}
# Where a name means something else. Parameters that the call table leaves out are numbered.
_BY_MEANING = {
    Meaning.RESERVE_SIZES: {"index": "bytes"},
    Meaning.LOAD_FILE: {"options": [[1], 1]},
    Meaning.LOAD_DATA: {"image": "image", "size": "image-size"},
    Meaning.UNLOAD: {"binary": "new-binary"},
    Meaning.REGISTER_HOST: {"size": 4096},
    Meaning.ARGS_RESERVE_PAYLOAD: {"handle": "new-placeholder-args"},
    Meaning.ARGS_UPDATE: {"size": 8},
    Meaning.LAUNCH_HANDLE: {"handle": "new-final-args"},
    Meaning.BLOCK_APPEND_ADDRESS: {"handle": "new-block", 1: "new-memory"},
    Meaning.BLOCK_APPEND_PAYLOAD: {"handle": "new-block", "size": 8, 2: "bytes"},
    Meaning.BLOCK_RESET: {"handle": "new-block"},
    Meaning.BLOCK_DESTROY: {"handle": "new-block"},
    Meaning.LAUNCH_BLOCK: {"handle": "new-block"},
    Meaning.BEGIN_GRAPH: {"stream": "new-stream", 1: 2},
    Meaning.DESTROY_STREAM: {"stream": "new-stream"},
    Meaning.SYNC_EVENT: {0: "new-event", 1: 100_000},
}
_BY_CALL = {
    "aclrtKernelArgsInitByUserMem": {"handle": "page", "size": 1024},
    "rtsKernelArgsInitByUserMem": {"handle": "page", "size": 1024},
    "rtBinaryLoadWithoutTilingKey": {"image": "image", "size": "image-size"},
    "rtFunctionRegister": {"function": "new-memory"},
    "rtRegisterFuncSymbol": {"function": "new-memory"},
    "rtCpuKernelLaunchWithFlag": {"library": "'library"},
    "rtAicpuKernelLaunchExWithArgs": {"args": ["bytes", 0, 0, 16]},
    "rtKernelLaunchFwk": {"args": "new-memory"},
    "rtKernelLaunchEx": {"args": "new-memory"},
    "rtGetC2cCtrlAddr": {1: "bytes"},
}


def good_arguments(call):
    special = _BY_MEANING.get(call.meaning, {}) | _BY_CALL.get(call.name, {})
    values = []
    for parameter in call.parameters:
        usual = _BY_KIND.get(parameter.kind) or _BY_NAME.get(parameter.name, 0)
        values.append(special.get(parameter.name, parameter.name if usual is None else usual))
    return values + [value for name, value in special.items() if isinstance(name, int)]


def _spoilt(value):
    if isinstance(value, int) or value == "image-size":
        yield from (number for number in _BAD_NUMBERS if number != value)
        return
    # A runtime would itself crash on a wild one of these. The simulated one just never looks at a shape.
    yield from [0] if value in ("out", "dims", "param", "new-tensor") or "-args" in value else _BAD_POINTERS
    if isinstance(value, list):
        yield from _with_one_spoilt(value)
    elif (name := value.removeprefix("new-")) in _CAN_BE_STALE:
        yield f"stale-{name}"


def _with_one_spoilt(values):
    for index, value in enumerate(values):
        for bad in _spoilt(value):
            yield [*values[:index], bad, *values[index + 1 :]]


def _text(values):
    return " ".join(f"[ {_text(value)} ]" if isinstance(value, list) else str(value) for value in values)


def lines_of(call):
    """The good call first."""
    good = good_arguments(call)
    all_wild = [value if isinstance(value, int) or value in ("out", "dims") else "unmapped" for value in good]
    for arguments in (good, *_with_one_spoilt(good), all_wild, [0] * len(good)):
        yield f"{call.name} {_text(arguments)}"


def hooked_calls(exported):
    # aclFinalize has no argument to spoil, and nothing would work after it.
    return [c for c in CALLS if c.meaning not in NOT_CALLED and c.name != "aclFinalize" and c.name in exported]
