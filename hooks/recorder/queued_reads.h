// The device memory that flight mode's queued copies have yet to read. All of it needs the state lock.
#pragma once

#include "plans.h"

// False if the host is out of memory.
bool queued_reads_make_room(size_t count);
void queued_reads_note(const struct plan* plan, uint64_t slot, uint64_t stream, int32_t device);

struct queued_read {
    struct extent extent;
    // The slot's name; 0 if there is no such read.
    uint64_t slot;
    uint64_t stream;
    int32_t device;
};

// The latest that may read the allocation or mapping that starts at the address.
struct queued_read queued_reads_find(uint64_t address);

// For streams that have stopped or ended, whose copies will never run.
void queued_reads_forget_stream(uint64_t stream, int32_t device);
void queued_reads_forget_device(int32_t device);
void queued_reads_forget_all(void);
