#include "failures.h"

#include <errno.h>
#include <stdlib.h>

#include "process.h"
#include "progress.h"
#include "relay.h"
#include "services.h"

// How the runtime's rtExceptionInfo begins.
struct failure {
    uint32_t task;
    uint32_t stream;
    uint32_t thread;
    uint32_t device;
    uint32_t code;
};

// Runs on a thread of the runtime's choice, and must not call back into it.
static void journal_failure(const struct failure* failure) {
    const int saved_errno = errno;
    failures_heard++;
    // Python saves the window as soon as it reads this record.
    relay_catch_up();
    if (this_thread.busy || process_admits(&this_thread)) {
        uint64_t* unsettled = malloc(MAX_FOLLOWED_EXECUTIONS * sizeof *unsettled);
        const struct failure_notice notice = {
            .thread = thread_id(),
            .task = task_name(failure->stream, failure->task),
            .device = failure->device,
            .code = failure->code,
            .unsettled = {unsettled, unsettled ? progress_list(unsettled) * sizeof *unsettled : 0}};
        journal_append(FAILURE_RECORD(notice));
        free(unsettled);
    }
    errno = saved_errno;
}

// Racing threads each register, so that none launches unheard. The same name takes the same place.
void failures_listen(void) {
    if (atomic_load_explicit(&listening, memory_order_acquire) != NOT_TRIED_TO_LISTEN) return;
    const uint64_t callback = (uint64_t)journal_failure;
    const bool listens = services_probe(SERVICE_LISTEN_AS_MODULE, (uint64_t)"msdump", callback, 0, 0) == 0 ||
                         services_probe(SERVICE_LISTEN, callback, 0, 0, 0) == 0;
    listening = listens ? LISTENS : CANNOT_LISTEN;
}
