#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocations.h"
#include "builds.h"
#include "call_stack.h"
#include "conversation.h"
#include "event.h"
#include "frees.h"
#include "graphs.h"
#include "handles.h"
#include "loader.h"
#include "pinning.h"
#include "progress.h"
#include "relay.h"
#include "ring.h"
#include "rules.h"
#include "selection.h"
#include "services.h"
#include "stream_errors.h"
#include "task_groups.h"
#include "tensors.h"
#include "timers.h"

const volatile uint8_t* _Atomic stop_flag;
struct mailbox mailbox = {.marker = "msdump mailbox 1"};
atomic_bool sees_operator_records;

static atomic_bool described;

// What the agent has reported, kept for the journals of later attaches.
static struct report {
    struct report* next;
    char* name;
    char* problem;
}* _Atomic reports;

static const char* rank_text(void) {
    static const char* const names[] = {"RANK", "RANK_ID", "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
        const char* value = getenv(names[index]);
        if (value) return value;
    }
    return NULL;
}

// Racing threads each write the record, so that none gets a launch in ahead of it.
void process_describe(void) {
    if (atomic_load_explicit(&described, memory_order_acquire)) return;
    const struct facts_notice notice = {.soc = piece_of_text(services_soc_name()),
                                        .rank = piece_of_text(rank_text()),
                                        .command = read_file("/proc/thread-self/cmdline"),
                                        .simulated = services_has(SERVICE_ONLY_SIMULATED)};
    journal_append(FACTS_RECORD(notice));
    free((void*)notice.command.bytes);
    lock_state();
    if (!thread_is_left_behind()) described = true;
    unlock_state();
}

static void prepare_for_fork(void) {
    // A thread's first use of its own variables calls malloc, which not every allocator allows in the child.
    thread_id();
    loader_lock();
    lock_state();
    journal_note_fork();
}

static void resume_in_parent(void) {
    unlock_state();
    loader_unlock();
}

static void restart_in_child(void) {
    loader_forget_after_fork();
    journal_forget_after_fork();
    call_stack_forget();
    selection_forget_after_fork();
    stream_errors_forget_after_fork();
    listening = NOT_TRIED_TO_LISTEN;
    failures_heard = 0;
    frees_forget_after_fork();
    graphs_forget_after_fork();
    progress_forget_after_fork();
    task_groups_forget_after_fork();
    pinning_forget_after_fork();
    relay_forget_after_fork();
    ring_forget();
    rules_forget();
    tensors_forget();
    builds_forget();
    timers_forget();
    this_thread.id = 0;
    described = false;
    unlock_state();
}

// The mapping keeps the lock, in forked children too, which tells Python that a hooked process lives.
static bool map_stop_flag(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/recording", settings.journal_folder);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        if (errno != ENOENT) journal_complain();
        return false;
    }
    flock(file, LOCK_SH | LOCK_NB);
    // Other threads may be reading the old flag, so the new one takes its place.
    void* flag = mmap((void*)stop_flag, 1, PROT_READ, MAP_SHARED | (stop_flag ? MAP_FIXED : 0), file, 0);
    close(file);
    if (flag != MAP_FAILED) stop_flag = flag;
    return flag != MAP_FAILED;
}

// Needs the state lock. Calls went unseen while the recorder was off, so nothing that it knew still holds.
static void start_afresh(const struct settings* given) {
    settings = *given;
    journal_start_afresh();
    call_stack_forget();
    selection_forget_after_fork();
    allocations_forget();
    tensors_forget();
    handles_forget();
    graphs_forget_kernels();
    open_graph_captures = 0;
    rules_forget();
    failures_heard = 0;
    builds_forget();
    timers_forget();
    conversation_forget_silence();
    described = false;
    journal_working = map_stop_flag();
    current_attachment = given->attachment;
}

static void journal_report(const char* name, const char* problem) {
    const struct hook_notice notice = {.symbol = piece_of_text(name), .problem = piece_of_text(problem)};
    journal_append(HOOK_RECORD(notice));
}

__attribute__((cold, noinline)) void process_take_offer(void) {
    static struct settings copy;
    const int saved_errno = errno;
    lock_state();
    const uint64_t offered = mailbox.offered;
    copy = mailbox.settings;
    atomic_thread_fence(memory_order_acquire);
    // Python takes no lock, so the copy counts only if the offer stood before and after it.
    const bool taken =
        offered && offered != current_attachment && offered == copy.attachment && offered == mailbox.offered;
    if (taken) start_afresh(&copy);
    unlock_state();
    if (taken) {
        this_thread.attachment = offered;
        for (const struct report* at = reports; at; at = at->next) journal_report(at->name, at->problem);
    }
    errno = saved_errno;
}

EXPORT void msdump_configure(const struct settings* given) {
    static atomic_flag watching_forks = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&watching_forks)) {
        pthread_atfork(prepare_for_fork, resume_in_parent, restart_in_child);
    }
    lock_state();
    mailbox.settings = *given;
    mailbox.offered = given->attachment;
    start_afresh(given);
    unlock_state();
}

EXPORT void msdump_open_mailbox(uint64_t build, int follows_queue) {
    mailbox.follows_queue = follows_queue;
    mailbox.build = build;
}

// The agent's word on one exported function: hooked if `problem` is empty. It reports one at a time.
EXPORT void msdump_report(const char* name, const char* problem) {
    if (this_thread.busy || process_admits(&this_thread)) journal_report(name, problem);
    mailbox.hooked_functions += !problem[0];
    static const char record_call[] = "aclrtCacheLastTaskOpInfo";
    if (!problem[0] && strncmp(name, record_call, sizeof record_call - 1) == 0) sees_operator_records = true;
    const size_t name_size = strlen(name) + 1;
    const size_t problem_size = strlen(problem) + 1;
    struct report* kept = malloc(sizeof *kept + name_size + problem_size);
    if (!kept) return;
    kept->name = memcpy(kept + 1, name, name_size);
    kept->problem = memcpy(kept->name + name_size, problem, problem_size);
    kept->next = reports;
    reports = kept;
}
