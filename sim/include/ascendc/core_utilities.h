// The saturation switches, and AscendCUtils, a class of the vendor's implementation that operators call all
// the same.
#pragma once

#include "builtins/registers.h"
#include "constants.h"
#include "mask.h"
#include "rounding.h"

namespace AscendC {

enum class SaturationMode : uint8_t { FLOAT, FLOAT8, INT, CAST };

template <SaturationMode kMode>
constexpr bool GetSaturationFlag() {
    static_assert(kMode == SaturationMode::FLOAT || kMode == SaturationMode::CAST,
                  "only the saturation of floats and of casts is simulated");
    return kMode == SaturationMode::CAST || msdump_sim::kSaturatesFloats;
}

// The simulator has one setting of each switch, and says so if a kernel asks for the other.
template <SaturationMode kMode>
void SetSaturationFlag(bool saturates) {
    if (saturates == GetSaturationFlag<kMode>()) return;
    msdump_sim::engine->report("checks-incomplete", "SetSaturationFlag",
                               "this setting of saturation is not simulated, so a later result that "
                               "overflows differs from a device's",
                               false);
}

// Bit 48 is set while floats overflow to infinity.
template <int8_t kFirstBit, int8_t kLastBit>
int64_t GetCtrlSpr() {
    static_assert(kFirstBit == 48 && kLastBit == 48, "an Atlas A2 has only bit 48");
    return GetSaturationFlag<SaturationMode::FLOAT>() ? 0 : 1;
}

template <int8_t kFirstBit, int8_t kLastBit>
void SetCtrlSpr(int64_t value) {
    static_assert(kFirstBit == 48 && kLastBit == 48, "an Atlas A2 has only bit 48");
    SetSaturationFlag<SaturationMode::FLOAT>(value == 0);
}

struct AscendCUtils {
    static void SetOverflow(uint64_t overflows) { SetSaturationFlag<SaturationMode::FLOAT>(overflows != 1); }
    static int64_t GetRsvdCnt() { return msdump_builtins::get_rsvd_cnt(); }

    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t element_bytes) { return DEFAULT_C0_SIZE / element_bytes; }

    template <typename Element, bool kSetsMask = true>
    static void SetMask(uint64_t high, uint64_t low) {
        if constexpr (kSetsMask) msdump_sim::control("SetMask", msdump_sim::Control::kSetMask, high, low);
    }

    template <typename Element, bool kSetsMask = true>
    static void SetMask(int32_t lanes) {
        if constexpr (kSetsMask) SetVectorMask<Element>(lanes);
    }

    template <bool kSetsMask = true>
    static void ResetMask() {
        if constexpr (kSetsMask) AscendC::ResetMask();
    }

    template <typename Element>
    static void SetMaskCount() {
        AscendC::SetMaskCount();
    }

    template <typename Element>
    static void SetMaskNorm() {
        AscendC::SetMaskNorm();
    }

    template <typename Element>
    static Element* GetTemporaryBufferAddr(int32_t address, int32_t /*count*/) {
        return reinterpret_cast<Element*>(msdump_sim::unified_buffer + address);
    }

    template <typename Element>
    static void FreeTemporaryBuffer(Element* /*buffer*/) {}
};

}  // namespace AscendC
