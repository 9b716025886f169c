#include "harness.h"

static void launch(void) {
    char buffer[sizeof block];
    void *args, *payload;
    OK(rtCreateLaunchArgs(SLOTS_BYTES, sizeof block.data, 1, buffer, &args));
    OK(rtAppendLaunchHostInfo(args, 4, &payload));
    OK(rtResetLaunchArgs(args));
    OK(rtAppendLaunchAddrInfo(args, block.x));
    OK(rtAppendLaunchAddrInfo(args, block.z));
    OK(rtAppendLaunchHostInfo(args, sizeof block.data, &payload));
    memcpy(payload, block.data, sizeof block.data);
    OK(rtLaunchKernelByFuncHandle(function_handle(), BLOCKS, args, stream));
    OK(rtDestroyLaunchArgs(args));
}
