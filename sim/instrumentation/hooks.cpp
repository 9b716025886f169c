// Is linked into each kernel object. Kernels are compiled as if for ThreadSanitizer and for the check of
// signed overflow, but without those libraries, so the compiler's calls arrive here and go on to the engine.
#include <cstring>

#include "msdump_sim/engine_abi.h"

namespace {

using msdump_sim::Window;

constexpr Window kNoWindows[msdump_sim::kWindowCount] = {};

const MsdumpEngine* engine;
const Window* windows = kNoWindows;

[[gnu::always_inline]] inline void touch(const volatile void* pointer, uint64_t bytes, bool is_store) {
    const auto address = reinterpret_cast<uint64_t>(pointer);
    bool is_watched = false;
#pragma GCC unroll 4
    for (size_t number = 0; number < msdump_sim::kWindowCount; ++number)
        is_watched |= address - windows[number].start < windows[number].size;
    if (__builtin_expect(is_watched, false)) engine->touch(address, bytes, is_store);
}

// These two are laid out by the compiler.
struct IntegerType {
    uint16_t kind;
    // The logarithm of the width in bits, shifted up by one.
    uint16_t width_code;
};

struct Overflow {
    const char* file;
    uint32_t line;
    uint32_t column;
    const IntegerType* type;
};

void note_overflow(const Overflow* overflow, uint64_t left, uint64_t right, char sign) {
    const uint64_t bits = uint64_t{1} << (overflow->type->width_code >> 1U);
    if (engine == nullptr || bits > 64) return;
    const auto extended = [&](uint64_t value) {
        return static_cast<uint64_t>(static_cast<int64_t>(value << (64 - bits)) >> (64 - bits));
    };
    const uint64_t arguments[] = {extended(left), extended(right), static_cast<uint64_t>(sign), bits};
    engine->control("", msdump_sim::Control::kNoteOverflow, arguments);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
extern "C" {

void msdump_connect_hooks(const MsdumpEngine* connected) {
    engine = connected;
    windows = connected->windows;
}

void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}
void __tsan_vptr_update(void* /*place*/, void* /*table*/) {}
void __tsan_vptr_read(void* /*place*/) {}
void __tsan_read_range(void* pointer, size_t bytes) { touch(pointer, bytes, false); }
void __tsan_write_range(void* pointer, size_t bytes) { touch(pointer, bytes, true); }

#define MSDUMP_ACCESS_HOOKS(bytes)                                                     \
    void __tsan_unaligned_read##bytes(void* pointer) { touch(pointer, bytes, false); } \
    void __tsan_unaligned_write##bytes(void* pointer) { touch(pointer, bytes, true); } \
    void __tsan_read##bytes(void* pointer) { touch(pointer, bytes, false); }           \
    void __tsan_write##bytes(void* pointer) { touch(pointer, bytes, true); }

MSDUMP_ACCESS_HOOKS(1)
MSDUMP_ACCESS_HOOKS(2)
MSDUMP_ACCESS_HOOKS(4)
MSDUMP_ACCESS_HOOKS(8)
MSDUMP_ACCESS_HOOKS(16)

// Device code has no C++ atomics, so a kernel that uses them is talking to the host, and no check applies.
#define MSDUMP_UPDATE_HOOK(bits, name, builtin)                                              \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* place, uint##bits##_t value, \
                                                int /*order*/) {                             \
        return builtin(place, value, __ATOMIC_SEQ_CST);                                      \
    }

#define MSDUMP_EXCHANGE_HOOK(bits, strength)                                                                \
    bool __tsan_atomic##bits##_compare_exchange_##strength(uint##bits##_t* place, uint##bits##_t* expected, \
                                                           uint##bits##_t value, int, int) {                \
        return __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST,                 \
                                           __ATOMIC_SEQ_CST);                                               \
    }

#define MSDUMP_ATOMIC_HOOKS(bits)                                                                  \
    uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* place, int /*order*/) {        \
        return __atomic_load_n(place, __ATOMIC_SEQ_CST);                                           \
    }                                                                                              \
    void __tsan_atomic##bits##_store(uint##bits##_t* place, uint##bits##_t value, int /*order*/) { \
        __atomic_store_n(place, value, __ATOMIC_SEQ_CST);                                          \
    }                                                                                              \
    MSDUMP_UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                        \
    MSDUMP_UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                        \
    MSDUMP_UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                        \
    MSDUMP_UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                        \
    MSDUMP_UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                          \
    MSDUMP_UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)                                        \
    MSDUMP_UPDATE_HOOK(bits, fetch_nand, __atomic_fetch_nand)                                      \
    uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                                     \
        uint##bits##_t* place, uint##bits##_t expected, uint##bits##_t value, int, int) {          \
        return __sync_val_compare_and_swap(place, expected, value);                                \
    }                                                                                              \
    MSDUMP_EXCHANGE_HOOK(bits, strong)                                                             \
    MSDUMP_EXCHANGE_HOOK(bits, weak)

MSDUMP_ATOMIC_HOOKS(8)
MSDUMP_ATOMIC_HOOKS(16)
MSDUMP_ATOMIC_HOOKS(32)
MSDUMP_ATOMIC_HOOKS(64)

void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int /*order*/) {}

// The compiler leaves these three to the sanitizer's library. The linker sends the kernel's calls here.
void* __real_memcpy(void* to, const void* from, size_t bytes);
void* __real_memmove(void* to, const void* from, size_t bytes);
void* __real_memset(void* to, int byte, size_t bytes);

void* __wrap_memcpy(void* to, const void* from, size_t bytes) {
    touch(from, bytes, false);
    touch(to, bytes, true);
    return __real_memcpy(to, from, bytes);
}

void* __wrap_memmove(void* to, const void* from, size_t bytes) {
    touch(from, bytes, false);
    touch(to, bytes, true);
    return __real_memmove(to, from, bytes);
}

void* __wrap_memset(void* to, int byte, size_t bytes) {
    touch(to, bytes, true);
    return __real_memset(to, byte, bytes);
}

// Clang calls these in their place, from version 16.
void* __tsan_memcpy(void* to, const void* from, size_t bytes) { return __wrap_memcpy(to, from, bytes); }
void* __tsan_memmove(void* to, const void* from, size_t bytes) { return __wrap_memmove(to, from, bytes); }
void* __tsan_memset(void* to, int byte, size_t bytes) { return __wrap_memset(to, byte, bytes); }

void __ubsan_handle_add_overflow(void* overflow, void* left, void* right) {
    note_overflow(static_cast<Overflow*>(overflow), reinterpret_cast<uint64_t>(left),
                  reinterpret_cast<uint64_t>(right), '+');
}

void __ubsan_handle_sub_overflow(void* overflow, void* left, void* right) {
    note_overflow(static_cast<Overflow*>(overflow), reinterpret_cast<uint64_t>(left),
                  reinterpret_cast<uint64_t>(right), '-');
}

void __ubsan_handle_mul_overflow(void* overflow, void* left, void* right) {
    note_overflow(static_cast<Overflow*>(overflow), reinterpret_cast<uint64_t>(left),
                  reinterpret_cast<uint64_t>(right), '*');
}

void __ubsan_handle_divrem_overflow(void* overflow, void* left, void* right) {
    note_overflow(static_cast<Overflow*>(overflow), reinterpret_cast<uint64_t>(left),
                  reinterpret_cast<uint64_t>(right), '/');
}

void __ubsan_handle_negate_overflow(void* overflow, void* value) {
    note_overflow(static_cast<Overflow*>(overflow), 0, reinterpret_cast<uint64_t>(value), '-');
}
}
// NOLINTEND(bugprone-macro-parentheses)
