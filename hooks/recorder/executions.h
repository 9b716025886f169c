// What happens around a call that runs a graph. Nothing here waits for the graph, which may itself be waiting
// for an update that the program makes next.
#pragma once

#include "recorder.h"

// Without `is_recorded`, it only keeps the shadows from being freed too early.
uint64_t executions_intercept(const struct hook* hook, const uint64_t* args, bool is_recorded);

// Follows a synchronise of the stream, or of the context if that is 0. A stream that has stopped on a failure
// makes no more copies, so the shadows are then fetched directly.
void executions_settle(uint64_t stream, uint64_t started, int32_t status);
