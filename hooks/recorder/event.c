#include "event.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "handles.h"
#include "process.h"

enum { MAX_PIECE_BYTES = 1 << 30, OPTION_BYTES = 20, PAIR_BYTES = 8, FIRST_READ_BYTES = 1 << 16 };

// aclrtLaunchKernelCfg and aclrtBinaryLoadOptions
struct option_list {
    uint64_t items;
    uint64_t count;
};

// rtDevBinary_t
struct device_binary {
    uint32_t magic;
    uint32_t version;
    uint64_t data;
    uint64_t length;
};

void event_begin(struct event* event, unsigned id) {
    event->id = id;
    event->fields[FIELD_THREAD] = process_thread_id();
    event->fields[FIELD_OUTCOME] = 0;
    event->field_count = COMMON_FIELDS;
    event->piece_count = event->owned_count = 0;
}

void event_add_word(struct event* event, uint64_t word) { event->fields[event->field_count++] = word; }

void event_add_bytes(struct event* event, const void* bytes, size_t size) {
    if (!bytes) size = 0;
    event_add_word(event, size);
    if (size) event->pieces[event->piece_count++] = (struct piece){bytes, size};
}

void event_add_text(struct event* event, const char* text) {
    event_add_bytes(event, text, text ? strlen(text) : 0);
}

// Reads to the end rather than asking for the size, which files under /proc do not have.
void event_add_file(struct event* event, const char* path) {
    const int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    char* bytes = NULL;
    size_t size = 0;
    ssize_t got = -1;
    for (size_t capacity = 0; file >= 0; size += got) {
        if (size == capacity) {
            capacity = capacity ? capacity * 2 : FIRST_READ_BYTES;
            char* larger = capacity <= MAX_PIECE_BYTES ? realloc(bytes, capacity) : NULL;
            if (!larger) break;
            bytes = larger;
        }
        got = read(file, bytes + size, capacity - size);
        if (got <= 0) break;
    }
    if (file >= 0) close(file);
    event->owned[event->owned_count++] = bytes;
    event_add_bytes(event, got == 0 ? bytes : NULL, size);
}

// The program's bytes, or null if they cannot be read.
static const void* view(struct event* event, uint64_t address, uint64_t size, enum trust trust) {
    if (trust == TRUST_NONE || !address || !size || size > MAX_PIECE_BYTES) return NULL;
    if (trust == TRUST_PROVEN) return (const void*)address;
    const struct iovec to = {malloc(size), size};
    const struct iovec from = {(void*)address, size};
    event->owned[event->owned_count++] = to.iov_base;
    return to.iov_base && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size ? to.iov_base
                                                                                           : NULL;
}

static void add_memory(struct event* event, uint64_t address, uint64_t size, enum trust trust) {
    event_add_bytes(event, view(event, address, size, trust), size);
}

// The file may be gone by the time Python reads the journal, so its bytes go in now. The runtime looks for
// the sidecar beside the resolved path.
static void add_kernel_file(struct event* event, const char* path) {
    char* resolved = path ? realpath(path, NULL) : NULL;
    event->owned[event->owned_count++] = resolved;
    event_add_text(event, resolved);
    event_add_file(event, resolved);

    char sidecar[PATH_MAX + sizeof ".json"] = "";
    if (resolved) {
        const char* dot = strrchr(resolved, '.');
        const size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - resolved) : strlen(resolved);
        memcpy(mempcpy(sidecar, resolved, stem), ".json", sizeof ".json");
    }
    event_add_file(event, sidecar);
}

static void add_param(struct event* event, const struct call* call, const uint64_t* args, unsigned index,
                      enum trust trust) {
    const uint64_t value = param_value(call, args, index);
    const char* text = trust == TRUST_PROVEN ? (const char*)value : NULL;
    switch (call->kinds[index]) {
        case KIND_OUT:
            event->out_fields[index] = event->field_count;
            event_add_word(event, 0);
            break;
        case KIND_BYTES:
            add_memory(event, value, param_value(call, args, call->lengths[index]), trust);
            break;
        case KIND_PAIRS: {
            // The runtime narrows the count to 16 bits.
            const uint64_t count = (uint16_t)args[call->lengths[index]];
            add_memory(event, value, count * PAIR_BYTES, trust);
            break;
        }
        case KIND_TEXT:
            event_add_text(event, text);
            break;
        case KIND_FILE:
            add_kernel_file(event, text);
            break;
        case KIND_OPTIONS: {
            const struct option_list* list = view(event, value, sizeof *list, trust);
            add_memory(event, list ? list->items : 0, list ? list->count * OPTION_BYTES : 0, trust);
            break;
        }
        case KIND_LIVE_HANDLE: {
            const struct span live = handles_live_span(value);
            event_add_word(event, value);
            event_add_word(event, live.address);
            add_memory(event, live.address, live.size, trust);
            break;
        }
        case KIND_BINARY: {
            const struct device_binary* binary = view(event, value, sizeof *binary, trust);
            event_add_word(event, binary ? binary->magic : 0);
            add_memory(event, binary ? binary->data : 0, binary ? binary->length : 0, trust);
            break;
        }
        default:
            event_add_word(event, value);
    }
}

void event_from_call(struct event* event, const struct call* call, const uint64_t* args, enum trust trust) {
    event_begin(event, call->id);
    for (unsigned index = 0; index < call->param_count; index++) {
        if (call->kinds[index] == KIND_WORD) {
            event_add_word(event, args[index]);
        } else {
            add_param(event, call, args, index, trust);
        }
    }
}

void event_set_result(struct event* event, const struct call* call, const uint64_t* args, int32_t status) {
    event->fields[FIELD_OUTCOME] = (uint32_t)status;
    for (unsigned index = 0; status == 0 && index < call->param_count; index++) {
        if (call->kinds[index] == KIND_OUT && args[index]) {
            memcpy(&event->fields[event->out_fields[index]], (const void*)args[index], sizeof(uint64_t));
        }
    }
}

void event_commit(struct event* event) {
    journal_append(event->id, event->fields, event->field_count, event->pieces, event->piece_count);
    while (event->owned_count) free(event->owned[--event->owned_count]);
}
