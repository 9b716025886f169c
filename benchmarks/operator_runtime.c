// What memory_runtime.c lacks for a program that launches as aclnn does, or that maps its own memory.
#include <stdint.h>
#include <stdlib.h>

#include "executors.h"

enum { RING_WORDS = 393216, HEADER_WORDS = 2, LONGEST_RECORD = 4000 };
static const uint64_t RECORD_MARK = 0xA5A5A5A500000000;

// Gives each function a body of ordinary size, as the real runtime's have.
static volatile uint32_t call_count;

void* aclCreateTensor(const int64_t* shape, uint64_t rank, int dtype, const int64_t* strides, int64_t offset,
                      int format, const int64_t* storage, uint64_t depth, void* data) {
    if (!shape || !rank || dtype < 0 || !strides || offset || format < 0 || !storage || !depth) return NULL;
    void** tensor = malloc(sizeof data);
    if (tensor) *tensor = data;
    return tensor;
}

int aclDestroyTensor(void* tensor) {
    call_count++;
    free(tensor);
    return 0;
}

void* AdumpGetDFXInfoAddrForDynamic(uint32_t words, uint64_t* index) {
    static uint64_t ring[RING_WORDS + HEADER_WORDS + LONGEST_RECORD], cursor;
    const uint64_t offset = cursor % RING_WORDS;
    *index = RECORD_MARK | cursor / RING_WORDS % 128 << 24 | offset;
    cursor += HEADER_WORDS + words;
    ring[offset] = RECORD_MARK | words;
    ring[offset + 1] = *index;
    return ring + offset + HEADER_WORDS;
}

// With tiling, which starts with the count, a kernel adds the first and the last elements of two tensors.
int aclrtLaunchKernelWithHostArgs(void* function, uint32_t blocks, void* stream, void* config, void* args,
                                  size_t size, const uint32_t* placeholders, size_t count) {
    if (!function || !blocks || stream > (void*)1 || config || !size) return 1;
    call_count++;
    if (count == 0) return 0;
    uint32_t** tensors = args;
    const uint32_t last = *(const uint32_t*)((char*)args + placeholders[1]) - 1;
    tensors[2][0] = tensors[0][0] + tensors[1][0];
    tensors[2][last] = tensors[0][last] + tensors[1][last];
    return 0;
}

int aclrtMapMem(void* address, size_t size, size_t offset, void* physical, uint64_t flags) {
    call_count++;
    return !address || !size || offset || !physical || flags;
}

int aclrtUnmapMem(void* address) {
    call_count++;
    return !address;
}

// As in CANN, a stream wants no operator records outside a graph, and a name has no number without a
// profiler.
int aclrtGetStreamAttribute(void* stream, int attribute, uint32_t* value) {
    call_count++;
    *value = 0;
    return !stream || attribute != 4;
}

int aclrtCacheLastTaskOpInfo(const void* record, size_t size) {
    call_count++;
    return record && size ? 507000 : 100000;
}

uint64_t MsprofGetHashId(const char* text, size_t length) {
    call_count++;
    return text && length ? 0 : UINT64_MAX;
}

// An executor begins with the function that launches.
int run_executor(void* workspace, uint64_t size, void* executor, void* stream) {
    if (!executor || (size && !workspace)) return 1;
    const int status = (*(int (**)(void*, void*))executor)(executor, stream);
    call_count++;
    return status;
}

void name_executor(const char* name, void* executor) { call_count += name && executor; }

// The recorder calls these three at each launch.
int aclrtGetDevice(int32_t* device) { return *device = 0; }

int aclrtGetThreadLastTaskId(uint32_t* task) {
    *task = call_count;
    return 0;
}

int aclrtStreamGetId(void* stream, int32_t* id) { return *id = stream != NULL; }
