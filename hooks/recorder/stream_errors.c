#include "stream_errors.h"

#include "services.h"

enum { MAX_KEPT = 2048 };  // more than a device has streams

static struct kept_error {
    uint64_t stream;
    uint64_t context;
    int32_t device;
    int32_t status;
} kept[MAX_KEPT];
static _Atomic unsigned kept_count;

void stream_errors_keep(uint64_t stream, int32_t status) {
    const struct kept_error error = {services_resolve_stream(stream), services_current_context(),
                                     services_current_device(), status};
    lock_state();
    unsigned index = 0;
    while (index < kept_count && kept[index].stream != error.stream) index++;
    if (index == kept_count && index < MAX_KEPT) kept[kept_count++] = error;
    unlock_state();
}

static int32_t take(bool whole_device, uint64_t stream, int32_t device) {
    int32_t status = 0;
    lock_state();
    unsigned left = 0;
    for (unsigned index = 0; index < kept_count; index++) {
        if (whole_device ? kept[index].device != device : kept[index].stream != stream) {
            kept[left++] = kept[index];
        } else if (!status) {
            status = kept[index].status;
        }
    }
    kept_count = left;
    unlock_state();
    return status;
}

int32_t stream_errors_take(uint64_t stream) {
    return kept_count ? take(false, services_resolve_stream(stream), NO_DEVICE) : 0;
}

int32_t stream_errors_take_for_device(void) {
    return kept_count ? take(true, 0, services_current_device()) : 0;
}

static bool outlives(const struct kept_error* error, const struct call* call, const uint64_t* args,
                     uint64_t live_context) {
    if (has_role(call, ROLE_CONTEXT)) return error->context != role_value(call, args, ROLE_CONTEXT);
    if (!has_role(call, ROLE_DEVICE)) return false;
    // A reset only counts down while the device has other users, and the thread then keeps its context.
    return (uint32_t)error->device != role_value(call, args, ROLE_DEVICE) ||
           (live_context && error->context == live_context);
}

void stream_errors_tear_down(const struct call* call, const uint64_t* args) {
    if (!kept_count) return;
    const uint64_t live_context = has_role(call, ROLE_DEVICE) ? services_current_context() : 0;
    lock_state();
    unsigned left = 0;
    for (unsigned index = 0; index < kept_count; index++) {
        if (outlives(&kept[index], call, args, live_context)) kept[left++] = kept[index];
    }
    kept_count = left;
    unlock_state();
}

void stream_errors_forget_after_fork(void) { kept_count = 0; }
