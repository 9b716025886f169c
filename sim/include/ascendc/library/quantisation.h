// The calls that turn floats into small integers and back. None needs its scratch tensor here.
#pragma once

#include "scratch.h"

namespace AscendC {

// Counts that are not 0 replace those of the call.
struct AscendQuantConfig {
    uint32_t calcCount = 0;
    uint32_t offsetCount = 0;
    uint32_t scaleCount = 0;
    uint32_t workLocalSize = 0;
};

inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{};

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
    uint32_t m;
    uint32_t n;
    uint32_t calCount;
};

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0;
    uint32_t offsetWidth = 0;
    uint32_t scaleHeight = 0;
    uint32_t scaleWidth = 0;
};

}  // namespace AscendC

namespace msdump_sim::library {

// A scale or an offset is a tensor with one element for each channel, or one number for all.
template <typename Element>
MSDUMP_CALL Grid channels_of(const Call& call, const AscendC::LocalTensor<Element>& tensor) {
    if constexpr (std::is_same_v<Element, uint64_t>) {
        // The low word is a float. The high one has flags for the cube unit.
        return call.matrix(tensor.template ReinterpretCast<float>()).strided(0, 2);
    } else {
        return call.matrix(tensor);
    }
}

MSDUMP_CALL Grid channels_of(const Call& /*call*/, float number) { return number; }

// `channels` is 0 if there is one scale for all.
template <typename Element, typename Scale, typename Offset>
MSDUMP_CALL void quantise(const AscendC::LocalTensor<int8_t>& dst, const AscendC::LocalTensor<Element>& src,
                          const Scale& scale, const Offset& offset, uint32_t channels, uint32_t count,
                          const AscendC::AscendQuantConfig& config) {
    MSDUMP_REQUIRE_TYPES(AscendQuant, Element, half, float);
    constexpr bool kHasChannels = !std::is_same_v<Scale, float>;
    const Call call("AscendQuant");
    if (config.calcCount != 0 && config.workLocalSize != 0 && (!kHasChannels || config.scaleCount != 0)) {
        count = config.calcCount;
        channels = config.scaleCount;
    }
    if (count == 0) return;
    if (!kHasChannels) channels = count;
    if (channels == 0 || count % channels != 0)
        fault(call.name, "the count, %" PRIu32 ", is not a multiple of the %" PRIu32 " scales", count,
              channels);
    call.map({count / channels, channels}, call.matrix(dst, channels),
             {Formula::kQuantise, call.matrix(src, channels), channels_of(call, scale),
              channels_of(call, offset)});
}

// Only the first `count` elements of the source take part.
template <typename Result, typename Scale>
MSDUMP_CALL void dequantise(const AscendC::LocalTensor<Result>& dst, const AscendC::LocalTensor<int32_t>& src,
                            const Scale& scale, AscendC::DequantParams shape, AscendC::DeQuantMode mode,
                            uint32_t count) {
    MSDUMP_REQUIRE_TYPES(AscendDequant, Result, half, bfloat16_t, float);
    const Call call("AscendDequant");
    if (shape.calCount == 0 || shape.calCount > shape.n)
        fault(call.name, "%" PRIu32 " elements of each row take part, which is not from 1 to %" PRIu32,
              shape.calCount, shape.n);
    if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && shape.m == 1 &&
        shape.calCount % per_block<Result> == 0 && shape.n % shape.calCount == 0)
        shape.n = shape.calCount;
    const Grid result = call.matrix(dst, rounded_up(shape.n, per_block<Result>)),
               source = call.matrix(src, shape.n);
    const Grid scales = channels_of(call, scale);
    const uint32_t rows = count / shape.n, rest = count % shape.n;
    call.map({rows, shape.calCount}, result, {Formula::kProduct, source, scales});
    if (rest != 0) call.map({1, rest}, result.from(rows), {Formula::kProduct, source.from(rows), scales});
}

// The source has `k` rows or, if it is transposed, `k` columns. `groups` runs of those share their scales.
[[gnu::noinline]] MSDUMP_CALL void expand_groups(const Call& call, const Grid& dst, Term term, uint32_t count,
                                                 uint32_t k, uint32_t groups, bool is_transposed) {
    if (k == 0 || k % groups != 0)
        fault(call.name, "k is %" PRIu32 ", which is not a multiple of the %" PRIu32 " groups", k, groups);
    const uint32_t n = count / k, run = k / groups;
    if (is_transposed) {
        return call.map({n, k}, dst.strided(k, 1),
                        {term.formula, term.x.strided(k, 1), term.y.strided(groups, 0, {run, 1}),
                         term.z.strided(groups, 0, {run, 1})});
    }
    for (uint32_t group = 0; group < groups; ++group) {
        call.map({run, n}, dst.strided(n, 1).from(group * run),
                 {term.formula, term.x.strided(n, 1).from(group * run), term.y.from(0, group * n),
                  term.z.from(0, group * n)});
    }
}

template <typename Result, typename Source, typename Offset, typename Scale>
MSDUMP_CALL void expand(const AscendC::LocalTensor<Result>& dst, const AscendC::LocalTensor<Source>& src,
                        const Offset& offset, const Scale& scale, uint32_t k,
                        const AscendC::AntiQuantShapeInfo& shape, bool is_transposed) {
    static_assert(is_one_of<Source, int8_t, int4b_t> && is_one_of<Result, half, bfloat16_t>,
                  "AscendAntiQuant takes only int8_t or int4b_t, and gives half or bfloat16_t");
    const Call call("AscendAntiQuant");
    const uint32_t count = src.GetLength() * (std::is_same_v<Source, int4b_t> ? 2 : 1);
    const Term term{std::is_same_v<Result, half> ? Formula::kExpandInHalf : Formula::kExpand,
                    call.matrix(src), channels_of(call, offset), channels_of(call, scale)};
    if constexpr (std::is_same_v<Scale, float>) {
        call.map({1, count}, call.matrix(dst), term);
    } else {
        uint32_t groups = is_transposed ? shape.scaleWidth : shape.scaleHeight;
        if (const AscendC::ShapeInfo info = scale.GetShapeInfo(); groups == 0 && info.shapeDim == 2)
            groups = info.shape[is_transposed ? 1 : 0];
        expand_groups(call, call.matrix(dst), term, count, k, groups != 0 ? groups : 1, is_transposed);
    }
}

}  // namespace msdump_sim::library

namespace AscendC {

#define MSDUMP_QUANT_TEMPLATE                               \
    template <typename Element, bool kReusesSource = false, \
              const AscendQuantConfig& kConfig = ASCEND_QUANT_DEFAULT_CFG>
#define MSDUMP_DEQUANT_TEMPLATE \
    template <typename Result, typename Scale, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
#define MSDUMP_ANTIQUANT_TEMPLATE template <typename Source, typename Result, bool kIsTransposed>

#define MSDUMP_FORMS(scratch, ...)                                                                          \
    MSDUMP_QUANT_TEMPLATE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<Element>& src, \
                                           __VA_ARGS__ float scale, float offset, uint32_t count) {         \
        msdump_sim::library::quantise(dst, src, scale, offset, 0, count, kConfig);                          \
    }                                                                                                       \
    MSDUMP_QUANT_TEMPLATE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<Element>& src, \
                                           __VA_ARGS__ float scale, float offset) {                         \
        msdump_sim::library::quantise(dst, src, scale, offset, 0, src.GetSize(), kConfig);                  \
    }                                                                                                       \
    MSDUMP_QUANT_TEMPLATE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<Element>& src, \
                                           __VA_ARGS__ const LocalTensor<Element>& scale,                   \
                                           msdump_sim::Scalar<Element> offset, uint32_t channels,           \
                                           uint32_t count) {                                                \
        msdump_sim::library::quantise(dst, src, scale, float{offset}, channels, count, kConfig);            \
    }                                                                                                       \
    MSDUMP_QUANT_TEMPLATE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<Element>& src, \
                                           __VA_ARGS__ const LocalTensor<Element>& scale,                   \
                                           msdump_sim::Scalar<Element> offset) {                            \
        msdump_sim::library::quantise(dst, src, scale, float{offset}, scale.GetSize(), src.GetSize(),       \
                                      kConfig);                                                             \
    }                                                                                                       \
    MSDUMP_QUANT_TEMPLATE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<Element>& src, \
                                           __VA_ARGS__ const LocalTensor<Element>& scale,                   \
                                           const LocalTensor<Element>& offset, uint32_t channels,           \
                                           uint32_t offsets, uint32_t count) {                              \
        if (offsets != channels)                                                                            \
            msdump_sim::fault("AscendQuant", "there must be as many offsets as scales");                    \
        msdump_sim::library::quantise(dst, src, scale, offset, channels, count, kConfig);                   \
    }                                                                                                       \
    MSDUMP_QUANT_TEMPLATE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<Element>& src, \
                                           __VA_ARGS__ const LocalTensor<Element>& scale,                   \
                                           const LocalTensor<Element>& offset) {                            \
        msdump_sim::library::quantise(dst, src, scale, offset, scale.GetSize(), src.GetSize(), kConfig);    \
    }                                                                                                       \
    MSDUMP_DEQUANT_TEMPLATE void AscendDequant(                                                             \
        const LocalTensor<Result>& dst, const LocalTensor<int32_t>& src, const LocalTensor<Scale>& scale,   \
        __VA_ARGS__ DequantParams shape) {                                                                  \
        msdump_sim::library::dequantise(dst, src, scale, shape, kMode, shape.m * shape.n);                  \
    }                                                                                                       \
    MSDUMP_DEQUANT_TEMPLATE void AscendDequant(const LocalTensor<Result>& dst,                              \
                                               const LocalTensor<int32_t>& src, Scale scale,                \
                                               __VA_ARGS__ DequantParams shape) {                           \
        msdump_sim::library::dequantise(dst, src, static_cast<float>(scale), shape, kMode,                  \
                                        shape.m * shape.n);                                                 \
    }                                                                                                       \
    MSDUMP_DEQUANT_TEMPLATE void AscendDequant(                                                             \
        const LocalTensor<Result>& dst, const LocalTensor<int32_t>& src, const LocalTensor<Scale>& scale,   \
        __VA_ARGS__ uint32_t count) {                                                                       \
        msdump_sim::library::dequantise(dst, src, scale, {0, scale.GetSize(), scale.GetSize()}, kMode,      \
                                        count);                                                             \
    }                                                                                                       \
    MSDUMP_ANTIQUANT_TEMPLATE void AscendAntiQuant(                                                         \
        const LocalTensor<Result>& dst, const LocalTensor<Source>& src, const LocalTensor<Result>& offset,  \
        const LocalTensor<Result>& scale, __VA_ARGS__ uint32_t k, const AntiQuantShapeInfo& shape = {}) {   \
        msdump_sim::library::expand(dst, src, offset, scale, k, shape, kIsTransposed);                      \
    }                                                                                                       \
    MSDUMP_ANTIQUANT_TEMPLATE void AscendAntiQuant(                                                         \
        const LocalTensor<Result>& dst, const LocalTensor<Source>& src, msdump_sim::Scalar<Result> offset,  \
        msdump_sim::Scalar<Result> scale, __VA_ARGS__ uint32_t k, const AntiQuantShapeInfo& shape = {}) {   \
        msdump_sim::library::expand(dst, src, float{offset}, float{scale}, k, shape, kIsTransposed);        \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

MSDUMP_DEQUANT_TEMPLATE void AscendDequant(const LocalTensor<Result>& dst, const LocalTensor<int32_t>& src,
                                           const LocalTensor<Scale>& scale,
                                           const LocalTensor<uint8_t>& /*scratch*/ = {}) {
    AscendC::AscendDequant<Result, Scale, kMode>(dst, src, scale, src.GetSize());
}

MSDUMP_ANTIQUANT_TEMPLATE void AscendAntiQuant(const LocalTensor<Result>& dst, const LocalTensor<Source>& src,
                                               const LocalTensor<Result>& scale,
                                               const LocalTensor<uint8_t>& /*scratch*/, uint32_t k,
                                               const AntiQuantShapeInfo& shape = {}) {
    msdump_sim::library::expand(dst, src, 0.0F, scale, k, shape, kIsTransposed);
}

MSDUMP_ANTIQUANT_TEMPLATE void AscendAntiQuant(const LocalTensor<Result>& dst, const LocalTensor<Source>& src,
                                               msdump_sim::Scalar<Result> scale,
                                               const LocalTensor<uint8_t>& /*scratch*/, uint32_t k,
                                               const AntiQuantShapeInfo& shape = {}) {
    msdump_sim::library::expand(dst, src, 0.0F, float{scale}, k, shape, kIsTransposed);
}

#undef MSDUMP_ANTIQUANT_TEMPLATE
#undef MSDUMP_DEQUANT_TEMPLATE
#undef MSDUMP_QUANT_TEMPLATE

}  // namespace AscendC
