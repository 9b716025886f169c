// A copy into memory that is not pinned would wait for the stream. This pins the ring in a way that works on
// the host, and gives it up again.
#pragma once

#include "recorder.h"

// Precedes each rule, since resetting a device can unpin memory. It takes over the ring's file, if one is
// given. Returns a runtime code or a refusal.
int32_t pinning_prepare(int file, uint64_t size);

bool pinning_needs_relay(void);

// Lets the streams deliver a dump's last copies, for as long as they make progress.
void pinning_await_copies(void);

// For a ring whose recording has ended. It stays for as long as a stream may write to it.
void pinning_release(void);

void pinning_forget_after_fork(void);
