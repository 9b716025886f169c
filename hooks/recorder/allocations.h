// The memory that this process's kernels can reach. A copy is never queued past its end.
#pragma once

#include "recorder.h"

struct allocation {
    uint64_t start;
    uint64_t end;
    // One tensor may span several mappings that touch.
    bool is_mapping;
    // The hooks did not see it being made, and so may not see it end. Python has asked the runtime for it.
    bool is_hearsay;
};

// Drops what it overlaps: a device reset frees memory with no call per allocation.
void allocations_add(struct allocation allocation);

// Returns what started at the address. Its end is 0 if nothing did.
struct allocation allocations_remove(uint64_t start);

void allocations_forget_hearsay(void);

// After an attach or an import, Python may know of memory that is not listed here.
void allocations_note_import(void);
bool allocations_may_be_incomplete(void);

// The rest need the state lock. As in Python, an address just past the end counts.
const struct allocation* allocations_find(uint64_t address);

// How many of the wanted bytes exist, from an address in this allocation on.
uint64_t allocations_reach(const struct allocation* allocation, uint64_t address, uint64_t wanted);

void allocations_forget(void);
