// DataCopyPad: copies between GM and UB whose rows need not be whole data blocks.
#pragma once

#include "copy.h"

namespace AscendC {

// The length counts bytes. A gap counts bytes in GM and data blocks in UB.
struct DataCopyExtParams {
    constexpr DataCopyExtParams() = default;
    constexpr DataCopyExtParams(uint16_t rows, uint32_t row_bytes, uint32_t source_gap,
                                uint32_t destination_gap, uint32_t reserved)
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

inline constexpr uint32_t kMaxPaddedRowBytes = (1U << 21U) - 1;

struct RowPadding {
    uint64_t element_bytes;
    uint64_t left_bytes;
    uint64_t right_bytes;
    // One element, or null to use the SetPadValue register.
    const void* value;
};

template <typename Element, typename Params>
RowPadding padding_of(const Params& params) {
    return {sizeof(Element), params.leftPadding * sizeof(Element), params.rightPadding * sizeof(Element),
            params.isPad ? &params.paddingValue : nullptr};
}

inline AscendC::DataCopyExtParams widened(const AscendC::DataCopyParams& params) {
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride, 0};
}

inline bool has_padded_rows(const AscendC::DataCopyExtParams& rows) {
    require_row_count("DataCopyPad", rows.blockCount);
    if (rows.blockLen > kMaxPaddedRowBytes) {
        fault("DataCopyPad", "blockLen is %" PRIu32 ", above the limit of %" PRIu32, rows.blockLen,
              kMaxPaddedRowBytes);
    }
    return rows.blockCount != 0 && rows.blockLen != 0;
}

inline void copy_padded_in(const LocalAddress& destination, const GlobalAddress& source,
                           const AscendC::DataCopyExtParams& rows, const RowPadding& padding) {
    constexpr const char* kCall = "DataCopyPad";
    if (!has_padded_rows(rows)) return;
    if (padding.left_bytes > kDataBlockBytes || padding.right_bytes > kDataBlockBytes) {
        fault(kCall, "the paddings are %" PRIu64 " and %" PRIu64 " bytes, and each may be 32 at most",
              padding.left_bytes, padding.right_bytes);
    }
    destination.aligned(kCall);
    const uint64_t data_end = padding.left_bytes + rows.blockLen;
    const uint64_t row_bytes = whole_data_blocks(data_end + padding.right_bytes);
    const auto* value =
        static_cast<const uint8_t*>(padding.value != nullptr ? padding.value : &core().pad_pattern);
    for (uint64_t row = 0; row < rows.blockCount; ++row) {
        uint8_t* target = destination.advanced(row * (row_bytes + rows.dstStride * kDataBlockBytes))
                              .writable(kCall, row_bytes);
        const GlobalAddress start = source.advanced(row * (uint64_t{rows.blockLen} + rows.srcStride));
        if (count_row(rows.blockLen)) {
            start.dry_run(kCall, MSDUMP_ACCESS_READ, rows.blockLen);
            continue;
        }
        start.read(kCall, target + padding.left_bytes, rows.blockLen);
        // With no padding asked for, the device repeats the row's first element, whatever isPad says.
        const uint8_t* filler = padding.left_bytes + padding.right_bytes == 0 ? target : value;
        for (uint64_t at = 0; at < padding.left_bytes; ++at) target[at] = filler[at % padding.element_bytes];
        for (uint64_t at = data_end; at < row_bytes; ++at) target[at] = filler[at % padding.element_bytes];
    }
}

inline void copy_padded_out(const GlobalAddress& destination, const LocalAddress& source,
                            const AscendC::DataCopyExtParams& rows) {
    if (!has_padded_rows(rows)) return;
    const uint64_t source_gap =
        whole_data_blocks(rows.blockLen) - rows.blockLen + rows.srcStride * kDataBlockBytes;
    copy_rows("DataCopyPad", destination, source,
              {rows.blockCount, rows.blockLen, source_gap, rows.dstStride});
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element>
void DataCopyPad(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src,
                 const DataCopyExtParams& rows,
                 const DataCopyPadExtParams<std::enable_if_t<true, Element>>& padding) {
    msdump_sim::copy_padded_in(address_of(dst), address_of(src), rows,
                               msdump_sim::padding_of<Element>(padding));
}

// In these forms DataCopyParams counts its length in bytes.
template <typename Element>
void DataCopyPad(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src,
                 const DataCopyParams& rows, const DataCopyPadParams& padding) {
    msdump_sim::copy_padded_in(address_of(dst), address_of(src), msdump_sim::widened(rows),
                               msdump_sim::padding_of<Element>(padding));
}

template <typename Element>
void DataCopyPad(const GlobalTensor<Element>& dst, const LocalTensor<Element>& src,
                 const DataCopyParams& rows) {
    msdump_sim::copy_padded_out(address_of(dst), address_of(src), msdump_sim::widened(rows));
}

template <typename Element>
void DataCopyPad(const GlobalTensor<Element>& dst, const LocalTensor<Element>& src,
                 const DataCopyExtParams& rows) {
    msdump_sim::copy_padded_out(address_of(dst), address_of(src), rows);
}

template <typename Element, TPosition = TPosition::MAX>
void SetPadValue(Element value) {
    auto* pattern = reinterpret_cast<uint8_t*>(&msdump_sim::core().pad_pattern);
    for (uint64_t at = 0; at < sizeof(uint64_t); at += sizeof value)
        __builtin_memcpy(pattern + at, &value, sizeof value);
}

}  // namespace AscendC
