// OP_ADD, which records an operator's definition and the host functions that it names.
#pragma once

#include "op_def.h"

namespace msdump_sim {

inline bool add_operator(const char* type, const std::shared_ptr<const ops::OpDef>& definition) {
    gert::OpImplRegisterV2(type)
        .Tiling(definition->ai_core.tiling)
        .InferShape(definition->infer_shape)
        .InferDataType(definition->infer_type);
    RegisteredOperator& entry = (*msdump_operators())[type];
    entry.definition = definition;
    for (size_t index = 0; index < definition->inputs.size(); ++index)
        if (definition->inputs[index].is_read_by_host) entry.value_inputs.insert(static_cast<int32_t>(index));
    return true;
}

}  // namespace msdump_sim

#define OP_ADD(Type, ...)                                    \
    [[maybe_unused]] static const bool msdump_added_##Type = \
        ::msdump_sim::add_operator(#Type, std::make_shared<Type>(#Type))
