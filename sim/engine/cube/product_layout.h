// Where the operands of an Mmad lie. The unit works on whole fractals, except along K.
#pragma once

#include "engine/cube/cube.h"

namespace sim::cube {

struct ProductLayout : Product {
    explicit ProductLayout(const Step& step)
        : Product(parameters_of<Product>(step)),
          type(step.sources[0].type),
          line(line_length(type)),
          is_vector(m == 1 && !is_sparse),
          row_blocks(parts(m, kSide)),
          column_blocks(parts(n, kSide)),
          rows(is_vector ? 1 : row_blocks * kSide),
          left_depth(parts(k, line)),
          right_depth(is_sparse ? parts(k, 2 * line) : left_depth),
          left_pitch(aligns_k_to_16 && type == Type::kFloat ? 2 * parts(k, kSide) : left_depth),
          left(step.sources[0].address.at),
          right(step.sources[1].address.at) {}

    bool is_empty() const { return m == 0 || k == 0 || n == 0; }

    uint64_t left_fractal(uint64_t row_block, uint64_t depth) const {
        return left + (row_block * left_pitch + depth) * kFractalBytes;
    }

    uint64_t right_fractal(uint64_t column_block, uint64_t depth) const {
        return right + (depth * column_blocks + column_block) * kFractalBytes;
    }

    // From the start of the result.
    uint64_t sums_offset(uint64_t column_block) const { return column_block * row_blocks * kSumTileBytes; }

    Type type;
    uint64_t line;
    // The one row of the left matrix then lies in one piece.
    bool is_vector;
    uint64_t row_blocks;
    uint64_t column_blocks;
    uint64_t rows;
    // These three count fractals along K.
    uint64_t left_depth;
    uint64_t right_depth;
    uint64_t left_pitch;
    uint64_t left;
    uint64_t right;
};

// The K of the left element that a sparse weight is for. Each pair of weights chooses among four.
inline uint64_t sparse_depth(const Core& core, uint64_t weight_address, uint64_t weight_number) {
    const uint64_t index =
        *sparse_indices(core, weight_address) >> weight_address % kWeightsPerIndexByte * 2 & 3U;
    return weight_number / 2 * 4 + weight_number % 2 + index;
}

// A copy of so many bytes takes about as long as the step.
inline uint64_t worth_in_bytes(const Step& step) {
    constexpr uint64_t kProductsPerByte = 4;
    const auto product = parameters_of<Product>(step);
    return uint64_t{product.m} * product.k * product.n / kProductsPerByte;
}

void multiply(Core& core, const Step& step);

// What a step has latched.
enum ProductLatch : uint8_t { kLatchedHf32, kLatchedTies };

}  // namespace sim::cube
