#include "harness.h"

static void launch(void) {
    // The last parameter is not a task configuration, and must not be read as one.
    OK(rtKernelLaunchWithHandle(registered_binary(), KEY, BLOCKS, args_with_tiling(), NULL, stream,
                                (void*)1));
}
