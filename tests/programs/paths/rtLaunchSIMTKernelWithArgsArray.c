#include "harness.h"

static void launch(void) {
    const rtDim3 grid = {1, BLOCKS, 1}, threads = {32, 4, 1};
    void* values[] = {&block.x, &block.z, &block.tiling};
    OK(rtLaunchSIMTKernelWithArgsArray(function_handle(), grid, threads, 256, stream, NULL, values));
}
