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
} MsdumpKernelLaunch;

// Runs every block of the launch.
typedef void (*MsdumpKernelEntry)(const MsdumpKernelLaunch* launch);

#ifdef __cplusplus
}
#endif
