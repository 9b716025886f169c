#include "harness.h"

static void launch(void) {
    // With no host data appended, the runtime takes the buffer for device memory.
    const rtTaskCfgInfo_t config = {.schemMode = 1};
    void* args;
    OK(rtCreateLaunchArgs(SLOTS_BYTES, sizeof block.data, 1, upload(&block, sizeof block), &args));
    OK(rtLaunchKernelByFuncHandleV2(function_handle(), BLOCKS, args, stream, &config));
}
