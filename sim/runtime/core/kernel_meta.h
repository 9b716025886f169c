// The .ascend.meta sections of a binary.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "runtime/core/elf.h"

namespace sim {

constexpr uint32_t kMaxParameters = 128;

enum class CoreKind : uint32_t {
    kUnknown,
    kUnified,
    kCube,
    kVector,
    kMixLedByCube,
    kMixLedByVector,
    kCubeFallback,
    kVectorFallback,
};

// Where each parameter lies in the argument block.
struct ParameterTable {
    struct Place {
        uint32_t offset;
        uint32_t size;
    };

    // Fails unless the parameter is described and lies within the block.
    Place at(size_t index) const;

    uint32_t count = 0;
    uint64_t block_size = 0;
    std::map<size_t, Place> places;
};

struct KernelMeta {
    CoreKind kind = CoreKind::kUnknown;
    bool cross_core_sync = false;
    uint16_t cube_share = 0;
    uint16_t vector_share = 0;
    // How many parameters a handle in the caller's memory can hold.
    uint32_t parameter_count = kMaxParameters;
    // Replaces the tiling key in the name.
    std::optional<uint64_t> entry_number;
    bool found_by_key = true;
    uint32_t schedule_mode = 0;
    bool has_table = false;
    ParameterTable table;
    // Unknown unless the metadata gives a vector type.
    std::optional<bool> is_simt;
};

KernelMeta read_kernel_meta(const Elf& elf, const std::string& symbol);
// Such a binary finds the inter-core sync address in a global, so its kernels have no slot for it.
bool takes_sync_address_as_global(const Elf& elf);

}  // namespace sim
