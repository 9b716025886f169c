#include "stream_errors.h"

#include "services.h"

enum { MAX_KEPT = 2048 };  // more than a device has streams

static struct kept_error {
    uint64_t stream;
    int32_t device;
    int32_t status;
} kept[MAX_KEPT];
static _Atomic unsigned kept_count;

void stream_errors_keep(uint64_t stream, int32_t status) {
    const struct kept_error error = {services_resolve_stream(stream), services_current_device(), status};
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

void stream_errors_forget_after_fork(void) { kept_count = 0; }
