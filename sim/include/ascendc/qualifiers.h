// The keywords and macros that the device compiler supplies.
#pragma once

#include <cstdint>

// As with the vendor's compiler, the pass that builds the host's side of a file has no architecture.
#ifndef MSDUMP_HOST_PASS
#ifndef __NPU_ARCH__
#define __NPU_ARCH__ 2201
#endif
#ifndef __CCE_AICORE__
#define __CCE_AICORE__ 220
#endif
#define __DAV_C220_VEC__ 1
#endif

// `msdump sim cc` defines it as a mark, by which it finds the entries.
#ifndef __global__
#define __global__
#endif

#define __aicore__
#define __host__
#define __host_aicore__
#define __vector__
#define __cube__
#define __mix__(cube_cores, vector_cores)
#define __schedmode__(mode)
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __kfc_workspace__
#define __BLOCK_LOCAL__
#define __gm__
#define __ubuf__

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define GM_ADDR __gm__ uint8_t*

// They choose the mix of cube and vector cores, and only vector cores are simulated.
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)
