// DataCopy of a slice of a tensor with several dimensions, between GM and UB.
#pragma once

#include "copy_pad.h"

namespace AscendC {

// The first dimension is the innermost. There `burstLen` counts data blocks, and in the others it is 1. The
// "stride" is a gap, in elements. `endIndex` is part of the slice.
struct SliceInfo {
    constexpr SliceInfo() = default;
    constexpr SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t burst, uint32_t size = 0)
        : startIndex(first), endIndex(last), stride(gap), burstLen(burst), shapeValue(size) {}

    uint32_t startIndex = 0;
    uint32_t endIndex = 31;
    uint32_t stride = 0;
    uint32_t burstLen = 32;
    uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace msdump_sim {

// The rows of a slice, each of which is one run of bursts along the first dimension.
template <typename Tensor>
struct SlicedRows {
    uint64_t size_of(uint32_t axis) const {
        return has_own_shape ? slices[axis].shapeValue : tensor.GetShapeInfo().shape[axis];
    }

    uint64_t count_along(uint32_t axis, uint64_t burst = 1) const {
        const AscendC::SliceInfo& slice = slices[axis];
        if (slice.endIndex < slice.startIndex || burst == 0)
            fault("DataCopy", "the slice of dimension %" PRIu32 " is empty", axis);
        return (uint64_t{slice.endIndex} - slice.startIndex + 1 + slice.stride) / (burst + slice.stride);
    }

    uint64_t count() const {
        uint64_t rows = 1;
        for (uint32_t axis = 1; axis < rank; ++axis) rows *= count_along(axis);
        return rows;
    }

    Tensor operator[](uint64_t row) const {
        uint64_t start = slices[0].startIndex, pitch = 1;
        for (uint32_t axis = 1; axis < rank; row /= count_along(axis++)) {
            pitch *= size_of(axis - 1);
            start += (slices[axis].startIndex + row % count_along(axis) * (slices[axis].stride + 1)) * pitch;
        }
        return tensor[start];
    }

    const Tensor& tensor;
    const AscendC::SliceInfo* slices;
    uint32_t rank;
    bool has_own_shape;
};

template <typename Element, typename Destination, typename Source>
void copy_slices(const Destination& dst, const Source& src, const AscendC::SliceInfo* dst_slices,
                 const AscendC::SliceInfo* src_slices, uint32_t rank) {
    if (rank < 1 || rank > 8) fault("DataCopy", "dimValue is %" PRIu32 ", not 1 to 8", rank);
    for (uint32_t axis = 0; axis < rank; ++axis) {
        const uint32_t burst = axis == 0 ? src_slices[0].burstLen : 1;
        if (src_slices[axis].burstLen != burst || dst_slices[axis].burstLen != burst)
            fault("DataCopy", "both slices of dimension %" PRIu32 " need a burstLen of %" PRIu32, axis,
                  burst);
    }
    const bool has_own_shape = src_slices[0].shapeValue != 0;
    const SlicedRows<Destination> results{dst, dst_slices, rank, has_own_shape};
    const SlicedRows<Source> sources{src, src_slices, rank, has_own_shape};
    if (results.count() < sources.count())
        fault("DataCopy", "the destination's slice has fewer rows than the source's");
    const auto gap = [](const auto& rows) {
        const uint64_t bytes = rows.slices[0].stride * sizeof(Element);
        if (address_of(rows.tensor).space == Space::kGlobal) return bytes;
        if (bytes % kDataBlockBytes != 0)
            fault("DataCopy", "a slice's gap in UB must be a multiple of 32 bytes");
        return bytes / kDataBlockBytes;
    };
    const uint64_t bytes = src_slices[0].burstLen * kDataBlockBytes;
    const AscendC::DataCopyExtParams bursts(sources.count_along(0, bytes / sizeof(Element)), bytes,
                                            gap(sources), gap(results), 0);
    for (uint64_t row = 0; row < sources.count(); ++row)
        copy_padded("DataCopy", results[row], sources[row], bursts);
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element>
void DataCopy(const LocalTensor<Element>& dst, const GlobalTensor<Element>& src, const SliceInfo* dst_slices,
              const SliceInfo* src_slices, uint32_t rank = 1) {
    msdump_sim::copy_slices<Element>(dst, src, dst_slices, src_slices, rank);
}

template <typename Element>
void DataCopy(const GlobalTensor<Element>& dst, const LocalTensor<Element>& src, const SliceInfo* dst_slices,
              const SliceInfo* src_slices, uint32_t rank = 1) {
    msdump_sim::copy_slices<Element>(dst, src, dst_slices, src_slices, rank);
}

}  // namespace AscendC
