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

// What a kernel tells the device when a replay checks it.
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
} MsdumpKernelLaunch;

// Runs every block of the launch.
typedef void (*MsdumpKernelEntry)(const MsdumpKernelLaunch* launch);

#ifdef __cplusplus
}
#endif
