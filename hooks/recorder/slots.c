#include "slots.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "failures.h"

// Never unmapped, since a queued copy may still write to it.
struct flight_header* _Atomic flight_memory;

static struct {
    uint64_t size;
    uint64_t serial;
    // The slots in use, by offset, linked from the oldest to the newest.
    uint64_t oldest;
    uint64_t newest;
    // How many of the oldest are known to have finished, and the last of those.
    uint64_t finished_count;
    uint64_t last_finished;
    // In the order of their offsets.
    struct gap {
        uint64_t start;
        uint64_t end;
    }* gaps;
    size_t gap_count;
    size_t gap_capacity;
} pool;

static struct slot_header* at(uint64_t offset) {
    return (struct slot_header*)((char*)flight_memory + offset);
}

struct slot_header* slots_header(uint64_t name) {
    return at((name & ((1ULL << SLOT_PLACE_BITS) - 1)) * SLOT_ALIGNMENT);
}

static void remove_gap(size_t index) {
    memmove(&pool.gaps[index], &pool.gaps[index + 1], (--pool.gap_count - index) * sizeof *pool.gaps);
}

static void add_gap(uint64_t start, uint64_t end) {
    size_t index = 0;
    while (index < pool.gap_count && pool.gaps[index].end < start) index++;
    if (index < pool.gap_count && pool.gaps[index].end == start) {
        start = pool.gaps[index].start;
        remove_gap(index);
    }
    if (index < pool.gap_count && pool.gaps[index].start == end) {
        pool.gaps[index].start = start;
        return;
    }
    if (pool.gap_count == pool.gap_capacity) {
        const size_t capacity = 2 * pool.gap_capacity + 16;
        struct gap* larger = realloc(pool.gaps, capacity * sizeof *larger);
        if (!larger) return;
        pool.gaps = larger;
        pool.gap_capacity = capacity;
    }
    memmove(&pool.gaps[index + 1], &pool.gaps[index], (pool.gap_count++ - index) * sizeof *pool.gaps);
    pool.gaps[index] = (struct gap){start, end};
}

// The first that fits, so that a stalled stream holds up only its own slots.
static uint64_t take_gap(uint64_t size) {
    for (size_t index = 0; index < pool.gap_count; index++) {
        const struct gap gap = pool.gaps[index];
        if (gap.end - gap.start < size) continue;
        pool.gaps[index].start += size;
        if (gap.end - gap.start == size) remove_gap(index);
        return gap.start;
    }
    return 0;
}

void slots_map(int file, uint64_t size) {
    void* mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped == MAP_FAILED) return;
    madvise(mapped, size, MADV_DONTDUMP);
    pool.size = size;
    add_gap(sizeof *flight_memory, size);
    flight_memory = mapped;
}

uint64_t slots_memory_size(void) { return pool.size; }

// The slot that follows `previous`, where 0 stands before the oldest.
static uint64_t* link_after(uint64_t previous) { return previous ? &at(previous)->next : &pool.oldest; }

// A failure is reported before the stream goes on to the mark, so the mark is read first.
static bool ended_well(uint64_t offset) {
    return at(offset)->finished != flight_memory->unmarked && !failures_heard;
}

static void evict_after(uint64_t previous) {
    const uint64_t offset = *link_after(previous);
    struct slot_header* slot = at(offset);
    *link_after(previous) = slot->next;
    if (offset == pool.newest) pool.newest = previous;
    if (!previous && pool.finished_count) pool.finished_count--;
    if (offset == pool.last_finished) pool.last_finished = 0;
    atomic_store_explicit(&slot->sealed_name, 0, memory_order_relaxed);
    add_gap(offset, offset + slot->size);
}

static void evict_beyond_window(void) {
    for (uint64_t next = *link_after(pool.last_finished); next && ended_well(next); next = at(next)->next) {
        pool.last_finished = next;
        pool.finished_count++;
    }
    while (pool.finished_count > settings.flight_launches) evict_after(0);
}

static uint64_t make_room(uint64_t size) {
    uint64_t offset = take_gap(size);
    for (uint64_t previous = 0; !offset && *link_after(previous) && !failures_heard;) {
        if (ended_well(*link_after(previous))) {
            evict_after(previous);
            offset = take_gap(size);
        } else {
            previous = *link_after(previous);
        }
    }
    return offset;
}

uint64_t slots_take(uint64_t size, uint64_t plan) {
    evict_beyond_window();
    const uint64_t offset = make_room(size);
    if (!offset) return 0;
    // Python, which may be reading an evicted slot, must see it go before its bytes change.
    atomic_thread_fence(memory_order_release);
    const uint64_t name = ++pool.serial << SLOT_PLACE_BITS | offset / SLOT_ALIGNMENT;
    const uint64_t unmarked = flight_memory->unmarked;
    struct slot_header* slot = at(offset);
    atomic_store_explicit(&slot->landed, unmarked, memory_order_relaxed);
    atomic_store_explicit(&slot->finished, unmarked, memory_order_relaxed);
    atomic_store_explicit(&slot->sealed_name, name ^ unmarked, memory_order_relaxed);
    slot->plan = plan;
    slot->size = size;
    slot->unmarkable = slot->next = 0;
    *link_after(pool.newest) = offset;
    pool.newest = offset;
    return name;
}

void slots_forget_after_fork(void) {
    flight_memory = NULL;
    free(pool.gaps);
    memset(&pool, 0, sizeof pool);
}
