// The main() of each launch path's program: it prepares the memory, and prints z after the launch.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "runtime/rt.h"

#define KERNEL "scale_7"
enum { KEY = 7, BLOCKS = 2, COUNT = 4 };

#define OK(call)                                                          \
    do {                                                                  \
        const int status = (call);                                        \
        if (status) exit(fprintf(stderr, "%s gave %d\n", #call, status)); \
    } while (0)

// The kernel's three parameters, and room for its tiling data behind them.
struct block {
    void* x;
    void* z;
    void* tiling;
    int32_t data[2];
};
enum { SLOTS_BYTES = 24, TILING_SLOT = 16 };

static struct block block = {.data = {COUNT, 3}};
static aclrtStream stream;
static rtDevBinary_t image = {.magic = 0x41415246};
static const char stub = 0;

static inline void* upload(const void* bytes, size_t size) {
    void* device;
    OK(aclrtMalloc(&device, size, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMemcpy(device, size, bytes, size, ACL_MEMCPY_HOST_TO_DEVICE));
    return device;
}

static inline aclrtBinHandle loaded_binary(void) {
    aclrtBinHandle binary;
    OK(aclrtBinaryLoadFromData(image.data, image.length, NULL, &binary));
    return binary;
}

static inline aclrtFuncHandle function_handle(void) {
    aclrtFuncHandle function;
    OK(aclrtBinaryGetFunction(loaded_binary(), KERNEL, &function));
    return function;
}

static inline const void* registered_stub(void) {
    void* binary;
    OK(rtDevBinaryRegister(&image, &binary));
    OK(rtFunctionRegister(binary, &stub, "a name for the stub", KERNEL, 0));
    return &stub;
}

static inline void* registered_binary(void) {
    void* binary;
    OK(rtRegisterAllKernel(&image, &binary));
    return binary;
}

static inline rtArgsEx_t* args_with_tiling(void) {
    static rtArgsEx_t args = {.args = &block,
                              .argsSize = sizeof block,
                              .tilingAddrOffset = TILING_SLOT,
                              .tilingDataOffset = SLOTS_BYTES,
                              .hasTiling = 1};
    return &args;
}

static void launch(void);

int main(void) {
    static char code[1 << 20];
    FILE* file = fopen("scale.o", "rb");
    image.data = code;
    image.length = fread(code, 1, sizeof code, file);
    fclose(file);

    OK(aclInit(NULL));
    OK(aclrtSetDevice(0));
    OK(aclrtCreateStream(&stream));
    float values[COUNT] = {1, 2, 3, 4};
    block.x = upload(values, sizeof values);
    block.z = upload(values, sizeof values);
    block.tiling = upload(block.data, sizeof block.data);
    launch();
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtMemcpy(values, sizeof values, block.z, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST));
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
}
