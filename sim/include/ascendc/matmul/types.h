// What a Matmul object is declared with: the types of its matrices, its callbacks and its policy.
#pragma once

#include "../tensor.h"
#include "config.h"

namespace msdump_sim::matmul {

using AscendC::GlobalTensor;
using AscendC::LocalTensor;

using CopyIn = void (*)(const LocalTensor<int8_t>& l1, const void* gm, int row, int column, int rows,
                        int columns, uint64_t tiling, uint64_t data);
using CopyOut = void (*)(const void* gm, const LocalTensor<int8_t>& sums, const void* parameters,
                         uint64_t tiling, uint64_t data);

template <typename Element>
inline constexpr int32_t bits_in =
    std::is_same_v<Element, int4b_t> ? 4 : 8 * static_cast<int32_t>(sizeof(Element));

template <typename Element>
using SumOf = std::conditional_t<bits_in<Element> <= 8, int32_t, float>;

enum class Triangle : uint8_t { kWhole, kUpper, kLower };

// Stands for each part of the vendor's library that a policy can replace.
struct OwnModule {};

}  // namespace msdump_sim::matmul

namespace AscendC {

template <TPosition kPosition, CubeFormat kFormat, typename Element, bool kCanTranspose = false,
          LayoutMode kLayout = LayoutMode::NONE, bool kIsShared = false, TPosition kSource = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = kPosition;
    static constexpr CubeFormat format = kFormat;
    static constexpr bool isTrans = kCanTranspose;
    static constexpr LayoutMode layout = kLayout;
    static constexpr bool ibShare = kIsShared;
    static constexpr TPosition srcPos = kSource;
};

template <TPosition kPosition, TPosition kIndexPosition, CubeFormat kFormat, typename Element,
          bool kCanTranspose = false, LayoutMode kLayout = LayoutMode::NONE, bool kIsShared = false>
struct SparseMatmulType : MatmulType<kPosition, kFormat, Element, kCanTranspose, kLayout, kIsShared> {
    static constexpr TPosition indexPosition = kIndexPosition;
};

template <msdump_sim::matmul::CopyOut kCopyOut = nullptr, msdump_sim::matmul::CopyIn kCopyA = nullptr,
          msdump_sim::matmul::CopyIn kCopyB = nullptr>
struct MatmulCallBackFunc {
    static constexpr msdump_sim::matmul::CopyOut DataCopyOutPtr = kCopyOut;
    static constexpr msdump_sim::matmul::CopyIn CopyA1Ptr = kCopyA;
    static constexpr msdump_sim::matmul::CopyIn CopyB1Ptr = kCopyB;
};

// What the callback for results gets as its third argument.
struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    int curM = 0, curN = 0;
    uint64_t cbufWorkspaceAddr = 0;
};

enum class InputTypeTag : uint8_t { A, B, C };

template <typename Input, typename Converted = typename Input::T>
struct MatmulInputAType : Input {
    using TRANS_T = Converted;
    static constexpr InputTypeTag TAG = InputTypeTag::A;
};

template <typename Input, typename Converted = typename Input::T>
struct MatmulInputBType : Input {
    using TRANS_T = Converted;
    static constexpr InputTypeTag TAG = InputTypeTag::B;
};

namespace Impl::Detail {

template <const auto& kConfig, typename Matmul, typename A, typename B, typename C, typename Bias>
struct MatmulPolicy {
    static constexpr auto kTriangle = msdump_sim::matmul::Triangle::kWhole;
    using Context = msdump_sim::matmul::OwnModule;
    using CopyCubeInA = Context;
    using CopyCubeInB = Context;
    using CopyCubeOut = Context;
    using CubeInBufferA = Context;
    using CubeInBufferB = Context;
    using CubeOutBuffer = Context;
    using Scheduler = Context;
    using BatchScheduler = Context;
    using BiasScheduler = Context;
};

// This policy changes only what stays in L1.
template <const auto& kConfig, typename... Types>
struct NBuffer33MatmulPolicy : MatmulPolicy<kConfig, Types...> {};

template <const auto& kConfig, typename... Types>
struct TrianUpperMatmulPolicy : MatmulPolicy<kConfig, Types...> {
    static constexpr auto kTriangle = msdump_sim::matmul::Triangle::kUpper;
};

template <const auto& kConfig, typename... Types>
struct TrianLowerMatmulPolicy : MatmulPolicy<kConfig, Types...> {
    static constexpr auto kTriangle = msdump_sim::matmul::Triangle::kLower;
};

}  // namespace Impl::Detail
}  // namespace AscendC

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define MATMUL_POLICY_TEMPLATE_OF(Name) \
    template <const auto&, typename...> \
    class Name
#define MATMUL_POLICY_DEFAULT_OF(Default) \
    MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY) = AscendC::Impl::Detail::Default

// A source may define modules for a policy of its own. They compile, but a Matmul object refuses to run with
// them, because they are written against the inside of the vendor's library.
#define MATMUL_MODULE(Name) msdump_module_##Name()
#define MATMUL_USE_MODULE(Name) typename IMPL::Name* MATMUL_MODULE(Name) const
#define MATMUL_USE_MODULE_ON(Name, ...) MATMUL_USE_MODULE(Name)
// NOLINTEND(bugprone-macro-parentheses)
