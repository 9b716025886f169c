// The rt calls for memory.
#pragma once

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RT_MEMORY_ATTACH_GLOBAL 1U

typedef void* rtDrvMemHandle;
typedef void* rtMemPool_t;
typedef aclrtHostRegisterType rtHostRegisterType;
typedef aclrtMemAccessDesc rtMemAccessDesc;
typedef aclrtMemGranularityOptions rtDrvMemGranularityOptions;
typedef aclrtMemHandleType rtDrvMemHandleType;

// In these two, `side` is an aclrtMemLocationType.
typedef struct rtDrvMemProp_t {
    uint32_t side;
    uint32_t devid;
    uint32_t module_id;
    uint32_t pg_type;
    uint32_t mem_type;
    uint64_t reserve;
} rtDrvMemProp_t;

typedef struct rtMemPoolProps {
    uint32_t side;
    uint32_t devId;
    rtDrvMemHandleType handleType;
    size_t maxSize;
    uint64_t reserve;
} rtMemPoolProps;

rtError_t rtMalloc(void** devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
rtError_t rtMallocCached(void** devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
rtError_t rtsMalloc(void** devPtr, uint64_t size, rtMallocPolicy policy, rtMallocAdvise advise,
                    rtMallocConfig_t* cfg);
rtError_t rtMemAlloc(void** devPtr, uint64_t size, rtMallocPolicy policy, rtMallocAdvise advise,
                     rtMallocConfig_t* cfg);
rtError_t rtMemAllocManaged(void** ptr, uint64_t size, uint32_t flag, uint16_t moduleId);
rtError_t rtFree(void* devPtr);
rtError_t rtsFree(void* devPtr);
rtError_t rtMemFreeManaged(void* ptr);
rtError_t rtFreeWithDevSync(void* devPtr);
rtError_t rtMallocHost(void** hostPtr, uint64_t size, uint16_t moduleId);
rtError_t rtFreeHost(void* hostPtr);
rtError_t rtMemGetInfoEx(rtMemInfoType_t type, size_t* freeSize, size_t* totalSize);
rtError_t rtsPointerGetAttributes(const void* ptr, rtPtrAttributes_t* attributes);
rtError_t rtMemGetAddressRange(void* ptr, void** base, size_t* size);
rtError_t rtMemcpy(void* dst, uint64_t destMax, const void* src, uint64_t count, rtMemcpyKind_t kind);
rtError_t rtMemcpyAsync(void* dst, uint64_t destMax, const void* src, uint64_t count, rtMemcpyKind_t kind,
                        rtStream_t stream);
rtError_t rtMemset(void* ptr, uint64_t destMax, uint32_t value, uint64_t count);
rtError_t rtMemsetAsync(void* ptr, uint64_t destMax, uint32_t value, uint64_t count, rtStream_t stream);

// Virtual memory
rtError_t rtReserveMemAddress(void** devPtr, size_t size, size_t alignment, void* hint, uint64_t flags);
rtError_t rtReleaseMemAddress(void* devPtr);
rtError_t rtMemGetAllocationGranularity(rtDrvMemProp_t* prop, rtDrvMemGranularityOptions option,
                                        size_t* granularity);
rtError_t rtMallocPhysical(rtDrvMemHandle* handle, size_t size, rtDrvMemProp_t* prop, uint64_t flags);
rtError_t rtFreePhysical(rtDrvMemHandle handle);
rtError_t rtMapMem(void* devPtr, size_t size, size_t offset, rtDrvMemHandle handle, uint64_t flags);
rtError_t rtMemMapNoAccess(void* devPtr, size_t size, size_t offset, rtDrvMemHandle handle, uint64_t flags);
rtError_t rtMemSetAccess(void* devPtr, size_t size, rtMemAccessDesc* desc, size_t count);
rtError_t rtUnmapMem(void* devPtr);

// Memory pools
rtError_t rtMemPoolCreate(rtMemPool_t* pool, const rtMemPoolProps* props);
rtError_t rtMemPoolDestroy(rtMemPool_t pool);
rtError_t rtMemPoolMallocAsync(void** ptr, uint64_t size, rtMemPool_t pool, rtStream_t stream);
rtError_t rtMemPoolFreeAsync(void* ptr, rtStream_t stream);

// Registered host memory, and memory shared by key
rtError_t rtsHostRegister(void* ptr, uint64_t size, rtHostRegisterType type, void** devPtr);
rtError_t rtHostRegisterV2(void* ptr, uint64_t size, uint32_t flag);
rtError_t rtHostGetDevicePointer(void* ptr, void** devPtr, uint32_t flag);
rtError_t rtsHostUnregister(void* ptr);
rtError_t rtsIpcMemGetExportKey(const void* devPtr, size_t size, char* key, uint32_t length, uint64_t flags);
rtError_t rtsIpcMemImportByKey(void** devPtr, const char* key, uint64_t flags);
rtError_t rtsIpcMemClose(const char* key);

#ifdef __cplusplus
}
#endif
