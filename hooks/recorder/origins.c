#include "origins.h"

#include <errno.h>
#include <stdlib.h>

#include "call_stack.h"
#include "process.h"
#include "unwinding.h"

// What the thread that queued a task knew.
struct origin {
    bool is_known;
    bool is_in_scope;
    uint32_t thread;
    uint64_t attachment;
    uint64_t python_stack;
};

// Of the queued task that this thread is running.
static _Thread_local struct origin inherited;

// Only the scopes that --scope selects are counted.
static _Thread_local struct {
    uint64_t attachment;
    uint64_t count;
} open_scopes;

static bool inherits(void) { return inherited.is_known && inherited.attachment == current_attachment; }

bool scopes_admit(void) {
    if (!settings.scopes[0]) return true;
    return (open_scopes.count && open_scopes.attachment == current_attachment) ||
           (inherits() && inherited.is_in_scope);
}

// These three serve msdump.scope, which matches the globs itself.
EXPORT const char* msdump_scope_globs(void) { return process_admits(&this_thread) ? settings.scopes : ""; }

EXPORT uint64_t msdump_scope_enter(void) {
    if (open_scopes.attachment != current_attachment) open_scopes.count = 0;
    open_scopes.count++;
    return open_scopes.attachment = current_attachment;
}

EXPORT void msdump_scope_leave(uint64_t attachment) {
    if (open_scopes.attachment == attachment && open_scopes.count) open_scopes.count--;
}

static uint64_t python_stack(void) { return inherits() ? inherited.python_stack : call_stack_python(); }

void origins_journal(bool wants_native_frames) {
    const int saved_errno = errno;
    const struct origin_notice notice = {.thread = thread_id(),
                                         .native = wants_native_frames ? call_stack_native() : 0,
                                         .python = python_stack()};
    journal_append(ORIGIN_RECORD(notice));
    errno = saved_errno;
}

// A task is libstdc++'s std::function<int()>. Its callable is replaced with one that carries the origin, so
// nothing here depends on the queue's order, or on how many queues there are. The program still owns the
// task, and destroys it even if the call that queues it throws.
union storage {
    struct parcel* parcel;
    void* words[2];
};

enum operation { TELL_TYPE, TELL_ADDRESS, COPY, DESTROY };

struct task {
    union storage storage;
    bool (*manage)(union storage* to, const union storage* from, enum operation operation);
    int (*invoke)(const union storage* storage);
};

// The copies of a task share it, so that copying cannot fail.
struct parcel {
    atomic_uint owners;
    struct origin origin;
    struct task task;
};

static bool manage_parcel(union storage* to, const union storage* from, enum operation operation) {
    struct parcel* parcel = from->parcel;
    struct task* task = &parcel->task;
    if (operation == COPY) {
        parcel->owners++;
        to->parcel = parcel;
    } else if (operation != DESTROY) {
        return task->manage(to, &task->storage, operation);
    } else if (--parcel->owners == 0) {
        task->manage(&task->storage, &task->storage, DESTROY);
        free(parcel);
    }
    return false;
}

// A task that is queued again lies in two parcels. This is the inner one, which has the program's callable.
static struct parcel* innermost(struct parcel* parcel) {
    return parcel->task.manage == manage_parcel ? parcel->task.storage.parcel : parcel;
}

static void forget_inherited(void) { inherited.is_known = false; }

DEFINE_UNWINDER(origins_unwind, forget_inherited)

__attribute__((noinline)) static int run_task(const struct task* task) {
    const int status = task->invoke(&task->storage);
    UNWIND_WITH(origins_unwind);
    return status;
}

static int invoke_parcel(const union storage* storage) {
    const struct task* task = &innermost(storage->parcel)->task;
    if (storage->parcel->origin.thread == thread_id()) return task->invoke(&task->storage);
    inherited = storage->parcel->origin;
    const int status = run_task(task);
    forget_inherited();
    return status;
}

void origins_follow(uint64_t address) {
    struct task* task = (struct task*)address;
    if (!(settings.stacks || settings.scopes[0]) || !task || !task->manage) return;
    const int saved_errno = errno;
    struct parcel* parcel = malloc(sizeof *parcel);
    if (parcel) {
        parcel->owners = 1;
        parcel->origin = (struct origin){true, scopes_admit(), thread_id(), current_attachment,
                                         settings.stacks ? python_stack() : 0};
        parcel->task = *task;
        if (task->manage == manage_parcel) {
            (parcel->task.storage.parcel = innermost(task->storage.parcel))->owners++;
            manage_parcel(&task->storage, &task->storage, DESTROY);
        }
        *task = (struct task){{parcel}, manage_parcel, invoke_parcel};
    }
    errno = saved_errno;
}
