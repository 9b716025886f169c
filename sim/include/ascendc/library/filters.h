// The calls that keep or replace elements by a mask. None needs its scratch tensor here, or changes its mask.
#pragma once

#include "../compare.h"
#include "scratch.h"

namespace AscendC {

struct DropOutShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};

}  // namespace AscendC

namespace msdump_sim::library {

// The values of DropOut's dropOutMode. A padded mask has unused bytes after each row.
enum class DropMask : uint32_t { kInferred, kPaddedBytes, kBytes, kBits, kPaddedBits };

[[gnu::noinline]] MSDUMP_CALL void drop_out(const Call& call, const Grid& dst, const Grid& src, Grid mask,
                                            float factor, DropMask form,
                                            const AscendC::DropOutShapeInfo& shape) {
    const Extent extent{shape.firstAxis, shape.srcLastAxis};
    if (form == DropMask::kInferred)
        form = shape.srcLastAxis <= shape.maskLastAxis ? DropMask::kPaddedBytes : DropMask::kPaddedBits;
    if (form == DropMask::kPaddedBytes || form == DropMask::kBytes) {
        const uint32_t pitch = form == DropMask::kBytes ? shape.srcLastAxis : shape.maskLastAxis;
        return call.map(extent, dst, {Formula::kProduct, mask.strided(pitch, 1), src, factor});
    }
    mask.operand.type = Type::kBit;
    const uint32_t pitch = form == DropMask::kBits ? shape.srcLastAxis : shape.maskLastAxis * 8;
    call.map(extent, dst, {Formula::kChoose, mask.strided(pitch, 1), 0.0F, src});
    call.map(extent, dst, {Formula::kProduct, dst, factor});
}

// The scalar is taken where the mask is 0, or else where it is not.
template <typename Element, typename Mask>
MSDUMP_CALL void select_by_bytes(const char* name, const AscendC::LocalTensor<Element>& dst,
                                 const AscendC::LocalTensor<Element>& src, Element scalar, bool is_for_zeros,
                                 const AscendC::LocalTensor<Mask>& mask,
                                 const AscendC::SelectWithBytesMaskShapeInfo& shape) {
    // Operators instantiate it for other types, in branches that never run.
    if (!is_one_of<Element, half, float>) fault(name, "this call takes only half or float");
    if (!std::is_integral_v<Mask> || sizeof(Mask) > 4)
        fault(name, "this call takes a mask of integers of up to 32 bits");
    const Call call(name);
    const Grid elements = call.matrix(src, shape.srcLastAxis), number = static_cast<float>(scalar);
    call.map({shape.firstAxis, shape.srcLastAxis}, call.matrix(dst, shape.srcLastAxis),
             {Formula::kChoose, call.matrix(mask, shape.maskLastAxis), is_for_zeros ? number : elements,
              is_for_zeros ? elements : number});
}

}  // namespace msdump_sim::library

namespace AscendC {

#define MSDUMP_FORMS(scratch, ...)                                                                      \
    template <typename Element, bool kIsBitModeReady = false, uint32_t kMask = 0>                       \
    MSDUMP_CALL void DropOut(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,          \
                             const LocalTensor<uint8_t>& mask, __VA_ARGS__ float kept_share,            \
                             const DropOutShapeInfo& shape) {                                           \
        using namespace msdump_sim::library;                                                            \
        MSDUMP_REQUIRE_TYPES(DropOut, Element, half, float);                                            \
        static_assert(kMask <= 4, "dropOutMode must be from 0 to 4");                                   \
        const Call call("DropOut");                                                                     \
        drop_out(call, call.matrix(dst, shape.srcLastAxis), call.matrix(src, shape.srcLastAxis),        \
                 call.matrix(mask), static_cast<Element>(1 / kept_share), static_cast<DropMask>(kMask), \
                 shape);                                                                                \
    }
MSDUMP_WITH_AND_WITHOUT_SCRATCH(MSDUMP_FORMS)
#undef MSDUMP_FORMS

// Puts the zeros in the compare register that DropOut with kIsBitModeReady takes on a device.
template <typename Element>
MSDUMP_CALL void DropOutBitModeInit(const LocalTensor<Element>& scratch) {
    const msdump_sim::library::Call call("DropOutBitModeInit");
    const LocalTensor<int16_t> zeros = scratch.template ReinterpretCast<int16_t>();
    call.convert({1, 128}, call.matrix(zeros), 0.0F);
    AscendC::SetCmpMask(zeros);
    msdump_sim::control(call.name, msdump_sim::Control::kBarrier, msdump_sim::Pipe::kVector);
}

template <typename = void>
void DropOutBitModeInit() {
    AscendC::DropOutBitModeInit(msdump_sim::library::rest_of_ub());
}

#define MSDUMP_SELECT_BY_BYTES(Name)                                                                \
    template <typename Element, typename Mask, bool kReusesMask = true>                             \
    void Name(const LocalTensor<Element>& dst, const LocalTensor<Element>& src0,                    \
              msdump_sim::Scalar<Element> src1, const LocalTensor<Mask>& mask,                      \
              const LocalTensor<uint8_t>& /*scratch*/, const SelectWithBytesMaskShapeInfo& shape) { \
        msdump_sim::library::select_by_bytes(#Name, dst, src0, src1, false, mask, shape);           \
    }                                                                                               \
    template <typename Element, typename Mask, bool kReusesMask = true>                             \
    void Name(const LocalTensor<Element>& dst, msdump_sim::Scalar<Element> src0,                    \
              const LocalTensor<Element>& src1, const LocalTensor<Mask>& mask,                      \
              const LocalTensor<uint8_t>& /*scratch*/, const SelectWithBytesMaskShapeInfo& shape) { \
        msdump_sim::library::select_by_bytes(#Name, dst, src1, src0, true, mask, shape);            \
    }

MSDUMP_SELECT_BY_BYTES(Select)
MSDUMP_SELECT_BY_BYTES(SelectWithBytesMask)

#undef MSDUMP_SELECT_BY_BYTES

}  // namespace AscendC
