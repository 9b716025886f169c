#include "runtime/core/failures.h"

#include <string>

#include "runtime/acl/checks.h"

namespace {

std::string module_of(aclrtExceptionInfoCallback callback) {
    return "acl callback " + std::to_string(reinterpret_cast<uintptr_t>(callback));
}

uint32_t field_of(const aclrtExceptionInfo* info, uint32_t aclrtExceptionInfo::* field) {
    return info != nullptr ? info->*field : UINT32_MAX;
}

}  // namespace

aclError aclrtSetExceptionInfoCallbackImpl(aclrtExceptionInfoCallback callback) {
    return RELAY(rtRegTaskFailCallbackByModule("acl", callback));
}

aclError aclrtExceptionInfoCallbackRegisterImpl(aclrtExceptionInfoCallback callback) {
    EXPECT(callback != nullptr);
    return RELAY(rtRegTaskFailCallbackByModule(module_of(callback).c_str(), callback));
}

aclError aclrtExceptionInfoCallbackUnregisterImpl(aclrtExceptionInfoCallback callback) {
    EXPECT(callback != nullptr);
    return RELAY(rtRegTaskFailCallbackByModule(module_of(callback).c_str(), nullptr));
}

aclError aclrtGetThreadLastTaskIdImpl(uint32_t* taskId) {
    EXPECT(taskId != nullptr);
    return RELAY(rtsGetThreadLastTaskId(taskId));
}

uint32_t aclrtGetTaskIdFromExceptionInfoImpl(const aclrtExceptionInfo* info) {
    return field_of(info, &aclrtExceptionInfo::task_id);
}

uint32_t aclrtGetStreamIdFromExceptionInfoImpl(const aclrtExceptionInfo* info) {
    return field_of(info, &aclrtExceptionInfo::stream_id);
}

uint32_t aclrtGetThreadIdFromExceptionInfoImpl(const aclrtExceptionInfo* info) {
    return field_of(info, &aclrtExceptionInfo::thread_id);
}

uint32_t aclrtGetDeviceIdFromExceptionInfoImpl(const aclrtExceptionInfo* info) {
    return field_of(info, &aclrtExceptionInfo::device_id);
}

uint32_t aclrtGetErrorCodeFromExceptionInfoImpl(const aclrtExceptionInfo* info) {
    return field_of(info, &aclrtExceptionInfo::code);
}
