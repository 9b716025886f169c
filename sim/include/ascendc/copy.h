// DataCopy, between GM and UB or within UB.
#pragma once

#include <type_traits>

#include "atomics.h"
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
inline CopyRows rows_of(uint64_t bytes) {
    const uint64_t copied = bytes / kDataBlockBytes * kDataBlockBytes;
    if (copied != bytes) {
        warn(kDroppedTail, "DataCopy",
             "the length of %" PRIu64
             " bytes is rounded down to a multiple of 32, so the bytes from offset %" PRIu64
             " are not copied: use DataCopyPad",
             bytes, copied);
    }
    return {1, copied, 0, 0};
}

inline CopyRows rows_of(const AscendC::DataCopyParams& params) {
    return {params.blockCount, params.blockLen * kDataBlockBytes, params.srcStride * kDataBlockBytes,
            params.dstStride * kDataBlockBytes};
}

inline void require_row_count(const char* call, uint32_t count) {
    if (count > kMaxCopyRows) {
        fault(call, "blockCount is %" PRIu32 ", above the limit of %" PRIu32, count, kMaxCopyRows);
    }
}

template <typename Source>
void copy_row(const char* call, const LocalAddress& destination, const Source& source, uint64_t bytes) {
    source.read(call, destination.writable(call, bytes), bytes);
}

inline void copy_row(const char* call, const GlobalAddress& destination, const LocalAddress& source,
                     uint64_t bytes) {
    const AtomicMode& atomic = core().atomic;
    if (atomic.operation == AtomicOperation::kNone) {
        source.read(call, destination.writable(call, bytes), bytes);
    } else {
        uint8_t* target = destination.writable(call, bytes, MSDUMP_ACCESS_ATOMIC);
        atomic.combine(atomic.operation, target, source.readable(call, bytes), bytes);
    }
}

template <typename Destination, typename Source>
void copy_rows(const char* call, const Destination& destination, const Source& source, const CopyRows& rows) {
    require_row_count(call, rows.count);
    if (rows.count == 0 || rows.length == 0) return;
    if constexpr (std::is_same_v<Destination, LocalAddress>) destination.aligned(call);
    if constexpr (std::is_same_v<Source, LocalAddress>) source.aligned(call);
    for (uint32_t row = 0; row < rows.count; ++row) {
        copy_row(call, destination.advanced(row * (rows.length + rows.destination_gap)),
                 source.advanced(row * (rows.length + rows.source_gap)), rows.length);
    }
}

// DataCopyPad takes any address in GM, but DataCopy only that of a whole element.
template <typename Element>
const GlobalAddress& copy_operand(const AscendC::GlobalTensor<Element>& tensor) {
    const GlobalAddress& address = address_of(tensor);
    if (reinterpret_cast<uint64_t>(address.unchecked()) % sizeof(Element) != 0) {
        warn(kMisaligned, "DataCopy",
             "a GM operand starts at an address that is not a multiple of its %zu-byte elements",
             sizeof(Element));
    }
    return address;
}

template <typename Element>
const LocalAddress& copy_operand(const AscendC::LocalTensor<Element>& tensor) {
    return address_of(tensor);
}

}  // namespace msdump_sim

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are template names.
#define MSDUMP_DATA_COPY(Destination, Source)                                                           \
    template <typename Element>                                                                         \
    void DataCopy(const Destination<Element>& dst, const Source<Element>& src, uint32_t count) {        \
        msdump_sim::copy_rows("DataCopy", msdump_sim::copy_operand(dst), msdump_sim::copy_operand(src), \
                              msdump_sim::rows_of(count * sizeof(Element)));                            \
    }                                                                                                   \
    template <typename Element>                                                                         \
    void DataCopy(const Destination<Element>& dst, const Source<Element>& src,                          \
                  const DataCopyParams& params) {                                                       \
        msdump_sim::copy_rows("DataCopy", msdump_sim::copy_operand(dst), msdump_sim::copy_operand(src), \
                              msdump_sim::rows_of(params));                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

MSDUMP_DATA_COPY(LocalTensor, GlobalTensor)
MSDUMP_DATA_COPY(GlobalTensor, LocalTensor)
MSDUMP_DATA_COPY(LocalTensor, LocalTensor)

#undef MSDUMP_DATA_COPY

}  // namespace AscendC
