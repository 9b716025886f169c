#include "builds.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "plain_record.h"
#include "thread.h"

enum { MAX_STEP_WORDS = 1024, MAX_VALUE_BYTES = 8192, CACHE_LINE = 64 };

// Never freed: a thread that ends leaves its own to the next one.
struct build {
    _Alignas(CACHE_LINE) struct build* next;
    atomic_bool taken;
    // Of the calls that are not journalled yet, or 0.
    _Atomic uint64_t handle;
    // Of the calls that `steps` and `values` still stand for, or 0.
    _Atomic uint64_t whole_handle;
    uint64_t last_handle;
    // The hash of the first `hashed_words` steps, which the next build most often repeats.
    uint64_t recipe;
    unsigned hashed_words;
    unsigned step_words;
    unsigned value_bytes;
    // For each call, its id and its fields.
    uint64_t steps[MAX_STEP_WORDS];
    // Each value padded to a word, and a zero word for each placeholder, as in the argument block.
    char values[MAX_VALUE_BYTES];
};

static struct build* _Atomic builds;
static uint64_t journalled_recipes[REMEMBERED_RECIPES];
static pthread_key_t thread_end;

static void release(void* build) {
    this_thread.build = NULL;
    ((struct build*)build)->taken = false;
}

static void watch_thread_ends(void) { pthread_key_create(&thread_end, release); }

__attribute__((cold)) static struct build* take_build(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_thread_ends);
    struct build* build = builds;
    while (build && atomic_exchange(&build->taken, true)) build = build->next;
    if (!build) {
        build = aligned_alloc(CACHE_LINE, sizeof *build);
        if (!build) return NULL;
        memset(build, 0, sizeof *build);
        build->taken = true;
        build->next = builds;
        while (!atomic_compare_exchange_weak(&builds, &build->next, build)) {
        }
    }
    pthread_setspecific(thread_end, build);
    return this_thread.build = build;
}

static uint64_t pending_handle(const struct build* build) {
    return atomic_load_explicit(&build->handle, memory_order_acquire);
}

static void journal_build(struct build* build, uint64_t handle) {
    lock_state();
    if (pending_handle(build) == handle) {
        const unsigned words = build->step_words;
        if (build->hashed_words != words) build->recipe = hash_words(0, build->steps, words);
        build->hashed_words = words;
        uint64_t* known = &journalled_recipes[build->recipe % REMEMBERED_RECIPES];
        const struct built_notice notice = {
            .handle = handle,
            .recipe = build->recipe,
            .steps = {build->steps, *known == build->recipe ? 0 : words * sizeof(uint64_t)},
            .values = {build->values, build->value_bytes}};
        if (journal_append_locked(BUILT_RECORD(notice))) *known = build->recipe;
        atomic_store_explicit(&build->handle, 0, memory_order_release);
    }
    unlock_state();
}

static void journal_builds_of(uint64_t handle) {
    for (struct build* build = builds; build; build = build->next) {
        if (pending_handle(build) == handle) journal_build(build, handle);
    }
}

static inline bool add_step(struct build* build, const uint64_t* step, unsigned words, struct piece value) {
    const unsigned first_word = build->step_words;
    const unsigned first_byte = build->value_bytes;
    const size_t room = round_to_word(value.size);
    if (first_word + words > MAX_STEP_WORDS || value.size > MAX_VALUE_BYTES ||
        first_byte + room > MAX_VALUE_BYTES) {
        return false;
    }
#pragma GCC unroll 5
    for (unsigned index = 0; index < words; index++) {
        if (build->steps[first_word + index] == step[index]) continue;
        build->steps[first_word + index] = step[index];
        build->hashed_words = 0;
    }
    char* place = build->values + first_byte;
    if (value.size == sizeof(uint64_t)) {
        memcpy(place, value.bytes, sizeof(uint64_t));
    } else if (room) {
        memset(place + room - sizeof(uint64_t), 0, sizeof(uint64_t));
        memcpy(place, value.bytes, value.size);
    }
    build->step_words = first_word + words;
    build->value_bytes = first_byte + room;
    return true;
}

static inline bool add_call(struct build* build, const struct call* call, const uint64_t* args) {
    static const uint64_t empty_slot;
    uint64_t step[1 + MAX_PARAMS];
    step[0] = call->id;
    plain_fields(call, MAX_PARAMS, args, step + 1);
    const bool is_placeholder = call->action == ACTION_GROW_HANDLE && !has_role(call, ROLE_SIZE);
    const struct piece value = {&empty_slot, is_placeholder ? sizeof empty_slot : 0};
    return add_step(build, step, 1 + call->param_count, value);
}

static bool is_building(const struct build* build, uint64_t handle) {
    return build && handle && pending_handle(build) == handle;
}

bool builds_open(struct build* build, const struct call* call, const uint64_t* args) {
    if (!build) build = take_build();
    const uint64_t handle = role_result(call, args, ROLE_HANDLE);
    if (!build || !handle) return false;
    const uint64_t unused = pending_handle(build);
    if (unused) journal_build(build, unused);
    // The runtime's own handle stays with one thread. Any other may have been left half built elsewhere.
    if (handle != build->last_handle || has_role(call, ROLE_BUFFER)) {
        journal_builds_of(handle);
        builds_outdate(build, handle);
    }
    atomic_store_explicit(&build->whole_handle, handle, memory_order_relaxed);
    build->last_handle = handle;
    build->step_words = build->value_bytes = 0;
    add_call(build, call, args);
    atomic_store_explicit(&build->handle, handle, memory_order_release);
    return true;
}

bool builds_add(struct build* build, const struct call* call, const uint64_t* args) {
    return is_building(build, role_value(call, args, ROLE_HANDLE)) && add_call(build, call, args);
}

bool builds_append(struct build* build, unsigned id, uint64_t handle, struct piece value, uint64_t param) {
    const uint64_t step[] = {id, handle, value.size, value.size, param};
    return is_building(build, handle) && add_step(build, step, sizeof step / sizeof *step, value);
}

bool builds_peek(const struct build* build, uint64_t handle, struct piece* values) {
    if (!build || !handle || build->whole_handle != handle) return false;
    *values = (struct piece){build->values, build->value_bytes};
    return true;
}

void builds_outdate(struct build* own, uint64_t handle) {
    for (struct build* build = builds; build; build = build->next) {
        if (build == own || build->whole_handle == handle) build->whole_handle = 0;
    }
}

void builds_journal(struct build* own, uint64_t handle) {
    // This thread's goes first in any case, since a call may name one of its parameters.
    const uint64_t pending = own ? pending_handle(own) : 0;
    if (pending) journal_build(own, pending);
    if (handle && handle != pending) journal_builds_of(handle);
}

void builds_forget(void) {
    for (struct build* build = builds; build; build = build->next) build->handle = build->whole_handle = 0;
    memset(journalled_recipes, 0, sizeof journalled_recipes);
}
