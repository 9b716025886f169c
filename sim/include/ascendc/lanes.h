// The one loop behind every vector instruction. An instruction supplies only what it does to a single lane.
#pragma once

#include <type_traits>

#include "tensor.h"

namespace msdump_sim {

template <typename Element, typename... Allowed>
inline constexpr bool is_one_of = (std::is_same_v<Element, Allowed> || ...);

// Keeps a scalar operand out of deduction, so that `Adds(dst, src, 1.5, n)` takes its type from the tensors.
template <typename Element>
using Scalar = std::enable_if_t<true, Element>;

// Which lanes an instruction touches, and where they lie in each operand. This is the count form.
struct FirstLanes {
    int32_t count;

    template <typename Element>
    uint64_t extent() const {
        return static_cast<uint64_t>(count) * sizeof(Element);
    }
};

template <typename Element>
Element load_lane(const uint8_t* operand, int32_t lane) {
    Element value;
    __builtin_memcpy(&value, operand + lane * sizeof(Element), sizeof value);
    return value;
}

template <typename Operation, typename Result, typename... Sources>
void map_lanes(const char* call, FirstLanes lanes, Operation operation,
               const AscendC::LocalTensor<Result>& dst, const AscendC::LocalTensor<Sources>&... sources) {
    if (lanes.count < 0) fault(call, "the count is %" PRId32, lanes.count);
    if (lanes.count == 0) return;
    uint8_t* results = address_of(dst).aligned(call).writable(call, lanes.extent<Result>());
    const auto run = [&](auto... operands) {
        for (int32_t lane = 0; lane < lanes.count; ++lane) {
            const auto result = static_cast<Result>(operation(load_lane<Sources>(operands, lane)...));
            __builtin_memcpy(results + lane * sizeof result, &result, sizeof result);
        }
    };
    run(address_of(sources).aligned(call).readable(call, lanes.extent<Sources>())...);
}

}  // namespace msdump_sim
