// What the copy out of L0C does to each value.
#pragma once

#include "engine/cube/cube.h"

namespace sim::cube {

constexpr bool has_word_for_each_column(QuantMode_t mode) {
    return mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8;
}

// The mode must be one that leads from the step's source type to its result type.
void require_conversion(const Core& core, const Step& step, QuantMode_t mode);

struct Conversion {
    QuantMode_t mode;
    Type source;
    bool rectifies;
    bool saturates;
    // The quantisation's parameters, by column.
    uint64_t words[kSide];
};

// For up to 16 neighbouring sums of one row.
void convert(const Conversion& conversion, const uint8_t* sums, uint8_t* results, uint64_t count);

}  // namespace sim::cube
