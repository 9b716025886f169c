#include "handles.h"

#include "map.h"

enum { START, SIZE, USER_CAPACITY, MAY_BE_ON_DEVICE };
enum { SLOT_BYTES = 8, SYSTEM_SLOT_BYTES = 2 * SLOT_BYTES };

static struct map handles;
static atomic_bool any_in_user_memory;
// Until a handle has a span, the table is left alone.
static atomic_bool any_span;

void handles_open(const struct call* call, const uint64_t* args) {
    const uint64_t handle = role_result(call, args, ROLE_HANDLE);
    const uint64_t user_buffer = role_value(call, args, ROLE_BUFFER);
    if (user_buffer && !any_in_user_memory) any_in_user_memory = any_span = true;
    if (!any_span) return;
    const uint64_t capacity = role_value(call, args, ROLE_SIZE) + role_value(call, args, ROLE_PAYLOAD_SIZE);
    // rtCreateLaunchArgs is given a block that is in use from the start.
    const uint64_t in_use = has_role(call, ROLE_PAYLOAD_SIZE) ? capacity : SYSTEM_SLOT_BYTES;
    lock_state();
    uint64_t* live = map_insert(&handles, handle);
    if (live) {
        live[START] = user_buffer;
        live[SIZE] = user_buffer ? in_use : 0;
        live[USER_CAPACITY] = capacity;
        live[MAY_BE_ON_DEVICE] = has_role(call, ROLE_PAYLOAD_SIZE);
    }
    unlock_state();
}

__attribute__((noinline)) static void grow_span(uint64_t handle, uint64_t payload, uint64_t size) {
    if (!any_span) any_span = true;
    lock_state();
    uint64_t* live = map_insert(&handles, handle);
    if (live && live[USER_CAPACITY]) {
        // An upper bound on the bytes in use; Python knows the exact layout.
        live[SIZE] += size ? round_to_word(size) : SLOT_BYTES;
    } else if (live && payload) {
        // Payloads follow each other in one buffer.
        if (!live[START]) live[START] = payload;
        live[SIZE] = payload >= live[START] ? payload + size - live[START] : 0;
    }
    unlock_state();
}

void handles_grow(uint64_t handle, uint64_t payload, uint64_t size) {
    if (payload || atomic_load_explicit(&any_in_user_memory, memory_order_relaxed)) {
        grow_span(handle, payload, size);
    }
}

struct span handles_live_span(uint64_t handle) {
    struct span span = {0, 0, false};
    if (!any_span) return span;
    lock_state();
    const uint64_t* live = map_find(&handles, handle);
    if (live) {
        const bool capped = live[USER_CAPACITY] && live[SIZE] > live[USER_CAPACITY];
        span = (struct span){live[START], capped ? live[USER_CAPACITY] : live[SIZE],
                             live[MAY_BE_ON_DEVICE] != 0};
    }
    unlock_state();
    return span;
}

void handles_forget(void) { map_clear(&handles); }
