#include "harness.h"

static void launch(void) {
    void* values[] = {&block.x, &block.z, &block.tiling};
    void* function;
    OK(rtRegisterFuncSymbol(loaded_binary(), &stub, KERNEL, NULL));
    OK(aclrtGetFuncBySymbol(&stub, &function));
    OK(rtLaunchKernelWithArgsArray(function, BLOCKS, stream, NULL, values));
}
