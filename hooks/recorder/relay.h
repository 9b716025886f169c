// For hosts where msdump's own memory cannot be pinned. The copies and marks of an entry then land in a twin
// of that memory, which comes from aclrtMallocHost and dies with the process. The relay moves them over.
#pragma once

#include "recorder.h"

// Gets the twin if there is none. Returns a runtime code or a refusal.
int32_t relay_open(void);

// Where the stream is to write in place of this entry. Null if there is no twin at the moment.
struct ring_entry* relay_admit(uint64_t name);

// Moves what has landed. A thread does so every millisecond, and others call it to be sure. It calls nothing
// of the runtime's.
void relay_catch_up(void);

// Around a call that may free the twin.
void relay_pause(void);
void relay_resume(bool runtime_lives);

// Gives the twin back. No entry may be awaited.
void relay_close(void);

void relay_forget_after_fork(void);
