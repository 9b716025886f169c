// An operator's definition: its parameters, its attributes and its host functions.
//
// The public data members are not in CANN. Settings that only steer the vendor's generators of aclnn
// calls, graph plug-ins and prebuilt kernels are accepted and dropped.
#pragma once

#include <deque>

#include "../graph/operator.h"
#include "op_impl_registry.h"

#define MSDUMP_DROPPED_SETTING(name)  \
    template <typename... Arguments>  \
    auto& name(const Arguments&...) { \
        return *this;                 \
    }

namespace msdump_sim {

// A deque, because the caller keeps a reference while it adds others.
template <typename Item>
Item& find_or_add(std::deque<Item>& items, const char* name) {
    for (Item& item : items)
        if (item.name == name) return item;
    return items.emplace_back(name);
}

}  // namespace msdump_sim

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType : uint32_t {
    UINT64,
    INT64,
    UINT32,
    INT32,
    UINT16,
    INT16,
    UINT8,
    INT8,
    FLOAT32,
    FLOAT16
};

struct ScalarVar {
    template <typename Number>
    ScalarVar(ScalarType of_type, Number number) : type(of_type), value(number) {}

    ScalarType type;
    long double value;
};

class OpParamDef {
public:
    explicit OpParamDef(const char* called) : name(called) {}

    OpParamDef& ParamType(Option option) { return set(presence, option); }
    OpParamDef& DataType(const std::vector<ge::DataType>& list) { return set(types, list); }
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& list) { return set(types, list); }
    OpParamDef& Format(const std::vector<ge::Format>& list) { return set(formats, list); }
    OpParamDef& FormatList(const std::vector<ge::Format>& list) { return set(formats, list); }
    OpParamDef& ValueDepend(Option option, DependScope /*scope*/ = {}) {
        return set(is_read_by_host, option != IGNORE);
    }
    OpParamDef& InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
    OpParamDef& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>(1, value)); }
    OpParamDef& InitValue(const std::vector<ScalarVar>& values) { return set(initial_values, values); }
    OpParamDef& OutputShapeDependOnCompute() { return set(is_shaped_by_kernel, true); }

    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*list*/) { return *this; }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>& /*list*/) { return *this; }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>& /*list*/) { return *this; }
    MSDUMP_DROPPED_SETTING(AutoContiguous)
    MSDUMP_DROPPED_SETTING(IgnoreContiguous)
    MSDUMP_DROPPED_SETTING(Scalar)
    MSDUMP_DROPPED_SETTING(ScalarList)
    MSDUMP_DROPPED_SETTING(To)
    MSDUMP_DROPPED_SETTING(Follow)
    MSDUMP_DROPPED_SETTING(Version)
    MSDUMP_DROPPED_SETTING(Comment)

    std::string name;
    Option presence = REQUIRED;
    std::vector<ge::DataType> types;
    std::vector<ge::Format> formats;
    // What fills an output before the launch: one value, or one for each of `types`.
    std::vector<ScalarVar> initial_values;
    bool is_read_by_host = false;
    bool is_shaped_by_kernel = false;

private:
    template <typename T>
    OpParamDef& set(T& member, const T& value) {
        member = value;
        return *this;
    }
};

class OpAttrDef {
public:
    enum class Kind { kBool, kInt, kFloat, kString, kListBool, kListInt, kListFloat, kListListInt };

    explicit OpAttrDef(const char* called) : name(called) {}

    OpAttrDef& AttrType(Option option) {
        presence = option;
        return *this;
    }

    OpAttrDef& Bool(bool value = false) { return declare(Kind::kBool, value); }
    OpAttrDef& Int(int64_t value = 0) { return declare(Kind::kInt, value); }
    OpAttrDef& Float(float value = 0) { return declare(Kind::kFloat, value); }
    OpAttrDef& String(const char* value = "") { return declare(Kind::kString, std::string(value)); }
    OpAttrDef& ListBool(const std::vector<bool>& value = {}) { return declare(Kind::kListBool, value); }
    OpAttrDef& ListInt(const std::vector<int64_t>& value = {}) { return declare(Kind::kListInt, value); }
    OpAttrDef& ListFloat(const std::vector<float>& value = {}) { return declare(Kind::kListFloat, value); }
    OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& value = {}) {
        return declare(Kind::kListListInt, value);
    }

    MSDUMP_DROPPED_SETTING(Version)
    MSDUMP_DROPPED_SETTING(Comment)

    std::string name;
    Option presence = REQUIRED;
    Kind kind = Kind::kInt;
    msdump_sim::AttributeValue default_value;

private:
    template <typename T>
    OpAttrDef& declare(Kind declared, const T& value) {
        kind = declared;
        default_value = msdump_sim::attribute_value(value);
        return *this;
    }
};

struct OpParameters {
    OpParamDef& Input(const char* name) { return msdump_sim::find_or_add(inputs, name); }
    OpParamDef& Output(const char* name) { return msdump_sim::find_or_add(outputs, name); }

    std::deque<OpParamDef> inputs;
    std::deque<OpParamDef> outputs;
};

// What differs on one chip.
class OpAICoreConfig : public OpParameters {
public:
    OpAICoreConfig(const char* /*chip*/ = nullptr) {}

    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
        settings[key] = value;
        return *this;
    }

    MSDUMP_DROPPED_SETTING(DynamicCompileStaticFlag)
    MSDUMP_DROPPED_SETTING(DynamicFormatFlag)
    MSDUMP_DROPPED_SETTING(DynamicRankSupportFlag)
    MSDUMP_DROPPED_SETTING(DynamicShapeSupportFlag)
    MSDUMP_DROPPED_SETTING(NeedCheckSupportFlag)
    MSDUMP_DROPPED_SETTING(PrecisionReduceFlag)

    std::map<std::string, std::string> settings;
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
        tiling = function;
        return *this;
    }

    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) {
        chips[chip] = config;
        return *this;
    }

    MSDUMP_DROPPED_SETTING(SetCheckSupport)
    MSDUMP_DROPPED_SETTING(SetOpSelectFormat)
    MSDUMP_DROPPED_SETTING(SetOpSupportInfo)
    MSDUMP_DROPPED_SETTING(SetOpSpecInfo)
    MSDUMP_DROPPED_SETTING(SetParamGeneralize)
    MSDUMP_DROPPED_SETTING(LaunchWithZeroEleOutputTensors)

    gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
    std::map<std::string, OpAICoreConfig> chips;
};

class OpDef : public OpParameters {
public:
    explicit OpDef(const char* /*type*/) {}

    OpAttrDef& Attr(const char* name) { return msdump_sim::find_or_add(attributes, name); }
    OpAICoreDef& AICore() { return ai_core; }

    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
        infer_shape = function;
        return *this;
    }

    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
        infer_type = function;
        return *this;
    }

    MSDUMP_DROPPED_SETTING(SetInferShapeRange)
    MSDUMP_DROPPED_SETTING(FormatMatchMode)
    MSDUMP_DROPPED_SETTING(EnableFallBack)
    MSDUMP_DROPPED_SETTING(Comment)

    std::deque<OpAttrDef> attributes;
    OpAICoreDef ai_core;
    gert::OpImplRegisterV2::InferShapeKernelFunc infer_shape = nullptr;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc infer_type = nullptr;
};

}  // namespace ops

#undef MSDUMP_DROPPED_SETTING
