// The hook on every launch call.
#pragma once

#include "thread.h"

uint64_t launch_intercept(struct thread_state* thread, const struct slot* slot, const uint64_t* args);

// rtLaunch takes its stream from the thread's last rtConfigureCall.
void launch_stage(uint64_t stream);
