// sim_chip KERNELS: prints the outcome of the calls that depend on the chip.
#include <stdio.h>

#include "acl/acl.h"
#include "runtime/rt.h"

int main(int argc, char** argv) {
    aclrtBinHandle binary;
    aclrtFuncHandle prefix, sum;
    void *out, *sync;
    size_t size;
    if (argc != 2 || aclrtSetDevice(0) || aclrtBinaryLoadFromFile(argv[1], NULL, &binary) ||
        aclrtBinaryGetFunction(binary, "prefix", &prefix) || aclrtBinaryGetFunction(binary, "sum", &sum) ||
        aclrtMalloc(&out, 32, ACL_MEM_MALLOC_HUGE_FIRST) || aclrtMemGetAddressRange(out, NULL, &size))
        return 1;
    printf("%s size %zu sync %d", aclrtGetSocName(), size, aclrtGetHardwareSyncAddr(&sync));

    const char context[128] = {0};
    const rtFftsPlusSqe_t entry = {.totalContextNum = 1, .readyContextNum = 1};
    rtFftsPlusTaskInfo_t ffts = {.fftsPlusSqe = &entry, .descBuf = context, .descBufLen = sizeof context};
    rtFunsionTaskInfo_t fusion = {.subTaskNum = 1, .subTask = {{.type = RT_FUSION_CCU}}};
    printf(" ffts %d fusion %d", rtFftsPlusTaskLaunch(&ffts, NULL), rtFusionLaunch(&fusion, NULL, NULL));

    const dim3 grid = {1, 2, 3}, block = {4, 5, 6};
    void* args[] = {out, NULL};
    aclrtPlaceHolderInfo start_of_args = {8, 0};
    const aclError status = aclrtLaunchSIMTKernelWithHostArgs(prefix, grid, block, 0, NULL, NULL, args,
                                                              sizeof args, &start_of_args, 1);
    uint16_t a = 5;
    uint32_t b = 6;
    void* values[] = {&out, &a, &b};
    printf(" simt %d %d", status,
           aclrtLaunchSIMTKernelWithArgsArray(sum, grid, block, 0, NULL, NULL, values));
    uint32_t seen[8];
    if (aclrtSynchronizeDevice() ||
        aclrtMemcpy(seen, sizeof seen, out, sizeof seen, ACL_MEMCPY_DEVICE_TO_HOST))
        return 1;
    if (status == ACL_SUCCESS)
        printf(" prefix %u %u %u %u %u %u sum %u", seen[2], seen[3], seen[4], seen[5], seen[6], seen[7],
               seen[0]);
    puts("");
}
