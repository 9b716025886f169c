#include "frees.h"

#include <stdlib.h>

#include "graphs.h"
#include "relay.h"
#include "ring.h"

enum { WAIT_LIMIT_MS = 10000 };

// Guarded by the state lock.
static struct held_free {
    struct held_free* next;
    const struct hook* call;
    uint64_t address;
    struct owner owner;
    // An entry whose copies read it, or 0 if that must be looked up.
    uint64_t reader;
}* _Atomic held;

// A stream that has kept one call waiting in vain must not do so for each of many mappings.
static uint64_t stalled_reader;

static bool is_needed(struct held_free* each) {
    if (graphs_read(each->address)) return true;
    if (!ring) return false;
    if (!each->reader || !ring_awaits(each->reader) ||
        ring_entry_named(each->reader)->landed != ring->unmarked)
        each->reader = ring_reader_of(each->address);
    return each->reader != 0;
}

// Moves the frees that are chosen to a list of their own.
static struct held_free* take(bool (*is_chosen)(struct held_free*, const void*), const void* given) {
    struct held_free* chosen = NULL;
    struct held_free* left = NULL;
    lock_state();
    for (struct held_free *each = held, *next = NULL; each; each = next) {
        next = each->next;
        struct held_free** list = is_chosen(each, given) ? &chosen : &left;
        each->next = *list;
        *list = each;
    }
    held = left;
    unlock_state();
    return chosen;
}

static void discard(struct held_free* list, bool frees_memory) {
    for (struct held_free* next = NULL; list; list = next) {
        next = list->next;
        if (frees_memory) call_original(list->call, (const uint64_t[MAX_PARAMS]){list->address});
        free(list);
    }
}

static bool is_due(struct held_free* each, const void* device) {
    return each->owner.device == *(const int32_t*)device && !is_needed(each);
}

static bool is_at(struct held_free* each, const void* address) {
    return each->address == *(const uint64_t*)address;
}

static bool is_gone(struct held_free* each, const void* ending) {
    return has_ended(each->owner, *(const struct ending*)ending);
}

static bool make_due_frees(void) {
    const int32_t device = services_current_device();
    struct held_free* due = take(is_due, &device);
    const bool found = due != NULL;
    discard(due, true);
    return found;
}

void frees_catch_up(void) {
    relay_catch_up();
    graphs_free_unused();
    if (held) make_due_frees();
}

static bool holds_memory_of(int32_t device) {
    lock_state();
    const struct held_free* each = held;
    while (each && (each->owner.device != device || graphs_read(each->address))) each = each->next;
    unlock_state();
    return each != NULL;
}

bool frees_make_room(void) {
    if (!held) return false;
    const int32_t device = services_current_device();
    bool made = false;
    for (unsigned waited_ms = 0; holds_memory_of(device) && waited_ms < WAIT_LIMIT_MS; waited_ms++) {
        made |= make_due_frees();
        sleep_a_millisecond();
    }
    return made;
}

static void wait_for_readers(uint64_t address) {
    for (unsigned waited_ms = 0;; waited_ms++) {
        lock_state();
        const uint64_t reader = ring_reader_of(address);
        if (waited_ms == WAIT_LIMIT_MS) stalled_reader = reader;
        const bool waits = reader && reader != stalled_reader;
        unlock_state();
        if (!waits) return;
        sleep_a_millisecond();
    }
}

// Only a free that the runtime would accept can be answered in its place.
static bool hold(const struct hook* hook, uint64_t address) {
    const struct owner owner = services_current_owner();
    struct held_free* each = owner.context ? malloc(sizeof *each) : NULL;
    if (!each) return false;
    lock_state();
    *each = (struct held_free){held, hook, address, owner, 0};
    held = each;
    unlock_state();
    return true;
}

uint64_t frees_pass_on(const struct hook* hook, const uint64_t* args, bool is_known) {
    const uint64_t address = args[0];
    lock_state();
    const bool is_in_graph = graphs_read(address);
    const bool is_read = is_in_graph || ring_reader_of(address);
    unlock_state();
    // The runtime must see a second free of the same memory, to refuse it.
    struct held_free* earlier = held ? take(is_at, &address) : NULL;
    // A graph outlives what is known of allocations, which a later attach or a closed import wipes out.
    is_known |= is_in_graph && !earlier;
    if (is_read && is_known && hook->call.action == ACTION_FREE && hold(hook, address)) return 0;
    // The program may map other memory at this address next, so an unmapping cannot be held back.
    if (is_read && (is_known || earlier || hook->call.action == ACTION_UNMAP)) wait_for_readers(address);
    discard(earlier, true);
    return call_original(hook, args);
}

bool frees_are_made(void) { return !held; }

// Memory outlasts a context, but not its device.
void frees_tear_down(struct ending ending) {
    if (ending.what != CONTEXT_ENDED) discard(take(is_gone, &ending), false);
}

void frees_forget_after_fork(void) { held = NULL; }
