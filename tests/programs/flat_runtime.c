// A runtime with only aclrt* names, no layer below them and none of the optional calls. Its "device" is
// host memory, and its one kernel adds 1 to each of the first four bytes behind its argument.
#include <stdlib.h>
#include <string.h>

static unsigned char* argument;
static int object;
static volatile int frees;

int aclrtMalloc(void** address, size_t size, int policy) {
    *address = calloc(1, size);
    return policy;
}

int aclrtFree(void* address) {
    free(address);
    frees++;
    return 0;
}

int aclrtMemcpy(void* to, size_t capacity, const void* from, size_t size, int kind) {
    memcpy(to, from, size);
    return size > capacity || kind > 3;
}

int aclrtSynchronizeStream(void* stream) { return stream != NULL; }

int aclrtBinaryLoadFromData(const void* data, size_t size, const void* options, void** binary) {
    *binary = &object;
    return !data || !size || options;
}

int aclrtBinaryGetFunction(void* binary, const char* name, void** function) {
    *function = binary;
    return !name;
}

int aclrtKernelArgsInit(void* function, void** handle) {
    *handle = function;
    return 0;
}

int aclrtKernelArgsAppend(void* handle, void* value, size_t size, void** param) {
    memcpy((void*)&argument, value, size);
    *param = handle;
    return 0;
}

int aclrtKernelArgsFinalize(void* handle) { return !handle; }

int aclrtLaunchKernelWithConfig(void* function, unsigned blocks, void* stream, void* config, void* handle,
                                void* reserved) {
    for (int index = 0; index < 4; index++) argument[index]++;
    return !function || !blocks || stream || config || !handle || reserved;
}
