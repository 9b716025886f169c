#include "harness.h"

static void launch(void) {
    const rtTaskCfgInfo_t config = {.schemMode = 1};
    OK(rtKernelLaunchWithHandleV2(registered_binary(), KEY, BLOCKS, args_with_tiling(), NULL, stream,
                                  &config));
}
