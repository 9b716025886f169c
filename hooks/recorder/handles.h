// For each argument handle, the host memory that the program can change with no call: its placeholder
// payloads, or its whole buffer if that is the program's own. A launch copies that span to the journal.
#pragma once

#include "recorder.h"

struct span {
    uint64_t address;
    uint64_t size;
    bool may_be_on_device;
};

// Both follow a successful call.
void handles_open(const struct call* call, const uint64_t* args);
void handles_grow(uint64_t handle, uint64_t payload, uint64_t size);

struct span handles_live_span(uint64_t handle);

// Needs the state lock.
void handles_forget(void);
