#include "harness.h"

static void launch(void) {
    rtPlaceHolderInfo_t pair = {TILING_SLOT, SLOTS_BYTES};
    OK(rtsLaunchKernelWithHostArgs(function_handle(), BLOCKS, stream, NULL, &block, sizeof block, &pair, 1));
}
