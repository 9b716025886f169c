// The runtime reports a failed kernel to one synchronise only. When that is ours, the error is kept here
// and returned from the program's next one.
#pragma once

#include "recorder.h"

void stream_errors_keep(uint64_t stream, int32_t status);

// Both return 0 if nothing is kept.
int32_t stream_errors_take(uint64_t stream);
int32_t stream_errors_take_for_device(void);

// Follows a call that has given up a context, a device or the runtime. Their errors end with them.
void stream_errors_tear_down(const struct call* call, const uint64_t* args);

void stream_errors_forget_after_fork(void);
