// After an attach, asks the runtime about the functions and binaries that were loaded before it.
#pragma once

#include "recorder.h"

// Journals what the runtime can tell about the call's kernel, once per device.
void recovery_describe(const struct call* call, const uint64_t* args, int32_t device);

// The caller holds the state lock.
void recovery_forget(void);
