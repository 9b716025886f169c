// Launches as an aclnn program does, and prints the time of its first launch. Usage: WORK LAUNCHES [FILE]
//   launch   only that
//   call     each launch is an aclnn call, which writes an operator record if it is asked to
//   fail     the same, and it ends with status 1
//   queue    it queues copies of the three tensors before each launch, into a window like flight mode's
//   append   it queues such copies before and after each launch, and appends them to FILE
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "dump/adump_pub.h"
#include "executors.h"
#include "profiling/aprof_pub.h"
#include "steps.h"

// operators.py has the same numbers. Each tensor moves within its own third of the pool.
enum { KERNELS = 500, TENSORS = 3, THIRD = 4 << 20, LEAST = 7680, MOST = 8704, ALIGNMENT = 128 };
enum { WORK_NS = 15000, BLOCKS = 8, WINDOW_SLOTS = 65, RECORD_WORDS = 3 * TENSORS };

struct block {
    uint32_t* tensors[TENSORS];
    uint64_t tiling_slot;
    uint32_t count, number;
    uint64_t record_index;
};

static uint32_t* pool;
static int makes_calls;
static uint32_t window[WINDOW_SLOTS][2 * TENSORS * MOST];

static uint32_t* queue_copies(uint32_t* place, const struct block* block) {
    const size_t size = block->count * sizeof *place;
    for (int index = 0; index < TENSORS; index++, place += block->count) {
        const uint32_t* tensor = block->tensors[index];
        require(aclrtMemcpyAsync(place, size, tensor, size, ACL_MEMCPY_DEVICE_TO_HOST, NULL) == 0);
    }
    return place;
}

struct executor {
    int (*launch)(struct executor*, void* stream);
    aclrtFuncHandle function;
    struct block* block;
};

static int launch(aclrtFuncHandle function, struct block* block, void* stream) {
    aclrtPlaceHolderInfo tiling = {offsetof(struct block, tiling_slot), offsetof(struct block, count)};
    return aclrtLaunchKernelWithHostArgs(function, BLOCKS, stream, NULL, block, sizeof *block, &tiling, 1);
}

static int launch_and_describe(struct executor* executor, void* stream) {
    aclrtStreamAttrValue wanted;
    require(aclrtGetStreamAttribute(stream, ACL_STREAM_ATTR_CACHE_OP_INFO, &wanted) == 0);
    const int status = launch(executor->function, executor->block, stream);
    if (status != 0 || !wanted.cacheOpInfoSwitch) return status;
    struct {
        uint64_t task, node, type, attributes, spare;
        uint32_t flags, count, tensors[TENSORS][11];
    } record = {.type = MsprofGetHashId("Add", 3), .count = TENSORS};
    for (uint32_t index = 0; index < TENSORS; index++) {
        const uint32_t tensor[] = {index == TENSORS - 1, ACL_FORMAT_ND, ACL_INT32, executor->block->count};
        memcpy(record.tensors[index], tensor, sizeof tensor);
    }
    return aclrtCacheLastTaskOpInfo(&record, sizeof record);
}

static void step(aclrtFuncHandle function, uint32_t number, int queues, int file) {
    struct block block = {.count = LEAST + scattered(number, MOST - LEAST), .number = number};
    const int64_t shape = block.count, stride = 1;
    uint64_t* record = AdumpGetDFXInfoAddrForDynamic(RECORD_WORDS, &block.record_index);
    aclTensor* described[TENSORS];
    for (uint64_t index = 0; index < TENSORS; index++) {
        const uint64_t place = scattered((uint64_t)TENSORS * number + index, (THIRD - MOST) / ALIGNMENT);
        uint32_t* tensor = block.tensors[index] = pool + THIRD * index + ALIGNMENT * place;
        if (index < TENSORS - 1) tensor[0] = tensor[block.count - 1] = number + index;
        described[index] =
            aclCreateTensor(&shape, 1, ACL_INT32, &stride, 0, ACL_FORMAT_ND, &shape, 1, tensor);
        // The sizes come first, and then each tensor's rank and shape.
        record[index] = block.count * sizeof *tensor;
        record[TENSORS + 2 * index] = 1;
        record[TENSORS + 2 * index + 1] = block.count;
    }

    uint32_t* slot = window[number % WINDOW_SLOTS];
    uint32_t* end = queues ? queue_copies(slot, &block) : slot;
    if (makes_calls) {
        struct executor executor = {launch_and_describe, function, &block};
        name_executor("aclnnAdd", &executor);
        require(run_executor(NULL, 0, &executor, (void*)1) == 0);
    } else {
        require(launch(function, &block, NULL) == 0);
    }
    if (file >= 0) {
        const ssize_t size = (char*)queue_copies(end, &block) - (char*)slot;
        require(write(file, slot, size) == size);
    }

    for (int index = 0; index < TENSORS; index++) require(aclDestroyTensor(described[index]) == 0);
    for (const long until = now_ns() + WORK_NS; now_ns() < until;) {
    }
}

int main(int argc, char** argv) {
    require(argc >= 3);
    const int appends = strcmp(argv[1], "append") == 0, queues = appends || strcmp(argv[1], "queue") == 0;
    makes_calls = strcmp(argv[1], "call") == 0;
    const long launches = strtol(argv[2], NULL, 10);
    const int file = appends && argc == 4 ? open(argv[3], O_WRONLY | O_CREAT | O_EXCL, 0600) : -1;
    require(!appends || file >= 0);

    aclrtBinHandle binary = NULL;
    require(aclrtBinaryLoadFromData("none", 4, NULL, &binary) == 0);
    aclrtFuncHandle functions[KERNELS];
    for (int number = 0; number < KERNELS; number++) {
        char name[32];
        snprintf(name, sizeof name, "operator%d", number);
        require(aclrtBinaryGetFunction(binary, name, &functions[number]) == 0);
    }
    require(aclrtMalloc((void**)&pool, sizeof *pool * TENSORS * THIRD, 0) == 0);
    for (uint32_t index = 0; index < TENSORS * THIRD; index++) pool[index] = index;
    memset(window, 1, sizeof window);

    printf("%ld\n", now_ns());
    for (long number = 0; number < launches; number++)
        step(functions[number % KERNELS], number, queues, file);
    return strcmp(argv[1], "fail") == 0;
}
