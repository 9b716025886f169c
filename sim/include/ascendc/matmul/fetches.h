// How a vector core brings results from GM into UB.
#pragma once

#include "../copy_pad.h"
#include "batches.h"

namespace msdump_sim::matmul {

// Copies rows from GM to UB, and fills each with zeros to a whole data block.
MSDUMP_CALL void fetch_rows(const Address& to, int64_t to_pitch, const Address& from, int64_t from_pitch,
                            int64_t rows, int64_t row_bytes) {
    const int64_t filled = padded(row_bytes, kRowBytes);
    const AscendC::DataCopyExtParams shape(rows, row_bytes, from_pitch - row_bytes,
                                           (to_pitch - filled) / kRowBytes, 0);
    AscendC::DataCopyPad(on_chip<int8_t>(to), in_gm<int8_t>(from), shape,
                         AscendC::DataCopyPadExtParams<int8_t>(true, 0, filled - row_bytes, 0));
}

MSDUMP_CALL void fetch_bytes(const Address& to, const Address& from, int64_t bytes) {
    AscendC::DataCopy(on_chip<int8_t>(to), in_gm<int8_t>(from), bytes / kRowBytes * kRowBytes);
}

// The results of one round of IterateNBatch keep their layout in UB.
MSDUMP_CALL void fetch_round(const Job& job, const Address& to, const Address& from) {
    const Form& c = job.declared->c;
    const int64_t stride = c.bytes(result_stride(job)), row_bytes = c.bytes(job.tiling.singleCoreN);
    if (c.format != CubeFormat::ND_ALIGN && !interleaves(c))
        return fetch_bytes(to, from, results_per_round(job) * stride);
    const int64_t pitch =
        interleaves(c) ? c.bytes(interleaved_pitch(c, c_axes(job))) : padded(row_bytes, kRowBytes);
    for (int64_t index = 0; index < results_per_round(job); ++index) {
        fetch_rows(moved(to, index * stride), pitch, moved(from, index * stride),
                   interleaves(c) ? pitch : row_bytes, job.tiling.singleCoreM, row_bytes);
    }
}

// The tile has no gaps in GM. In the format ND_ALIGN its rows get some in UB.
MSDUMP_CALL void fetch_tile(const Job& job, const Shape& size, const Address& to, const Address& from,
                            int64_t bytes) {
    const Form& c = job.declared->c;
    if (c.format != CubeFormat::ND_ALIGN) return fetch_bytes(to, from, bytes);
    fetch_rows(to, padded(c.bytes(size.n), kRowBytes), from, c.bytes(size.n), size.m, c.bytes(size.n));
}

// `pitch` is that of the rows that the cube core wrote, in elements.
MSDUMP_CALL void fetch_matrices(const Job& job, int64_t count, int64_t pitch, const Address& to,
                                const Address& from, int64_t bytes) {
    const Form& c = job.declared->c;
    if (c.format != CubeFormat::ND_ALIGN || interleaves(c)) return fetch_bytes(to, from, bytes);
    const int64_t row_bytes = c.bytes(job.single.n), stride = c.bytes(result_stride(job));
    for (int64_t index = 0; index < count; ++index) {
        fetch_rows(moved(to, index * stride), padded(row_bytes, kRowBytes), moved(from, index * stride),
                   c.bytes(pitch), job.single.m, row_bytes);
    }
}

}  // namespace msdump_sim::matmul
