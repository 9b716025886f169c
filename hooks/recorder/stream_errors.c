#include "stream_errors.h"

#include <stdlib.h>
#include <string.h>

#include "services.h"
#include "thread_errors.h"

enum { MAX_KEPT = 2048 };  // more than a device has streams
enum { AI_CORE_OVERFLOW = 207003, VECTOR_CORE_OVERFLOW = 207016, OTHER_OVERFLOW = 207017 };
enum { HANDOVER_LIMIT_MS = 250 };

// Guarded by the state lock, as are the drains.
static struct kept_error {
    uint64_t stream;
    struct owner owner;
    int32_t status;
    // False if the runtime still has the status for the program, so that only the message is kept.
    bool owes_status;
    // Whether the synchronise of a stream makes this status the thread's last error.
    bool is_last_error;
    bool was_explained;
    char* message;
} kept[MAX_KEPT];
static _Atomic unsigned kept_count;

// Our synchronises that are under way.
static struct drain {
    struct drain* next;
    struct kept_error error;
    int32_t timeout_ms;
    bool is_done;
}* _Atomic drains;

static bool is_overflow(int32_t status) {
    return status == AI_CORE_OVERFLOW || status == VECTOR_CORE_OVERFLOW || status == OTHER_OVERFLOW;
}

static bool reports_work(int32_t status) { return is_overflow(status) || is_execution_error(status); }

// As in the runtime, the latest status replaces earlier ones, and the messages add up.
static void keep(struct kept_error* error) {
    unsigned index = 0;
    while (index < kept_count && kept[index].stream != error->stream) index++;
    if (index == MAX_KEPT) return;
    char* message = index < kept_count ? kept[index].message : NULL;
    // A stream that has stopped says the same to every synchronise.
    if (!message || !error->message || !strstr(message, error->message))
        thread_errors_join(&message, error->message);
    if (index == kept_count || error->owes_status) kept[index] = *error;
    kept[index].message = message;
    if (index == kept_count) kept_count++;
}

static void synchronize(struct drain* drain) {
    struct kept_error* error = &drain->error;
    error->status = services_synchronize(error->stream, drain->timeout_ms);
    error->is_last_error = error->status != 0 && services_last_status() > 0;
    if (error->is_last_error) {
        services_clear_last_status();
        thread_errors_join(&error->message, services_take_message());
    }
    drain->is_done = true;
}

static void* synchronize_aside(void* given) {
    struct drain* drain = given;
    if (services_adopt_context(drain->error.owner.context)) synchronize(drain);
    return NULL;
}

int32_t stream_errors_drain(uint64_t stream, int32_t timeout_ms) {
    if (services_graph_of(stream)) return REFUSAL_GRAPH_CAPTURE;
    struct drain drain = {.error = {.stream = services_resolve_stream(stream),
                                    .owner = services_current_owner(),
                                    .owes_status = true},
                          .timeout_ms = timeout_ms};
    lock_state();
    drain.next = drains;
    drains = &drain;
    unlock_state();

    if (services_last_status() > 0) services_run_on_another_thread(synchronize_aside, &drain);
    if (!drain.is_done) synchronize(&drain);

    lock_state();
    if (reports_work(drain.error.status)) keep(&drain.error);
    if (drains == &drain) drains = drain.next;
    for (struct drain* other = drains; other; other = other->next) {
        if (other->next == &drain) other->next = drain.next;
    }
    unlock_state();
    free(drain.error.message);
    return is_overflow(drain.error.status) ? 0 : drain.error.status;
}

int32_t stream_errors_tidy(uint64_t stream, int32_t earlier, int32_t status) {
    if (status <= 0) return status;
    if (earlier > 0) {
        // The program's own message is among those of this thread, so they all stay.
        thread_errors_set_last(earlier);
        return status;
    }
    services_clear_last_status();
    char* message = NULL;
    thread_errors_join(&message, services_take_message());
    if (is_execution_error(status)) {
        struct kept_error error = {.stream = services_resolve_stream(stream),
                                   .owner = services_current_owner(),
                                   .status = status,
                                   .message = message};
        lock_state();
        keep(&error);
        unlock_state();
    }
    free(message);
    return status;
}

// What a synchronise of the program's has waited for: a stream, or else all those of a context.
struct awaited {
    bool is_context;
    uint64_t handle;
};

static bool covers(struct awaited awaited, const struct kept_error* error) {
    return awaited.handle == (awaited.is_context ? error->owner.context : error->stream);
}

// Another thread's drain may have got the error a moment ago. It may also be waiting for later work, which
// is why this gives up.
static void let_drains_end(struct awaited awaited) {
    for (unsigned waited_ms = 0; drains && waited_ms < HANDOVER_LIMIT_MS; waited_ms++) {
        lock_state();
        const struct drain* drain = drains;
        while (drain && !covers(awaited, &drain->error)) drain = drain->next;
        unlock_state();
        if (!drain) return;
        sleep_a_millisecond();
    }
}

// The status is 0 if none is owed. The caller frees the message.
static struct kept_error take(struct awaited awaited) {
    struct kept_error taken = {0};
    lock_state();
    unsigned left = 0;
    for (unsigned index = 0; index < kept_count; index++) {
        if (!covers(awaited, &kept[index])) {
            kept[left++] = kept[index];
            continue;
        }
        if (!taken.status && kept[index].owes_status) {
            taken.status = kept[index].status;
            taken.is_last_error = kept[index].is_last_error;
        }
        thread_errors_join(&taken.message, kept[index].message);
        free(kept[index].message);
    }
    kept_count = left;
    unlock_state();
    return taken;
}

static int32_t settle(struct awaited awaited, int32_t status) {
    let_drains_end(awaited);
    const struct kept_error error = take(awaited);
    if (status != 0 || error.status) thread_errors_add_message(error.message);
    free(error.message);
    if (status != 0 || !error.status) return status;
    // The synchronise of a device treats an overflow like any other error.
    if (error.is_last_error || awaited.is_context) thread_errors_set_last(error.status);
    return error.status;
}

// A synchronise that was refused, or ran out of time, takes no error. A drain keeps before it leaves the
// list, so the list is read first.
static bool may_be_owed(int32_t status) {
    return (drains || kept_count) && (!status || reports_work(status));
}

int32_t stream_errors_settle(uint64_t stream, int32_t status) {
    return may_be_owed(status) ? settle((struct awaited){false, services_resolve_stream(stream)}, status)
                               : status;
}

int32_t stream_errors_settle_context(int32_t status) {
    return may_be_owed(status) ? settle((struct awaited){true, services_current_context()}, status) : status;
}

void stream_errors_explain_last_error(void) {
    const int32_t status = kept_count ? services_last_status() : 0;
    if (!is_execution_error(status)) return;
    const int32_t device = services_current_device();
    char* message = NULL;
    lock_state();
    for (struct kept_error* error = kept; error < kept + kept_count; error++) {
        if (error->status != status || error->owner.device != device || error->was_explained) continue;
        error->was_explained = true;
        thread_errors_join(&message, error->message);
    }
    unlock_state();
    thread_errors_add_message(message);
    free(message);
}

void stream_errors_forget(uint64_t stream) {
    if (kept_count) free(take((struct awaited){false, stream}).message);
}

void stream_errors_tear_down(struct ending ending) {
    lock_state();
    unsigned left = 0;
    for (unsigned index = 0; index < kept_count; index++) {
        if (has_ended(kept[index].owner, ending)) {
            free(kept[index].message);
        } else {
            kept[left++] = kept[index];
        }
    }
    kept_count = left;
    unlock_state();
}

void stream_errors_forget_after_fork(void) {
    kept_count = 0;
    drains = NULL;
}
