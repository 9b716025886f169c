#include "allocations.h"

#include <search.h>
#include <stdlib.h>

static void* seen;
static void* hearsay;
static atomic_bool has_imported;

// Ranges that overlap are equal. An empty one takes a byte, so that it can be found.
static int compare(const void* left, const void* right) {
    const struct allocation* one = left;
    const struct allocation* other = right;
    if (one->start < other->start) return one->end <= other->start ? -1 : 0;
    return one->start > other->start && other->end <= one->start;
}

static struct allocation* overlapping(uint64_t start, uint64_t end) {
    const struct allocation range = {.start = start, .end = end};
    struct allocation** found = (struct allocation**)tfind(&range, &seen, compare);
    if (!found) found = (struct allocation**)tfind(&range, &hearsay, compare);
    return found ? *found : NULL;
}

static void drop(struct allocation* allocation) {
    tdelete(allocation, allocation->is_hearsay ? &hearsay : &seen, compare);
    free(allocation);
}

void allocations_add(struct allocation allocation) {
    struct allocation* kept = malloc(sizeof *kept);
    lock_state();
    // Hearsay may cover a run of mappings, so only the one at its start tells whether it is known.
    struct allocation* other = overlapping(allocation.start, allocation.start);
    if (!(other && allocation.is_hearsay && other->start == allocation.start)) {
        while ((other = overlapping(allocation.start, allocation.end))) drop(other);
        if (kept) *kept = allocation;
        if (kept && tsearch(kept, allocation.is_hearsay ? &hearsay : &seen, compare)) kept = NULL;
    }
    unlock_state();
    free(kept);
}

struct allocation allocations_remove(uint64_t start) {
    struct allocation removed = {0};
    lock_state();
    struct allocation* found = overlapping(start, start);
    if (found && found->start == start) {
        removed = *found;
        drop(found);
    }
    unlock_state();
    return removed;
}

void allocations_forget_hearsay(void) {
    lock_state();
    tdestroy(hearsay, free);
    hearsay = NULL;
    unlock_state();
}

void allocations_note_import(void) { has_imported = true; }

bool allocations_may_be_incomplete(void) { return has_imported || settings.attachment; }

const struct allocation* allocations_find(uint64_t address) {
    const struct allocation* found = overlapping(address, address);
    return found ? found : overlapping(address - 1, address - 1);
}

uint64_t allocations_reach(const struct allocation* allocation, uint64_t address, uint64_t wanted) {
    while (allocation->is_mapping && allocation->end - address < wanted) {
        const struct allocation* next = overlapping(allocation->end, allocation->end);
        if (!next || next == allocation || !next->is_mapping) break;
        allocation = next;
    }
    return allocation->end - address < wanted ? allocation->end - address : wanted;
}

void allocations_forget(void) {
    tdestroy(seen, free);
    tdestroy(hearsay, free);
    seen = hearsay = NULL;
}
