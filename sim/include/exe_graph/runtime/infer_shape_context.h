// The argument of the function that gives an operator's outputs their shapes.
#pragma once

#include "extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Shape* GetInputShape(size_t index) const { return shape_of(GetInputTensor(index)); }
    const Shape* GetRequiredInputShape(size_t ir_index) const { return GetDynamicInputShape(ir_index, 0); }
    const Shape* GetOptionalInputShape(size_t ir_index) const { return GetDynamicInputShape(ir_index, 0); }
    const Shape* GetDynamicInputShape(size_t ir_index, size_t instance) const {
        return shape_of(GetDynamicInputTensor(ir_index, instance));
    }

    Shape* GetOutputShape(size_t index) {
        return output(index) != nullptr ? &output(index)->MutableOriginShape() : nullptr;
    }

private:
    static const Shape* shape_of(const Tensor* tensor) {
        return tensor != nullptr ? &tensor->GetOriginShape() : nullptr;
    }
};

}  // namespace gert
