// A runtime whose calls do nothing, so that all the time added to them belongs to the hooks.
#include <stddef.h>
#include <stdint.h>

static char objects[3];
static char params[8];
static size_t param_count;
// Gives each function a body of ordinary size, as the real runtime's have.
static volatile uint64_t call_count;

int aclrtBinaryLoadFromData(const void* data, size_t size, const void* options, void** binary) {
    call_count++;
    *binary = &objects[0];
    return !data || !size || options;
}

int aclrtBinaryGetFunction(void* binary, const char* name, void** function) {
    call_count++;
    *function = &objects[1];
    return !binary || !name;
}

int aclrtKernelArgsInit(void* function, void** handle) {
    call_count++;
    param_count = 0;
    *handle = &objects[2];
    return !function;
}

int aclrtKernelArgsAppend(void* handle, void* value, size_t size, void** param) {
    call_count++;
    *param = &params[param_count++];
    return !handle || !value || !size;
}

int aclrtKernelArgsFinalize(void* handle) {
    call_count++;
    return !handle;
}

int aclrtLaunchKernelWithConfig(void* function, uint32_t blocks, void* stream, void* config, void* handle,
                                void* reserved) {
    call_count++;
    return !function || !blocks || stream || config || !handle || reserved;
}
