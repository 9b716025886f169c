// Launches on tensors in two passes, and prints the seconds of each and the time of the end.
// Usage: WORK LAUNCHES BYTES [FOLDER]
//   add      two inputs that are new at each launch, and an output
//   update   one tensor, new before each launch and new again after it. Given a folder, it is saved there
//   read     a tensor for each launch of a pass, which never changes
// It reads a line before it starts and another before it ends, so that hooks can be attached and drained.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "acl/acl.h"

void renew_tensor(char* tensor, size_t size);

enum { TENSORS = 3, PASSES = 2, MOST_TO_WARM = 1 << 30 };

static aclrtFuncHandle function;
static char* tensors[TENSORS];
static size_t size;
static const char* folder;
static char* host;

static void require(int holds) {
    if (!holds) exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static char* new_tensor(void) {
    void* tensor = NULL;
    require(aclrtMalloc(&tensor, size, 0) == 0);
    renew_tensor(memset(tensor, 0x3C, size), size);
    return tensor;
}

// A virtual machine may hand idle memory back to its host, and files are then written many times slower.
// Without this, a run's speed would depend on how long ago the last one's files were deleted.
static void warm_free_memory(size_t bytes) {
    if (bytes > MOST_TO_WARM) bytes = MOST_TO_WARM;
    void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_HUGEPAGE);
    munmap(memset(memory, 1, bytes), bytes);
}

static void launch(char** first, int count) {
    aclrtArgsHandle handle = NULL;
    aclrtParamHandle param = NULL;
    require(aclrtKernelArgsInit(function, &handle) == 0);
    for (int index = 0; index < count; index++) {
        require(aclrtKernelArgsAppend(handle, &first[index], sizeof *first, &param) == 0);
    }
    require(aclrtKernelArgsAppend(handle, &size, sizeof size, &param) == 0);
    require(aclrtKernelArgsFinalize(handle) == 0);
    require(aclrtLaunchKernelWithConfig(function, 1, NULL, NULL, handle, NULL) == 0);
}

static void save(const char* tensor) {
    static int saved;
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", folder, saved++);
    require(aclrtMemcpy(host, size, tensor, size, ACL_MEMCPY_DEVICE_TO_HOST) == 0);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    require(write(file, host, size) == (ssize_t)size && close(file) == 0);
}

static void step(const char* work, long number) {
    if (strcmp(work, "add") == 0) {
        renew_tensor(tensors[0], size);
        renew_tensor(tensors[1], size);
        launch(tensors, TENSORS);
    } else if (strcmp(work, "update") == 0) {
        renew_tensor(tensors[0], size);
        if (folder) save(tensors[0]);
        launch(tensors, 1);
        if (folder) save(tensors[0]);
    } else {
        launch(&tensors[number % TENSORS], 1);
    }
}

int main(int argc, char** argv) {
    require(argc >= 4);
    const char* work = argv[1];
    const long launches = strtol(argv[2], NULL, 10);
    size = strtoul(argv[3], NULL, 10);
    folder = argv[4];
    puts("ready");
    fflush(stdout);
    getchar();

    aclrtBinHandle binary = NULL;
    require(aclrtBinaryLoadFromData("none", 4, NULL, &binary) == 0);
    require(aclrtBinaryGetFunction(binary, strcmp(work, "read") == 0 ? "read" : "write", &function) == 0);
    for (int index = 0; index < TENSORS; index++) tensors[index] = new_tensor();
    if (folder) host = new_tensor();
    for (int pass = 0; pass < PASSES; pass++) {
        // A pause between passes of small launches would let a dumper catch up unseen.
        if (pass == 0 || strcmp(work, "add") != 0) warm_free_memory(PASSES * TENSORS * launches * size);
        const double start = now();
        for (long number = 0; number < launches; number++) step(work, number);
        printf("%f ", now() - start);
    }
    printf("%f\n", now());
    fflush(stdout);
    getchar();
    return 0;
}
