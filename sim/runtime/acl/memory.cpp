#include "runtime/acl/checks.h"
#include "runtime/core/chip.h"

namespace {

// Vector instructions move whole 32-byte blocks, so CANN leaves room for one more after each buffer.
constexpr size_t kBlockSize = 32;
constexpr size_t kLargestSize = SIZE_MAX - 2 * kBlockSize;
constexpr uint16_t kApplicationModule = 33;

size_t whole_blocks(size_t size) { return (size + kBlockSize - 1) / kBlockSize * kBlockSize; }

size_t padded(size_t size, aclrtMemMallocPolicy policy) {
    const bool gib_pages = policy == ACL_MEM_MALLOC_HUGE1G_ONLY || policy == ACL_MEM_MALLOC_HUGE1G_ONLY_P2P;
    return whole_blocks(size) + (gib_pages || sim::is_950() ? 0 : kBlockSize);
}

rtMemType_t memory_type(aclrtMemMallocPolicy policy) {
    const auto index = static_cast<uint32_t>(policy);
    return index <= ACL_MEM_MALLOC_HUGE1G_ONLY_P2P ? RT_MEMORY_POLICY_HUGE_PAGE_FIRST << index
                                                   : RT_MEMORY_DEFAULT;
}

bool is_accepted(aclrtMemcpyKind kind) {
    return static_cast<uint32_t>(kind) <= ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE;
}

rtMemcpyKind_t rt_kind(aclrtMemcpyKind kind) {
    if (kind == ACL_MEMCPY_DEFAULT) return RT_MEMCPY_DEFAULT;
    if (kind == ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE) return RT_MEMCPY_HOST_TO_DEVICE_EX;
    return static_cast<rtMemcpyKind_t>(kind);
}

}  // namespace

aclError aclrtMallocImpl(void** devPtr, size_t size, aclrtMemMallocPolicy policy) {
    EXPECT(devPtr != nullptr);
    EXPECT(size > 0 && size <= kLargestSize);
    return RELAY(rtMalloc(devPtr, padded(size, policy), memory_type(policy), kApplicationModule));
}

aclError aclrtMallocAlign32Impl(void** devPtr, size_t size, aclrtMemMallocPolicy policy) {
    EXPECT(devPtr != nullptr);
    EXPECT(size > 0 && size <= kLargestSize);
    return RELAY(rtMalloc(devPtr, whole_blocks(size), memory_type(policy), kApplicationModule));
}

aclError aclrtMallocCachedImpl(void** devPtr, size_t size, aclrtMemMallocPolicy policy) {
    EXPECT(devPtr != nullptr);
    EXPECT(size > 0 && size <= kLargestSize);
    return RELAY(rtMallocCached(devPtr, padded(size, policy), memory_type(policy), kApplicationModule));
}

aclError aclrtMallocWithCfgImpl(void** devPtr, size_t size, aclrtMemMallocPolicy policy,
                                aclrtMallocConfig* cfg) {
    EXPECT(devPtr != nullptr);
    EXPECT(cfg == nullptr || cfg->numAttrs == 0 || cfg->attrs != nullptr);
    EXPECT(size > 0);
    return RELAY(rtsMalloc(devPtr, size, policy, RT_MEM_ADVISE_NONE, cfg));
}

aclError aclrtFreeImpl(void* devPtr) {
    EXPECT(devPtr != nullptr);
    return RELAY(rtFree(devPtr));
}

aclError aclrtMallocHostImpl(void** hostPtr, size_t size) {
    EXPECT(hostPtr != nullptr);
    EXPECT(size > 0);
    return RELAY(rtMallocHost(hostPtr, size, kApplicationModule));
}

aclError aclrtFreeHostImpl(void* hostPtr) {
    EXPECT(hostPtr != nullptr);
    return RELAY(rtFreeHost(hostPtr));
}

aclError aclrtGetMemInfoImpl(aclrtMemAttr attr, size_t* freeSize, size_t* totalSize) {
    EXPECT(freeSize != nullptr && totalSize != nullptr);
    return RELAY(rtMemGetInfoEx(attr, freeSize, totalSize));
}

aclError aclrtPointerGetAttributesImpl(const void* ptr, aclrtPtrAttributes* attributes) {
    EXPECT(ptr != nullptr && attributes != nullptr);
    return RELAY(rtsPointerGetAttributes(ptr, attributes));
}

aclError aclrtMemGetAddressRangeImpl(void* ptr, void** base, size_t* size) {
    EXPECT(ptr != nullptr);
    return RELAY(rtMemGetAddressRange(ptr, base, size));
}

aclError aclrtMemcpyImpl(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind) {
    if (count == 0) return ACL_SUCCESS;
    EXPECT(dst != nullptr && src != nullptr);
    EXPECT(is_accepted(kind));
    return RELAY(rtMemcpy(dst, destMax, src, count, rt_kind(kind)));
}

aclError aclrtMemcpyAsyncImpl(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                              aclrtStream stream) {
    if (count == 0) return ACL_SUCCESS;
    EXPECT(dst != nullptr && src != nullptr);
    EXPECT(is_accepted(kind));
    return RELAY(rtMemcpyAsync(dst, destMax, src, count, rt_kind(kind), stream));
}

aclError aclrtMemsetImpl(void* ptr, size_t maxCount, int32_t value, size_t count) {
    if (count == 0) return ACL_SUCCESS;
    EXPECT(ptr != nullptr);
    return RELAY(rtMemset(ptr, maxCount, static_cast<uint32_t>(value), count));
}

aclError aclrtMemsetAsyncImpl(void* ptr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
    if (count == 0) return ACL_SUCCESS;
    EXPECT(ptr != nullptr);
    return RELAY(rtMemsetAsync(ptr, maxCount, static_cast<uint32_t>(value), count, stream));
}

aclError aclrtMallocForTaskSchedulerImpl(void** devPtr, size_t size, aclrtMemMallocPolicy policy,
                                         aclrtMallocConfig* cfg) {
    EXPECT(devPtr != nullptr);
    EXPECT(cfg == nullptr || cfg->numAttrs == 0 || cfg->attrs != nullptr);
    EXPECT(size > 0);
    return RELAY(rtsMalloc(devPtr, size, policy, RT_MEM_ADVISE_TS, cfg));
}

aclError aclrtFreeWithDevSyncImpl(void* devPtr) {
    EXPECT(devPtr != nullptr);
    return RELAY(rtFreeWithDevSync(devPtr));
}

aclError aclrtMemAllocManagedImpl(void** ptr, uint64_t size, uint32_t flag) {
    EXPECT(ptr != nullptr);
    EXPECT(flag == ACL_RT_MEM_ATTACH_GLOBAL);
    return RELAY(rtMemAllocManaged(ptr, size, RT_MEMORY_ATTACH_GLOBAL, kApplicationModule));
}

aclError aclrtMemPoolCreateImpl(aclrtMemPool* pool, const aclrtMemPoolProps* props) {
    EXPECT(pool != nullptr && props != nullptr);
    EXPECT(props->allocType == ACL_MEM_ALLOCATION_TYPE_PINNED);
    EXPECT(props->location.type == ACL_MEM_LOCATION_TYPE_DEVICE);
    for (const unsigned char reserved : props->reserved) EXPECT(reserved == 0);
    const rtMemPoolProps converted{ACL_MEM_LOCATION_TYPE_DEVICE, props->location.id, props->handleType,
                                   props->maxSize, 0};
    return RELAY(rtMemPoolCreate(pool, &converted));
}

aclError aclrtMemPoolDestroyImpl(aclrtMemPool pool) {
    EXPECT(pool != nullptr);
    return RELAY(rtMemPoolDestroy(pool));
}

aclError aclrtMemPoolMallocAsyncImpl(void** ptr, size_t size, aclrtMemPool pool, aclrtStream stream) {
    EXPECT(ptr != nullptr && pool != nullptr && stream != nullptr);
    if (size == 0) return ACL_SUCCESS;
    return RELAY(rtMemPoolMallocAsync(ptr, size, pool, stream));
}

aclError aclrtMemPoolFreeAsyncImpl(void* ptr, aclrtStream stream) {
    EXPECT(ptr != nullptr);
    return RELAY(rtMemPoolFreeAsync(ptr, stream));
}
