// A runtime whose device reset frees its binary, so that the next load is given the same handles.
#include <stdlib.h>

static int the_binary, the_function;
static volatile int calls;

int aclrtMalloc(void** address, size_t size, int policy) {
    *address = malloc(size);
    return policy;
}

int aclrtBinaryLoadFromFile(const char* path, const void* options, void** binary) {
    *binary = &the_binary;
    calls++;
    return !path || options;
}

int aclrtBinaryGetFunction(void* binary, const char* name, void** function) {
    *function = &the_function;
    calls++;
    return !binary || !name;
}

int aclrtLaunchKernelWithHostArgs(void* function, unsigned blocks, void* stream, void* config, void* args,
                                  size_t size) {
    calls++;
    return !function || !blocks || stream || config || !args || !size;
}

int aclrtSynchronizeStream(void* stream) {
    calls++;
    return stream != NULL;
}

int aclrtResetDevice(int device) {
    calls++;
    return device;
}
