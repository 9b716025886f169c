#include "runtime/core/chip.h"
#include "runtime/core/messages.h"
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

void reset_device(Runtime& runtime, int32_t id, bool force) {
    Device& device = runtime.device(id);
    if (!device.primary_context) fail(ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, "device %d has not been set", id);
    device.primary_users = force ? 0 : device.primary_users - 1;
    if (device.primary_users > 0) return;
    const std::shared_ptr<Context> context = std::move(device.primary_context);
    runtime.destroy_context(context, force);
}

// Every stream is waited for and has its error cleared, but only the first error is reported.
void synchronize_context(Runtime& runtime, int32_t timeout) {
    ++runtime.synchronize_count;
    const Clock::time_point deadline = deadline_after(timeout);
    const auto streams = runtime.streams_of(runtime.current_context());
    for (const auto& stream : streams) stream->refuse_if_capturing();
    // Errors are taken only afterwards, so that a timeout loses none.
    for (const auto& stream : streams) stream->drain(deadline);
    std::optional<Error> first;
    for (const auto& stream : streams) {
        const std::optional<Error> error = stream->take_error();
        if (!first) first = error;
    }
    if (first) throw Error(*first);
}

std::shared_ptr<Context> live_context(const Runtime& runtime, rtContext_t handle) {
    if (handle != nullptr && !runtime.contexts.contains(handle))
        fail(ACL_ERROR_RT_CONTEXT_NULL, "%p is not a live context", handle);
    return runtime.contexts.get(handle);
}

void get_overflow_address(const Runtime& runtime, void** address) {
    require_pointers(address);
    *address = pointer_to(runtime.current_context().overflow_status->address());
}

uint64_t sync_address(Runtime& runtime) {
    if (is_950()) fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s has no inter-core sync address", soc_name());
    return runtime.device(runtime.current_context().device).sync_area->address();
}

}  // namespace

rtError_t rtGetSocVersion(char* name, uint32_t maxLen) {
    return serve(__func__, [&](Runtime&) {
        require_pointers(name);
        const size_t size = std::strlen(soc_name()) + 1;
        require(maxLen >= size, "the buffer is too small for the name");
        std::memcpy(name, soc_name(), size);
    });
}

rtError_t rtGetRunMode(rtRunMode* runMode) {
    return serve(__func__, [&](Runtime&) {
        require_pointers(runMode);
        *runMode = RT_RUN_MODE_ONLINE;
    });
}

rtError_t rtSetDevice(int32_t deviceId) {
    return serve(__func__, [&](Runtime& runtime) {
        Device& device = runtime.device(deviceId);
        if (!device.primary_context) device.primary_context = runtime.create_context(deviceId);
        ++device.primary_users;
        runtime.make_current(*device.primary_context);
    });
}

rtError_t rtDeviceReset(int32_t deviceId) {
    return serve(__func__, [&](Runtime& runtime) { reset_device(runtime, deviceId, false); });
}

rtError_t rtDeviceResetForce(int32_t deviceId) {
    return serve(__func__, [&](Runtime& runtime) { reset_device(runtime, deviceId, true); });
}

rtError_t rtGetDevice(int32_t* deviceId) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(deviceId);
        *deviceId = runtime.current_context().device;
    });
}

rtError_t rtGetDeviceCount(int32_t* count) {
    return serve(__func__, [&](Runtime&) {
        require_pointers(count);
        *count = kDeviceCount;
    });
}

rtError_t rtDeviceSynchronize() {
    return serve(__func__, [](Runtime& runtime) { synchronize_context(runtime, -1); });
}

rtError_t rtDeviceSynchronizeWithTimeout(int32_t timeout) {
    return serve(__func__, [&](Runtime& runtime) { synchronize_context(runtime, timeout); });
}

rtError_t rtCtxCreateEx(rtContext_t* context, uint32_t /*flags*/, int32_t deviceId) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(context);
        const std::shared_ptr<Context> created = runtime.create_context(deviceId);
        runtime.make_current(*created);
        *context = created.get();
    });
}

rtError_t rtCtxDestroyEx(rtContext_t context) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Context> doomed = live_context(runtime, context);
        if (doomed == runtime.device(doomed->device).primary_context) {
            fail(ACL_ERROR_RT_CONTEXT_NULL, "the default context of a device ends with aclrtResetDevice");
        }
        runtime.destroy_context(doomed, false);
    });
}

rtError_t rtCtxSetCurrent(rtContext_t context) {
    return serve(__func__, [&](Runtime& runtime) { runtime.make_current(*live_context(runtime, context)); });
}

rtError_t rtCtxGetCurrent(rtContext_t* context) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(context);
        *context = &runtime.current_context();
    });
}

rtError_t rtsCtxGetCurrentDefaultStream(rtStream_t* stream) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(stream);
        *stream = runtime.current_context().default_stream.get();
    });
}

rtError_t rtCtxGetOverflowAddr(void** address) {
    return serve(__func__, [&](Runtime& runtime) { get_overflow_address(runtime, address); });
}

rtError_t rtsCtxGetFloatOverflowAddr(void** address) {
    return serve(__func__, [&](Runtime& runtime) { get_overflow_address(runtime, address); });
}

rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* size) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(address, size);
        *address = sync_address(runtime);
        *size = Device::kSyncAreaSize;
    });
}

rtError_t rtsGetHardwareSyncAddr(void** address) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(address);
        *address = pointer_to(sync_address(runtime));
    });
}

rtError_t rtPeekAtLastError(rtLastErrLevel_t level) {
    return level == ACL_RT_THREAD_LEVEL ? last_error() : ACL_ERROR_RT_PARAM_INVALID;
}

rtError_t rtGetLastError(rtLastErrLevel_t level) {
    return level == ACL_RT_THREAD_LEVEL ? std::exchange(last_error(), RT_ERROR_NONE)
                                        : ACL_ERROR_RT_PARAM_INVALID;
}
