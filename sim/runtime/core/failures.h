// Task numbers, and the callbacks that hear of a task that has failed.
#pragma once

#include <cstdint>

#include "acl/acl_rt_types.h"

namespace sim {

class Runtime;

// The number, within its stream, of the last task that this thread queued.
struct TaskName {
    uint32_t stream_id = 0;
    uint32_t task_id = 0;
};

inline thread_local TaskName last_task;

// Releases the runtime's lock while the callbacks run.
void report_failure(Runtime& runtime, const aclrtExceptionInfo& failure);

}  // namespace sim

// The fields that lead CANN's structure. Programs read them through aclrtGet*FromExceptionInfo.
struct rtExceptionInfo {
    uint32_t task_id;
    uint32_t stream_id;
    uint32_t thread_id;
    uint32_t device_id;
    uint32_t code;
};
