// launch_loop LAUNCHES THREADS WORK_NS: each thread makes that many launches of eight calls, with three
// tensors and two scalars that change, and computes for WORK_NS after each. Prints the nanoseconds per
// launch, and the time of its end. It waits for a line on stdin first, so that hooks can be attached.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "acl/acl.h"

enum { TENSORS = 3, ARGUMENTS = 5, TENSOR_BYTES = 4096, BLOCKS = 8, MAX_THREADS = 16 };
// Not timed: msdump rules on a kernel once, and gives up on a budget only after 64 launches.
enum { FIRST_LAUNCHES = 100 };

static long launches;
static long work_ns;
static aclrtFuncHandle function;
static void* tensors[TENSORS];

static long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void* launch_all(void* elapsed_ns) {
    int failed = 0;
    long start = 0;
    for (long launch = 0; launch < launches; launch++) {
        if (launch == FIRST_LAUNCHES) start = now_ns();
        aclrtArgsHandle handle = NULL;
        failed |= aclrtKernelArgsInit(function, &handle);
        for (long index = 0; index < ARGUMENTS; index++) {
            long value = index < TENSORS ? (long)tensors[index] : launch + index;
            aclrtParamHandle param = NULL;
            failed |= aclrtKernelArgsAppend(handle, &value, sizeof value, &param);
        }
        failed |= aclrtKernelArgsFinalize(handle);
        failed |= aclrtLaunchKernelWithConfig(function, BLOCKS, NULL, NULL, handle, NULL);
        for (const long end = work_ns ? now_ns() + work_ns : 0; end && now_ns() < end;) {
        }
    }
    if (failed) exit(1);
    *(long*)elapsed_ns = now_ns() - start;
    return NULL;
}

int main(int argc, char** argv) {
    const long thread_count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS) return 2;
    launches = strtol(argv[1], NULL, 10);
    work_ns = strtol(argv[3], NULL, 10);
    puts("ready");
    fflush(stdout);
    getchar();

    aclrtBinHandle binary = NULL;
    int failed = aclrtBinaryLoadFromData("none", 4, NULL, &binary);
    failed |= aclrtBinaryGetFunction(binary, "nothing", &function);
    for (int index = 0; index < TENSORS; index++) failed |= aclrtMalloc(&tensors[index], TENSOR_BYTES, 0);
    pthread_t threads[MAX_THREADS];
    long elapsed_ns[MAX_THREADS];
    for (long index = 0; index < thread_count; index++)
        pthread_create(&threads[index], NULL, launch_all, &elapsed_ns[index]);
    long longest = 0;
    for (long index = 0; index < thread_count; index++) {
        pthread_join(threads[index], NULL);
        if (elapsed_ns[index] > longest) longest = elapsed_ns[index];
    }
    printf("%f %ld\n", (double)longest / (double)(launches - FIRST_LAUNCHES), now_ns());
    return failed;
}
