// One launch on flat_runtime.c. Built as a program, or as a library that launches from its constructor.
#include <stdio.h>

#include "acl/acl.h"

int launch_once(void) {
    void *binary, *function, *handle, *param, *tensor;
    unsigned char result[4];
    const int failed = aclrtBinaryLoadFromData("code", 4, NULL, &binary) ||
                       aclrtBinaryGetFunction(binary, "increment", &function) || aclrtMalloc(&tensor, 4, 0) ||
                       aclrtMemcpy(tensor, 4, "\1\2\3\4", 4, 1) || aclrtKernelArgsInit(function, &handle) ||
                       aclrtKernelArgsAppend(handle, (void*)&tensor, sizeof tensor, &param) ||
                       aclrtKernelArgsFinalize(handle) ||
                       aclrtLaunchKernelWithConfig(function, 1, NULL, NULL, handle, NULL) ||
                       aclrtMemcpy(result, 4, tensor, 4, 2) || aclrtFree(tensor);
    if (!failed) printf("%d %d %d %d\n", result[0], result[1], result[2], result[3]);
    return failed;
}

#ifdef FROM_CONSTRUCTOR
__attribute__((constructor)) static void launch_early(void) { launch_once(); }
#endif
