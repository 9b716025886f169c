// The arithmetic of Mmad, on matrices that have been widened to floats.
//
// Each sum takes its products in the order of K, and rounds once for each. The plain routines and those for
// vector instructions give the same bits, with one NaN for all.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sim::cube {

inline constexpr float kNan = __builtin_nanf("");

// A matrix times 16 columns, which is added to `sums`.
struct PanelProduct {
    const float* left;
    size_t left_pitch;
    // These two have rows of 16, one after the other.
    const float* right;
    float* sums;
    size_t rows;
    size_t depth;
    // Whether every product fits a float, so that it needs no fused instruction.
    bool is_exact;
};

struct PanelRoutines {
    // A fractal gives 16 rows, which lie `pitch` floats apart.
    void (*widen_halves)(const uint8_t* fractal, float* to, size_t pitch);
    void (*multiply)(const PanelProduct& product);
};

// Null if this CPU lacks the instructions.
const PanelRoutines* vector_panel_routines();

const PanelRoutines& panel_routines(bool may_use_vector_instructions);

}  // namespace sim::cube
