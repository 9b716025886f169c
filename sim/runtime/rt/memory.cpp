#include <unistd.h>

#include <cstdlib>

#include "runtime/core/chip.h"
#include "runtime/core/copy.h"
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

// All page policies and memory types come from the same pool here.
void allocate_device(Runtime& runtime, void** pointer, uint64_t size, const rtMallocConfig_t* config) {
    require_pointers(pointer);
    require(size != 0, "the size is 0");
    int32_t device = runtime.current_context().device;
    for (size_t index = 0; config != nullptr && index < config->numAttrs; ++index) {
        require_pointers(config->attrs);
        const aclrtMallocAttribute& attribute = config->attrs[index];
        require(static_cast<uint32_t>(attribute.attr) <= ACL_RT_MEM_ATTR_VA_FLAG,
                "an allocation attribute is unknown");
        if (attribute.attr == ACL_RT_MEM_ATTR_DEVICE_ID)
            device = static_cast<int32_t>(attribute.value.deviceId);
    }
    runtime.device(device);
    *pointer = pointer_to(runtime.memory().allocate(kProgramRegion, device, size));
}

void free_device(Runtime& runtime, void* pointer) {
    const Allocation* allocation = runtime.find_allocation(pointer);
    if (allocation == nullptr || allocation->base != address_of(pointer) ||
        allocation->region != kProgramRegion)
        fail(ACL_ERROR_RT_PARAM_INVALID, "%p is not the start of a live device allocation", pointer);
    require(allocation->origin == Origin::kMalloc || allocation->origin == Origin::kManaged,
            "mapped, pooled and registered memory is released by its own call");
    erase_where(runtime.ipc_exports, [&](const IpcExport& shared) {
        return shared.address - allocation->base < allocation->size;
    });
    runtime.memory().free(allocation->base);
}

void check_count(const Runtime& runtime, uint64_t count, uint64_t capacity) {
    if (count == 0 || count > capacity) {
        fail(ACL_ERROR_RT_PARAM_INVALID, "%lu bytes cannot go into a destination of %lu", count, capacity);
    }
    runtime.current_context();
}

std::pair<Span, Span> checked_copy(Runtime& runtime, void* to, uint64_t capacity, const void* from,
                                   uint64_t count, rtMemcpyKind_t kind) {
    require_pointers(to, from);
    require(static_cast<uint32_t>(kind) < RT_MEMCPY_RESERVED, "the copy kind is unknown");
    check_count(runtime, count, capacity);
    // The addresses decide the direction. But a device address from another process must not pass for host
    // memory.
    const bool names_device = kind != RT_MEMCPY_HOST_TO_HOST && kind != RT_MEMCPY_DEFAULT;
    require(!names_device || runtime.is_device_address(to) || runtime.is_device_address(from),
            "the copy kind names the device, but neither address is device memory");
    return {Span(runtime, to, count), Span(runtime, from, count)};
}

void require_reachable(const Runtime& runtime, const Span& span) {
    if (const HostRange* range = span.is_registered ? runtime.find_registered(span.start) : nullptr) {
        if (range->view == 0 && pinning() == "pretends")
            fail(ACL_ERROR_RT_TS_ERROR, "a queued copy found that %p is not pinned", span.start);
    }
    // A free waits for no stream.
    if (span.on_device && runtime.find_allocation(span.start) == nullptr)
        fail(ACL_ERROR_RT_TS_ERROR, "a queued copy found that %p had been freed", span.start);
}

Span checked_fill(Runtime& runtime, void* start, uint64_t capacity, uint64_t count) {
    require_pointers(start);
    check_count(runtime, count, capacity);
    Span span(runtime, start, count);
    require(!span.is_pageable(), "only device memory and pinned host memory can be filled");
    return span;
}

}  // namespace

rtError_t rtMalloc(void** devPtr, uint64_t size, rtMemType_t /*type*/, uint16_t /*moduleId*/) {
    return serve(__func__, [&](Runtime& runtime) { allocate_device(runtime, devPtr, size, nullptr); });
}

rtError_t rtMallocCached(void** devPtr, uint64_t size, rtMemType_t /*type*/, uint16_t /*moduleId*/) {
    return serve(__func__, [&](Runtime& runtime) { allocate_device(runtime, devPtr, size, nullptr); });
}

rtError_t rtMemAlloc(void** devPtr, uint64_t size, rtMallocPolicy /*policy*/, rtMallocAdvise /*advise*/,
                     rtMallocConfig_t* cfg) {
    return serve(__func__, [&](Runtime& runtime) { allocate_device(runtime, devPtr, size, cfg); });
}

rtError_t rtsMalloc(void** devPtr, uint64_t size, rtMallocPolicy policy, rtMallocAdvise advise,
                    rtMallocConfig_t* cfg) {
    return rtMemAlloc(devPtr, size, policy, advise, cfg);
}

rtError_t rtMemAllocManaged(void** ptr, uint64_t size, uint32_t /*flag*/, uint16_t /*moduleId*/) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(ptr);
        require(size != 0, "the size is 0");
        const int32_t device = runtime.current_context().device;
        *ptr = pointer_to(runtime.memory().allocate(kProgramRegion, device, size, Origin::kManaged));
    });
}

rtError_t rtFree(void* devPtr) {
    return serve(__func__, [&](Runtime& runtime) { free_device(runtime, devPtr); });
}

rtError_t rtsFree(void* devPtr) {
    return serve(__func__, [&](Runtime& runtime) { free_device(runtime, devPtr); });
}

rtError_t rtMemFreeManaged(void* ptr) {
    return serve(__func__, [&](Runtime& runtime) { free_device(runtime, ptr); });
}

rtError_t rtFreeWithDevSync(void* devPtr) {
    const rtError_t status = rtDeviceSynchronize();
    return status != RT_ERROR_NONE ? status : rtFree(devPtr);
}

rtError_t rtMallocHost(void** hostPtr, uint64_t size, uint16_t /*moduleId*/) {
    return serve(__func__, [&](Runtime& runtime) {
        constexpr uint64_t kAlignment = 64;
        constexpr uint64_t kSizeStep = 32;
        require_pointers(hostPtr);
        require(size != 0, "the size is 0");
        runtime.current_context();
        const uint64_t rounded = round_up(size, kSizeStep);
        void* memory = nullptr;
        if (rounded < size || posix_memalign(&memory, kAlignment, rounded) != 0) throw std::bad_alloc();
        runtime.pinned_blocks[address_of(memory)] = {std::shared_ptr<void>(memory, std::free), rounded};
        *hostPtr = memory;
    });
}

rtError_t rtFreeHost(void* hostPtr) {
    return serve(__func__, [&](Runtime& runtime) {
        // A kernel launch would read the freed memory of a range that is still registered.
        if (const PinnedBlock* block = runtime.find_pinned(hostPtr)) {
            const auto next = runtime.host_ranges.lower_bound(address_of(hostPtr));
            require(next == runtime.host_ranges.end() || next->first - address_of(hostPtr) >= block->size,
                    "the memory is still registered: call aclrtHostUnregister");
        }
        if (runtime.pinned_blocks.erase(address_of(hostPtr)) == 0) {
            fail(ACL_ERROR_RT_PARAM_INVALID, "%p is not the start of a live pinned allocation", hostPtr);
        }
    });
}

rtError_t rtMemGetInfoEx(rtMemInfoType_t type, size_t* freeSize, size_t* totalSize) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(freeSize, totalSize);
        require(static_cast<uint32_t>(type) <= ACL_MEM_P2P_HUGE1G, "the memory type is unknown");
        const int32_t device = runtime.current_context().device;
        *freeSize = kBytesPerDevice - runtime.memory().bytes_in_use(device);
        *totalSize = kBytesPerDevice;
    });
}

rtError_t rtsPointerGetAttributes(const void* ptr, rtPtrAttributes_t* attributes) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(ptr, attributes);
        if (const Allocation* allocation = runtime.find_allocation(ptr)) {
            const auto type = allocation->origin == Origin::kManaged ? ACL_MEM_LOCATION_TYPE_MANAGED
                                                                     : ACL_MEM_LOCATION_TYPE_DEVICE;
            *attributes = {{static_cast<uint32_t>(allocation->device), type}, kPageMultiple, {}};
        } else if (runtime.find_pinned(ptr) != nullptr || runtime.find_registered(ptr) != nullptr) {
            *attributes = {{0, ACL_MEM_LOCATION_TYPE_HOST}, static_cast<uint32_t>(getpagesize()), {}};
        } else {
            *attributes = {{0, ACL_MEM_LOCATION_TYPE_UNREGISTERED}, 0, {}};
        }
    });
}

rtError_t rtMemGetAddressRange(void* ptr, void** base, size_t* size) {
    return serve(__func__, [&](Runtime& runtime) {
        require(base != nullptr || size != nullptr, "both outputs are null");
        Extent extent;
        if (const Allocation* allocation = runtime.find_allocation(ptr)) {
            extent = {allocation->base, allocation->size};
        } else if (const PinnedBlock* block = runtime.find_pinned(ptr)) {
            extent = {address_of(block->memory.get()), block->size};
        } else if (const HostRange* range = runtime.find_registered(ptr)) {
            extent = {address_of(range->start), range->size};
        } else {
            fail(ACL_ERROR_RT_PARAM_INVALID, "%p is in no allocation", ptr);
        }
        if (base != nullptr) *base = pointer_to(extent.base);
        if (size != nullptr) *size = extent.size;
    });
}

rtError_t rtMemcpy(void* dst, uint64_t destMax, const void* src, uint64_t count, rtMemcpyKind_t kind) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto [to, from] = checked_copy(runtime, dst, destMax, src, count, kind);
        check_synchronous_access(runtime, ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT);
        copy(runtime, to, from);
    });
}

rtError_t rtMemcpyAsync(void* dst, uint64_t destMax, const void* src, uint64_t count, rtMemcpyKind_t kind,
                        rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto [to, from] = checked_copy(runtime, dst, destMax, src, count, kind);
        const std::shared_ptr<Stream> queue = runtime.stream_of_current_context(stream);
        const bool blocks = to.is_pageable() || from.is_pageable();
        if (blocks) {
            require(!queue->capture, "a copy with pageable host memory cannot be captured");
            check_synchronous_access(runtime, ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC);
        }
        const uint64_t ticket = queue->submit({[&runtime, to = to, from = from](Stream&) {
            require_reachable(runtime, to);
            require_reachable(runtime, from);
            copy(runtime, to, from);
        }});
        if (!blocks) return;
        ++runtime.synchronize_count;
        queue->wait_for(ticket, kNoDeadline);
    });
}

rtError_t rtMemset(void* ptr, uint64_t destMax, uint32_t value, uint64_t count) {
    return serve(__func__, [&](Runtime& runtime) {
        const Span span = checked_fill(runtime, ptr, destMax, count);
        check_synchronous_access(runtime, ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT);
        fill(runtime, span, static_cast<uint8_t>(value));
    });
}

rtError_t rtMemsetAsync(void* ptr, uint64_t destMax, uint32_t value, uint64_t count, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        const Span span = checked_fill(runtime, ptr, destMax, count);
        runtime.stream_of_current_context(stream)->submit(
            {[&runtime, span, value](Stream&) { fill(runtime, span, static_cast<uint8_t>(value)); }});
    });
}
