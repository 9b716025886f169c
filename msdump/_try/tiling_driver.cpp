// Linked with an operator's host code. `describe` gives the operator's definition, and `tile` calls its
// tiling function. tiling_function.py writes the request to stdin, and reads the answer from a file.
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "register/op_def.h"
#include "tiling/context/context_builder.h"

// The name of a variable that no source defines, and whose address is therefore null.
extern "C" {
const char* msdump_missing_data = nullptr;
}

namespace {

constexpr size_t kTilingCapacity = 1 << 20;
constexpr size_t kMaxWorkspaces = 16;
constexpr uintptr_t kNullPageEnd = 4096;

bool has_started = false;

[[noreturn]] void answer(const std::string& json) {
    std::ofstream("answer.json") << json;
    std::cout.flush();
    std::fflush(nullptr);
    _exit(0);
}

}  // namespace

extern "C" long msdump_missing(const char* name) {
    // Global objects register themselves with parts of CANN that are absent. Only a later look-up would
    // notice that this did nothing, and its function is missing too.
    const std::string_view function(name, std::strcspn(name, "("));
    if (!has_started && function.find("Regist") != std::string_view::npos) return 0;
    answer(R"({"missing":")" + std::string(name) + "\"}");
}

namespace {

using Parameters = std::deque<ops::OpParamDef>;

template <typename Items, typename Spell>
std::string json_list(const Items& items, Spell spell) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ",") + spell(item);
    return "[" + text + "]";
}

std::string json_text(const std::string& text) {
    std::ostringstream out;
    out << std::quoted(text);
    return out.str();
}

// A chip's configuration may change a parameter, or be the only place that declares it.
Parameters merged(Parameters common, const Parameters& of_chip) {
    for (const ops::OpParamDef& own : of_chip) {
        const size_t known = common.size();
        ops::OpParamDef& parameter = msdump_sim::find_or_add(common, own.name.c_str());
        if (common.size() > known || own.presence != ops::REQUIRED) parameter.presence = own.presence;
        if (!own.types.empty()) parameter.types = own.types;
        if (!own.formats.empty()) parameter.formats = own.formats;
        if (!own.initial_values.empty()) parameter.initial_values = own.initial_values;
        parameter.is_shaped_by_kernel |= own.is_shaped_by_kernel;
    }
    return common;
}

std::string described(const ops::OpParamDef& parameter) {
    const auto number = [](auto value) { return std::to_string(static_cast<int>(value)); };
    const auto format = [&](ge::Format each) {
        return "[" + number(each) + "," + json_text(ge::TypeUtils::FormatToSerialString(each)) + "]";
    };
    const auto initial = [](const ops::ScalarVar& each) {
        std::ostringstream out;
        out << '"' << std::setprecision(21) << each.value << '"';
        return out.str();
    };
    return R"({"name":)" + json_text(parameter.name) + R"(,"presence":)" + number(parameter.presence) +
           R"(,"types":)" + json_list(parameter.types, number) + R"(,"formats":)" +
           json_list(parameter.formats, format) + R"(,"initial_values":)" +
           json_list(parameter.initial_values, initial) + R"(,"is_shaped_by_kernel":)" +
           (parameter.is_shaped_by_kernel ? "true}" : "false}");
}

std::string definition_of(const ops::OpDef& definition, const std::string& chip) {
    const auto found = definition.ai_core.chips.find(chip);
    const ops::OpAICoreConfig own =
        found == definition.ai_core.chips.end() ? ops::OpAICoreConfig() : found->second;
    const auto attribute = [](const ops::OpAttrDef& each) {
        return R"({"name":)" + json_text(each.name) + R"(,"kind":)" +
               std::to_string(static_cast<int>(each.kind)) + R"(,"presence":)" +
               std::to_string(each.presence) + "}";
    };
    return R"({"definition":{"inputs":)" + json_list(merged(definition.inputs, own.inputs), described) +
           R"(,"outputs":)" + json_list(merged(definition.outputs, own.outputs), described) +
           R"(,"attributes":)" + json_list(definition.attributes, attribute) + "}}";
}

template <typename T>
struct Reader {
    static T read() {
        T value{};
        std::cin >> value;
        return value;
    }
};

// As its bits, so that infinities arrive too.
template <>
struct Reader<float> {
    static float read() {
        const uint32_t bits = Reader<uint32_t>::read();
        float value = 0;
        std::memcpy(&value, &bits, sizeof value);
        return value;
    }
};

// The length, and then the items.
template <typename T>
struct Reader<std::vector<T>> {
    static std::vector<T> read() {
        std::vector<T> items(Reader<size_t>::read());
        for (auto&& item : items) item = Reader<T>::read();
        return items;
    }
};

template <typename T>
T next() {
    return Reader<T>::read();
}

msdump_sim::AttributeValue next_attribute(ops::OpAttrDef::Kind kind) {
    using Kind = ops::OpAttrDef::Kind;
    using msdump_sim::attribute_value;
    switch (kind) {
        case Kind::kBool:
            return attribute_value(next<bool>());
        case Kind::kInt:
            return attribute_value(next<int64_t>());
        case Kind::kFloat:
            return attribute_value(next<float>());
        case Kind::kListBool:
            return attribute_value(next<std::vector<bool>>());
        case Kind::kListInt:
            return attribute_value(next<std::vector<int64_t>>());
        case Kind::kListFloat:
            return attribute_value(next<std::vector<float>>());
        case Kind::kListListInt:
            return attribute_value(next<std::vector<std::vector<int64_t>>>());
        case Kind::kString:
            break;
    }
    const auto letters = next<std::vector<int>>();
    return attribute_value(std::string(letters.begin(), letters.end()));
}

void add_tensors(context_ascendc::ContextBuilder& builder, bool are_inputs) {
    for (int32_t index = 0, count = next<int32_t>(); index < count; ++index) {
        const auto type = static_cast<ge::DataType>(next<int>());
        const auto format = static_cast<ge::Format>(next<int>());
        gert::StorageShape shape;
        for (const int64_t size : next<std::vector<int64_t>>()) {
            shape.MutableOriginShape().AppendDim(size);
            shape.MutableStorageShape().AppendDim(size);
        }
        if (are_inputs)
            builder.AddInputTd(index, type, format, format, shape, "input" + std::to_string(index));
        else
            builder.AddOutputTd(index, type, format, format, shape);
    }
}

std::string tiling_of(const std::string& type, const msdump_sim::RegisteredOperator& found) {
    context_ascendc::ContextBuilder builder;
    const auto inputs = next<std::vector<uint32_t>>();
    const auto outputs = next<std::vector<uint32_t>>();
    builder.SetOpNameType(type, type).NodeIoNum(inputs.size(), outputs.size()).IrInstanceNum(inputs, outputs);
    add_tensors(builder, true);
    add_tensors(builder, false);
    const auto data = gert::TilingData::CreateCap(kTilingCapacity);
    const auto workspaces = gert::ContinuousVector::Create<size_t>(kMaxWorkspaces);
    builder.TilingData(data.get()).Workspace(reinterpret_cast<gert::ContinuousVector*>(workspaces.get()));
    const auto holder = builder.BuildTilingContext();
    if (!holder) return R"({"is_set_up":false})";
    for (size_t index = 0, count = next<size_t>(); index < count; ++index) {
        const int kind = next<int>();
        holder->MutableComputeNodeInfo()->attributes.append(
            kind < 0 ? found.definition->attributes[index].default_value
                     : next_attribute(static_cast<ops::OpAttrDef::Kind>(kind)));
    }

    auto* context = holder->GetContext<gert::TilingContext>();
    if (const ge::graphStatus status = found.tiling(context); status != ge::GRAPH_SUCCESS)
        return R"({"status":)" + std::to_string(status) + "}";
    const gert::TilingData* raw = context->GetRawTilingData();
    std::ofstream("tiling.bin", std::ios::binary)
        .write(static_cast<const char*>(raw->GetData()), std::min(raw->GetDataSize(), kTilingCapacity));
    const size_t workspace = context->GetWorkspaceNum() > 0 ? context->GetWorkspaceSizes(1)[0] : 0;
    return R"({"key":)" + std::to_string(context->GetTilingKey()) + R"(,"blocks":)" +
           std::to_string(context->GetBlockDim()) + R"(,"workspace":)" + std::to_string(workspace) + "}";
}

// The tiling function is not to blame for a variable that msdump did not find.
void on_fault(int number, siginfo_t* fault, void* /*context*/) {
    if (reinterpret_cast<uintptr_t>(fault->si_addr) < kNullPageEnd) msdump_missing(msdump_missing_data);
    std::signal(number, SIG_DFL);
}

}  // namespace

int main(int /*count*/, char** words) {
    has_started = true;
    const std::string order = words[1], type = words[2], chip = words[3];
    if (msdump_missing_data != nullptr) {
        struct sigaction action = {};
        action.sa_sigaction = on_fault;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGSEGV, &action, nullptr);
    }
    const msdump_sim::RegisteredOperator* found = msdump_sim::find_operator(type);
    if (found == nullptr) answer(R"({"is_registered":false})");
    if (order == "tile") answer(tiling_of(type, *found));
    answer(found->definition ? definition_of(*found->definition, chip) : "{}");
}
