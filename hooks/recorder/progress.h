// Which executions of graphs have ended. A task of a graph has the same name in every execution, so only this
// can tell which one has failed. A one-word copy follows each execution on the program's stream.
#pragma once

#include "services.h"

// Comes before the call. Returns the execution's serial number, which is never 0.
uint64_t progress_begin(uint64_t stream);

// Follows the call, and all else that is queued for the execution. `entry` is its name in the ring, or 0.
void progress_queue_mark(uint64_t serial, uint64_t stream, uint64_t entry);

// For an execution that was refused, or that its call has waited for.
void progress_settle_one(uint64_t serial);

bool progress_has_unsettled(void);

// Follows a synchronise of the stream, or of the thread's context if that is 0. It vouches only for the
// executions that were queued before it `started`, by the ring's clock. `visit` gets each one's entry, unless
// it is null.
void progress_settle(uint64_t stream, uint64_t started, void (*visit)(uint64_t entry));

// Needs the state lock.
bool progress_is_running(uint64_t serial);

// Those that may have failed unreported, each as twice its serial number plus whether it has ended.
size_t progress_list(uint64_t unsettled[MAX_FOLLOWED_EXECUTIONS]);

// Around a call that may free pinned memory.
void progress_pause(void);
void progress_resume(bool runtime_lives);

// Needs the state lock.
void progress_forget_after_fork(void);
