// Every load into L0A or L0B, and every fill, comes down to a list of small rectangles.
#pragma once

#include "engine/cube/cube.h"

namespace sim::cube {

// Its rows lie one data block apart in the result.
struct Piece {
    enum class Kind : uint8_t {
        kCopy,
        // `rows` and `length` are those of the source.
        kTransposed,
        // With the value in the step's second source.
        kFill
    };

    Kind kind;
    uint64_t from;
    uint64_t to;
    uint64_t rows;
    // In bytes.
    uint64_t length;
    uint64_t source_pitch = kBlockBytes;
};

using Pieces = std::vector<Piece>;

// The list holds until the thread's next call.
const Pieces& pieces_of(const Step& step);

void decode_image_load(Core& core, Step& step);
void list_image_pieces(const Step& step, Pieces& pieces);

// Of 16 by 16 elements of two bytes.
void transpose_fractal(const uint8_t* from, uint8_t* to);

}  // namespace sim::cube
