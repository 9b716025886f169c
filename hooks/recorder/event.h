// One journal record being put together.
#pragma once

#include "journal.h"

enum { MAX_PIECES = 8, MAX_PIECE_BYTES = 1 << 30 };

struct event {
    unsigned id;
    uint64_t fields[MAX_FIELDS];
    unsigned field_count;
    struct piece pieces[MAX_PIECES];
    unsigned piece_count;
    void* owned[2 * MAX_PIECES];
    unsigned owned_count;
    // Where each out-parameter's field is.
    uint8_t out_fields[MAX_PARAMS];
};

// How far the program's pointers can be trusted.
enum trust {
    // The call failed, so they may be wild: none is followed.
    TRUST_NONE,
    // The call has not been made yet: the kernel copies the bytes, and reports a bad address.
    TRUST_UNPROVEN,
    // The runtime has just read the same bytes.
    TRUST_PROVEN,
};

void event_begin(struct event* event, unsigned id);
void event_add_word(struct event* event, uint64_t word);
void event_add_piece(struct event* event, struct piece piece);
void event_add_file(struct event* event, const char* path);

// The program's bytes, or null if they cannot be read. They last as long as the event.
const void* event_view(struct event* event, uint64_t address, uint64_t size, enum trust trust);
void event_add_memory(struct event* event, uint64_t address, uint64_t size, enum trust trust);

// Zeroed memory that is freed with the event, or null.
void* event_allocate(struct event* event, size_t size);

// The piece is empty if the file cannot be read. The caller frees its bytes in any case.
struct piece read_file(const char* path);

bool read_memory(void* to, uint64_t address, size_t size, enum trust trust);

// Both free what the event owns; a commit first appends it to the journal.
void event_discard(struct event* event);
void event_commit(struct event* event);
