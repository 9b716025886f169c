// The device compiler's built-ins for the cube core, which take raw pointers.
#pragma once

#include "fixpipe.h"
#include "image_load.h"
#include "load.h"
#include "matrix_copy.h"
#include "mmad.h"

enum addr_cal_mode_t : uint8_t { inc, dec };

namespace msdump_sim::cube {

// The built-ins for 4-bit elements take untyped pointers.
template <typename Element>
MSDUMP_INLINE Operand pointer_operand(Space space, const Element* pointer) {
    using Held = std::conditional_t<std::is_void_v<Element>, int4b_t, Element>;
    return {address_in(space, pointer), type_of<Held>};
}

}  // namespace msdump_sim::cube

#define MSDUMP_POINTER(space, pointer) msdump_sim::cube::pointer_operand(msdump_sim::Space::space, pointer)

#define MSDUMP_FRACTAL_LOAD(name, result_space)                                                         \
    template <typename Element>                                                                         \
    MSDUMP_CALL void name(Element* dst, const Element* src, uint16_t first, uint8_t count,              \
                          uint16_t source_stride, uint16_t result_gap, uint8_t /*id*/, bool transposes, \
                          addr_cal_mode_t direction) {                                                  \
        using namespace msdump_sim::cube;                                                               \
        msdump_sim::issue_cube(instruction(                                                             \
            #name, kLoadFractals,                                                                       \
            Fractals{first, count, source_stride, result_gap, 0, transposes, direction == ::dec},       \
            MSDUMP_POINTER(result_space, dst), MSDUMP_POINTER(kL1, src)));                              \
    }

#define MSDUMP_GLOBAL_LOAD(name, result_space)                                                           \
    template <typename Element>                                                                          \
    MSDUMP_CALL void name(Element* dst, const Element* src, uint16_t first, uint8_t count,               \
                          uint16_t source_stride, uint16_t result_gap, uint8_t /*id*/,                   \
                          addr_cal_mode_t direction) {                                                   \
        using namespace msdump_sim::cube;                                                                \
        msdump_sim::issue_cube(                                                                          \
            instruction(#name, kLoadFractals,                                                            \
                        Fractals{first, count, source_stride, result_gap, 0, false, direction == ::dec}, \
                        MSDUMP_POINTER(result_space, dst), MSDUMP_POINTER(kGlobal, src)));               \
    }

#define MSDUMP_SQUARE_LOAD(name, result_space)                                                              \
    template <typename Element>                                                                             \
    MSDUMP_CALL void name(Element* dst, const Element* src, uint16_t first, uint8_t count,                  \
                          uint16_t source_stride, uint16_t result_gap, bool goes_backwards,                 \
                          uint16_t inner_gap) {                                                             \
        using namespace msdump_sim::cube;                                                                   \
        msdump_sim::issue_cube(                                                                             \
            instruction(#name, kLoadSquares,                                                                \
                        Fractals{first, count, source_stride, result_gap, inner_gap, true, goes_backwards}, \
                        MSDUMP_POINTER(result_space, dst), MSDUMP_POINTER(kL1, src)));                      \
    }

#define MSDUMP_IMAGE_LOAD(name, result_space)                                                            \
    template <typename Element, typename... Numbers>                                                     \
    MSDUMP_CALL void name(Element* dst, const Element* src, Numbers... numbers) {                        \
        msdump_sim::cube::load_image(#name, MSDUMP_POINTER(result_space, dst), MSDUMP_POINTER(kL1, src), \
                                     numbers...);                                                        \
    }

#define MSDUMP_ND_TO_NZ(name)                                                                        \
    template <typename Element, typename... Numbers>                                                 \
    MSDUMP_CALL void name(Element* dst, const Element* src, uint8_t /*id*/, Numbers... numbers) {    \
        using namespace msdump_sim::cube;                                                            \
        msdump_sim::issue_cube(instruction(#name, kNdToNz, nd_matrices({numbers...}),                \
                                           MSDUMP_POINTER(kL1, dst), MSDUMP_POINTER(kGlobal, src))); \
    }

// The word has the count, the length and the gap in 16 bits each.
#define MSDUMP_FILL(name, result_space)                                             \
    template <typename Element, typename Value>                                     \
    MSDUMP_CALL void name(Element* dst, uint64_t word, Value value) {               \
        msdump_sim::cube::fill<Value>(                                              \
            #name, MSDUMP_POINTER(result_space, dst),                               \
            {word & 0xffffU, word >> 16U & 0xffffU, word >> 32U & 0xffffU, value}); \
    }

#define MSDUMP_RESULT_COPY(name, result_space)                                                             \
    template <typename Result, typename Source>                                                            \
    MSDUMP_CALL void name(Result* dst, const Source* src, uint8_t /*id*/, uint16_t n, uint16_t m,          \
                          uint32_t result_stride, uint16_t source_stride, uint8_t unit_flag,               \
                          QuantMode_t quantisation, uint8_t rectifies, bool splits_channels,               \
                          bool is_row_major) {                                                             \
        AscendC::DataCopyCO12DstParams how{                                                                \
            n, m, result_stride, source_stride, quantisation, rectifies, splits_channels, is_row_major};   \
        how.unitFlag = unit_flag;                                                                          \
        msdump_sim::cube::copy_result(#name, MSDUMP_POINTER(result_space, dst), MSDUMP_POINTER(kL0C, src), \
                                      how);                                                                \
    }

#define MSDUMP_REGISTER(name, number, inverted)                                             \
    MSDUMP_CALL void name(uint64_t word) {                                                  \
        msdump_sim::cube::set_register(#name, msdump_sim::cube::number, word ^ (inverted)); \
    }

MSDUMP_FRACTAL_LOAD(load_cbuf_to_ca, kL0A)
MSDUMP_FRACTAL_LOAD(load_cbuf_to_cb, kL0B)
MSDUMP_FRACTAL_LOAD(load_cbuf_to_ca_s4, kL0A)
MSDUMP_FRACTAL_LOAD(load_cbuf_to_cb_s4, kL0B)
MSDUMP_GLOBAL_LOAD(load_gm_to_ca, kL0A)
MSDUMP_GLOBAL_LOAD(load_gm_to_cb, kL0B)
MSDUMP_GLOBAL_LOAD(load_gm_to_cbuf, kL1)
MSDUMP_SQUARE_LOAD(load_cbuf_to_ca_transpose, kL0A)
MSDUMP_SQUARE_LOAD(load_cbuf_to_cb_transpose, kL0B)
MSDUMP_SQUARE_LOAD(load_cbuf_to_cb_transpose_s4, kL0B)
MSDUMP_IMAGE_LOAD(img2colv2_cbuf_to_ca, kL0A)
MSDUMP_IMAGE_LOAD(img2colv2_cbuf_to_cb, kL0B)
MSDUMP_IMAGE_LOAD(img2colv2_cbuf_to_ca_s4, kL0A)
MSDUMP_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b8)
MSDUMP_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b16)
MSDUMP_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b32s)
MSDUMP_FILL(create_cbuf_matrix, kL1)
MSDUMP_FILL(create_ca_matrix, kL0A)
MSDUMP_FILL(create_cb_matrix, kL0B)
MSDUMP_RESULT_COPY(copy_matrix_cc_to_gm, kGlobal)
MSDUMP_RESULT_COPY(copy_matrix_cc_to_cbuf, kL1)
MSDUMP_REGISTER(set_fmatrix, kLeftFeatureMap, 0)
MSDUMP_REGISTER(set_fmatrix_b, kRightFeatureMap, 0)
MSDUMP_REGISTER(set_padding, kImagePadding, 0)
MSDUMP_REGISTER(set_l3d_rpt, kImageRepeat, msdump_sim::cube::kOneImageRepeat)
MSDUMP_REGISTER(set_l1_3d_size, kImageBoundary, 0)
MSDUMP_REGISTER(set_nd_para, kResultMatrices, 0)
MSDUMP_REGISTER(set_quant_pre, kQuantisationWord, 0)

// Bits 8 to 15 hold the table's address in units of 128 bytes.
template <typename Word>
MSDUMP_CALL void set_fpc(Word given) {
    const auto word = static_cast<uint64_t>(given);
    msdump_sim::cube::set_quantisation_table("set_fpc", (word >> 8U & 0xffU) * 128, word >> 63U != 0);
}

template <typename Result, typename Element>
MSDUMP_CALL void mad(Result* c, const Element* a, const Element* b, uint64_t bias, uint16_t m, uint16_t k,
                     uint16_t n, uint8_t unit_flag, bool aligns_k_to_16, bool starts_from_bias,
                     bool starts_from_zero) {
    const msdump_sim::Operand dst = MSDUMP_POINTER(kL0C, c);
    const msdump_sim::Operand start =
        starts_from_bias ? MSDUMP_POINTER(kBias, reinterpret_cast<Result*>(bias)) : dst;
    msdump_sim::cube::multiply("mad", dst, MSDUMP_POINTER(kL0A, a), MSDUMP_POINTER(kL0B, b),
                               starts_from_zero ? msdump_sim::Operand{} : start,
                               {m, k, n, aligns_k_to_16, false}, unit_flag);
}

template <typename Result, typename Element>
MSDUMP_CALL void mad(Result* c, const Element* a, const Element* b, uint16_t m, uint16_t k, uint16_t n,
                     uint8_t unit_flag, bool aligns_k_to_16, bool starts_from_bias, bool starts_from_zero) {
    mad(c, a, b, 0, m, k, n, unit_flag, aligns_k_to_16, starts_from_bias, starts_from_zero);
}

template <typename... Numbers>
MSDUMP_CALL void mad_s4(int32_t* c, const void* a, const void* b, Numbers... numbers) {
    mad(c, a, b, numbers...);
}

namespace msdump_sim::cube {

MSDUMP_INLINE void copy_bursts(const char* call, Space result_space, const void* dst, Space source_space,
                               const void* src, const Bursts& bursts) {
    issue_cube({call,
                Operation::kCopyBlocks,
                {},
                {address_in(result_space, dst), Type::kUint8},
                {{address_in(source_space, src), Type::kUint8}},
                0,
                0,
                {bursts.count, bursts.length, bursts.source_gap, bursts.result_gap}});
}

}  // namespace msdump_sim::cube

template <typename Result, typename Source>
MSDUMP_CALL void copy_cbuf_to_gm(Result* dst, const Source* src, uint8_t /*id*/, uint16_t count,
                                 uint16_t length, uint16_t source_gap, uint16_t result_gap) {
    using namespace msdump_sim;
    cube::copy_bursts("copy_cbuf_to_gm", Space::kGlobal, dst, Space::kL1, src,
                      {count, length, source_gap, result_gap});
}

template <typename Result, typename Source>
MSDUMP_CALL void copy_cbuf_to_fbuf(Result* dst, const Source* src, uint16_t count, uint16_t length,
                                   uint16_t source_gap, uint16_t result_gap) {
    using namespace msdump_sim;
    cube::copy_bursts("copy_cbuf_to_fbuf", Space::kFixpipe, dst, Space::kL1, src,
                      {count, length, source_gap, result_gap});
}

template <typename Source>
MSDUMP_CALL void copy_cbuf_to_bt(uint64_t dst, const Source* src, bool widens, uint16_t count,
                                 uint16_t length, uint16_t source_gap, uint16_t result_gap) {
    using namespace msdump_sim;
    const auto* const table = reinterpret_cast<const float*>(dst);
    const cube::Bursts bursts{count, length, source_gap, result_gap};
    if (!widens) return cube::copy_bursts("copy_cbuf_to_bt", Space::kBias, table, Space::kL1, src, bursts);
    issue_cube(cube::instruction("copy_cbuf_to_bt", cube::kWidenBias, bursts, MSDUMP_POINTER(kBias, table),
                                 {address_in(Space::kL1, src), Type::kHalf}));
}

#undef MSDUMP_FILL
#undef MSDUMP_FRACTAL_LOAD
#undef MSDUMP_GLOBAL_LOAD
#undef MSDUMP_IMAGE_LOAD
#undef MSDUMP_ND_TO_NZ
#undef MSDUMP_POINTER
#undef MSDUMP_REGISTER
#undef MSDUMP_RESULT_COPY
#undef MSDUMP_SQUARE_LOAD
