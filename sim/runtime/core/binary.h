// Loaded binaries and their functions.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "runtime/core/device_memory.h"
#include "runtime/core/kernel_meta.h"

namespace sim {

// Launches share it, so that it outlives an unload.
struct Image {
    uint64_t id;
    std::string bytes;
};

struct Binary;

struct Function {
    Binary* binary = nullptr;
    std::string name;   // without a mix suffix
    std::string entry;  // the export that runs it on the CPU; empty if there is none
    aclrtKernelType type = ACL_KERNEL_TYPE_VECTOR;
    KernelMeta meta;
    bool is_mix = false;
    bool has_sync_slot = false;
    bool is_on_wrong_core = false;
    // Where in the image the code for each kind of core starts.
    std::optional<uint64_t> cube_offset;
    std::optional<uint64_t> vector_offset;

    bool is_aicpu() const { return type == ACL_KERNEL_TYPE_AICPU; }
    // Fails if the kernel has none.
    const ParameterTable& parameter_table() const;
};

// What the load options and the sidecar say.
struct BinaryHints {
    std::optional<aclrtKernelType> default_type;
    bool inter_core_sync = false;
};

struct Binary {
    static std::shared_ptr<Binary> for_ai_core(std::string bytes, const BinaryHints& hints);
    // Any bytes will do; its functions are added by name.
    static std::shared_ptr<Binary> for_ai_cpu(std::string bytes);

    std::shared_ptr<Function> add_cpu_function(const std::string& name, const std::string& symbol);
    // Both fail with `missing` if there is no such function.
    std::shared_ptr<Function> function_named(const std::string& name, rtError_t missing) const;
    std::shared_ptr<Function> function_with_key(uint64_t key, rtError_t missing) const;

    std::shared_ptr<const Image> image;
    bool is_aicpu = false;
    std::set<std::string> exported_entries;
    std::map<std::string, std::shared_ptr<Function>> functions;
    std::string first_function;
    std::map<uint64_t, Function*> functions_by_key;
    // Its functions can be launched only on the devices that have a copy.
    std::shared_ptr<DeviceBlock> device_copies[kDeviceCount];
};

}  // namespace sim
