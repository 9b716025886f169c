// The instructions that the high-level calls are written on. The device has no such instructions: its library
// spends many basic ones on each. The rules of engine_abi.h hold here too.
//
// Each works on grids of elements in UB. An operand's `block` stride goes to the next column, and its
// `repeat` stride to the next row. Both count elements, and 0 repeats an element.
#pragma once

#include "engine_abi.h"

namespace msdump_sim {

// The mode is a Formula, which computes in float whatever the types of the operands are.
enum class GridOperation : uint16_t {
    // Each result has the bits of the first source.
    kMove = static_cast<uint16_t>(Operation::kFirstRearrangement) + 128,
    // Each result is the formula of the sources at its place.
    kMap,
    // The one result of a row folds the formula over that row.
    kFold,
    // Each result is the sum of the first source's row so far.
    kScan,
    // Orders each row by the first source. The results are the leading elements of the second source in that
    // order, or their columns if there is no second source.
    kRank
};

// The sources are x, y and z, and one that is left out is 1. The instruction's constant is c.
enum class Formula : uint8_t {
    // x
    kFirst,
    // x y + z
    kMultiplyAdd,
    // x y z
    kProduct,
    // x y / z
    kQuotient,
    // (x - y) z
    kShiftAndScale,
    // y + (x - y) c
    kInterpolate,
    // (x - y)^2 z
    kSquaredDistance,
    // z + (x - y) (x - m), where m is what kInterpolate gives
    kAddMoment,
    // 1 / sqrt(x + y)
    kInverseRoot,
    kMaximum,
    // y where x is 0, and z elsewhere
    kChoose,
    // exp(x - y) / z, and its logarithm to base 10
    kSoftmax,
    kLogSoftmax,
    // These five are an activation of x, times y. The slope of kSwish is c.
    kGelu,
    kFasterGelu,
    kFasterGeluV2,
    kSwish,
    kRectify,
    // exp(x), with c terms of the series for the fraction of x
    kExponentialSeries,
    kLogGamma,
    kDigamma,
    // x y + z, with each operand and each step rounded to half
    kQuantise,
    // (x + y) z, with the sum in float or in half
    kExpand,
    kExpandInHalf,
    // Of whole numbers.
    kExclusiveOr
};

// For kRank, kMaximum puts the largest first and kMinimum the smallest.
enum class Fold : uint8_t { kSum, kProduct, kMaximum, kMinimum };

// Cuts an operand's rows into panels of `width` columns, which start `pitch` elements apart. A width of 0
// leaves them whole.
struct Panels {
    uint32_t width = 0;
    uint32_t pitch = 0;
};

// Its bytes are the parameters of the instruction.
struct GridParameters {
    uint32_t rows;
    uint32_t columns;
    float constant;
    // How many results kRank gives for each row.
    uint16_t kept;
    Fold fold;
    uint8_t unused;
    // The result comes first.
    Panels panels[4];
};

static_assert(sizeof(GridParameters) == sizeof(Instruction::parameters));

}  // namespace msdump_sim
