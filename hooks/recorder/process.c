#include "process.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"
#include "journal.h"
#include "selection.h"
#include "services.h"
#include "stream_errors.h"

struct settings settings;
atomic_flag state_lock = ATOMIC_FLAG_INIT;
_Thread_local struct thread_state this_thread;

static atomic_bool described;

uint32_t process_thread_id(void) {
    if (!this_thread.id) this_thread.id = syscall(SYS_gettid);
    return this_thread.id;
}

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
    struct event event;
    event_begin(&event, NOTICE_FACTS);
    event_add_text(&event, services_soc_name());
    event_add_text(&event, rank_text());
    event_add_file(&event, "/proc/self/cmdline");
    event_commit(&event);
    described = true;
}

static void restart_in_child(void) {
    journal_forget_after_fork();
    selection_forget_after_fork();
    stream_errors_forget_after_fork();
    this_thread.id = 0;
    described = false;
    unlock_state();
}

EXPORT void msdump_configure(const struct settings* given) {
    static atomic_flag watching_forks = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&watching_forks)) {
        pthread_atfork(lock_state, unlock_state, restart_in_child);
    }
    lock_state();
    settings = *given;
    selection_forget_after_fork();
    described = false;
    unlock_state();
    journal_working = true;
}

// The agent's word on one exported function: hooked if `problem` is empty.
EXPORT void msdump_report(const char* name, const char* problem) {
    struct event event;
    event_begin(&event, NOTICE_HOOK);
    event_add_text(&event, name);
    event_add_text(&event, problem);
    event_commit(&event);
}
