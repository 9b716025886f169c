#include "runtime/core/runtime.h"

using namespace sim;

namespace {

std::shared_ptr<Stream> stream_for_pools(const Runtime& runtime, rtStream_t handle) {
    std::shared_ptr<Stream> stream = runtime.stream_of_current_context(handle);
    if (stream->capture)
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "memory pools are not simulated in a capture");
    return stream;
}

}  // namespace

rtError_t rtMemPoolCreate(rtMemPool_t* pool, const rtMemPoolProps* props) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(pool, props);
        const auto device = static_cast<int32_t>(props->devId);
        runtime.device(device);
        *pool = runtime.pools.add(std::make_shared<Pool>(Pool{device, props->maxSize, 0, {}}));
    });
}

rtError_t rtMemPoolDestroy(rtMemPool_t pool) {
    return serve(__func__, [&](Runtime& runtime) {
        require(runtime.pools.get(pool)->sizes_by_base.empty(), "the pool still has memory in use");
        runtime.pools.remove(pool);
    });
}

rtError_t rtMemPoolMallocAsync(void** ptr, uint64_t size, rtMemPool_t pool, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(ptr);
        require(size != 0, "the size is 0");
        const std::shared_ptr<Pool> owner = runtime.pools.get(pool);
        stream_for_pools(runtime, stream);
        if (owner->limit != 0 && size > owner->limit - owner->used)
            fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "the pool has no room for %lu more bytes", size);
        const uint64_t base = runtime.memory().allocate(kProgramRegion, owner->device, size, Origin::kPool);
        owner->sizes_by_base.emplace(base, size);
        owner->used += size;
        *ptr = pointer_to(base);
    });
}

rtError_t rtMemPoolFreeAsync(void* ptr, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        const uint64_t base = address_of(ptr);
        const std::shared_ptr<Stream> queue = stream_for_pools(runtime, stream);
        const auto owners =
            runtime.pools.select([base](const Pool& pool) { return pool.sizes_by_base.count(base) != 0; });
        require(!owners.empty(), "the address is not the start of a live allocation from a pool");
        const std::shared_ptr<Pool>& owner = owners.front();
        const uint64_t size = owner->sizes_by_base.extract(base).mapped();
        const auto free_block = [&runtime, owner, base, size](Stream&) {
            owner->used -= size;
            // A reset of the pool's device may have come first.
            const Allocation* allocation = runtime.find_allocation(pointer_to(base));
            if (allocation != nullptr && allocation->base == base && allocation->origin == Origin::kPool)
                runtime.memory().free(base);
        };
        queue->submit({free_block, true});
    });
}
