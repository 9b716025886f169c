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

// Comes before each row that is copied from or to GM. Gives whether this is a dry run.
inline bool count_row(uint64_t bytes) {
    Core& state = core();
    state.bytes_until_large -= static_cast<int64_t>(bytes);
    if (state.bytes_until_large < 0) state.on_large_launch();
    return state.is_dry_run;
}

// Linux maps 64 KiB of device memory when it is first read, but only one page when it is first written.
inline void map_by_reading(const volatile uint8_t* target, uint64_t bytes) {
    constexpr uint64_t kWindow = 64U << 10U;
    for (uint64_t at = -reinterpret_cast<uint64_t>(target) % kWindow; at < bytes; at += kWindow) target[at];
}

// The next tile usually follows this one, and the CPU's own prefetching starts afresh on each page.
[[gnu::noinline]] inline void prefetch_next_row(const uint8_t* row, uint64_t bytes) {
    constexpr uint64_t kPage = 4096;
    constexpr uint64_t kLine = 64;
    for (uint64_t page = bytes; page + kPage <= 2 * bytes; page += kPage) {
        for (uint64_t line = 0; line < 8; ++line) __builtin_prefetch(row + page + line * kLine, 0, 2);
    }
    // Keeps the compiler from dropping a call that has no result.
    asm volatile("");
}

inline void copy_row(const char* call, const LocalAddress& destination, const LocalAddress& source,
                     uint64_t bytes) {
    uint8_t* target = destination.writable(call, bytes);
    const uint8_t* values = source.readable(call, bytes);
    if (!core().is_dry_run) __builtin_memmove(target, values, bytes);
}

inline void copy_row(const char* call, const LocalAddress& destination, const GlobalAddress& source,
                     uint64_t bytes) {
    uint8_t* target = destination.writable(call, bytes);
    if (count_row(bytes)) {
        source.dry_run(call, MSDUMP_ACCESS_READ, bytes);
    } else {
        source.read(call, target, bytes);
        prefetch_next_row(source.unchecked(), bytes);
    }
}

inline void copy_row(const char* call, const GlobalAddress& destination, const LocalAddress& source,
                     uint64_t bytes) {
    const AtomicMode& atomic = core().atomic;
    const int how = atomic.operation == AtomicOperation::kNone ? MSDUMP_ACCESS_WRITE : MSDUMP_ACCESS_ATOMIC;
    uint8_t* target = destination.writable(call, bytes, how);
    const uint8_t* values = source.readable(call, bytes);
    if (count_row(bytes)) {
        destination.dry_run(call, how, bytes);
    } else if (how == MSDUMP_ACCESS_WRITE) {
        map_by_reading(target, bytes);
        __builtin_memcpy(target, values, bytes);
        prefetch_next_row(target, bytes);
    } else {
        atomic.combine(atomic.operation, target, values, bytes);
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
