// Times launches with a pair of events each, and journals a time once the stream has passed both.
// Nothing here waits for the device.
#pragma once

#include "recorder.h"

// The timers of one stream.
struct timeline;

// Null if this launch cannot be timed. Otherwise the stream is this thread's until timers_release, so that
// no other thread's launch gets between the events.
struct timeline* timers_start(uint64_t stream, int32_t device);

// Follows a launch that the runtime has accepted. Returns the ticket that its time will bear, or 0.
uint64_t timers_stop(struct timeline* timeline);

// Follows the launch's record, so that its time comes later in the journal.
void timers_release(struct timeline* timeline);

void timers_collect(void);

// Follows a stream's destruction, which waits for its work.
void timers_close_stream(uint64_t stream);

// Precedes a call that destroys events: those of the device or context that it names, or else all.
void timers_tear_down(const struct call* call, const uint64_t* args);

// Needs the state lock. The events are left alone, since they may be gone.
void timers_forget(void);
