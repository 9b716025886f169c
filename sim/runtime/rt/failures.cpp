#include "runtime/core/failures.h"

#include "runtime/core/runtime.h"

using namespace sim;

void sim::report_failure(Runtime& runtime, const aclrtExceptionInfo& failure) {
    const auto callbacks = runtime.failure_callbacks;
    const Runtime::Unlocked unlocked(runtime);
    for (const auto& entry : callbacks) {
        aclrtExceptionInfo own_copy = failure;
        entry.second(&own_copy);
    }
}

rtError_t rtRegTaskFailCallbackByModule(const char* moduleName, aclrtExceptionInfoCallback callback) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(moduleName);
        if (callback != nullptr) {
            runtime.failure_callbacks[moduleName] = callback;
        } else {
            runtime.failure_callbacks.erase(moduleName);
        }
    });
}

rtError_t rtsGetThreadLastTaskId(uint32_t* taskId) {
    if (taskId == nullptr) return serve(__func__, [&](Runtime&) { require_pointers(taskId); });
    *taskId = last_task.task_id;
    return RT_ERROR_NONE;
}

rtError_t rtGetTaskIdAndStreamID(uint32_t* taskId, uint32_t* streamId) {
    if (taskId == nullptr || streamId == nullptr)
        return serve(__func__, [&](Runtime&) { require_pointers(taskId, streamId); });
    *taskId = last_task.task_id;
    *streamId = last_task.stream_id;
    return RT_ERROR_NONE;
}

rtError_t rtSimGetSynchronizeCount(uint64_t* count) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(count);
        *count = runtime.synchronize_count;
    });
}
