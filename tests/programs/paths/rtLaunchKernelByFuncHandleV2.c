#include "harness.h"

static void launch(void) {
    // With no host data appended, the runtime takes the buffer for device memory.
    const rtTaskCfgInfo_t config = {.schemMode = 1};
    void* args;
    OK(rtCreateLaunchArgs(SLOTS_BYTES, 0, 0, upload(&block, SLOTS_BYTES), &args));
    OK(rtLaunchKernelByFuncHandleV2(function_handle(), BLOCKS, args, stream, &config));
}
