// How a piece of A or B gets from GM to L1, and from there to L0A or L0B.
#pragma once

#include "../copy.h"
#include "../cube/cube.h"
#include "job.h"

namespace msdump_sim::matmul {

// A piece of A or B. Its side is the axis that is not K.
struct Piece {
    const Form& form;
    const Input& input;
    bool is_a;
    int64_t side_start, side, k_start, k;

    // Such a piece is transposed on its way to L0.
    MSDUMP_CALL bool has_k_rows() const { return is_a == input.is_transposed; }
    MSDUMP_CALL int64_t height() const { return has_k_rows() ? k : side; }
    MSDUMP_CALL int64_t width() const { return has_k_rows() ? side : k; }
    // Small elements are transposed in squares that are as high as a data block is wide.
    MSDUMP_CALL int64_t square() const { return most(kFractalRows, form.per_block()); }
    MSDUMP_CALL int64_t rows_for(int64_t count) const {
        return padded(count, has_k_rows() ? square() : kFractalRows);
    }
    MSDUMP_CALL int64_t bytes() const {
        return form.bytes(rows_for(height()) * padded(width(), has_k_rows() ? square() : form.per_block()));
    }
};

// A matrix in L1, in columns that are one data block wide, and where in it a piece starts.
struct Columns {
    Address address;
    int64_t height, side_start, k_start;
};

// The height and width of the matrix that a piece is cut from. One from UB holds only this core's part.
struct Extent {
    int64_t height, width;
};

MSDUMP_CALL Extent extent_of(const Job& job, const Piece& piece, bool is_whole) {
    const int64_t side = piece.is_a ? is_whole ? job.whole_m : job.single.m
                         : is_whole ? job.whole_n
                                    : job.single.n;
    const int64_t all_k = !is_whole ? job.single.k : piece.is_a ? job.whole_ka : job.whole_kb;
    const int64_t k = !piece.is_a && job.declared->is_sparse ? all_k / 2 : all_k;
    return piece.has_k_rows() ? Extent{k, side} : Extent{side, k};
}

// Copies runs of bytes from GM to L1. All three distances are multiples of a data block.
MSDUMP_CALL void copy_runs(const Address& to, const Address& from, int64_t count, int64_t bytes,
                           int64_t to_pitch, int64_t from_pitch) {
    const int64_t gap = (from_pitch - bytes) / kRowBytes;
    const int64_t at_once = gap >= 0 && gap <= UINT16_MAX ? count : 1;
    for (int64_t run = 0; run < count; run += at_once) {
        const AscendC::DataCopyParams runs(at_once, bytes / kRowBytes, at_once > 1 ? gap : 0,
                                           (to_pitch - bytes) / kRowBytes);
        AscendC::DataCopy(on_chip<int8_t>(to, run * to_pitch), in_gm<int8_t>(from, run * from_pitch), runs);
    }
}

// Copies rows from GM into columns in L1. The widths count elements of the type `Moved`.
template <typename Moved>
MSDUMP_CALL void copy_rows(const Address& to, int64_t to_height, const Address& from, int64_t rows,
                           int64_t width, int64_t pitch) {
    const int64_t at_once = pitch <= UINT16_MAX ? rows : 1;
    AscendC::Nd2NzParams shape{};
    shape.ndNum = shape.dstNzNStride = 1;
    shape.nValue = at_once;
    shape.dValue = width;
    shape.srcDValue = at_once > 1 ? pitch : width;
    shape.dstNzC0Stride = to_height;
    for (int64_t row = 0; row < rows; row += at_once) {
        AscendC::DataCopy(on_chip<Moved>(to, row * kRowBytes),
                          in_gm<Moved>(from, row * pitch * static_cast<int64_t>(sizeof(Moved))), shape);
    }
}

// Puts the piece at `to`, unless its matrix is in L1 already.
template <typename Element>
MSDUMP_CALL Columns bring_to_l1(const Job& job, const Piece& piece, const Address& to) {
    const Form& form = piece.form;
    const Address& from = piece.input.address;
    if (from.space == Space::kL1) {
        const MatmulApiStaticTiling* const constants = job.declared->constants;
        const bool is_whole =
            job.config().doMultiDataLoad && constants != nullptr && constants->singleCoreM != -1;
        return {from, piece.rows_for(extent_of(job, piece, is_whole).height), piece.side_start,
                piece.k_start};
    }

    const Extent whole = extent_of(job, piece, form.space == Space::kGlobal && piece.input.pitch == 0);
    const int64_t row = piece.has_k_rows() ? piece.k_start : piece.side_start;
    const int64_t column = piece.has_k_rows() ? piece.side_start : piece.k_start;
    const int64_t height = piece.rows_for(piece.height());
    if (form.format == CubeFormat::NZ) {
        const int64_t pitch = padded(whole.height, kFractalRows) * kRowBytes;
        copy_runs(to, moved(from, column / form.per_block() * pitch + row * kRowBytes),
                  parts(piece.width(), form.per_block()), padded(piece.height(), kFractalRows) * kRowBytes,
                  height * kRowBytes, pitch);
    } else {
        using Moved = std::conditional_t<bits_in<Element> == 4, int8_t, Element>;
        constexpr int64_t kPacked = bits_in<Moved> / bits_in<Element>;
        const int64_t pitch = piece.input.pitch != 0 ? piece.input.pitch : whole.width;
        if (pitch / kPacked > UINT16_MAX && piece.height() > 1 && !job.config().intrinsicsCheck) {
            fault("Matmul",
                  "the rows of %c are %" PRId64
                  " elements apart: above 65535, set intrinsicsCheck in the MatmulConfig",
                  piece.is_a ? 'A' : 'B', pitch);
        }
        copy_rows<Moved>(to, height, moved(from, form.bytes(row * pitch + column)), piece.height(),
                         parts(piece.width(), kPacked), pitch / kPacked);
    }
    return {to, height, 0, 0};
}

// The load for convolutions takes a whole piece at once, if its filter is 1 by 1. Into L0B it always
// transposes.
template <typename Element>
MSDUMP_CALL void load_as_image(const Piece& piece, const Columns& from, const Address& to) {
    const bool transposes = piece.has_k_rows();
    AscendC::LoadData3DParamsV2<Element> image;
    image.l1H = image.strideW = image.strideH = image.filterW = image.filterH = 1;
    image.dilationFilterW = image.dilationFilterH = 1;
    image.l1W = from.height;
    image.channelSize = image.kExtension = padded(piece.width(), piece.form.per_block());
    image.mExtension = padded(piece.height(), kFractalRows);
    image.mStartPt = transposes ? from.k_start : from.side_start;
    image.enTranspose = transposes && piece.is_a;
    const int64_t skipped = piece.form.bytes((transposes ? from.side_start : from.k_start) * from.height);
    AscendC::LoadData(on_chip<Element>(to), on_chip<Element>(from.address, skipped), image);
}

// Each square of small elements becomes several fractals, which are neighbours along the side.
template <typename Element>
MSDUMP_CALL void load_squares(const Piece& piece, const Columns& from, const Address& to) {
    const int64_t edge = piece.square(), square_bytes = edge * kRowBytes, made = edge / kFractalRows;
    const int64_t k_squares = parts(piece.k, edge), side_squares = parts(piece.side, edge);
    const int64_t side_fractals = parts(piece.side, kFractalRows);
    if (from.side_start % edge != 0)
        fault("Matmul", "a transposed matrix in L1 needs a base block that is a multiple of %" PRId64, edge);
    const Address start =
        moved(from.address, (from.side_start / edge * from.height + from.k_start) * kRowBytes);
    AscendC::LoadData2dTransposeParams squares{};
    squares.repeatTimes = piece.is_a ? k_squares : side_squares;
    squares.srcStride = piece.is_a ? 1 : from.height / edge;
    squares.dstGap = piece.is_a ? 0 : made - 1;
    squares.dstFracGap = piece.is_a ? k_squares - 1 : 0;
    for (int64_t line = 0; line < (piece.is_a ? side_squares : k_squares); ++line) {
        const int64_t fractal = line * (piece.is_a ? made * k_squares : side_fractals);
        // The last square of a line of B may reach into the next line, which then replaces that part.
        if (line > 0 && !piece.is_a && side_fractals % made != 0)
            control("Matmul", Control::kBarrier, Pipe::kMte1);
        AscendC::LoadDataWithTranspose(
            on_chip<Element>(to, fractal * kFractalBytes),
            on_chip<Element>(start, line * (piece.is_a ? from.height * kRowBytes : square_bytes)), squares);
    }
}

// The fractals of a transposed B already have the form of L0B, where they follow each other along N.
template <typename Element>
MSDUMP_CALL void load_fractals(const Piece& piece, const Columns& from, const Address& to) {
    const int64_t columns = parts(piece.k, piece.form.per_block()), height = padded(piece.side, kFractalRows);
    const int64_t at_once = height == from.height ? columns : 1;
    const Address start =
        moved(from.address, piece.form.bytes(from.k_start * from.height) + from.side_start * kRowBytes);
    AscendC::LoadData2DParams fractals{};
    fractals.repeatTimes = at_once * height / kFractalRows;
    fractals.srcStride = 1;
    for (int64_t column = 0; column < columns; column += at_once) {
        AscendC::LoadData(on_chip<Element>(to, column * height * kRowBytes),
                          on_chip<Element>(start, column * from.height * kRowBytes), fractals);
    }
}

template <typename Element>
MSDUMP_CALL void bring_to_l0(const Piece& piece, const Columns& from, const Address& to) {
    if (!piece.is_a && !piece.has_k_rows()) return load_fractals<Element>(piece, from, to);
    if constexpr (bits_in<Element> < 16) {
        if (piece.has_k_rows()) return load_squares<Element>(piece, from, to);
    }
    load_as_image<Element>(piece, from, to);
}

// The index of a sparse B has two bits for each element, in columns of 8 bytes.
MSDUMP_CALL void bring_sparse_to_l0(const Job& job, const Piece& piece, const Columns& from,
                                    const Address& index, const Address& to) {
    constexpr int64_t kIndexRowBytes = kRowBytes / 4;
    if (job.sparse_index.space == Space::kNone) fault("Matmul", "SetSparseIndex was not called");
    if (piece.has_k_rows()) fault("Matmul", "a sparse B must be transposed");
    const int64_t pitch = padded(job.whole_n, kFractalRows) * kIndexRowBytes,
                  run = from.height * kIndexRowBytes;
    const int64_t k_fractals = parts(piece.k, kRowBytes);
    copy_runs(index,
              moved(job.sparse_index, piece.k_start / kRowBytes * pitch + piece.side_start * kIndexRowBytes),
              k_fractals, run, run, pitch);
    order(Pipe::kMte2, Pipe::kMte1);
    AscendC::LoadData2DParams fractals{};
    fractals.repeatTimes = k_fractals * from.height / kFractalRows;
    fractals.srcStride = 1;
    AscendC::LoadDataWithSparse(on_chip<int8_t>(to), on_chip<int8_t>(from.address), on_chip<uint8_t>(index),
                                fractals);
}

}  // namespace msdump_sim::matmul
