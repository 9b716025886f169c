"""What the recorder and Python exchange.

After a change, run `python -m msdump._journal.protocol_header > hooks/recorder/protocol.h`.
"""

import struct
from enum import IntEnum

from msdump._acl.calls import CALLS
from msdump._config.settings import MAX_SCOPE_BYTES
from msdump._journal.struct_layout import Field, Layout

MAX_PARAMS = 12
MAX_ORDERS = 64
STAGING_BYTES = 88 << 20
MAX_FIELDS = 24
RECORD_IDS = 256
# An entry's name is its offset, in units of the alignment, and above that a serial number.
ENTRY_ALIGNMENT = 64
ENTRY_PLACE_BITS = 35
# Functions share them, so that revoking one's rules may cost another a question.
RULE_VERSIONS = 4056
# More than a stream can have queued.
MAX_FOLLOWED_EXECUTIONS = 4096
MAX_REMEMBERED_STACKS = 1 << 14
MAX_OPERATOR_NAME = 160
OPERATOR_TENSOR_BYTES = 44
DTYPE_CODES = 64


class Action(IntEnum):
    """What the recorder does before and after a call, in addition to journalling it."""

    RECORD = 0
    RELEASE = 1
    LOAD = 2
    UNLOAD = 3
    OPEN_HANDLE = 4
    GROW_HANDLE = 5
    LAUNCH = 6
    SYNC_STREAM = 7
    SYNC_DEVICE = 8
    DESTROY_STREAM = 9
    LIST_LAUNCH = 10
    STAGE_LAUNCH = 11
    CREATE_TENSOR = 12
    RESERVE_SIZES = 13
    ANNOUNCE_SIZES = 14
    BEGIN_GRAPH = 15
    END_GRAPH = 16
    OPEN_RANGE = 17
    CLOSE_RANGE = 18
    SYNC_EVENT = 19
    TEAR_DOWN = 20
    FINISH_HANDLE = 21
    TELL_LAST_TASK = 22
    BEGIN_UPDATE = 23
    END_UPDATE = 24
    BIND_STREAM = 25
    UNBIND_STREAM = 26
    PEEK_ERROR = 27
    TAKE_ERROR = 28
    TAKE_MESSAGE = 29
    ALLOCATE = 30
    FREE = 31
    UNMAP = 32
    MAP = 33
    CLOSE_IMPORT = 34
    INIT_TENSOR = 35
    MOVE_TENSOR = 36
    DESTROY_TENSOR = 37
    QUEUE_TASK = 38
    BEGIN_GROUP = 39
    END_GROUP = 40
    RUN_GRAPH = 41
    DESTROY_GRAPH = 42
    # Kernels gain memory whose extent the recorder does not learn from the call.
    IMPORT = 43
    # The recorder tells the calls of aclnn by this range.
    NAME_CALL = 64
    RUN_HAND_WRITTEN = 65
    PLAN_GENERATED = 66
    NAME_GENERATED = 67
    RUN_GENERATED = 68
    NUMBER_NAME = 69
    TELL_STREAM_ATTRIBUTE = 70
    TAKE_OPERATOR_RECORD = 71


class Role(IntEnum):
    """A parameter has a role when the call table gives it the role's name."""

    FUNCTION = 0
    STREAM = 1
    HANDLE = 2
    SIZE = 3
    BUFFER = 4
    PAYLOAD_SIZE = 5
    STUB = 6
    BINARY = 7
    KEY = 8
    DEVICE = 9
    CONTEXT = 10
    GRAPH = 11
    ADDRESS = 12
    TENSOR = 13


class Service(IntEnum):
    """Functions of the runtime and of Python that the recorder calls."""

    COPY = 0
    SYNC = 1
    SYNC_WITH_TIMEOUT = 2
    GET_DEVICE = 3
    SOC_NAME = 4
    DEFAULT_STREAM = 5
    CAPTURE_INFO = 6
    PEEK_ERROR = 7
    TAKE_ERROR = 8
    TAKE_MESSAGE = 9
    EXCHANGE_CAPTURE_MODE = 10
    PARAM_COUNT = 11
    PARAM_INFO = 12
    ADDRESS_RANGE = 13
    FUNCTION_OF_SYMBOL = 14
    FUNCTION_NAME = 15
    BINARY_OF_FUNCTION = 16
    BINARY_IMAGE = 17
    SYNC_ADDRESS = 18
    OVERFLOW_ADDRESS = 19
    LISTEN_AS_MODULE = 20
    LISTEN = 21
    LAST_TASK = 22
    STREAM_ID = 23
    QUEUE_COPY = 24
    PIN = 25
    POINTER_ATTRIBUTES = 26
    CREATE_EVENT = 27
    RECORD_EVENT = 28
    QUERY_EVENT = 29
    ELAPSED_TIME = 30
    EVENT_TIME = 31
    DESTROY_EVENT = 32
    CURRENT_CONTEXT = 33
    ONLY_SIMULATED = 34
    RT_STREAM_FLAGS = 35
    ACL_STREAM_FLAGS = 36
    FUNCTION_ATTRIBUTE = 37
    FUNCTION_OF_KEY = 38
    SET_CONTEXT = 39
    UNPIN = 40
    ALLOCATE_PINNED = 41
    FREE_PINNED = 42
    PYTHON_VERSION = 43
    PYTHON_IS_RUNNING = 44
    PYTHON_THREAD = 45
    PYTHON_LINE = 46
    PYTHON_TRACES_REFERENCES = 47
    ALLOCATE = 48
    FREE = 49
    LAST_TASK_AND_STREAM = 50
    BEGIN_GROUP = 51
    END_GROUP = 52
    BEGIN_UPDATE = 53
    END_UPDATE = 54


class Decision(IntEnum):
    """Why a launch did or did not wait for Python."""

    TRACE_MODE = 0
    FILTERED = 1
    SKIPPED = 2
    COUNT_REACHED = 3
    OVER_BUDGET = 4
    UNREACHABLE = 5
    SELECTED = 6
    # Written before a selected launch is passed on; another record follows with its status.
    ANNOUNCED = 7
    NOT_DUMPABLE = 8
    IN_GRAPH = 9
    # These four say what became of the copies that were to be queued for a selected launch.
    COPIED = 10
    COPY_FAILED = 11
    RING_FULL = 12
    AFTER_FAILURE = 13
    # Like IN_GRAPH, these three follow from the stream alone.
    IN_UPDATE = 14
    IN_MODEL = 15
    UNWAITABLE = 16
    # It was selected, but too many copies are queued on its stream.
    STREAM_FULL = 17


class Notice(IntEnum):
    """Journal records that are not runtime calls."""

    # The aclnn call that the thread's next launches belong to, or that they belong to none.
    OPERATOR_CALL = 0xFB
    # Describes the thread's last launch.
    OPERATOR_RECORD = 0xFC
    STACK = 0xF9
    ORIGIN = 0xFA
    EXECUTION = 0xED
    FORK = 0xEE
    FAILURE = 0xEF
    START = 0xF0
    HOOK = 0xF1
    FACTS = 0xF2
    RECOVERED_BINARY = 0xF5
    RECOVERED_FUNCTION = 0xF6
    TIMING = 0xF7
    BUILT = 0xF8


assert len(CALLS) <= min(Notice), "calls and notices share the ids of records"


class Segment(IntEnum):
    OPEN = 0
    FULL = 1
    ABANDONED = 2


class Question(IntEnum):
    RULING = 0
    DUMP = 1
    # These two are about a launch that is recorded into a graph.
    RULING_IN_GRAPH = 2
    SHADOW = 3
    # An execution of a graph has found the ring full.
    ROOM = 4
    # Whether the open mstx ranges select an execution of a graph.
    IN_RANGE = 5


class Order(IntEnum):
    # With the ruling on the function, and whether the thread is to come back after its launch call. In
    # answer to Question.RULING, that means that the function's next launch asks again.
    PROCEED = 0
    KEEP_WAITING = 1
    SYNC = 2
    COPY = 3
    RANGE_START = 4
    RANGE_SIZE = 5
    # Sets where the next copy goes. Copies move that place on.
    SEEK = 6
    # The first time, it comes with the ring's size and descriptor.
    PIN = 7
    # The start and end of memory that the recorder may not know.
    ALLOCATION = 8
    # An address, an operand, and twice its Source plus whether the kernel may write there.
    TERM = 9
    # By the terms so far. With their Reuse, and the place and the value of the function's version.
    QUEUE_COPIES = 10
    # Its result is the name of an entry with no launch, or 0.
    MARK_STREAM = 11
    # Gives the launch a shadow for the terms so far, whose operands are their sizes.
    RECORD_COPIES = 12


class Source(IntEnum):
    """Where the size of a term comes from. Except with UNCHECKED, the term ends at the end of its allocation."""

    OPERAND = 0
    # The word whose number is the operand.
    SIZE_RECORD = 1
    VIEWS = 2
    # The operand, or less if flight mode is short of room.
    POOL = 3
    UNCHECKED = 4


class Reuse(IntEnum):
    """The later launches of the same function for which a rule is valid."""

    # Their pointers lie at the same places, and the same is known about them.
    SAME_LAYOUT = 0
    # And only the pointers differ.
    SAME_VALUES = 1
    NEVER = 2


class Pinning(IntEnum):
    """Whether registering msdump's own memory pins it, and why not."""

    WORKS = 0
    OLD_LINUX = 1
    ABSENT = 2
    PRETENDED = 3


class Refusal(IntEnum):
    """Results of an order that are not runtime codes."""

    NO_SERVICE = -1
    GRAPH_CAPTURE = -2
    NO_MEMORY = -3
    RING_FULL = -4
    UNSEEN_CAPTURE = -5


class RingWord(IntEnum):
    """The words at the start of the ring. The versions of the rules follow, and entries fill the rest."""

    # Random: what a mark holds until the stream overwrites it.
    UNMARKED = 0
    # Set by Python while it saves the flight window. Launches then ask it for their rules, and so wait.
    SAVING = 1
    # Launches that have an entry and are not in the journal yet.
    LAUNCHING = 2
    # Entries whose copies or marks the relay has yet to move here.
    RELAYING = 3
    # Set by Python once it wants no more executions of graphs.
    SKIPS_EXECUTIONS = 4


class EntryWord(IntEnum):
    """The words at the start of an entry.

    The stream writes LANDED after it has copied the inputs, and FINISHED after the kernel and the outputs.
    """

    LANDED = 0
    FINISHED = 1
    # The name xor UNMARKED, which no tensor that later lies here will happen to hold.
    SEALED_NAME = 2
    # Its launch was refused, or Python has taken what it wants.
    IS_UNWANTED = 3
    # No further mark will come, since the stream has stopped or ended.
    IS_DROPPED = 4
    # The recorder's own.
    CLOSED_AT = 5
    # The code with which the runtime refused something that was to follow the kernel.
    LATE_STATUS = 6
    EXTENT_COUNT = 7
    STREAM = 8
    # The recorder's own.
    OUTPUTS_AT = 9
    SIZE = 10
    SERIAL = 11
    NEXT = 12
    OWNER_CONTEXT = 13
    OWNER_DEVICE = 14
    TASK_COUNT = 15


RING_HEADER = Layout(
    "ring_header",
    *(Field(word.name.lower(), atomic=word is not RingWord.UNMARKED) for word in RingWord),
    Field("rule_versions", "uint8_t", RULE_VERSIONS),
    alignment=ENTRY_ALIGNMENT,
)
ENTRY = Layout(
    "ring_entry",
    *(Field(word.name.lower(), atomic=word <= EntryWord.CLOSED_AT) for word in EntryWord),
    alignment=ENTRY_ALIGNMENT,
)
# They follow their entry. The last two count from its start, and an `output_at` of 0 means that there is no such copy.
EXTENT = Layout("extent", *map(Field, ("address", "size", "allocation", "input_at", "output_at")))
CALL_LAYOUT = Layout(
    "call",
    Field("id", "uint16_t"),
    Field("action", "uint8_t"),
    Field("param_count", "uint8_t"),
    Field("kinds", "uint8_t", MAX_PARAMS),
    # For a buffer, the parameter that holds its length.
    Field("lengths", "uint8_t", MAX_PARAMS),
    # Parameter numbers; MAX_PARAMS where the call has none.
    Field("roles", "uint8_t", len(Role)),
    alignment=2,
)
SETTINGS_LAYOUT = Layout(
    "settings",
    *map(Field, ("dumping", "profiling", "graphs", "skip", "count")),
    # One bit per device; 0 selects them all.
    Field("devices"),
    Field("staging_size"),
    # 0 outside flight mode.
    Field("flight_launches"),
    Field("max_guess"),
    # How long an exit waits for a stream that makes no progress.
    Field("patience_ms"),
    # How long a launch waits for a stream that is full of copies and makes no progress.
    Field("stall_ms"),
    # 0 under `msdump run`; otherwise a number that no other attach has.
    Field("attachment"),
    # One bit per aclFormat, and the bits of an element by aclDataType.
    Field("plain_formats"),
    Field("element_bits", "uint8_t", DTYPE_CODES),
    Field("stacks"),
    # The globs of --scope. A newline ends each.
    Field("scopes", "char", MAX_SCOPE_BYTES + 1),
    Field("dumper_name", "char", 104),
    Field("journal_folder", "char", 4000),
)
MAILBOX = Layout(
    "mailbox",
    Field("marker", "char", 24),
    # Tells one build of msdump from another; 0 until the hooks are in place.
    Field("build"),
    Field("hooked_functions"),
    # Whether the calls of torch_npu's task queue are among them.
    Field("follows_queue"),
    # The attachment that the settings belong to; 0 under `msdump run`, and while they are being written.
    Field("offered", atomic=True),
    Field("settings", SETTINGS_LAYOUT),
)
_SEGMENT_HEADER = Layout("segment_header", Field("used", atomic=True), Field("state", atomic=True))
# A record's fields are the thread, the outcome and then the call's own. The header is followed by one word for each
# field that differs from the last record with this id, then by the bytes of the fields that are lengths. Fresh pages
# for the journal cost more than all the rest of tracing, so it is kept short.
_RECORD_HEADER = Layout(
    "record_header",
    Field("size", "uint32_t"),
    # The id in the low byte, and above it one bit per field that follows.
    Field("id_and_changes", "uint32_t"),
)
# What a launch names: a function handle, a stub or a symbol; or a binary and a tiling key.
_KERNEL = Layout("kernel", Field("handle"), Field("key"))
_REQUEST = Layout(
    "request",
    Field("question"),
    Field("journal"),
    # Python must have read this many bytes of the journal before it answers.
    Field("position"),
    Field("thread"),
    Field("kernel", _KERNEL),
    # If not, the first order that needs the staging memory comes with its descriptor.
    Field("has_staging"),
)
# A message holds up to MAX_ORDERS of these, which are carried out until one has a result other than 0. The answer
# holds their results. Order.PROCEED has none, and comes alone.
_INSTRUCTION = Layout("instruction", Field("order"), Field("first"), Field("second"), Field("third"))
# A launch's record holds these two as they are stored in a capture. Their dimensions or words follow each.
_VIEW = Layout(
    "view",
    *map(Field, ("address", "extent")),
    *(Field(name, "uint32_t") for name in ("thread", "format")),
    *(Field(name, "uint16_t") for name in ("dtype", "is_contiguous", "rank", "depth")),
)
_SIZE_RECORD = Layout("size_record", Field("index"), Field("count", "uint32_t"), Field("is_exception", "uint32_t"))
# The characters of the two names follow, each as wide as Python stores it.
_PYTHON_FRAME = Layout(
    "python_frame",
    Field("line", "uint32_t"),
    *(Field(name, "uint16_t") for name in ("function_bytes", "function_width", "file_bytes", "file_width")),
    alignment=4,
)
LAYOUTS = (
    _PYTHON_FRAME,
    *(_VIEW, _SIZE_RECORD),
    *(CALL_LAYOUT, SETTINGS_LAYOUT, MAILBOX, _SEGMENT_HEADER, _RECORD_HEADER, _KERNEL, _REQUEST, _INSTRUCTION),
    *(RING_HEADER, ENTRY, EXTENT),
)

SEGMENT_HEADER = _SEGMENT_HEADER.struct
RECORD_HEADER = _RECORD_HEADER.struct
REQUEST = _REQUEST.struct
PYTHON_FRAME = _PYTHON_FRAME.struct
INSTRUCTION = _INSTRUCTION.struct
RESULT = struct.Struct("<q")
# The outcome has the runtime's status in its low half and the decision in its high half.
COMMON_FIELDS = ("thread", "outcome")
