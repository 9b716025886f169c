// Inputs that the kernel's own callback brings to L1.
//
// Such a callback may leave a block in L1 for the next product, so each input has a place that nothing else
// uses.
#pragma once

#include "loads.h"

namespace msdump_sim::matmul {

MSDUMP_CALL CopyIn callback_of(const Job& job, const Piece& piece) {
    return piece.is_a ? job.declared->copy_a : job.declared->copy_b;
}

// What one call brings, if no edge of the matrix cuts it: a base block, or under MDL a whole step of them.
MSDUMP_CALL Piece whole_block(const Job& job, bool is_a) {
    const TCubeTiling& tiling = job.tiling;
    const bool has_steps = job.config().doMultiDataLoad || job.config().doSpecialMDL;
    const int64_t side_step = has_steps ? most(1, is_a ? tiling.stepM : tiling.stepN) : 1;
    const int64_t k_step = has_steps ? most(1, is_a ? tiling.stepKa : tiling.stepKb) : 1;
    return {is_a ? job.declared->a : job.declared->b,
            is_a ? job.a : job.b,
            is_a,
            0,
            side_step * (is_a ? tiling.baseM : tiling.baseN),
            0,
            k_step * tiling.baseK};
}

MSDUMP_CALL int64_t callback_bytes(const Job& job, bool is_a) {
    const Piece block = whole_block(job, is_a);
    return callback_of(job, block) != nullptr ? block.bytes() : 0;
}

// Where the part of L1 starts that holds nothing from one step to the next.
MSDUMP_CALL int64_t first_spare_byte(const Job& job) {
    return first_free_byte(job, Space::kL1) + callback_bytes(job, true) + callback_bytes(job, false);
}

// Calls the callback, unless the last piece of this tile came from the same block.
MSDUMP_CALL Columns bring_by_callback(const Job& job, const Piece& piece) {
    const Piece whole = whole_block(job, piece.is_a);
    const int64_t side_start = piece.side_start / whole.side * whole.side,
                  k_start = piece.k_start / whole.k * whole.k;
    const int side =
        static_cast<int>(least(whole.side, (piece.is_a ? job.single.m : job.single.n) - side_start));
    const int k = static_cast<int>(least(whole.k, job.single.k - k_start));
    const int64_t start = first_free_byte(job, Space::kL1) + (piece.is_a ? 0 : callback_bytes(job, true));
    const Address room = scratch(Space::kL1, start, whole.bytes());
    if (piece.k_start == k_start || piece.k_start == job.tile.start.k) {
        const int side_index =
            static_cast<int>(side_start / (piece.is_a ? job.tiling.baseM : job.tiling.baseN));
        const int k_index = static_cast<int>(k_start / job.tiling.baseK);
        callback_of(job, piece)(on_chip<int8_t>(room), reinterpret_cast<const void*>(piece.input.address.at),
                                piece.is_a ? side_index : k_index, piece.is_a ? k_index : side_index,
                                piece.is_a ? side : k, piece.is_a ? k : side, job.callback_tiling,
                                job.callback_data);
    }
    const bool is_padded = job.config().enableStaticPadZeros && job.declared->constants != nullptr;
    const int64_t height = is_padded ? whole.height() : piece.has_k_rows() ? k : side;
    return {room, piece.rows_for(height), piece.side_start - side_start, piece.k_start - k_start};
}

}  // namespace msdump_sim::matmul
