// What is known of the captured launch. launch.cpp fills it in.
#pragma once

#include <cstdint>
#include <vector>

#include "acl/acl.h"

// A launch attribute or a load option, by its ACL number.
struct Option {
    uint32_t id;
    uint64_t value;
};

// Saved device memory. Tensors that overlap share one region.
struct Region {
    const char* file;
    const char* tensors;
    uint64_t captured_address;
    uint64_t size;
    bool size_is_guess;
};

constexpr int kArguments = -1;

// A device address that the kernel will read, which must follow its target to the new place.
struct Pointer {
    // The region that it is stored in, or kArguments.
    int holder;
    uint64_t offset;
    int target;
    uint64_t target_offset;
};

// A word of the arguments that the runtime supplies anew.
struct SystemSlot {
    uint64_t offset;
    aclError (*fetch)(void**);
};

enum class Element {
    kUnsigned,
    kSigned,
    kBool,
    kFloat8E4M3,
    kFloat8E5M2,
    kFloat16,
    kBfloat16,
    kFloat32,
    kFloat64,
    kComplex64,
    kComplex128,
};

struct Output {
    const char* name;
    const char* expected_file;
    int region;
    uint64_t offset;
    uint64_t size;
    Element element;
    uint32_t element_size;
    double relative_tolerance;
    double absolute_tolerance;
    // The user called it an output. Other tensors are compared because they might be.
    bool is_declared;
    bool size_is_guess;
};

struct Launch {
    const char* title = "";
    const char* kernel = "";
    bool has_tiling_key = false;
    uint64_t tiling_key = 0;
    bool loads_from_file = false;
    // The chip that a simulated runtime must act as, if that matters.
    const char* simulated_chip = nullptr;
    // A region's new address equals the captured one modulo this.
    uint64_t alignment = 1;
    // Watched bytes on each side of a region.
    uint64_t margin = 0;
    std::vector<Option> load_options;
    std::vector<Option> attributes;
    uint64_t argument_bytes = 0;
    std::vector<aclrtPlaceHolderInfo> placeholders;
    std::vector<SystemSlot> system_slots;
    std::vector<Region> regions;
    std::vector<Pointer> pointers;
    std::vector<Output> outputs;
    const char* why_no_outputs = "";
    // What the capture lacks, if that makes the outcome prove nothing.
    const char* doubt_if_identical = nullptr;
    const char* doubt_if_close = nullptr;
    const char* doubt_if_different = nullptr;
    const char* doubt_if_failed = nullptr;
};

Launch captured_launch();

aclError enqueue(aclrtFuncHandle function, aclrtStream stream, aclrtLaunchKernelCfg* config, void* arguments,
                 size_t size, aclrtPlaceHolderInfo* placeholders, size_t placeholder_count);
