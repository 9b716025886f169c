// DumpTensor for raw pointers.
#pragma once

#include "kernel_operator.h"

#define MSDUMP_RAW_DUMP(name, Tensor, space)                                                                 \
    template <typename Element>                                                                              \
    void name(Element* pointer, uint32_t label, uint32_t count,                                              \
              msdump_sim::Caller caller = msdump_sim::Caller(__builtin_FILE(), __builtin_LINE())) {          \
        const AscendC::Tensor<Element> tensor(msdump_sim::address_in(msdump_sim::Space::space, pointer), 0); \
        AscendC::DumpTensor(tensor, label, count, caller);                                                   \
    }

MSDUMP_RAW_DUMP(asc_dump_gm, GlobalTensor, kGlobal)
MSDUMP_RAW_DUMP(asc_dump_ubuf, LocalTensor, kUnified)
MSDUMP_RAW_DUMP(asc_dump_l1buf, LocalTensor, kL1)
MSDUMP_RAW_DUMP(asc_dump_cbuf, LocalTensor, kL0C)

#undef MSDUMP_RAW_DUMP
