#include "executions.h"

#include <errno.h>

#include "call_event.h"
#include "conversation.h"
#include "deferral.h"
#include "failures.h"
#include "frees.h"
#include "graphs.h"
#include "origins.h"
#include "process.h"
#include "progress.h"
#include "ring.h"
#include "selection.h"
#include "timers.h"

static bool ask_for_room(void) {
    struct conversation talk;
    const bool has_room = conversation_open(&talk, QUESTION_ROOM, (struct kernel){0, 0}, 0) &&
                          conversation_obey(&talk) == DECISION_SELECTED;
    conversation_close(&talk);
    return has_room;
}

// The entry is taken before the graph starts, since only then is it safe to wait for room.
static void begin_snapshot(struct snapshot* snapshot, struct shadows* shadows) {
    static const struct reading no_reading;
    const struct terms terms = {shadows->chunks, shadows->chunk_count};
    snapshot->execution_word = shadows->chunks[0].pointer;
    snapshots_begin(snapshot, &no_reading, &terms);
    // Python may have made room just before it was asked, and then has found none to make.
    for (bool may_find_room = !settings.flight_launches;
         may_find_room && snapshot->decision == DECISION_RING_FULL;) {
        may_find_room = ask_for_room();
        snapshots_begin(snapshot, &no_reading, &terms);
    }
}

uint64_t executions_intercept(const struct hook* hook, const uint64_t* args, bool is_recorded) {
    const int saved_errno = errno;
    const struct call* call = &hook->call;
    const uint64_t graph = role_value(call, args, ROLE_GRAPH);
    const uint64_t stream = role_value(call, args, ROLE_STREAM);
    const bool is_queued = has_role(call, ROLE_STREAM);
    const bool runs_now = !is_queued || !deferral_of(stream).applies;
    const int32_t device = services_current_device();
    if (is_recorded) {
        process_describe();
        failures_listen();
    }
    frees_catch_up();

    const uint64_t serial = progress_begin(is_queued ? services_resolve_stream(stream) : 0);
    struct shadows shadows;
    const bool has_shadows = graphs_find_shadows(graph, &shadows);
    struct snapshot snapshot = {stream, DECISION_FILTERED, .is_immediate = !is_queued};
    uint64_t first_match = 0;
    if (is_recorded && runs_now && shadows.kernel_count && ring && !ring->skips_executions &&
        scopes_admit() && selection_is_in_range())
        snapshot.decision = selection_count(shadows.kernel_count, &first_match);
    const enum decision counted = snapshot.decision;
    if (counted == DECISION_SELECTED) begin_snapshot(&snapshot, &shadows);
    const bool is_timed = is_recorded && settings.profiling && is_queued && runs_now;
    struct timeline* timeline = is_timed ? timers_start(stream, device) : NULL;

    const uint64_t time_ns = unix_time_ns();
    errno = saved_errno;
    const uint64_t result = call_original(hook, args);
    const int32_t status = (int32_t)result;
    // A call that waits for the graph returns its failure.
    const bool has_run = status == 0 || (!is_queued && status > 0 && is_execution_error(status));

    const uint64_t ticket = has_run && timeline ? timers_stop(timeline) : 0;
    snapshots_end(&snapshot, has_run);
    if (has_run && has_shadows) graphs_note_execution(graph, serial);
    if (has_run && is_queued && runs_now && (is_recorded || has_shadows)) {
        progress_queue_mark(serial, stream, snapshot.entry ? snapshot.detail : 0);
    } else {
        progress_settle_one(serial);
    }
    if (!has_run) selection_undo(counted, shadows.kernel_count);
    if (is_recorded && has_run) {
        const struct execution_notice notice = {.thread = thread_id(),
                                                .graph = graph,
                                                .stream = stream,
                                                .device = (uint32_t)device,
                                                .serial = serial,
                                                .time_ns = time_ns,
                                                .ticket = ticket,
                                                .matched = first_match,
                                                .decision = snapshot.decision,
                                                .snapshot = snapshot.detail};
        journal_append(EXECUTION_RECORD(notice));
    }
    if (timeline) timers_release(timeline);
    snapshots_publish(&snapshot);
    return result;
}

void executions_settle(uint64_t stream, uint64_t started, int32_t status) {
    if (status == 0 || is_execution_error(status))
        progress_settle(stream, started, status ? snapshots_fetch_outputs : NULL);
}
