// Tells msdump of a process that has a runtime and no hooks. msdump/_inject/unhooked.py holds the other side.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The causes that the gate finds by itself, or acts on. msdump/_inject/obstacles.py has them all.
enum cause { HOOKED, NO_SUPERVISOR, SECCOMP, FEW_DESCRIPTORS, FILES_OUT_OF_REACH, INJECTION_FAILED };

// Also the supervisor's answer to a request for injection.
struct notice {
    int32_t pid;
    int32_t cause;
    char program[32];
    char detail[216];
};

// Takes MSDUMP_SUPERVISOR apart. Returns the name of the supervisor's socket, or null.
const char* notices_configure(const char* setting);

// What forbids this process even to ask for an injection, or HOOKED.
struct notice notices_find_obstacle(void);

// Keeps the outcome of the gate. A launcher or a debugger never loads a runtime, so nothing is said yet.
void notices_keep(const struct notice* outcome);

// Sends what was kept, once, if the library at this address has a runtime. Null stands for every library.
void notices_watch(const void* library);
