#include "frees.h"

#include <stdlib.h>

#include "queued_reads.h"
#include "relay.h"
#include "services.h"
#include "slots.h"

enum { WAIT_LIMIT_MS = 10000 };

// Guarded by the state lock.
static struct held_free {
    struct held_free* next;
    const struct slot* call;
    uint64_t address;
    struct owner owner;
    // A slot whose copies read it, or 0 if that must be looked up again.
    uint64_t reader;
}* _Atomic held;

// A stream that has kept one call waiting in vain must not do so for each of many mappings.
static uint64_t stalled_reader;

static bool is_needed(struct held_free* entry) {
    if (!entry->reader || !slots_awaits_copies(entry->reader))
        entry->reader = queued_reads_find(entry->address).slot;
    return entry->reader != 0;
}

// Moves the entries that are chosen to a list of their own.
static struct held_free* take(bool (*is_chosen)(struct held_free*, const void*), const void* given) {
    struct held_free* chosen = NULL;
    struct held_free* left = NULL;
    lock_state();
    for (struct held_free *entry = held, *next = NULL; entry; entry = next) {
        next = entry->next;
        struct held_free** list = is_chosen(entry, given) ? &chosen : &left;
        entry->next = *list;
        *list = entry;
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

static bool is_due(struct held_free* entry, const void* device) {
    return entry->owner.device == *(const int32_t*)device && !is_needed(entry);
}

static bool is_at(struct held_free* entry, const void* address) {
    return entry->address == *(const uint64_t*)address;
}

static bool is_gone(struct held_free* entry, const void* ending) {
    return has_ended(entry->owner, *(const struct ending*)ending);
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
    if (held) make_due_frees();
}

static bool holds_memory_of(int32_t device) {
    lock_state();
    const struct held_free* entry = held;
    while (entry && entry->owner.device != device) entry = entry->next;
    unlock_state();
    return entry != NULL;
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
        const uint64_t reader = queued_reads_find(address).slot;
        if (waited_ms == WAIT_LIMIT_MS) stalled_reader = reader;
        const bool waits = reader && reader != stalled_reader;
        unlock_state();
        if (!waits) return;
        sleep_a_millisecond();
    }
}

// Only a free that the runtime would accept can be answered in its place.
static bool hold(const struct slot* slot, uint64_t address) {
    const struct owner owner = services_current_owner();
    struct held_free* entry = owner.context ? malloc(sizeof *entry) : NULL;
    if (!entry) return false;
    lock_state();
    *entry = (struct held_free){held, slot, address, owner, 0};
    held = entry;
    unlock_state();
    return true;
}

uint64_t frees_pass_on(const struct slot* slot, const uint64_t* args) {
    const uint64_t address = args[0];
    lock_state();
    const struct queued_read read = queued_reads_find(address);
    unlock_state();
    // The runtime must see a second free of the same memory, to refuse it.
    struct held_free* earlier = held ? take(is_at, &address) : NULL;
    const bool is_free = slot->call.action == ACTION_FREE;
    if (read.slot && is_free && !earlier && read.extent.allocation == address && hold(slot, address))
        return 0;
    // The program may map other memory at this address next, so an unmapping cannot be held back.
    if (read.slot && (!is_free || read.extent.allocation == address)) wait_for_readers(address);
    discard(earlier, true);
    return call_original(slot, args);
}

// Needs the state lock.
static void doubt_readers(void) {
    for (struct held_free* entry = held; entry; entry = entry->next) entry->reader = 0;
}

void frees_give_up_stream(uint64_t stream) {
    if (!flight_memory) return;
    const int32_t device = stream ? NO_DEVICE : services_current_device();
    lock_state();
    queued_reads_forget_stream(stream, device);
    doubt_readers();
    unlock_state();
}

static void give_up(int32_t device) {
    lock_state();
    queued_reads_forget_device(device);
    doubt_readers();
    unlock_state();
}

void frees_tear_down(const struct call* call, const uint64_t* args) {
    if (!flight_memory) return;
    const struct ending ending = services_ending_of(call, args);
    // Memory outlasts a context, but not its device.
    if (ending.what == CONTEXT_ENDED) return;
    discard(take(is_gone, &ending), false);
    if (ending.what == DEVICE_RESET) {
        if (!ending.context || services_current_device() != ending.device) give_up(ending.device);
        return;
    }
    lock_state();
    queued_reads_forget_all();
    unlock_state();
}

void frees_forget_after_fork(void) {
    held = NULL;
    queued_reads_forget_all();
}
