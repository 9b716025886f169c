// libnnopbase.so: what the two phases of an aclnn operator call. There are no built-in operators here, so an
// executor is a function of the program's own, which makes the launches.
#pragma once

#include <cstdint>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"

struct aclOpExecutor {
    aclnnStatus (*launch)(void* data, aclrtStream stream);
    void* data;
};

// The second phase of a hand-written operator calls these two in turn. As in CANN, they have C++ names.
void InitL2Phase2Context(const char* name, aclOpExecutor* executor);
aclnnStatus CommonOpExecutorRun(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream);

extern "C" {

struct NnopbaseDfxId {
    uint32_t id;
    const char* funcName;
    bool hasReg;
};

// A generated operator's first phase begins with this. Here `space` is itself the executor that it returns.
void* NnopbaseGetExecutor(void* space, const char* type, char* inputs, uint32_t input_count, char* outputs,
                          uint32_t output_count, char* attributes, uint32_t attribute_count);
aclnnStatus NnopbaseRunWithWorkspace(void* executor, aclrtStream stream, void* workspace, uint64_t size);
// Each of its phases ends with this.
void NnopbaseReportApiInfo(uint64_t start_time, NnopbaseDfxId& function);
}
