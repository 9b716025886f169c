// The copies that are queued around a launch, on its own stream. Nothing here waits for the device.
#pragma once

#include "rules.h"

struct snapshot {
    uint64_t stream;
    // DECISION_SELECTED until copies have been tried.
    enum decision decision;
    // The entry's name, or with DECISION_COPY_FAILED the runtime's code.
    uint64_t detail;
    // Null if the launch got none.
    struct ring_entry* entry;
    // Where the stream writes: the entry itself, or its twin in the relay.
    struct ring_entry* target;
    uint64_t mark_source;
    bool has_queued;
    // For an execution of a graph, which has only outputs: the device word that gets the entry's sealed name.
    uint64_t execution_word;
    // There is no stream, so each copy is made at once.
    bool is_immediate;
    // For a launch that is recorded into a graph. `detail` is then its shadow.
    uint64_t graph;
    struct terms terms;
};

// Comes before the launch call. With no terms, it tries a rule, and leaves the snapshot alone if there is
// none.
void snapshots_begin(struct snapshot* snapshot, const struct reading* reading, const struct terms* terms);

// These two come after the launch call, and once it is in the journal.
void snapshots_end(struct snapshot* snapshot, bool was_launched);
void snapshots_publish(const struct snapshot* snapshot);

// Copies the outputs of an entry at once, if its stream has not.
void snapshots_fetch_outputs(uint64_t name);
