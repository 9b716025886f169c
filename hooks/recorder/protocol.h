// What the recorder and Python exchange. msdump/_acl/calls.py and msdump/_record/protocol.py hold the other
// side, and a test compares the two.
#pragma once

#include <stdint.h>

enum { MAX_PARAMS = 12, MAX_FIELDS = 24, RECORD_IDS = 256, RECIPE_SLOTS = 1024, MAX_ORDERS = 64 };

// How a parameter is written to the journal.
enum kind {
    KIND_WORD = 0,
    KIND_U32 = 1,
    KIND_OUT = 2,
    KIND_BYTES = 3,
    KIND_TEXT = 4,
    KIND_FILE = 5,
    KIND_OPTIONS = 6,
    KIND_PAIRS = 7,
    KIND_LIVE_HANDLE = 8,
    KIND_BINARY = 9,
    KIND_ARGS_EX = 10,
    KIND_TASK_CONFIG = 11,
    KIND_ARGS_ARRAY = 12,
    KIND_HOST_OR_DEVICE = 13,
    KIND_NAMES = 14,
    KIND_DIMS = 15,
};

// What the recorder does around a call, beyond writing it down.
enum action {
    ACTION_RECORD = 0,
    ACTION_RELEASE = 1,
    ACTION_LOAD = 2,
    ACTION_UNLOAD = 3,
    ACTION_OPEN_HANDLE = 4,
    ACTION_GROW_HANDLE = 5,
    ACTION_LAUNCH = 6,
    ACTION_SYNC_STREAM = 7,
    ACTION_SYNC_DEVICE = 8,
    ACTION_DESTROY_STREAM = 9,
    ACTION_LIST_LAUNCH = 10,
    ACTION_STAGE_LAUNCH = 11,
    ACTION_CREATE = 12,
    ACTION_RESERVE_SIZES = 13,
    ACTION_ANNOUNCE_SIZES = 14,
    ACTION_BEGIN_GRAPH = 15,
    ACTION_END_GRAPH = 16,
    ACTION_OPEN_RANGE = 17,
    ACTION_CLOSE_RANGE = 18,
    ACTION_SYNC_EVENT = 19,
    ACTION_TEAR_DOWN = 20,
    ACTION_FINISH_HANDLE = 21,
    ACTION_LOOK_UP = 22,
    ACTION_BEGIN_UPDATE = 23,
    ACTION_END_UPDATE = 24,
    ACTION_BIND_STREAM = 25,
    ACTION_UNBIND_STREAM = 26,
    ACTION_PEEK_ERROR = 27,
    ACTION_TAKE_ERROR = 28,
    ACTION_TAKE_MESSAGE = 29,
    ACTION_ALLOCATE = 30,
    ACTION_FREE = 31,
    ACTION_UNMAP = 32,
};

// Parameters that the recorder itself has to understand.
enum role {
    ROLE_FUNCTION = 0,
    ROLE_STREAM = 1,
    ROLE_HANDLE = 2,
    ROLE_SIZE = 3,
    ROLE_BUFFER = 4,
    ROLE_PAYLOAD_SIZE = 5,
    ROLE_STUB = 6,
    ROLE_BINARY = 7,
    ROLE_KEY = 8,
    ROLE_DEVICE = 9,
    ROLE_CONTEXT = 10,
    ROLE_GRAPH = 11,
    ROLE_COUNT,
};

// Runtime functions that the recorder calls.
enum service {
    SERVICE_COPY = 0,
    SERVICE_SYNC = 1,
    SERVICE_SYNC_WITH_TIMEOUT = 2,
    SERVICE_GET_DEVICE = 3,
    SERVICE_SOC_NAME = 4,
    SERVICE_DEFAULT_STREAM = 5,
    SERVICE_CAPTURE_INFO = 6,
    SERVICE_PEEK_ERROR = 7,
    SERVICE_TAKE_ERROR = 8,
    SERVICE_TAKE_MESSAGE = 9,
    SERVICE_EXCHANGE_CAPTURE_MODE = 10,
    SERVICE_PARAM_COUNT = 11,
    SERVICE_PARAM_INFO = 12,
    SERVICE_ADDRESS_RANGE = 13,
    SERVICE_FUNCTION_OF_SYMBOL = 14,
    SERVICE_FUNCTION_NAME = 15,
    SERVICE_BINARY_OF_FUNCTION = 16,
    SERVICE_BINARY_IMAGE = 17,
    SERVICE_SYNC_ADDRESS = 18,
    SERVICE_OVERFLOW_ADDRESS = 19,
    SERVICE_LISTEN_AS_MODULE = 20,
    SERVICE_LISTEN = 21,
    SERVICE_LAST_TASK = 22,
    SERVICE_STREAM_ID = 23,
    SERVICE_QUEUE_COPY = 24,
    SERVICE_PIN = 25,
    SERVICE_POINTER_ATTRIBUTES = 26,
    SERVICE_CREATE_EVENT = 27,
    SERVICE_RECORD_EVENT = 28,
    SERVICE_QUERY_EVENT = 29,
    SERVICE_ELAPSED_TIME = 30,
    SERVICE_EVENT_TIME = 31,
    SERVICE_DESTROY_EVENT = 32,
    SERVICE_CURRENT_CONTEXT = 33,
    SERVICE_ONLY_SIMULATED = 34,
    SERVICE_RT_STREAM_FLAGS = 35,
    SERVICE_ACL_STREAM_FLAGS = 36,
    SERVICE_FUNCTION_ATTRIBUTE = 37,
    SERVICE_FUNCTION_OF_KEY = 38,
    SERVICE_SET_CONTEXT = 39,
    SERVICE_UNPIN = 40,
    SERVICE_ALLOCATE_PINNED = 41,
    SERVICE_COUNT,
};

// Why a launch did or did not wait for Python.
enum decision {
    DECISION_TRACE_MODE = 0,
    DECISION_FILTERED = 1,
    DECISION_SKIPPED = 2,
    DECISION_COUNT_REACHED = 3,
    DECISION_OVER_BUDGET = 4,
    DECISION_UNREACHABLE = 5,
    DECISION_SELECTED = 6,
    // Written before a selected launch is passed on; a DECISION_SELECTED record follows with its status.
    DECISION_ANNOUNCED = 7,
    DECISION_NOT_DUMPABLE = 8,
    DECISION_IN_GRAPH = 9,
    // What became of a selected launch in flight mode.
    DECISION_COPIED = 10,
    DECISION_COPY_FAILED = 11,
    DECISION_WINDOW_FULL = 12,
    DECISION_AFTER_FAILURE = 13,
    // Like DECISION_IN_GRAPH, these three follow from the stream alone.
    DECISION_IN_UPDATE = 14,
    DECISION_IN_MODEL = 15,
    DECISION_UNWAITABLE = 16,
};

// Journal records that are not runtime calls.
enum notice {
    NOTICE_FORK = 0xEE,
    NOTICE_FAILURE = 0xEF,
    NOTICE_START = 0xF0,
    NOTICE_HOOK = 0xF1,
    NOTICE_FACTS = 0xF2,
    NOTICE_DFX_SIZES = 0xF3,
    NOTICE_EXCEPTION_SIZES = 0xF4,
    NOTICE_RECOVERED_BINARY = 0xF5,
    NOTICE_RECOVERED_FUNCTION = 0xF6,
    NOTICE_TIMING = 0xF7,
    NOTICE_BUILT = 0xF8,
};

enum segment_state {
    SEGMENT_OPEN = 0,
    SEGMENT_FULL = 1,
    SEGMENT_ABANDONED = 2,
    SEGMENT_DISMISSED = 3,
};

enum question {
    QUESTION_RULE = 0,
    QUESTION_DUMP = 1,
};

enum order {
    ORDER_PROCEED = 0,
    ORDER_KEEP_WAITING = 1,
    ORDER_SYNC = 2,
    ORDER_COPY = 3,
    ORDER_RANGE_START = 4,
    ORDER_RANGE_SIZE = 5,
    ORDER_CALL_STACK = 6,
    ORDER_PIN = 7,
    // Flight mode's plan for the launch: its extents, and last its digest and its `enum reuse`.
    ORDER_PLAN_EXTENT = 8,
    ORDER_END_PLAN = 9,
    // Sets where the next copy or call stack goes. Copies move that place on.
    ORDER_SEEK = 10,
    // Follows an extent that does not start where its allocation does.
    ORDER_PLAN_ALLOCATION = 11,
};

// Which later launches of the same kernel a plan holds for.
enum reuse {
    REUSE_NEVER = 0,
    REUSE_SAME_POINTERS = 1,
    REUSE_SAME_BYTES = 2,
    REUSE_COUNT,
};

// Whether registering msdump's own memory pins it, and why not.
enum pinning {
    PINNING_WORKS = 0,
    PINNING_OLD_LINUX = 1,
    PINNING_ABSENT = 2,
    PINNING_PRETENDED = 3,
};

// Results of an order that are not runtime codes.
enum refusal {
    REFUSAL_NO_SERVICE = -1,
    REFUSAL_GRAPH_CAPTURE = -2,
    REFUSAL_NO_STAGING = -3,
};

struct call {
    uint16_t id;
    uint8_t action;
    uint8_t param_count;
    uint8_t kinds[MAX_PARAMS];
    // For a buffer, the parameter that holds its length.
    uint8_t lengths[MAX_PARAMS];
    // Parameter numbers; MAX_PARAMS where the call has none.
    uint8_t roles[ROLE_COUNT];
};

struct settings {
    uint64_t dumping;
    uint64_t profiling;
    uint64_t skip;
    uint64_t count;
    // One bit per device; 0 selects them all.
    uint64_t devices;
    uint64_t staging_size;
    // 0 outside flight mode.
    uint64_t flight_launches;
    // 0 under `msdump run`; otherwise a number that no other attach has.
    uint64_t attachment;
    char dumper_name[104];
    char journal_folder[4000];
};

struct segment_header {
    _Atomic uint64_t used;
    _Atomic uint64_t state;
};

// A record's fields are the thread, the outcome and then the call's own. The header is followed by one word
// for each field that differs from the last record with this id, then by the bytes of the fields that are
// lengths. Fresh pages for the journal cost more than all the rest of tracing, so it is kept short.
struct record_header {
    uint32_t size;
    // The id in the low byte, and above it one bit per field that follows.
    uint32_t id_and_changes;
};

// The outcome has the runtime's status in its low half and the decision in its high half.
enum { FIELD_THREAD, FIELD_OUTCOME, COMMON_FIELDS };

enum fate {
    FATE_USUAL = 0,
    // The launch was refused, or its copies were: the slot is free as soon as it is marked.
    FATE_UNWANTED = 1,
    // Copies were queued and the last mark was not, so the slot is never known to be free.
    FATE_UNMARKABLE = 2,
};

// A slot's name is its offset, in units of the alignment, and above that a serial number.
enum { SLOT_ALIGNMENT = 64, SLOT_PLACE_BITS = 35 };

// How flight mode's memory begins. Slots fill the rest.
struct flight_header {
    // Random: what a mark holds until the stream overwrites it.
    _Alignas(SLOT_ALIGNMENT) uint64_t unmarked;
    // Set by Python while it saves the window. Launches then ask it for their plans, and so wait.
    _Atomic uint64_t saving;
    // Launches that have a slot and are not in the journal yet.
    _Atomic uint64_t launching;
    // Slots whose copies or marks the relay has yet to move here.
    _Atomic uint64_t relaying;
};

// Followed by the copies, each aligned. The stream marks `landed` after them, and `finished` after the
// kernel.
struct slot_header {
    _Alignas(SLOT_ALIGNMENT) _Atomic uint64_t landed;
    // The name xor `unmarked`, which no tensor that later lies here will happen to hold.
    _Atomic uint64_t sealed_name;
    uint64_t plan;
    _Atomic uint64_t fate;
    _Atomic uint64_t finished;
    // The recorder's own.
    uint64_t size;
    uint64_t serial;
    uint64_t next;
};

// What a launch names: a function handle, a stub or a symbol; or a binary and a tiling key.
struct kernel {
    uint64_t handle;
    uint64_t key;
};

struct request {
    uint64_t question;
    uint64_t journal;
    // Python must have read this many bytes of the journal before it answers.
    uint64_t position;
    uint64_t thread;
    struct kernel kernel;
    // If not, the first order that needs the staging memory comes with its descriptor.
    uint64_t has_staging;
};

// A message holds up to MAX_ORDERS of these, which are carried out until one has a result other than 0. The
// answer holds their results. ORDER_PROCEED has none, and comes alone.
struct instruction {
    uint64_t order;
    uint64_t first;
    uint64_t second;
};
