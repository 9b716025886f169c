// Which code of the program a launch is made for: its call stack, and whether it lies in a selected scope.
// A task that passes through torch_npu's queue takes both from the thread that queued it.
#pragma once

#include "recorder.h"

// Whether --scope selects what the calling thread does now. It is true if no scope was asked for.
bool scopes_admit(void);

// With --stacks, this precedes a launch's record. Native frames cost more, so they can be left out.
void origins_journal(bool wants_native_frames);

// Takes the address of a task that the program is about to queue.
void origins_follow(uint64_t task);
