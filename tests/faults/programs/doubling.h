// Launches whose arguments say what their tensor must hold, so that a capture can be checked on its own.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "acl/acl.h"

#define OK(call)                                             \
    do {                                                     \
        const int failure = (call);                          \
        if (failure) {                                       \
            fprintf(stderr, "%s gave %d\n", #call, failure); \
            _exit(1);                                        \
        }                                                    \
    } while (0)

// A failing status, so that flight mode saves its window.
enum { FINISHED = 7 };

struct launcher {
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    aclrtStream stream;
};

static inline void load_kernel(struct launcher* launcher) {
    OK(aclrtBinaryLoadFromFile(getenv("TOOLBOX"), NULL, &launcher->binary));
    OK(aclrtBinaryGetFunction(launcher->binary, "double_in_place", &launcher->function));
}

static inline struct launcher open_device(void) {
    struct launcher launcher;
    OK(aclrtSetDevice(0));
    OK(aclrtCreateStream(&launcher.stream));
    load_kernel(&launcher);
    return launcher;
}

static inline float element(int64_t serial, int64_t index) { return (float)(serial + index % 65521); }

static inline void* upload_tensor(int64_t count, int64_t serial) {
    const size_t size = count * sizeof(float);
    float* values = malloc(size);
    void* tensor;
    for (int64_t index = 0; index < count; index++) values[index] = element(serial, index);
    OK(aclrtMalloc(&tensor, size, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMemcpy(tensor, size, values, size, ACL_MEMCPY_HOST_TO_DEVICE));
    free(values);
    return tensor;
}

// The kernel ignores the serial number. Odd ones go through a handle, and even ones as a block.
static inline int launch(const struct launcher* with, void* tensor, int64_t count, int64_t serial) {
    int64_t block[] = {(int64_t)tensor, count, serial};
    if (serial % 2 == 0) {
        return aclrtLaunchKernelWithHostArgs(with->function, 1, with->stream, NULL, block, sizeof block, NULL,
                                             0);
    }
    aclrtArgsHandle args;
    aclrtParamHandle param;
    OK(aclrtKernelArgsInit(with->function, &args));
    for (int index = 0; index < 3; index++)
        OK(aclrtKernelArgsAppend(args, &block[index], sizeof *block, &param));
    OK(aclrtKernelArgsFinalize(args));
    return aclrtLaunchKernelWithConfig(with->function, 1, with->stream, NULL, args, NULL);
}

// Ends the process unless every element comes back doubled.
static inline void check_doubled(const struct launcher* with, void* tensor, int64_t count, int64_t serial) {
    const size_t size = count * sizeof(float);
    OK(aclrtSynchronizeStream(with->stream));
    float* values = malloc(size);
    OK(aclrtMemcpy(values, size, tensor, size, ACL_MEMCPY_DEVICE_TO_HOST));
    for (int64_t index = 0; index < count; index++) OK(values[index] != 2 * element(serial, index));
    free(values);
}

static inline void double_and_check(const struct launcher* with, int64_t count, int64_t serial) {
    void* tensor = upload_tensor(count, serial);
    OK(launch(with, tensor, count, serial));
    check_doubled(with, tensor, count, serial);
    OK(aclrtFree(tensor));
}
