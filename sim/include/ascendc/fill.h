// Vector instructions that read no tensor.
#pragma once

#include "lanes.h"

namespace AscendC {

template <typename Element>
void Duplicate(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> scalar, int32_t count) {
    static_assert(sizeof(Element) == 2 || sizeof(Element) == 4,
                  "Duplicate takes only 16-bit and 32-bit types");
    msdump_sim::map_lanes("Duplicate", {count}, [scalar] { return scalar; }, dst);
}

}  // namespace AscendC
