// Gathers the calls that build an argument handle in the thread's own memory, with no lock, and journals
// them as one record when the handle is used. Their sequence, the recipe, is written only once.
#pragma once

#include "recorder.h"

// Both follow a successful call. False means that the call needs a record of its own.
bool builds_open(const struct slot* slot, const uint64_t* args);
bool builds_add(const struct slot* slot, const uint64_t* args);

// Precedes any other record that names the handle. Another thread may have built it.
void builds_journal(uint64_t handle);

// Needs the state lock.
void builds_forget(void);
