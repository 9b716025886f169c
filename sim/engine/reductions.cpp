// Sums, maxima and minima over lanes, in the order in which the device combines them.
#include <numeric>

#include "ascendc/modes.h"
#include "engine/formulas.h"
#include "engine/lanes.h"
#include "engine/memory.h"
#include "engine/numbers.h"

namespace sim {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

// The result for a stretch of lanes. An extreme comes with the first lane that holds it.
struct Reduced {
    bool has_lanes = false;
    float value = 0;
    uint32_t index = 0;
};

// How a step divides its lanes, and where it puts what.
struct Shape {
    explicit Shape(const Step& step)
        : type(static_cast<ReduceType>(step.mode)),
          order(type == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE
                                        : static_cast<ReduceOrder>(step.parameters[0])),
          is_grouped(step.operation == Operation::kReduceGroups),
          group(is_grouped ? step.parameters[1] : step.active.per_repeat),
          groups(step.active.per_repeat / group),
          value_bytes(bytes_of(step.result.type)),
          // An index is raw integer bits, as wide as the element unless it stands alone.
          result_bytes(order == ReduceOrder::ORDER_ONLY_VALUE   ? value_bytes
                       : order == ReduceOrder::ORDER_ONLY_INDEX ? sizeof(uint32_t)
                                                                : 2 * value_bytes) {}

    ReduceType type;
    ReduceOrder order;
    bool is_grouped;
    uint32_t group;
    uint32_t groups;
    uint64_t value_bytes;
    uint64_t result_bytes;

    bool has_value() const { return order != ReduceOrder::ORDER_ONLY_INDEX; }
    uint64_t value_offset() const { return order == ReduceOrder::ORDER_INDEX_VALUE ? value_bytes : 0; }
    uint64_t index_offset() const { return order == ReduceOrder::ORDER_VALUE_INDEX ? value_bytes : 0; }
    uint64_t index_bytes() const { return result_bytes - (has_value() ? value_bytes : 0); }
    uint64_t value_register() const {
        return type == ReduceType::SUM ? msdump_sim::kSum : msdump_sim::kExtreme;
    }
};

// A group with no lane on has no result. `visit` gets the repeat, the group's first lane and the address.
template <typename Visit>
void for_each_group(const Step& step, const Shape& shape, uint64_t repeat, Visit visit) {
    const uint32_t end = step.active.end(repeat);
    for (uint32_t position = 0, first = 0; first < end; ++position, first += shape.group) {
        uint32_t lane = first;
        while (lane < std::min(first + shape.group, end) && !step.active.is_on(lane)) ++lane;
        if (lane == std::min(first + shape.group, end)) continue;
        visit(first, step.result.address.at +
                         (repeat * step.parameters[2] * shape.groups + position) * shape.result_bytes);
    }
}

// A sum may go to its register alone.
bool has_one_result(const Step& step) {
    return step.operation != Operation::kReduceGroups && step.result.address.space != Space::kNone;
}

// The second source is scratch, in which the library keeps a value, or a value and an index, for each whole
// repeat. Its later rounds need a little more, which is left out.
uint64_t scratch_bytes(const Step& step, const Shape& shape) {
    if (step.sources[1].address.space == Space::kNone) return 0;
    const uint64_t repeats = std::max<uint64_t>(step.active.total / step.active.per_repeat, 1);
    if (shape.index_bytes() != 0 && step.active.repeats == 1) return 0;
    return repeats * shape.value_bytes * (shape.type == ReduceType::SUM ? 1 : 2);
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    step.active = choose_lanes(core, step, lanes_per_repeat(bytes_of(step.result.type)));
    if (step.active.repeats == 0) return;
    const Shape shape(step);
    const uint64_t offset = step.result.address.at - step.result.address.origin;
    for (const uint64_t unit :
         {std::min(shape.groups * shape.value_bytes, kBlockBytes), shape.result_bytes}) {
        if (offset % unit == 0) continue;
        fault(core, kMisaligned, step,
              "the result starts at offset %" PRId64 " of its buffer, which is not a multiple of %" PRIu64
              " bytes",
              static_cast<int64_t>(offset), unit);
    }
    require_aligned(core, step, step.sources[0]);
}

void measure(Core& core, const Step& step, Footprint& footprint) {
    if (step.active.repeats == 0) return;
    const Shape shape(step);
    LaneLayout(step.active, step.sources[0]).measure(Use::kRead, 1, footprint);
    // This ends a count that would take for ever.
    if (step.active.repeats > UINT8_MAX) {
        for (const Range& range : footprint) require_memory(core, step, step.sources[0].address, range);
    }
    const auto add_result = [&](uint32_t /*first*/, uint64_t address) {
        footprint.add(Space::kUnified, Use::kWrite, 0, address, shape.result_bytes);
    };
    for (uint64_t repeat = 0; shape.is_grouped && repeat < step.active.repeats; ++repeat)
        for_each_group(step, shape, repeat, add_result);
    if (has_one_result(step)) add_result(0, step.result.address.at);
    footprint.add(Space::kUnified, Use::kWrite, 2, step.sources[1].address.at, scratch_bytes(step, shape));
}

Reduced combine(const Step& step, const Reduced& left, const Reduced& right) {
    if (!left.has_lanes) return right;
    if (!right.has_lanes) return left;
    const auto type = static_cast<ReduceType>(step.mode);
    if (type == ReduceType::SUM) {
        const float sum = left.value + right.value;
        return {true, step.result.type == Type::kHalf ? static_cast<float>(half(sum)) : sum, 0};
    }
    const bool is_beaten = type == ReduceType::MAX ? right.value > left.value : right.value < left.value;
    return is_beaten || (std::isnan(right.value) && !std::isnan(left.value)) ? right : left;
}

// Neighbours first, then neighbouring pairs, and so on. `size` is a power of two.
Reduced reduce_tree(const Step& step, uint64_t repeat, const float* values, uint32_t first, uint32_t size) {
    Reduced level[kMaxLanes / 2];
    const uint32_t end = step.active.end(repeat);
    const auto leaf = [&](uint32_t lane) {
        return lane < end && step.active.is_on(lane) ? Reduced{true, values[lane], lane} : Reduced{};
    };
    size /= 2;
    for (uint32_t pair = 0; pair < size; ++pair)
        level[pair] = combine(step, leaf(first + 2 * pair), leaf(first + 2 * pair + 1));
    for (; size > 1; size /= 2) {
        for (size_t pair = 0; pair < size / 2; ++pair)
            level[pair] = combine(step, level[2 * pair], level[2 * pair + 1]);
    }
    return level[0];
}

void store(Core& core, const Step& step, const Shape& shape, uint64_t address, const Reduced& result) {
    uint8_t* const target = core.local_memory + address;
    if (shape.has_value()) pack(step.result.type, &result.value, target + shape.value_offset(), 1);
    std::memcpy(target + shape.index_offset(), &result.index, shape.index_bytes());
}

void keep_in_scratch(const Step& step, const Shape& shape, std::vector<uint8_t>& scratch, uint64_t repeat,
                     const Reduced& result) {
    const bool has_index = shape.type != ReduceType::SUM;
    const uint64_t at = repeat * shape.value_bytes * (has_index ? 2 : 1);
    if (at >= scratch.size()) return;
    pack(step.result.type, &result.value, &scratch[at], 1);
    if (has_index) std::memcpy(&scratch[at + shape.value_bytes], &result.index, shape.value_bytes);
}

uint64_t execute(Core& core, const Step& step) {
    if (step.active.repeats == 0) return 0;
    const Shape shape(step);
    const LaneLayout source(step.active, step.sources[0]);
    Packed packed{};
    // As a tree, entry n waits for another 2^n repeats to pair with.
    Reduced waiting[32];
    // It is written last, because it may be the source.
    std::vector<uint8_t> scratch(scratch_bytes(step, shape));
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        float values[kMaxLanes];
        source.load(core, repeat, packed);
        unpack(step.result.type, packed.bytes, values, step.active.per_repeat);
        Reduced result;
        for_each_group(step, shape, repeat, [&](uint32_t first, uint64_t address) {
            result = reduce_tree(step, repeat, values, first, shape.group);
            if (shape.is_grouped) store(core, step, shape, address, result);
        });
        keep_in_scratch(step, shape, scratch, repeat, result);
        result.index += repeat * step.active.per_repeat;
        unsigned level = 0;
        for (; step.operation == Operation::kReduceAsTree && (repeat >> level & 1U) != 0; ++level) {
            result = combine(step, waiting[level], result);
            waiting[level] = {};
        }
        waiting[level] = combine(step, waiting[level], result);
    }
    if (shape.groups != 1) return 0;
    Reduced overall;
    for (const Reduced& earlier : waiting) overall = combine(step, earlier, overall);
    if (shape.index_bytes() == 0) keep_in_scratch(step, shape, scratch, 0, overall);
    std::copy(scratch.begin(), scratch.end(), core.local_memory + step.sources[1].address.at);
    if (has_one_result(step)) store(core, step, shape, step.result.address.at, overall);
    pack(step.result.type, &overall.value, core.registers + shape.value_register(), 1);
    if (shape.type != ReduceType::SUM) set_lane(core.registers + msdump_sim::kExtremeIndex, 0, overall.index);
    return 0;
}

void trace(Core& /*core*/, const Step& step, const FlowVisitor& visit) {
    if (step.active.repeats == 0) return;
    const Shape shape(step);
    const LaneLayout source(step.active, step.sources[0]);
    std::vector<Element> lanes;
    const auto visit_result = [&](uint64_t address) {
        if (shape.has_value())
            visit({Space::kUnified, step.result.type, (address + shape.value_offset()) * 8}, lanes.data(),
                  lanes.size());
        if (shape.index_bytes() == 0) return;
        const Type index_type = shape.index_bytes() == sizeof(uint16_t) ? Type::kUint16 : Type::kUint32;
        visit({Space::kUnified, index_type, (address + shape.index_offset()) * 8}, lanes.data(),
              lanes.size());
    };
    // The registers come first, because a result may take the place of a source.
    if (shape.groups == 1) {
        step.active.for_each(
            [&](uint64_t repeat, uint32_t lane) { lanes.push_back(source.element(repeat, lane)); });
        visit({Space::kRegister, step.result.type, shape.value_register() * 8}, lanes.data(), lanes.size());
        if (shape.type != ReduceType::SUM)
            visit({Space::kRegister, Type::kUint32, uint64_t{msdump_sim::kExtremeIndex} * 8}, lanes.data(),
                  lanes.size());
    }
    if (has_one_result(step)) visit_result(step.result.address.at);
    for (uint64_t at = step.sources[1].address.at, end = at + scratch_bytes(step, shape); at < end;
         at += shape.value_bytes) {
        if (at - step.result.address.at >= shape.result_bytes)
            visit({Space::kUnified, step.result.type, at * 8}, nullptr, 0);
    }
    if (!shape.is_grouped) return;
    for (uint64_t repeat = 0; repeat < step.active.repeats; ++repeat) {
        for_each_group(step, shape, repeat, [&](uint32_t first, uint64_t address) {
            lanes.clear();
            for (uint32_t lane = first; lane < std::min(first + shape.group, step.active.end(repeat));
                 ++lane) {
                if (step.active.is_on(lane)) lanes.push_back(source.element(repeat, lane));
            }
            visit_result(address);
        });
    }
}

std::optional<double> compute_widely(const Step& step, const double* sources, size_t count) {
    const auto type = static_cast<ReduceType>(step.mode);
    if (type == ReduceType::SUM) return std::accumulate(sources, sources + count, 0.0);
    return std::accumulate(sources, sources + count, sources[0],
                           type == ReduceType::MAX ? maximum<double> : minimum<double>);
}

}  // namespace

const Family kReductions{decode, measure, execute, trace, compute_widely};

}  // namespace sim
