#include "harness.h"

static void launch(void) {
    void *function = function_handle(), *args, *param, *payload;
    OK(rtsKernelArgsInit(function, &args));
    OK(rtsKernelArgsAppend(args, &block.x, sizeof block.x, &param));
    OK(rtsKernelArgsAppend(args, &block.z, sizeof block.z, &param));
    OK(rtsKernelArgsAppendPlaceHolder(args, &param));
    OK(rtsKernelArgsGetPlaceHolderBuffer(args, param, sizeof block.data, &payload));
    OK(rtsKernelArgsFinalize(args));
    memcpy(payload, block.data, sizeof block.data);
    OK(rtsLaunchKernelWithConfig(function, BLOCKS, stream, NULL, args, NULL));
}
