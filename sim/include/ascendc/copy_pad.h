// DataCopyPad: copies between GM and UB whose rows need not be whole data blocks.
#pragma once

#include "copy.h"

namespace AscendC {

// The length counts bytes. A gap counts bytes in GM and data blocks in UB.
struct DataCopyExtParams {
    constexpr DataCopyExtParams() = default;
    constexpr DataCopyExtParams(msdump_sim::Narrow16 rows, msdump_sim::Narrow32 row_bytes,
                                msdump_sim::Narrow32 source_gap, msdump_sim::Narrow32 destination_gap,
                                uint32_t reserved)
        : blockCount(rows),
          blockLen(row_bytes),
          srcStride(source_gap),
          dstStride(destination_gap),
          rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t rsv = 0;
};

// The paddings count elements.
template <typename Element>
struct DataCopyPadExtParams {
    constexpr DataCopyPadExtParams() = default;
    constexpr DataCopyPadExtParams(bool has_value, uint8_t left, uint8_t right, Element value)
        : isPad(has_value), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    Element paddingValue{};
};

// Its value holds the element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

}  // namespace AscendC

namespace msdump_sim {

template <typename Destination, typename Source, typename Rows, typename Padding = AscendC::DataCopyPadParams>
MSDUMP_INLINE void copy_padded(const char* call, const Destination& dst, const Source& src, const Rows& rows,
                               const Padding& padding = {}) {
    Operand value;
    if constexpr (sizeof padding.paddingValue <= sizeof(uint64_t)) {
        if (padding.isPad) value = {value_operand(padding.paddingValue).address, copy_operand(dst).type};
    }
    issue_copy({call,
                Operation::kCopyPadded,
                {},
                copy_operand(dst),
                {copy_operand(src), value},
                0,
                0,
                {rows.blockCount, rows.blockLen, rows.srcStride, rows.dstStride, padding.leftPadding,
                 padding.rightPadding}});
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element>
MSDUMP_CALL void DataCopyPad(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src,
                             const DataCopyExtParams& rows,
                             const DataCopyPadExtParams<std::enable_if_t<true, Element>>& padding) {
    msdump_sim::copy_padded("DataCopyPad", dst, src, rows, padding);
}

template <typename Element>
MSDUMP_CALL void DataCopyPad(const GlobalTensor<Element>& dst, const LocalTensor<Element>& src,
                             const DataCopyExtParams& rows) {
    msdump_sim::copy_padded("DataCopyPad", dst, src, rows);
}

// In these forms DataCopyParams counts its length in bytes.
template <typename Element>
MSDUMP_CALL void DataCopyPad(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src,
                             const DataCopyParams& rows, const DataCopyPadParams& padding) {
    msdump_sim::copy_padded("DataCopyPad", dst, src, rows, padding);
}

template <typename Element>
MSDUMP_CALL void DataCopyPad(const GlobalTensor<Element>& dst, const LocalTensor<Element>& src,
                             const DataCopyParams& rows) {
    msdump_sim::copy_padded("DataCopyPad", dst, src, rows);
}

template <typename Element, TPosition = TPosition::MAX>
MSDUMP_CALL void SetPadValue(Element value) {
    uint64_t pattern = msdump_sim::value_operand(value).address.at;
    for (unsigned bits = 8 * sizeof value; bits < 64; bits *= 2) pattern |= pattern << bits;
    msdump_sim::control("SetPadValue", msdump_sim::Control::kSetPadValue, pattern);
}

}  // namespace AscendC
