#include "harness.h"

static void launch(void) {
    void *binary, *function;
    OK(rtBinaryLoad(&image, &binary));
    OK(rtBinaryGetFunction(binary, KEY, &function));
    OK(rtLaunchKernelByFuncHandleV3(function, BLOCKS, args_with_tiling(), stream, NULL));
}
