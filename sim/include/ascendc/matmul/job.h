// The state of a Matmul object. Everything but the element types is a run-time value, so that objects with
// different settings share their code and a kernel compiles quickly.
#pragma once

#include "../tiling.h"
#include "constant_tiling.h"

namespace msdump_sim::matmul {

using AscendC::tiling::TCubeTiling;

// A fractal has this many rows, each of one data block.
inline constexpr int32_t kFractalRows = 16;
inline constexpr int32_t kRowBytes = kDataBlockBytes;
inline constexpr int32_t kFractalBytes = kFractalRows * kRowBytes;

MSDUMP_INLINE constexpr int64_t parts(int64_t count, int64_t step) { return (count + step - 1) / step; }
MSDUMP_INLINE constexpr int64_t padded(int64_t count, int64_t step) { return parts(count, step) * step; }
MSDUMP_INLINE constexpr int64_t least(int64_t one, int64_t other) { return one < other ? one : other; }
MSDUMP_INLINE constexpr int64_t most(int64_t one, int64_t other) { return one < other ? other : one; }

// What a MatmulType says about a matrix.
struct Form {
    Space space;
    CubeFormat format;
    LayoutMode layout;
    int32_t bits;
    bool can_transpose;

    MSDUMP_CALL int64_t bytes(int64_t count) const { return count * bits / 8; }
    MSDUMP_CALL int64_t per_block() const { return 8 * kRowBytes / bits; }
};

// What the template arguments of an object say.
struct Declaration {
    Form a, b, c, bias;
    const MatmulConfig* config;
    const MatmulApiStaticTiling* constants;
    CopyIn copy_a, copy_b;
    CopyOut copy_out;
    Triangle triangle;
    bool is_sparse, shares_a, shares_b, replaces_modules;
};

struct Input {
    Address address;
    bool is_transposed = false;
    // The distance between rows, in elements, where a batch's layout sets it.
    int64_t pitch = 0;
};

struct Shape {
    int64_t m = 0, n = 0, k = 0;
};

// The part of C that one Iterate computes, and the range of K that it sums.
struct Tile {
    Shape start, size;
};

enum class Scaling : uint8_t { kNone, kScalar, kVector };

struct Job {
    const Declaration* declared = nullptr;
    TCubeTiling tiling{};
    bool has_tiling = false;
    // This core's part of the product, and the whole matrices that it is cut from.
    Shape single;
    int64_t whole_m = 0, whole_n = 0, whole_ka = 0, whole_kb = 0, c_pitch = 0;
    Input a, b;
    Address bias, scales, sparse_index;
    bool has_bias = false;
    Scaling scaling = Scaling::kNone;
    uint64_t scale = 0;
    uint64_t callback_tiling = 0, callback_data = 0;
    int32_t a_batches = 0, b_batches = 0;

    int64_t tiles_done = 0;
    Tile tile;
    // Where the tile lies in L0C.
    Address sums;
    // How much of L1 the vector cores have reserved for TSCM queues.
    int64_t lent_l1_bytes = 0;

    MSDUMP_CALL const MatmulConfig& config() const { return *declared->config; }
};

template <typename Element>
MSDUMP_INLINE LocalTensor<Element> on_chip(const Address& address, int64_t skipped_bytes = 0) {
    return {address, address.origin + address.size - address.at - skipped_bytes,
            static_cast<uint64_t>(skipped_bytes)};
}

template <typename Element>
MSDUMP_INLINE GlobalTensor<Element> in_gm(const Address& address, int64_t skipped_bytes = 0) {
    return {address, kNoSize, static_cast<uint64_t>(skipped_bytes)};
}

MSDUMP_INLINE void order(Pipe first, Pipe second) { control("Matmul", Control::kOrder, first, second); }

// As on the device, all the objects of a kernel work in the same part of L1 and L0C. Here that is whatever
// lies above the kernel's own buffers.
MSDUMP_CALL int64_t first_free_byte(const Job& job, Space space) {
    return most(static_cast<int64_t>(control("Matmul", Control::kReserveBytes, 0, space)),
                space == Space::kL1 ? job.lent_l1_bytes : 0);
}

MSDUMP_CALL Address scratch(Space space, int64_t start, int64_t bytes) {
    return placed_buffer("Matmul", start, bytes, space);
}

// For what the simulator can do, but a device gets wrong.
MSDUMP_CALL void warn_unless(bool holds, const char* call, const char* message) {
    if (!holds) engine->report("fault", call, message, false);
}

MSDUMP_CALL void require_simulated(const Declaration& declared) {
    const MatmulConfig& config = *declared.config;
    if (declared.replaces_modules)
        fault("Matmul", "a policy that replaces modules of CANN's Matmul library is not simulated");
    if (config.intraBlockPartSum || config.enableRelu)
        fault("Matmul", "an Atlas A2 does not support %s",
              config.enableRelu ? "enableRelu" : "intraBlockPartSum");
    // A matrix in L1 is in fractals, even if its type says ND.
    const auto is_plain = [](const Form& form) {
        return form.format == CubeFormat::NZ || form.format == CubeFormat::ND;
    };
    const bool is_vector = declared.a.format == CubeFormat::VECTOR && declared.a.space != Space::kL1;
    const bool is_c_plain = declared.c.space == Space::kL1
                                ? declared.c.format == CubeFormat::NZ
                                : is_plain(declared.c) || declared.c.format == CubeFormat::ND_ALIGN;
    if (!(is_plain(declared.a) || is_vector) || !is_plain(declared.b) || !is_c_plain)
        fault("Matmul",
              "the formats are not simulated: use NZ or ND, or outside L1 VECTOR for A or ND_ALIGN for C");
}

MSDUMP_CALL void set_tiling(Job& job, const TCubeTiling* given) {
    const MatmulApiStaticTiling* const constants = job.declared->constants;
    if (given == nullptr && (constants == nullptr || constants->singleCoreM == -1)) return;
    TCubeTiling& tiling = job.tiling;
    if (given != nullptr) copy_unchecked(&tiling, given, sizeof tiling);
    if (constants != nullptr) override_with(*constants, tiling);
    job.has_tiling = true;
    job.single = {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK};
    job.whole_m = tiling.M;
    job.whole_n = tiling.N;
    job.whole_ka = tiling.Ka;
    job.whole_kb = tiling.Kb;
    job.c_pitch = 0;
    const bool is_cached = job.config().batchMode == BatchMode::BATCH_LESS_THAN_L1;
    job.a_batches = is_cached ? tiling.BatchNum : tiling.ALayoutInfoB;
    job.b_batches = is_cached ? tiling.BatchNum : tiling.BLayoutInfoB;
}

MSDUMP_CALL void require_ready(const Job& job, const char* call) {
    require_simulated(*job.declared);
    const TCubeTiling& tiling = job.tiling;
    if (!job.has_tiling) fault(call, "the object has no tiling: give one to REGIST_MATMUL_OBJ or to Init");
    if (tiling.baseM <= 0 || tiling.baseN <= 0 || tiling.baseK <= 0 || tiling.baseM % kFractalRows != 0 ||
        tiling.baseN % kFractalRows != 0) {
        fault(call,
              "the tiling's base block is %d x %d x %d: baseM and baseN must be multiples of 16, and all "
              "above 0",
              tiling.baseM, tiling.baseN, tiling.baseK);
    }
    if (job.single.m <= 0 || job.single.n <= 0 || job.single.k <= 0) {
        fault(call,
              "this core's part is %" PRId64 " x %" PRId64 " x %" PRId64
              ": singleCoreM, N and K must be above 0",
              job.single.m, job.single.n, job.single.k);
    }
    if (job.has_bias && tiling.isBias == 0)
        fault(call, "SetBias was called, but the tiling was made without a bias: its isBias is 0");
    if (job.a.address.space == Space::kNone || job.b.address.space == Space::kNone)
        fault(call, "%s was not called", job.a.address.space == Space::kNone ? "SetTensorA" : "SetTensorB");
}

MSDUMP_CALL int64_t k_parts_of(const Job& job) {
    return job.config().isPartialOutput ? parts(job.single.k, job.tiling.baseK) : 1;
}

MSDUMP_CALL int64_t tile_count(const Job& job) {
    return parts(job.single.m, job.tiling.baseM) * parts(job.single.n, job.tiling.baseN) * k_parts_of(job);
}

// Tiles come in bands of stepN columns, or of stepM rows. A band is walked along its length, and each step
// crosses it.
MSDUMP_CALL Tile tile_at(const Job& job, int64_t index) {
    const TCubeTiling& tiling = job.tiling;
    const IterateOrder fixed = job.config().iterateOrder;
    const bool goes_down =
        fixed == IterateOrder::UNDEF ? tiling.iterateOrder == 0 : fixed == IterateOrder::ORDER_M;
    const int64_t rows = parts(job.single.m, tiling.baseM), columns = parts(job.single.n, tiling.baseN);
    const int64_t length = goes_down ? rows : columns, breadth = goes_down ? columns : rows;
    const int64_t step = most(1, goes_down ? tiling.stepN : tiling.stepM);
    const int64_t k_parts = k_parts_of(job), place = index / k_parts;
    const int64_t band_start = place / (length * step) * step, in_band = place % (length * step);
    const int64_t width = least(step, breadth - band_start);
    const int64_t along = in_band / width, across = band_start + in_band % width;
    const Shape start{(goes_down ? along : across) * tiling.baseM,
                      (goes_down ? across : along) * tiling.baseN, index % k_parts * tiling.baseK};
    return {start,
            {least(tiling.baseM, job.single.m - start.m), least(tiling.baseN, job.single.n - start.n),
             k_parts == 1 ? job.single.k : least(tiling.baseK, job.single.k - start.k)}};
}

MSDUMP_CALL bool is_outside_triangle(const Job& job) {
    const int64_t row = job.tile.start.m / job.tiling.baseM, column = job.tile.start.n / job.tiling.baseN;
    const Triangle triangle = job.declared->triangle;
    return (triangle == Triangle::kUpper && row > column) || (triangle == Triangle::kLower && row < column);
}

}  // namespace msdump_sim::matmul
