#include "engine/cube/unit_flags.h"

#include <algorithm>
#include <utility>

#include "engine/cube/cube.h"

namespace sim::cube {
namespace {

constexpr uint64_t kLargeProductTiles = 10;

bool uses_unit_flags(const Step& step) {
    return (step.operation == kMmad || step.operation == kFixpipe) &&
           (step.mode == kKeepsUnitFlag || step.mode == kFlipsUnitFlag);
}

// An address outside L0C is a fault once the step runs.
size_t flag_number(uint64_t address) {
    return (address - start_of(Space::kL0C)) % size_of(Space::kL0C) / kUnitFlagBytes;
}

UnitState first_flag(const Core& core, const Step& step) {
    return core.unit_flags[flag_number((step.operation == kMmad ? step.result : step.sources[0]).address.at)];
}

}  // namespace

void require_unit_flag(const Core& core, const Step& step) {
    if (step.mode != kNoUnitFlag && !uses_unit_flags(step))
        fault(core, kFlagMisuse, step, "unitFlag is %d, and must be 0, 2 or 3", step.mode);
}

bool awaits_unit_flag(const Core& core, const Step& step) {
    return uses_unit_flags(step) && (first_flag(core, step) == UnitState::kSet) == (step.operation == kMmad);
}

std::optional<Pipe> pass_unit_flags(Core& core, const Step& step, const Footprint& footprint) {
    if (step.operation == kFixpipe && step.mode == kClearsUnitFlags)
        std::fill(std::begin(core.unit_flags), std::end(core.unit_flags), UnitState::kJustCleared);
    if (!uses_unit_flags(step)) return std::nullopt;
    const bool is_product = step.operation == kMmad;
    const UnitState after = (step.mode == kFlipsUnitFlag) == is_product ? UnitState::kSet
                            : is_product                                ? UnitState::kClear
                                                                        : UnitState::kJustCleared;
    bool follows_copy = false;
    for (const Range& range : footprint) {
        if (range.space != Space::kL0C || range.operand > 1) continue;
        for (size_t flag = flag_number(range.start); flag <= flag_number(range.end() - 1); ++flag)
            follows_copy |= std::exchange(core.unit_flags[flag], after) == UnitState::kJustCleared;
    }
    if (!is_product) return Pipe::kCube;
    return follows_copy ? std::optional(Pipe::kFix) : std::nullopt;
}

bool needs_no_barrier(const Step& step) {
    if (step.operation != kMmad) return false;
    const auto product = parameters_of<Product>(step);
    return product.m / kSide * (product.n / kSide) >= kLargeProductTiles;
}

void hang_on_unit_flag(const Core& core, const Step& step) {
    fault(core, kFlagMisuse, step,
          "the call waits for the unit flag of its part of L0C, so the device would hang: %s",
          step.operation == kMmad ? "the copy of the previous result needs unitFlag = 3"
                                  : "the last Mmad of the result needs unitFlag = 3");
}

}  // namespace sim::cube
