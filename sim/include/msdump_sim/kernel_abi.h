// How the simulated device calls a kernel that was compiled for the CPU.
//
// Such a kernel is a shared object that exports MSDUMP_ENTRY_PREFIX + the symbol that the entry would have on
// the device, mix suffix included. It may carry the same .ascend.meta sections as device code.
//
// Captures store these objects and must replay for ever, so fields are only ever added at the end.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MSDUMP_ENTRY_PREFIX "msdump_entry_"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MSDUMP_ACCESS_READ,
    MSDUMP_ACCESS_WRITE,
    MSDUMP_ACCESS_ATOMIC,
    // The kernel gets a reference, through which it may read or write.
    MSDUMP_ACCESS_REFERENCE,
    // A GlobalTensor is pointed at the address. Nothing is touched.
    MSDUMP_ACCESS_BIND
};

// What a kernel that runs its own instructions tells the device when a replay checks it.
typedef struct MsdumpChecks {
    uint32_t struct_size;
    // What memory that nothing has written is filled with.
    uint8_t stale_byte;
    // Called whenever another block gets to run. `phase` counts the barriers that all blocks have passed.
    void (*enter_block)(uint32_t block, uint32_t phase);
    // Called before device memory is touched. `origin` is where the GlobalTensor was pointed.
    void (*access)(const char* call, int how, uint64_t origin, uint64_t address, uint64_t bytes);
    // `place` is a return address in the kernel, or 0 for the current call. `fail` follows a fatal report.
    void (*report)(const char* kind, const char* message, uint64_t place, int is_fatal);
    // Called when a part of UB is handed out.
    void (*use_local_memory)(void);
} MsdumpChecks;

enum {
    MSDUMP_VECTOR_NONE,
    MSDUMP_VECTOR_ADD,
    MSDUMP_VECTOR_SUBTRACT,
    MSDUMP_VECTOR_MULTIPLY,
    MSDUMP_VECTOR_DIVIDE,
    MSDUMP_VECTOR_MAXIMUM,
    MSDUMP_VECTOR_MINIMUM,
    MSDUMP_VECTOR_ABSOLUTE,
    MSDUMP_VECTOR_RECTIFY,
    MSDUMP_VECTOR_SQUARE_ROOT,
    MSDUMP_VECTOR_RECIPROCAL,
    // From half to float, or from float to the nearest half.
    MSDUMP_VECTOR_CONVERT
};

// Computes whole, contiguous repeats, and gives how many. It stops before one that gives a NaN, whose payload
// depends on how the kernel's own loop was compiled. A null `right` stands for `scalar` in every lane.
typedef uint64_t (*MsdumpVectorRoutine)(void* result, const void* left, const void* right, float scalar,
                                        uint64_t repeats);

enum { MSDUMP_RUN_IN_TURN, MSDUMP_RUN_DRY_RUN, MSDUMP_RUN_PARALLEL };

// What the device offers to make a kernel faster. None of it changes a result.
typedef struct MsdumpAccelerator {
    uint32_t struct_size;
    // For sources of half (2 bytes) or float (4). Null if this CPU has no such routine.
    MsdumpVectorRoutine (*vector_routine)(int operation, uint32_t source_bytes);
    // Returns twice, like fork. MSDUMP_RUN_DRY_RUN is for a copy of the process, which is to run the rest
    // of the launch without moving data. The original then learns how it may run the rest itself.
    // Null if blocks must run in turn.
    int (*start_dry_run)(void* unified_buffer, uint64_t bytes);
    // In a dry run, in place of a copy from or to device memory.
    void (*note_copy)(uint32_t block, int how, uint64_t address, uint64_t bytes);
    // Does not return. `obstacle` is null if the last block has ended, or else says what needs them in turn.
    void (*end_dry_run)(const char* obstacle);
    // Calls `work` on up to `most` other threads.
    void (*start_helpers)(void (*work)(void* context), void* context, uint32_t most);
    void (*join_helpers)(void);
    // In a dry run, in place of arithmetic that takes as long as a copy of so many bytes.
    void (*note_work)(uint64_t bytes);
} MsdumpAccelerator;

typedef struct MsdumpKernelLaunch {
    uint32_t struct_size;
    uint32_t block_count;
    // The whole argument block, in device memory, system slots included.
    const uint8_t* args;
    uint64_t args_size;
    // Gives the bounds of the device allocation that holds `address`, padding included; 0 if there is none.
    int (*find_allocation)(uint64_t address, uint64_t* base, uint64_t* size);
    // Ends the launch as a device fault, with `message` as its error text. Does not return.
    void (*fail)(const char* message);
    // Null unless the launch is checked.
    const MsdumpChecks* checks;
    // Null on the plain path.
    const MsdumpAccelerator* accelerator;
    // Runs the instructions of a kernel that was built from Ascend C. Older objects run their own.
    const struct MsdumpEngine* engine;
} MsdumpKernelLaunch;

// Runs every block of the launch.
typedef void (*MsdumpKernelEntry)(const MsdumpKernelLaunch* launch);

#ifdef __cplusplus
}
#endif
