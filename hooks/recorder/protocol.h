// What the recorder and Python exchange. Do not edit it: protocol.py and record_fields.py in msdump/_journal
// describe all of this, and `python -m msdump._journal.protocol_header` writes it.
// clang-format off
#pragma once

#include <stddef.h>
#include <stdint.h>

struct piece { const void* bytes; size_t size; };

enum {
    MAX_PARAMS = 12,
    MAX_FIELDS = 24,
    RECORD_IDS = 256,
    MAX_ORDERS = 64,
    ENTRY_ALIGNMENT = 64,
    ENTRY_PLACE_BITS = 35,
    RULE_VERSIONS = 4056,
    MAX_FOLLOWED_EXECUTIONS = 4096,
    MAX_REMEMBERED_STACKS = 16384,
    MAX_OPERATOR_NAME = 160,
    OPERATOR_TENSOR_BYTES = 44,
    REMEMBERED_RECIPES = 1024,
    FIELD_THREAD = 0,
    FIELD_OUTCOME = 1,
    COMMON_FIELDS = 2,
};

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
};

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
    ACTION_CREATE_TENSOR = 12,
    ACTION_RESERVE_SIZES = 13,
    ACTION_ANNOUNCE_SIZES = 14,
    ACTION_BEGIN_GRAPH = 15,
    ACTION_END_GRAPH = 16,
    ACTION_OPEN_RANGE = 17,
    ACTION_CLOSE_RANGE = 18,
    ACTION_SYNC_EVENT = 19,
    ACTION_TEAR_DOWN = 20,
    ACTION_FINISH_HANDLE = 21,
    ACTION_TELL_LAST_TASK = 22,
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
    ACTION_MAP = 33,
    ACTION_CLOSE_IMPORT = 34,
    ACTION_INIT_TENSOR = 35,
    ACTION_MOVE_TENSOR = 36,
    ACTION_DESTROY_TENSOR = 37,
    ACTION_QUEUE_TASK = 38,
    ACTION_BEGIN_GROUP = 39,
    ACTION_END_GROUP = 40,
    ACTION_RUN_GRAPH = 41,
    ACTION_DESTROY_GRAPH = 42,
    ACTION_IMPORT = 43,
    ACTION_NAME_CALL = 64,
    ACTION_RUN_HAND_WRITTEN = 65,
    ACTION_PLAN_GENERATED = 66,
    ACTION_NAME_GENERATED = 67,
    ACTION_RUN_GENERATED = 68,
    ACTION_NUMBER_NAME = 69,
    ACTION_TELL_STREAM_ATTRIBUTE = 70,
    ACTION_TAKE_OPERATOR_RECORD = 71,
};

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
    ROLE_ADDRESS = 12,
    ROLE_TENSOR = 13,
    ROLE_COUNT = 14,
};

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
    SERVICE_FREE_PINNED = 42,
    SERVICE_PYTHON_VERSION = 43,
    SERVICE_PYTHON_IS_RUNNING = 44,
    SERVICE_PYTHON_THREAD = 45,
    SERVICE_PYTHON_LINE = 46,
    SERVICE_PYTHON_TRACES_REFERENCES = 47,
    SERVICE_ALLOCATE = 48,
    SERVICE_FREE = 49,
    SERVICE_LAST_TASK_AND_STREAM = 50,
    SERVICE_BEGIN_GROUP = 51,
    SERVICE_END_GROUP = 52,
    SERVICE_BEGIN_UPDATE = 53,
    SERVICE_END_UPDATE = 54,
    SERVICE_COUNT = 55,
};

enum decision {
    DECISION_TRACE_MODE = 0,
    DECISION_FILTERED = 1,
    DECISION_SKIPPED = 2,
    DECISION_COUNT_REACHED = 3,
    DECISION_OVER_BUDGET = 4,
    DECISION_UNREACHABLE = 5,
    DECISION_SELECTED = 6,
    DECISION_ANNOUNCED = 7,
    DECISION_NOT_DUMPABLE = 8,
    DECISION_IN_GRAPH = 9,
    DECISION_COPIED = 10,
    DECISION_COPY_FAILED = 11,
    DECISION_RING_FULL = 12,
    DECISION_AFTER_FAILURE = 13,
    DECISION_IN_UPDATE = 14,
    DECISION_IN_MODEL = 15,
    DECISION_UNWAITABLE = 16,
    DECISION_STREAM_FULL = 17,
};

enum notice {
    NOTICE_OPERATOR_CALL = 251,
    NOTICE_OPERATOR_RECORD = 252,
    NOTICE_STACK = 249,
    NOTICE_ORIGIN = 250,
    NOTICE_EXECUTION = 237,
    NOTICE_FORK = 238,
    NOTICE_FAILURE = 239,
    NOTICE_START = 240,
    NOTICE_HOOK = 241,
    NOTICE_FACTS = 242,
    NOTICE_RECOVERED_BINARY = 245,
    NOTICE_RECOVERED_FUNCTION = 246,
    NOTICE_TIMING = 247,
    NOTICE_BUILT = 248,
};

enum segment {
    SEGMENT_OPEN = 0,
    SEGMENT_FULL = 1,
    SEGMENT_ABANDONED = 2,
};

enum question {
    QUESTION_RULING = 0,
    QUESTION_DUMP = 1,
    QUESTION_RULING_IN_GRAPH = 2,
    QUESTION_SHADOW = 3,
    QUESTION_ROOM = 4,
    QUESTION_IN_RANGE = 5,
};

enum order {
    ORDER_PROCEED = 0,
    ORDER_KEEP_WAITING = 1,
    ORDER_SYNC = 2,
    ORDER_COPY = 3,
    ORDER_RANGE_START = 4,
    ORDER_RANGE_SIZE = 5,
    ORDER_SEEK = 6,
    ORDER_PIN = 7,
    ORDER_ALLOCATION = 8,
    ORDER_TERM = 9,
    ORDER_QUEUE_COPIES = 10,
    ORDER_MARK_STREAM = 11,
    ORDER_RECORD_COPIES = 12,
};

enum reuse {
    REUSE_SAME_LAYOUT = 0,
    REUSE_SAME_VALUES = 1,
    REUSE_NEVER = 2,
    REUSE_COUNT = 3,
};

enum source {
    SOURCE_OPERAND = 0,
    SOURCE_SIZE_RECORD = 1,
    SOURCE_VIEWS = 2,
    SOURCE_POOL = 3,
    SOURCE_UNCHECKED = 4,
};

enum pinning {
    PINNING_WORKS = 0,
    PINNING_OLD_LINUX = 1,
    PINNING_ABSENT = 2,
    PINNING_PRETENDED = 3,
};

enum refusal {
    REFUSAL_NO_SERVICE = -1,
    REFUSAL_GRAPH_CAPTURE = -2,
    REFUSAL_NO_MEMORY = -3,
    REFUSAL_RING_FULL = -4,
    REFUSAL_UNSEEN_CAPTURE = -5,
};

struct python_frame {
    _Alignas(4) uint32_t line;
    uint16_t function_bytes;
    uint16_t function_width;
    uint16_t file_bytes;
    uint16_t file_width;
};
_Static_assert(sizeof(struct python_frame) == 12 && offsetof(struct python_frame, file_width) == 10,
               "Python lays it out differently");

struct view {
    uint64_t address;
    uint64_t extent;
    uint32_t thread;
    uint32_t format;
    uint16_t dtype;
    uint16_t is_contiguous;
    uint16_t rank;
    uint16_t depth;
};
_Static_assert(sizeof(struct view) == 32 && offsetof(struct view, depth) == 30,
               "Python lays it out differently");

struct size_record {
    uint64_t index;
    uint32_t count;
    uint32_t is_exception;
};
_Static_assert(sizeof(struct size_record) == 16 && offsetof(struct size_record, is_exception) == 12,
               "Python lays it out differently");

struct call {
    _Alignas(2) uint16_t id;
    uint8_t action;
    uint8_t param_count;
    uint8_t kinds[12];
    uint8_t lengths[12];
    uint8_t roles[14];
};
_Static_assert(sizeof(struct call) == 42 && offsetof(struct call, roles) == 28,
               "Python lays it out differently");

struct settings {
    uint64_t dumping;
    uint64_t profiling;
    uint64_t graphs;
    uint64_t skip;
    uint64_t count;
    uint64_t devices;
    uint64_t staging_size;
    uint64_t flight_launches;
    uint64_t max_guess;
    uint64_t patience_ms;
    uint64_t stall_ms;
    uint64_t attachment;
    uint64_t plain_formats;
    uint8_t element_bits[64];
    uint64_t stacks;
    char scopes[4096];
    char dumper_name[104];
    char journal_folder[4000];
};
_Static_assert(sizeof(struct settings) == 8376 && offsetof(struct settings, journal_folder) == 4376,
               "Python lays it out differently");

struct mailbox {
    char marker[24];
    uint64_t build;
    uint64_t hooked_functions;
    uint64_t follows_queue;
    _Atomic uint64_t offered;
    struct settings settings;
};
_Static_assert(sizeof(struct mailbox) == 8432 && offsetof(struct mailbox, settings) == 56,
               "Python lays it out differently");

struct segment_header {
    _Atomic uint64_t used;
    _Atomic uint64_t state;
};
_Static_assert(sizeof(struct segment_header) == 16 && offsetof(struct segment_header, state) == 8,
               "Python lays it out differently");

struct record_header {
    uint32_t size;
    uint32_t id_and_changes;
};
_Static_assert(sizeof(struct record_header) == 8 && offsetof(struct record_header, id_and_changes) == 4,
               "Python lays it out differently");

struct kernel {
    uint64_t handle;
    uint64_t key;
};
_Static_assert(sizeof(struct kernel) == 16 && offsetof(struct kernel, key) == 8,
               "Python lays it out differently");

struct request {
    uint64_t question;
    uint64_t journal;
    uint64_t position;
    uint64_t thread;
    struct kernel kernel;
    uint64_t has_staging;
};
_Static_assert(sizeof(struct request) == 56 && offsetof(struct request, has_staging) == 48,
               "Python lays it out differently");

struct instruction {
    uint64_t order;
    uint64_t first;
    uint64_t second;
    uint64_t third;
};
_Static_assert(sizeof(struct instruction) == 32 && offsetof(struct instruction, third) == 24,
               "Python lays it out differently");

struct ring_header {
    _Alignas(64) uint64_t unmarked;
    _Atomic uint64_t saving;
    _Atomic uint64_t launching;
    _Atomic uint64_t relaying;
    _Atomic uint64_t skips_executions;
    uint8_t rule_versions[4056];
};
_Static_assert(sizeof(struct ring_header) == 4096 && offsetof(struct ring_header, rule_versions) == 40,
               "Python lays it out differently");

struct ring_entry {
    _Alignas(64) _Atomic uint64_t landed;
    _Atomic uint64_t finished;
    _Atomic uint64_t sealed_name;
    _Atomic uint64_t is_unwanted;
    _Atomic uint64_t is_dropped;
    _Atomic uint64_t closed_at;
    uint64_t late_status;
    uint64_t extent_count;
    uint64_t stream;
    uint64_t outputs_at;
    uint64_t size;
    uint64_t serial;
    uint64_t next;
    uint64_t owner_context;
    uint64_t owner_device;
    uint64_t task_count;
};
_Static_assert(sizeof(struct ring_entry) == 128 && offsetof(struct ring_entry, task_count) == 120,
               "Python lays it out differently");

struct extent {
    uint64_t address;
    uint64_t size;
    uint64_t allocation;
    uint64_t input_at;
    uint64_t output_at;
};
_Static_assert(sizeof(struct extent) == 40 && offsetof(struct extent, output_at) == 32,
               "Python lays it out differently");

struct operator_call_notice { uint64_t thread; uint64_t is_open; uint64_t has_records; uint64_t is_generated; struct piece name; struct piece type; };
#define OPERATOR_CALL_RECORD(it) NOTICE_OPERATOR_CALL, (const uint64_t[]){(it).thread, 0, (it).is_open, (it).has_records, (it).is_generated, (it).name.size, (it).type.size}, 7, (const struct piece[]){(it).name, (it).type}, 2
struct operator_record_notice { uint64_t thread; struct piece type; struct piece tensors; };
#define OPERATOR_RECORD_RECORD(it) NOTICE_OPERATOR_RECORD, (const uint64_t[]){(it).thread, 0, (it).type.size, (it).tensors.size}, 4, (const struct piece[]){(it).type, (it).tensors}, 2
struct failure_notice { uint64_t thread; uint64_t task; uint64_t device; uint64_t code; struct piece unsettled; };
#define FAILURE_RECORD(it) NOTICE_FAILURE, (const uint64_t[]){(it).thread, 0, (it).task, (it).device, (it).code, (it).unsettled.size}, 6, (const struct piece[]){(it).unsettled}, 1
struct execution_notice { uint64_t thread; uint64_t graph; uint64_t stream; uint64_t device; uint64_t serial; uint64_t time_ns; uint64_t ticket; uint64_t matched; uint64_t decision; uint64_t snapshot; };
#define EXECUTION_RECORD(it) NOTICE_EXECUTION, (const uint64_t[]){(it).thread, 0, (it).graph, (it).stream, (it).device, (it).serial, (it).time_ns, (it).ticket, (it).matched, (it).decision, (it).snapshot}, 11, NULL, 0
struct start_notice { uint64_t thread; uint64_t pid; uint64_t parent; uint64_t forked_at; };
#define START_RECORD(it) NOTICE_START, (const uint64_t[]){(it).thread, 0, (it).pid, (it).parent, (it).forked_at}, 5, NULL, 0
struct stack_notice { uint64_t thread; uint64_t name; struct piece account; };
#define STACK_RECORD(it) NOTICE_STACK, (const uint64_t[]){(it).thread, 0, (it).name, (it).account.size}, 4, (const struct piece[]){(it).account}, 1
struct origin_notice { uint64_t thread; uint64_t native; uint64_t python; };
#define ORIGIN_RECORD(it) NOTICE_ORIGIN, (const uint64_t[]){(it).thread, 0, (it).native, (it).python}, 4, NULL, 0
struct fork_notice { uint64_t thread; uint64_t position; };
#define FORK_RECORD(it) NOTICE_FORK, (const uint64_t[]){(it).thread, 0, (it).position}, 3, NULL, 0
struct hook_notice { uint64_t thread; struct piece symbol; struct piece problem; };
#define HOOK_RECORD(it) NOTICE_HOOK, (const uint64_t[]){(it).thread, 0, (it).symbol.size, (it).problem.size}, 4, (const struct piece[]){(it).symbol, (it).problem}, 2
struct facts_notice { uint64_t thread; struct piece soc; struct piece rank; struct piece command; uint64_t simulated; };
#define FACTS_RECORD(it) NOTICE_FACTS, (const uint64_t[]){(it).thread, 0, (it).soc.size, (it).rank.size, (it).command.size, (it).simulated}, 6, (const struct piece[]){(it).soc, (it).rank, (it).command}, 3
struct timing_notice { uint64_t thread; uint64_t ticket; uint64_t device; uint64_t stream; uint64_t queued_ns; uint64_t start_us; uint64_t duration_ns; };
#define TIMING_RECORD(it) NOTICE_TIMING, (const uint64_t[]){(it).thread, 0, (it).ticket, (it).device, (it).stream, (it).queued_ns, (it).start_us, (it).duration_ns}, 8, NULL, 0
struct built_notice { uint64_t thread; uint64_t handle; uint64_t recipe; struct piece steps; struct piece values; };
#define BUILT_RECORD(it) NOTICE_BUILT, (const uint64_t[]){(it).thread, 0, (it).handle, (it).recipe, (it).steps.size, (it).values.size}, 6, (const struct piece[]){(it).steps, (it).values}, 2
struct recovered_binary_notice { uint64_t thread; uint64_t binary; struct piece image; };
#define RECOVERED_BINARY_RECORD(it) NOTICE_RECOVERED_BINARY, (const uint64_t[]){(it).thread, 0, (it).binary, (it).image.size}, 4, (const struct piece[]){(it).image}, 1
struct recovered_function_notice { uint64_t thread; uint64_t function; uint64_t binary; uint64_t key; uint64_t kernel_type; struct piece name; uint64_t ffts; uint64_t overflow; };
#define RECOVERED_FUNCTION_RECORD(it) NOTICE_RECOVERED_FUNCTION, (const uint64_t[]){(it).thread, 0, (it).function, (it).binary, (it).key, (it).kernel_type, (it).name.size, (it).ffts, (it).overflow}, 9, (const struct piece[]){(it).name}, 1

struct launch_fields { uint64_t strided; struct piece views; struct piece sizes; uint64_t time_ns; uint64_t device; uint64_t graph; uint64_t task; uint64_t ticket; uint64_t snapshot; };
#define ADD_LAUNCH_FIELDS(event, it) (event_add_word(event, (it).strided), event_add_piece(event, (it).views), event_add_piece(event, (it).sizes), event_add_word(event, (it).time_ns), event_add_word(event, (it).device), event_add_word(event, (it).graph), event_add_word(event, (it).task), event_add_word(event, (it).ticket), event_add_word(event, (it).snapshot))
