// Every export of libacl_rt.so and libascendcl.so, as X(result, name, parameters, arguments).
#pragma once

#include "acl/acl.h"

#define SIM_ACL_CALLS(X)                                                                                     \
    X(aclError, aclInit, (const char* configPath), (configPath))                                             \
    X(aclError, aclFinalize, (), ())                                                                         \
    X(aclError, aclrtGetVersion, (int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion),      \
      (majorVersion, minorVersion, patchVersion))                                                            \
    X(const char*, aclGetRecentErrMsg, (), ())                                                               \
    X(const char*, aclrtGetSocName, (), ())                                                                  \
    X(float, aclFloat16ToFloat, (aclFloat16 value), (value))                                                 \
    X(aclFloat16, aclFloatToFloat16, (float value), (value))                                                 \
    X(aclError, aclrtGetRunMode, (aclrtRunMode * runMode), (runMode))                                        \
    X(aclError, aclrtSetDevice, (int32_t deviceId), (deviceId))                                              \
    X(aclError, aclrtResetDevice, (int32_t deviceId), (deviceId))                                            \
    X(aclError, aclrtResetDeviceForce, (int32_t deviceId), (deviceId))                                       \
    X(aclError, aclrtGetDevice, (int32_t* deviceId), (deviceId))                                             \
    X(aclError, aclrtGetDeviceCount, (uint32_t* count), (count))                                             \
    X(aclError, aclrtSynchronizeDevice, (), ())                                                              \
    X(aclError, aclrtSynchronizeDeviceWithTimeout, (int32_t timeout), (timeout))                             \
    X(aclError, aclrtCreateContext, (aclrtContext * context, int32_t deviceId), (context, deviceId))         \
    X(aclError, aclrtDestroyContext, (aclrtContext context), (context))                                      \
    X(aclError, aclrtSetCurrentContext, (aclrtContext context), (context))                                   \
    X(aclError, aclrtGetCurrentContext, (aclrtContext * context), (context))                                 \
    X(aclError, aclrtCtxGetCurrentDefaultStream, (aclrtStream * stream), (stream))                           \
    X(aclError, aclrtCtxGetFloatOverflowAddr, (void** address), (address))                                   \
    X(aclError, aclrtGetHardwareSyncAddr, (void** address), (address))                                       \
    X(aclError, aclrtPeekAtLastError, (aclrtLastErrLevel level), (level))                                    \
    X(aclError, aclrtGetLastError, (aclrtLastErrLevel level), (level))                                       \
    X(aclError, aclrtSetExceptionInfoCallback, (aclrtExceptionInfoCallback callback), (callback))            \
    X(aclError, aclrtExceptionInfoCallbackRegister, (aclrtExceptionInfoCallback callback), (callback))       \
    X(aclError, aclrtExceptionInfoCallbackUnregister, (aclrtExceptionInfoCallback callback), (callback))     \
    X(aclError, aclrtGetThreadLastTaskId, (uint32_t* taskId), (taskId))                                      \
    X(uint32_t, aclrtGetTaskIdFromExceptionInfo, (const aclrtExceptionInfo* info), (info))                   \
    X(uint32_t, aclrtGetStreamIdFromExceptionInfo, (const aclrtExceptionInfo* info), (info))                 \
    X(uint32_t, aclrtGetThreadIdFromExceptionInfo, (const aclrtExceptionInfo* info), (info))                 \
    X(uint32_t, aclrtGetDeviceIdFromExceptionInfo, (const aclrtExceptionInfo* info), (info))                 \
    X(uint32_t, aclrtGetErrorCodeFromExceptionInfo, (const aclrtExceptionInfo* info), (info))                \
    X(aclError, aclrtCreateStream, (aclrtStream * stream), (stream))                                         \
    X(aclError, aclrtCreateStreamWithConfig, (aclrtStream * stream, uint32_t priority, uint32_t flag),       \
      (stream, priority, flag))                                                                              \
    X(aclError, aclrtDestroyStream, (aclrtStream stream), (stream))                                          \
    X(aclError, aclrtDestroyStreamForce, (aclrtStream stream), (stream))                                     \
    X(aclError, aclrtStreamGetFlags, (aclrtStream stream, uint32_t* flags), (stream, flags))                 \
    X(aclError, aclrtStreamGetId, (aclrtStream stream, int32_t* streamId), (stream, streamId))               \
    X(aclError, aclrtSetStreamOverflowSwitch, (aclrtStream stream, uint32_t flag), (stream, flag))           \
    X(aclError, aclrtSetStreamAttribute,                                                                     \
      (aclrtStream stream, aclrtStreamAttr attribute, aclrtStreamAttrValue * value),                         \
      (stream, attribute, value))                                                                            \
    X(aclError, aclrtGetStreamAttribute,                                                                     \
      (aclrtStream stream, aclrtStreamAttr attribute, aclrtStreamAttrValue * value),                         \
      (stream, attribute, value))                                                                            \
    X(aclError, aclrtCacheLastTaskOpInfo, (const void* record, size_t size), (record, size))                 \
    X(aclError, aclrtSetStreamFailureMode, (aclrtStream stream, uint64_t mode), (stream, mode))              \
    X(aclError, aclrtSynchronizeStream, (aclrtStream stream), (stream))                                      \
    X(aclError, aclrtSynchronizeStreamWithTimeout, (aclrtStream stream, int32_t timeout), (stream, timeout)) \
    X(aclError, aclrtStreamQuery, (aclrtStream stream, aclrtStreamStatus * status), (stream, status))        \
    X(aclError, aclrtCreateEvent, (aclrtEvent * event), (event))                                             \
    X(aclError, aclrtCreateEventWithFlag, (aclrtEvent * event, uint32_t flag), (event, flag))                \
    X(aclError, aclrtCreateEventExWithFlag, (aclrtEvent * event, uint32_t flag), (event, flag))              \
    X(aclError, aclrtDestroyEvent, (aclrtEvent event), (event))                                              \
    X(aclError, aclrtRecordEvent, (aclrtEvent event, aclrtStream stream), (event, stream))                   \
    X(aclError, aclrtResetEvent, (aclrtEvent event, aclrtStream stream), (event, stream))                    \
    X(aclError, aclrtStreamWaitEvent, (aclrtStream stream, aclrtEvent event), (stream, event))               \
    X(aclError, aclrtSynchronizeEvent, (aclrtEvent event), (event))                                          \
    X(aclError, aclrtSynchronizeEventWithTimeout, (aclrtEvent event, int32_t timeout), (event, timeout))     \
    X(aclError, aclrtQueryEventStatus, (aclrtEvent event, aclrtEventRecordedStatus * status),                \
      (event, status))                                                                                       \
    X(aclError, aclrtEventGetTimestamp, (aclrtEvent event, uint64_t* time), (event, time))                   \
    X(aclError, aclrtEventElapsedTime, (float* ms, aclrtEvent start, aclrtEvent end), (ms, start, end))      \
    X(aclError, aclrtMalloc, (void** devPtr, size_t size, aclrtMemMallocPolicy policy),                      \
      (devPtr, size, policy))                                                                                \
    X(aclError, aclrtMallocAlign32, (void** devPtr, size_t size, aclrtMemMallocPolicy policy),               \
      (devPtr, size, policy))                                                                                \
    X(aclError, aclrtMallocCached, (void** devPtr, size_t size, aclrtMemMallocPolicy policy),                \
      (devPtr, size, policy))                                                                                \
    X(aclError, aclrtMallocWithCfg,                                                                          \
      (void** devPtr, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* cfg),                     \
      (devPtr, size, policy, cfg))                                                                           \
    X(aclError, aclrtFree, (void* devPtr), (devPtr))                                                         \
    X(aclError, aclrtMallocHost, (void** hostPtr, size_t size), (hostPtr, size))                             \
    X(aclError, aclrtFreeHost, (void* hostPtr), (hostPtr))                                                   \
    X(aclError, aclrtGetMemInfo, (aclrtMemAttr attr, size_t* freeSize, size_t* totalSize),                   \
      (attr, freeSize, totalSize))                                                                           \
    X(aclError, aclrtPointerGetAttributes, (const void* ptr, aclrtPtrAttributes* attributes),                \
      (ptr, attributes))                                                                                     \
    X(aclError, aclrtMemGetAddressRange, (void* ptr, void** base, size_t* size), (ptr, base, size))          \
    X(aclError, aclrtMemcpy,                                                                                 \
      (void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind),                      \
      (dst, destMax, src, count, kind))                                                                      \
    X(aclError, aclrtMemcpyAsync,                                                                            \
      (void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind, aclrtStream stream),  \
      (dst, destMax, src, count, kind, stream))                                                              \
    X(aclError, aclrtMemset, (void* ptr, size_t maxCount, int32_t value, size_t count),                      \
      (ptr, maxCount, value, count))                                                                         \
    X(aclError, aclrtMemsetAsync,                                                                            \
      (void* ptr, size_t maxCount, int32_t value, size_t count, aclrtStream stream),                         \
      (ptr, maxCount, value, count, stream))                                                                 \
    X(aclrtBinary, aclrtCreateBinary, (const void* data, size_t size), (data, size))                         \
    X(aclError, aclrtDestroyBinary, (aclrtBinary binary), (binary))                                          \
    X(aclError, aclrtBinaryLoad, (aclrtBinary binary, aclrtBinHandle * bin), (binary, bin))                  \
    X(aclError, aclrtBinaryLoadFromFile,                                                                     \
      (const char* path, aclrtBinaryLoadOptions* options, aclrtBinHandle* bin), (path, options, bin))        \
    X(aclError, aclrtBinaryLoadFromData,                                                                     \
      (const void* data, size_t size, const aclrtBinaryLoadOptions* options, aclrtBinHandle* bin),           \
      (data, size, options, bin))                                                                            \
    X(aclError, aclrtBinaryUnLoad, (aclrtBinHandle bin), (bin))                                              \
    X(aclError, aclrtBinaryGetFunction, (aclrtBinHandle bin, const char* name, aclrtFuncHandle* func),       \
      (bin, name, func))                                                                                     \
    X(aclError, aclrtBinaryGetFunctionByEntry, (aclrtBinHandle bin, uint64_t entry, aclrtFuncHandle* func),  \
      (bin, entry, func))                                                                                    \
    X(aclError, aclrtRegisterCpuFunc,                                                                        \
      (aclrtBinHandle bin, const char* funcName, const char* kernelName, aclrtFuncHandle* func),             \
      (bin, funcName, kernelName, func))                                                                     \
    X(aclError, aclrtGetFunctionName, (aclrtFuncHandle func, uint32_t maxLen, char* name),                   \
      (func, maxLen, name))                                                                                  \
    X(aclError, aclrtGetFunctionAddr, (aclrtFuncHandle func, void** aicAddr, void** aivAddr),                \
      (func, aicAddr, aivAddr))                                                                              \
    X(aclError, aclrtGetFunctionAttribute, (aclrtFuncHandle func, aclrtFuncAttribute attr, int64_t* value),  \
      (func, attr, value))                                                                                   \
    X(aclError, aclrtKernelArgsInit, (aclrtFuncHandle func, aclrtArgsHandle * args), (func, args))           \
    X(aclError, aclrtKernelArgsInitByUserMem,                                                                \
      (aclrtFuncHandle func, aclrtArgsHandle args, void* hostMem, size_t size), (func, args, hostMem, size)) \
    X(aclError, aclrtKernelArgsGetMemSize, (aclrtFuncHandle func, size_t userSize, size_t* size),            \
      (func, userSize, size))                                                                                \
    X(aclError, aclrtKernelArgsGetHandleMemSize, (aclrtFuncHandle func, size_t* size), (func, size))         \
    X(aclError, aclrtKernelArgsAppend,                                                                       \
      (aclrtArgsHandle args, void* value, size_t size, aclrtParamHandle* param), (args, value, size, param)) \
    X(aclError, aclrtKernelArgsAppendPlaceHolder, (aclrtArgsHandle args, aclrtParamHandle * param),          \
      (args, param))                                                                                         \
    X(aclError, aclrtKernelArgsGetPlaceHolderBuffer,                                                         \
      (aclrtArgsHandle args, aclrtParamHandle param, size_t size, void** buffer),                            \
      (args, param, size, buffer))                                                                           \
    X(aclError, aclrtKernelArgsParaUpdate,                                                                   \
      (aclrtArgsHandle args, aclrtParamHandle param, void* value, size_t size), (args, param, value, size))  \
    X(aclError, aclrtKernelArgsFinalize, (aclrtArgsHandle args), (args))                                     \
    X(aclError, aclrtLaunchKernel,                                                                           \
      (aclrtFuncHandle func, uint32_t blocks, const void* deviceArgs, size_t size, aclrtStream stream),      \
      (func, blocks, deviceArgs, size, stream))                                                              \
    X(aclError, aclrtLaunchKernelV2,                                                                         \
      (aclrtFuncHandle func, uint32_t blocks, const void* deviceArgs, size_t size,                           \
       aclrtLaunchKernelCfg* cfg, aclrtStream stream),                                                       \
      (func, blocks, deviceArgs, size, cfg, stream))                                                         \
    X(aclError, aclrtLaunchKernelWithConfig,                                                                 \
      (aclrtFuncHandle func, uint32_t blocks, aclrtStream stream, aclrtLaunchKernelCfg* cfg,                 \
       aclrtArgsHandle args, void* reserve),                                                                 \
      (func, blocks, stream, cfg, args, reserve))                                                            \
    X(aclError, aclrtLaunchKernelWithHostArgs,                                                               \
      (aclrtFuncHandle func, uint32_t blocks, aclrtStream stream, aclrtLaunchKernelCfg* cfg, void* hostArgs, \
       size_t size, aclrtPlaceHolderInfo* placeholders, size_t placeholderCount),                            \
      (func, blocks, stream, cfg, hostArgs, size, placeholders, placeholderCount))                           \
    X(aclError, aclrtGetFuncBySymbol, (const void* symbol, aclrtFuncHandle* func), (symbol, func))           \
    X(aclError, aclrtFunctionGetBinary, (aclrtFuncHandle func, aclrtBinHandle * bin), (func, bin))           \
    X(aclError, aclrtFunctionGetParamCount, (const void* func, size_t* count), (func, count))                \
    X(aclError, aclrtFunctionGetParamInfo, (const void* func, size_t index, size_t* offset, size_t* size),   \
      (func, index, offset, size))                                                                           \
    X(aclError, aclrtLaunchKernelWithArgsArray,                                                              \
      (void* func, uint32_t blocks, aclrtStream stream, aclrtLaunchKernelCfg* cfg, void** values),           \
      (func, blocks, stream, cfg, values))                                                                   \
    X(aclError, aclrtLaunchSIMTKernelWithArgsArray,                                                          \
      (void* func, dim3 grid, dim3 block, size_t dynUbufSize, aclrtStream stream, aclrtLaunchKernelCfg* cfg, \
       void** values),                                                                                       \
      (func, grid, block, dynUbufSize, stream, cfg, values))                                                 \
    X(aclError, aclrtLaunchSIMTKernelWithHostArgs,                                                           \
      (void* func, dim3 grid, dim3 block, size_t dynUbufSize, aclrtStream stream, aclrtLaunchKernelCfg* cfg, \
       void* hostArgs, size_t size, aclrtPlaceHolderInfo* placeholders, size_t placeholderCount),            \
      (func, grid, block, dynUbufSize, stream, cfg, hostArgs, size, placeholders, placeholderCount))         \
    X(aclError, aclrtCreateNotify, (aclrtNotify * notify, uint64_t flag), (notify, flag))                    \
    X(aclError, aclrtDestroyNotify, (aclrtNotify notify), (notify))                                          \
    X(aclError, aclrtRecordNotify, (aclrtNotify notify, aclrtStream stream), (notify, stream))               \
    X(aclError, aclrtWaitAndResetNotify, (aclrtNotify notify, aclrtStream stream, uint32_t timeout),         \
      (notify, stream, timeout))                                                                             \
    X(aclError, aclmdlRICaptureBegin, (aclrtStream stream, aclmdlRICaptureMode mode), (stream, mode))        \
    X(aclError, aclmdlRICaptureEnd, (aclrtStream stream, aclmdlRI * model), (stream, model))                 \
    X(aclError, aclmdlRICaptureGetInfo,                                                                      \
      (aclrtStream stream, aclmdlRICaptureStatus * status, aclmdlRI * model), (stream, status, model))       \
    X(aclError, aclmdlRICaptureThreadExchangeMode, (aclmdlRICaptureMode * mode), (mode))                     \
    X(aclError, aclmdlRIExecute, (aclmdlRI model, int32_t timeout), (model, timeout))                        \
    X(aclError, aclmdlRIExecuteAsync, (aclmdlRI model, aclrtStream stream), (model, stream))                 \
    X(aclError, aclmdlRICaptureTaskGrpBegin, (aclrtStream stream), (stream))                                 \
    X(aclError, aclmdlRICaptureTaskGrpEnd, (aclrtStream stream, aclrtTaskGrp * group), (stream, group))      \
    X(aclError, aclmdlRICaptureTaskUpdateBegin, (aclrtStream stream, aclrtTaskGrp group), (stream, group))   \
    X(aclError, aclmdlRICaptureTaskUpdateEnd, (aclrtStream stream), (stream))                                \
    X(aclError, aclmdlRICondHandleCreate,                                                                    \
      (aclmdlRI model, uint32_t defaultValue, aclmdlRICondHandleFlag flag, aclmdlRICondHandle* handle),      \
      (model, defaultValue, flag, handle))                                                                   \
    X(aclError, aclmdlRICondHandleGetCondPtr, (aclmdlRICondHandle handle, uint64_t** ptr), (handle, ptr))    \
    X(aclError, aclmdlRIAddCondTask, (aclmdlRICondTaskParams params, aclrtStream stream, uint32_t flags),    \
      (params, stream, flags))                                                                               \
    X(aclError, aclmdlRICaptureToModelRIBegin,                                                               \
      (aclrtStream stream, aclmdlRI model, aclmdlRICaptureMode mode), (stream, model, mode))                 \
    X(aclError, aclmdlRIBuildBegin, (aclmdlRI * model, uint32_t flag), (model, flag))                        \
    X(aclError, aclmdlRIBindStream, (aclmdlRI model, aclrtStream stream, uint32_t flag),                     \
      (model, stream, flag))                                                                                 \
    X(aclError, aclmdlRIEndTask, (aclmdlRI model, aclrtStream stream), (model, stream))                      \
    X(aclError, aclmdlRIBuildEnd, (aclmdlRI model, void* reserve), (model, reserve))                         \
    X(aclError, aclmdlRIUnbindStream, (aclmdlRI model, aclrtStream stream), (model, stream))                 \
    X(aclError, aclmdlRIDestroy, (aclmdlRI model), (model))                                                  \
    X(aclError, aclrtMallocForTaskScheduler,                                                                 \
      (void** devPtr, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* cfg),                     \
      (devPtr, size, policy, cfg))                                                                           \
    X(aclError, aclrtFreeWithDevSync, (void* devPtr), (devPtr))                                              \
    X(aclError, aclrtMemAllocManaged, (void** ptr, uint64_t size, uint32_t flag), (ptr, size, flag))         \
    X(aclError, aclrtMemPoolCreate, (aclrtMemPool * pool, const aclrtMemPoolProps* props), (pool, props))    \
    X(aclError, aclrtMemPoolDestroy, (aclrtMemPool pool), (pool))                                            \
    X(aclError, aclrtMemPoolMallocAsync, (void** ptr, size_t size, aclrtMemPool pool, aclrtStream stream),   \
      (ptr, size, pool, stream))                                                                             \
    X(aclError, aclrtMemPoolFreeAsync, (void* ptr, aclrtStream stream), (ptr, stream))                       \
    X(aclError, aclrtReserveMemAddress,                                                                      \
      (void** devPtr, size_t size, size_t alignment, void* hint, uint64_t flags),                            \
      (devPtr, size, alignment, hint, flags))                                                                \
    X(aclError, aclrtReserveMemAddressNoUCMemory,                                                            \
      (void** devPtr, size_t size, size_t alignment, void* hint, uint64_t flags),                            \
      (devPtr, size, alignment, hint, flags))                                                                \
    X(aclError, aclrtReleaseMemAddress, (void* devPtr), (devPtr))                                            \
    X(aclError, aclrtMemGetAllocationGranularity,                                                            \
      (aclrtPhysicalMemProp * prop, aclrtMemGranularityOptions option, size_t* granularity),                 \
      (prop, option, granularity))                                                                           \
    X(aclError, aclrtMallocPhysical,                                                                         \
      (aclrtDrvMemHandle * handle, size_t size, const aclrtPhysicalMemProp* prop, uint64_t flags),           \
      (handle, size, prop, flags))                                                                           \
    X(aclError, aclrtFreePhysical, (aclrtDrvMemHandle handle), (handle))                                     \
    X(aclError, aclrtMapMem,                                                                                 \
      (void* devPtr, size_t size, size_t offset, aclrtDrvMemHandle handle, uint64_t flags),                  \
      (devPtr, size, offset, handle, flags))                                                                 \
    X(aclError, aclrtMemMapNoAccess,                                                                         \
      (void* devPtr, size_t size, size_t offset, aclrtDrvMemHandle handle, uint64_t flags),                  \
      (devPtr, size, offset, handle, flags))                                                                 \
    X(aclError, aclrtMemSetAccess, (void* devPtr, size_t size, aclrtMemAccessDesc* desc, size_t count),      \
      (devPtr, size, desc, count))                                                                           \
    X(aclError, aclrtUnmapMem, (void* devPtr), (devPtr))                                                     \
    X(aclError, aclrtHostRegister, (void* ptr, uint64_t size, aclrtHostRegisterType type, void** devPtr),    \
      (ptr, size, type, devPtr))                                                                             \
    X(aclError, aclrtHostRegisterV2, (void* ptr, uint64_t size, uint32_t flag), (ptr, size, flag))           \
    X(aclError, aclrtHostGetDevicePointer, (void* ptr, void** devPtr, uint32_t flag), (ptr, devPtr, flag))   \
    X(aclError, aclrtHostUnregister, (void* ptr), (ptr))                                                     \
    X(aclError, aclrtIpcMemGetExportKey,                                                                     \
      (void* devPtr, size_t size, char* key, size_t length, uint64_t flags),                                 \
      (devPtr, size, key, length, flags))                                                                    \
    X(aclError, aclrtIpcMemImportByKey, (void** devPtr, const char* key, uint64_t flags),                    \
      (devPtr, key, flags))                                                                                  \
    X(aclError, aclrtIpcMemClose, (const char* key), (key))

#define SIM_DECLARE_IMPL(result, name, parameters, arguments) extern "C" result name##Impl parameters;
SIM_ACL_CALLS(SIM_DECLARE_IMPL)
#undef SIM_DECLARE_IMPL
