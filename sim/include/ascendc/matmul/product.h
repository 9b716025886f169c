// Computes one tile of C in L0C.
#pragma once

#include "callbacks.h"

namespace msdump_sim::matmul {

// Room in L1 for the bias or the scales of a tile, and for the index of a sparse piece.
inline constexpr int64_t kSideBytes = 16 * 1024;
inline constexpr uint8_t kUnitFlagKeep = 2, kUnitFlagFlip = 3;

// The unit flag matters only where the kernel's own Fixpipe takes the sums out of L0C.
MSDUMP_CALL bool uses_unit_flag(const Job& job) {
    return job.config().enUnitFlag &&
           (job.declared->c.space == Space::kL0C || job.declared->copy_out != nullptr);
}

// Gives a row of values in L1. One in GM is copied there first.
template <typename Element>
MSDUMP_CALL Address row_in_l1(const Job& job, const Address& values, int64_t start, int64_t count) {
    const Address first = moved(values, start * sizeof(Element));
    if (values.space == Space::kL1) return first;
    const Address room = scratch(Space::kL1, first_spare_byte(job), padded(count * sizeof(Element), 128));
    copy_rows<Element>(room, 1, first, 1, count, count);
    return room;
}

template <typename Sum, typename Bias>
MSDUMP_CALL Address load_bias(const Job& job) {
    if constexpr (std::is_same_v<Sum, Bias> || (std::is_same_v<Sum, float> && std::is_same_v<Bias, half>)) {
        constexpr int64_t kUnitBytes = 64;
        const int64_t units = parts(job.tile.size.n * sizeof(Bias), kUnitBytes);
        const Address row = row_in_l1<Bias>(job, job.bias, job.tile.start.n, job.tile.size.n);
        const Address table = scratch(Space::kBias, 0, units * kUnitBytes * sizeof(Sum) / sizeof(Bias));
        order(Pipe::kMte2, Pipe::kMte1);
        AscendC::DataCopy(on_chip<Sum>(table), on_chip<Bias>(row), AscendC::DataCopyParams(1, units, 0, 0));
        order(Pipe::kMte1, Pipe::kMte2);
        return table;
    } else {
        fault("SetBias",
              "on an Atlas A2 the bias of an integer product is int32_t, and any other is float or half");
    }
}

// A longer piece of K than baseK gives the same sums with fewer instructions. Callbacks expect base blocks.
MSDUMP_CALL int64_t k_step_of(const Job& job, int64_t free_l1_bytes) {
    constexpr int64_t kGrain = 64;
    const Declaration& declared = *job.declared;
    if (declared.copy_a != nullptr || declared.copy_b != nullptr) return job.tiling.baseK;
    const int64_t room = least(kL0Bytes, (free_l1_bytes - kSideBytes) / 2);
    const int64_t side =
        padded(most(job.tile.size.m, job.tile.size.n), most(kFractalRows, declared.a.per_block()));
    return most(job.tiling.baseK, room / declared.a.bytes(side * kGrain) * kGrain);
}

MSDUMP_CALL Address l1_room(const Job& job, const Piece& piece, int64_t start) {
    if (piece.input.address.space == Space::kL1 || callback_of(job, piece) != nullptr) return {};
    return scratch(Space::kL1, start, piece.bytes());
}

template <typename Element>
MSDUMP_CALL Columns columns_of(const Job& job, const Piece& piece, const Address& room) {
    const bool calls_back = callback_of(job, piece) != nullptr && piece.input.address.space != Space::kL1;
    return calls_back ? bring_by_callback(job, piece) : bring_to_l1<Element>(job, piece, room);
}

MSDUMP_CALL Address l0_room(const Piece& piece) {
    const int64_t k = padded(piece.k, piece.has_k_rows() ? piece.square() : piece.form.per_block());
    const int64_t side = padded(piece.side, piece.has_k_rows() ? piece.square() : kFractalRows);
    const int64_t bytes = piece.form.bytes(side * k);
    if (bytes > kL0Bytes) {
        const char name = piece.is_a ? 'A' : 'B';
        fault("Matmul",
              "a base block of %c takes %" PRId64
              " bytes, and L0%c has %d: make the tiling's base block smaller",
              name, bytes, name, kL0Bytes);
    }
    return scratch(piece.is_a ? Space::kL0A : Space::kL0B, 0, bytes);
}

// A device keeps depthA1 and depthB1 base blocks in L1. The engine reports it if they do not fit.
MSDUMP_CALL void claim_l1_of_tiling(const Job& job) {
    const Declaration& declared = *job.declared;
    const TCubeTiling& tiling = job.tiling;
    if (declared.a.layout != LayoutMode::NONE || declared.is_sparse) return;
    const int64_t a_rows = declared.a.format == CubeFormat::VECTOR ? 1 : tiling.baseM;
    const int64_t rows = (declared.a.space == Space::kL1 ? 0 : a_rows * most(0, tiling.depthA1)) +
                         (declared.b.space == Space::kL1 ? 0 : tiling.baseN * most(0, tiling.depthB1));
    scratch(Space::kL1, first_free_byte(job, Space::kL1), declared.a.bytes(rows * tiling.baseK));
}

// Every pipe waits for the one before it, and in the end for the one after it. So the next call, or the
// kernel's own work, finds L1, L0A and L0B free.
template <typename Element, typename Bias>
MSDUMP_CALL void multiply(Job& job, bool accumulates) {
    using Sum = SumOf<Element>;
    const Declaration& declared = *job.declared;
    const Tile& tile = job.tile;
    const Address bias = job.has_bias ? load_bias<Sum, Bias>(job) : Address{};
    const int64_t l1 = first_spare_byte(job), step = k_step_of(job, kL1Bytes - l1);
    const int64_t thinning = declared.is_sparse ? 2 : 1;
    for (int64_t done = 0; done < tile.size.k; done += step) {
        const int64_t k_start = tile.start.k + done, k = least(step, tile.size.k - done);
        const Piece a{declared.a, job.a, true, tile.start.m, tile.size.m, k_start, k};
        const Piece b{declared.b,        job.b, false, tile.start.n, tile.size.n, k_start / thinning,
                      parts(k, thinning)};
        const Address a_l1 = l1_room(job, a, l1), b_l1 = l1_room(job, b, l1 + a_l1.size);
        const Address a_l0 = l0_room(a), b_l0 = l0_room(b);
        const Columns a_columns = columns_of<Element>(job, a, a_l1),
                      b_columns = columns_of<Element>(job, b, b_l1);
        order(Pipe::kMte2, Pipe::kMte1);
        bring_to_l0<Element>(a, a_columns, a_l0);
        constexpr bool kCanBeSparse = std::is_same_v<Element, int8_t>;
        if (kCanBeSparse && declared.is_sparse) {
            bring_sparse_to_l0(job, b, b_columns,
                               scratch(Space::kL1, l1 + a_l1.size + b_l1.size, b_l1.size / 4), b_l0);
        } else {
            bring_to_l0<Element>(b, b_columns, b_l0);
        }
        order(Pipe::kMte1, Pipe::kMte2);
        order(Pipe::kMte1, Pipe::kCube);

        AscendC::MmadParams product;
        // With one row the unit would read A as a plain vector.
        product.m = tile.size.m == 1 ? kFractalRows : tile.size.m;
        product.n = tile.size.n;
        product.k = k;
        product.kDirectionAlign = bits_in<Element> == 32 && a.has_k_rows();
        product.cmatrixSource = done == 0 && job.has_bias;
        product.cmatrixInitVal = done == 0 && !job.has_bias && !accumulates;
        if (uses_unit_flag(job)) product.unitFlag = done + k < tile.size.k ? kUnitFlagKeep : kUnitFlagFlip;
        const LocalTensor<Sum> sums = on_chip<Sum>(job.sums);
        if (kCanBeSparse && declared.is_sparse) {
            if constexpr (kCanBeSparse)
                AscendC::MmadWithSparse(sums, on_chip<Element>(a_l0), on_chip<Element>(b_l0), product);
        } else if (product.cmatrixSource) {
            AscendC::Mmad(sums, on_chip<Element>(a_l0), on_chip<Element>(b_l0), on_chip<Sum>(bias), product);
        } else {
            AscendC::Mmad(sums, on_chip<Element>(a_l0), on_chip<Element>(b_l0), product);
        }
        order(Pipe::kCube, Pipe::kMte1);
    }
}

MSDUMP_CALL int64_t bytes_of_sums(const Tile& tile) {
    return padded(tile.size.m, kFractalRows) * padded(tile.size.n, kFractalRows) *
           static_cast<int64_t>(sizeof(float));
}

}  // namespace msdump_sim::matmul
