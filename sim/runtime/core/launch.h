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
};

// A block in host memory is consumed before this returns, and is left with device addresses in its
// placeholders.
void launch(Runtime& runtime, rtFuncHandle function_handle, uint32_t block_count, rtStream_t stream_handle,
            const LaunchArgs& args, const rtKernelLaunchCfg_t* config);

}  // namespace sim
