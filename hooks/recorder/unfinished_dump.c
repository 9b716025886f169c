#include "unfinished_dump.h"

#include <errno.h>

#include "timers.h"

static _Thread_local struct conversation kept;

void unfinished_dump_keep(struct thread_state* thread, const struct conversation* talk) {
    kept = *talk;
    kept.snapshot = NULL;
    kept.reader = NULL;
    thread->has_unfinished_dump = true;
}

void unfinished_dump_finish(struct thread_state* thread) {
    if (!thread->has_unfinished_dump) return;
    thread->has_unfinished_dump = false;
    const int saved_errno = errno;
    if (conversation_resume(&kept)) conversation_obey(&kept);
    conversation_close(&kept);
    timers_collect();
    errno = saved_errno;
}
