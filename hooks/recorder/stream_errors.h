// The runtime reports a failed kernel or an overflow to one synchronise only. When that is ours, the status
// and its message are kept here for the program's next one, on whichever thread.
#pragma once

#include "services.h"

// Synchronises the stream, and leaves no trace on this thread. Returns a runtime code or a refusal. After an
// overflow it returns 0, since the work has been done.
int32_t stream_errors_drain(uint64_t stream, int32_t timeout_ms);

// Follows any other call of ours on the stream, and returns its status. A stream that has stopped refuses the
// call, and may hand over the fault's message. `earlier` is the thread's last error from before the call.
int32_t stream_errors_tidy(uint64_t stream, int32_t earlier, int32_t status);

// These follow the program's own synchronise, and return what it is to return.
int32_t stream_errors_settle(uint64_t stream, int32_t status);
int32_t stream_errors_settle_context(int32_t status);

// Precedes a question about this thread's errors. A stream that stops on failure makes other calls fail too,
// and the first thread that asks why needs the fault's message.
void stream_errors_explain_last_error(void);

void stream_errors_forget(uint64_t stream);

// Follows a call that has given up a context, a device or the runtime. Their errors end with them.
void stream_errors_tear_down(struct ending ending);

void stream_errors_forget_after_fork(void);
