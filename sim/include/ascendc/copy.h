// DataCopy, between GM and UB or within UB.
#pragma once

#include <type_traits>

#include "tensor.h"

namespace AscendC {

// Lengths count 32-byte data blocks. The "strides" are gaps, from the end of a row to the start of the next.
struct DataCopyParams {
    constexpr DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
    constexpr DataCopyParams(uint16_t rows, uint16_t row_length, uint16_t source_gap,
                             uint16_t destination_gap)
        : blockCount(rows), blockLen(row_length), srcStride(source_gap), dstStride(destination_gap) {}

    uint16_t blockCount;
    uint16_t blockLen;
    union {
        uint16_t srcStride;
        uint16_t srcGap;
    };
    union {
        uint16_t dstStride;
        uint16_t dstGap;
    };
};

}  // namespace AscendC

namespace msdump_sim {

inline constexpr uint32_t kMaxCopyRows = 4095;

// What every form of copy comes down to, in bytes.
struct CopyRows {
    uint32_t count;
    uint64_t length;
    uint64_t source_gap;
    uint64_t destination_gap;
};

// The device moves whole data blocks, and drops the rest without a word.
template <typename Element>
CopyRows rows_of(uint32_t count) {
    return {1, count * sizeof(Element) / kDataBlockBytes * kDataBlockBytes, 0, 0};
}

inline CopyRows rows_of(const AscendC::DataCopyParams& params) {
    return {params.blockCount, params.blockLen * kDataBlockBytes, params.srcStride * kDataBlockBytes,
            params.dstStride * kDataBlockBytes};
}

template <typename Destination, typename Source>
void copy_rows(const char* call, const Destination& destination, const Source& source, const CopyRows& rows) {
    if (rows.count > kMaxCopyRows) {
        fault(call, "blockCount is %" PRIu32 ", above the limit of %" PRIu32, rows.count, kMaxCopyRows);
    }
    if (rows.count == 0 || rows.length == 0) return;
    if constexpr (std::is_same_v<Destination, LocalAddress>) destination.aligned(call);
    if constexpr (std::is_same_v<Source, LocalAddress>) source.aligned(call);
    for (uint32_t row = 0; row < rows.count; ++row) {
        uint8_t* target =
            destination.advanced(row * (rows.length + rows.destination_gap)).writable(call, rows.length);
        source.advanced(row * (rows.length + rows.source_gap)).read(call, target, rows.length);
    }
}

}  // namespace msdump_sim

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are template names.
#define MSDUMP_DATA_COPY(Destination, Source)                                                             \
    template <typename Element>                                                                           \
    void DataCopy(const Destination<Element>& dst, const Source<Element>& src, uint32_t count) {          \
        msdump_sim::copy_rows("DataCopy", address_of(dst), address_of(src),                               \
                              msdump_sim::rows_of<Element>(count));                                       \
    }                                                                                                     \
    template <typename Element>                                                                           \
    void DataCopy(const Destination<Element>& dst, const Source<Element>& src,                            \
                  const DataCopyParams& params) {                                                         \
        msdump_sim::copy_rows("DataCopy", address_of(dst), address_of(src), msdump_sim::rows_of(params)); \
    }
// NOLINTEND(bugprone-macro-parentheses)

MSDUMP_DATA_COPY(LocalTensor, GlobalTensor)
MSDUMP_DATA_COPY(GlobalTensor, LocalTensor)
MSDUMP_DATA_COPY(LocalTensor, LocalTensor)

#undef MSDUMP_DATA_COPY

}  // namespace AscendC
