#include "runtime/acl/checks.h"
#include "runtime/core/lifecycle.h"
#include "runtime/core/once.h"

aclError aclInitImpl(const char* configPath) { return RELAY(sim::initialize(configPath)); }

aclError aclFinalizeImpl() { return RELAY(sim::finalize()); }

aclError aclrtGetVersionImpl(int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion) {
    EXPECT(majorVersion != nullptr && minorVersion != nullptr && patchVersion != nullptr);
    *majorVersion = ACL_MAJOR_VERSION;
    *minorVersion = ACL_MINOR_VERSION;
    *patchVersion = ACL_PATCH_VERSION;
    return ACL_SUCCESS;
}

// As in CANN, it is more than one jump.
const char* aclGetRecentErrMsgImpl() {
    const char* messages = sim::take_messages();
    return *messages != '\0' ? messages : nullptr;
}

const char* aclrtGetSocNameImpl() {
    static char name[128];
    const rtError_t status = sim::made_once([] { return rtGetSocVersion(name, sizeof name); });
    return status == RT_ERROR_NONE ? name : nullptr;
}

aclError aclrtGetRunModeImpl(aclrtRunMode* runMode) {
    EXPECT(runMode != nullptr);
    rtRunMode mode = RT_RUN_MODE_OFFLINE;
    const aclError status = RELAY(rtGetRunMode(&mode));
    if (status == ACL_SUCCESS) *runMode = mode == RT_RUN_MODE_OFFLINE ? ACL_DEVICE : ACL_HOST;
    return status;
}

aclError aclrtSetDeviceImpl(int32_t deviceId) { return RELAY(rtSetDevice(deviceId)); }

aclError aclrtResetDeviceImpl(int32_t deviceId) { return RELAY(rtDeviceReset(deviceId)); }

aclError aclrtResetDeviceForceImpl(int32_t deviceId) { return RELAY(rtDeviceResetForce(deviceId)); }

aclError aclrtGetDeviceImpl(int32_t* deviceId) {
    EXPECT(deviceId != nullptr);
    return RELAY(rtGetDevice(deviceId));
}

aclError aclrtGetDeviceCountImpl(uint32_t* count) {
    EXPECT(count != nullptr);
    return RELAY(rtGetDeviceCount(reinterpret_cast<int32_t*>(count)));
}

aclError aclrtSynchronizeDeviceImpl() { return RELAY(rtDeviceSynchronize()); }

aclError aclrtSynchronizeDeviceWithTimeoutImpl(int32_t timeout) {
    return RELAY(rtDeviceSynchronizeWithTimeout(timeout));
}

aclError aclrtCreateContextImpl(aclrtContext* context, int32_t deviceId) {
    EXPECT(context != nullptr);
    return RELAY(rtCtxCreateEx(context, 0, deviceId));
}

aclError aclrtDestroyContextImpl(aclrtContext context) {
    EXPECT(context != nullptr);
    return RELAY(rtCtxDestroyEx(context));
}

aclError aclrtSetCurrentContextImpl(aclrtContext context) {
    EXPECT(context != nullptr);
    return RELAY(rtCtxSetCurrent(context));
}

aclError aclrtGetCurrentContextImpl(aclrtContext* context) {
    EXPECT(context != nullptr);
    return RELAY(rtCtxGetCurrent(context));
}

aclError aclrtCtxGetCurrentDefaultStreamImpl(aclrtStream* stream) {
    EXPECT(stream != nullptr);
    return RELAY(rtsCtxGetCurrentDefaultStream(stream));
}

aclError aclrtCtxGetFloatOverflowAddrImpl(void** address) {
    return RELAY(rtsCtxGetFloatOverflowAddr(address));
}

aclError aclrtGetHardwareSyncAddrImpl(void** address) { return RELAY(rtsGetHardwareSyncAddr(address)); }

aclError aclrtPeekAtLastErrorImpl(aclrtLastErrLevel level) {
    EXPECT(level == ACL_RT_THREAD_LEVEL);
    return rtPeekAtLastError(level);
}

aclError aclrtGetLastErrorImpl(aclrtLastErrLevel level) {
    EXPECT(level == ACL_RT_THREAD_LEVEL);
    return rtGetLastError(level);
}
