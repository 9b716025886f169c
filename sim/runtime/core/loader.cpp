#include "runtime/core/loader.h"

#include "runtime/core/files.h"
#include "runtime/core/json.h"

namespace sim {
namespace {

enum CpuMode { kJsonOnly, kLibraryAndJson, kFromData };

struct LoadOptions {
    BinaryHints hints;
    std::optional<int32_t> cpu_mode;
};

aclrtKernelType type_of_magic(uint32_t magic) {
    if (magic == ACL_RT_BINARY_MAGIC_ELF_AICORE) return ACL_KERNEL_TYPE_MIX;
    if (magic == ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE) return ACL_KERNEL_TYPE_CUBE;
    require(magic == ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE, "the magic has an unknown value");
    return ACL_KERNEL_TYPE_VECTOR;
}

std::optional<aclrtKernelType> type_of_magic_name(const std::string& name) {
    if (name == "RT_DEV_BINARY_MAGIC_ELF") return ACL_KERNEL_TYPE_MIX;
    if (name == "RT_DEV_BINARY_MAGIC_ELF_AICUBE") return ACL_KERNEL_TYPE_CUBE;
    if (name == "RT_DEV_BINARY_MAGIC_ELF_AIVEC" || name == "FFTS_BINARY_MAGIC_ELF_MIX_AIC" ||
        name == "FFTS_BINARY_MAGIC_ELF_MIX_AIV") {
        return ACL_KERNEL_TYPE_VECTOR;
    }
    return std::nullopt;
}

LoadOptions parse_options(const rtLoadBinaryConfig_t* config, bool from_file) {
    LoadOptions parsed;
    if (config == nullptr) return parsed;
    require(config->options != nullptr, "the load options have no array");
    for (size_t index = 0; index < config->numOpt; ++index) {
        const auto& [type, value] = config->options[index];
        if (type == ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD) {
            require(value.isLazyLoad <= 1, "the lazy load option must be 0 or 1");
        } else if (type == ACL_RT_BINARY_LOAD_OPT_MAGIC) {
            require(!from_file, "the magic option is only for a load from data");
            parsed.hints.default_type = type_of_magic(value.magic);
        } else {
            require(type == ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE, "a load option is unknown");
            const int32_t mode = value.cpuKernelMode;
            require(from_file ? mode == kJsonOnly || mode == kLibraryAndJson : mode == kFromData,
                    "the CPU kernel mode must be 0 or 1 for a file, and 2 for data");
            parsed.cpu_mode = mode;
        }
    }
    return parsed;
}

std::string read_required(const std::string& path) {
    std::optional<std::string> bytes = read_file(path);
    if (!bytes) fail(ACL_ERROR_RT_PARAM_INVALID, "cannot read %s", path.c_str());
    return std::move(*bytes);
}

// A sidecar that is missing or malformed says nothing.
BinaryHints read_sidecar(const std::string& binary_path) {
    const std::string path = with_extension(real_path(binary_path), ".json");
    const std::optional<Json> sidecar = parse_json(read_file(path).value_or(""));
    if (!sidecar) return {};
    if (const Json* debug = sidecar->find("debugOptions")) {
        require(debug->text && debug->text->find("printf") == std::string::npos,
                "a kernel whose .json file has printf in debugOptions cannot be loaded from a file");
    }
    const Json* sync = sidecar->find("intercoreSync");
    return {type_of_magic_name(sidecar->text_of("magic")), sync != nullptr && sync->number == 1.0};
}

std::shared_ptr<Binary> load_cpu_operators(const std::string& path, bool with_library) {
    const std::string listing_path = with_extension(path, ".json");
    const std::optional<Json> listing = parse_json(read_required(listing_path));
    if (!listing) fail(ACL_ERROR_RT_PARAM_INVALID, "%s is not valid JSON", listing_path.c_str());
    auto binary = Binary::for_ai_cpu(with_library ? read_required(with_extension(path, ".so")) : "");
    for (const Json& op : listing->members) {
        if (const Json* info = op.find("opInfo"))
            binary->add_cpu_function(op.key, info->text_of("functionName"));
    }
    return binary;
}

}  // namespace

std::shared_ptr<Binary> load_from_file(const std::string& path, const rtLoadBinaryConfig_t* options) {
    const LoadOptions parsed = parse_options(options, true);
    if (parsed.cpu_mode) return load_cpu_operators(path, parsed.cpu_mode == kLibraryAndJson);
    return Binary::for_ai_core(read_required(path), read_sidecar(path));
}

std::shared_ptr<Binary> load_from_data(const void* data, uint64_t size, const rtLoadBinaryConfig_t* options) {
    require(data != nullptr && size != 0, "the binary is empty");
    const LoadOptions parsed = parse_options(options, false);
    std::string bytes(static_cast<const char*>(data), size);
    return parsed.cpu_mode ? Binary::for_ai_cpu(std::move(bytes))
                           : Binary::for_ai_core(std::move(bytes), parsed.hints);
}

std::shared_ptr<Binary> load_described(const rtDevBinary_t* described) {
    require_pointers(described);
    require(described->data != nullptr && described->length != 0, "the binary is empty");
    std::string bytes(static_cast<const char*>(described->data), described->length);
    if (described->magic == RT_DEV_BINARY_MAGIC_ELF_AICPU) return Binary::for_ai_cpu(std::move(bytes));
    return Binary::for_ai_core(std::move(bytes), {type_of_magic(described->magic)});
}

}  // namespace sim
