// Gathers the calls that build an argument handle in the thread's own memory, with no lock, and journals
// them as one record when the handle is used. Their sequence, the recipe, is written only once.
#pragma once

#include "journal.h"

// One thread's. Null until its first handle.
struct build;

// These follow a successful call. False means that the call needs a record of its own.
bool builds_open(struct build* build, const struct call* call, const uint64_t* args);
bool builds_append(struct build* build, unsigned id, uint64_t handle, struct piece value, uint64_t param);
bool builds_add(struct build* build, const struct call* call, const uint64_t* args);

// The values in the handle. False unless it is the last that this thread has built, and nothing has changed
// it.
bool builds_peek(const struct build* build, uint64_t handle, struct piece* values);

// Follows a call that has changed a handle in a record of its own.
void builds_outdate(struct build* own, uint64_t handle);

// Precedes any other record that names the handle. Another thread may have built it.
void builds_journal(struct build* own, uint64_t handle);

// Needs the state lock.
void builds_forget(void);
