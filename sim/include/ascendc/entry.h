// Calls a __global__ function with the parameters in an argument block. `msdump sim cc` adds this to a
// kernel.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "pipe.h"
#include "tiling.h"
#include "type_numbers.h"
#include "workspace.h"

// The compiler ignores this attribute. `msdump sim cc` finds the parameter by it.
#undef __kfc_workspace__
#define __kfc_workspace__ __attribute__((msdump_system_workspace))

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

// msdump/_kernel/parameters.py reads these from the section .msdump.types.<entry>.
struct ParameterType {
    bool is_pointer;
    // By NumPy's name.
    char dtype[15];
};

template <typename Number>
constexpr const char* dtype_of() {
    constexpr const char* kIntegers[2][4] = {{"uint8", "uint16", "uint32", "uint64"},
                                             {"int8", "int16", "int32", "int64"}};
    if constexpr (std::is_enum_v<Number>) {
        return dtype_of<std::underlying_type_t<Number>>();
    } else if constexpr (std::is_integral_v<Number> && !std::is_same_v<Number, bool>) {
        return kIntegers[std::is_signed_v<Number>][__builtin_ctz(sizeof(Number))];
    }
    if (std::is_same_v<Number, bool>) return "bool";
    if (std::is_same_v<Number, half>) return "float16";
    if (std::is_same_v<Number, bfloat16_t>) return "bfloat16";
    if (std::is_same_v<Number, float>) return "float32";
    return std::is_same_v<Number, double> ? "float64" : "";
}

template <typename Parameter>
constexpr ParameterType parameter_type() {
    using Element = std::remove_cv_t<std::remove_pointer_t<Parameter>>;
    ParameterType type{std::is_pointer_v<Parameter>, {}};
    // GM_ADDR says nothing of the elements.
    const char* name = type.is_pointer && std::is_same_v<Element, uint8_t> ? "" : dtype_of<Element>();
    for (char* letter = type.dtype; *name != 0;) *letter++ = *name++;
    return type;
}

template <size_t kCount>
struct ParameterTypes {
    // One spare, because an array cannot be empty.
    ParameterType each[kCount + 1];
};

template <typename... Parameters>
constexpr ParameterTypes<sizeof...(Parameters)> types_of(void (*)(Parameters...)) {
    return {{parameter_type<Parameters>()...}};
}

template <typename Parameter>
MSDUMP_INLINE Parameter load_argument(const uint8_t* source) {
    static_assert(!std::is_reference_v<Parameter>, "a __global__ function cannot take a reference");
    // Raw storage, because the type may have no default constructor.
    alignas(Parameter) uint8_t storage[sizeof(Parameter)];
    __builtin_memcpy(storage, source, sizeof storage);
    return *reinterpret_cast<std::remove_reference_t<Parameter>*>(storage);
}

// The numbers of two parameters, or -1.
struct WorkspaceParameters {
    // It becomes the system's workspace.
    int system;
    // The kernel gets what follows the system's part.
    int moved;
};

// What the vendor's wrapper around an entry knows.
struct Wrapper {
    uint64_t tiling_key;
    WorkspaceParameters workspace;
    bool has_thread_locals = false;
    // A mix kernel starts on its vector side, which hands itself to the cube side.
    uint32_t vector_cores = 0;
    void (*cube_side)(const MsdumpKernelLaunch* launch, const Kernel* vector_side) = nullptr;
    const Kernel* vector_side = nullptr;
};

template <typename Parameter>
Parameter pass_argument(const uint8_t* source, int number, WorkspaceParameters workspace) {
    if constexpr (std::is_pointer_v<Parameter>) {
        auto* const base = load_argument<uint8_t*>(source);
        if (number == workspace.system && base != nullptr) AscendC::SetSysWorkspaceForce(base);
        // A null one is moved too, and operators count on that when they ask for no workspace.
        if (number == workspace.moved) return reinterpret_cast<Parameter>(AscendC::GetUserWorkspace(base));
    }
    return load_argument<Parameter>(source);
}

// The entry's frame then starts with known bytes, which shows whether a result depends on a variable that
// was never set.
[[gnu::noinline]] MSDUMP_CALL void fill_stack() {
    uint8_t below[64 * 1024];
    __builtin_memset(below, static_cast<int>(control("", Control::kStackByte)), sizeof below);
    asm volatile("" : : "r"(below) : "memory");
}

template <typename... Parameters>
[[gnu::noinline]] MSDUMP_CALL void call_on_filled_stack(void (*volatile entry)(Parameters...),
                                                        Parameters... arguments) {
    fill_stack();
    entry(arguments...);
}

MSDUMP_CALL void enter_block(uint32_t block, uint8_t* local_memory) {
    block_idx = block;
    unified_buffer = local_memory;
}

template <typename... Parameters, size_t... kIndices>
void run_entry(void (*entry)(Parameters...), const MsdumpKernelLaunch& launch, Wrapper wrapper,
               std::index_sequence<kIndices...>) {
    static constexpr ArgumentLayout<Parameters...> kLayout;
    // A longer block is normal: padding, placeholder data and system slots follow the parameters.
    if (launch.args_size < kLayout.size) {
        char message[128];
        std::snprintf(message, sizeof message,
                      "the kernel takes %" PRIu32 " bytes of arguments, but the launch gave %" PRIu64,
                      kLayout.size, launch.args_size);
        launch.fail(message);
    }
    if (launch.struct_size <= offsetof(MsdumpKernelLaunch, engine) ||
        launch.engine->struct_size < sizeof(MsdumpEngine))
        launch.fail("a newer version of msdump built the kernel: build it again with this version");
    const auto run_block = [&] {
        tiling_key = wrapper.tiling_key;
        if (global_pipe != nullptr) AscendC::InitSocState();
        call_on_filled_stack<Parameters...>(
            entry, pass_argument<Parameters>(launch.args + kLayout.places[kIndices].offset,
                                             static_cast<int>(kIndices), wrapper.workspace)...);
    };
    const Kernel kernel{sizeof kernel,
                        wrapper.has_thread_locals,
                        [](const void* closure) { (*static_cast<decltype(&run_block)>(closure))(); },
                        &run_block,
                        enter_block,
                        g_coreType == AscendC::AIC,
                        wrapper.vector_cores,
                        wrapper.vector_side};
    engine = launch.engine;
    msdump_connect_hooks(engine);
    wrapper.cube_side != nullptr ? wrapper.cube_side(&launch, &kernel) : engine->run(&launch, &kernel);
    engine = nullptr;
}

template <typename... Parameters>
MSDUMP_INLINE void run_entry(void (*entry)(Parameters...), const MsdumpKernelLaunch& launch,
                             Wrapper wrapper) {
    run_entry(entry, launch, wrapper, std::index_sequence_for<Parameters...>{});
}

}  // namespace msdump_sim
