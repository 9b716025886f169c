// The argument of an operator's tiling function: what it reads, and where it leaves its results.
#pragma once

#include <functional>
#include <utility>

#include "../../platform/chip_description.h"
#include "../../securec.h"
#include "extended_kernel_context.h"
#include "tiling_data.h"

namespace msdump_sim {

// What the caller lends to a tiling function.
struct TilingResources {
    fe::PlatFormInfos* chip = nullptr;
    std::function<const void*()> compile_info;
    gert::TilingData* data = nullptr;
    gert::ContinuousVector* workspace_sizes = nullptr;
    int32_t deterministic = 0;
};

}  // namespace msdump_sim

namespace gert {

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(ComputeNodeInfo& node, msdump_sim::TilingResources resources)
        : ExtendedKernelContext(node), resources_(std::move(resources)) {}

    const StorageShape* GetInputShape(size_t index) const { return shape_of(GetInputTensor(index)); }
    const StorageShape* GetRequiredInputShape(size_t ir_index) const {
        return GetDynamicInputShape(ir_index, 0);
    }
    const StorageShape* GetOptionalInputShape(size_t ir_index) const {
        return GetDynamicInputShape(ir_index, 0);
    }
    const StorageShape* GetDynamicInputShape(size_t ir_index, size_t instance) const {
        return shape_of(GetDynamicInputTensor(ir_index, instance));
    }
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(output(index)); }

    // Every tensor is contiguous.
    bool InputIsView(size_t /*index*/) const { return false; }

    fe::PlatFormInfos* GetPlatformInfo() const { return resources_.chip; }
    int32_t GetDeterministic() const { return resources_.deterministic; }
    int32_t GetDeterministicLevel() const { return resources_.deterministic; }
    const void* GetCompileInfo() const { return resources_.compile_info(); }

    template <typename T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(GetCompileInfo());
    }

    TilingData* GetRawTilingData() { return resources_.data; }

    template <typename T>
    T* GetTilingData() {
        TilingData* data = resources_.data;
        if (data == nullptr || data->GetCapacity() < sizeof(T)) return nullptr;
        data->SetDataSize(sizeof(T));
        return static_cast<T*>(data->GetData());
    }

    size_t* GetWorkspaceSizes(size_t count) {
        ContinuousVector* sizes = resources_.workspace_sizes;
        if (sizes == nullptr || sizes->SetSize(count) != ge::GRAPH_SUCCESS) return nullptr;
        return static_cast<size_t*>(sizes->MutableData());
    }

    size_t GetWorkspaceNum() const {
        return resources_.workspace_sizes != nullptr ? resources_.workspace_sizes->GetSize() : 0;
    }

    uint64_t GetTilingKey() const { return key_; }
    ge::graphStatus SetTilingKey(uint64_t key) { return set(key_, key); }
    uint32_t GetBlockDim() const { return blocks_; }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return set(blocks_, blocks); }
    uint32_t GetSimdNumBlocks() const { return blocks_; }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return set(blocks_, blocks); }
    uint32_t GetAicpuBlockDim() const { return cpu_blocks_; }
    ge::graphStatus SetAicpuBlockDim(uint32_t blocks) { return set(cpu_blocks_, blocks); }
    uint32_t GetScheduleMode() const { return schedule_mode_; }
    ge::graphStatus SetScheduleMode(uint32_t mode) { return set(schedule_mode_, mode); }
    int32_t GetTilingCond() const { return condition_; }
    ge::graphStatus SetTilingCond(int32_t condition) { return set(condition_, condition); }
    bool NeedAtomic() const { return needs_atomic_; }
    ge::graphStatus SetNeedAtomic(bool needed) { return set(needs_atomic_, needed); }
    uint32_t GetLocalMemorySize() const { return local_bytes_; }
    ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return set(local_bytes_, bytes); }
    uint32_t GetDynUBufSize() const { return local_bytes_; }
    ge::graphStatus SetDynUBufSize(uint32_t bytes) { return set(local_bytes_, bytes); }

private:
    static const StorageShape* shape_of(const Tensor* tensor) {
        return tensor != nullptr ? &tensor->GetShape() : nullptr;
    }

    template <typename T>
    static ge::graphStatus set(T& result, T value) {
        result = value;
        return ge::GRAPH_SUCCESS;
    }

    msdump_sim::TilingResources resources_;
    uint64_t key_ = 0;
    uint32_t blocks_ = 0;
    uint32_t cpu_blocks_ = 0;
    uint32_t schedule_mode_ = 0;
    int32_t condition_ = 0;
    uint32_t local_bytes_ = 0;
    bool needs_atomic_ = false;
};

}  // namespace gert
