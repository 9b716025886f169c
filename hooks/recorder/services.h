// The recorder's own calls into the runtime. Each copes with a runtime that lacks the function, and leaves
// the thread's last-error state as the program would have found it.
#pragma once

#include "recorder.h"

enum { NO_DEVICE = -1 };

bool services_has(enum service service);
int32_t services_current_device(void);
const char* services_soc_name(void);

// Asks something that may fail. Returns the runtime's code, or a refusal.
int32_t services_probe(enum service service, uint64_t first, uint64_t second, uint64_t third,
                       uint64_t fourth);

// The last error and its message belong to a thread, so a short-lived one can take failures. This waits for
// it.
void services_run_on_another_thread(void* (*job)(void*), void* given);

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

// 0 if the thread has none.
uint64_t services_current_context(void);

// The stream that a null handle stands for on this thread.
uint64_t services_resolve_stream(uint64_t stream);

// The task_name of what this thread has just queued on the stream.
uint64_t services_last_task(uint64_t stream);

// Like a probe, for a call that may be the first to hear of a fault. That error is left for the program.
int32_t services_ask_device(enum service service, uint64_t first, uint64_t second);

// These return a runtime code or a refusal.
int32_t services_drain_stream(uint64_t stream, int32_t timeout_ms);
int32_t services_queue_copy(void* pinned, uint64_t device, uint64_t size, uint64_t stream);
int32_t services_copy_to_host(void* host, uint64_t device, uint64_t size);
