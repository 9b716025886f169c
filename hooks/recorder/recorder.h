// What every part of the recorder shares.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "protocol.h"

#define EXPORT __attribute__((visibility("default")))

// Every hooked function takes at most MAX_PARAMS integers. Passing more than it takes is harmless on
// x86-64 and AArch64, so one shape of wrapper serves them all.
#define WORD_PARAMS                                                                                 \
    uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h, \
        uint64_t i, uint64_t j, uint64_t k, uint64_t l
typedef uint64_t (*Function)(WORD_PARAMS);

// The agent reads `wrapper` and writes `original`.
struct hook {
    Function wrapper;
    Function original;
    struct call call;
    bool plain;
    bool appends_value;
    uint8_t bytes_at;
};

static inline uint64_t call_original(const struct hook* hook, const uint64_t* args) {
    return hook->original(args[0], args[1], args[2], args[3], args[4], args[5], args[6], args[7], args[8],
                          args[9], args[10], args[11]);
}

// The upper half of a 32-bit parameter's register may be junk.
static inline uint64_t param_value(const struct call* call, const uint64_t* args, unsigned index) {
    if (index >= call->param_count) return 0;
    return call->kinds[index] == KIND_U32 ? (uint32_t)args[index] : args[index];
}

// Only after the call has succeeded, since it follows an out-pointer.
static inline uint64_t role_result(const struct call* call, const uint64_t* args, enum role role) {
    const unsigned index = call->roles[role];
    if (index < call->param_count && call->kinds[index] == KIND_OUT) return *(const uint64_t*)args[index];
    return param_value(call, args, index);
}

static inline uint64_t role_value(const struct call* call, const uint64_t* args, enum role role) {
    return param_value(call, args, call->roles[role]);
}

static inline bool has_role(const struct call* call, enum role role) {
    return call->roles[role] < call->param_count;
}

static inline uint64_t kernel_hash(struct kernel kernel) {
    return kernel.handle + kernel.key * 0x9E3779B97F4A7C15ULL;
}

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    const unsigned __int128 product =
        (unsigned __int128)(hash ^ word ^ 0xA0761D6478BD642FULL) * 0xE7037ED1A0B428DBULL;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_words(uint64_t hash, const uint64_t* words, size_t count) {
    for (size_t index = 0; index < count; index++) hash = hash_word(hash, words[index]);
    return hash;
}

// Names a task within its device. 0 stands for a task that is not known.
static inline uint64_t task_name(uint32_t stream_id, uint32_t task_id) {
    return ((uint64_t)stream_id + 1) << 32 | task_id;
}

static inline uint64_t round_to_word(uint64_t size) { return (size + 7) & ~(uint64_t)7; }

static inline uint64_t round_to_entry(uint64_t size) {
    return (size + ENTRY_ALIGNMENT - 1) & -(uint64_t)ENTRY_ALIGNMENT;
}

static inline uint64_t unix_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void sleep_a_millisecond(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }

extern struct settings settings;

// Set by failures.c.
extern _Atomic enum listening { NOT_TRIED_TO_LISTEN, LISTENS, CANNOT_LISTEN } listening;
extern atomic_uint failures_heard;

// After a failure, flight mode copies no more: later launches would only push out the evidence.
static inline bool window_is_closed(void) { return settings.flight_launches && failures_heard; }

// A stream that has failed may go on or may have stopped, so it gets only a short time to show progress.
static inline uint64_t shortened_by_failure(uint64_t patience_ms) {
    enum { AFTER_FAILURE_MS = 2000 };
    return failures_heard && patience_ms > AFTER_FAILURE_MS ? AFTER_FAILURE_MS : patience_ms;
}

// One lock guards the journal and the tables. It is never held across a runtime call or a wait for Python.
extern atomic_bool state_lock;

void wait_for_state(void);

static inline void lock_state(void) {
    while (atomic_exchange_explicit(&state_lock, true, memory_order_acquire)) wait_for_state();
}

static inline void unlock_state(void) { atomic_store_explicit(&state_lock, false, memory_order_release); }
