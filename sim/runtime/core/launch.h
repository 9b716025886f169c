// The one path that every launch call takes.
#pragma once

#include <vector>

#include "runtime/core/runtime.h"

namespace sim {

struct LaunchArgs {
    static LaunchArgs from(const rtArgsEx_t& args);

    void* block;
    size_t size;
    bool on_device;
    std::vector<rtPlaceHolderInfo_t> placeholders;
    // Only a block that the runtime built from a parameter table.
    bool may_be_empty = false;
    // Lies before the arguments on the device. Offsets and the kernel's view do not count it.
    std::string prefix = {};
};

void check_args(const LaunchArgs& args);
void check_task_config(const rtTaskCfgInfo_t* config);
// For the calls that refuse more blocks than a task can hold. The others narrow the count.
void check_block_count(uint32_t block_count);

// A block in host memory is consumed before this returns, and is left with device addresses in its
// placeholders.
void launch(Runtime& runtime, rtFuncHandle function_handle, uint32_t block_count, rtStream_t stream_handle,
            const LaunchArgs& args, const rtKernelLaunchCfg_t* config);

}  // namespace sim
