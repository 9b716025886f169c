#include "tensors.h"

#include <stdlib.h>

#include "map.h"
#include "thread.h"

enum { SHAPE, RANK, DTYPE, STRIDES, OFFSET, FORMAT, STORAGE, DEPTH, DATA };
enum { LARGEST_LIKELY_RANK = 64, MAX_UNSOUGHT_ADDRESSES = 1024 };
enum { VIEW, BYTE_OFFSET };

// Equal views are kept once, since a queue of operators describes the same block again and again.
struct shared_view {
    // The next younger one at the address.
    struct shared_view* next;
    uint64_t users;
    struct view view;
    uint64_t dimensions[];
};

static struct map by_handle;
static struct map by_address;
// Spares the lock in programs that describe no tensor.
static atomic_bool ever_used;

static size_t size_of(const struct view* view) {
    return sizeof *view + ((size_t)view->rank + view->depth) * sizeof(uint64_t);
}

static struct shared_view* oldest_at(uint64_t address) {
    const uint64_t* found = map_find(&by_address, address);
    return found ? (struct shared_view*)*found : NULL;
}

static void release(struct shared_view* shared) {
    if (--shared->users) return;
    struct shared_view** link = (struct shared_view**)map_find(&by_address, shared->view.address);
    if (link && *link == shared && !shared->next) {
        map_remove(&by_address, shared->view.address);
    } else if (link) {
        while (*link != shared) link = &(*link)->next;
        *link = shared->next;
    }
    free(shared);
}

// Takes over the view, which may be null.
static void assign(uint64_t tensor, struct shared_view* shared, uint64_t byte_offset) {
    const uint64_t* earlier = map_find(&by_handle, tensor);
    if (earlier) {
        release((struct shared_view*)earlier[VIEW]);
        map_remove(&by_handle, tensor);
    }
    uint64_t* values = shared ? map_insert(&by_handle, tensor) : NULL;
    if (!values) {
        free(shared);
        return;
    }
    shared->next = NULL;
    shared->users = 0;
    struct shared_view** link = (struct shared_view**)map_insert(&by_address, shared->view.address);
    if (!link) shared->view.address = 0;
    const size_t size = size_of(&shared->view);
    while (link && *link &&
           (size_of(&(*link)->view) != size || memcmp(&(*link)->view, &shared->view, size) != 0))
        link = &(*link)->next;
    if (link && *link) {
        free(shared);
        shared = *link;
    } else if (link) {
        *link = shared;
    }
    shared->users++;
    values[VIEW] = (uint64_t)shared;
    values[BYTE_OFFSET] = byte_offset;
}

static bool is_negative(const int64_t* numbers, uint64_t count) {
    for (uint64_t index = 0; numbers && index < count; index++) {
        if (numbers[index] < 0) return true;
    }
    return false;
}

// Counts the elements from the first to the last.
static void measure(struct view* view, const int64_t* shape, const int64_t* strides, uint64_t bits) {
    uint64_t elements = 1;
    uint64_t step_in_order = 1;
    view->is_contiguous = true;
    for (unsigned axis = view->rank; axis-- > 0; step_in_order *= shape[axis]) {
        const uint64_t step = strides ? (uint64_t)strides[axis] : step_in_order;
        elements += (shape[axis] - 1) * step;
        view->is_contiguous &= shape[axis] == 1 || step == step_in_order;
    }
    view->extent = step_in_order ? (elements * bits + 7) / 8 : 0;
}

static struct shared_view* view_from(const uint64_t* given, uint64_t bits) {
    const int64_t* shape = (const int64_t*)given[SHAPE];
    const int64_t* strides = (const int64_t*)given[STRIDES];
    const int64_t* storage = (const int64_t*)given[STORAGE];
    uint64_t rank = given[RANK];
    const uint64_t depth = storage ? given[DEPTH] : 0;
    if (!bits || (int64_t)given[OFFSET] < 0 || rank > LARGEST_LIKELY_RANK || depth > LARGEST_LIKELY_RANK ||
        (rank && !shape) || is_negative(shape, rank) || is_negative(strides, rank) ||
        is_negative(storage, depth)) {
        return NULL;
    }
    const uint32_t format = given[FORMAT];
    const bool is_plain = format == UINT32_MAX || (format < 64 && settings.plain_formats >> format & 1);
    if (!is_plain && depth) {
        // The view is only how the framework sees it; the kernel gets the storage.
        shape = storage;
        rank = depth;
        strides = NULL;
    }
    struct shared_view* shared = malloc(sizeof *shared + (rank + depth) * sizeof *shape);
    if (!shared) return NULL;
    shared->view = (struct view){
        .thread = thread_id(), .format = format, .dtype = given[DTYPE], .rank = rank, .depth = depth};
    if (rank) memcpy(shared->dimensions, shape, rank * sizeof *shape);
    if (depth) memcpy(shared->dimensions + rank, storage, depth * sizeof *storage);
    measure(&shared->view, shape, strides, bits);
    shared->view.is_contiguous |= !is_plain;
    return shared;
}

void tensors_describe(uint64_t tensor, const uint64_t* description) {
    if (!ever_used) ever_used = true;
    const uint32_t dtype = description[DTYPE];
    const uint64_t bits = dtype < sizeof settings.element_bits ? settings.element_bits[dtype] : 0;
    const uint64_t byte_offset = description[OFFSET] * bits / 8;
    struct shared_view* shared = view_from(description, bits);
    if (shared) shared->view.address = description[DATA] + byte_offset;
    lock_state();
    assign(tensor, shared, byte_offset);
    unlock_state();
}

void tensors_move(uint64_t tensor, uint64_t data) {
    const uint32_t thread = thread_id();
    lock_state();
    const uint64_t* values = map_find(&by_handle, tensor);
    if (values) {
        const struct view* view = &((const struct shared_view*)values[VIEW])->view;
        struct shared_view* moved = malloc(offsetof(struct shared_view, view) + size_of(view));
        if (moved) {
            memcpy((char*)moved + offsetof(struct shared_view, view), view, size_of(view));
            moved->view.address = data + values[BYTE_OFFSET];
            moved->view.thread = thread;
        }
        assign(tensor, moved, values[BYTE_OFFSET]);
    }
    unlock_state();
}

void tensors_destroy(uint64_t tensor) {
    lock_state();
    assign(tensor, NULL, 0);
    unlock_state();
}

void tensors_forget_within(uint64_t start, uint64_t end) {
    if (!ever_used) return;
    lock_state();
    for (size_t index = 0; by_address.used && index < by_address.capacity;) {
        const uint64_t address = by_address.entries[index].key;
        if (!address || address < start || address >= end) {
            index++;
            continue;
        }
        for (struct shared_view* shared = oldest_at(address); shared; shared = shared->next)
            shared->view.address = 0;
        // Another address may move up into this place.
        map_remove(&by_address, address);
    }
    unlock_state();
}

struct gathering {
    // Null while the bytes are only counted.
    char* bytes;
    size_t size;
    uint64_t strided;
};

static void gather_at(struct gathering* all, uint64_t address) {
    for (const struct shared_view* shared = oldest_at(address); shared; shared = shared->next) {
        const struct view* view = &shared->view;
        if (all->bytes) memcpy(all->bytes + all->size, view, size_of(view));
        all->size += size_of(view);
        if (!view->is_contiguous)
            all->strided += hash_words(view->extent, shared->dimensions, view->rank) | 1;
    }
}

static struct gathering gather(char* bytes, const struct arguments* arguments, bool wants_all) {
    struct gathering all = {bytes, 0, 0};
    if (wants_all && by_address.used <= MAX_UNSOUGHT_ADDRESSES) {
        for (size_t index = 0; index < by_address.capacity; index++)
            gather_at(&all, by_address.entries[index].key);
        return all;
    }
    uint64_t word = 0;
    for (struct word_cursor at = {0}; next_word(arguments, &at, &word);) gather_at(&all, word);
    return all;
}

struct views tensors_views(struct event* event, const struct arguments* arguments, bool wants_all) {
    struct gathering all = {0};
    if (atomic_load_explicit(&ever_used, memory_order_relaxed)) {
        lock_state();
        char* bytes = by_address.used ? event_allocate(event, gather(NULL, arguments, wants_all).size) : NULL;
        if (bytes) all = gather(bytes, arguments, wants_all);
        unlock_state();
    }
    return (struct views){{all.bytes, all.size}, all.strided};
}

struct views_at tensors_at(uint64_t address) {
    struct views_at found = {0};
    for (const struct shared_view* shared = oldest_at(address); shared; shared = shared->next) {
        if (shared->view.extent > found.longest_extent) found.longest_extent = shared->view.extent;
        found.has_any = true;
        found.has_own |= shared->view.thread == thread_id();
        found.has_strided |= !shared->view.is_contiguous;
    }
    return found;
}

// The views are not freed, since not every allocator can be used this soon after a fork.
void tensors_forget(void) {
    map_clear(&by_handle);
    map_clear(&by_address);
}
