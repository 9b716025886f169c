#include "stream_room.h"

#include <errno.h>

#include "process.h"
#include "ring.h"

bool stream_room_await(uint64_t given) {
    // A stream of the 910B holds 2048 tasks (`rtsqDepth` in the runtime), and a call that finds it full
    // waits.
    enum { MAX_OWN_TASKS = 1024 };
    if (!ring) return true;
    const uint64_t stream = services_resolve_stream(given);
    for (uint64_t waited_ms = 0;; waited_ms++) {
        lock_state();
        const bool has_ring = ring_is_of_this_attachment();
        if (has_ring && waited_ms > settings.stall_ms) ring_note_stall(stream);
        const struct stream_load load = has_ring ? ring_load_of(stream) : (struct stream_load){0};
        unlock_state();
        // A stream that has failed may never move again, and the program must get its error at once.
        if (load.task_count < MAX_OWN_TASKS || failures_heard) return true;
        if (load.is_stalled || *stop_flag) return false;
        const int saved_errno = errno;
        sleep_a_millisecond();
        errno = saved_errno;
    }
}
