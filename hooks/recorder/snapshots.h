// Flight mode's copies, queued on a launch's stream. Nothing here waits for the device.
#pragma once

#include "plans.h"

struct snapshot {
    enum decision decision;
    // The slot's name, or with DECISION_COPY_FAILED the runtime's code.
    uint64_t detail;
    uint64_t stream;
    // Null if the launch got no slot.
    struct slot_header* header;
    // Where the stream writes: the slot itself, or its twin in the relay.
    struct slot_header* target;
    uint64_t mark_source;
    bool has_queued;
};

// Whether a launch must ask Python, whatever plans are remembered.
bool snapshots_must_wait(void);

// These three come before the launch call, after it, and once it is in the journal.
struct snapshot snapshots_begin(const struct plan* plan, uint64_t stream, int32_t device);
void snapshots_mark_end(const struct snapshot* snapshot, bool was_launched);
void snapshots_publish(const struct snapshot* snapshot);
