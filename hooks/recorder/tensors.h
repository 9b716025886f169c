// The aclTensors that are alive. An operator makes and destroys several, so they get no journal records: a
// launch carries the views at the addresses that it is given.
#pragma once

#include "arguments.h"

// These follow a successful call. `description` points to aclCreateTensor's parameters.
void tensors_describe(uint64_t tensor, const uint64_t* description);
void tensors_move(uint64_t tensor, uint64_t data);

void tensors_destroy(uint64_t tensor);

// Those in freed memory can still be given another address.
void tensors_forget_within(uint64_t start, uint64_t end);

struct views {
    // Its bytes last as long as the event.
    struct piece piece;
    // A hash of the views that are not contiguous, or 0.
    uint64_t strided;
};

// With `wants_all`, views at other addresses come too if there are few.
struct views tensors_views(struct event* event, const struct arguments* arguments, bool wants_all);

struct views_at {
    uint64_t longest_extent;
    bool has_any;
    bool has_own;
    bool has_strided;
};

// The rest need the state lock.
struct views_at tensors_at(uint64_t address);
void tensors_forget(void);
