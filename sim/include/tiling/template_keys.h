// GET_TPL_TILING_KEY, which packs the values of a kernel's template arguments into a tiling key.
#pragma once

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <vector>

#include "../graph/type_lists.h"
#include "template_constants.h"

#define MSDUMP_DATA_TYPE(name, number, bits) C_DT_##name = (number),
#define MSDUMP_FORMAT(name, number) C_FORMAT_##name = (number),
enum C_DataType { MSDUMP_GE_DATA_TYPES(MSDUMP_DATA_TYPE) };
enum C_Format { MSDUMP_GE_FORMATS(MSDUMP_FORMAT) };
#undef MSDUMP_DATA_TYPE
#undef MSDUMP_FORMAT

inline constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

namespace msdump_sim {

struct KeyField {
    const char* name;
    uint32_t bits;
    // For an integer, the key holds the value's place in this list. Otherwise it holds the value.
    std::vector<uint64_t> listed;
};

// `items` are the values of a list. Otherwise they are a count of ranges, their ends, and more values.
inline KeyField integer_field(const char* name, uint32_t bits, int form, const std::vector<uint64_t>& items) {
    if (form == ASCENDC_TPL_UI_LIST) return {name, bits, items};
    KeyField field{name, bits, {}};
    size_t at = 1;
    for (uint64_t range = 0; range < items.at(0); ++range, at += 2)
        for (uint64_t value = items.at(at); value <= items.at(at + 1); ++value) field.listed.push_back(value);
    for (; form == ASCENDC_TPL_UI_MIX && at < items.size(); ++at) field.listed.push_back(items[at]);
    return field;
}

template <typename... Values>
std::vector<uint64_t> key_values(Values... values) {
    return {static_cast<uint64_t>(values)...};
}

inline uint64_t packed_key(const std::vector<KeyField>& fields, const std::vector<uint64_t>& values) {
    uint64_t key = 0;
    uint32_t shift = 0;
    for (size_t at = 0; at < std::min(fields.size(), values.size()); ++at) {
        const KeyField& field = fields[at];
        const auto place = std::find(field.listed.begin(), field.listed.end(), values[at]);
        if (!field.listed.empty() && place == field.listed.end()) {
            std::fprintf(stderr, "msdump: %s is %" PRIu64 ", which its ASCENDC_TPL_UINT_DECL does not list\n",
                         field.name, values[at]);
            return INVALID_TILING_KEY;
        }
        if (shift + field.bits > 64) {
            std::fprintf(stderr, "msdump: %s does not fit the 64 bits of a tiling key\n", field.name);
            return INVALID_TILING_KEY;
        }
        key |= (field.listed.empty() ? values[at] : static_cast<uint64_t>(place - field.listed.begin()))
               << shift;
        shift += field.bits;
    }
    return key;
}

}  // namespace msdump_sim

#define ASCENDC_TPL_BOOL_DECL(name, ...) \
    ::msdump_sim::KeyField {             \
        #name, 1, {}                     \
    }
#define ASCENDC_TPL_DTYPE_DECL(name, ...) \
    ::msdump_sim::KeyField {              \
        #name, 8, {}                      \
    }
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_UINT_DECL(name, bits, form, ...) \
    ::msdump_sim::integer_field(#name, bits, form, ::msdump_sim::key_values(__VA_ARGS__))
#define ASCENDC_TPL_ARGS_DECL(Operator, ...) \
    static const std::vector<::msdump_sim::KeyField> msdump_key_fields { __VA_ARGS__ }

// The selection only tells the kernel's build which keys to compile.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) \
    ::msdump_sim::packed_key(msdump_key_fields, ::msdump_sim::key_values(__VA_ARGS__))
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
