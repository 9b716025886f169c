#include "harness.h"

static void launch(void) {
    OK(rtsLaunchKernelWithDevArgs(function_handle(), BLOCKS, stream, NULL, upload(&block, SLOTS_BYTES),
                                  SLOTS_BYTES, NULL));
}
