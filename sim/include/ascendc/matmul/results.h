// Takes a tile of C out of L0C.
#pragma once

#include "../atomics.h"
#include "product.h"

namespace msdump_sim::matmul {

enum Atomic : uint8_t { kPlain, kAtomicAdd, kAtomicMaximum, kAtomicMinimum };

struct Output {
    Address address;
    uint8_t atomic = kPlain;
    // The tile goes to the start, with no gaps, and not to its place in C.
    bool is_sequential = false;
    // The distance between rows, in elements, where a batch's layout sets it.
    int64_t pitch = 0;
};

// Where a tile goes, in elements. The pitch is that of rows, or in the NZ format that of columns of fractals.
struct Place {
    int64_t offset, pitch, end;
};

MSDUMP_CALL int64_t c_row_length(const Job& job, int64_t columns) {
    const Form& c = job.declared->c;
    return c.format == CubeFormat::ND_ALIGN ? padded(columns, c.per_block()) : columns;
}

MSDUMP_CALL int64_t c_pitch_of(const Job& job) {
    return c_row_length(job, job.c_pitch != 0 ? job.c_pitch : job.whole_n);
}

MSDUMP_CALL int64_t c_column_width(const Job& job) {
    const Form& c = job.declared->c;
    return job.config().isEnableChannelSplit ? c.per_block() : most(kFractalRows, c.per_block());
}

MSDUMP_CALL Place place_of(const Job& job, const Output& output) {
    const Tile& tile = job.tile;
    const Shape start = output.is_sequential ? Shape{} : tile.start;
    if (job.declared->c.format != CubeFormat::NZ) {
        const int64_t pitch = output.is_sequential ? tile.size.n
                              : output.pitch != 0  ? output.pitch
                                                   : c_pitch_of(job);
        const int64_t offset = start.m * pitch + start.n;
        return {offset, pitch, offset + (tile.size.m - 1) * pitch + tile.size.n};
    }
    const int64_t width = c_column_width(job);
    const int64_t height = output.is_sequential                ? padded(tile.size.m, kFractalRows)
                           : job.config().isEnableChannelSplit ? padded(job.whole_m, kFractalRows)
                                                               : job.whole_m;
    const int64_t offset = start.n * height + start.m * width;
    return {offset, height * width,
            offset + ((parts(tile.size.n, width) - 1) * height + tile.size.m) * width};
}

template <typename Result, typename Sum>
inline constexpr bool needs_scale =
    sizeof(Result) == 1 || (std::is_same_v<Sum, int32_t> && std::is_same_v<Result, half>);

template <typename Result, typename Sum>
inline constexpr bool can_give = std::is_same_v<Result, Sum> || is_one_of<Result, half, int8_t, uint8_t> ||
                                 (std::is_same_v<Sum, float> && std::is_same_v<Result, bfloat16_t>);

template <typename Result, typename Sum>
constexpr QuantMode_t conversion_to(bool is_per_column) {
    if (std::is_same_v<Result, Sum>) return QuantMode_t::NoQuant;
    if (!needs_scale<Result, Sum>)
        return std::is_same_v<Result, half> ? QuantMode_t::F322F16 : QuantMode_t::F322BF16;
    if (std::is_same_v<Sum, float>)
        return is_per_column ? QuantMode_t::VQF322B8_PRE : QuantMode_t::QF322B8_PRE;
    if (std::is_same_v<Result, half>) return is_per_column ? QuantMode_t::VDEQF16 : QuantMode_t::DEQF16;
    return is_per_column ? QuantMode_t::VREQ8 : QuantMode_t::REQ8;
}

MSDUMP_CALL void write_by_callback(const Job& job, const Address& to, const AscendC::FixpipeParamsV220& shape,
                                   const Address& scales) {
    AscendC::DataCopyOutParams given;
    given.quantMode = job.scaling == Scaling::kNone ? 0 : static_cast<uint8_t>(shape.quantPre);
    given.cBurstNum = parts(job.tile.size.n, kFractalRows);
    given.burstLen = job.tile.size.m * kFractalRows * sizeof(float) / kRowBytes;
    given.dstStride = shape.dstStride;
    given.oriNSize = job.declared->c.format == CubeFormat::NZ ? 0 : job.tile.size.n;
    given.enUnitFlag = uses_unit_flag(job);
    given.quantScalar = job.scale;
    given.curM = static_cast<int>(job.tile.start.m / job.tiling.baseM);
    given.curN = static_cast<int>(job.tile.start.n / job.tiling.baseN);
    if (scales.space != Space::kNone)
        given.cbufWorkspaceAddr = (uint64_t)on_chip<uint64_t>(scales).GetPhyAddr();
    job.declared->copy_out(reinterpret_cast<const void*>(to.at), on_chip<int8_t>(job.sums), &given,
                           job.callback_tiling, job.callback_data);
}

template <typename Result, typename Sum, const AscendC::FixpipeConfig& kFormat, typename Tensor>
MSDUMP_CALL void fix(const Tensor& to, const Job& job, const AscendC::FixpipeParamsV220& shape,
                     const Address& scales) {
    if constexpr (needs_scale<Result, Sum>) {
        if (scales.space != Space::kNone)
            return AscendC::Fixpipe<Result, Sum, kFormat>(to, on_chip<Sum>(job.sums),
                                                          on_chip<uint64_t>(scales), shape);
    }
    AscendC::Fixpipe<Result, Sum, kFormat>(to, on_chip<Sum>(job.sums), shape);
}

template <typename Result, typename Sum>
MSDUMP_CALL void write_tile(const Job& job, const Output& output) {
    const Form& c = job.declared->c;
    const bool is_nz = c.format == CubeFormat::NZ;
    const Place place = place_of(job, output);
    const Address to = moved(output.address, c.bytes(place.offset));
    AscendC::FixpipeParamsV220 shape;
    shape.nSize = is_nz ? padded(job.tile.size.n, least(kFractalRows, c_column_width(job))) : job.tile.size.n;
    shape.mSize = job.tile.size.m;
    shape.srcStride = padded(job.tile.size.m, kFractalRows);
    shape.dstStride = is_nz ? c.bytes(place.pitch) / kRowBytes : place.pitch;
    shape.quantPre = conversion_to<Result, Sum>(job.scaling == Scaling::kVector);
    shape.deqScalar = job.scale;
    shape.isChannelSplit = is_nz && job.config().isEnableChannelSplit;

    Address scales;
    if (needs_scale<Result, Sum> && job.scaling == Scaling::kNone)
        fault("Matmul", "the type of C needs a scale: call SetQuantScalar or SetQuantVector");
    if (needs_scale<Result, Sum> && job.scaling == Scaling::kVector) {
        scales =
            row_in_l1<uint32_t>(job, job.scales, 2 * job.tile.start.n, 2 * static_cast<int64_t>(shape.nSize));
        order(Pipe::kMte2, Pipe::kFix);
    }
    order(Pipe::kCube, Pipe::kFix);
    if (output.atomic == kAtomicAdd) AscendC::SetAtomicAdd<Result>();
    if (output.atomic == kAtomicMaximum) AscendC::SetAtomicMax<Result>();
    if (output.atomic == kAtomicMinimum) AscendC::SetAtomicMin<Result>();
    if (to.space == Space::kL1) {
        if constexpr (std::is_same_v<Result, Sum>) {
            fault("Matmul", "an Atlas A2 cannot write a 32-bit C to L1");
        } else {
            fix<Result, Sum, AscendC::CFG_NZ>(on_chip<Result>(to), job, shape, scales);
            order(Pipe::kFix, Pipe::kMte1);
        }
    } else if (job.declared->copy_out != nullptr) {
        write_by_callback(job, to, shape, scales);
    } else if (is_nz) {
        fix<Result, Sum, AscendC::CFG_NZ>(in_gm<Result>(to), job, shape, scales);
    } else {
        fix<Result, Sum, AscendC::CFG_ROW_MAJOR>(in_gm<Result>(to), job, shape, scales);
    }
    if (output.atomic != kPlain) AscendC::SetAtomicNone();
    order(Pipe::kFix, Pipe::kCube);
    if (scales.space != Space::kNone) order(Pipe::kFix, Pipe::kMte2);
}

}  // namespace msdump_sim::matmul
