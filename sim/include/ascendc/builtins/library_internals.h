// Functions from inside the vendor's library, which production kernels call with raw pointers.
#pragma once

#include "../copy_pad.h"
#include "../rearrangement/transpose.h"
#include "arithmetic.h"

namespace AscendC {

template <typename Element>
void DataCopyGM2UBImpl(Element* dst, Element* src, const DataCopyParams& rows) {
    DataCopy(msdump_sim::local_at<Element>(dst), msdump_sim::global_at<Element>(src), rows);
}

template <typename Element>
void DataCopyUB2GMImpl(Element* dst, Element* src, const DataCopyParams& rows) {
    DataCopy(msdump_sim::global_at<Element>(dst), msdump_sim::local_at<Element>(src), rows);
}

template <typename Element>
void DataCopyUB2UBImpl(Element* dst, Element* src, const DataCopyParams& rows) {
    DataCopy(msdump_sim::local_at<Element>(dst), msdump_sim::local_at<Element>(src), rows);
}

#define MSDUMP_PADDED_COPIES(Rows, Padding)                                                                  \
    template <typename Element>                                                                              \
    void DataCopyPadGm2UBImpl(Element* dst, Element* src, const Rows& rows, const Padding& padding) {        \
        DataCopyPad(msdump_sim::local_at<Element>(dst), msdump_sim::global_at<Element>(src), rows, padding); \
    }                                                                                                        \
    template <typename Element>                                                                              \
    void DataCopyPadUB2GMImpl(Element* dst, Element* src, const Rows& rows) {                                \
        DataCopyPad(msdump_sim::global_at<Element>(dst), msdump_sim::local_at<Element>(src), rows);          \
    }

MSDUMP_PADDED_COPIES(DataCopyParams, DataCopyPadParams)
MSDUMP_PADDED_COPIES(DataCopyExtParams, DataCopyPadExtParams<Element>)

#undef MSDUMP_PADDED_COPIES

template <typename Element>
void TransDataTo5HDImpl(Element* const* dst, Element* const* src, const TransDataTo5HDParams& params) {
    using namespace msdump_sim;
    transpose_blocks<Element>(
        "TransDataTo5HD", [&](size_t place) { return pointed(dst[place]).address; },
        [&](size_t place) { return pointed(src[place]).address; }, params);
}

template <typename Element>
void TransDataTo5HDImpl(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params) {
    TransDataTo5HD<Element>(dst, src, params);
}

template <typename Element>
void DuplicateIntrinsicsImpl(Element* dst, msdump_sim::Scalar<Element> scalar, msdump_sim::Narrow8 repeats,
                             msdump_sim::Narrow16 block_stride, msdump_sim::Narrow8 repeat_stride) {
    msdump_builtins::vector_dup(dst, scalar, repeats, block_stride, 1, repeat_stride.value, 0);
}

#define MSDUMP_BLOCK_REDUCTION(Name, builtin)                   \
    template <typename Element, typename... Numbers>            \
    void Name(Element* dst, Element* src, Numbers... numbers) { \
        msdump_builtins::builtin(dst, src, numbers...);         \
    }

MSDUMP_BLOCK_REDUCTION(BlockReduceSumIntrinsicsImpl, vcgadd)
MSDUMP_BLOCK_REDUCTION(BlockReduceMaxIntrinsicsImpl, vcgmax)
MSDUMP_BLOCK_REDUCTION(BlockReduceMinIntrinsicsImpl, vcgmin)

#undef MSDUMP_BLOCK_REDUCTION

}  // namespace AscendC
