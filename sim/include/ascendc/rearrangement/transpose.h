// Transpose and TransDataTo5HD.
#pragma once

#include "span.h"

namespace AscendC {

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW
};

struct TransDataTo5HDParams {
    constexpr TransDataTo5HDParams() = default;
    constexpr TransDataTo5HDParams(bool to_high_half, bool from_high_half, msdump_sim::Narrow8 repeats,
                                   msdump_sim::Narrow16 dst_repeat, msdump_sim::Narrow16 src_repeat)
        : dstHighHalf(to_high_half),
          srcHighHalf(from_high_half),
          repeatTimes(repeats),
          dstRepStride(dst_repeat),
          srcRepStride(src_repeat) {}

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

struct TransposeParamsExt {
    constexpr TransposeParamsExt() = default;
    constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

}  // namespace AscendC

namespace msdump_sim {

// `result` and `source` give the address of an entry of each list.
template <typename Element, typename Result, typename Source>
MSDUMP_CALL void transpose_blocks(const char* call, Result result, Source source,
                                  const AscendC::TransDataTo5HDParams& params) {
    if (sizeof(Element) > sizeof(uint32_t)) fault(call, "this call takes only types of 8, 16 or 32 bits");
    Address results[kListedBlocks], sources[kListedBlocks];
    BlockLists lists;
    for (size_t place = 0; place < kListedBlocks; ++place) {
        lists.results[place] = (results[place] = result(place)).at;
        lists.sources[place] = (sources[place] = source(place)).at;
    }
    issue({call,
           kTransposeBlocks,
           {LaneChoice::Form::kWholeRepeats, params.repeatTimes},
           {span_of(results, kListedBlocks), type_of<Element>, {1, params.dstRepStride}},
           {{span_of(sources, kListedBlocks), type_of<Element>, {1, params.srcRepStride}}},
           static_cast<uint8_t>((params.dstHighHalf ? kToHighHalf : 0) |
                                (params.srcHighHalf ? kFromHighHalf : 0)),
           0,
           {reinterpret_cast<uint64_t>(&lists)}});
}

// Sixteen rows of sixteen 16-bit elements.
template <typename Element>
MSDUMP_CALL void transpose_square(const char* call, const Address& dst, const Address& src) {
    if (sizeof(Element) != sizeof(uint16_t)) fault(call, "a 16 x 16 matrix must have 16-bit elements");
    transpose_blocks<Element>(
        call, [&](size_t row) { return moved(dst, row * kDataBlockBytes); },
        [&](size_t row) { return moved(src, row * kDataBlockBytes); }, {});
}

}  // namespace msdump_sim

namespace AscendC {

template <typename Element>
MSDUMP_CALL void TransDataTo5HD(const LocalTensor<Element> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                                const LocalTensor<Element> (&src)[NCHW_CONV_ADDR_LIST_SIZE],
                                const TransDataTo5HDParams& params) {
    msdump_sim::transpose_blocks<Element>(
        "TransDataTo5HD", [&](size_t place) { return address_of(dst[place]); },
        [&](size_t place) { return address_of(src[place]); }, params);
}

// The lists hold what GetPhyAddr gives.
template <typename Element>
MSDUMP_CALL void TransDataTo5HD(const uint64_t* dst, const uint64_t* src,
                                const TransDataTo5HDParams& params) {
    using namespace msdump_sim;
    transpose_blocks<Element>(
        "TransDataTo5HD", [&](size_t place) { return unified_address(dst[place]); },
        [&](size_t place) { return unified_address(src[place]); }, params);
}

// The library packs each list into its own first four entries, so a list serves only one call.
template <typename Element>
MSDUMP_CALL void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                                const TransDataTo5HDParams& params) {
    using namespace msdump_sim;
    const auto take = [](const LocalTensor<uint64_t>& list, uint64_t* pointers) {
        uint64_t packed[kListedBlocks / 4] = {};
        for (size_t place = 0; place < kListedBlocks; ++place) {
            pointers[place] = list.GetValue(place);
            packed[place / 4] |= unified_address(pointers[place]).at / kDataBlockBytes << place % 4 * 16;
        }
        for (size_t word = 0; word < kListedBlocks / 4; ++word) list.SetValue(word, packed[word]);
    };
    BlockLists pointers;
    take(dst, pointers.results);
    take(src, pointers.sources);
    control("TransDataTo5HD", Control::kOrder, Pipe::kScalar, Pipe::kVector);
    TransDataTo5HD<Element>(pointers.results, pointers.sources, params);
}

template <typename Element>
MSDUMP_CALL void Transpose(const LocalTensor<Element>& dst, const LocalTensor<Element>& src) {
    msdump_sim::transpose_square<Element>("Transpose", address_of(dst), address_of(src));
}

template <typename Element>
MSDUMP_CALL void Transpose(const LocalTensor<Element>& dst, const LocalTensor<Element>& src,
                           const LocalTensor<uint8_t>& scratch, const TransposeParamsExt& params) {
    using namespace msdump_sim;
    const TransposeType type = params.transposeType;
    if (type == TransposeType::TRANSPOSE_TYPE_NONE) return;
    if (type == TransposeType::TRANSPOSE_ND2ND_B16) {
        if (params.hSize != 16 || params.wSize != 16)
            fault("Transpose", "TRANSPOSE_ND2ND_B16 needs an hSize and a wSize of 16");
        return Transpose(dst, src);
    }
    const bool to_nhwc = type == TransposeType::TRANSPOSE_NCHW2NHWC;
    if (!to_nhwc && type != TransposeType::TRANSPOSE_NHWC2NCHW)
        fault("Transpose", "the device lacks transposeType %d", static_cast<int>(type));
    const uint64_t channels = params.cSize, pixels = uint64_t{params.hSize} * params.wSize;
    if (params.nSize * channels * pixels == 0) return;
    if ((channels == 1 ? params.nSize : 1) * pixels * sizeof(Element) % kDataBlockBytes != 0)
        fault("Transpose", "hSize * wSize is %" PRIu64 " elements, not a multiple of 32 bytes", pixels);
    if (channels != 1) {
        const uint64_t tiles = to_nhwc ? channels + 2 : 2 * channels + 1;
        use_scratch("Transpose", scratch, tiles * (sizeof(Element) == 1 ? 32 : 16) * kDataBlockBytes);
    }
    issue({"Transpose",
           kTransposeMatrices,
           {},
           operand(dst),
           {operand(src)},
           0,
           static_cast<uint8_t>(channels != 1 ? kIsLibraryCall : 0),
           {params.nSize, to_nhwc ? channels : pixels, to_nhwc ? pixels : channels}});
}

}  // namespace AscendC
