// SetDataPtr makes a tiling struct write each field that is set into a buffer as well. The struct has no
// room to remember the buffer, because its bytes are the tiling data, so a list does.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace msdump_sim {

class TilingMirrors {
public:
    // A new struct binds null, since a struct that had a buffer may have lived at its address.
    static void bind(const void* data, size_t bytes, void* buffer) {
        const auto overlaps = [&](const Mirror& mirror) {
            return mirror.start < address(data) + bytes && address(data) < mirror.start + mirror.bytes;
        };
        all().erase(std::remove_if(all().begin(), all().end(), overlaps), all().end());
        if (buffer != nullptr) all().push_back({address(data), bytes, static_cast<uint8_t*>(buffer)});
    }

    // Where the kernel will get the field from: a buffer, or else the field itself.
    template <typename T>
    static T* home(T* field) {
        for (const Mirror& mirror : all())
            if (address(field) - mirror.start < mirror.bytes)
                return reinterpret_cast<T*>(mirror.buffer + (address(field) - mirror.start));
        return field;
    }

private:
    struct Mirror {
        uintptr_t start;
        size_t bytes;
        uint8_t* buffer;
    };

    static uintptr_t address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

    static std::vector<Mirror>& all() {
        // Never destroyed, because tiling structs are also made and set during a program's exit.
        thread_local auto* const mirrors = new std::vector<Mirror>;
        return *mirrors;
    }
};

}  // namespace msdump_sim

#define MSDUMP_TILING_HOME(field) ::msdump_sim::TilingMirrors::home(field)
#define MSDUMP_TILING_BINDING(Name)                     \
    Name() { SetDataPtr(nullptr); }                     \
    explicit Name(void* buffer) { SetDataPtr(buffer); } \
    void SetDataPtr(void* buffer) { ::msdump_sim::TilingMirrors::bind(this, sizeof *this, buffer); }
