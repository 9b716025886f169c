// The runtime reports a failed kernel to one synchronise only. When that is ours, the error is kept here
// and returned from the program's next one.
#pragma once

#include "recorder.h"

void stream_errors_keep(uint64_t stream, int32_t status);

// Both return 0 if nothing is kept.
int32_t stream_errors_take(uint64_t stream);
int32_t stream_errors_take_for_device(void);

void stream_errors_forget_after_fork(void);
