#include "snapshots.h"

#include <sys/mman.h>
#include <unistd.h>

#include "services.h"

enum { PINNED = 0x10000000, ON_HOST = 0, ALREADY_REGISTERED = 507910 };

// As aclrtPtrAttributes.
struct attributes {
    uint32_t device;
    uint32_t location;
    uint32_t rest[5];
};

// Never unmapped, since a queued copy may still write to it.
static char* memory;
static uint64_t memory_size;

void snapshots_map(int file, uint64_t size) {
    void* mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    memory = mapped == MAP_FAILED ? NULL : mapped;
    memory_size = size;
    if (memory) madvise(memory, size, MADV_DONTDUMP);
}

int32_t snapshots_pin(void) {
    static _Atomic(char*) pinned;
    if (!memory) return REFUSAL_NO_STAGING;
    if (pinned == memory) {
        struct attributes found = {.location = ON_HOST};
        services_probe(SERVICE_POINTER_ATTRIBUTES, (uint64_t)memory, (uint64_t)&found, 0, 0);
        if (found.location == ON_HOST) return 0;
    }
    const int32_t status = services_probe(SERVICE_PIN, (uint64_t)memory, memory_size, PINNED, 0);
    if (status != 0 && status != ALREADY_REGISTERED) return status;
    pinned = memory;
    return 0;
}

int32_t snapshots_queue(uint64_t stream, uint64_t offset, uint64_t device_address, uint64_t size) {
    if (!memory || offset > memory_size || size > memory_size - offset) return REFUSAL_NO_STAGING;
    return services_queue_copy(memory + offset, device_address, size, stream);
}

int32_t snapshots_mark(uint64_t stream, uint64_t offset) {
    // Any device word will do, and this one lives as long as the context.
    uint64_t source = 0;
    const int32_t status = services_probe(SERVICE_OVERFLOW_ADDRESS, (uint64_t)&source, 0, 0, 0);
    return status != 0 ? status : snapshots_queue(stream, offset, source, sizeof source);
}
