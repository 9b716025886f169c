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
// A mix kernel is compiled once for each type of core.
#ifdef __DAV_C220_CUBE__
#define __DAV_CUBE__ 1
#else
#define __DAV_C220_VEC__ 1
#define __DAV_VEC__ 1
#endif
#endif

// `msdump sim cc` defines it as a mark, by which it finds the entries.
#ifndef __global__
#define __global__
#endif

#define __aicore__
#define __host__
#define __host_aicore__
// The compiler ignores the attributes of this file. `msdump sim cc` reads the kernel's cores from them.
#define __mix__(cube_cores, vector_cores) __attribute__((msdump_cores(cube_cores, vector_cores)))
#define __vector__ __mix__(0, 1)
#define __cube__ __mix__(1, 0)
#define __schedmode__(mode)
#define __forceinline__ inline
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __BLOCK_LOCAL__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__

#ifndef likely
#define likely(...) __builtin_expect(static_cast<bool>(__VA_ARGS__), 1)
#define unlikely(...) __builtin_expect(static_cast<bool>(__VA_ARGS__), 0)
#endif

#define GM_ADDR __gm__ uint8_t*

#define KERNEL_TASK_TYPE_DEFAULT(type) [[msdump::msdump_task_type(type)]]
#define KERNEL_TASK_TYPE(key, type) [[msdump::msdump_task_type(type, key)]]
