#include "harness.h"

static void launch(void) {
    const dim3 grid = {1, BLOCKS, 1}, threads = {32, 4, 1};
    void* values[] = {&block.x, &block.z, &block.tiling};
    OK(aclrtLaunchSIMTKernelWithArgsArray(function_handle(), grid, threads, 256, stream, NULL, values));
}
