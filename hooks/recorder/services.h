// The recorder's own calls into the runtime. Each copes with a runtime that lacks the function, and leaves
// the thread's last-error state as the program would have found it.
#pragma once

#include <pthread.h>

#include "recorder.h"

enum { NO_DEVICE = -1, THREAD_LEVEL = 0, STREAM_SYNC_TIMEOUT = 507046 };
// Codes from here up report work on the device; most below it report a mistake in the call.
enum { FIRST_EXECUTION_ERROR = 500000 };

static inline bool is_execution_error(int32_t status) {
    return status >= FIRST_EXECUTION_ERROR && status != STREAM_SYNC_TIMEOUT;
}

// The thread's last error, or a refusal; and its message, which is valid until the next is taken.
int32_t services_last_status(void);
void services_clear_last_status(void);
const char* services_take_message(void);

bool services_has(enum service service);
// For a function outside the runtime. It returns 0 if there is none.
uint64_t services_call(enum service service, uint64_t first, uint64_t second);
int32_t services_current_device(void);
const char* services_soc_name(void);

// Asks something that may fail. Returns the runtime's code, or a refusal.
int32_t services_probe(enum service service, uint64_t first, uint64_t second, uint64_t third,
                       uint64_t fourth);

// The thread takes none of the program's signals.
bool services_start_thread(pthread_t* thread, void* (*job)(void*), void* given);

// The last error and its message belong to a thread, so a short-lived one can take failures. This waits for
// it.
void services_run_on_another_thread(void* (*job)(void*), void* given);

// The first call of such a thread.
bool services_adopt_context(uint64_t context);

// For a question that often fails. Unlike a probe, it also spares a last error that the program has.
int32_t services_probe_aside(enum service service, uint64_t first, uint64_t second, uint64_t third);

// Graph captures that the hooks have seen begin, and not yet end.
extern atomic_int open_graph_captures;

// The graph that the stream's work is being recorded into, or 0.
uint64_t services_graph_of(uint64_t stream);

enum stream_kind {
    // The runtime is too old to say.
    STREAM_UNKNOWN,
    STREAM_ORDINARY,
    // Its tasks run only as part of a model.
    STREAM_PERSISTENT,
    // A synchronise of it returns at once.
    STREAM_UNWAITABLE,
};

enum stream_kind services_stream_kind(uint64_t stream);

// No call asks whether a stream is in a task update, but such a stream refuses to record an event.
bool services_refuses_events(uint64_t stream);

enum location { LOCATION_UNKNOWN, LOCATION_PINNED, LOCATION_ELSEWHERE };

enum location services_locate(const void* host_memory);

// 0 if the thread has none.
uint64_t services_current_context(void);

struct owner {
    uint64_t context;
    int32_t device;
};

struct owner services_current_owner(void);

// What a call of ACTION_TEAR_DOWN has given up.
struct ending {
    enum { CONTEXT_ENDED, DEVICE_RESET, RUNTIME_ENDED } what;
    int32_t device;
    // The context that has ended, or the one that the thread still has after a reset.
    uint64_t context;
};

// Follows the call.
struct ending services_ending_of(const struct call* call, const uint64_t* args);

static inline bool has_ended(struct owner owner, struct ending ending) {
    if (ending.what == CONTEXT_ENDED) return owner.context == ending.context;
    if (ending.what == RUNTIME_ENDED) return true;
    // A reset only counts down while the device has other users, and the thread then keeps its context.
    return owner.device == ending.device && !(ending.context && owner.context == ending.context);
}

// The stream that a null handle stands for on this thread.
uint64_t services_resolve_stream(uint64_t stream);

// The task_name of what this thread has just queued on the stream.
uint64_t services_last_task(uint64_t stream);
// The same for a task of a graph, which lies on a stream of the runtime's own.
uint64_t services_last_graph_task(void);

// These may be the first to hear of a fault, and leave their error on the thread for stream_errors.c.
int32_t services_ask(enum service service, uint64_t first, uint64_t second, uint64_t third);
int32_t services_synchronize(uint64_t stream, int32_t timeout_ms);
enum direction { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, DEVICE_TO_DEVICE = 3 };
int32_t services_queue_copy(uint64_t to, uint64_t from, uint64_t size, enum direction direction,
                            uint64_t stream);

// Like those, it returns a runtime code or a refusal.
int32_t services_copy(uint64_t to, uint64_t from, uint64_t size, enum direction direction);
