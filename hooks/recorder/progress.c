#include "progress.h"

#include "ring.h"
#include "stream_errors.h"

// No overflow status, which the marks are copied from, has this value.
static const uint64_t UNMARKED = 0xD1B54A32D192ED03;

// Guarded by the state lock.
static struct {
    // By serial number. A row is settled once it has none.
    struct row {
        uint64_t serial;
        uint64_t stream;
        uint64_t context;
        uint64_t entry;
        // By the ring's clock, or 0 while its call is under way.
        uint64_t queued_at;
    } rows[MAX_FOLLOWED_EXECUTIONS];
    // One for each row, in pinned memory.
    _Atomic uint64_t* marks;
    _Atomic uint64_t* paused_marks;
    bool lacks_marks;
} state;
// No row before the first is unsettled.
static _Atomic uint64_t first_serial = 1;
static _Atomic uint64_t last_serial;

static struct row* row_of(uint64_t serial) { return &state.rows[serial % MAX_FOLLOWED_EXECUTIONS]; }

static bool has_ended_by_mark(uint64_t serial) {
    return state.marks && state.marks[serial % MAX_FOLLOWED_EXECUTIONS] != UNMARKED;
}

static void allocate_marks(void) {
    _Atomic uint64_t* marks = NULL;
    services_probe_aside(SERVICE_ALLOCATE_PINNED, (uint64_t)&marks, MAX_FOLLOWED_EXECUTIONS * sizeof *marks,
                         0);
    for (size_t index = 0; marks && index < MAX_FOLLOWED_EXECUTIONS; index++) marks[index] = UNMARKED;
    lock_state();
    state.lacks_marks = !marks;
    if (!state.marks) state.marks = marks;
    unlock_state();
}

uint64_t progress_begin(uint64_t stream) {
    const struct row row = {.stream = stream, .context = services_current_context()};
    lock_state();
    const bool needs_marks = !state.marks && !state.paused_marks && !state.lacks_marks;
    unlock_state();
    if (needs_marks) allocate_marks();
    lock_state();
    const uint64_t serial = ++last_serial;
    if (serial - first_serial == MAX_FOLLOWED_EXECUTIONS) first_serial++;
    *row_of(serial) = row;
    row_of(serial)->serial = serial;
    if (state.marks) state.marks[serial % MAX_FOLLOWED_EXECUTIONS] = UNMARKED;
    unlock_state();
    return serial;
}

void progress_queue_mark(uint64_t serial, uint64_t stream, uint64_t entry) {
    lock_state();
    row_of(serial)->entry = entry;
    row_of(serial)->queued_at = ring_clock();
    _Atomic uint64_t* marks = state.marks;
    unlock_state();
    uint64_t source = 0;
    if (!marks || services_probe(SERVICE_OVERFLOW_ADDRESS, (uint64_t)&source, 0, 0, 0) != 0) return;
    const int32_t earlier = services_last_status();
    const uint64_t mark = (uint64_t)&marks[serial % MAX_FOLLOWED_EXECUTIONS];
    stream_errors_tidy(stream, earlier,
                       services_queue_copy(mark, source, sizeof source, DEVICE_TO_HOST, stream));
}

static void settle(uint64_t serial) {
    if (row_of(serial)->serial == serial) row_of(serial)->serial = 0;
    while (first_serial <= last_serial && !row_of(first_serial)->serial) first_serial++;
}

void progress_settle_one(uint64_t serial) {
    lock_state();
    settle(serial);
    unlock_state();
}

bool progress_has_unsettled(void) { return first_serial <= last_serial; }

void progress_settle(uint64_t stream, uint64_t started, void (*visit)(uint64_t entry)) {
    const uint64_t context = stream ? 0 : services_current_context();
    const uint64_t last = last_serial;
    for (uint64_t serial = first_serial; serial <= last; serial++) {
        lock_state();
        const struct row row = *row_of(serial);
        unlock_state();
        if (row.serial != serial || (stream ? row.stream != stream : row.context != context)) continue;
        if (!row.queued_at || row.queued_at > started) continue;
        if (visit && row.entry) visit(row.entry);
        progress_settle_one(serial);
    }
}

bool progress_is_running(uint64_t serial) {
    return serial && row_of(serial)->serial == serial && !has_ended_by_mark(serial);
}

size_t progress_list(uint64_t unsettled[MAX_FOLLOWED_EXECUTIONS]) {
    size_t count = 0;
    lock_state();
    for (uint64_t serial = first_serial; serial <= last_serial; serial++) {
        if (row_of(serial)->serial) unsettled[count++] = 2 * serial + has_ended_by_mark(serial);
    }
    unlock_state();
    return count;
}

void progress_pause(void) {
    lock_state();
    if (state.marks) state.paused_marks = state.marks;
    state.marks = NULL;
    unlock_state();
}

void progress_resume(bool runtime_lives) {
    lock_state();
    _Atomic uint64_t* marks = state.paused_marks;
    state.paused_marks = NULL;
    unlock_state();
    if (!marks || !runtime_lives || services_locate((void*)marks) != LOCATION_PINNED) return;
    lock_state();
    if (!state.marks) state.marks = marks;
    unlock_state();
}

void progress_forget_after_fork(void) {
    state.marks = state.paused_marks = NULL;
    while (first_serial <= last_serial) settle(first_serial);
}
