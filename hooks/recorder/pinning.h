// A copy into memory that is not pinned would wait for the stream. This finds a way that works on the host.
#pragma once

#include "recorder.h"

// Precedes each plan, since resetting a device can unpin memory. Returns a runtime code or a refusal.
int32_t pinning_prepare(void);

bool pinning_needs_relay(void);

void pinning_forget_after_fork(void);
