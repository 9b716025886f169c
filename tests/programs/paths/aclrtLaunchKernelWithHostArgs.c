#include "harness.h"

static void launch(void) {
    aclrtPlaceHolderInfo pair = {TILING_SLOT, SLOTS_BYTES};
    aclrtFuncHandle function;
    OK(aclrtBinaryGetFunctionByEntry(loaded_binary(), KEY, &function));
    OK(aclrtLaunchKernelWithHostArgs(function, BLOCKS, stream, NULL, &block, sizeof block, &pair, 1));
}
