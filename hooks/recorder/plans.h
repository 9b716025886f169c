// What flight mode copies for a launch. Python works that out; the recorder remembers the answer, so that
// a launch with the same pointers need not wait for it again.
#pragma once

#include "recorder.h"

enum { MAX_REMEMBERED_EXTENTS = 128 };

struct extent {
    uint64_t address;
    uint64_t size;
    // Where the allocation that holds it starts.
    uint64_t allocation;
};

struct plan {
    // Python's digest of the extents, by which it checks a slot. 0 if there is no plan.
    uint64_t digest;
    enum reuse reuse;
    size_t count;
    struct extent* extents;
};

// Hashes of a launch, by `enum reuse`. All 0 if its arguments are not at hand.
struct plan_keys {
    uint64_t of[REUSE_COUNT];
    uint64_t epoch;
};

struct build;

// Before the handle's build is journalled.
void plans_find_keys(struct plan_keys* keys, const struct call* call, const uint64_t* args,
                     const struct build* build, int32_t device);

// `plan->extents` must have room for MAX_REMEMBERED_EXTENTS.
bool plans_recall(const struct plan_keys* keys, struct plan* plan);
void plans_remember(const struct plan_keys* keys, const struct plan* plan);

// Grows `plan->extents`, which the caller frees.
bool plans_add_extent(struct plan* plan, struct extent extent);

// After any call that may change what a pointer means.
void plans_outdate(void);
