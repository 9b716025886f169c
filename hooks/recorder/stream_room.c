#include "stream_room.h"

#include <errno.h>

#include "process.h"
#include "ring.h"

// A stream of the 910B holds 2048 tasks (`rtsqDepth` in the runtime), and a call that finds it full waits.
enum { MAX_OWN_TASKS = 1024 };

static struct stream_load load_of(uint64_t stream, bool has_stalled) {
    struct stream_load load = {0};
    lock_state();
    if (ring_is_of_this_attachment()) {
        if (has_stalled) ring_note_stall(stream);
        load = ring_load_of(stream);
    }
    unlock_state();
    return load;
}

bool stream_room_await(uint64_t given) {
    if (!ring) return true;
    const uint64_t stream = services_resolve_stream(given);
    uint64_t task_count = 0;
    for (uint64_t waited_ms = 0; !window_is_closed() && !*stop_flag; waited_ms++) {
        const struct stream_load load = load_of(stream, waited_ms > shortened_by_failure(settings.stall_ms));
        if (load.task_count < MAX_OWN_TASKS) break;
        if (load.is_stalled) return false;
        if (load.task_count < task_count) waited_ms = 0;
        task_count = load.task_count;
        const int saved_errno = errno;
        sleep_a_millisecond();
        errno = saved_errno;
    }
    return true;
}
