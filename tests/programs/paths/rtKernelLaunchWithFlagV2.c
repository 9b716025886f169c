#include "harness.h"

static void launch(void) {
    const rtTaskCfgInfo_t config = {.schemMode = 1};
    OK(rtKernelLaunchWithFlagV2(registered_stub(), BLOCKS, args_with_tiling(), NULL, stream, 0, &config));
}
