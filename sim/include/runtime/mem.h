// The rt calls for memory.
#pragma once

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

rtError_t rtMalloc(void** devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
rtError_t rtMallocCached(void** devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
rtError_t rtsMalloc(void** devPtr, uint64_t size, rtMallocPolicy policy, rtMallocAdvise advise,
                    rtMallocConfig_t* cfg);
rtError_t rtFree(void* devPtr);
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

#ifdef __cplusplus
}
#endif
