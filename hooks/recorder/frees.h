// A free waits for no stream, so it could take memory from under a copy that is queued. Waiting
// for that copy could last for ever. The free is therefore held back, and made once the copy has run.
#pragma once

#include "services.h"

// In place of a call of ACTION_FREE or ACTION_UNMAP. `is_known` says that an allocation starts at the
// address.
uint64_t frees_pass_on(const struct hook* hook, const uint64_t* args, bool is_known);

// Takes note of the copies that have run, and makes the held frees that none needs any more. It never waits.
void frees_catch_up(void);

// After an allocation has failed. True if memory has been given back, so that it is worth another try.
bool frees_make_room(void);

// Whether none is held.
bool frees_are_made(void);

// Follows a call that has given up a context, a device or the runtime.
void frees_tear_down(struct ending ending);

// Needs the state lock.
void frees_forget_after_fork(void);
