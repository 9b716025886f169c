// Four threads launch without pause and check every result, until standard input ends.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"

#define CHECK(call)                                             \
    if ((call) != ACL_SUCCESS) {                                \
        fprintf(stderr, "%s: %s", #call, aclGetRecentErrMsg()); \
        exit(1);                                                \
    }

enum { THREADS = 4 };

static aclrtFuncHandle function;
static atomic_bool finished;
static pthread_barrier_t started;

static void store_and_check(aclrtStream stream, int32_t value) {
    void* out;
    aclrtArgsHandle args;
    aclrtParamHandle param;
    int32_t values[] = {value, value};
    int32_t result = 0;
    CHECK(aclrtMalloc(&out, sizeof result, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtKernelArgsInit(function, &args));
    CHECK(aclrtKernelArgsAppend(args, &out, sizeof out, &param));
    CHECK(aclrtKernelArgsAppend(args, values, sizeof values, &param));
    CHECK(aclrtKernelArgsFinalize(args));
    CHECK(aclrtLaunchKernelWithConfig(function, 1, stream, NULL, args, NULL));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(&result, sizeof result, out, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST));
    CHECK(result - value);
    CHECK(aclrtFree(out));
}

static void* launch(void* unused) {
    aclrtStream stream;
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    store_and_check(stream, 1);
    pthread_barrier_wait(&started);
    for (int32_t value = 2; !finished; value++) store_and_check(stream, value);
    return unused;
}

int main(void) {
    aclrtBinHandle binary;
    pthread_t threads[THREADS];
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtBinaryLoadFromFile(getenv("TOOLBOX"), NULL, &binary));
    CHECK(aclrtBinaryGetFunction(binary, "store_second", &function));
    pthread_barrier_init(&started, NULL, THREADS + 1);
    for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, launch, NULL);
    pthread_barrier_wait(&started);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    finished = 1;
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    puts("every result was right");
    return 0;
}
