// Virtual memory, registered host memory, and memory shared by key.
#include "runtime/acl/checks.h"

namespace {

// Pages and memory types make no difference here.
rtDrvMemProp_t rt_properties(const aclrtPhysicalMemProp& prop) {
    return {prop.location.type, prop.location.id, 0, 0, 0, prop.reserve};
}

}  // namespace

aclError aclrtReserveMemAddressImpl(void** devPtr, size_t size, size_t alignment, void* hint,
                                    uint64_t flags) {
    EXPECT(devPtr != nullptr);
    EXPECT(size > 0 && flags <= 1);
    return RELAY(rtReserveMemAddress(devPtr, size, alignment, hint, flags));
}

aclError aclrtReserveMemAddressNoUCMemoryImpl(void** devPtr, size_t size, size_t alignment, void* hint,
                                              uint64_t flags) {
    EXPECT(devPtr != nullptr);
    EXPECT(size > 0 && flags <= 1);
    constexpr uint64_t kNoUncachedMemory = 0x200;
    return RELAY(rtReserveMemAddress(devPtr, size, alignment, hint, flags | kNoUncachedMemory));
}

aclError aclrtReleaseMemAddressImpl(void* devPtr) {
    EXPECT(devPtr != nullptr);
    return RELAY(rtReleaseMemAddress(devPtr));
}

aclError aclrtMemGetAllocationGranularityImpl(aclrtPhysicalMemProp* prop, aclrtMemGranularityOptions option,
                                              size_t* granularity) {
    EXPECT(prop != nullptr && granularity != nullptr);
    rtDrvMemProp_t converted = rt_properties(*prop);
    return RELAY(rtMemGetAllocationGranularity(&converted, option, granularity));
}

aclError aclrtMallocPhysicalImpl(aclrtDrvMemHandle* handle, size_t size, const aclrtPhysicalMemProp* prop,
                                 uint64_t flags) {
    EXPECT(handle != nullptr && prop != nullptr);
    EXPECT(size > 0 && flags == 0);
    EXPECT(prop->handleType == ACL_MEM_HANDLE_TYPE_NONE);
    EXPECT(prop->allocationType == ACL_MEM_ALLOCATION_TYPE_PINNED);
    EXPECT(prop->location.type != ACL_MEM_LOCATION_TYPE_UNREGISTERED);
    EXPECT(prop->location.type != ACL_MEM_LOCATION_TYPE_MANAGED);
    rtDrvMemProp_t converted = rt_properties(*prop);
    return RELAY(rtMallocPhysical(handle, size, &converted, flags));
}

aclError aclrtFreePhysicalImpl(aclrtDrvMemHandle handle) {
    EXPECT(handle != nullptr);
    return RELAY(rtFreePhysical(handle));
}

aclError aclrtMapMemImpl(void* devPtr, size_t size, size_t offset, aclrtDrvMemHandle handle, uint64_t flags) {
    EXPECT(devPtr != nullptr && handle != nullptr);
    EXPECT(size > 0 && flags == 0);
    return RELAY(rtMapMem(devPtr, size, offset, handle, flags));
}

aclError aclrtMemMapNoAccessImpl(void* devPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                                 uint64_t flags) {
    EXPECT(devPtr != nullptr && handle != nullptr);
    EXPECT(size > 0 && flags == 0);
    return RELAY(rtMemMapNoAccess(devPtr, size, offset, handle, flags));
}

aclError aclrtMemSetAccessImpl(void* devPtr, size_t size, aclrtMemAccessDesc* desc, size_t count) {
    return RELAY(rtMemSetAccess(devPtr, size, desc, count));
}

aclError aclrtUnmapMemImpl(void* devPtr) {
    EXPECT(devPtr != nullptr);
    return RELAY(rtUnmapMem(devPtr));
}

aclError aclrtHostRegisterImpl(void* ptr, uint64_t size, aclrtHostRegisterType type, void** devPtr) {
    EXPECT(ptr != nullptr && devPtr != nullptr);
    EXPECT(size > 0);
    return RELAY(rtsHostRegister(ptr, size, type, devPtr));
}

aclError aclrtHostRegisterV2Impl(void* ptr, uint64_t size, uint32_t flag) {
    EXPECT(ptr != nullptr);
    EXPECT(size > 0);
    return RELAY(rtHostRegisterV2(ptr, size, flag));
}

aclError aclrtHostGetDevicePointerImpl(void* ptr, void** devPtr, uint32_t flag) {
    EXPECT(ptr != nullptr && devPtr != nullptr);
    EXPECT(flag == 0);
    return RELAY(rtHostGetDevicePointer(ptr, devPtr, flag));
}

aclError aclrtHostUnregisterImpl(void* ptr) {
    EXPECT(ptr != nullptr);
    return RELAY(rtsHostUnregister(ptr));
}

aclError aclrtIpcMemGetExportKeyImpl(void* devPtr, size_t size, char* key, size_t length, uint64_t flags) {
    EXPECT(devPtr != nullptr && key != nullptr);
    return RELAY(rtsIpcMemGetExportKey(devPtr, size, key, static_cast<uint32_t>(length), flags));
}

aclError aclrtIpcMemImportByKeyImpl(void** devPtr, const char* key, uint64_t flags) {
    EXPECT(devPtr != nullptr && key != nullptr);
    return RELAY(rtsIpcMemImportByKey(devPtr, key, flags));
}

aclError aclrtIpcMemCloseImpl(const char* key) {
    EXPECT(key != nullptr);
    return RELAY(rtsIpcMemClose(key));
}
