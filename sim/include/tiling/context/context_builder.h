// Describes a call of an operator, so that a program can run the operator's tiling function.
#pragma once

#include <cstdio>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "../../ascendc/float16.h"
#include "../../graph/utils/type_utils.h"
#include "../../platform/chips.h"
#include "context_holder.h"

namespace context_ascendc {

class ContextBuilder {
public:
    ContextBuilder& SetOpNameType(const std::string& name, const std::string& type) {
        node_.name = name;
        node_.type = type;
        return *this;
    }

    ContextBuilder& NodeIoNum(size_t inputs, size_t outputs) {
        declare(node_.inputs, std::vector<uint32_t>(inputs, 1));
        declare(node_.outputs, std::vector<uint32_t>(outputs, 1));
        return *this;
    }

    // How many tensors each parameter has. CANN has no second list, and gives each output one.
    ContextBuilder& IrInstanceNum(const std::vector<uint32_t>& inputs,
                                  const std::vector<uint32_t>& outputs = {}) {
        declare(node_.inputs, inputs);
        if (!outputs.empty()) declare(node_.outputs, outputs);
        return *this;
    }

    ContextBuilder& AddInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                               const gert::StorageShape& shape) {
        return add(node_.inputs, "input", index, {shape, {origin, storage}, type});
    }

    // The values of a float16 or bfloat16 tensor are given as floats.
    ContextBuilder& AddInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                               const gert::StorageShape& shape, const void* values) {
        if (values == nullptr) return refuse("the values of input " + std::to_string(index) + " are null");
        std::vector<uint8_t> bytes = room_for(type, shape);
        const std::string name = ge::TypeUtils::DataTypeToSerialString(type);
        if (name == "DT_FLOAT16")
            narrow<half>(values, bytes);
        else if (name == "DT_BF16")
            narrow<bfloat16_t>(values, bytes);
        else
            std::copy_n(static_cast<const uint8_t*>(values), bytes.size(), bytes.begin());
        return add(node_.inputs, "input", index, {shape, {origin, storage}, type, bytes});
    }

    ContextBuilder& AddInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                               const gert::StorageShape& shape, const std::string& path) {
        std::vector<uint8_t> bytes = room_for(type, shape);
        std::ifstream file(path, std::ios::binary);
        if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())))
            return refuse("cannot read the " + std::to_string(bytes.size()) + " bytes of input " +
                          std::to_string(index) + " from " + path);
        return add(node_.inputs, "input", index, {shape, {origin, storage}, type, bytes});
    }

    ContextBuilder& AddOutputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                const gert::StorageShape& shape) {
        return add(node_.outputs, "output", index, {shape, {origin, storage}, type});
    }

    // Attributes are found by their order, not by their names.
    ContextBuilder& AddAttr(const std::string& /*name*/, bool value) { return append(value); }
    ContextBuilder& AddAttr(const std::string& /*name*/, int64_t value) { return append(value); }
    ContextBuilder& AddAttr(const std::string& /*name*/, float value) { return append(value); }
    ContextBuilder& AddAttr(const std::string& /*name*/, const char* value) {
        return append(std::string(value));
    }
    ContextBuilder& AddAttr(const std::string& /*name*/, const std::string& value) { return append(value); }

    template <typename T>
    ContextBuilder& AddAttr(const std::string& /*name*/, const std::vector<T>& values) {
        static_assert(std::is_same_v<T, bool> || std::is_same_v<T, int64_t> || std::is_same_v<T, float> ||
                          std::is_same_v<T, std::string> || std::is_same_v<T, std::vector<int64_t>>,
                      "a list attribute holds bool, int64_t, float, std::string or std::vector<int64_t>");
        return append(values);
    }

    ContextBuilder& AddPlatformInfo(const char* chip) {
        chip_name_ = chip != nullptr ? chip : msdump_sim::simulated_chip();
        resources_.chip = nullptr;
        return *this;
    }

    // What these four are given must outlive the context.
    ContextBuilder& PlatformInfo(void* chip) { return lend(resources_.chip, chip); }
    ContextBuilder& TilingData(void* data) { return lend(resources_.data, data); }
    ContextBuilder& Workspace(gert::ContinuousVector* sizes) {
        return lend(resources_.workspace_sizes, sizes);
    }
    ContextBuilder& CompileInfo(void* info) {
        resources_.compile_info = [info] { return info; };
        return *this;
    }

    // Not in CANN's builder.
    ContextBuilder& Deterministic(int32_t level) {
        resources_.deterministic = level;
        return *this;
    }

    // Null if the description is faulty. The first fault is then on stderr.
    std::shared_ptr<KernelRunContextHolder> BuildTilingContext() {
        require_all(node_.inputs, "input", "AddInputTd");
        require_all(node_.outputs, "output", "AddOutputTd");
        if (!fault_.empty()) {
            std::fprintf(stderr, "msdump: cannot build the tiling context: %s\n", fault_.c_str());
            return nullptr;
        }
        fe::PlatFormInfos chip;
        if (resources_.chip == nullptr && !msdump_sim::describe_chip(chip_name_, chip)) return nullptr;
        return std::make_shared<KernelRunContextHolder>(node_, chip, resources_);
    }

private:
    static void declare(msdump_sim::OperatorTensors& side, const std::vector<uint32_t>& counts) {
        side.parameters.clear();
        size_t total = 0;
        for (const uint32_t count : counts) {
            side.parameters.emplace_back(total, count);
            total += count;
        }
        side.tensors.resize(total);
    }

    static std::vector<uint8_t> room_for(ge::DataType type, const gert::StorageShape& shape) {
        return std::vector<uint8_t>(
            std::max<int64_t>(0, ge::GetSizeInBytes(shape.GetStorageShape().GetShapeSize(), type)));
    }

    template <typename Narrow>
    static void narrow(const void* floats, std::vector<uint8_t>& bytes) {
        for (size_t at = 0; at < bytes.size() / sizeof(Narrow); ++at) {
            const Narrow value(static_cast<const float*>(floats)[at]);
            std::memcpy(&bytes[at * sizeof value], &value, sizeof value);
        }
    }

    ContextBuilder& add(msdump_sim::OperatorTensors& side, const std::string& kind, int32_t index,
                        gert::Tensor tensor) {
        const std::string name = kind + " " + std::to_string(index);
        if (side.at(index) == nullptr)
            return refuse("there is no " + name + ", because NodeIoNum and IrInstanceNum declare " +
                          std::to_string(side.tensors.size()));
        if (ge::GetSizeInBytes(tensor.GetShapeSize(), tensor.GetDataType()) < 0)
            return refuse(name + " has no size; give it a numeric type and sizes that are not negative");
        *side.at(index) = std::move(tensor);
        return *this;
    }

    void require_all(const msdump_sim::OperatorTensors& side, const std::string& kind, const char* call) {
        for (size_t index = 0; index < side.tensors.size(); ++index)
            if (side.tensors[index].GetDataType() == msdump_sim::kUndefinedDataType)
                refuse(kind + " " + std::to_string(index) + " is not described; call " + call + " for it");
    }

    template <typename T>
    ContextBuilder& append(const T& value) {
        node_.attributes.append(msdump_sim::attribute_value(value));
        return *this;
    }

    template <typename T>
    ContextBuilder& lend(T*& slot, void* object) {
        slot = static_cast<T*>(object);
        return *this;
    }

    ContextBuilder& refuse(const std::string& fault) {
        if (fault_.empty()) fault_ = fault;
        return *this;
    }

    gert::ComputeNodeInfo node_;
    msdump_sim::TilingResources resources_;
    std::string chip_name_ = msdump_sim::simulated_chip();
    std::string fault_;
};

}  // namespace context_ascendc
