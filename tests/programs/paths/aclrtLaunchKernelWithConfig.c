#include "harness.h"

static void launch(void) {
    void *function = function_handle(), *args, *param, *payload;
    OK(aclrtKernelArgsInit(function, &args));
    OK(aclrtKernelArgsAppend(args, &block.x, sizeof block.x, &param));
    OK(aclrtKernelArgsAppend(args, &block.z, sizeof block.z, &param));
    OK(aclrtKernelArgsAppendPlaceHolder(args, &param));
    OK(aclrtKernelArgsGetPlaceHolderBuffer(args, param, sizeof block.data, &payload));
    OK(aclrtKernelArgsFinalize(args));
    memcpy(payload, block.data, sizeof block.data);
    OK(aclrtLaunchKernelWithConfig(function, BLOCKS, stream, NULL, args, NULL));
}
