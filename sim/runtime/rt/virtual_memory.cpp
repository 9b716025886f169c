#include "runtime/core/runtime.h"

using namespace sim;

namespace {

// The start of the reservation that holds the whole range.
uint64_t reservation_around(const Runtime& runtime, uint64_t base, uint64_t size) {
    const auto after = runtime.reservations.upper_bound(base);
    require(after != runtime.reservations.begin(), "the address is not reserved");
    const auto& [start, reservation] = *std::prev(after);
    require(base - start < reservation.size && size <= reservation.size - (base - start),
            "the range does not lie within one reservation");
    return start;
}

bool has_mapping_in(const Runtime& runtime, uint64_t base, uint64_t size) {
    const auto next = runtime.mappings.lower_bound(base);
    return runtime.find_allocation(pointer_to(base)) != nullptr ||
           (next != runtime.mappings.end() && next->first - base < size);
}

void map_physical(Runtime& runtime, void* address, uint64_t size, uint64_t offset, rtDrvMemHandle handle) {
    const std::shared_ptr<PhysicalMemory> physical = runtime.physical_handles.get(handle);
    const uint64_t base = address_of(address);
    require(offset == 0 && size == physical->size, "physical memory is mapped whole, from offset 0");
    require(base % kPageMultiple == 0, "a mapping must start at a multiple of 2 MiB");
    const uint64_t reservation = reservation_around(runtime, base, size);
    require(!has_mapping_in(runtime, base, size), "part of the range is already mapped");
    if (physical->mapped_at != 0)
        fail_aloud(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "the simulator allows only one mapping of physical memory at a time: unmap the other "
                   "mapping first");
    runtime.memory().map({base, size, reservation}, physical->device, physical->content);
    physical->content.clear();
    physical->mapped_at = base;
    runtime.mappings.emplace(base, physical);
}

// Physical memory lasts until it has neither a handle nor a mapping.
void refund_if_unused(Runtime& runtime, const PhysicalMemory& physical) {
    if (physical.mapped_at == 0 && !runtime.physical_handles.contains(&physical))
        runtime.memory().refund(physical.device, physical.size);
}

}  // namespace

rtError_t rtReserveMemAddress(void** devPtr, size_t size, size_t /*alignment*/, void* /*hint*/,
                              uint64_t /*flags*/) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(devPtr);
        require(size != 0, "the size is 0");
        const Extent held = runtime.memory().reserve(size);
        const uint64_t base = round_up(held.base, kPageMultiple);
        runtime.reservations.emplace(base, Reservation{round_up(size, kPageMultiple), held});
        *devPtr = pointer_to(base);
    });
}

rtError_t rtReleaseMemAddress(void* devPtr) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto found = runtime.reservations.find(address_of(devPtr));
        require(found != runtime.reservations.end(), "the address is not the start of a reservation");
        require(!has_mapping_in(runtime, found->first, found->second.size),
                "the reservation still has a mapping");
        runtime.memory().release(found->second.held);
        runtime.reservations.erase(found);
    });
}

rtError_t rtMemGetAllocationGranularity(rtDrvMemProp_t* prop, rtDrvMemGranularityOptions /*option*/,
                                        size_t* granularity) {
    return serve(__func__, [&](Runtime&) {
        require_pointers(prop, granularity);
        *granularity = kPageMultiple;
    });
}

rtError_t rtMallocPhysical(rtDrvMemHandle* handle, size_t size, rtDrvMemProp_t* prop, uint64_t /*flags*/) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(handle, prop);
        require(size != 0 && size <= SIZE_MAX - kPageMultiple, "the size is 0 or too large");
        if (prop->side != ACL_MEM_LOCATION_TYPE_DEVICE)
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "physical memory on the host is not simulated");
        const auto device = static_cast<int32_t>(prop->devid);
        runtime.device(device);
        const uint64_t rounded = round_up(size, kPageMultiple);
        runtime.memory().charge(device, rounded);
        *handle = runtime.physical_handles.add(std::make_shared<PhysicalMemory>(
            PhysicalMemory{device, rounded, 0, DeviceMemory::fresh_content(rounded)}));
    });
}

rtError_t rtFreePhysical(rtDrvMemHandle handle) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<PhysicalMemory> physical = runtime.physical_handles.get(handle);
        runtime.physical_handles.remove(handle);
        refund_if_unused(runtime, *physical);
    });
}

rtError_t rtMapMem(void* devPtr, size_t size, size_t offset, rtDrvMemHandle handle, uint64_t /*flags*/) {
    return serve(__func__, [&](Runtime& runtime) {
        map_physical(runtime, devPtr, size, offset, handle);
        runtime.memory().set_access(address_of(devPtr), true);
    });
}

rtError_t rtMemMapNoAccess(void* devPtr, size_t size, size_t offset, rtDrvMemHandle handle,
                           uint64_t /*flags*/) {
    return serve(__func__, [&](Runtime& runtime) { map_physical(runtime, devPtr, size, offset, handle); });
}

rtError_t rtMemSetAccess(void* devPtr, size_t size, rtMemAccessDesc* desc, size_t count) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(devPtr, desc);
        require(size != 0 && count != 0, "the size or the count is 0");
        std::vector<uint64_t> bases;
        for (uint64_t done = 0; done < size;) {
            const auto found = runtime.mappings.find(address_of(devPtr) + done);
            require(found != runtime.mappings.end() && found->second->size <= size - done,
                    "the range must consist of whole mappings");
            bases.push_back(found->first);
            done += found->second->size;
        }
        bool is_granted = false;
        for (size_t index = 0; index < count; ++index)
            is_granted |= desc[index].flags != ACL_RT_MEM_ACCESS_FLAGS_NONE;
        for (const uint64_t base : bases) runtime.memory().set_access(base, is_granted);
    });
}

rtError_t rtUnmapMem(void* devPtr) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto found = runtime.mappings.find(address_of(devPtr));
        require(found != runtime.mappings.end(), "the address is not the start of a mapping");
        PhysicalMemory& physical = *found->second;
        physical.content = runtime.memory().unmap(found->first);
        physical.mapped_at = 0;
        refund_if_unused(runtime, physical);
        runtime.mappings.erase(found);
    });
}
