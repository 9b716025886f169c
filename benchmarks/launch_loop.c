// Makes N launches of eight calls each, and prints the nanoseconds per launch. It waits for a line on
// stdin first, so that hooks can be attached.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "acl/acl.h"

enum { ARGUMENTS = 5, BLOCKS = 8 };

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    const long launches = strtol(argv[1], NULL, 10);
    puts("ready");
    fflush(stdout);
    getchar();

    aclrtBinHandle binary = NULL;
    aclrtFuncHandle function = NULL;
    int failed = aclrtBinaryLoadFromData("none", 4, NULL, &binary);
    failed |= aclrtBinaryGetFunction(binary, "nothing", &function);
    const double start = now_ns();
    for (long launch = 0; launch < launches; launch++) {
        aclrtArgsHandle handle = NULL;
        failed |= aclrtKernelArgsInit(function, &handle);
        for (long index = 0; index < ARGUMENTS; index++) {
            long value = launch + index;
            aclrtParamHandle param = NULL;
            failed |= aclrtKernelArgsAppend(handle, &value, sizeof value, &param);
        }
        failed |= aclrtKernelArgsFinalize(handle);
        failed |= aclrtLaunchKernelWithConfig(function, BLOCKS, NULL, NULL, handle, NULL);
    }
    printf("%f\n", (now_ns() - start) / (double)launches);
    return failed;
}
