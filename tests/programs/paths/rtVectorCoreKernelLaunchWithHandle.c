#include "harness.h"

static void launch(void) {
    OK(rtVectorCoreKernelLaunchWithHandle(registered_binary(), KEY, BLOCKS, args_with_tiling(), NULL, stream,
                                          NULL));
}
