#include "recorder.h"

#include <sched.h>

struct settings settings;
_Atomic enum listening listening;
atomic_uint failures_heard;
// On a cache line of its own, away from what every call reads.
_Alignas(64) atomic_bool state_lock;

// The lock is held for nanoseconds, unless its holder has lost its core or is starting a segment.
void wait_for_state(void) {
    enum { SPINS = 2000 };
    for (unsigned spin = 0; atomic_load_explicit(&state_lock, memory_order_relaxed); spin++) {
        if (spin >= SPINS) sched_yield();
    }
}
