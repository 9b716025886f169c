// SoftMax and its plain relatives. The first template argument is deduced again from the tensors, because the
// mixed forms ignore it. kReusesSource and kIsBasicBlock change only the speed on a device.
#pragma once

#include "softmax_rows.h"

namespace AscendC {

#define MSDUMP_FORMS(scratch, ...)                                                                           \
    template <typename = void, bool kReusesSource = false, bool kIsBasicBlock = false, bool kIsNz = false,   \
              const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG, typename Element, typename Statistic>      \
    MSDUMP_CALL void SoftMax(const LocalTensor<Element>& dst, const LocalTensor<Statistic>& sum,             \
                             const LocalTensor<Statistic>& max, const LocalTensor<Element>& src,             \
                             __VA_ARGS__ const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}) {  \
        using namespace msdump_sim::library;                                                                 \
        Softmax call("SoftMax", src, shape, kIsNz, kConfig);                                                 \
        call.follow(tiling);                                                                                 \
        call.run({call.values(dst), call.values(src), call.statistic(sum), call.statistic(max)},             \
                 SoftmaxResult::kShares, scratch);                                                           \
    }                                                                                                        \
    template <typename Element, bool kReusesSource = false, bool kIsBasicBlock = false,                      \
              const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG>                                            \
    MSDUMP_CALL void SoftMax(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,               \
                             __VA_ARGS__ const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}) {  \
        using namespace msdump_sim::library;                                                                 \
        Softmax call("SoftMax", src, shape, false, kConfig);                                                 \
        call.follow(tiling);                                                                                 \
        call.run({call.values(dst), call.values(src)}, SoftmaxResult::kShares, scratch);                     \
    }                                                                                                        \
    template <typename = void, bool kReusesSource = false, bool kIsBasicBlock = false, bool kIsNz = false,   \
              const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG, typename Element, typename Statistic>      \
    MSDUMP_CALL void SimpleSoftMax(const LocalTensor<Element>& dst, const LocalTensor<Statistic>& sum,       \
                                   const LocalTensor<Statistic>& max, const LocalTensor<Element>& src,       \
                                   __VA_ARGS__ const SoftMaxTiling& tiling,                                  \
                                   const SoftMaxShapeInfo& shape = {}) {                                     \
        using namespace msdump_sim::library;                                                                 \
        Softmax call("SimpleSoftMax", src, shape, kIsNz, kConfig);                                           \
        call.follow(tiling);                                                                                 \
        call.map({call.rows, call.shape.srcK}, call.values(dst),                                             \
                 {Formula::kSoftmax, call.values(src), call.statistic(max).first_column(),                   \
                  call.statistic(sum).first_column()});                                                      \
    }                                                                                                        \
    template <typename Element, bool kReusesSource = false, bool kIsNz = false>                              \
    MSDUMP_CALL void SoftmaxGrad(const LocalTensor<Element>& dst, const LocalTensor<Element>& gradient,      \
                                 const LocalTensor<Element>& src,                                            \
                                 __VA_ARGS__ const SoftMaxTiling& /*tiling*/, bool is_front = false,         \
                                 const SoftMaxShapeInfo& shape = {}) {                                       \
        const msdump_sim::library::Softmax call("SoftmaxGrad", src, shape, kIsNz);                           \
        call.run_gradient(is_front ? call.statistic(dst) : call.values(dst), call.values(gradient),          \
                          call.values(src), is_front, scratch);                                              \
    }                                                                                                        \
    template <typename Element, bool kIsBasicBlock = false, bool kIsNz = false>                              \
    MSDUMP_CALL void SoftmaxGradFront(const LocalTensor<Element>& dst, const LocalTensor<Element>& gradient, \
                                      const LocalTensor<Element>& src,                                       \
                                      __VA_ARGS__ const SoftMaxTiling& /*tiling*/,                           \
                                      const SoftMaxShapeInfo& shape = {}) {                                  \
        const msdump_sim::library::Softmax call("SoftmaxGradFront", src, shape, kIsNz);                      \
        call.run_gradient(call.statistic(dst), call.values(gradient), call.values(src), true, scratch);      \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

// The logarithm is to base 10, as documented.
template <typename Element, bool kReusesSource = false, bool kIsNz = false>
MSDUMP_CALL void LogSoftMax(const LocalTensor<Element>& dst, const LocalTensor<Element>& sum,
                            const LocalTensor<Element>& max, const LocalTensor<Element>& src,
                            const LocalTensor<uint8_t>& scratch, const LogSoftMaxTiling& tiling,
                            const SoftMaxShapeInfo& shape = {}) {
    using namespace msdump_sim::library;
    Softmax call("LogSoftMax", src, shape, kIsNz);
    call.follow(tiling);
    call.run({call.values(dst), call.values(src), call.statistic(sum), call.statistic(max)},
             SoftmaxResult::kLogarithms, scratch);
}

// Fills each row whose maximum has the bits `from`, and says whether there was one.
template <typename Element, typename Statistic, bool kIsNz = false, uint8_t kMaximaAreDense = 0>
MSDUMP_CALL bool AdjustSoftMaxRes(const LocalTensor<Element>& shares, const LocalTensor<Statistic>& max,
                                  uint32_t from, msdump_sim::Scalar<Element> to,
                                  const SoftMaxShapeInfo& shape) {
    using namespace msdump_sim;
    using Bits = std::conditional_t<sizeof(Statistic) == 2, uint16_t, uint32_t>;
    if (shape.srcM == 0 || shape.srcK == 0) return false;
    const library::Softmax call("AdjustSoftMaxRes", shares, shape, kIsNz);
    const uint32_t stride = kMaximaAreDense != 0 && !kIsNz ? 1 : library::per_block<Statistic>;
    control(call.name, Control::kOrder, Pipe::kVector, Pipe::kScalar);
    bool has_changed = false;
    for (uint32_t row = 0; row < shape.srcM; ++row) {
        if (bits_as<Bits>(max.GetValue(row * stride)) != static_cast<Bits>(from)) continue;
        call.convert({1, shape.srcK}, call.values(shares).from(row), static_cast<float>(to));
        has_changed = true;
    }
    return has_changed;
}

}  // namespace AscendC
