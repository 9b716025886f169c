// The body of every stand-in kernel: writes the address and the bytes of its arguments to $ECHO_FILE.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "msdump_sim/kernel_abi.h"

inline void echo(const MsdumpKernelLaunch* launch) {
    const char* path = std::getenv("ECHO_FILE");
    FILE* file = path != nullptr ? std::fopen(path, "wb") : nullptr;
    if (file == nullptr) return launch->fail("ECHO_FILE names no writable file");
    std::fwrite(static_cast<const void*>(&launch->args), sizeof launch->args, 1, file);
    std::fwrite(launch->args, 1, launch->args_size, file);
    std::fclose(file);
}
