#include "harness.h"

static void launch(void) {
    OK(rtConfigureCall(BLOCKS, NULL, stream));
    OK(rtSetupArgument(&block.tiling, 8, TILING_SLOT));
    OK(rtSetupArgument(&block, TILING_SLOT, 0));
    OK(rtLaunch(registered_stub()));
}
