#include "harness.h"

static void launch(void) {
    void* values[] = {&block.x, &block.z, &block.tiling};
    OK(rtRegisterFuncSymbol(loaded_binary(), &stub, KERNEL, NULL));
    OK(aclrtLaunchKernelWithArgsArray((void*)&stub, BLOCKS, stream, NULL, values));
}
