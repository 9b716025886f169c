// The instructions that put elements into another order or layout.
#pragma once

#include "engine/step.h"
#include "msdump_sim/rearrangement_abi.h"

namespace sim {

extern const Family kSorts, kMerges, kBlockTransposes, kMatrixTransposes, kBlockGathers, kHalfBlockCasts;

// For a family in which each result is a copy of the first source that `trace` gives.
std::optional<double> first_source(const Step& step, const double* sources, size_t count);

inline Element unified_element(Type type, uint64_t address) { return {Space::kUnified, type, address * 8}; }

}  // namespace sim
