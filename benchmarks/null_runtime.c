// A runtime whose calls do nothing, so that all the time added to them belongs to the hooks.
#include <stddef.h>
#include <stdint.h>

static char objects[2];
static char memory[1 << 16];
static size_t allocated;
// As in the real runtime, each thread has one argument handle.
static _Thread_local struct {
    char params[8];
    size_t param_count;
    // Gives each function a body of ordinary size, as the real runtime's have.
    volatile uint32_t call_count;
} own __attribute__((tls_model("initial-exec")));

int aclrtMalloc(void** address, size_t size, int policy) {
    *address = memory + allocated;
    allocated += 2 * size;
    return policy || allocated > sizeof memory;
}

int aclrtBinaryLoadFromData(const void* data, size_t size, const void* options, void** binary) {
    own.call_count++;
    *binary = &objects[0];
    return !data || !size || options;
}

int aclrtBinaryGetFunction(void* binary, const char* name, void** function) {
    own.call_count++;
    *function = &objects[1];
    return !binary || !name;
}

int aclrtKernelArgsInit(void* function, void** handle) {
    own.call_count++;
    own.param_count = 0;
    *handle = &own;
    return !function;
}

int aclrtKernelArgsAppend(void* handle, void* value, size_t size, void** param) {
    own.call_count++;
    *param = &own.params[own.param_count++];
    return !handle || !value || !size;
}

int aclrtKernelArgsFinalize(void* handle) {
    own.call_count++;
    return !handle;
}

int aclrtLaunchKernelWithConfig(void* function, uint32_t blocks, void* stream, void* config, void* handle,
                                void* reserved) {
    own.call_count++;
    return !function || !blocks || stream || config || !handle || reserved;
}

// The recorder calls these three at each launch.
int aclrtGetDevice(int32_t* device) { return *device = 0; }

int aclrtGetThreadLastTaskId(uint32_t* task) {
    *task = own.call_count;
    return 0;
}

int aclrtStreamGetId(void* stream, int32_t* id) { return *id = stream != NULL; }
