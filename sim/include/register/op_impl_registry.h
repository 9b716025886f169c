// IMPL_OP_OPTILING and its kin, which record an operator's host functions under its type.
#pragma once

// Operators count on CANN's header of this name for these.
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>
// It has a static initialiser, which a kernel is spared.
#ifndef __global__
#include <iostream>
#endif

#include "../exe_graph/runtime/infer_datatype_context.h"
#include "../exe_graph/runtime/infer_shape_context.h"
#include "../exe_graph/runtime/tiling_context.h"
#include "../exe_graph/runtime/tiling_parse_context.h"
#include "../graph/ascend_string.h"

namespace ops {
class OpDef;
}

namespace msdump_sim {

template <typename Context>
using HostFunction = ge::graphStatus (*)(Context*);

// A member is null if the operator has not registered it.
struct RegisteredOperator {
    HostFunction<gert::TilingContext> tiling = nullptr;
    HostFunction<gert::TilingParseContext> parse = nullptr;
    std::shared_ptr<void> (*new_compile_info)() = nullptr;
    HostFunction<gert::InferShapeContext> infer_shape = nullptr;
    HostFunction<gert::InferDataTypeContext> infer_type = nullptr;
    std::shared_ptr<const ops::OpDef> definition;
    // The IR indices of the inputs whose values the host functions read.
    std::set<int32_t> value_inputs;
};

using OperatorRegistry = std::map<std::string, RegisteredOperator>;

}  // namespace msdump_sim

// A program that loads a tiling library finds the library's operators by this name.
extern "C" [[gnu::used, gnu::visibility("default")]] inline msdump_sim::OperatorRegistry* msdump_operators() {
    static auto* const registry = new msdump_sim::OperatorRegistry;
    return registry;
}

namespace gert {

class InferShapeRangeContext;

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using TilingKernelFunc = msdump_sim::HostFunction<TilingContext>;
    using TilingParseFunc = msdump_sim::HostFunction<TilingParseContext>;
    using InferShapeKernelFunc = msdump_sim::HostFunction<InferShapeContext>;
    using InferShapeRangeKernelFunc = msdump_sim::HostFunction<InferShapeRangeContext>;
    using InferDataTypeKernelFunc = msdump_sim::HostFunction<InferDataTypeContext>;
    using GenSimplifiedKeyKernelFunc = ge::graphStatus (*)(TilingContext*, char*);

    explicit OpImplRegisterV2(const char* type) : entry_(&(*msdump_operators())[type]) {}

    // The caller of the function chooses the capacity of the tiling data.
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t /*capacity*/ = 0) {
        return keep(entry_->tiling, function);
    }

    template <typename CompileInfo>
    OpImplRegisterV2& TilingParse(TilingParseFunc function) {
        entry_->new_compile_info = []() -> std::shared_ptr<void> { return std::make_shared<CompileInfo>(); };
        return keep(entry_->parse, function);
    }

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function) {
        return keep(entry_->infer_shape, function);
    }
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function) {
        return keep(entry_->infer_type, function);
    }

    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs) {
        entry_->value_inputs.insert(inputs);
        return *this;
    }

    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                 std::initializer_list<TilingPlacement> /*where*/ = {}) {
        return InputsDataDependency(inputs);
    }

    // These serve only the graph compiler and the search for a prebuilt kernel.
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc /*function*/) { return *this; }
    OpImplRegisterV2& GenSimplifiedKey(GenSimplifiedKeyKernelFunc /*function*/) { return *this; }
    OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> /*outputs*/) { return *this; }

private:
    // An operator's functions may be registered from several files, in any order.
    template <typename Function>
    OpImplRegisterV2& keep(Function& slot, Function function) {
        if (function != nullptr) slot = function;
        return *this;
    }

    msdump_sim::RegisteredOperator* entry_;
};

}  // namespace gert

#define MSDUMP_PASTED(prefix, number) prefix##number
#define MSDUMP_NUMBERED(prefix, number) MSDUMP_PASTED(prefix, number)

#define IMPL_OP(Type)                                                                                     \
    [[maybe_unused]] static const gert::OpImplRegisterV2 MSDUMP_NUMBERED(msdump_operator_, __COUNTER__) = \
        gert::OpImplRegisterV2(#Type)
#define IMPL_OP_OPTILING(Type) IMPL_OP(Type)
#define IMPL_OP_INFERSHAPE(Type) IMPL_OP(Type)
