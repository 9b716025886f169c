#include "ring.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "thread.h"

struct ring_header* _Atomic ring;

// Further streams share the last queue, and so may wait for each other.
enum { MAX_BUSY_STREAMS = 256, USUAL_SHORTEST_GUESS = 64 << 10, MAX_UNSTORED = 2048 };

static _Atomic uint64_t serial;

static struct {
    uint64_t size;
    uint64_t attachment;
    // By stream, so that one that stalls holds up only its own entries. Each links them by their offsets.
    struct queue {
        uint64_t stream;
        uint64_t oldest;
        uint64_t newest;
        // The oldest entry that may still be running, or 0.
        uint64_t unfinished;
        // The tasks of that entry and of all later ones.
        uint64_t task_count;
        bool is_stalled;
    } queues[MAX_BUSY_STREAMS];
    size_t queue_count;
    uint64_t queued_count;
    uint64_t queued_bytes;
    // Flight mode's finished entries, in the order of their launches, which streams do not finish in.
    uint64_t* window;
    uint64_t window_mask;
    uint64_t first_in_window;
    uint64_t window_count;
    // In the order of their offsets.
    struct hole {
        uint64_t start;
        uint64_t end;
    }* holes;
    size_t hole_count;
    size_t hole_capacity;
} state;

#define FOR_EACH_QUEUED(entry)                                                                  \
    for (struct queue* queue = state.queues; queue < state.queues + state.queue_count; queue++) \
        for (struct ring_entry * (entry) = at(queue->oldest); (entry);                          \
             (entry) = (entry)->next ? at((entry)->next) : NULL)

static struct ring_entry* at(uint64_t offset) { return (struct ring_entry*)((char*)ring + offset); }

struct ring_entry* ring_entry_named(uint64_t name) {
    return at((name & ((1ULL << ENTRY_PLACE_BITS) - 1)) * ENTRY_ALIGNMENT);
}

static uint64_t name_of(const struct ring_entry* entry) { return entry->sealed_name ^ ring->unmarked; }

static bool is_awaited(const struct ring_entry* entry) {
    return entry->finished == ring->unmarked && !entry->is_dropped;
}

bool ring_awaits(uint64_t name) {
    return name_of(ring_entry_named(name)) == name && is_awaited(ring_entry_named(name));
}

uint64_t ring_clock(void) { return ++serial; }

void ring_close(struct ring_entry* entry) { entry->closed_at = ring_clock(); }

static void remove_hole(size_t index) {
    memmove(&state.holes[index], &state.holes[index + 1], (--state.hole_count - index) * sizeof *state.holes);
}

static void add_hole(uint64_t start, uint64_t end) {
    size_t index = 0;
    while (index < state.hole_count && state.holes[index].end < start) index++;
    if (index < state.hole_count && state.holes[index].end == start) {
        start = state.holes[index].start;
        remove_hole(index);
    }
    if (index < state.hole_count && state.holes[index].start == end) {
        state.holes[index].start = start;
        return;
    }
    if (state.hole_count == state.hole_capacity) {
        const size_t capacity = 2 * state.hole_capacity + 16;
        struct hole* larger = realloc(state.holes, capacity * sizeof *larger);
        if (!larger) return;
        state.holes = larger;
        state.hole_capacity = capacity;
    }
    memmove(&state.holes[index + 1], &state.holes[index], (state.hole_count++ - index) * sizeof *state.holes);
    state.holes[index] = (struct hole){start, end};
}

static uint64_t take_hole(uint64_t size) {
    for (size_t index = 0; index < state.hole_count; index++) {
        const struct hole hole = state.holes[index];
        if (hole.end - hole.start < size) continue;
        state.holes[index].start += size;
        if (hole.end - hole.start == size) remove_hole(index);
        return hole.start;
    }
    return 0;
}

void ring_map(int file, uint64_t size) {
    // It has room for one more than the window keeps.
    uint64_t capacity = 1;
    while (capacity <= settings.flight_launches && capacity < size / sizeof(struct ring_entry)) capacity *= 2;
    free(state.window);
    state.window = calloc(capacity, sizeof *state.window);
    state.window_mask = capacity - 1;
    void* mapped = state.window ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (mapped == MAP_FAILED) return;
    madvise(mapped, size, MADV_DONTDUMP);
    state.size = size;
    state.attachment = this_thread.attachment;
    add_hole(sizeof *ring, size);
    ring = mapped;
}

uint64_t ring_size(void) { return state.size; }

bool ring_is_of_this_attachment(void) {
    return ring && state.attachment == current_attachment && !thread_is_left_behind();
}

static void release(uint64_t offset) {
    atomic_store_explicit(&at(offset)->sealed_name, 0, memory_order_relaxed);
    add_hole(offset, offset + at(offset)->size);
}

static uint64_t* nth_in_window(uint64_t index) {
    return &state.window[(state.first_in_window + index) & state.window_mask];
}

static void evict_oldest(void) {
    release(*nth_in_window(0));
    state.first_in_window++;
    state.window_count--;
}

static void add_to_window(uint64_t offset) {
    uint64_t index = state.window_count++;
    for (; index && at(*nth_in_window(index - 1))->serial > at(offset)->serial; index--) {
        *nth_in_window(index) = *nth_in_window(index - 1);
    }
    *nth_in_window(index) = offset;
    if (state.window_count > settings.flight_launches) evict_oldest();
}

// A stream that has gone on to a later entry will not come back to this one.
static bool was_passed_over(const struct ring_entry* entry) {
    const struct ring_entry* next = at(entry->next);
    return entry->next && entry->closed_at && next->serial > entry->closed_at &&
           next->stream == entry->stream && next->owner_context == entry->owner_context &&
           next->landed != ring->unmarked && is_awaited(entry);
}

static struct queue* queue_of(uint64_t stream) {
    for (struct queue* queue = state.queues; queue < state.queues + state.queue_count; queue++) {
        if (queue->stream == stream) return queue;
    }
    return NULL;
}

static void count_finished_tasks(struct queue* queue) {
    for (; queue->unfinished; queue->unfinished = at(queue->unfinished)->next) {
        const struct ring_entry* entry = at(queue->unfinished);
        if (is_awaited(entry) && !was_passed_over(entry)) return;
        queue->task_count -= entry->task_count;
        queue->is_stalled = false;
    }
}

struct stream_load ring_load_of(uint64_t stream) {
    struct queue* queue = queue_of(stream);
    if (!queue) return (struct stream_load){0};
    count_finished_tasks(queue);
    return (struct stream_load){queue->task_count, queue->is_stalled};
}

void ring_note_stall(uint64_t stream) {
    struct queue* queue = queue_of(stream);
    if (queue) queue->is_stalled = true;
}

// The queue whose next entry is the oldest to have ended, or null. A dump's entry ends when Python has taken
// it.
static struct queue* next_to_retire(void) {
    struct queue* found = NULL;
    for (struct queue* queue = state.queues; queue < state.queues + state.queue_count; queue++) {
        struct ring_entry* entry = at(queue->oldest);
        if (is_awaited(entry) && was_passed_over(entry)) entry->is_dropped = true;
        const bool ended =
            !is_awaited(entry) && entry->closed_at && (settings.flight_launches || entry->is_unwanted);
        if (ended && (!found || entry->serial < at(found->oldest)->serial)) found = queue;
    }
    // A failure is reported before the stream goes on to the mark, so the mark is read first.
    return window_is_closed() ? NULL : found;
}

static void retire_ended_entries(void) {
    for (struct queue* queue = next_to_retire(); queue; queue = next_to_retire()) {
        const uint64_t offset = queue->oldest;
        count_finished_tasks(queue);
        queue->oldest = at(offset)->next;
        if (!queue->oldest) *queue = state.queues[--state.queue_count];
        state.queued_count--;
        state.queued_bytes -= at(offset)->size;
        (at(offset)->is_unwanted ? release : add_to_window)(offset);
    }
}

static void enqueue(uint64_t offset, uint64_t stream) {
    struct queue* queue = queue_of(stream);
    if (!queue && state.queue_count < MAX_BUSY_STREAMS)
        state.queues[state.queue_count++] = (struct queue){.stream = stream};
    if (!queue) queue = &state.queues[state.queue_count - 1];
    *(queue->oldest ? &at(queue->newest)->next : &queue->oldest) = offset;
    queue->newest = offset;
    if (!queue->unfinished) queue->unfinished = offset;
    queue->task_count += at(offset)->task_count;
    state.queued_count++;
    state.queued_bytes += at(offset)->size;
}

// The shares add up to half of the ring, however far the streams lag. The floor then shrinks with what is
// left.
uint64_t ring_room_for_guesses(uint64_t guess_count) {
    retire_ended_entries();
    const uint64_t share =
        state.size / (2 * (state.queued_count + 1) * (state.queued_count + 2)) / guess_count;
    uint64_t floor = (state.size - state.queued_bytes) / 256 / guess_count;
    if (floor > USUAL_SHORTEST_GUESS) floor = USUAL_SHORTEST_GUESS;
    return (share > floor ? share : floor) & -(uint64_t)ENTRY_ALIGNMENT;
}

// Each entry takes memory in Python until it is stored, however small it is here. A stream that has not
// finished its oldest entry may be waiting for this very launch, so it is not held back.
static bool is_python_far_behind(uint64_t stream) {
    if (settings.flight_launches || state.queued_count < MAX_UNSTORED) return false;
    const struct queue* queue = queue_of(stream);
    return queue && !is_awaited(at(queue->oldest));
}

uint64_t ring_take(uint64_t size, uint64_t task_count, uint64_t stream, struct owner owner) {
    retire_ended_entries();
    const bool is_only_a_mark = size <= round_to_entry(sizeof(struct ring_entry));
    if (!is_only_a_mark && is_python_far_behind(stream)) return 0;
    if (sizeof *ring + state.queued_bytes + size > state.size) return 0;
    uint64_t offset = take_hole(size);
    for (; !offset && state.window_count && !window_is_closed(); offset = take_hole(size)) evict_oldest();
    if (!offset) return 0;
    // Python, which may be reading an evicted entry, must see it go before its bytes change.
    atomic_thread_fence(memory_order_release);
    const uint64_t now = ring_clock();
    const uint64_t name = now << ENTRY_PLACE_BITS | offset / ENTRY_ALIGNMENT;
    const struct ring_entry entry = {.landed = ring->unmarked,
                                     .finished = ring->unmarked,
                                     .sealed_name = name ^ ring->unmarked,
                                     .stream = stream,
                                     .size = size,
                                     .serial = now,
                                     .owner_context = owner.context,
                                     .owner_device = owner.device,
                                     .task_count = task_count};
    memcpy(at(offset), &entry, sizeof entry);
    enqueue(offset, stream);
    return name;
}

uint64_t ring_reader_of(uint64_t start) {
    struct ring_entry* latest = NULL;
    FOR_EACH_QUEUED(entry) {
        if (!is_awaited(entry) || (latest && latest->serial > entry->serial)) continue;
        const bool has_landed = entry->landed != ring->unmarked;
        for (struct extent* extent = extents_of(entry); extent < extents_of(entry) + entry->extent_count;
             extent++) {
            const bool is_pending = !has_landed || extent->output_at;
            if (is_pending && extent->allocation <= start && start < extent->address + extent->size)
                latest = entry;
        }
    }
    return latest ? name_of(latest) : 0;
}

uint64_t ring_count_awaited(void) {
    uint64_t count = 0;
    FOR_EACH_QUEUED(entry) count += is_awaited(entry);
    return count;
}

void ring_drop_stream(uint64_t stream, uint64_t closed_before) {
    FOR_EACH_QUEUED(entry) {
        if (entry->stream == stream && entry->closed_at && entry->closed_at < closed_before)
            entry->is_dropped = true;
    }
}

void ring_drop_ended(struct ending ending) {
    FOR_EACH_QUEUED(entry) {
        if (has_ended((struct owner){entry->owner_context, (int32_t)entry->owner_device}, ending))
            entry->is_dropped = true;
    }
}

// The window and the holes are kept for the next ring, since not every allocator can be used soon after a
// fork.
void* ring_forget(void) {
    state.queue_count = state.queued_count = state.queued_bytes = state.window_count = state.hole_count = 0;
    return atomic_exchange(&ring, NULL);
}
