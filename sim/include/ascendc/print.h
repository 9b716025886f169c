// Printing and assertions. Text goes to the standard output of the process that runs the kernel.
#pragma once

#include <cstdio>
#include <type_traits>

#include "block.h"
#include "shape_info.h"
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

template <typename Element>
void print_element(Element value) {
    if constexpr (std::is_unsigned_v<Element>) {
        std::printf("%" PRIu64, static_cast<uint64_t>(value));
    } else if constexpr (std::is_integral_v<Element>) {
        std::printf("%" PRId64, static_cast<int64_t>(value));
    } else {
        std::printf("%g", printable(value));
    }
}

struct Caller {
    explicit Caller(const char* its_file, int its_line) : file(its_file), line(its_line) {}

    const char* file;
    int line;
};

// How many axes of `shape` begin a new round at the element `index`.
inline uint32_t axes_starting(const AscendC::ShapeInfo& shape, uint64_t index) {
    uint32_t axes = 0;
    for (uint64_t span = 1; axes < shape.shapeDim; ++axes) {
        span *= shape.shape[shape.shapeDim - 1 - axes];
        if (index % span != 0) break;
    }
    return axes;
}

// The places of the shape beyond `count` show as dashes.
template <typename Tensor>
void dump_tensor(const Tensor& tensor, uint32_t label, uint32_t count, const AscendC::ShapeInfo& shape,
                 Caller caller) {
    using Element = std::remove_cv_t<typename Tensor::PrimType>;
    std::printf("DumpTensor: desc=%" PRIu32 ", block=%" PRId64 ", at %s:%d\n", label, AscendC::GetBlockIdx(),
                caller.file, caller.line);
    uint64_t total = shape.shapeDim != 0 ? 1 : 0;
    for (uint32_t axis = 0; axis < shape.shapeDim; ++axis) total *= shape.shape[axis];
    for (uint64_t index = 0; index < total; ++index) {
        const uint32_t opened = axes_starting(shape, index);
        if (index != 0 && opened == 0) std::printf(", ");
        if (index != 0 && opened != 0) std::printf(",\n%*s", static_cast<int>(shape.shapeDim - opened), "");
        std::printf("%.*s", static_cast<int>(opened), "[[[[[[[[");
        if (index < count) {
            Element value;
            const Operand element = operand(tensor[index]);
            engine->access("DumpTensor", Access::kPeek, &element, sizeof value, &value);
            print_element(value);
        } else {
            std::printf("-");
        }
        std::printf("%.*s", static_cast<int>(axes_starting(shape, index + 1)), "]]]]]]]]");
    }
    std::printf(total == 0 ? "[]\n" : "\n");
    std::fflush(stdout);
}

// Host code in a kernel's file gets this `assert` too, and has no engine.
[[noreturn, gnu::cold]] inline void fail_assertion(const char* message) {
    if (engine != nullptr) engine->report("assertion", "assert", message, true);
    std::printf("assert: %s\n", message);
    std::fflush(stdout);
    __builtin_trap();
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
void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t count, const ShapeInfo& shape,
                msdump_sim::Caller caller = msdump_sim::Caller(__builtin_FILE(), __builtin_LINE())) {
    msdump_sim::dump_tensor(tensor, desc, count, shape, caller);
}

template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t count,
                msdump_sim::Caller caller = msdump_sim::Caller(__builtin_FILE(), __builtin_LINE())) {
    msdump_sim::dump_tensor(tensor, desc, count, ShapeInfo(1, &count), caller);
}

template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t desc, uint32_t first, uint32_t count,
                     msdump_sim::Caller caller = msdump_sim::Caller(__builtin_FILE(), __builtin_LINE())) {
    DumpTensor(tensor[first], desc, count, caller);
}

[[noreturn]] inline void Trap() { msdump_sim::fault("Trap", "the kernel stopped itself"); }

}  // namespace AscendC

// Not qualified, because kernels write both PRINTF and AscendC::PRINTF.
#define PRINTF printf

#define KERNEL_LOG(level, ...) (AscendC::printf(__VA_ARGS__), AscendC::printf("\n"))

// The device build drops these two, so they do not stop the kernel, and some kernels put no semicolon after
// them.
#define ASSERT(...)                                                                             \
    {                                                                                           \
        if (!(__VA_ARGS__))                                                                     \
            msdump_sim::engine->report("assertion", "ASSERT", #__VA_ARGS__ " is false", false); \
    }
#define ASCENDC_ASSERT(condition, ...) ASSERT(condition)

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : msdump_sim::fail_assertion(#condition " is false"))
#ifndef assert
#define assert ascendc_assert
#endif
