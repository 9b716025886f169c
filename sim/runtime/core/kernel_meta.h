// The .ascend.meta sections of a binary.
#pragma once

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
};

KernelMeta read_kernel_meta(const Elf& elf, const std::string& symbol);
// Such a binary finds the inter-core sync address in a global, so its kernels have no slot for it.
bool takes_sync_address_as_global(const Elf& elf);

}  // namespace sim
