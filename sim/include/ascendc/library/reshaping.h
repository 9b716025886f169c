// The calls that pad rows or change a tensor's layout. None needs its scratch tensor here.
#pragma once

#include "../layout.h"
#include "../rearrangement/rearrangement.h"
#include "kernel_tiling/kernel_tiling.h"
#include "scratch.h"

namespace AscendC {

struct PadParams {
    constexpr PadParams(uint16_t left = 0, uint16_t right = 0, int32_t value = 0)
        : leftPad(left), rightPad(right), padValue(value) {}

    uint16_t leftPad;
    uint16_t rightPad;
    int32_t padValue;
};

struct UnPadParams {
    constexpr UnPadParams(uint16_t left = 0, uint16_t right = 0) : leftPad(left), rightPad(right) {}

    // The device ignores this one.
    uint16_t leftPad;
    uint16_t rightPad;
};

template <typename Source, typename Result>
struct TransDataParams {
    Source srcLayout;
    Result dstLayout;
};

}  // namespace AscendC

namespace msdump_sim::library {

using AscendC::TransposeType;

// Rows that fill whole data blocks already have room for the padding, on their right.
[[gnu::noinline]] MSDUMP_CALL void pad_rows(const Call& call, Grid dst, const Grid& src, const Grid& value,
                                            bool has_room, const AscendC::PadParams& pads,
                                            const PadTiling& tiling) {
    const uint32_t rows = tiling.srcHeight, left = has_room ? 0 : pads.leftPad;
    dst = dst.strided(has_room ? tiling.srcWidth : left + tiling.srcWidth + pads.rightPad, 1);
    call.move({rows, tiling.srcWidth}, dst.from(0, left), src);
    call.move({rows, left}, dst, value);
    call.move({rows, pads.rightPad}, dst.from(0, has_room ? tiling.srcOriWidth : left + tiling.srcWidth),
              value);
}

// Moves the heads of [B, N, S, D] tensors. The fields of the tiling have different meanings for each type.
[[gnu::noinline]] MSDUMP_CALL void transpose_heads(const Call& call, const Grid& dst, const Grid& src,
                                                   TransposeType type,
                                                   const ConfusionTransposeTiling& tiling) {
    if (type == TransposeType::TRANSPOSE_ND2ND_ONLY) {
        const uint32_t height = tiling.param1, width = tiling.param2;
        return call.move({width, height}, dst.strided(height, 1), src.strided(1, width));
    }
    if (type == TransposeType::TRANSPOSE_TYPE_NONE || type > TransposeType::TRANSPOSE_ND2ND_ONLY)
        fault(call.name, "with a ConfusionTransposeTiling, an Atlas A2 takes only the types 1 to 7, not %d",
              static_cast<int>(type));
    const bool swaps = type <= TransposeType::TRANSPOSE_NZ2NZ_0213;
    const bool splits = type == TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N ||
                        type == TransposeType::TRANSPOSE_NZ2ND_012_WITH_N;
    const bool gives_nz = type == TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N ||
                          type == TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N;
    const uint32_t batches = tiling.param1, heads = tiling.param2, width = tiling.param3;
    const uint32_t rows = swaps                                               ? tiling.param4
                          : type == TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N ? tiling.param9
                                                                              : tiling.param6 * kFractalSide;
    const uint32_t head_pitch = rounded_up(width, kFractalSide),
                   joined_pitch = rounded_up(heads * width, kFractalSide);
    const auto laid_out = [&](const Grid& start, bool is_nz, uint32_t pitch) {
        return is_nz ? in_fractals(start, rows) : start.strided(pitch, 1);
    };
    for (uint32_t batch = 0; batch < batches; ++batch) {
        const Grid joined = laid_out((splits ? src : dst).from(0, uint64_t{batch} * rows * joined_pitch),
                                     splits || gives_nz, joined_pitch);
        for (uint32_t number = 0; number < heads; ++number) {
            const uint64_t start = (uint64_t{batch} * heads + number) * rows * head_pitch;
            const Grid head = laid_out((splits ? dst : src).from(0, start), !splits || gives_nz, head_pitch);
            if (type == TransposeType::TRANSPOSE_NZ2NZ_0213) {
                call.move({rows, width},
                          joined.from(0, number * kFractalSide)
                              .strided(joined_pitch, 1, {kFractalSide, heads * kFractalSide}),
                          head);
                continue;
            }
            // Each piece stays within a fractal on both sides.
            for (uint32_t column = 0, count = 0; column < width; column += count) {
                const uint32_t place = number * width + column;
                count = least(width - column,
                              kFractalSide - (column % kFractalSide > place % kFractalSide ? column : place) %
                                                 kFractalSide);
                const Grid alone = head.from(0, column), together = joined.from(0, place);
                call.move({rows, count}, splits ? alone : together, splits ? together : alone);
            }
        }
    }
}

// `shape` is N, C, D and H times W. The plain side pads the last of those to 16, and the other side pads C
// and, as fractals, N with zeros.
[[gnu::noinline]] MSDUMP_CALL void regroup_channels(const Call& call, const Grid& plain, const Grid& grouped,
                                                    bool to_plain, bool is_fractal,
                                                    const uint32_t (&shape)[4]) {
    const uint32_t images = shape[0], channels = shape[1], depth = shape[2], area = shape[3];
    const uint32_t groups = rounded_up(channels, kFractalSide) / kFractalSide,
                   pitch = rounded_up(area, kFractalSide);
    const uint32_t stored_images = is_fractal ? rounded_up(images, kFractalSide) : images;
    const uint32_t pixel_stride = is_fractal ? stored_images * kFractalSide : kFractalSide;
    if (!to_plain) call.move({1, stored_images * depth * groups * area * kFractalSide}, grouped, 0.0F);
    for (uint32_t image = 0; image < images; ++image) {
        for (uint32_t slab = 0; slab < depth * groups; ++slab) {
            const uint32_t channel = slab % groups * kFractalSide;
            const Grid rows =
                plain.from(0, ((uint64_t{image} * channels + channel) * depth + slab / groups) * pitch)
                    .strided(depth * pitch, 1);
            const uint64_t image_start =
                uint64_t{image} * kFractalSide * (is_fractal ? 1 : depth * groups * area);
            const Grid pixels =
                grouped.from(0, image_start + uint64_t{slab} * area * pixel_stride).strided(1, pixel_stride);
            call.move({least(kFractalSide, channels - channel), area}, to_plain ? rows : pixels,
                      to_plain ? pixels : rows);
        }
    }
}

template <const AscendC::TransDataConfig& kConfig, typename Element, typename Params>
MSDUMP_CALL void change_format(const AscendC::LocalTensor<Element>& dst,
                               const AscendC::LocalTensor<Element>& src, const Params& params) {
    using AscendC::DataFormat;
    constexpr bool kToPlain = kConfig.dstFormat == DataFormat::NCDHW;
    constexpr DataFormat kOther = kToPlain ? kConfig.srcFormat : kConfig.dstFormat;
    static_assert(sizeof(Element) == 2 && (kToPlain || kConfig.srcFormat == DataFormat::NCDHW) &&
                      (kOther == DataFormat::NDC1HWC0 || kOther == DataFormat::FRACTAL_Z_3D),
                  "TransData takes only 16-bit types, between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D");
    const auto sizes = [&] {
        if constexpr (kToPlain) {
            return params.dstLayout.GetShape();
        } else {
            return params.srcLayout.GetShape();
        }
    }();
    using AscendC::Std::get;
    const Call call("TransData");
    regroup_channels(
        call, call.matrix(kToPlain ? dst : src), call.matrix(kToPlain ? src : dst), kToPlain,
        kOther == DataFormat::FRACTAL_Z_3D,
        {static_cast<uint32_t>(get<0>(sizes)), static_cast<uint32_t>(get<1>(sizes)),
         static_cast<uint32_t>(get<2>(sizes)), static_cast<uint32_t>(get<3>(sizes) * get<4>(sizes))});
}

}  // namespace msdump_sim::library

namespace AscendC {

#define MSDUMP_TRANSPOSE_HEADS(Name, ...)                                                           \
    template <typename Element>                                                                     \
    MSDUMP_CALL void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,         \
                          __VA_ARGS__ TransposeType type, const ConfusionTransposeTiling& tiling) { \
        MSDUMP_REQUIRE_16_OR_32_BITS(Name, Element);                                                \
        const msdump_sim::library::Call call(#Name);                                                \
        transpose_heads(call, call.matrix(dst), call.matrix(src), type, tiling);                    \
    }

#define MSDUMP_FORMS(scratch, ...)                                                                        \
    MSDUMP_TRANSPOSE_HEADS(Transpose, __VA_ARGS__)                                                        \
    MSDUMP_TRANSPOSE_HEADS(ConfusionTranspose, __VA_ARGS__)                                               \
    template <typename Element>                                                                           \
    MSDUMP_CALL void Pad(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                \
                         const PadParams& pads, __VA_ARGS__ const PadTiling& tiling) {                    \
        using namespace msdump_sim::library;                                                              \
        MSDUMP_REQUIRE_16_OR_32_BITS(Pad, Element);                                                       \
        const Call call("Pad");                                                                           \
        const Grid value(msdump_sim::value_operand(static_cast<Element>(pads.padValue)));                 \
        pad_rows(call, call.matrix(dst), call.matrix(src, tiling.srcWidth), value,                        \
                 tiling.srcWidth % per_block<Element> == 0, pads, tiling);                                \
    }                                                                                                     \
    template <typename Element>                                                                           \
    MSDUMP_CALL void UnPad(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,              \
                           const UnPadParams& pads, __VA_ARGS__ const UnPadTiling& tiling) {              \
        using namespace msdump_sim::library;                                                              \
        MSDUMP_REQUIRE_16_OR_32_BITS(UnPad, Element);                                                     \
        const Call call("UnPad");                                                                         \
        if (tiling.srcWidth % per_block<Element> != 0)                                                    \
            msdump_sim::fault(call.name, "the source's rows must be a multiple of 32 bytes");             \
        const uint32_t width = tiling.srcWidth - pads.rightPad;                                           \
        call.move({tiling.srcHeight, width}, call.matrix(dst, width), call.matrix(src, tiling.srcWidth)); \
    }                                                                                                     \
    template <const TransDataConfig& kConfig, typename Element, typename Source, typename Result>         \
    void TransData(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,                      \
                   __VA_ARGS__ const TransDataParams<Source, Result>& params) {                           \
        msdump_sim::library::change_format<kConfig>(dst, src, params);                                    \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

#undef MSDUMP_TRANSPOSE_HEADS

}  // namespace AscendC
