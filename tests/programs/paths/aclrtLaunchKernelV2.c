#include "harness.h"

static void launch(void) {
    // The tiling is in the same device memory as the block.
    char* args = upload(&block, sizeof block);
    block.tiling = args + SLOTS_BYTES;
    OK(aclrtMemcpy(args, sizeof block, &block, sizeof block, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(aclrtLaunchKernelV2(function_handle(), BLOCKS, args, SLOTS_BYTES, NULL, stream));
}
