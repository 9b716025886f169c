#include "plans.h"

#include <stdlib.h>
#include <string.h>

#include "builds.h"
#include "call_event.h"
#include "map.h"

enum { DIGEST, COUNT, FIRST_EXTENT };
enum { MAX_PLANS = 1 << 14, MAX_EXTENTS = 1 << 18 };

static _Atomic uint64_t epoch;

// Guarded by the state lock.
static struct {
    uint64_t epoch;
    struct map plans;
    struct plan all;
} known;

void plans_outdate(void) { epoch++; }

// Sums, so that no word waits for the hash of the one before.
struct hashes {
    uint64_t position;
    uint64_t of_pointers;
    uint64_t of_all;
};

static inline void mix(struct hashes* hashes, uint64_t word, bool is_argument) {
    const bool may_be_pointer = word >> 32 != 0;
    hashes->position += 0x9E3779B97F4A7C15ULL;
    const uint64_t hash = hash_word(hashes->position, word);
    hashes->of_all += hash;
    if (may_be_pointer || !is_argument) hashes->of_pointers += hash;
}

static inline void mix_arguments(struct hashes* hashes, struct piece piece) {
    const char* bytes = piece.bytes;
    uint64_t word = 0;
    for (; piece.size >= sizeof word; piece.size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        mix(hashes, word, true);
    }
    for (size_t index = 0; index < piece.size; index++) mix(hashes, bytes[index] & 0xFF, true);
}

void plans_find_keys(struct plan_keys* keys, const struct call* call, const uint64_t* args,
                     const struct build* build, int32_t device) {
    *keys = (struct plan_keys){.epoch = epoch};
    uint64_t recipe = 0;
    struct piece values = {NULL, 0};
    if (has_role(call, ROLE_HANDLE) && !builds_peek(build, role_value(call, args, ROLE_HANDLE), &values)) {
        return;
    }
    struct hashes hashes = {0};
    mix(&hashes, (uint64_t)call->id << 32 | (uint32_t)device, false);
    mix(&hashes, recipe, false);
    mix_arguments(&hashes, values);

    struct event event;
    event_from_call(&event, call, args, TRUST_UNPROVEN);
    for (unsigned index = 0; index < event.field_count; index++) mix(&hashes, event.fields[index], false);
    for (unsigned index = 0; index < event.piece_count; index++) mix_arguments(&hashes, event.pieces[index]);
    event_discard(&event);
    keys->of[REUSE_SAME_POINTERS] = hashes.of_pointers;
    keys->of[REUSE_SAME_BYTES] = ~hashes.of_all;
}

bool plans_recall(const struct plan_keys* keys, struct plan* plan) {
    lock_state();
    const uint64_t* found = NULL;
    for (int reuse = REUSE_SAME_POINTERS; known.epoch == epoch && !found && reuse < REUSE_COUNT; reuse++) {
        found = map_find(&known.plans, keys->of[reuse]);
    }
    if (found) {
        plan->digest = found[DIGEST];
        plan->count = found[COUNT];
        for (size_t index = 0; index < plan->count; index++) {
            plan->extents[index] = known.all.extents[found[FIRST_EXTENT] + index];
        }
    }
    unlock_state();
    return found != NULL;
}

void plans_remember(const struct plan_keys* keys, const struct plan* plan) {
    if (plan->reuse >= REUSE_COUNT || plan->count > MAX_REMEMBERED_EXTENTS) return;
    lock_state();
    if (keys->epoch == epoch) {
        if (known.epoch != keys->epoch || known.plans.used >= MAX_PLANS || known.all.count >= MAX_EXTENTS) {
            // Clearing a large table for each plan would cost more than it saves.
            free(known.plans.entries);
            known.plans = (struct map){0};
            known.all.count = 0;
            known.epoch = keys->epoch;
        }
        const size_t first = known.all.count;
        size_t added = 0;
        while (added < plan->count && plans_add_extent(&known.all, plan->extents[added])) added++;
        uint64_t* entry = added == plan->count ? map_insert(&known.plans, keys->of[plan->reuse]) : NULL;
        if (entry) {
            entry[DIGEST] = plan->digest;
            entry[COUNT] = plan->count;
            entry[FIRST_EXTENT] = first;
        }
    }
    unlock_state();
}

bool plans_add_extent(struct plan* plan, struct extent extent) {
    // The room is the next power of two.
    if ((plan->count & (plan->count - 1)) == 0) {
        struct extent* larger = realloc(plan->extents, (plan->count ? 2 * plan->count : 1) * sizeof extent);
        if (!larger) return false;
        plan->extents = larger;
    }
    plan->extents[plan->count++] = extent;
    return true;
}
