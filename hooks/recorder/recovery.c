#include "recovery.h"

#include <stdlib.h>

#include <string.h>

#include "event.h"
#include "map.h"
#include "services.h"
#include "thread.h"

enum { HOST_IMAGE = 1, MAX_NAME_BYTES = 1 << 16, DEVICE_SHIFT = 56, KERNEL_TYPE = 1, UNKNOWN_TYPE = -1 };

static struct map described;

static bool is_described(uint64_t key) {
    lock_state();
    const bool found = map_find(&described, key) != NULL;
    unlock_state();
    return found;
}

// Only after the record is written, so that no other thread gets a launch in ahead of it.
static void mark_described(uint64_t key) {
    lock_state();
    if (!thread_is_left_behind()) map_insert(&described, key);
    unlock_state();
}

static void describe_binary(uint64_t binary) {
    if (!binary || is_described(binary)) return;
    uint64_t image = 0;
    uint32_t size = 0;
    services_probe(SERVICE_BINARY_IMAGE, binary, HOST_IMAGE, (uint64_t)&image, (uint64_t)&size);
    void* copy = size && size <= MAX_PIECE_BYTES ? malloc(size) : NULL;
    const bool is_read = read_memory(copy, image, size, TRUST_UNPROVEN);
    const struct recovered_binary_notice notice = {.binary = binary, .image = {copy, is_read ? size : 0}};
    journal_append(RECOVERED_BINARY_RECORD(notice));
    free(copy);
    mark_described(binary);
}

static uint64_t ask_address(enum service service) {
    uint64_t address = 0;
    services_probe_aside(service, (uint64_t)&address, 0, 0);
    return address;
}

void recovery_describe(const struct call* call, const uint64_t* args, int32_t device) {
    const uint64_t given = role_value(call, args, ROLE_FUNCTION);
    uint64_t binary = role_value(call, args, ROLE_BINARY);
    const struct kernel kernel = {given | binary | role_value(call, args, ROLE_STUB),
                                  role_value(call, args, ROLE_KEY)};
    const uint64_t key = kernel_hash(kernel) ^ (uint64_t)(device + 2) << DEVICE_SHIFT;
    if (device == NO_DEVICE || is_described(key)) return;

    char* name = calloc(1, MAX_NAME_BYTES);
    uint64_t function = given;
    if (binary) services_probe_aside(SERVICE_FUNCTION_OF_KEY, binary, kernel.key, (uint64_t)&function);
    // A stub is only a key: the runtime would follow it as a handle, and has no call that looks it up.
    if (given && name) {
        services_probe_aside(SERVICE_FUNCTION_OF_SYMBOL, given, (uint64_t)&function, 0);
        services_probe_aside(SERVICE_FUNCTION_NAME, function, MAX_NAME_BYTES, (uint64_t)name);
        services_probe_aside(SERVICE_BINARY_OF_FUNCTION, function, (uint64_t)&binary, 0);
    }
    // The load's magic, which chose the core, cannot be asked for.
    int64_t type = UNKNOWN_TYPE;
    if (function) services_probe_aside(SERVICE_FUNCTION_ATTRIBUTE, function, KERNEL_TYPE, (uint64_t)&type);
    describe_binary(binary);
    const struct recovered_function_notice notice = {.function = given,
                                                     .binary = binary,
                                                     .key = kernel.key,
                                                     .kernel_type = type,
                                                     .name = piece_of_text(name),
                                                     .ffts = ask_address(SERVICE_SYNC_ADDRESS),
                                                     .overflow = ask_address(SERVICE_OVERFLOW_ADDRESS)};
    journal_append(RECOVERED_FUNCTION_RECORD(notice));
    free(name);
    mark_described(key);
}

void recovery_forget(void) { map_clear(&described); }
