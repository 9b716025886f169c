// What every host function of an operator may ask about the call.
#pragma once

#include "compute_node_info.h"

namespace gert {

class ExtendedKernelContext {
public:
    // The node must outlive the context.
    explicit ExtendedKernelContext(ComputeNodeInfo& node) : node_(&node) {}

    const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
    const char* GetNodeName() const { return node_->GetNodeName(); }
    const char* GetNodeType() const { return node_->GetNodeType(); }
    const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t ir_index) const {
        return node_->inputs.parameter(ir_index);
    }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t ir_index) const {
        return node_->outputs.parameter(ir_index);
    }

    const Tensor* GetInputTensor(size_t index) const { return node_->inputs.at(index); }
    const Tensor* GetRequiredInputTensor(size_t ir_index) const { return GetDynamicInputTensor(ir_index, 0); }
    const Tensor* GetOptionalInputTensor(size_t ir_index) const { return GetDynamicInputTensor(ir_index, 0); }
    const Tensor* GetDynamicInputTensor(size_t ir_index, size_t instance) const {
        return node_->inputs.of(ir_index, instance);
    }

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return GetInputTensor(index); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t ir_index) const {
        return GetDynamicInputDesc(ir_index, 0);
    }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t ir_index) const {
        return GetDynamicInputDesc(ir_index, 0);
    }
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t ir_index, size_t instance) const {
        return GetDynamicInputTensor(ir_index, instance);
    }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return output(index); }

protected:
    Tensor* output(size_t index) const { return node_->outputs.at(index); }

private:
    ComputeNodeInfo* node_;
};

}  // namespace gert
