// Copies and fills: checked when they are asked for, carried out at once or by a stream.
#pragma once

#include <memory>

#include "runtime/core/runtime.h"

namespace sim {

// One side of a copy. Where it lies follows from its address alone.
struct Span {
    // Fails if it starts in device or pinned memory and does not fit into one allocation.
    Span(Runtime& runtime, const void* pointer, uint64_t size);

    bool is_pageable() const { return !on_device && !pinned && !is_registered; }

    void* start;
    uint64_t size;
    bool on_device;
    bool is_registered = false;
    std::shared_ptr<void> pinned;
};

// Both release the runtime's lock while they work.
void copy(Runtime& runtime, const Span& to, const Span& from);
void fill(Runtime& runtime, const Span& span, uint8_t value);

}  // namespace sim
