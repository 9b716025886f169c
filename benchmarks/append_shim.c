// The floor for tracing: a preloaded library that only appends to the mapped file that SHIM_FILE names.
// It writes what msdump's journal holds of a launch: a tag for each call, the values and the time.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { FILE_BYTES = 1 << 30 };
enum tag { INIT, APPEND, FINALIZE, LAUNCH };

static int (*init)(void*, void**);
static int (*append)(void*, void*, size_t, void**);
static int (*finalize)(void*);
static int (*launch)(void*, uint32_t, void*, void*, void*, void*);
static char* journal;
static _Alignas(64) _Atomic size_t used;

__attribute__((constructor)) static void start(void) {
    const char* path = getenv("SHIM_FILE");
    const int file = path ? open(path, O_RDWR | O_CREAT | O_EXCL, 0600) : -1;
    if (file < 0 || ftruncate(file, FILE_BYTES) != 0) abort();
    journal = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    init = dlsym(RTLD_NEXT, "aclrtKernelArgsInit");
    append = dlsym(RTLD_NEXT, "aclrtKernelArgsAppend");
    finalize = dlsym(RTLD_NEXT, "aclrtKernelArgsFinalize");
    launch = dlsym(RTLD_NEXT, "aclrtLaunchKernelWithConfig");
}

static int noted(int status, enum tag tag, const void* bytes, size_t size) {
    char* place = journal + atomic_fetch_add_explicit(&used, sizeof tag + size, memory_order_relaxed);
    memcpy(mempcpy(place, &tag, sizeof tag), bytes, size);
    return status;
}

int aclrtKernelArgsInit(void* function, void** handle) { return noted(init(function, handle), INIT, "", 0); }

int aclrtKernelArgsAppend(void* handle, void* value, size_t size, void** param) {
    return noted(append(handle, value, size, param), APPEND, value, size);
}

int aclrtKernelArgsFinalize(void* handle) { return noted(finalize(handle), FINALIZE, "", 0); }

int aclrtLaunchKernelWithConfig(void* function, uint32_t blocks, void* stream, void* config, void* handle,
                                void* reserved) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t time_ns = (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    return noted(launch(function, blocks, stream, config, handle, reserved), LAUNCH, &time_ns,
                 sizeof time_ns);
}
