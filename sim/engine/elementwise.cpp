// Instructions in which each lane of the result comes from the same lane of the sources.
#include <utility>

#include "ascendc/modes.h"
#include "engine/casts.h"
#include "engine/formulas.h"
#include "engine/memory.h"
#include "engine/numbers.h"

namespace sim {
namespace {

using AscendC::CMPMODE;
using AscendC::RoundMode;

constexpr size_t kSources = std::size(Instruction{}.sources);

// Kernels compare a few lanes of a small buffer at the very end of UB. No source says whether the device
// faults on the lanes that the mask leaves out.
void keep_within_ub(const Core& core, Step& step, uint64_t wanted_lanes) {
    for (const Operand& source : step.sources) {
        const uint64_t start = source.address.at;
        if (source.address.space != Space::kUnified || source.strides.block != 1 ||
            start > kChip.unified_bytes)
            continue;
        const uint64_t room = (kChip.unified_bytes - start) / bytes_of(source.type);
        if (room >= step.active.total || room < wanted_lanes) continue;
        warn(core, kOutOfBoundsRead, step,
             "a comparison ignores its mask, so it reads past the end of UB, which the device may refuse");
        step.active.total = room;
    }
}

// The count form leaves out a last repeat that is not full. The mask forms compare every lane, unless the
// bits go to the register.
void decode_comparison(const Core& core, Step& step) {
    if (!is_real(step.sources[0].type) && static_cast<CMPMODE>(step.mode) != CMPMODE::EQ)
        fault(core, kFault, step, "int32_t can be compared only with CMPMODE::EQ");
    if (step.result.address.space == Space::kRegister) return;
    const uint32_t per_repeat = step.active.per_repeat;
    int64_t repeats = step.lanes.count;
    if (step.lanes.form == LaneChoice::Form::kCount) {
        repeats /= per_repeat;
        if (const uint64_t dropped = step.active.total % per_repeat; dropped != 0) {
            warn(core, kDroppedTail, step,
                 "the last %" PRIu64 " of %" PRId64
                 " elements are not compared: the count rounds down to a multiple of %" PRIu32,
                 dropped, step.lanes.count, per_repeat);
        }
    }
    const Lanes masked =
        std::exchange(step.active, first_lanes(core, step, per_repeat, repeats * per_repeat));
    if (repeats == 1 && masked.repeats == 1) keep_within_ub(core, step, masked.end(0));
}

bool is_scaled(const Step& step) {
    return step.sources[0].type == Type::kInt32 && step.result.type == Type::kHalf;
}

// Arithmetic that ends with a cast to a narrower type.
bool is_compound(const Step& step) {
    return step.operation >= Operation::kAdd && step.result.type != step.sources[0].type;
}

// The scale becomes the last source.
void decode_scale(const Core& core, Step& step) {
    if (!core.vector.deq_scale)
        fault(core, kFault, step, "int32_t to half needs a scale: call SetDeqScale first");
    step.sources[is_compound(step) ? 2 : 1] = {
        {msdump_sim::bits_as<uint32_t>(*core.vector.deq_scale), 0, 0, 0, Space::kValue}, Type::kFloat};
}

void decode(Core& core, Step& step) {
    step.pipe = Pipe::kVector;
    uint64_t widest = bytes_of(step.result.type);
    for (const Operand& source : step.sources) widest = std::max(widest, bytes_of(source.type));
    step.active = choose_lanes(core, step, lanes_per_repeat(widest));
    if (step.operation == Operation::kCompare) decode_comparison(core, step);
    if (is_scaled(step)) decode_scale(core, step);
    if (step.active.repeats == 0) return;
    for (size_t number = 0; number <= kSources; ++number) require_aligned(core, step, step.operand(number));
}

void measure(Core& /*core*/, const Step& step, Footprint& footprint) {
    for (size_t number = 1; number <= kSources; ++number)
        LaneLayout(step.active, step.operand(number)).measure(Use::kRead, number, footprint);
    LaneLayout(step.active, step.result).measure(Use::kWrite, 0, footprint);
}

void compare_lanes(const Step& step, const Packed* sources, Packed& result, size_t count) {
    double left[kMaxLanes];
    double right[kMaxLanes];
    unpack(step.sources[0].type, sources[0].bytes, left, count);
    unpack(step.sources[1].type, sources[1].bytes, right, count);
    // NE is the opposite of EQ, which makes it the one mode that a NaN satisfies.
    const auto mode = static_cast<CMPMODE>(step.mode);
    const bool if_less = mode == CMPMODE::LT || mode == CMPMODE::LE;
    const bool if_greater = mode == CMPMODE::GT || mode == CMPMODE::GE;
    const bool if_equal = mode != CMPMODE::LT && mode != CMPMODE::GT;
    std::memset(result.bytes, 0, kMaxLanes / 8);
    for (size_t lane = 0; lane < count; ++lane) {
        const bool holds = (if_less && left[lane] < right[lane]) ||
                           (if_greater && left[lane] > right[lane]) ||
                           (if_equal && left[lane] == right[lane]);
        result.bytes[lane / 8] |= (holds != (mode == CMPMODE::NE) && step.active.is_on(lane)) << lane % 8;
    }
}

template <typename Bits>
void select_lanes(const Packed* sources, Packed& result, size_t count) {
    for (size_t lane = 0; lane < count; ++lane)
        set_lane(result.bytes, lane,
                 lane_of<Bits>(sources[bit_of(sources[0].bytes, lane) ? 1 : 2].bytes, lane));
}

template <typename Number, typename Compute>
void compute_lanes(const Step& step, uint64_t repeat, const Packed* sources, Packed& result,
                   Compute compute) {
    const size_t count = step.active.end(repeat);
    Number values[kSources][kMaxLanes];
    const Number* rows[kSources];
    for (size_t number = 0; number < kSources; ++number) {
        const bool is_given = number == 0 || step.sources[number].address.space != Space::kNone;
        if (is_given) unpack(step.sources[number].type, sources[number].bytes, values[number], count);
        rows[number] = values[is_given ? number : 0];
    }
    if (step.operation == Operation::kProgression) {
        for (size_t lane = 0; lane < count; ++lane)
            values[2][lane] = static_cast<Number>(repeat * step.active.per_repeat + lane);
        rows[2] = values[2];
    }
    Number results[kMaxLanes];
    if (!compute(step.operation, rows, results, count)) return;
    if constexpr (std::is_same_v<Number, float>) {
        if (is_compound(step)) return narrow_lanes(step, results, result, count);
    }
    pack(step.result.type, results, result.bytes, count);
}

// It also sees lanes that are off, whose results are then not stored.
void compute_repeat(const Step& step, uint64_t repeat, const Packed* sources, Packed& result) {
    const size_t count = step.active.end(repeat);
    switch (step.operation) {
        case Operation::kMove:
            std::memcpy(result.bytes, sources[0].bytes, kRepeatBytes);
            return;
        case Operation::kSelect:
            return (bits_of(step.result.type) == 16 ? select_lanes<uint16_t>
                                                    : select_lanes<uint32_t>)(sources, result, count);
        case Operation::kCompare:
            return compare_lanes(step, sources, result, count);
        case Operation::kCast:
            return cast_lanes(step, sources[0], result, count);
        default:
            if (is_scaled(step)) return add_scaled_lanes(step, sources, result, count);
            return is_real(step.result.type) || is_compound(step)
                       ? compute_lanes<float>(step, repeat, sources, result, compute_reals<float>)
                       : compute_lanes<int64_t>(step, repeat, sources, result, compute_wholes);
    }
}

int vector_operation(const Step& step) {
    switch (step.operation) {
        case Operation::kAdd:
            return MSDUMP_VECTOR_ADD;
        case Operation::kSubtract:
            return MSDUMP_VECTOR_SUBTRACT;
        case Operation::kMultiply:
            return MSDUMP_VECTOR_MULTIPLY;
        case Operation::kDivide:
            return MSDUMP_VECTOR_DIVIDE;
        case Operation::kMaximum:
            return MSDUMP_VECTOR_MAXIMUM;
        case Operation::kMinimum:
            return MSDUMP_VECTOR_MINIMUM;
        case Operation::kAbsolute:
            return MSDUMP_VECTOR_ABSOLUTE;
        case Operation::kRectify:
            return MSDUMP_VECTOR_RECTIFY;
        case Operation::kSquareRoot:
            return MSDUMP_VECTOR_SQUARE_ROOT;
        case Operation::kReciprocal:
            return MSDUMP_VECTOR_RECIPROCAL;
        case Operation::kCast: {
            const bool is_nearest = static_cast<RoundMode>(step.mode) <= RoundMode::CAST_RINT &&
                                    (step.flags & msdump_sim::kSaturates) == 0;
            const Type other = step.sources[0].type == Type::kHalf ? Type::kFloat : Type::kHalf;
            return step.result.type == other && (is_nearest || other == Type::kFloat) ? MSDUMP_VECTOR_CONVERT
                                                                                      : MSDUMP_VECTOR_NONE;
        }
        default:
            return MSDUMP_VECTOR_NONE;
    }
}

MsdumpVectorRoutine vector_routine_for(const Core& core, const Step& step, const LaneLayout* layouts) {
    const MsdumpAccelerator* accelerator = core.launch->accelerator;
    const Type type = step.sources[0].type;
    if (accelerator == nullptr || (type != Type::kHalf && type != Type::kFloat) ||
        !layouts[1].is_in_memory() || is_compound(step))
        return nullptr;
    const auto fits = [](const LaneLayout& layout) {
        return layout.is_contiguous() || !layout.is_in_memory();
    };
    return std::all_of(layouts, layouts + 3, fits)
               ? accelerator->vector_routine(vector_operation(step), bytes_of(type))
               : nullptr;
}

// Gives the first repeat from `repeat` on that is left to the plain loop.
uint64_t run_routine(Core& core, const Step& step, MsdumpVectorRoutine routine, const LaneLayout* layouts,
                     uint64_t repeat) {
    const auto source = [&](size_t number) {
        const LaneLayout& layout = layouts[number];
        return layout.is_in_memory() ? core.deferred.source(core.local_memory, layout.repeat_start(repeat))
                                     : nullptr;
    };
    float scalar = 0;
    if (step.sources[1].address.space == Space::kValue)
        unpack(step.sources[1].type, &step.sources[1].address.at, &scalar, 1);
    return repeat + routine(core.local_memory + layouts[0].repeat_start(repeat), source(1), source(2), scalar,
                            step.active.total / step.active.per_repeat - repeat);
}

// As on the device, a repeat reads all its sources before it writes.
uint64_t execute(Core& core, const Step& step) {
    const Lanes& lanes = step.active;
    const LaneLayout layouts[] = {
        {lanes, step.result}, {lanes, step.sources[0]}, {lanes, step.sources[1]}, {lanes, step.sources[2]}};
    const MsdumpVectorRoutine routine = vector_routine_for(core, step, layouts);
    uint64_t repeat = routine != nullptr ? run_routine(core, step, routine, layouts, 0) : 0;
    if (repeat == lanes.repeats) return 0;

    core.deferred.make_all(core.local_memory);
    Packed sources[kSources]{};
    Packed result{};
    for (size_t number = 0; number < kSources; ++number) {
        const Operand& source = step.sources[number];
        if (source.address.space != Space::kValue) continue;
        with_type(source.type, [&](auto zero) {
            const auto value = lane_of<decltype(zero)>(&source.address.at, 0);
            for (size_t lane = 0; lane < lanes.per_repeat; ++lane)
                set_lane(sources[number].bytes, lane, value);
        });
    }
    while (repeat < lanes.repeats) {
        for (size_t number = 0; number < kSources; ++number) {
            if (layouts[number + 1].is_in_memory()) layouts[number + 1].load(core, repeat, sources[number]);
        }
        compute_repeat(step, repeat, sources, result);
        if (step.result.address.space == Space::kRegister) {
            std::memcpy(core.registers + step.result.address.at, result.bytes, kMaxLanes / 8);
        } else {
            layouts[0].store(core, repeat, result);
        }
        if (++repeat < lanes.repeats && routine != nullptr)
            repeat = run_routine(core, step, routine, layouts, repeat);
    }
    return 0;
}

void trace(Core& core, const Step& step, const FlowVisitor& visit) {
    const Lanes& lanes = step.active;
    const LaneLayout result(lanes, step.result);
    const LaneLayout layouts[] = {
        {lanes, step.sources[0]}, {lanes, step.sources[1]}, {lanes, step.sources[2]}};
    size_t count = 0;
    while (count < kSources && step.sources[count].address.space != Space::kNone) ++count;
    lanes.for_each([&](uint64_t repeat, uint32_t lane) {
        Element sources[kSources];
        for (size_t number = 0; number < count; ++number)
            sources[number] = layouts[number].element(repeat, lane);
        if (step.operation != Operation::kSelect) return visit(result.element(repeat, lane), sources, count);
        const Element chosen[] = {sources[bits_at(core, sources[0]) != 0 ? 1 : 2], sources[0]};
        visit(result.element(repeat, lane), chosen, std::size(chosen));
    });
}

std::optional<double> compute_widely(const Step& step, const double* sources, size_t count) {
    if (step.operation == Operation::kMove || step.operation == Operation::kSelect) return sources[0];
    if (!is_real(step.result.type) || step.operation == Operation::kProgression) return std::nullopt;
    if (step.operation == Operation::kCast) {
        if (step.result.type == step.sources[0].type) return std::nullopt;
        return count > 1 ? sources[0] * sources[1] : sources[0];
    }
    const double* rows[] = {sources, sources + (count > 1 ? 1 : 0), sources + (count > 2 ? 2 : 0)};
    double result = 0;
    if (!compute_reals(step.operation, rows, &result, 1)) return std::nullopt;
    return is_scaled(step) ? maximum((sources[0] + sources[1]) * sources[2], 0.0) : result;
}

}  // namespace

const Family kElementwise{decode, measure, execute, trace, compute_widely};

}  // namespace sim
