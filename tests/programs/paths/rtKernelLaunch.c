#include "harness.h"

static void launch(void) { OK(rtKernelLaunch(registered_stub(), BLOCKS, &block, SLOTS_BYTES, NULL, stream)); }
