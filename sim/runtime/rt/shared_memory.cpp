// Memory that has two ways to it: registered host memory, and exports by key.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/core/chip.h"
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

constexpr uint32_t kHostAccessFlags = ACL_HOST_REG_IOMEMORY | ACL_HOST_REG_READONLY;

// A driver cannot pin what the process itself may not touch.
bool is_readable(const void* start) {
    int ends[2] = {-1, -1};
    const bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
    const Descriptor reading(has_pipe ? ends[0] : -1, "check host memory");
    const Descriptor writing(ends[1], "check host memory");
    return write(writing.number(), start, 1) == 1;
}

const HostRange& register_host(Runtime& runtime, void* start, uint64_t size, bool is_mapped) {
    require_pointers(start);
    const uint64_t base = address_of(start);
    const uint64_t skipped = base % static_cast<uint64_t>(getpagesize());
    require(size != 0 && size <= UINT64_MAX - base, "the size is 0 or too large");
    require(
        !runtime.is_device_address(start) && msync(pointer_to(base - skipped), size + skipped, MS_ASYNC) == 0,
        "the range is not host memory");
    const bool is_only_noted = !is_mapped && pinning() == "pretends";
    require(is_only_noted || is_readable(start), "the range cannot be read");
    const auto next = runtime.host_ranges.lower_bound(base);
    if (runtime.find_registered(start) != nullptr ||
        (next != runtime.host_ranges.end() && next->first - base < size))
        fail(ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "part of the range is already registered");
    HostRange range{static_cast<uint8_t*>(start), size, runtime.current_context().device};
    if (is_mapped) {
        range.last_agreed.assign(range.start, range.start + size);
        range.view = runtime.memory().allocate(kProgramRegion, range.device, size, Origin::kHostView);
        runtime.memory().copy_from_host(range.view, range.last_agreed.data(), size);
    }
    return runtime.host_ranges.emplace(base, std::move(range)).first->second;
}

IpcExport& export_with_key(Runtime& runtime, const char* key) {
    require_pointers(key);
    const auto found = runtime.ipc_exports.find(key);
    require(found != runtime.ipc_exports.end(),
            "this process has no export with that key, and other processes' are not simulated");
    return found->second;
}

}  // namespace

rtError_t rtsHostRegister(void* ptr, uint64_t size, rtHostRegisterType type, void** devPtr) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(devPtr);
        if ((type & ~kHostAccessFlags) != 0)
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the registration type is unknown");
        *devPtr = pointer_to(register_host(runtime, ptr, size, true).view);
    });
}

rtError_t rtHostRegisterV2(void* ptr, uint64_t size, uint32_t flag) {
    return serve(__func__, [&](Runtime& runtime) {
        if (pinning() == "absent") fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "this chip cannot register memory");
        require(flag != 0 && (flag & ~(kHostAccessFlags | ACL_HOST_REG_MAPPED | ACL_HOST_REG_PINNED)) == 0,
                "the registration flags are not valid");
        register_host(runtime, ptr, size, flag != ACL_HOST_REG_PINNED);
    });
}

rtError_t rtHostGetDevicePointer(void* ptr, void** devPtr, uint32_t flag) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(ptr, devPtr);
        const HostRange* range = runtime.find_registered(ptr);
        require(flag == 0, "the flag must be 0");
        if (range == nullptr || range->view == 0)
            fail(ACL_ERROR_RT_PARAM_INVALID, "%p is not registered as mapped", ptr);
        *devPtr = pointer_to(range->view + (address_of(ptr) - address_of(range->start)));
    });
}

rtError_t rtsHostUnregister(void* ptr) {
    return serve(__func__, [&](Runtime& runtime) {
        const auto found = runtime.host_ranges.find(address_of(ptr));
        if (found == runtime.host_ranges.end())
            fail(ACL_ERROR_HOST_MEMORY_NOT_REGISTERED, "%p is not the start of a registered range", ptr);
        if (found->second.view != 0) runtime.memory().free(found->second.view);
        runtime.host_ranges.erase(found);
    });
}

rtError_t rtsIpcMemGetExportKey(const void* devPtr, size_t size, char* key, uint32_t length, uint64_t flags) {
    return serve(__func__, [&](Runtime& runtime) {
        static uint64_t keys_made = 0;
        require_pointers(devPtr, key);
        require(flags <= 1, "the export flags must be 0 or 1");
        const Allocation* allocation = runtime.find_allocation(devPtr);
        if (allocation == nullptr || allocation->origin != Origin::kMalloc || size == 0 ||
            size > allocation->base + allocation->size - address_of(devPtr))
            fail(ACL_ERROR_RT_PARAM_INVALID, "%zu bytes at %p do not lie within memory from aclrtMalloc",
                 size, devPtr);
        const std::string name = "sim-" + std::to_string(getpid()) + "-" + std::to_string(++keys_made);
        require(name.size() < length, "the buffer is too small for the key");
        runtime.ipc_exports.emplace(name, IpcExport{address_of(devPtr), allocation->device, 1});
        std::memcpy(key, name.c_str(), name.size() + 1);
    });
}

rtError_t rtsIpcMemImportByKey(void** devPtr, const char* key, uint64_t flags) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(devPtr);
        require(flags <= 1, "the import flags must be 0 or 1");
        IpcExport& shared = export_with_key(runtime, key);
        ++shared.open_count;
        *devPtr = pointer_to(shared.address);
    });
}

rtError_t rtsIpcMemClose(const char* key) {
    return serve(__func__, [&](Runtime& runtime) {
        if (--export_with_key(runtime, key).open_count == 0) runtime.ipc_exports.erase(key);
    });
}
