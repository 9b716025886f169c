// AscendCUtils, a class of the vendor's implementation that operators call all the same.
#pragma once

#include "constants.h"
#include "mask.h"

namespace AscendC {

struct AscendCUtils {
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
