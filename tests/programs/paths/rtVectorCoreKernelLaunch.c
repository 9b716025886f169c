#include "harness.h"

static void launch(void) {
    OK(rtVectorCoreKernelLaunch(registered_stub(), BLOCKS, args_with_tiling(), NULL, stream, 0, NULL));
}
