// A runtime whose device memory is host memory and whose kernels take no time, so that nothing hides a
// dumper's own cost. A kernel's arguments are tensors and then their size. "write" renews the last tensor.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 8, STAMP_EVERY = 1 << 20 };

static char binary, writing_kernel;
static uint64_t arguments[MAX_ARGUMENTS];
static size_t argument_count;
// Gives each function a body of ordinary size, as the real runtime's have.
static volatile uint64_t call_count;

// Makes each mebibyte of the tensor differ from all earlier data.
void renew_tensor(char* tensor, size_t size) {
    static uint64_t stamp;
    for (size_t at = 0; at < size; at += STAMP_EVERY) {
        stamp++;
        memcpy(tensor + at, &stamp, sizeof stamp);
    }
}

int aclrtMalloc(void** memory, size_t size, int policy) {
    *memory = malloc(size);
    return !*memory || policy;
}

int aclrtMemcpy(void* to, size_t room, const void* from, size_t size, int kind) {
    if (size > room || !kind) return 1;
    memcpy(to, from, size);
    return 0;
}

int aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t size, int kind, void* stream) {
    if (size > room || !kind || stream) return 1;
    memcpy(to, from, size);
    return 0;
}

int aclrtHostRegisterV2(void* memory, size_t size, uint32_t flags) {
    call_count++;
    return !memory || !size || !flags;
}

int rtRegTaskFailCallbackByModule(const char* name, void* callback) {
    call_count++;
    return !name || !callback;
}

int aclrtCtxGetFloatOverflowAddr(void** address) {
    static uint64_t overflow;
    call_count++;
    *address = &overflow;
    return 0;
}

int aclrtSynchronizeStream(void* stream) {
    call_count++;
    return stream != NULL;
}

int aclrtBinaryLoadFromData(const void* data, size_t size, const void* options, void** handle) {
    call_count++;
    *handle = &binary;
    return !data || !size || options;
}

int aclrtBinaryGetFunction(void* handle, const char* name, void** function) {
    *function = strcmp(name, "write") == 0 ? &writing_kernel : malloc(1);
    return !handle;
}

int aclrtKernelArgsInit(void* function, void** handle) {
    call_count++;
    argument_count = 0;
    *handle = arguments;
    return !function;
}

int aclrtKernelArgsAppend(void* handle, void* value, size_t size, void** param) {
    if (!handle || size != sizeof *arguments || argument_count == MAX_ARGUMENTS) return 1;
    *param = memcpy(&arguments[argument_count++], value, size);
    return 0;
}

int aclrtKernelArgsFinalize(void* handle) {
    call_count++;
    return !handle;
}

int aclrtLaunchKernelWithConfig(void* function, uint32_t blocks, void* stream, void* config, void* handle,
                                void* reserved) {
    if (!blocks || stream || config || !handle || reserved || argument_count < 2) return 1;
    const uint64_t* last = &arguments[argument_count - 1];
    if (function == &writing_kernel) renew_tensor((char*)last[-1], *last);
    return 0;
}
