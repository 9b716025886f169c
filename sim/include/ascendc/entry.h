// Calls a __global__ function with the parameters in an argument block. `msdump sim cc` adds this to a
// kernel.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "scheduler.h"

namespace msdump_sim {

// The runtime reads these bytes from the section .msdump.params.<entry>.
template <typename... Parameters>
struct ArgumentLayout {
    constexpr ArgumentLayout() { (place(sizeof(Parameters), alignof(Parameters)), ...); }

    // The device compiler aligns every parameter to at least 4 bytes.
    constexpr void place(uint32_t bytes, uint32_t natural_alignment) {
        const uint32_t alignment = natural_alignment < 4 ? 4 : natural_alignment;
        const uint32_t offset = (size + alignment - 1) / alignment * alignment;
        places[count++] = {offset, bytes};
        size = offset + bytes;
    }

    struct Place {
        uint32_t offset;
        uint32_t size;
    };

    uint32_t count = 0;
    uint32_t size = 0;
    // One spare, because an array cannot be empty.
    Place places[sizeof...(Parameters) + 1] = {};
};

template <typename... Parameters>
constexpr ArgumentLayout<Parameters...> layout_of(void (*)(Parameters...)) {
    return {};
}

template <typename Parameter>
Parameter load_argument(const uint8_t* source) {
    static_assert(!std::is_reference_v<Parameter>, "a __global__ function cannot take a reference");
    // Raw storage, because the type may have no default constructor.
    alignas(Parameter) uint8_t storage[sizeof(Parameter)];
    __builtin_memcpy(storage, source, sizeof storage);
    return *reinterpret_cast<std::remove_reference_t<Parameter>*>(storage);
}

template <typename... Parameters, size_t... kIndices>
void run_blocks(void (*entry)(Parameters...), const MsdumpKernelLaunch& launch,
                std::index_sequence<kIndices...>) {
    static constexpr ArgumentLayout<Parameters...> kLayout;
    // A longer block is normal: padding, placeholder data and system slots follow the parameters.
    if (launch.args_size < kLayout.size) {
        char message[128];
        std::snprintf(message, sizeof message,
                      "the kernel takes %" PRIu32 " bytes of arguments, but the launch gave %" PRIu64,
                      kLayout.size, launch.args_size);
        end_launch(launch, message);
    }
    run_blocks(launch,
               [&] { entry(load_argument<Parameters>(launch.args + kLayout.places[kIndices].offset)...); });
}

template <typename... Parameters>
void run_entry(void (*entry)(Parameters...), const MsdumpKernelLaunch* launch) {
    run_blocks(entry, *launch, std::index_sequence_for<Parameters...>{});
}

}  // namespace msdump_sim
