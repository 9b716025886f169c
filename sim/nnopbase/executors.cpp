// libnnopbase.so. Names serve CANN's log and its profiler, so nothing reads them here.
#include "aclnn/opdev/op_executor.h"

namespace {

aclnnStatus run(const aclOpExecutor* executor, aclrtStream stream, const void* workspace, uint64_t size) {
    if (executor == nullptr || (workspace == nullptr && size != 0)) return ACLNN_ERR_PARAM_NULLPTR;
    return executor->launch(executor->data, stream);
}

}  // namespace

void InitL2Phase2Context(const char* /*name*/, aclOpExecutor* /*executor*/) {}

aclnnStatus CommonOpExecutorRun(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
    return run(executor, stream, workspace, size);
}

void* NnopbaseGetExecutor(void* space, const char* /*type*/, char* /*inputs*/, uint32_t /*input_count*/,
                          char* /*outputs*/, uint32_t /*output_count*/, char* /*attributes*/,
                          uint32_t /*attribute_count*/) {
    return space;
}

aclnnStatus NnopbaseRunWithWorkspace(void* executor, aclrtStream stream, void* workspace, uint64_t size) {
    return run(static_cast<aclOpExecutor*>(executor), stream, workspace, size);
}

void NnopbaseReportApiInfo(uint64_t /*start_time*/, NnopbaseDfxId& /*function*/) {}
