#include "checks/narrowing.h"

#include <utility>

namespace sim {
namespace {

// As in ascendc/narrowing.h.
constexpr uint32_t kWidthBits = 0xff;
constexpr uint32_t kConversionBit = 1U << 8U;
constexpr uint32_t kUseBit = 1U << 9U;
constexpr uint32_t kConversionShift = 16;

struct Parameter {
    const char* name;
    int64_t value;
    // A stride counts for nothing if there is only one row or repeat.
    bool is_used;
};

std::vector<Parameter> parameters_of_copy(const Step& step) {
    const auto given = [&](size_t number) { return static_cast<int64_t>(step.parameters[number]); };
    if (step.operation == Operation::kCopyBytes)
        return {{"count", given(0) / static_cast<int64_t>(bytes_of(step.result.type)), true}};
    if (step.operation != Operation::kCopyBlocks && step.operation != Operation::kCopyPadded) return {};
    const bool has_rows = given(0) > 1;
    return {{"blockCount", given(0), true},
            {"blockLen", given(1), true},
            {"srcStride", given(2), has_rows},
            {"dstStride", given(3), has_rows}};
}

// Counts come before strides.
std::vector<Parameter> parameters_of(const Core& core, const Step& step) {
    if (step.family == &kCopies) return parameters_of_copy(step);
    if (step.lanes.form == LaneChoice::Form::kCount) return {{"count", step.lanes.count, true}};
    const bool has_repeats = step.active.repeats > 1;
    std::vector<Parameter> parameters{
        {"repeat count", step.lanes.count,
         !core.vector.counter_mode || step.lanes.form == LaneChoice::Form::kWholeRepeats}};
    if (step.operation == Operation::kReduceGroups)
        parameters.push_back({"repeat stride", static_cast<int64_t>(step.parameters[2]), has_repeats});
    for (size_t number = 0; number <= std::size(step.sources); ++number) {
        const Operand& operand = step.operand(number);
        if (operand.address.space != Space::kUnified || operand.strides.repeat == Strides::kContiguous)
            continue;
        const bool has_blocks = step.active.repeats != 0 &&
                                uint64_t{step.active.end(0)} * bits_of(operand.type) > kBlockBytes * 8;
        parameters.push_back({"repeat stride", operand.strides.repeat, has_repeats});
        parameters.push_back({"block stride", operand.strides.block, has_blocks});
    }
    return parameters;
}

}  // namespace

void NarrowingCheck::begin_block(const Core& core) { blocks_[core.slot] = {}; }

void NarrowingCheck::note(const Core& core, const Cut& cut) {
    Block& block = blocks_[core.slot];
    const uint32_t conversion = cut.bits >> kConversionShift;
    if ((cut.bits & kUseBit) != 0) {
        block.in_use = static_cast<uint64_t>(cut.before);
    } else if ((cut.bits & kConversionBit) == 0) {
        block.cuts.add(cut);
    } else if (cut.before == cut.after) {
        block.conversions.erase(conversion);
    } else {
        block.conversions[conversion] = {cut.before, cut.after, cut.bits & kWidthBits, cut.site};
    }
}

void NarrowingCheck::check_cuts(const Core& core, const Step& step) {
    Block& block = blocks_[core.slot];
    const uint64_t in_use = std::exchange(block.in_use, 0);
    if (block.cuts.added == 0 && block.conversions.empty()) return;
    const std::vector<Parameter> parameters = parameters_of(core, step);
    // Says whether the instruction has taken the number.
    const auto judge = [&](const Cut& cut) {
        const auto holding = [&](bool is_used) {
            return std::find_if(parameters.begin(), parameters.end(), [&](const Parameter& each) {
                return each.value == cut.after && each.is_used == is_used;
            });
        };
        const auto used = holding(true);
        const bool may_be_unused = holding(false) != parameters.end();
        // A count of 0 makes every stride unused, and is the likelier victim.
        if (used != parameters.end() && (!may_be_unused || cut.after == 0)) {
            observations_.add({{"narrowed", Severity::kWarning, cut.site, step.site}}, [&] {
                return std::string(BlockName(core.block).text) + ": " + std::to_string(cut.before) +
                       " is narrowed to " + std::to_string(cut.bits) + " bits and wraps to " +
                       std::to_string(cut.after) + ", which is the " + used->name + " of " + step.call +
                       " at " + kOtherPlace + ": split the work into several calls";
            });
        }
        return used != parameters.end() || may_be_unused;
    };
    for (const auto& [conversion, cut] : block.conversions) {
        if ((in_use >> conversion % 64 & 1U) != 0) judge(cut);
    }
    bool is_any_left = false;
    for (Cut& cut : block.cuts.items) {
        if (cut.bits != 0 && judge(cut)) cut.bits = 0;
        is_any_left |= cut.bits != 0;
    }
    if (!is_any_left) block.cuts = {};
}

}  // namespace sim
