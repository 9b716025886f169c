// Printing and assertions. Text goes to the standard output of the process that runs the kernel.
#pragma once

#include <cstdio>
#include <type_traits>

#include "float16.h"
#include "tensor.h"

namespace msdump_sim {

template <typename Value>
Value printable(Value value) {
    return value;
}

template <unsigned kBits>
double printable(Float16<kBits> value) {
    return static_cast<float>(value);
}

template <typename Tensor>
void dump_tensor(const Tensor& tensor, uint32_t label, uint32_t count) {
    using Element = typename Tensor::PrimType;
    std::printf("DumpTensor: desc=%" PRIu32 ", block=%" PRIu32 "\n[", label, core().block);
    for (uint32_t index = 0; index < count; ++index) {
        const char* separator = index == 0 ? "" : ", ";
        if constexpr (std::is_unsigned_v<Element>) {
            std::printf("%s%" PRIu64, separator, static_cast<uint64_t>(tensor.GetValue(index)));
        } else if constexpr (std::is_integral_v<Element>) {
            std::printf("%s%" PRId64, separator, static_cast<int64_t>(tensor.GetValue(index)));
        } else {
            std::printf("%s%g", separator, printable(tensor.GetValue(index)));
        }
    }
    std::printf("]\n");
    std::fflush(stdout);
}

}  // namespace msdump_sim

namespace AscendC {

template <typename... Values>
void printf(const char* format, Values... values) {
    // The spare argument quiets -Wformat-security when there are no values.
    std::printf(format, msdump_sim::printable(values)..., 0);
    // The kernel may be about to crash.
    std::fflush(stdout);
}

template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t count) {
    msdump_sim::dump_tensor(tensor, desc, count);
}

template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t desc, uint32_t first, uint32_t count) {
    msdump_sim::dump_tensor(tensor[first], desc, count);
}

[[noreturn]] inline void Trap() { msdump_sim::fault("Trap", "the kernel stopped itself"); }

}  // namespace AscendC

// Not qualified, because kernels write both PRINTF and AscendC::PRINTF.
#define PRINTF printf

#define KERNEL_LOG(level, ...) (AscendC::printf(__VA_ARGS__), AscendC::printf("\n"))

// The device build drops these two, so they do not stop the kernel, and some kernels put no semicolon after
// them.
#define ASSERT(...)                                                                                          \
    {                                                                                                        \
        if (!(__VA_ARGS__)) msdump_sim::warn(msdump_sim::kAssertion, "ASSERT", "%s is false", #__VA_ARGS__); \
    }
#define ASCENDC_ASSERT(condition, ...) ASSERT(condition)

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : msdump_sim::fault_as(msdump_sim::kAssertion, "assert", "%s is false", #condition))
#ifndef assert
#define assert ascendc_assert
#endif
