// What to copy for a launch. Python works that out for the first launch of each key and gives it as a rule,
// in which the pointers and sizes are variables. All of this needs the state lock.
#pragma once

#include "arguments.h"

enum { MAX_POINTERS = 256 };

// The variables of one launch, and the keys under which its rule is sought.
struct reading {
    // By `enum reuse`. All 0 if no rule can serve the launch.
    uint64_t keys[REUSE_COUNT];
    const struct size_record* size_record;
    size_t pointer_count;
    uint64_t pointers[MAX_POINTERS];
};

void rules_read(struct reading* reading, uint64_t function, const struct arguments* arguments,
                struct piece sizes);

struct term {
    // As Python gives it, an address. In a rule, its place among the launch's pointers.
    uint64_t pointer;
    uint64_t operand;
    enum source source;
    bool is_written;
};

struct terms {
    struct term* items;
    size_t count;
};

// It needs no lock. The caller frees the items.
bool rules_add_term(struct terms* terms, struct term term);

// The rule holds until Python changes `ring->rule_versions[version_place]`.
void rules_learn(const struct reading* reading, struct terms terms, enum reuse reuse, uint64_t version_place,
                 uint8_t version);

struct extents {
    // In rising order, and apart from each other. They last until the lock is given up.
    struct extent* items;
    size_t count;
};

// By the given terms or, if those are null, by a rule. An `output_at` only says whether the kernel may write.
bool rules_apply(const struct reading* reading, const struct terms* given, struct extents* extents);

// Function handles may come to stand for other kernels.
void rules_forget(void);
