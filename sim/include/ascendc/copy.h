// DataCopy, between GM and UB or within UB.
#pragma once

#include "narrowing.h"
#include "tensor.h"

namespace AscendC {

// Lengths count 32-byte data blocks. The "strides" are gaps, from the end of a row to the start of the next.
struct DataCopyParams {
    constexpr DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
    constexpr DataCopyParams(msdump_sim::Narrow16 rows, msdump_sim::Narrow16 row_length,
                             msdump_sim::Narrow16 source_gap, msdump_sim::Narrow16 destination_gap)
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

// Two 4-bit elements move as one byte.
template <typename Tensor>
MSDUMP_INLINE Operand copy_operand(const Tensor& tensor) {
    constexpr Type kType = type_of<typename Tensor::PrimType>;
    return operand_as(kType == Type::kInt4 ? Type::kUint8 : kType, tensor);
}

}  // namespace msdump_sim

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are template names.
#define MSDUMP_DATA_COPY(Destination, Source)                                                                \
    template <typename Element>                                                                              \
    MSDUMP_CALL void DataCopy(const Destination<Element>& dst, const Source<Element>& src, uint32_t count) { \
        using namespace msdump_sim;                                                                          \
        issue_copy({"DataCopy",                                                                              \
                    Operation::kCopyBytes,                                                                   \
                    {},                                                                                      \
                    copy_operand(dst),                                                                       \
                    {copy_operand(src), Operand{}, Operand{}},                                               \
                    0,                                                                                       \
                    0,                                                                                       \
                    {bytes_for<Element>(count)}});                                                           \
    }                                                                                                        \
    template <typename Element>                                                                              \
    MSDUMP_CALL void DataCopy(const Destination<Element>& dst, const Source<Element>& src,                   \
                              const DataCopyParams& rows) {                                                  \
        using namespace msdump_sim;                                                                          \
        issue_copy({"DataCopy",                                                                              \
                    Operation::kCopyBlocks,                                                                  \
                    {},                                                                                      \
                    copy_operand(dst),                                                                       \
                    {copy_operand(src), Operand{}, Operand{}},                                               \
                    0,                                                                                       \
                    0,                                                                                       \
                    {rows.blockCount, rows.blockLen, rows.srcStride, rows.dstStride}});                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

MSDUMP_DATA_COPY(LocalTensor, GlobalTensor)
MSDUMP_DATA_COPY(GlobalTensor, LocalTensor)
MSDUMP_DATA_COPY(LocalTensor, LocalTensor)

#undef MSDUMP_DATA_COPY

}  // namespace AscendC
