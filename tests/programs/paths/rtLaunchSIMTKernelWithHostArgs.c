#include "harness.h"

static void launch(void) {
    const rtDim3 grid = {1, BLOCKS, 1}, threads = {32, 4, 1};
    rtPlaceHolderInfo_t pair = {TILING_SLOT, SLOTS_BYTES};
    OK(rtLaunchSIMTKernelWithHostArgs(function_handle(), grid, threads, 256, stream, NULL, &block,
                                      sizeof block, &pair, 1));
}
