// InitL2Phase2Context and CommonOpExecutorRun, under their C++ names.
#pragma once

#include <stdint.h>

void name_executor(const char* name, void* executor) __asm__("_Z19InitL2Phase2ContextPKcP13aclOpExecutor");
int run_executor(void* workspace, uint64_t size, void* executor,
                 void* stream) __asm__("_Z19CommonOpExecutorRunPvmP13aclOpExecutorS_");
