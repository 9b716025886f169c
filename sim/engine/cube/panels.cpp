#include "engine/cube/panels.h"

#include <cmath>

#include "engine/cube/cube.h"
#include "engine/numbers.h"

namespace sim::cube {
namespace {

void widen_plainly(const uint8_t* fractal, float* to, size_t pitch) {
    for (size_t line = 0; line < kSide; ++line)
        unpack(Type::kHalf, fractal + line * kBlockBytes, to + line * pitch, kSide);
}

void multiply_plainly(const PanelProduct& product) {
    for (size_t row = 0; row < product.rows; ++row) {
        float sums[kSide];
        std::memcpy(sums, product.sums + row * kSide, sizeof sums);
        for (size_t k = 0; k < product.depth; ++k) {
            const float left = product.left[row * product.left_pitch + k];
            const float* const right = product.right + k * kSide;
            if (product.is_exact) {
                for (size_t column = 0; column < kSide; ++column) sums[column] += left * right[column];
            } else {
                for (size_t column = 0; column < kSide; ++column)
                    sums[column] = std::fma(left, right[column], sums[column]);
            }
        }
        for (size_t column = 0; column < kSide; ++column)
            product.sums[row * kSide + column] = std::isnan(sums[column]) ? kNan : sums[column];
    }
}

}  // namespace

const PanelRoutines& panel_routines(bool may_use_vector_instructions) {
    static constexpr PanelRoutines kPlain{widen_plainly, multiply_plainly};
    // A static one would take a lock, on which a forked dry run could hang.
    thread_local const PanelRoutines* const kWithVectors = vector_panel_routines();
    return may_use_vector_instructions && kWithVectors != nullptr ? *kWithVectors : kPlain;
}

}  // namespace sim::cube
