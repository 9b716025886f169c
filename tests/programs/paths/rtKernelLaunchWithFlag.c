#include "harness.h"

static void launch(void) {
    rtArgsEx_t args = {.args = upload(&block, SLOTS_BYTES), .argsSize = SLOTS_BYTES, .isNoNeedH2DCopy = 1};
    OK(rtKernelLaunchWithFlag(registered_stub(), BLOCKS, &args, NULL, stream, 0));
}
