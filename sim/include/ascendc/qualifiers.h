// The keywords and macros that the device compiler supplies.
#pragma once

#include <cstdint>

#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 2201
#endif
#ifndef __CCE_AICORE__
#define __CCE_AICORE__ 220
#endif

// `msdump sim cc` finds the entries by looking at what landed in this section.
#define __global__ __attribute__((section(".msdump.entries"), used))

#define __aicore__
#define __vector__
#define __gm__
#define __ubuf__

#define GM_ADDR __gm__ uint8_t*

// It chooses the mix of cube and vector cores, and only vector cores are simulated.
#define KERNEL_TASK_TYPE_DEFAULT(type)
