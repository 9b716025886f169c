// libascend_dump.so: host memory in which a launcher notes the sizes of a kernel's arguments.
#pragma once

#include <stdint.h>

// CANN's declarations are C++ only. For C the reference is a pointer, which is the same to the callee.
#ifdef __cplusplus
namespace Adx {
extern "C" {
// Both give null for more than 4000 words, and while exception dump is off.
void* AdumpGetDFXInfoAddrForDynamic(uint32_t words, uint64_t& index);
void* AdumpGetDFXInfoAddrForStatic(uint32_t words, uint64_t& index);
// Null for more than 1000 words.
void* AdumpGetSizeInfoAddr(uint32_t words, uint32_t& index);
}
}  // namespace Adx
#else
void* AdumpGetDFXInfoAddrForDynamic(uint32_t words, uint64_t* index);
void* AdumpGetDFXInfoAddrForStatic(uint32_t words, uint64_t* index);
void* AdumpGetSizeInfoAddr(uint32_t words, uint32_t* index);
#endif
