// Hands out the memory that queued copies land in. Python made it, and so can read it after the process is
// dead. All of this needs the state lock.
#pragma once

#include "services.h"

// Null until Python has sent the memory.
extern struct ring_header* _Atomic ring;

// Takes over the file.
void ring_map(int file, uint64_t size);
uint64_t ring_size(void);
bool ring_is_of_this_attachment(void);

// Returns the entry's name, or 0. Only flight mode makes room, and only at the cost of finished launches: any
// other may yet fail.
uint64_t ring_take(uint64_t size, uint64_t task_count, uint64_t stream, struct owner owner);

struct stream_load {
    // The recorder's own tasks that the stream has yet to run.
    uint64_t task_count;
    // It has finished no entry since `ring_note_stall`.
    bool is_stalled;
};

struct stream_load ring_load_of(uint64_t stream);
void ring_note_stall(uint64_t stream);

// The most that a launch should copy behind pointers into pools, so that later launches find room.
uint64_t ring_room_for_guesses(uint64_t guess_count);

// These three need no lock while the launch is counted in `ring->launching`.
struct ring_entry* ring_entry_named(uint64_t name);
// Follows the last thing that is queued for the entry.
void ring_close(struct ring_entry* entry);
// Changes at every entry, and so orders other things against them.
uint64_t ring_clock(void);

// Whether the entry is still there, and the stream has yet to write to it.
bool ring_awaits(uint64_t name);

// The latest entry whose stream has yet to read the allocation or mapping that starts here, or 0.
uint64_t ring_reader_of(uint64_t start);

// The entries that a stream has yet to write to.
uint64_t ring_count_awaited(void);

// For streams that have stopped or ended, whose marks will never come. Later entries are left alone.
void ring_drop_stream(uint64_t stream, uint64_t closed_before);
void ring_drop_ended(struct ending ending);

// Returns the memory, which stays mapped.
void* ring_forget(void);

static inline struct extent* extents_of(struct ring_entry* entry) { return (struct extent*)(entry + 1); }
