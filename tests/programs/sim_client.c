// A host program in the common part of C and C++: stores 7 with a kernel and reads it back.
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "runtime/rt.h"

#define CHECK(call)                                             \
    if ((call) != ACL_SUCCESS) {                                \
        fprintf(stderr, "%s: %s", #call, aclGetRecentErrMsg()); \
        exit(1);                                                \
    }

static void* out;

// Programs often leave their clean-up to the exit handlers.
static void release(void) {
    CHECK(aclrtFree(out));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    puts("released");
}

int main(int argc, char** argv) {
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    aclrtArgsHandle args;
    aclrtParamHandle param;
    uint64_t value = 7;
    uint64_t result = 0;
    if (argc != 2) return 2;
    atexit(release);
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtMalloc(&out, sizeof value, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtBinaryLoadFromFile(argv[1], NULL, &binary));
    CHECK(aclrtBinaryGetFunction(binary, "store", &function));
    CHECK(aclrtKernelArgsInit(function, &args));
    CHECK(aclrtKernelArgsAppend(args, &out, sizeof out, &param));
    CHECK(aclrtKernelArgsAppend(args, &value, sizeof value, &param));
    CHECK(aclrtKernelArgsFinalize(args));
    CHECK(aclrtLaunchKernelWithConfig(function, 1, NULL, NULL, args, NULL));
    CHECK(aclrtSynchronizeStream(NULL));
    CHECK(aclrtMemcpy(&result, sizeof result, out, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST));
    printf("%s stored %d\n", aclrtGetSocName(), (int)result);
    printf("%zu %zu %zu %zu %zu\n", sizeof(aclrtLaunchKernelAttr), sizeof(aclrtBinaryLoadOption),
           sizeof(aclrtPtrAttributes), sizeof(rtArgsEx_t), sizeof(rtTaskCfgInfo_t));
    return 0;
}
