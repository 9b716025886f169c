#include "queued_reads.h"

#include <stdlib.h>

#include "slots.h"

// Oldest first.
static struct queued_read* reads;
static size_t count;
static size_t capacity;

static void drop_finished(void) {
    size_t left = 0;
    for (size_t index = 0; index < count; index++) {
        if (reads[index].slot && slots_awaits_copies(reads[index].slot)) reads[left++] = reads[index];
    }
    count = left;
}

bool queued_reads_make_room(size_t wanted) {
    if (count + wanted <= capacity) return true;
    drop_finished();
    // Half stays free, so that the list is seldom searched.
    const size_t needed = 2 * (count + wanted) + 64;
    if (needed <= capacity) return true;
    struct queued_read* larger = realloc(reads, 2 * needed * sizeof *larger);
    if (!larger) return false;
    reads = larger;
    capacity = 2 * needed;
    return true;
}

void queued_reads_note(const struct plan* plan, uint64_t slot, uint64_t stream, int32_t device) {
    for (size_t index = 0; index < plan->count; index++)
        reads[count++] = (struct queued_read){plan->extents[index], slot, stream, device};
}

struct queued_read queued_reads_find(uint64_t address) {
    drop_finished();
    for (size_t index = count; index-- > 0;) {
        const struct extent* extent = &reads[index].extent;
        if (extent->allocation <= address && address < extent->address + extent->size) return reads[index];
    }
    return (struct queued_read){0};
}

void queued_reads_forget_stream(uint64_t stream, int32_t device) {
    for (size_t index = 0; index < count; index++) {
        // Each device has its own null stream.
        if (reads[index].stream == stream && (stream || reads[index].device == device)) reads[index].slot = 0;
    }
}

void queued_reads_forget_device(int32_t device) {
    for (size_t index = 0; index < count; index++) {
        if (reads[index].device == device) reads[index].slot = 0;
    }
}

void queued_reads_forget_all(void) { count = 0; }
