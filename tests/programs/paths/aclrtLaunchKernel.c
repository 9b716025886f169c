#include "harness.h"

static void launch(void) {
    OK(aclrtLaunchKernel(function_handle(), BLOCKS, upload(&block, SLOTS_BYTES), SLOTS_BYTES, stream));
}
