// Maps memory in touching pieces, and then prints the time of its first step. Usage: WORK MAPPINGS STEPS
//   remap    each step unmaps one piece and maps it again. One launch follows the last step
//   launch   each step launches on three addresses
// Nothing is behind the addresses, so it can only be traced.
#include <string.h>
#include <unistd.h>

#include "acl/acl.h"
#include "steps.h"

enum { TENSORS = 3, ALIGNMENT = 8, SECONDS_TO_CATCH_UP = 2 };
// mappings.py has the same numbers.
static const uint64_t BASE = 0x120000000000, PIECE = 2 << 20;

static void map(uint64_t number) {
    static char physical;
    require(aclrtMapMem((void*)(BASE + PIECE * number), PIECE, 0, &physical, 0) == 0);
}

static void launch(aclrtFuncHandle function, uint64_t mappings, uint64_t step) {
    uint64_t addresses[TENSORS];
    for (uint64_t index = 0; index < TENSORS; index++) {
        addresses[index] = BASE + PIECE * scattered(TENSORS * step + index, mappings) +
                           ALIGNMENT * (step % (PIECE / ALIGNMENT));
    }
    require(aclrtLaunchKernelWithHostArgs(function, 1, NULL, NULL, addresses, sizeof addresses, NULL, 0) ==
            0);
}

int main(int argc, char** argv) {
    require(argc == 4);
    const int remaps = strcmp(argv[1], "remap") == 0;
    const uint64_t mappings = strtoul(argv[2], NULL, 10), steps = strtoul(argv[3], NULL, 10);
    require(mappings > 0);
    aclrtBinHandle binary = NULL;
    aclrtFuncHandle function = NULL;
    require(aclrtBinaryLoadFromData("none", 4, NULL, &binary) == 0);
    require(aclrtBinaryGetFunction(binary, "nothing", &function) == 0);
    for (uint64_t number = 0; number < mappings; number++) map(number);
    // msdump reads those calls meanwhile, so that both runs time the same number of calls.
    sleep(SECONDS_TO_CATCH_UP);

    printf("%ld\n", now_ns());
    for (uint64_t step = 0; step < steps; step++) {
        if (remaps) {
            const uint64_t number = scattered(step, mappings);
            require(aclrtUnmapMem((void*)(BASE + PIECE * number)) == 0);
            map(number);
        } else {
            launch(function, mappings, step);
        }
    }
    if (remaps) launch(function, mappings, 0);
    return 0;
}
