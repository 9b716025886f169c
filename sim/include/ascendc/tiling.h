// The macros by which a kernel gets its tiling data and its tiling key.
//
// REGISTER_TILING_DEFAULT and REGISTER_TILING_FOR_TILINGKEY are not defined: `msdump sim cc` reads them from
// the preprocessed text, takes them out, and writes the struct's name in place of __msdump_tiling_type__.
#pragma once

#include <cstddef>
#include <cstdint>

namespace msdump_sim {

inline thread_local uint64_t tiling_key;

inline bool tiling_key_is(uint64_t key) { return key == tiling_key; }

// The device fetches tiling data with code of the vendor's, so no check sees this copy.
[[gnu::no_sanitize_thread, gnu::noinline]] inline void copy_unchecked(void* to, const void* from,
                                                                      size_t bytes) {
    for (size_t at = 0; at < bytes; ++at)
        static_cast<uint8_t*>(to)[at] = static_cast<const volatile uint8_t*>(from)[at];
}

template <typename Data>
void load_tiling(Data& data, const void* tiling, size_t offset = 0) {
    copy_unchecked(&data, static_cast<const uint8_t*>(tiling) + offset, sizeof data);
}

}  // namespace msdump_sim

// The build defines TILING_KEY_VAR where the source needs the key as a constant.
#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#else
#define TILING_KEY_IS(key) (::msdump_sim::tiling_key_is(key))
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
    [[maybe_unused]] Struct name;                         \
    ::msdump_sim::load_tiling(name, tiling);

#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(__msdump_tiling_type__, name, tiling)

#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) \
    decltype(Struct::member) name;                           \
    ::msdump_sim::load_tiling(name, tiling, offsetof(Struct, member));

#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling)  \
    GET_TILING_DATA_WITH_STRUCT(Struct, msdump_##name, tiling) \
    Struct* name = &msdump_##name;
// NOLINTEND(bugprone-macro-parentheses)

#define REGISTER_NONE_TILING
#define __tiling_data_ptr__
