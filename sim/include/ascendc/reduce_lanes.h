// Sums, maxima and minima over lanes, in the order in which the device combines them.
#pragma once

#include "arithmetic.h"

namespace AscendC {

enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace msdump_sim {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

// The result for a stretch of lanes. An extreme comes with the first lane that holds it.
template <typename Element>
struct Reduced {
    bool has_lanes = false;
    Element value{};
    uint32_t index = 0;
};

template <typename Element>
Reduced<Element> combine(ReduceType type, const Reduced<Element>& left, const Reduced<Element>& right) {
    if (!left.has_lanes) return right;
    if (!right.has_lanes) return left;
    if (type == ReduceType::SUM) return {true, left.value + right.value, 0};
    const bool beaten = type == ReduceType::MAX ? right.value > left.value : right.value < left.value;
    return beaten || (lane::is_nan(right.value) && !lane::is_nan(left.value)) ? right : left;
}

// Neighbours first, then neighbouring pairs, and so on. `size` is a power of two.
template <typename Element>
[[gnu::noinline]] Reduced<Element> reduce_tree(ReduceType type, const Lanes& lanes, uint64_t repeat,
                                               const Element* values, uint32_t first, uint32_t size) {
    static_assert(is_one_of<Element, half, float>, "reductions take only half, float");
    Reduced<Element> level[kMaxLanes];
    const uint32_t end = lanes.end(repeat);
    for (uint32_t lane = first; lane < first + size; ++lane) {
        if (lane < end && lanes.is_on(lane)) level[lane - first] = {true, values[lane], lane};
    }
    for (; size > 1; size /= 2) {
        for (size_t pair = 0; pair < size / 2; ++pair)
            level[pair] = combine(type, level[2 * pair], level[2 * pair + 1]);
    }
    return level[0];
}

inline void require_multiple(const char* call, const LocalAddress& dst, uint64_t bytes) {
    if (dst.offset % bytes == 0) return;
    fault_as(kMisaligned, call,
             "the result starts at offset %" PRId64 " of its buffer, which is not a multiple of %" PRIu64
             " bytes",
             static_cast<int64_t>(dst.offset), bytes);
}

// Writes the parts of a result that `order` asks for. An index is raw integer bits, as wide as the element
// unless it stands alone.
template <typename Element>
void store_reduced(const char* call, const LocalAddress& dst, uint64_t position,
                   const Reduced<Element>& result, ReduceOrder order) {
    uint8_t bytes[2 * sizeof(Element)];
    uint64_t size = sizeof bytes;
    const bool index_first = order == ReduceOrder::ORDER_INDEX_VALUE;
    __builtin_memcpy(bytes + (index_first ? sizeof(Element) : 0), &result.value, sizeof(Element));
    __builtin_memcpy(bytes + (index_first ? 0 : sizeof(Element)), &result.index, sizeof(Element));
    if (order == ReduceOrder::ORDER_ONLY_VALUE) size = sizeof(Element);
    if (order == ReduceOrder::ORDER_ONLY_INDEX) {
        size = sizeof result.index;
        __builtin_memcpy(bytes, &result.index, size);
    }
    require_multiple(call, dst, size);
    __builtin_memcpy(dst.advanced(position * size).writable(call, size), bytes, size);
}

template <typename Element>
void remember(ReduceType type, const Reduced<Element>& result) {
    VectorState& state = core().vector;
    __builtin_memcpy(type == ReduceType::SUM ? &state.sum_bits : &state.extreme_bits, &result.value,
                     sizeof(Element));
    if (type != ReduceType::SUM) state.extreme_index = result.index;
}

// One result for each `group` lanes of each repeat. A group with no lane on writes nothing.
template <typename Element>
void reduce_groups(ReduceType type, const Lanes& lanes, uint32_t group,
                   const AscendC::LocalTensor<Element>& dst, const AscendC::LocalTensor<Element>& src,
                   uint16_t dst_stride, Strides strides, ReduceOrder order = ReduceOrder::ORDER_ONLY_VALUE) {
    if (lanes.repeats == 0) return;
    if (type == ReduceType::SUM) order = ReduceOrder::ORDER_ONLY_VALUE;
    const uint32_t groups = lanes.per_repeat / group;
    require_multiple(lanes.call, address_of(dst),
                     groups * sizeof(Element) < kDataBlockBytes ? groups * sizeof(Element) : kDataBlockBytes);
    Operand source(lanes, src, strides);
    Reduced<Element> overall;
    for (uint64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        const Element* values = source.load(repeat);
        Reduced<Element> results[kMaxLanes / 2];
        for (uint32_t position = 0; position < groups; ++position)
            results[position] = reduce_tree(type, lanes, repeat, values, position * group, group);
        for (uint32_t position = 0; position < groups; ++position) {
            if (results[position].has_lanes)
                store_reduced(lanes.call, address_of(dst), repeat * dst_stride * groups + position,
                              results[position], order);
        }
        results[0].index += repeat * lanes.per_repeat;
        overall = combine(type, overall, results[0]);
    }
    if (groups == 1) remember(type, overall);
}

// One result for all lanes. The repeats' results are combined as a tree too, or else one after another.
template <typename Element>
Reduced<Element> reduce_all(ReduceType type, const Lanes& lanes, const AscendC::LocalTensor<Element>& src,
                            Strides strides, bool as_tree) {
    Operand source(lanes, src, strides);
    // Entry n waits for another 2^n repeats to pair with.
    Reduced<Element> waiting[32];
    for (uint64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        auto result = reduce_tree(type, lanes, repeat, source.load(repeat), 0, lanes.per_repeat);
        result.index += repeat * lanes.per_repeat;
        unsigned level = 0;
        for (; as_tree && (repeat >> level & 1U) != 0; ++level) {
            result = combine(type, waiting[level], result);
            waiting[level] = {};
        }
        waiting[level] = combine(type, waiting[level], result);
    }
    Reduced<Element> overall;
    for (const auto& earlier : waiting) overall = combine(type, earlier, overall);
    return overall;
}

template <typename Element>
void reduce_to_one(ReduceType type, const Lanes& lanes, const AscendC::LocalTensor<Element>& dst,
                   const AscendC::LocalTensor<Element>& src, Strides strides, bool as_tree, bool with_index) {
    if (lanes.repeats == 0) return;
    const auto result = reduce_all(type, lanes, src, strides, as_tree);
    store_reduced(lanes.call, address_of(dst), 0, result,
                  with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE);
    remember(type, result);
}

}  // namespace msdump_sim
