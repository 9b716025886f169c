// The kernel's side of the door to the engine.
#pragma once

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <type_traits>

#include "../msdump_sim/engine_abi.h"
#include "float16.h"

// The compiler reports each load and store of a kernel, which is how raw pointers are seen. Ours would only
// cost time. A helper that is always inlined follows the function that it is in.
#define MSDUMP_CALL [[gnu::no_sanitize_thread]] inline
#define MSDUMP_INLINE [[gnu::always_inline]] inline

// A variable rather than a macro, because kernels also use this name for their own variables.
inline thread_local int64_t block_idx;

namespace AscendC {

// Tensors hold two of these in a byte, low half first.
struct int4b_t {
    int4b_t() = default;
    constexpr int4b_t(int32_t value) : storage(value & 15) {}
    constexpr operator int8_t() const { return static_cast<int8_t>(((storage & 15) ^ 8) - 8); }

    uint8_t storage;
};

}  // namespace AscendC

using AscendC::int4b_t;

namespace msdump_sim {

inline constexpr uint64_t kDataBlockBytes = 32;

// Null outside a launch, which is when a kernel's global variables are made and destroyed.
inline const MsdumpEngine* engine;
// The running core's on-chip range, which starts with UB. A debugger shows a tensor's elements through it.
inline thread_local uint8_t* unified_buffer;

template <typename Element, typename... Allowed>
inline constexpr bool is_one_of = (std::is_same_v<Element, Allowed> || ...);

template <typename Element>
constexpr Type type_for() {
    if (std::is_same_v<Element, half>) return Type::kHalf;
    if (std::is_same_v<Element, bfloat16_t>) return Type::kBfloat16;
    if (std::is_same_v<Element, float>) return Type::kFloat;
    if (std::is_same_v<Element, double>) return Type::kDouble;
    if (std::is_same_v<Element, int4b_t>) return Type::kInt4;
    constexpr bool kIsSigned = std::is_signed_v<Element>;
    if (sizeof(Element) == 1) return kIsSigned ? Type::kInt8 : Type::kUint8;
    if (sizeof(Element) == 2) return kIsSigned ? Type::kInt16 : Type::kUint16;
    if (sizeof(Element) == 4) return kIsSigned ? Type::kInt32 : Type::kUint32;
    if (sizeof(Element) == 8) return kIsSigned ? Type::kInt64 : Type::kUint64;
    return Type::kOpaque;
}

template <typename Element>
inline constexpr Type type_of = type_for<std::remove_cv_t<Element>>();

template <typename Element>
MSDUMP_INLINE constexpr uint64_t bytes_for(uint64_t count) {
    return type_of<Element> == Type::kInt4 ? count / 2 : count * sizeof(Element);
}

template <typename Element>
MSDUMP_INLINE constexpr uint64_t elements_in(uint64_t bytes) {
    return type_of<Element> == Type::kInt4 ? bytes * 2 : bytes / sizeof(Element);
}

template <typename Element>
MSDUMP_INLINE Operand value_operand(Element value) {
    static_assert(sizeof value <= sizeof(uint64_t), "a scalar operand has at most 64 bits");
    Operand operand{{0, 0, 0, 0, Space::kValue}, type_of<Element>};
    __builtin_memcpy(&operand.address.at, &value, sizeof value);
    return operand;
}

MSDUMP_INLINE Operand register_operand(Register place, Type type) {
    return {{place, 0, kRegisterBytes, 0, Space::kRegister}, type, {1, 0}};
}

// Where a source leaves its core type open, the build looks for these two names in the compiled code.
MSDUMP_INLINE void mark_vector_unit() { asm volatile(".set msdump_uses_vector_unit, 1"); }
MSDUMP_INLINE void mark_cube_unit() { asm volatile(".set msdump_uses_cube_unit, 1"); }

// For a copy, whose spaces show only at run time which core it is for.
MSDUMP_INLINE uint64_t issue_copy(const Instruction& instruction) { return engine->issue(&instruction); }

MSDUMP_INLINE uint64_t issue(const Instruction& instruction) {
    mark_vector_unit();
    return engine->issue(&instruction);
}

MSDUMP_INLINE void issue_cube(const Instruction& instruction) {
    mark_cube_unit();
    engine->issue(&instruction);
}

// What a built-in gets in place of a tensor: a pointer from GetPhyAddr, or a plain address in the space.
MSDUMP_INLINE Address address_in(Space space, const volatile void* pointer) {
    const auto given = reinterpret_cast<uint64_t>(pointer);
    if (space == Space::kGlobal) return {given, given, 0, 0, space};
    const uint64_t at =
        given < kSpacePitch ? start_of(space) + given : given - reinterpret_cast<uint64_t>(unified_buffer);
    return {at, start_of(space), UINT32_MAX, kAddressedBuffer, space};
}

template <typename... Arguments>
MSDUMP_INLINE uint64_t control(const char* call, Control what, Arguments... arguments) {
    const uint64_t words[sizeof...(Arguments) + 1] = {(uint64_t)arguments...};
    return engine->control(call, what, words);
}

template <typename Element>
MSDUMP_INLINE Element load_register(const char* call, Register place, Access how = Access::kLoad) {
    Element value;
    const Operand element = register_operand(place, type_of<Element>);
    engine->access(call, how, &element, sizeof value, &value);
    return value;
}

// Ends the launch, blaming the Ascend C function `call` in the current block.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] inline void fault(const char* call, const char* format,
                                                                     ...) {
    char message[256];
    va_list values;
    va_start(values, format);
    std::vsnprintf(message, sizeof message, format, values);
    va_end(values);
    engine->report("fault", call, message, true);
    __builtin_trap();
}

}  // namespace msdump_sim
