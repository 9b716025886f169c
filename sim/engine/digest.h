#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace sim {

inline uint64_t mixed(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 29U;
}

inline uint64_t digest_of(const void* bytes, uint64_t size) {
    return std::hash<std::string_view>{}({static_cast<const char*>(bytes), size});
}

}  // namespace sim
