// CANN's tiling macros, each making a plain struct whose bytes are the tiling data itself. So a kernel on the
// CPU can copy its tiling into one and read the fields by name.
#pragma once

#include <cstddef>
#include <cstdint>

// Without tiling_mirror.h the code is a kernel's, where a struct cannot have a buffer.
#ifndef MSDUMP_TILING_HOME
#define MSDUMP_TILING_HOME(field) (field)
#define MSDUMP_TILING_BINDING(Name)            \
    Name() = default;                          \
    explicit Name(void*) { __builtin_trap(); } \
    void SetDataPtr(void*) { __builtin_trap(); }
#endif

namespace optiling {
class TilingDef;
}

// Takes no room, but starts at a multiple of 8. It also keeps the size of a struct with no fields at 0.
#define MSDUMP_TILING_BOUNDARY(name) alignas(8) uint8_t name[0]

// CANN computes the offsets at run time, so no `#pragma pack` around the definition may change them.
#define BEGIN_TILING_DATA_DEF(Name)                                           \
    _Pragma("pack(push, 8)") struct Name {                                    \
        MSDUMP_TILING_BOUNDARY(msdump_start);                                 \
        MSDUMP_TILING_BINDING(Name)                                           \
        size_t GetDataSize() const { return sizeof *this; }                   \
        void SaveToBuffer(void* buffer, size_t capacity) const {              \
            if (capacity >= sizeof *this && MSDUMP_TILING_HOME(this) == this) \
                __builtin_memcpy(buffer, this, sizeof *this);                 \
        }

#define TILING_DATA_FIELD_DEF(Type, name)                \
    Type name = {};                                      \
    void set_##name(Type msdump_value) {                 \
        this->name = msdump_value;                       \
        *MSDUMP_TILING_HOME(&this->name) = msdump_value; \
    }                                                    \
    Type get_##name() const { return this->name; }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                       \
    Type name[count] = {};                                                 \
    void set_##name(const Type* msdump_values) {                           \
        __builtin_memmove(get_##name(), msdump_values, sizeof this->name); \
    }                                                                      \
    Type* get_##name() { return MSDUMP_TILING_HOME(this->name); }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    alignas(8) Type name;                        \
    MSDUMP_TILING_BOUNDARY(msdump_after_##name);

// clang-format off
#define END_TILING_DATA_DEF }; _Pragma("pack(pop)")
// clang-format on

// A struct, because g++ leaves an unused alias in a namespace out of the debugging information.
#define REGISTER_TILING_DATA_CLASS(Operator, Name) \
    struct msdump_tiling_of_##Operator {           \
        Name data;                                 \
    };
