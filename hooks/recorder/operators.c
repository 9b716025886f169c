// aclnn describes a launch's tensors only for graphs that are being profiled. To get these records, the
// recorder changes three answers while a thread is inside an aclnn call:
//
// - aclrtGetStreamAttribute gives 1 for ACL_STREAM_ATTR_CACHE_OP_INFO.
// - aclrtCacheLastTaskOpInfo succeeds. The runtime gets the record only if the attribute really is 1.
// - MsprofGetHashId gives a number for each name, where CANN without a profiler gives 0.
#include "operators.h"

#include <errno.h>
#include <string.h>

#include "journal.h"
#include "operator_names.h"
#include "process.h"
#include "unfinished_dump.h"
#include "unwinding.h"

enum { STREAM_ATTRIBUTE_CACHE_OP_INFO = 4, MAX_RECORD_BYTES = 1 << 16 };

// aclnn's CacheOpInfoBasic. The tensors follow it.
struct operator_record {
    uint32_t task_type;
    uint32_t block_count;
    uint64_t node;
    uint64_t type;
    uint64_t attributes;
    uint64_t spare;
    uint32_t flags;
    uint32_t tensor_count;
};

// NnopbaseDfxId
struct reported_function {
    uint32_t id;
    const char* name;
};

// It lives on the stack for as long as the executor runs.
struct operator_call {
    struct operator_call* outer;
    struct operator_names names;
    bool is_generated;
    bool has_records;
    // The runtime's switch is off, so it would refuse the records, which aclnn writes for the recorder alone.
    bool keeps_records;
    bool owes_record;
};

static atomic_bool has_seen_calls;

static _Thread_local struct {
    // For the second phase that is about to run.
    uint64_t executor;
    const char* call;
    // Of the first phase that is under way.
    uint64_t planned_executor;
} named;

static const char* keep_name(const char* text) {
    return text ? names_keep(text, strnlen(text, MAX_OPERATOR_NAME + 1)) : NULL;
}

static void journal_call(struct thread_state* thread, const struct operator_call* call) {
    const struct operator_call_notice notice = {.thread = thread_id(),
                                                .is_open = call != NULL,
                                                .has_records = call && call->has_records,
                                                .is_generated = call && call->is_generated,
                                                .name = piece_of_text(call ? call->names.call : NULL),
                                                .type = piece_of_text(call ? call->names.type : NULL)};
    journal_append(OPERATOR_CALL_RECORD(notice));
    thread->is_call_journalled = true;
}

void operators_note_launch(struct thread_state* thread) {
    struct operator_call* call = thread->operator_call;
    if (!thread->is_call_journalled && has_seen_calls) journal_call(thread, call);
    if (call) call->owes_record = call->has_records;
}

bool operators_record_follows(const struct thread_state* thread) {
    return thread->operator_call && thread->operator_call->owes_record;
}

static void set_call(struct thread_state* thread, struct operator_call* call) {
    thread->operator_call = call;
    thread->call_key = call ? hash_word((uint64_t)call->names.call, (uint64_t)call->names.type) : 0;
}

static void leave_call(struct thread_state* thread) {
    const int saved_errno = errno;
    const struct operator_call* call = thread->operator_call;
    thread->busy = true;
    set_call(thread, call->outer);
    // Python holds the last launch back until it knows that no record is coming.
    if (call->owes_record && process_admits(thread)) journal_call(thread, NULL);
    thread->is_call_journalled = false;
    unfinished_dump_finish(thread);
    errno = saved_errno;
}

static void abandon_call(void) {
    leave_call(&this_thread);
    this_thread.busy = false;
}

DEFINE_UNWINDER(operators_unwind, abandon_call)

// aclnn lets exceptions out, and a program may catch them and go on.
__attribute__((noinline)) static uint64_t call_executor(const struct hook* hook, const uint64_t* args) {
    const uint64_t result = call_original(hook, args);
    UNWIND_WITH(operators_unwind);
    return result;
}

static uint64_t run_executor(struct thread_state* thread, const struct hook* hook, const uint64_t* args) {
    const bool is_generated = hook->call.action == ACTION_RUN_GENERATED;
    const uint64_t executor = args[is_generated ? 0 : 2];
    // aclnn describes no launch on the null stream.
    struct operator_call call = {
        .outer = thread->operator_call,
        .is_generated = is_generated,
        .has_records = sees_operator_records && role_value(&hook->call, args, ROLE_STREAM)};
    if (is_generated) call.names = names_of_executor(executor);
    if (named.executor == executor) call.names.call = named.call;
    named.executor = 0;

    if (!has_seen_calls) has_seen_calls = true;
    set_call(thread, &call);
    thread->is_call_journalled = false;
    thread->busy = false;
    const uint64_t result = call_executor(hook, args);
    leave_call(thread);
    return result;
}

static void name_generated_call(const struct reported_function* function) {
    static const char first_phase[] = "GetWorkspaceSize";
    const size_t length = function && function->name ? strnlen(function->name, MAX_OPERATOR_NAME) : 0;
    const size_t stem = length - (sizeof first_phase - 1);
    if (length < sizeof first_phase || strcmp(function->name + stem, first_phase) != 0) return;
    // A hand-written function around a generated one reports later, and its name is the public one.
    struct operator_names names = names_of_executor(named.planned_executor);
    names.call = names_keep(function->name, stem);
    names_set_for_executor(named.planned_executor, names);
}

static uint64_t ask_for_records(struct operator_call* call, const struct hook* hook, const uint64_t* args) {
    const uint64_t result = call_original(hook, args);
    if (call && call->has_records && (int32_t)result == 0 &&
        (uint32_t)args[1] == STREAM_ATTRIBUTE_CACHE_OP_INFO) {
        uint32_t* is_on = (uint32_t*)args[2];
        call->keeps_records = !*is_on;
        *is_on = 1;
    }
    return result;
}

static void journal_record(const struct operator_record* record, uint64_t size) {
    const bool is_whole = record && size >= sizeof *record && size <= MAX_RECORD_BYTES &&
                          record->tensor_count <= (size - sizeof *record) / OPERATOR_TENSOR_BYTES;
    struct operator_record_notice notice = {.thread = thread_id()};
    if (is_whole) {
        notice.type = piece_of_text(names_of_number(record->type));
        notice.tensors = (struct piece){record + 1, (size_t)record->tensor_count * OPERATOR_TENSOR_BYTES};
    }
    journal_append(OPERATOR_RECORD_RECORD(notice));
}

static uint64_t take_record(struct thread_state* thread, const struct hook* hook, const uint64_t* args) {
    struct operator_call* call = thread->operator_call;
    const uint64_t result = call && call->keeps_records ? 0 : call_original(hook, args);
    if (call && call->owes_record && process_admits(thread)) {
        call->owes_record = false;
        journal_record((const struct operator_record*)args[0], args[1]);
    }
    unfinished_dump_finish(thread);
    return result;
}

uint64_t operators_intercept(struct thread_state* thread, const struct hook* hook, const uint64_t* args) {
    switch (hook->call.action) {
        case ACTION_NAME_CALL:
            named.call = keep_name((const char*)args[0]);
            named.executor = args[1];
            return call_original(hook, args);
        case ACTION_PLAN_GENERATED:
            named.planned_executor = call_original(hook, args);
            names_set_for_executor(named.planned_executor,
                                   (struct operator_names){.type = keep_name((const char*)args[1])});
            return named.planned_executor;
        case ACTION_NAME_GENERATED:
            name_generated_call((const struct reported_function*)args[1]);
            return call_original(hook, args);
        case ACTION_NUMBER_NAME: {
            const uint64_t number = call_original(hook, args);
            return thread->operator_call ? names_note_number((const char*)args[0], args[1], number) : number;
        }
        case ACTION_TELL_STREAM_ATTRIBUTE:
            return ask_for_records(thread->operator_call, hook, args);
        case ACTION_TAKE_OPERATOR_RECORD:
            return take_record(thread, hook, args);
        default:
            return run_executor(thread, hook, args);
    }
}
