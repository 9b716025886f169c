// Element types and formats, as host code names them.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "type_lists.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;
// GetSizeByDataType adds this to the bits of a type that is smaller than a byte.
inline constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define MSDUMP_DATA_TYPE(name, number, bits) DT_##name = (number),
#define MSDUMP_FORMAT(name, number) FORMAT_##name = (number),
enum DataType : int32_t { MSDUMP_GE_DATA_TYPES(MSDUMP_DATA_TYPE) DT_MAX };
enum Format : int32_t { MSDUMP_GE_FORMATS(MSDUMP_FORMAT) FORMAT_END, FORMAT_MAX = 0xff };
#undef MSDUMP_DATA_TYPE
#undef MSDUMP_FORMAT

}  // namespace ge

namespace msdump_sim {

struct GraphDataType {
    ge::DataType type;
    const char* name;
    int32_t bits;
};

struct GraphFormat {
    ge::Format format;
    const char* name;
};

#define MSDUMP_DATA_TYPE(name, number, bits) {ge::DataType{number}, "DT_" #name, bits},
#define MSDUMP_FORMAT(name, number) {ge::Format{number}, #name},
inline constexpr GraphDataType kGraphDataTypes[] = {MSDUMP_GE_DATA_TYPES(MSDUMP_DATA_TYPE)};
inline constexpr GraphFormat kGraphFormats[] = {MSDUMP_GE_FORMATS(MSDUMP_FORMAT)};
#undef MSDUMP_DATA_TYPE
#undef MSDUMP_FORMAT

inline constexpr ge::DataType kUndefinedDataType{28};
inline constexpr ge::Format kPlainFormat{2};
inline constexpr ge::Format kReservedFormat{40};

// 0 for a type with no fixed size.
constexpr int32_t bits_of(ge::DataType type) {
    for (const GraphDataType& each : kGraphDataTypes)
        if (each.type == type) return each.bits;
    return 0;
}

}  // namespace msdump_sim

namespace ge {

inline int GetSizeByDataType(DataType type) {
    const int32_t bits = msdump_sim::bits_of(type);
    if (bits == 0) return -1;
    return bits % 8 == 0 ? bits / 8 : kDataTypeSizeBitOffset + bits;
}

inline int64_t GetSizeInBytes(int64_t count, DataType type) {
    const int64_t bits = msdump_sim::bits_of(type);
    int64_t total = 0;
    if (count < 0 || bits == 0 || __builtin_mul_overflow(count, bits, &total)) return -1;
    return total / 8 + (total % 8 != 0 ? 1 : 0);
}

// A format's number holds the format in its low byte, then 16 bits of sub-format, then a code for C0.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) != 0; }
inline int32_t GetC0Format(int32_t format) { return (format >> 24) & 0xf; }
inline bool HasC0Format(int32_t format) { return GetC0Format(format) != 0; }
inline int64_t GetC0Value(int32_t format) {
    return HasC0Format(format) ? 1 << (GetC0Format(format) - 1) : -1;
}

inline const char* GetFormatName(Format format) {
    for (const msdump_sim::GraphFormat& each : msdump_sim::kGraphFormats)
        if (each.format == GetPrimaryFormat(format)) return each.name;
    return "UNKNOWN";
}

}  // namespace ge
