// The wrappers that the runtime's functions are pointed at, and what happens around each kind of call.
#include "allocations.h"
#include "builds.h"
#include "call_event.h"
#include "deferral.h"
#include "executions.h"
#include "frees.h"
#include "graphs.h"
#include "handles.h"
#include "journal.h"
#include "launch.h"
#include "operators.h"
#include "origins.h"
#include "pinning.h"
#include "plain_record.h"
#include "process.h"
#include "progress.h"
#include "recovery.h"
#include "relay.h"
#include "ring.h"
#include "rules.h"
#include "selection.h"
#include "services.h"
#include "size_records.h"
#include "stream_errors.h"
#include "task_groups.h"
#include "tensors.h"
#include "thread_errors.h"
#include "timers.h"
#include "unfinished_dump.h"

static void record_result(const struct hook* hook, const uint64_t* args, int32_t status) {
    const struct call* call = &hook->call;
    if (hook->plain && status == 0) {
        record_plain(call, hook->bytes_at, args, thread_id());
        return;
    }
    struct event event;
    event_from_call(&event, call, args, status == 0 ? TRUST_PROVEN : TRUST_NONE);
    event_set_result(&event, call, args, status);
    event_commit(&event);
}

__attribute__((noinline)) static void record_in_order(const struct hook* hook, const uint64_t* args,
                                                      int32_t status) {
    if (has_role(&hook->call, ROLE_HANDLE)) {
        const uint64_t handle = role_value(&hook->call, args, ROLE_HANDLE);
        builds_journal(this_thread.build, handle);
        builds_outdate(this_thread.build, handle);
    }
    record_result(hook, args, status);
}

static void note_success(const struct call* call, const uint64_t* args) {
    switch (call->action) {
        case ACTION_STAGE_LAUNCH:
            launch_stage(role_value(call, args, ROLE_STREAM));
            break;
        case ACTION_ANNOUNCE_SIZES:
            size_records_announce(args);
            break;
        case ACTION_IMPORT:
            allocations_note_import();
            break;
        case ACTION_ALLOCATE:
        case ACTION_MAP: {
            const uint64_t start = role_result(call, args, ROLE_ADDRESS);
            const uint64_t end = start + role_value(call, args, ROLE_SIZE);
            allocations_add((struct allocation){start, end, .is_mapping = call->action == ACTION_MAP});
            break;
        }
        default:
            break;
    }
}

// For a call that returns an object instead of a status. The object is the record's last field.
static uint64_t create_then_record(const struct hook* hook, const uint64_t* args) {
    const uint64_t object = call_original(hook, args);
    struct event event;
    event_from_call(&event, &hook->call, args, TRUST_PROVEN);
    event_add_word(&event, object);
    event_commit(&event);
    return object;
}

static uint64_t call_then_record(const struct hook* hook, const uint64_t* args) {
    const uint64_t result = call_original(hook, args);
    if ((int32_t)result == 0) note_success(&hook->call, args);
    deferral_note(&hook->call, args, (int32_t)result);
    record_in_order(hook, args, (int32_t)result);
    return result;
}

static bool concerns_groups(enum action action) {
    return action == ACTION_BEGIN_GROUP || action == ACTION_END_GROUP || action == ACTION_BEGIN_UPDATE ||
           action == ACTION_END_UPDATE || action == ACTION_END_GRAPH;
}

static void forget_graph(uint64_t graph) {
    graphs_destroy(graph);
    task_groups_forget_graph(graph);
    frees_catch_up();
}

// A capture that fails at its end takes its graph with it. `lost` gets that graph, or 0.
static uint64_t pass_on_group_call(const struct hook* hook, const uint64_t* args, uint64_t* lost) {
    const uint64_t stream = role_value(&hook->call, args, ROLE_STREAM);
    const uint64_t graph = hook->call.action == ACTION_END_GRAPH ? services_graph_of(stream) : 0;
    const uint64_t result = task_groups_pass_on(hook, args);
    *lost = graph && (int32_t)result != 0 && !services_graph_of(stream) ? graph : 0;
    if (*lost) forget_graph(graph);
    return result;
}

static uint64_t follow_group(const struct hook* hook, const uint64_t* args) {
    uint64_t lost = 0;
    const uint64_t result = pass_on_group_call(hook, args, &lost);
    deferral_note(&hook->call, args, lost ? 0 : (int32_t)result);
    struct event event;
    event_from_call(&event, &hook->call, args, TRUST_NONE);
    event_set_result(&event, &hook->call, args, (int32_t)result);
    if (hook->call.action == ACTION_BEGIN_UPDATE)
        event_add_word(&event, graphs_running_execution(task_groups_graph_of(args[1])));
    if (hook->call.action == ACTION_END_GRAPH) event_add_word(&event, lost);
    event_commit(&event);
    return result;
}

static uint64_t destroy_graph(const struct hook* hook, const uint64_t* args, bool is_recorded) {
    const uint64_t result = is_recorded ? call_then_record(hook, args) : call_original(hook, args);
    if ((int32_t)result == 0 && args[0]) forget_graph(args[0]);
    return result;
}

// The calls that build a handle outnumber all others, and seldom need a record of their own.
static uint64_t open_handle(struct thread_state* thread, const struct hook* hook, const uint64_t* args) {
    const struct call* call = &hook->call;
    const uint64_t result = call_original(hook, args);
    if ((int32_t)result == 0) {
        process_describe();
        if (settings.attachment) recovery_describe(call, args, services_current_device());
        handles_open(call, args);
        // An rtCreateLaunchArgs block is opened alike, but filled by other calls.
        if (!has_role(call, ROLE_PAYLOAD_SIZE) && builds_open(thread->build, call, args)) return result;
    }
    record_in_order(hook, args, (int32_t)result);
    return result;
}

static uint64_t add_to_handle(struct thread_state* thread, const struct hook* hook, const uint64_t* args) {
    const struct call* call = &hook->call;
    const uint64_t result = call_original(hook, args);
    if ((int32_t)result == 0) {
        if (call->action == ACTION_GROW_HANDLE) {
            handles_grow(role_value(call, args, ROLE_HANDLE), role_result(call, args, ROLE_BUFFER),
                         role_value(call, args, ROLE_SIZE));
        }
        if (builds_add(thread->build, call, args)) return result;
    }
    record_in_order(hook, args, (int32_t)result);
    return result;
}

// The commonest call of all has a way in of its own, which moves only its four parameters.
__attribute__((noinline)) static uint64_t append_value(uint64_t handle, uint64_t value, uint64_t size,
                                                       uint64_t param, const struct hook* hook) {
    typedef uint64_t (*Append)(uint64_t, uint64_t, uint64_t, uint64_t);
    const Append original = (Append)(void (*)(void))hook->original;
    struct thread_state* thread = current_thread();
    if (thread->busy || !process_admits(thread)) return original(handle, value, size, param);
    thread->busy = true;
    const uint64_t result = original(handle, value, size, param);
    const int32_t status = (int32_t)result;
    if (status == 0) handles_grow(handle, 0, size);
    const struct piece bytes = {(const void*)value, size};
    if (status != 0 || !value || !param ||
        !builds_append(thread->build, hook->call.id, handle, bytes, *(const uint64_t*)param)) {
        record_in_order(hook, (const uint64_t[MAX_PARAMS]){handle, value, size, param}, status);
    }
    thread->busy = false;
    return result;
}

// Another thread may be handed the same address at once, so a release is journalled first. If it then
// fails, a second record takes it back.
static uint64_t record_then_call(const struct hook* hook, const uint64_t* args) {
    record_result(hook, args, 0);
    const bool is_memory = hook->call.action == ACTION_FREE || hook->call.action == ACTION_UNMAP;
    const struct allocation freed = allocations_remove(role_value(&hook->call, args, ROLE_ADDRESS));
    if (freed.end) tensors_forget_within(freed.start, freed.end);
    if (hook->call.action == ACTION_CLOSE_IMPORT) allocations_forget_hearsay();
    const uint64_t result = is_memory && (ring || graphs_have_shadows())
                                ? frees_pass_on(hook, args, freed.end != 0)
                                : call_original(hook, args);
    if ((int32_t)result != 0 && freed.end) allocations_add(freed);
    if ((int32_t)result != 0) record_result(hook, args, (int32_t)result);
    return result;
}

static uint64_t follow_tensor(const struct hook* hook, const uint64_t* args) {
    const struct call* call = &hook->call;
    const uint64_t tensor = role_value(call, args, ROLE_TENSOR);
    if (call->action == ACTION_DESTROY_TENSOR) tensors_destroy(tensor);
    const uint64_t result = call_original(hook, args);
    if (call->action == ACTION_CREATE_TENSOR) {
        if (result) tensors_describe(result, args);
    } else if ((int32_t)result == 0 && call->action == ACTION_INIT_TENSOR) {
        tensors_describe(tensor, args + 1);
    } else if ((int32_t)result == 0 && call->action == ACTION_MOVE_TENSOR) {
        tensors_move(tensor, role_value(call, args, ROLE_ADDRESS));
    }
    return result;
}

// Memory whose free is being held back must not be missed by the program.
static uint64_t allocate(const struct hook* hook, const uint64_t* args) {
    enum { OUT_OF_MEMORY = 207001 };
    frees_catch_up();
    const int32_t earlier_error = ring ? services_last_status() : 0;
    uint64_t result = call_original(hook, args);
    if ((int32_t)result == OUT_OF_MEMORY && frees_make_room()) {
        services_take_message();
        services_clear_last_status();
        if (earlier_error > 0) thread_errors_set_last(earlier_error);
        result = call_original(hook, args);
    }
    if ((int32_t)result == 0) note_success(&hook->call, args);
    record_in_order(hook, args, (int32_t)result);
    return result;
}

// Loading writes addresses into the image, so its bytes are taken first.
static uint64_t copy_then_call(const struct hook* hook, const uint64_t* args) {
    struct event event;
    event_from_call(&event, &hook->call, args, TRUST_UNPROVEN);
    const uint64_t result = call_original(hook, args);
    event_set_result(&event, &hook->call, args, (int32_t)result);
    event_commit(&event);
    return result;
}

// Their handles may come to stand for other kernels.
static void forget_functions(void) {
    selection_forget_rulings();
    lock_state();
    recovery_forget();
    rules_forget();
    unlock_state();
}

static void give_up_stream(uint64_t stream, uint64_t since) {
    relay_catch_up();
    lock_state();
    ring_drop_stream(stream, since);
    unlock_state();
}

static uint64_t destroy_stream(const struct hook* hook, const uint64_t* args) {
    const uint64_t stream = role_value(&hook->call, args, ROLE_STREAM);
    stream_errors_forget(stream);
    const bool is_recorded = process_admits(&this_thread);
    if (is_recorded) timers_collect();
    deferral_forget_stream(stream);
    const uint64_t started = ring_clock();
    const uint64_t result = call_original(hook, args);
    if ((int32_t)result == 0) {
        if (is_recorded) timers_close_stream(stream);
        give_up_stream(stream, started);
    }
    return result;
}

static uint64_t tear_down(const struct hook* hook, const uint64_t* args) {
    if (process_admits(&this_thread)) timers_tear_down(&hook->call, args);
    if (pinning_needs_relay()) pinning_await_copies();
    relay_pause();
    progress_pause();
    // It may run the program's callbacks, whose calls are to be seen.
    this_thread.busy = false;
    const uint64_t result = call_original(hook, args);
    this_thread.busy = true;
    // Only aclFinalize names nothing.
    const bool runtime_lives = (int32_t)result != 0 || hook->call.param_count != 0;
    relay_resume(runtime_lives);
    progress_resume(runtime_lives);
    if ((int32_t)result == 0) {
        const struct ending ending = services_ending_of(&hook->call, args);
        stream_errors_tear_down(ending);
        frees_tear_down(ending);
        graphs_tear_down(ending);
        task_groups_tear_down(ending);
        lock_state();
        ring_drop_ended(ending);
        unlock_state();
    }
    forget_functions();
    allocations_forget_hearsay();
    deferral_doubt_streams();
    return result;
}

static uint64_t synchronize(const struct hook* hook, const uint64_t* args) {
    const uint64_t started = ring_clock();
    const int32_t status = (int32_t)call_original(hook, args);
    if (process_admits(&this_thread)) timers_collect();
    const bool is_of_stream = hook->call.action == ACTION_SYNC_STREAM;
    const uint64_t stream = role_value(&hook->call, args, ROLE_STREAM);
    if (progress_has_unsettled())
        executions_settle(is_of_stream ? services_resolve_stream(stream) : 0, started, status);
    if (is_of_stream && is_execution_error(status)) give_up_stream(services_resolve_stream(stream), started);
    frees_catch_up();
    return is_of_stream ? stream_errors_settle(stream, status) : stream_errors_settle_context(status);
}

static uint64_t tell_error(const struct hook* hook, const uint64_t* args) {
    stream_errors_explain_last_error();
    const uint64_t answer = call_original(hook, args);
    if (hook->call.action == ACTION_TAKE_MESSAGE)
        return (uint64_t)thread_errors_answer_message((const char*)answer);
    if (param_value(&hook->call, args, 0) != THREAD_LEVEL) return answer;
    return thread_errors_answer_last((int32_t)answer, hook->call.action == ACTION_TAKE_ERROR);
}

__attribute__((noinline)) static uint64_t intercept_rarer_call(const struct hook* hook,
                                                               const uint64_t* args) {
    switch (hook->call.action) {
        case ACTION_CREATE_TENSOR:
        case ACTION_INIT_TENSOR:
        case ACTION_MOVE_TENSOR:
        case ACTION_DESTROY_TENSOR:
            return follow_tensor(hook, args);
        case ACTION_OPEN_RANGE: {
            const uint64_t range = create_then_record(hook, args);
            selection_forget_rulings();
            return range;
        }
        case ACTION_CLOSE_RANGE:
            record_result(hook, args, 0);
            selection_forget_rulings();
            return call_original(hook, args);
        case ACTION_RESERVE_SIZES: {
            const uint64_t record = call_original(hook, args);
            size_records_reserve(args, record);
            return record;
        }
        case ACTION_LOAD:
            selection_forget_rulings();
            return copy_then_call(hook, args);
        case ACTION_UNLOAD:
            forget_functions();
            return record_then_call(hook, args);
        case ACTION_ALLOCATE:
            return allocate(hook, args);
        case ACTION_RELEASE:
        case ACTION_CLOSE_IMPORT:
        case ACTION_FREE:
        case ACTION_UNMAP:
            return record_then_call(hook, args);
        case ACTION_DESTROY_STREAM:
            return destroy_stream(hook, args);
        case ACTION_TEAR_DOWN:
            return tear_down(hook, args);
        case ACTION_SYNC_EVENT: {
            const uint64_t result = call_original(hook, args);
            timers_collect();
            frees_catch_up();
            return result;
        }
        case ACTION_SYNC_STREAM:
        case ACTION_SYNC_DEVICE:
            return synchronize(hook, args);
        case ACTION_RUN_GRAPH:
            return executions_intercept(hook, args, true);
        case ACTION_DESTROY_GRAPH:
            return destroy_graph(hook, args, true);
        case ACTION_PEEK_ERROR:
        case ACTION_TAKE_ERROR:
        case ACTION_TAKE_MESSAGE:
            return tell_error(hook, args);
        case ACTION_TELL_LAST_TASK: {
            const uint64_t result = call_original(hook, args);
            if ((int32_t)result == 0) *(uint32_t*)args[0] = launch_answer_last_task(*(uint32_t*)args[0]);
            return result;
        }
        default:
            return concerns_groups(hook->call.action) ? follow_group(hook, args)
                                                      : call_then_record(hook, args);
    }
}

static bool asks_for_error(enum action action) {
    return action == ACTION_PEEK_ERROR || action == ACTION_TAKE_ERROR || action == ACTION_TAKE_MESSAGE;
}

static uint64_t intercept(struct thread_state* thread, const struct hook* hook, const uint64_t* args) {
    const enum action action = hook->call.action;
    if (is_operator_action(action)) return operators_intercept(thread, hook, args);
    if (thread->has_unfinished_dump) unfinished_dump_finish(thread);
    if (action == ACTION_OPEN_HANDLE) return open_handle(thread, hook, args);
    if (action == ACTION_GROW_HANDLE || action == ACTION_FINISH_HANDLE)
        return add_to_handle(thread, hook, args);
    if (action == ACTION_LAUNCH || action == ACTION_LIST_LAUNCH) return launch_intercept(thread, hook, args);
    return intercept_rarer_call(hook, args);
}

// A kept error is still owed to the program after recording has stopped, until its stream ends.
static bool settles_kept_errors(enum action action) {
    return action == ACTION_SYNC_STREAM || action == ACTION_SYNC_DEVICE || action == ACTION_DESTROY_STREAM ||
           action == ACTION_TEAR_DOWN || asks_for_error(action);
}

// So is the memory that queued copies read, until the ring can be given back, and so are the parts of its
// task groups.
static uint64_t wind_down(const struct hook* hook, const uint64_t* args) {
    const enum action action = hook->call.action;
    if (action == ACTION_FREE || action == ACTION_UNMAP)
        return frees_pass_on(hook, args, allocations_remove(args[0]).end != 0);
    if (action == ACTION_RUN_GRAPH && graphs_have_shadows()) return executions_intercept(hook, args, false);
    if (action == ACTION_DESTROY_GRAPH) return destroy_graph(hook, args, false);
    if (concerns_groups(action) && action != ACTION_BEGIN_GROUP)
        return pass_on_group_call(hook, args, &(uint64_t){0});
    const uint64_t result = action == ACTION_LAUNCH       ? launch_pass_on(hook, args, false)
                            : settles_kept_errors(action) ? intercept_rarer_call(hook, args)
                                                          : call_original(hook, args);
    if (ring && (action == ACTION_LAUNCH || action == ACTION_SYNC_STREAM || action == ACTION_SYNC_DEVICE)) {
        frees_catch_up();
        if (frees_are_made()) pinning_release();
    }
    return result;
}

__attribute__((noinline)) static uint64_t dispatch(const struct hook* hook, const uint64_t* args) {
    struct thread_state* thread = current_thread();
    if (thread->busy) return call_original(hook, args);
    // A record that aclnn wrote only for the recorder must not reach the runtime, even once recording has
    // stopped.
    const bool is_recorded =
        process_admits(thread) || (thread->operator_call && is_operator_action(hook->call.action));
    if (hook->call.action == ACTION_QUEUE_TASK) {
        // The call may run its task at once, so the thread is not busy.
        if (is_recorded) origins_follow(args[1]);
        return call_original(hook, args);
    }
    if (!is_recorded && !ring && !graphs_have_shadows() && !task_groups_exist() &&
        !settles_kept_errors(hook->call.action))
        return call_original(hook, args);
    thread->busy = true;
    const uint64_t result = is_recorded ? intercept(thread, hook, args) : wind_down(hook, args);
    thread->busy = false;
    return result;
}

// One wrapper per patched address: two libraries may export the same name. Numbers are in octal.
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0)       \
    EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EVERY_HOOK(X) \
    SIXTY_FOUR(X, 00) \
    SIXTY_FOUR(X, 01) \
    SIXTY_FOUR(X, 02) \
    SIXTY_FOUR(X, 03) SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
enum { HOOK_COUNT = 8 * 64 };

static struct hook hooks[HOOK_COUNT];

#define DEFINE_WRAPPER(n)                                                       \
    static uint64_t wrapper_##n(WORD_PARAMS) {                                  \
        if (hooks[n].appends_value) return append_value(a, b, c, d, &hooks[n]); \
        const uint64_t args[MAX_PARAMS] = {a, b, c, d, e, f, g, h, i, j, k, l}; \
        return dispatch(&hooks[n], args);                                       \
    }
EVERY_HOOK(DEFINE_WRAPPER)

#define NAME_WRAPPER(n) wrapper_##n,
static const Function wrappers[HOOK_COUNT] = {EVERY_HOOK(NAME_WRAPPER)};

EXPORT struct hook* msdump_claim(const struct call* call) {
    static unsigned claimed;
    if (claimed == HOOK_COUNT) return NULL;
    const uint8_t* bytes_kind = memchr(call->kinds, KIND_BYTES, call->param_count);
    hooks[claimed] = (struct hook){.wrapper = wrappers[claimed],
                                   .call = *call,
                                   .plain = is_plain(call),
                                   .appends_value = call->action == ACTION_GROW_HANDLE && bytes_kind,
                                   .bytes_at = bytes_kind ? bytes_kind - call->kinds : MAX_PARAMS};
    return &hooks[claimed++];
}
