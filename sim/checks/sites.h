// Numbers the places in a kernel from which it calls the engine.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/step.h"

namespace sim {

// Offsets in the kernel's image, innermost first. Zeros follow the last frame.
using CallStack = std::array<uint64_t, 16>;

class Sites {
public:
    struct Entry {
        const char* call;
        CallStack stack;
        // The same in every run of the kernel.
        uint64_t key;
    };

    explicit Sites(void* library);

    // Follows frame pointers, which the engine and its kernels keep.
    Site here(const char* call);

    // For any kernel, but it takes microseconds. It allocates nothing, so a signal handler can call it.
    CallStack unwind() const;

    // The one frame that `return_address` stands for.
    CallStack frame_of(uint64_t return_address) const { return {return_address - 1 - image_start_}; }

    Site number_of(const char* call, const CallStack& stack);

    const Entry& operator[](Site site) const { return entries_[site]; }

    // Each line has a site's call and stack, from site 0 on.
    void save(const std::string& path) const;

private:
    uint64_t image_start_ = 0;
    uint64_t image_size_ = 0;
    std::vector<Entry> entries_{{"", {}, 0}};
    std::unordered_map<uint64_t, Site> by_key_;
    // Spares most calls the search in `by_key_`.
    std::array<Site, 1024> recent_{};
};

// Writes the offsets in hexadecimal, and gives the number of characters. `text` has room for them.
int print_stack(char* text, const CallStack& stack);

inline constexpr size_t kMaxStackText = std::tuple_size_v<CallStack> * 17 + 1;

}  // namespace sim
