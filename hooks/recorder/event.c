#include "event.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "thread.h"

enum { FIRST_READ_BYTES = 1 << 16 };

void event_begin(struct event* event, unsigned id) {
    event->id = id;
    event->fields[FIELD_THREAD] = thread_id();
    event->fields[FIELD_OUTCOME] = 0;
    event->field_count = COMMON_FIELDS;
    event->piece_count = event->owned_count = 0;
}

void event_add_word(struct event* event, uint64_t word) { event->fields[event->field_count++] = word; }

void event_add_piece(struct event* event, struct piece piece) {
    event_add_word(event, piece.size);
    if (piece.size) event->pieces[event->piece_count++] = piece;
}

// Reads to the end rather than asking for the size, which files under /proc do not have.
struct piece read_file(const char* path) {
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
    return (struct piece){bytes, got == 0 ? size : 0};
}

void event_add_file(struct event* event, const char* path) {
    const struct piece file = read_file(path);
    event->owned[event->owned_count++] = (void*)file.bytes;
    event_add_piece(event, file);
}

bool read_memory(void* to, uint64_t address, size_t size, enum trust trust) {
    if (trust == TRUST_NONE || !address || !to) return false;
    if (trust == TRUST_PROVEN) {
        memcpy(to, (const void*)address, size);
        return true;
    }
    const struct iovec local = {to, size};
    const struct iovec remote = {(void*)address, size};
    // The process's own id names its first thread, which may have ended.
    return process_vm_readv((pid_t)thread_id(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

void* event_allocate(struct event* event, size_t size) {
    return event->owned[event->owned_count++] = size && size <= MAX_PIECE_BYTES ? calloc(1, size) : NULL;
}

const void* event_view(struct event* event, uint64_t address, uint64_t size, enum trust trust) {
    if (trust == TRUST_NONE || !address || !size || size > MAX_PIECE_BYTES) return NULL;
    if (trust == TRUST_PROVEN) return (const void*)address;
    void* copy = event_allocate(event, size);
    return read_memory(copy, address, size, trust) ? copy : NULL;
}

void event_add_memory(struct event* event, uint64_t address, uint64_t size, enum trust trust) {
    event_add_piece(event, piece_of(event_view(event, address, size, trust), size));
}

void event_discard(struct event* event) {
    while (event->owned_count) free(event->owned[--event->owned_count]);
}

void event_commit(struct event* event) {
    journal_append(event->id, event->fields, event->field_count, event->pieces, event->piece_count);
    event_discard(event);
}
