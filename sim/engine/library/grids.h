// The family of the instructions in library_abi.h.
#pragma once

#include "engine/step.h"
#include "msdump_sim/library_abi.h"

namespace sim {

extern const Family kGrids;

constexpr bool is_grid_operation(Operation operation) {
    const auto number = static_cast<msdump_sim::GridOperation>(operation);
    return number >= msdump_sim::GridOperation::kMove && number <= msdump_sim::GridOperation::kRank;
}

}  // namespace sim
