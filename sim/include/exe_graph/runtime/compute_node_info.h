// One call of an operator: its tensors and attributes.
//
// An "IR index" counts the parameters of the operator's definition. A plain index counts the tensors that
// were passed, of which an optional parameter may have none and a dynamic one several.
#pragma once

#include <string>
#include <vector>

#include "runtime_attrs.h"
#include "tensor.h"

namespace gert {

class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    size_t start_;
    size_t count_;
};

}  // namespace gert

namespace msdump_sim {

// The inputs, or the outputs. Each look-up gives null for a tensor that is not there.
struct OperatorTensors {
    std::vector<gert::AnchorInstanceInfo> parameters;
    std::vector<gert::Tensor> tensors;

    const gert::AnchorInstanceInfo* parameter(size_t ir_index) const {
        return ir_index < parameters.size() ? &parameters[ir_index] : nullptr;
    }

    const gert::Tensor* at(size_t index) const { return index < tensors.size() ? &tensors[index] : nullptr; }
    gert::Tensor* at(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }

    const gert::Tensor* of(size_t ir_index, size_t instance) const {
        const gert::AnchorInstanceInfo* found = parameter(ir_index);
        return found != nullptr && instance < found->GetInstanceNum()
                   ? at(found->GetInstanceStart() + instance)
                   : nullptr;
    }
};

}  // namespace msdump_sim

namespace gert {

struct ComputeNodeInfo {
    std::string name;
    std::string type;
    msdump_sim::OperatorTensors inputs;
    msdump_sim::OperatorTensors outputs;
    RuntimeAttrs attributes;

    const char* GetNodeName() const { return name.c_str(); }
    const char* GetNodeType() const { return type.c_str(); }
    size_t GetIrInputsNum() const { return inputs.parameters.size(); }
    size_t GetIrOutputsNum() const { return outputs.parameters.size(); }
    size_t GetInputsNum() const { return inputs.tensors.size(); }
    size_t GetOutputsNum() const { return outputs.tensors.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t ir_index) const {
        return inputs.parameter(ir_index);
    }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t ir_index) const {
        return outputs.parameter(ir_index);
    }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return inputs.at(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return outputs.at(index); }
    const RuntimeAttrs* GetAttrs() const { return &attributes; }
};

}  // namespace gert
