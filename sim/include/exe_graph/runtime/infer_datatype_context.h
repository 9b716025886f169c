// The argument of the function that gives an operator's outputs their types.
#pragma once

#include "extended_kernel_context.h"

namespace gert {

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(size_t index) const { return type_of(GetInputDesc(index)); }
    ge::DataType GetRequiredInputDataType(size_t ir_index) const {
        return GetDynamicInputDataType(ir_index, 0);
    }
    ge::DataType GetOptionalInputDataType(size_t ir_index) const {
        return GetDynamicInputDataType(ir_index, 0);
    }
    ge::DataType GetDynamicInputDataType(size_t ir_index, size_t instance) const {
        return type_of(GetDynamicInputDesc(ir_index, instance));
    }
    ge::DataType GetOutputDataType(size_t index) const { return type_of(output(index)); }

    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        if (output(index) == nullptr) return ge::GRAPH_FAILED;
        output(index)->SetDataType(type);
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType type_of(const CompileTimeTensorDesc* tensor) {
        return tensor != nullptr ? tensor->GetDataType() : msdump_sim::kUndefinedDataType;
    }
};

}  // namespace gert
