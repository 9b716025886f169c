#include "runtime/core/copy.h"

namespace sim {
namespace {

void check_fits(const void* start, uint64_t size, Extent allocation) {
    if (size <= allocation.base + allocation.size - address_of(start)) return;
    fail(ACL_ERROR_RT_PARAM_INVALID, "%lu bytes at %p run past the allocation of %lu bytes at %p", size,
         start, allocation.size, pointer_to(allocation.base));
}

void* reachable(const DeviceMemory& memory, const Span& span) {
    return span.on_device ? memory.window(address_of(span.start)) : span.start;
}

}  // namespace

Span::Span(Runtime& runtime, const void* pointer, uint64_t size)
    : start(const_cast<void*>(pointer)), size(size), on_device(runtime.is_device_address(pointer)) {
    if (on_device) {
        const Allocation* allocation = runtime.find_allocation(pointer);
        if (allocation == nullptr)
            fail(ACL_ERROR_RT_PARAM_INVALID, "device address %p is not allocated", pointer);
        if (!allocation->is_accessible)
            fail(ACL_ERROR_RT_PARAM_INVALID, "%p is mapped without access: call aclrtMemSetAccess", pointer);
        check_fits(pointer, size, runtime.memory().reach(*allocation));
        if (allocation->origin != Origin::kHostView) return;
        // Only kernels use the copy on the device.
        for (const auto& entry : runtime.host_ranges) {
            if (entry.second.view == allocation->base)
                start = entry.second.start + (address_of(pointer) - allocation->base);
        }
        on_device = false;
        is_registered = true;
    } else if (const PinnedBlock* block = runtime.find_pinned(pointer)) {
        check_fits(pointer, size, {address_of(block->memory.get()), block->size});
        pinned = block->memory;
    } else if (const HostRange* range = runtime.find_registered(pointer)) {
        is_registered = size <= address_of(range->start) + range->size - address_of(pointer);
    }
}

void copy(Runtime& runtime, const Span& to, const Span& from) {
    const DeviceMemory& memory = runtime.memory();
    const Runtime::Unlocked unlocked(runtime);
    if (to.on_device == from.on_device) {
        std::memmove(reachable(memory, to), reachable(memory, from), from.size);
    } else if (to.on_device) {
        memory.copy_from_host(address_of(to.start), from.start, from.size);
    } else if (!to.is_pageable() && from.size == sizeof(uint64_t) && address_of(to.start) % from.size == 0) {
        // Another thread may be watching the word, to learn that the stream has come this far.
        uint64_t word = 0;
        memory.copy_to_host(&word, address_of(from.start), sizeof word);
        __atomic_store_n(static_cast<uint64_t*>(to.start), word, __ATOMIC_RELEASE);
    } else {
        memory.copy_to_host(to.start, address_of(from.start), from.size);
    }
}

void fill(Runtime& runtime, const Span& span, uint8_t value) {
    void* bytes = reachable(runtime.memory(), span);
    const Runtime::Unlocked unlocked(runtime);
    std::memset(bytes, value, span.size);
}

}  // namespace sim
