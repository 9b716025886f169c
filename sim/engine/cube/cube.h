// What the families of the cube core's instructions share.
#pragma once

#include <cstring>
#include <initializer_list>

#include "engine/memory.h"
#include "msdump_sim/cube_abi.h"

namespace sim::cube {

using namespace msdump_sim::cube;

// A fractal has 16 lines of one data block each. A tile of L0C has 16 rows of 16 sums.
inline constexpr uint64_t kSide = 16;
inline constexpr uint64_t kFractalBytes = kSide * kBlockBytes;
inline constexpr uint64_t kSumRowBytes = kSide * sizeof(float);
inline constexpr uint64_t kSumTileBytes = kSide * kSumRowBytes;

extern const Family kNdToNzCopies, kLoads, kSparseLoads, kBiasCopies, kProducts, kResultCopies;

constexpr uint64_t parts(uint64_t count, uint64_t each) { return (count + each - 1) / each; }

// The elements in a line of a fractal.
constexpr uint64_t line_length(Type type) { return kBlockBytes * 8 / bits_of(type); }

template <typename Parameters>
Parameters parameters_of(const Step& step) {
    Parameters parameters;
    std::memcpy(&parameters, step.parameters, sizeof parameters);
    return parameters;
}

const char* name_of(Type type);

// The operand must lie in one of the spaces, at an address that the instruction takes there. `role` is its
// name in the call.
void require_operand(const Core& core, const Step& step, const Operand& operand, const char* role,
                     std::initializer_list<Space> spaces);

void require_at_most(const Core& core, const Step& step, const char* field, uint64_t value, uint64_t limit);

// The indices of sparse weights lie in a buffer that no kernel can address. Here it follows L0B.
inline constexpr uint64_t kWeightsPerIndexByte = 4;

inline uint8_t* sparse_indices(const Core& core, uint64_t weights) {
    const uint64_t start = start_of(Space::kL0B);
    return core.local_memory + start + size_of(Space::kL0B) + (weights - start) / kWeightsPerIndexByte;
}

// For a step that only moves values.
std::optional<double> same_value(const Step& step, const double* sources, size_t count);

}  // namespace sim::cube
