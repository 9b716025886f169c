// Notices a C++ exception that passes through the recorder. The compiler's own clean-ups would link libgcc_s,
// and the system's copy of that must not be loaded ahead of a newer one that the program brings.
#pragma once

#include <unwind.h>

// Defines a personality routine that catches nothing. The frames of the callers are whole while it runs.
#define DEFINE_UNWINDER(name, clean_up)                                        \
    __attribute__((used)) _Unwind_Reason_Code name(int version, int actions) { \
        (void)version;                                                         \
        if (actions & _UA_CLEANUP_PHASE) clean_up();                           \
        return _URC_CONTINUE_UNWIND;                                           \
    }

// Gives it to the present function, which must never be inlined. It follows the function's only call, and so
// keeps that from becoming a jump. 0x1b stands for a relative address of 32 bits.
#define UNWIND_WITH(name) __asm__ volatile(".cfi_personality 0x1b, " #name::: "memory")
