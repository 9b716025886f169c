#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string_view>
#include <vector>

#include "runtime/core/error.h"

namespace sim {

// Fails unless the whole value lies within `bytes`.
template <typename Value>
Value read_at(std::string_view bytes, uint64_t offset) {
    require(offset <= bytes.size() && sizeof(Value) <= bytes.size() - offset,
            "the binary is cut short or damaged");
    Value value;
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
}

// The parts of a little-endian ELF64 file that the runtime needs, as views of the caller's bytes.
struct Elf {
    static constexpr uint16_t kAscendMachine = 0x1029;

    struct Symbol {
        std::string_view name;
        uint64_t file_offset;
    };

    // Fails with ACL_ERROR_RT_PARAM_INVALID on anything else, or if the file points outside itself.
    explicit Elf(std::string_view bytes);

    uint16_t machine;
    bool is_shared_object;
    std::multimap<std::string_view, std::string_view> sections;
    // Defined, global and visible. For a host file, those that the dynamic loader can find.
    std::vector<Symbol> functions;
};

}  // namespace sim
