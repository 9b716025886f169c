// The aclrt calls that the simulated runtime offers.
#pragma once

#include "acl_base.h"
#include "acl_rt_types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Devices and contexts
aclError aclrtGetRunMode(aclrtRunMode* runMode);
aclError aclrtSetDevice(int32_t deviceId);
aclError aclrtResetDevice(int32_t deviceId);
aclError aclrtResetDeviceForce(int32_t deviceId);
aclError aclrtGetDevice(int32_t* deviceId);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtSynchronizeDevice(void);
aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout);
aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream);
aclError aclrtCtxGetFloatOverflowAddr(void** address);
aclError aclrtGetHardwareSyncAddr(void** address);
aclError aclrtPeekAtLastError(aclrtLastErrLevel level);
aclError aclrtGetLastError(aclrtLastErrLevel level);

// Failed tasks. The Set call keeps one callback per process; Register adds one beside the others.
aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback callback);
aclError aclrtExceptionInfoCallbackRegister(aclrtExceptionInfoCallback callback);
aclError aclrtExceptionInfoCallbackUnregister(aclrtExceptionInfoCallback callback);
aclError aclrtGetThreadLastTaskId(uint32_t* taskId);
uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo* info);
uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo* info);
uint32_t aclrtGetThreadIdFromExceptionInfo(const aclrtExceptionInfo* info);
uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo* info);
uint32_t aclrtGetErrorCodeFromExceptionInfo(const aclrtExceptionInfo* info);

// Streams and events. A null stream is the context's default one. Timeouts are in milliseconds, -1 for none.
aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtDestroyStreamForce(aclrtStream stream);
aclError aclrtStreamGetFlags(aclrtStream stream, uint32_t* flags);
aclError aclrtStreamGetId(aclrtStream stream, int32_t* streamId);
aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode);
aclError aclrtSetStreamOverflowSwitch(aclrtStream stream, uint32_t flag);
aclError aclrtSetStreamAttribute(aclrtStream stream, aclrtStreamAttr attribute, aclrtStreamAttrValue* value);
aclError aclrtGetStreamAttribute(aclrtStream stream, aclrtStreamAttr attribute, aclrtStreamAttrValue* value);
// Fails unless the thread's last task went into a capture that has ACL_STREAM_ATTR_CACHE_OP_INFO on.
aclError aclrtCacheLastTaskOpInfo(const void* record, size_t size);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);
aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status);
aclError aclrtCreateEvent(aclrtEvent* event);
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag);
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
aclError aclrtSynchronizeEvent(aclrtEvent event);
aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout);
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status);
aclError aclrtEventGetTimestamp(aclrtEvent event, uint64_t* microseconds);
aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end);

// Memory
aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtMallocCached(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtMallocWithCfg(void** devPtr, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* cfg);
aclError aclrtFree(void* devPtr);
aclError aclrtMallocHost(void** hostPtr, size_t size);
aclError aclrtFreeHost(void* hostPtr);
aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* freeSize, size_t* totalSize);
aclError aclrtPointerGetAttributes(const void* ptr, aclrtPtrAttributes* attributes);
aclError aclrtMemGetAddressRange(void* ptr, void** base, size_t* size);
aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream);
aclError aclrtMemset(void* ptr, size_t maxCount, int32_t value, size_t count);
aclError aclrtMemsetAsync(void* ptr, size_t maxCount, int32_t value, size_t count, aclrtStream stream);

// Binaries and functions
aclrtBinary aclrtCreateBinary(const void* data, size_t size);
aclError aclrtDestroyBinary(aclrtBinary binary);
aclError aclrtBinaryLoad(aclrtBinary binary, aclrtBinHandle* bin);
aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* options, aclrtBinHandle* bin);
aclError aclrtBinaryLoadFromData(const void* data, size_t size, const aclrtBinaryLoadOptions* options,
                                 aclrtBinHandle* bin);
aclError aclrtBinaryUnLoad(aclrtBinHandle bin);
aclError aclrtBinaryGetFunction(aclrtBinHandle bin, const char* name, aclrtFuncHandle* func);
aclError aclrtBinaryGetFunctionByEntry(aclrtBinHandle bin, uint64_t entry, aclrtFuncHandle* func);
aclError aclrtRegisterCpuFunc(aclrtBinHandle bin, const char* funcName, const char* kernelName,
                              aclrtFuncHandle* func);
aclError aclrtGetFunctionName(aclrtFuncHandle func, uint32_t maxLen, char* name);
aclError aclrtGetFunctionAddr(aclrtFuncHandle func, void** aicAddr, void** aivAddr);
aclError aclrtGetFunctionAttribute(aclrtFuncHandle func, aclrtFuncAttribute attr, int64_t* value);

// Argument handles
aclError aclrtKernelArgsInit(aclrtFuncHandle func, aclrtArgsHandle* args);
aclError aclrtKernelArgsInitByUserMem(aclrtFuncHandle func, aclrtArgsHandle args, void* hostMem, size_t size);
aclError aclrtKernelArgsGetMemSize(aclrtFuncHandle func, size_t userSize, size_t* size);
aclError aclrtKernelArgsGetHandleMemSize(aclrtFuncHandle func, size_t* size);
aclError aclrtKernelArgsAppend(aclrtArgsHandle args, void* value, size_t size, aclrtParamHandle* param);
aclError aclrtKernelArgsAppendPlaceHolder(aclrtArgsHandle args, aclrtParamHandle* param);
aclError aclrtKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle args, aclrtParamHandle param, size_t size,
                                             void** buffer);
aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle args, aclrtParamHandle param, void* value, size_t size);
aclError aclrtKernelArgsFinalize(aclrtArgsHandle args);

// Launches
aclError aclrtLaunchKernel(aclrtFuncHandle func, uint32_t blocks, const void* deviceArgs, size_t size,
                           aclrtStream stream);
aclError aclrtLaunchKernelV2(aclrtFuncHandle func, uint32_t blocks, const void* deviceArgs, size_t size,
                             aclrtLaunchKernelCfg* cfg, aclrtStream stream);
aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle func, uint32_t blocks, aclrtStream stream,
                                     aclrtLaunchKernelCfg* cfg, aclrtArgsHandle args, void* reserve);
aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle func, uint32_t blocks, aclrtStream stream,
                                       aclrtLaunchKernelCfg* cfg, void* hostArgs, size_t size,
                                       aclrtPlaceHolderInfo* placeholders, size_t placeholderCount);

// Symbols, parameter tables and the launches that use them
aclError aclrtGetFuncBySymbol(const void* symbol, aclrtFuncHandle* func);
aclError aclrtFunctionGetBinary(aclrtFuncHandle func, aclrtBinHandle* bin);
aclError aclrtFunctionGetParamCount(const void* func, size_t* count);
aclError aclrtFunctionGetParamInfo(const void* func, size_t index, size_t* offset, size_t* size);
aclError aclrtLaunchKernelWithArgsArray(void* func, uint32_t blocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg* cfg, void** values);
aclError aclrtLaunchSIMTKernelWithArgsArray(void* func, dim3 grid, dim3 block, size_t dynUbufSize,
                                            aclrtStream stream, aclrtLaunchKernelCfg* cfg, void** values);
aclError aclrtLaunchSIMTKernelWithHostArgs(void* func, dim3 grid, dim3 block, size_t dynUbufSize,
                                           aclrtStream stream, aclrtLaunchKernelCfg* cfg, void* hostArgs,
                                           size_t size, aclrtPlaceHolderInfo* placeholders,
                                           size_t placeholderCount);

// Notifies. Their timeout is in seconds, 0 for none.
aclError aclrtCreateNotify(aclrtNotify* notify, uint64_t flag);
aclError aclrtDestroyNotify(aclrtNotify notify);
aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream);
aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout);

// Graph capture
aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* model);
aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* model);
aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode);
aclError aclmdlRIExecute(aclmdlRI model, int32_t timeout);
aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIDestroy(aclmdlRI model);
aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream);
aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp* group);
aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp group);
aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream);
aclError aclmdlRICondHandleCreate(aclmdlRI model, uint32_t defaultValue, aclmdlRICondHandleFlag flag,
                                  aclmdlRICondHandle* handle);
aclError aclmdlRICondHandleGetCondPtr(aclmdlRICondHandle handle, uint64_t** ptr);
aclError aclmdlRIAddCondTask(aclmdlRICondTaskParams params, aclrtStream stream, uint32_t flags);
aclError aclmdlRICaptureToModelRIBegin(aclrtStream stream, aclmdlRI model, aclmdlRICaptureMode mode);
aclError aclmdlRIBuildBegin(aclmdlRI* model, uint32_t flag);
aclError aclmdlRIBindStream(aclmdlRI model, aclrtStream stream, uint32_t flag);
aclError aclmdlRIEndTask(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIBuildEnd(aclmdlRI model, void* reserve);
aclError aclmdlRIUnbindStream(aclmdlRI model, aclrtStream stream);

// More allocators
aclError aclrtMallocForTaskScheduler(void** devPtr, size_t size, aclrtMemMallocPolicy policy,
                                     aclrtMallocConfig* cfg);
aclError aclrtFreeWithDevSync(void* devPtr);
aclError aclrtMemAllocManaged(void** ptr, uint64_t size, uint32_t flag);
aclError aclrtMemPoolCreate(aclrtMemPool* pool, const aclrtMemPoolProps* props);
aclError aclrtMemPoolDestroy(aclrtMemPool pool);
aclError aclrtMemPoolMallocAsync(void** ptr, size_t size, aclrtMemPool pool, aclrtStream stream);
aclError aclrtMemPoolFreeAsync(void* ptr, aclrtStream stream);

// Virtual memory, registered host memory, and memory shared by key
aclError aclrtReserveMemAddress(void** devPtr, size_t size, size_t alignment, void* hint, uint64_t flags);
aclError aclrtReserveMemAddressNoUCMemory(void** devPtr, size_t size, size_t alignment, void* hint,
                                          uint64_t flags);
aclError aclrtReleaseMemAddress(void* devPtr);
aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp* prop, aclrtMemGranularityOptions option,
                                          size_t* granularity);
aclError aclrtMallocPhysical(aclrtDrvMemHandle* handle, size_t size, const aclrtPhysicalMemProp* prop,
                             uint64_t flags);
aclError aclrtFreePhysical(aclrtDrvMemHandle handle);
aclError aclrtMapMem(void* devPtr, size_t size, size_t offset, aclrtDrvMemHandle handle, uint64_t flags);
aclError aclrtMemMapNoAccess(void* devPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                             uint64_t flags);
aclError aclrtMemSetAccess(void* devPtr, size_t size, aclrtMemAccessDesc* desc, size_t count);
aclError aclrtUnmapMem(void* devPtr);
aclError aclrtHostRegister(void* ptr, uint64_t size, aclrtHostRegisterType type, void** devPtr);
aclError aclrtHostRegisterV2(void* ptr, uint64_t size, uint32_t flag);
aclError aclrtHostGetDevicePointer(void* ptr, void** devPtr, uint32_t flag);
aclError aclrtHostUnregister(void* ptr);
aclError aclrtIpcMemGetExportKey(void* devPtr, size_t size, char* key, size_t length, uint64_t flags);
aclError aclrtIpcMemImportByKey(void** devPtr, const char* key, uint64_t flags);
aclError aclrtIpcMemClose(const char* key);

#ifdef __cplusplus
}
#endif
