#include "launch.h"

#include <errno.h>

#include "builds.h"
#include "call_event.h"
#include "conversation.h"
#include "deferral.h"
#include "failures.h"
#include "frees.h"
#include "process.h"
#include "recovery.h"
#include "selection.h"
#include "services.h"
#include "size_records.h"
#include "snapshots.h"
#include "tensors.h"
#include "timers.h"

// Where a launch goes, beyond what its parameters say.
struct target {
    struct kernel kernel;
    uint64_t stream;
    struct deferral deferral;
    int32_t device;
};

static _Thread_local uint64_t staged_stream;

void launch_stage(uint64_t stream) { staged_stream = stream; }

// What is known of a launch once the runtime has answered.
struct receipt {
    int32_t status;
    uint64_t task;
    uint64_t ticket;
    uint64_t snapshot;
};

static struct arguments arguments_of(const struct event* event, const struct call* call,
                                     const uint64_t* args) {
    struct arguments arguments;
    arguments.count = 0;
    // Only a staged launch names no stream.
    arguments.are_whole = has_role(call, ROLE_STREAM);
    if (has_role(call, ROLE_HANDLE)) {
        arguments.are_whole =
            builds_peek(this_thread.build, role_value(call, args, ROLE_HANDLE), arguments.pieces);
        arguments.count = arguments.are_whole;
    }
    for (unsigned index = 0; index < event->piece_count; index++)
        arguments.pieces[arguments.count++] = event->pieces[index];
    return arguments;
}

static void record(const struct call* call, const uint64_t* args, enum decision decision,
                   const struct target* target, uint64_t time_ns, struct receipt receipt) {
    enum trust trust = receipt.status == 0 ? TRUST_PROVEN : TRUST_NONE;
    if (decision == DECISION_ANNOUNCED) trust = TRUST_UNPROVEN;
    struct event event;
    event_from_call(&event, call, args, trust);
    const struct arguments arguments = arguments_of(&event, call, args);
    tensors_add_views(&event, &arguments, decision == DECISION_ANNOUNCED || !arguments.are_whole);
    const struct piece sizes = size_records_for(&event, &arguments);
    event_add_bytes(&event, sizes.bytes, sizes.size);
    event_add_word(&event, time_ns);
    event_add_word(&event, (uint32_t)target->device);
    event_add_word(&event, target->deferral.graph);
    event_add_word(&event, receipt.task);
    event_add_word(&event, receipt.ticket);
    event_add_word(&event, receipt.snapshot);
    event.fields[FIELD_OUTCOME] = (uint64_t)decision << 32 | (uint32_t)receipt.status;
    event_commit(&event);
}

// Dumping happens before and after this, and so stays out of the kernel's time.
static uint64_t pass_on(const struct slot* slot, const uint64_t* args, enum decision decision,
                        const struct target* target, const struct snapshot* snapshot) {
    const bool runs_now = !target->deferral.applies;
    struct lane* lane = settings.profiling && runs_now ? timers_start(target->stream, target->device) : NULL;
    const uint64_t time_ns = unix_time_ns();
    const uint64_t result = call_original(slot, args);
    struct receipt receipt = {.status = (int32_t)result};
    if (receipt.status == 0 && runs_now) receipt.task = services_last_task(target->stream);
    if (receipt.status == 0 && lane) receipt.ticket = timers_stop(lane);
    if (snapshot) {
        snapshots_mark_end(snapshot, receipt.status == 0);
        receipt.snapshot = snapshot->detail;
    }
    record(&slot->call, args, decision, target, time_ns, receipt);
    if (lane) timers_release(lane);
    return result;
}

static uint64_t launch_and_dump(const struct slot* slot, const uint64_t* args, const struct target* target) {
    const struct call* call = &slot->call;
    const int saved_errno = errno;
    record(call, args, DECISION_ANNOUNCED, target, unix_time_ns(), (struct receipt){0});
    struct conversation talk;
    enum decision ruling = DECISION_UNREACHABLE;
    if (conversation_open(&talk, QUESTION_DUMP, target->kernel, target->stream)) {
        ruling = conversation_obey(&talk);
    }

    const uint64_t result = pass_on(slot, args, DECISION_SELECTED, target, NULL);

    if (ruling != DECISION_UNREACHABLE && conversation_resume(&talk)) conversation_obey(&talk);
    conversation_close(&talk);
    timers_collect();
    if (ruling != DECISION_SELECTED && ruling != DECISION_UNREACHABLE) selection_rule(target->kernel, ruling);
    errno = saved_errno;
    return result;
}

static struct snapshot snapshot_as_python_plans(const struct call* call, const uint64_t* args,
                                                const struct target* target, const struct plan_keys* keys) {
    record(call, args, DECISION_ANNOUNCED, target, unix_time_ns(), (struct receipt){0});
    struct conversation talk;
    struct snapshot snapshot = {.decision = DECISION_SELECTED};
    if (conversation_open(&talk, QUESTION_DUMP, target->kernel, target->stream) &&
        conversation_obey(&talk) != DECISION_UNREACHABLE && talk.plan.digest) {
        plans_remember(keys, &talk.plan);
        snapshot = snapshots_begin(&talk.plan, target->stream, target->device);
    }
    conversation_close(&talk);
    return snapshot;
}

__attribute__((noinline)) static uint64_t launch_in_flight(const struct slot* slot, const uint64_t* args,
                                                           const struct target* target,
                                                           const struct plan_keys* keys) {
    const int saved_errno = errno;
    struct extent extents[MAX_REMEMBERED_EXTENTS];
    struct plan plan = {.extents = extents};
    struct snapshot snapshot = {.decision = DECISION_AFTER_FAILURE};
    frees_catch_up();
    if (!failures_heard) {
        snapshot = !snapshots_must_wait() && plans_recall(keys, &plan)
                       ? snapshots_begin(&plan, target->stream, target->device)
                       : snapshot_as_python_plans(&slot->call, args, target, keys);
    }
    errno = saved_errno;
    const uint64_t result = pass_on(slot, args, snapshot.decision, target, &snapshot);
    snapshots_publish(&snapshot);
    return result;
}

static struct target target_of(const struct call* call, const uint64_t* args) {
    // A call has only one of the three.
    const uint64_t handle = role_value(call, args, ROLE_FUNCTION) | role_value(call, args, ROLE_STUB) |
                            role_value(call, args, ROLE_BINARY);
    const uint64_t stream = has_role(call, ROLE_STREAM) ? role_value(call, args, ROLE_STREAM) : staged_stream;
    return (struct target){.kernel = {handle, role_value(call, args, ROLE_KEY)},
                           .stream = stream,
                           .deferral = deferral_of(stream),
                           .device = services_current_device()};
}

static enum decision decide(const struct call* call, const struct target* target) {
    if (target->deferral.applies) return target->deferral.why;
    return call->action == ACTION_LIST_LAUNCH ? DECISION_NOT_DUMPABLE
                                              : selection_decide(target->kernel, target->device);
}

__attribute__((noinline)) uint64_t launch_intercept(struct thread_state* thread, const struct slot* slot,
                                                    const uint64_t* args) {
    const struct call* call = &slot->call;
    process_describe();
    failures_listen();
    const struct target target = target_of(call, args);
    if (settings.attachment) recovery_describe(call, args, target.device);
    const enum decision decision = decide(call, &target);
    const bool is_in_flight = decision == DECISION_SELECTED && settings.flight_launches;
    struct plan_keys keys;
    if (is_in_flight) plans_find_keys(&keys, call, args, thread->build, target.device);
    if (has_role(call, ROLE_HANDLE)) builds_journal(thread->build, role_value(call, args, ROLE_HANDLE));
    const uint64_t result = is_in_flight                    ? launch_in_flight(slot, args, &target, &keys)
                            : decision == DECISION_SELECTED ? launch_and_dump(slot, args, &target)
                                                            : pass_on(slot, args, decision, &target, NULL);
    if ((int32_t)result != 0) selection_undo(decision);
    if ((int32_t)result == 0) size_records_use_up();
    return result;
}
