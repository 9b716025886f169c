// The built-ins that copy rows. The id of a stream, which is their third argument, changes no result.
#pragma once

#include "../copy_pad.h"
#include "pointers.h"

namespace msdump_builtins {

// Lengths and gaps count data blocks.
#define MSDUMP_RAW_COPY(name, to, from, issue)                                                   \
    template <typename = void>                                                                   \
    MSDUMP_CALL void name(void* dst, const void* src, uint8_t /*id*/, msdump_sim::Narrow16 rows, \
                          msdump_sim::Narrow16 length, msdump_sim::Narrow16 src_gap,             \
                          msdump_sim::Narrow16 dst_gap) {                                        \
        using namespace msdump_sim;                                                              \
        issue({#name,                                                                            \
               Operation::kCopyBlocks,                                                           \
               {},                                                                               \
               {address_in(Space::to, dst), Type::kUint8},                                       \
               {{address_in(Space::from, src), Type::kUint8}},                                   \
               0,                                                                                \
               0,                                                                                \
               {rows, length, src_gap, dst_gap}});                                               \
    }

MSDUMP_RAW_COPY(copy_gm_to_ubuf, kUnified, kGlobal, issue)
MSDUMP_RAW_COPY(copy_ubuf_to_gm, kGlobal, kUnified, issue)
MSDUMP_RAW_COPY(copy_ubuf_to_ubuf, kUnified, kUnified, issue)
MSDUMP_RAW_COPY(copy_gm_to_cbuf, kL1, kGlobal, issue_cube)
MSDUMP_RAW_COPY(copy_cbuf_to_gm, kGlobal, kL1, issue_cube)

template <typename Padding>
void copy_gm_to_cbuf(void* dst, const void* src, uint8_t id, msdump_sim::Narrow16 rows,
                     msdump_sim::Narrow16 length, msdump_sim::Narrow16 src_gap, msdump_sim::Narrow16 dst_gap,
                     Padding padding) {
    if (padding != 0) msdump_sim::fault("copy_gm_to_cbuf", "a padding mode is not simulated");
    copy_gm_to_cbuf(dst, src, id, rows, length, src_gap, dst_gap);
}

// The length and a gap in GM count bytes, and a gap in UB counts data blocks.
#define MSDUMP_RAW_COPY_BYTES(name, to, from, Bits)                                                \
    template <typename = void>                                                                     \
    MSDUMP_CALL void name(void* dst, const void* src, uint8_t /*id*/, msdump_sim::Narrow16 rows,   \
                          msdump_sim::Narrow32 bytes, uint8_t left_padding, uint8_t right_padding, \
                          msdump_sim::Narrow32 src_gap, msdump_sim::Narrow32 dst_gap) {            \
        using namespace msdump_sim;                                                                \
        issue({#name,                                                                              \
               Operation::kCopyPadded,                                                             \
               {},                                                                                 \
               {address_in(Space::to, dst), type_of<Bits>},                                        \
               {{address_in(Space::from, src), type_of<Bits>}},                                    \
               0,                                                                                  \
               0,                                                                                  \
               {rows, bytes, src_gap, dst_gap, left_padding, right_padding}});                     \
    }

MSDUMP_RAW_COPY_BYTES(copy_gm_to_ubuf_align_b8, kUnified, kGlobal, uint8_t)
MSDUMP_RAW_COPY_BYTES(copy_gm_to_ubuf_align_b16, kUnified, kGlobal, uint16_t)
MSDUMP_RAW_COPY_BYTES(copy_gm_to_ubuf_align_b32, kUnified, kGlobal, uint32_t)
MSDUMP_RAW_COPY_BYTES(copy_ubuf_to_gm_align_b8, kGlobal, kUnified, uint8_t)
MSDUMP_RAW_COPY_BYTES(copy_ubuf_to_gm_align_b16, kGlobal, kUnified, uint16_t)
MSDUMP_RAW_COPY_BYTES(copy_ubuf_to_gm_align_b32, kGlobal, kUnified, uint32_t)

#undef MSDUMP_RAW_COPY_BYTES
#undef MSDUMP_RAW_COPY

}  // namespace msdump_builtins
