#include "launch.h"

#include <errno.h>

#include "builds.h"
#include "call_event.h"
#include "conversation.h"
#include "deferral.h"
#include "failures.h"
#include "frees.h"
#include "graphs.h"
#include "operators.h"
#include "origins.h"
#include "process.h"
#include "recovery.h"
#include "ring.h"
#include "selection.h"
#include "services.h"
#include "size_records.h"
#include "snapshots.h"
#include "stream_room.h"
#include "task_groups.h"
#include "tensors.h"
#include "timers.h"
#include "unfinished_dump.h"

// Where a launch goes, beyond what its parameters say.
struct target {
    struct kernel kernel;
    uint64_t stream;
    struct deferral deferral;
    int32_t device;
};

static _Thread_local uint64_t staged_stream;

static _Thread_local struct last_task {
    uint32_t ours;
    uint32_t programs;
    bool is_hidden;
} last_task;

void launch_stage(uint64_t stream) { staged_stream = stream; }

uint32_t launch_answer_last_task(uint32_t from_runtime) {
    return last_task.is_hidden && from_runtime == last_task.ours ? last_task.programs : from_runtime;
}

// What is known of a launch once the runtime has answered.
struct receipt {
    int32_t status;
    uint64_t task;
    uint64_t ticket;
    uint64_t snapshot;
};

static void gather_arguments(struct arguments* arguments, const struct event* event, const struct call* call,
                             const uint64_t* args) {
    unsigned count = 0;
    // Only a staged launch names no stream.
    arguments->are_whole = has_role(call, ROLE_STREAM);
    if (has_role(call, ROLE_HANDLE)) {
        arguments->are_whole =
            builds_peek(this_thread.build, role_value(call, args, ROLE_HANDLE), arguments->pieces);
        count = arguments->are_whole;
    }
    for (unsigned index = 0; index < event->piece_count; index++)
        arguments->pieces[count++] = event->pieces[index];
    arguments->count = count;
}

static void record(const struct call* call, const uint64_t* args, enum decision decision,
                   const struct target* target, uint64_t time_ns, struct receipt receipt) {
    enum trust trust = receipt.status == 0 ? TRUST_PROVEN : TRUST_NONE;
    if (decision == DECISION_ANNOUNCED) trust = TRUST_UNPROVEN;
    struct event event;
    event_from_call(&event, call, args, trust);
    struct arguments arguments;
    gather_arguments(&arguments, &event, call, args);
    const struct views views =
        tensors_views(&event, &arguments, decision == DECISION_ANNOUNCED || !arguments.are_whole);
    const struct launch_fields fields = {.strided = views.strided,
                                         .views = views.piece,
                                         .sizes = size_records_for(&event, &arguments),
                                         .time_ns = time_ns,
                                         .device = (uint32_t)target->device,
                                         .graph = target->deferral.graph,
                                         .task = receipt.task,
                                         .ticket = receipt.ticket,
                                         .snapshot = receipt.snapshot};
    ADD_LAUNCH_FIELDS(&event, fields);
    event.fields[FIELD_OUTCOME] = (uint64_t)decision << 32 | (uint32_t)receipt.status;
    event_commit(&event);
}

static uint64_t stream_of(const struct call* call, const uint64_t* args) {
    return has_role(call, ROLE_STREAM) ? role_value(call, args, ROLE_STREAM) : staged_stream;
}

uint64_t launch_pass_on(const struct hook* hook, const uint64_t* args, bool has_shadow) {
    const uint64_t stream = stream_of(&hook->call, args);
    task_groups_before_launch(stream);
    const uint64_t result = call_original(hook, args);
    task_groups_after_launch(stream, (int32_t)result == 0, has_shadow);
    return result;
}

// Copies are queued before and after this, and so stay out of the kernel's time.
static uint64_t pass_on(const struct hook* hook, const uint64_t* args, const struct target* target,
                        struct snapshot* snapshot) {
    const bool runs_now = !target->deferral.applies;
    const bool is_timed = settings.profiling && runs_now && snapshot->decision != DECISION_STREAM_FULL;
    struct timeline* timeline = is_timed ? timers_start(target->stream, target->device) : NULL;
    const uint64_t time_ns = unix_time_ns();
    const uint64_t result =
        runs_now ? call_original(hook, args) : launch_pass_on(hook, args, snapshot->detail);
    struct receipt receipt = {.status = (int32_t)result, .snapshot = snapshot->detail};
    if (receipt.status == 0 && runs_now) receipt.task = services_last_task(target->stream);
    if (receipt.status == 0 && target->deferral.graph) {
        receipt.task = services_last_graph_task();
        if (snapshot->detail)
            graphs_end_kernel(snapshot->graph, target->stream, snapshot->terms, snapshot->detail);
    }
    if (receipt.status == 0 && timeline) receipt.ticket = timers_stop(timeline);
    snapshots_end(snapshot, receipt.status == 0);
    if (receipt.task && (snapshot->entry || receipt.ticket)) {
        last_task = (struct last_task){services_last_task(target->stream), receipt.task, true};
    } else if (ring || settings.profiling) {
        last_task.is_hidden = false;
    }
    record(&hook->call, args, snapshot->decision, target, time_ns, receipt);
    if (timeline) timers_release(timeline);
    snapshots_publish(snapshot);
    return result;
}

// Python gives a rule, or else copies the tensors itself and waits for the kernel.
static uint64_t ask_and_pass_on(const struct hook* hook, const uint64_t* args, const struct target* target,
                                struct launch_reader* reader) {
    record(&hook->call, args, DECISION_ANNOUNCED, target, unix_time_ns(), (struct receipt){0});
    struct snapshot snapshot = {target->stream, DECISION_SELECTED, .detail = 0};
    struct conversation talk;
    enum decision ruling = DECISION_UNREACHABLE;
    if (conversation_open(&talk, QUESTION_DUMP, target->kernel, target->stream)) {
        talk.snapshot = &snapshot;
        talk.reader = reader;
        ruling = conversation_obey(&talk);
    }
    const bool blocks = talk.resumes;
    if (blocks) snapshot.decision = DECISION_SELECTED;

    const uint64_t result = pass_on(hook, args, target, &snapshot);

    if (blocks) {
        unfinished_dump_keep(&this_thread, &talk);
        if (!operators_record_follows(&this_thread)) unfinished_dump_finish(&this_thread);
    } else {
        conversation_close(&talk);
    }
    if (ruling != DECISION_SELECTED && ruling != DECISION_UNREACHABLE)
        selection_set_ruling(target->kernel, ruling);
    return result;
}

__attribute__((noinline)) static uint64_t copy_and_pass_on(const struct hook* hook, const uint64_t* args,
                                                           const struct target* target) {
    const struct call* call = &hook->call;
    struct snapshot snapshot = {target->stream, DECISION_AFTER_FAILURE, .detail = 0};
    frees_catch_up();
    if (window_is_closed()) return pass_on(hook, args, target, &snapshot);

    const int saved_errno = errno;
    struct event event;
    event_from_call(&event, call, args, TRUST_UNPROVEN);
    struct launch_reader reader;
    reader.function =
        hash_word(kernel_hash(target->kernel), (uint64_t)call->id << 32 | (uint32_t)target->device);
    gather_arguments(&reader.arguments, &event, call, args);
    reader.sizes = size_records_for(&event, &reader.arguments);
    lock_state();
    rules_read(&reader.reading, reader.function, &reader.arguments, reader.sizes);
    unlock_state();
    snapshot.decision = DECISION_SELECTED;
    snapshots_begin(&snapshot, &reader.reading, NULL);
    // A dump is not given up: Python makes room, or takes the blocking path.
    const bool asks = settings.flight_launches ? snapshot.decision == DECISION_SELECTED : !snapshot.entry;
    const uint64_t result =
        asks ? ask_and_pass_on(hook, args, target, &reader) : pass_on(hook, args, target, &snapshot);
    event_discard(&event);
    errno = saved_errno;
    return result;
}

// Python says what the graph is to copy at each execution.
__attribute__((noinline)) static uint64_t shadow_and_pass_on(const struct hook* hook, const uint64_t* args,
                                                             const struct target* target) {
    const int saved_errno = errno;
    record(&hook->call, args, DECISION_ANNOUNCED, target, unix_time_ns(), (struct receipt){0});
    struct snapshot snapshot = {target->stream, target->deferral.why, .graph = target->deferral.graph};
    struct conversation talk;
    if (conversation_open(&talk, QUESTION_SHADOW, target->kernel, target->stream)) {
        talk.snapshot = &snapshot;
        conversation_obey(&talk);
    }
    const uint64_t result = pass_on(hook, args, target, &snapshot);
    conversation_close(&talk);
    errno = saved_errno;
    return result;
}

static struct target target_of(const struct call* call, const uint64_t* args) {
    // A call has only one of the three.
    const uint64_t handle = role_value(call, args, ROLE_FUNCTION) | role_value(call, args, ROLE_STUB) |
                            role_value(call, args, ROLE_BINARY);
    const uint64_t stream = stream_of(call, args);
    return (struct target){.kernel = {handle, role_value(call, args, ROLE_KEY)},
                           .stream = stream,
                           .deferral = deferral_of(stream),
                           .device = services_current_device()};
}

static enum decision decide(const struct call* call, const struct target* target) {
    if (target->deferral.applies) return target->deferral.why;
    if (call->action == ACTION_LAUNCH && settings.dumping && !scopes_admit()) return DECISION_FILTERED;
    if (call->action == ACTION_LIST_LAUNCH) return DECISION_NOT_DUMPABLE;
    const enum decision decision = selection_decide(target->kernel, target->device);
    if (decision != DECISION_SELECTED || stream_room_await(target->stream)) return decision;
    selection_undo(decision, 1);
    return DECISION_STREAM_FULL;
}

__attribute__((noinline)) uint64_t launch_intercept(struct thread_state* thread, const struct hook* hook,
                                                    const uint64_t* args) {
    const struct call* call = &hook->call;
    process_describe();
    failures_listen();
    const struct target target = target_of(call, args);
    if (settings.attachment) recovery_describe(call, args, target.device);
    operators_note_launch(thread);
    const enum decision decision = decide(call, &target);
    if (settings.stacks) origins_journal(decision != DECISION_FILTERED);
    if (has_role(call, ROLE_HANDLE)) builds_journal(thread->build, role_value(call, args, ROLE_HANDLE));
    const bool is_shadowed = target.deferral.graph && call->action == ACTION_LAUNCH &&
                             selection_wants_in_graph(target.kernel, target.device);
    const uint64_t result = decision == DECISION_SELECTED ? copy_and_pass_on(hook, args, &target)
                            : is_shadowed
                                ? shadow_and_pass_on(hook, args, &target)
                                : pass_on(hook, args, &target, &(struct snapshot){.decision = decision});
    if ((int32_t)result != 0) selection_undo(decision, 1);
    if ((int32_t)result == 0) size_records_use_up();
    return result;
}
