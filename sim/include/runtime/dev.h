// The rt calls for devices and contexts.
#pragma once

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

rtError_t rtGetSocVersion(char* name, uint32_t maxLen);
rtError_t rtGetRunMode(rtRunMode* runMode);
rtError_t rtSetDevice(int32_t deviceId);
rtError_t rtDeviceReset(int32_t deviceId);
rtError_t rtDeviceResetForce(int32_t deviceId);
rtError_t rtGetDevice(int32_t* deviceId);
rtError_t rtGetDeviceCount(int32_t* count);
rtError_t rtDeviceSynchronize(void);
rtError_t rtDeviceSynchronizeWithTimeout(int32_t timeout);
rtError_t rtCtxCreateEx(rtContext_t* context, uint32_t flags, int32_t deviceId);
rtError_t rtCtxDestroyEx(rtContext_t context);
rtError_t rtCtxSetCurrent(rtContext_t context);
rtError_t rtCtxGetCurrent(rtContext_t* context);
rtError_t rtsCtxGetCurrentDefaultStream(rtStream_t* stream);
rtError_t rtCtxGetOverflowAddr(void** address);
rtError_t rtsCtxGetFloatOverflowAddr(void** address);
rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* size);
rtError_t rtsGetHardwareSyncAddr(void** address);
rtError_t rtPeekAtLastError(rtLastErrLevel_t level);
rtError_t rtGetLastError(rtLastErrLevel_t level);

#ifdef __cplusplus
}
#endif
