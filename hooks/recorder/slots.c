#include "slots.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Never unmapped, since a queued copy may still write to it.
struct flight_header* _Atomic flight_memory;

// Slots, by their offsets, linked from the oldest to the newest.
struct queue {
    uint64_t oldest;
    uint64_t newest;
};

// Further streams share the last queue, and so may wait for each other.
enum { MAX_BUSY_STREAMS = 256 };

static struct {
    uint64_t size;
    uint64_t serial;
    // By stream, so that one that stalls holds up only its own slots.
    struct busy_stream {
        uint64_t name;
        struct queue unfinished;
    } streams[MAX_BUSY_STREAMS];
    size_t stream_count;
    uint64_t unfinished_bytes;
    // A ring of offsets in the order of their launches, which streams do not finish in.
    uint64_t* finished;
    uint64_t finished_mask;
    uint64_t first_finished;
    uint64_t finished_count;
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

bool slots_holds(uint64_t name) {
    return slots_header(name)->sealed_name == (name ^ flight_memory->unmarked);
}

void slots_abandon(uint64_t name) {
    if (!slots_holds(name)) return;
    struct slot_header* slot = slots_header(name);
    slot->sealed_name = 0;
    slot->fate = FATE_UNWANTED;
    slot->finished = ~flight_memory->unmarked;
}

bool slots_awaits_copies(uint64_t name) {
    const struct slot_header* slot = slots_header(name);
    const uint64_t unmarked = flight_memory->unmarked;
    return slots_holds(name) && slot->landed == unmarked && slot->finished == unmarked;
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

// It has room for one more than the window keeps.
static bool make_finished_ring(uint64_t memory_size) {
    uint64_t capacity = 1;
    while (capacity <= settings.flight_launches && capacity < memory_size / SLOT_ALIGNMENT) capacity *= 2;
    if (!pool.finished) pool.finished = calloc(capacity, sizeof *pool.finished);
    pool.finished_mask = capacity - 1;
    return pool.finished != NULL;
}

void slots_map(int file, uint64_t size) {
    void* mapped =
        make_finished_ring(size) ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (mapped == MAP_FAILED) return;
    madvise(mapped, size, MADV_DONTDUMP);
    pool.size = size;
    add_gap(sizeof *flight_memory, size);
    flight_memory = mapped;
}

uint64_t slots_memory_size(void) { return pool.size; }

static void push(struct queue* queue, uint64_t offset) {
    at(offset)->next = 0;
    *(queue->oldest ? &at(queue->newest)->next : &queue->oldest) = offset;
    queue->newest = offset;
}

static uint64_t pop(struct queue* queue) {
    const uint64_t offset = queue->oldest;
    queue->oldest = at(offset)->next;
    return offset;
}

static void release(uint64_t offset) {
    atomic_store_explicit(&at(offset)->sealed_name, 0, memory_order_relaxed);
    add_gap(offset, offset + at(offset)->size);
}

static uint64_t* nth_finished(uint64_t index) {
    return &pool.finished[(pool.first_finished + index) & pool.finished_mask];
}

static void add_finished(uint64_t offset) {
    uint64_t index = pool.finished_count++;
    for (; index && at(*nth_finished(index - 1))->serial > at(offset)->serial; index--) {
        *nth_finished(index) = *nth_finished(index - 1);
    }
    *nth_finished(index) = offset;
}

static void evict_oldest_finished(void) {
    release(*nth_finished(0));
    pool.first_finished++;
    pool.finished_count--;
}

// The stream whose next slot is the oldest to have ended, or null.
static struct busy_stream* next_to_retire(void) {
    struct busy_stream* found = NULL;
    for (struct busy_stream* stream = pool.streams; stream < pool.streams + pool.stream_count; stream++) {
        const struct slot_header* slot = at(stream->unfinished.oldest);
        const bool ended = slot->finished != flight_memory->unmarked || slot->fate == FATE_UNMARKABLE;
        if (ended && (!found || slot->serial < at(found->unfinished.oldest)->serial)) found = stream;
    }
    // A failure is reported before the stream goes on to the mark, so the mark is read first.
    return failures_heard ? NULL : found;
}

static void retire_ended_slots(void) {
    for (struct busy_stream* stream = next_to_retire(); stream; stream = next_to_retire()) {
        const uint64_t offset = pop(&stream->unfinished);
        if (!stream->unfinished.oldest) *stream = pool.streams[--pool.stream_count];
        const enum fate fate = (enum fate)at(offset)->fate;
        if (fate != FATE_UNMARKABLE) pool.unfinished_bytes -= at(offset)->size;
        if (fate == FATE_UNWANTED) release(offset);
        if (fate != FATE_USUAL) continue;
        add_finished(offset);
        if (pool.finished_count > settings.flight_launches) evict_oldest_finished();
    }
}

static struct queue* unfinished_on(uint64_t name) {
    size_t index = 0;
    while (index < pool.stream_count && pool.streams[index].name != name) index++;
    if (index == MAX_BUSY_STREAMS) index--;
    if (index == pool.stream_count) pool.streams[pool.stream_count++] = (struct busy_stream){.name = name};
    return &pool.streams[index].unfinished;
}

static uint64_t make_room(uint64_t size) {
    if (sizeof *flight_memory + pool.unfinished_bytes + size > pool.size) return 0;
    uint64_t offset = take_gap(size);
    for (; !offset && pool.finished_count && !failures_heard; offset = take_gap(size))
        evict_oldest_finished();
    return offset;
}

uint64_t slots_take(uint64_t size, uint64_t plan, uint64_t stream) {
    retire_ended_slots();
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
    slot->serial = pool.serial;
    atomic_store_explicit(&slot->fate, FATE_USUAL, memory_order_relaxed);
    push(unfinished_on(stream), offset);
    pool.unfinished_bytes += size;
    return name;
}

// The gaps and the ring are not freed, since not every allocator can be used this soon after a fork.
void slots_forget_after_fork(void) {
    flight_memory = NULL;
    memset(&pool, 0, sizeof pool);
}
