// A free waits for no stream, so it could take memory from under a copy that flight mode has queued. Waiting
// for that copy could last for ever. The free is therefore held back, and made once the copy has run.
#pragma once

#include "recorder.h"

// In place of a call of ACTION_FREE or ACTION_UNMAP.
uint64_t frees_pass_on(const struct slot* slot, const uint64_t* args);

// Takes note of the copies that have run, and makes the held frees that none needs any more. It never waits.
void frees_catch_up(void);

// After an allocation has failed. True if memory has been given back, so that it is worth another try.
bool frees_make_room(void);

// Follows the end of a stream, or a synchronise of it that has reported a fault. It may have dropped its
// copies.
void frees_give_up_stream(uint64_t stream);

// Follows a call that has given up a context, a device or the runtime.
void frees_tear_down(const struct call* call, const uint64_t* args);

// Needs the state lock.
void frees_forget_after_fork(void);
