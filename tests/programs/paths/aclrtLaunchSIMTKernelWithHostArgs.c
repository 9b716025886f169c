#include "harness.h"

static void launch(void) {
    const dim3 grid = {1, BLOCKS, 1}, threads = {32, 4, 1};
    aclrtPlaceHolderInfo pair = {TILING_SLOT, SLOTS_BYTES};
    OK(aclrtLaunchSIMTKernelWithHostArgs(function_handle(), grid, threads, 256, stream, NULL, &block,
                                         sizeof block, &pair, 1));
}
