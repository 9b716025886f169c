// The rt calls for binaries, functions and launches.
#pragma once

#include "kernel_types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Binaries and functions
rtError_t rtBinaryLoadWithoutTilingKey(const void* data, uint64_t size, rtBinHandle* bin);
rtError_t rtsBinaryLoadFromFile(const char* path, const rtLoadBinaryConfig_t* options, rtBinHandle* bin);
rtError_t rtsBinaryLoadFromData(const void* data, uint64_t size, const rtLoadBinaryConfig_t* options,
                                rtBinHandle* bin);
rtError_t rtBinaryUnLoad(rtBinHandle bin);
rtError_t rtsFuncGetByName(rtBinHandle bin, const char* name, rtFuncHandle* func);
rtError_t rtsFuncGetByEntry(rtBinHandle bin, uint64_t entry, rtFuncHandle* func);
rtError_t rtsRegisterCpuFunc(rtBinHandle bin, const char* funcName, const char* kernelName,
                             rtFuncHandle* func);
rtError_t rtsFuncGetName(rtFuncHandle func, uint32_t maxLen, char* name);
rtError_t rtsFuncGetAddr(rtFuncHandle func, void** aicAddr, void** aivAddr);
rtError_t rtFunctionGetAttribute(rtFuncHandle func, rtFuncAttribute attr, int64_t* value);

// Argument handles
rtError_t rtsKernelArgsInit(rtFuncHandle func, rtArgsHandle* args);
rtError_t rtsKernelArgsInitByUserMem(rtFuncHandle func, rtArgsHandle args, void* hostMem, size_t size);
rtError_t rtsKernelArgsGetMemSize(rtFuncHandle func, size_t userSize, size_t* size);
rtError_t rtsKernelArgsGetHandleMemSize(rtFuncHandle func, size_t* size);
rtError_t rtsKernelArgsAppend(rtArgsHandle args, void* value, size_t size, rtParaHandle* param);
rtError_t rtsKernelArgsAppendPlaceHolder(rtArgsHandle args, rtParaHandle* param);
rtError_t rtsKernelArgsGetPlaceHolderBuffer(rtArgsHandle args, rtParaHandle param, size_t size,
                                            void** buffer);
rtError_t rtsKernelArgsParaUpdate(rtArgsHandle args, rtParaHandle param, void* value, size_t size);
rtError_t rtsKernelArgsFinalize(rtArgsHandle args);

// Launches
rtError_t rtLaunchKernelByFuncHandleV3(rtFuncHandle func, uint32_t blocks, const rtArgsEx_t* args,
                                       rtStream_t stream, const rtTaskCfgInfo_t* cfg);
rtError_t rtsLaunchKernelWithDevArgs(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                                     rtKernelLaunchCfg_t* cfg, const void* deviceArgs, uint32_t size,
                                     void* reserve);
rtError_t rtsLaunchKernelWithConfig(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                                    rtKernelLaunchCfg_t* cfg, rtArgsHandle args, void* reserve);
rtError_t rtsLaunchKernelWithHostArgs(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                                      rtKernelLaunchCfg_t* cfg, void* hostArgs, uint32_t size,
                                      rtPlaceHolderInfo_t* placeholders, uint32_t placeholderCount);

// More about binaries and functions
rtError_t rtsBinaryUnload(rtBinHandle bin);
rtError_t rtGetBinBuffer(rtBinHandle bin, rtBinBufferType_t type, void** buffer, uint32_t* size);
rtError_t rtFunctionGetBinary(rtFuncHandle func, rtBinHandle* bin);
rtError_t rtFunctionGetParamCount(const void* func, size_t* count);
rtError_t rtFunctionGetParamInfo(const void* func, size_t index, size_t* offset, size_t* size);

// Registration
rtError_t rtDevBinaryRegister(const rtDevBinary_t* binary, void** bin);
rtError_t rtRegisterAllKernel(const rtDevBinary_t* binary, void** bin);
rtError_t rtDevBinaryUnRegister(void* bin);
rtError_t rtFunctionRegister(void* bin, const void* stub, const char* stubName, const void* kernelName,
                             uint32_t mode);
rtError_t rtBinaryLoad(const rtDevBinary_t* binary, rtBinHandle* bin);
rtError_t rtBinaryGetFunction(rtBinHandle bin, uint64_t tilingKey, rtFuncHandle* func);
rtError_t rtBinaryGetFunctionByName(rtBinHandle bin, const char* name, rtFuncHandle* func);
rtError_t rtRegisterFuncSymbol(void* bin, const void* symbol, const char* kernelName, void* reserve);
rtError_t rtGetFuncBySymbol(const void* symbol, rtFuncHandle* func);

// Launches by stub or by tiling key
rtError_t rtKernelLaunch(const void* stub, uint32_t blocks, void* args, uint32_t size, rtSmDesc_t* smDesc,
                         rtStream_t stream);
rtError_t rtKernelLaunchWithFlag(const void* stub, uint32_t blocks, rtArgsEx_t* args, rtSmDesc_t* smDesc,
                                 rtStream_t stream, uint32_t flags);
rtError_t rtKernelLaunchWithFlagV2(const void* stub, uint32_t blocks, rtArgsEx_t* args, rtSmDesc_t* smDesc,
                                   rtStream_t stream, uint32_t flags, const rtTaskCfgInfo_t* cfg);
rtError_t rtVectorCoreKernelLaunch(const void* stub, uint32_t blocks, rtArgsEx_t* args, rtSmDesc_t* smDesc,
                                   rtStream_t stream, uint32_t flags, const rtTaskCfgInfo_t* cfg);
rtError_t rtKernelLaunchWithHandle(void* bin, uint64_t tilingKey, uint32_t blocks, rtArgsEx_t* args,
                                   rtSmDesc_t* smDesc, rtStream_t stream, const void* kernelInfo);
rtError_t rtKernelLaunchWithHandleV2(void* bin, uint64_t tilingKey, uint32_t blocks, rtArgsEx_t* args,
                                     rtSmDesc_t* smDesc, rtStream_t stream, const rtTaskCfgInfo_t* cfg);
rtError_t rtVectorCoreKernelLaunchWithHandle(void* bin, uint64_t tilingKey, uint32_t blocks, rtArgsEx_t* args,
                                             rtSmDesc_t* smDesc, rtStream_t stream,
                                             const rtTaskCfgInfo_t* cfg);
rtError_t rtConfigureCall(uint32_t blocks, rtSmDesc_t* smDesc, rtStream_t stream);
rtError_t rtSetupArgument(const void* value, uint32_t size, uint32_t offset);
rtError_t rtLaunch(const void* stub);

// Launch args handles
rtError_t rtCreateLaunchArgs(size_t argsSize, size_t hostInfoTotalSize, size_t hostInfoNum, void* argsData,
                             rtLaunchArgsHandle* args);
rtError_t rtDestroyLaunchArgs(rtLaunchArgsHandle args);
rtError_t rtResetLaunchArgs(rtLaunchArgsHandle args);
rtError_t rtAppendLaunchAddrInfo(rtLaunchArgsHandle args, void* address);
rtError_t rtAppendLaunchHostInfo(rtLaunchArgsHandle args, size_t size, void** hostInfo);
rtError_t rtLaunchKernelByFuncHandle(rtFuncHandle func, uint32_t blocks, rtLaunchArgsHandle args,
                                     rtStream_t stream);
rtError_t rtLaunchKernelByFuncHandleV2(rtFuncHandle func, uint32_t blocks, rtLaunchArgsHandle args,
                                       rtStream_t stream, const rtTaskCfgInfo_t* cfg);

// Launches of a registered symbol or a function handle
rtError_t rtLaunchKernelWithArgsArray(void* func, uint32_t blocks, rtStream_t stream,
                                      rtKernelLaunchCfg_t* cfg, void** values);
rtError_t rtLaunchSIMTKernelWithArgsArray(void* func, rtDim3 grid, rtDim3 block, size_t dynUbufSize,
                                          rtStream_t stream, rtKernelLaunchCfg_t* cfg, void** values);
rtError_t rtLaunchSIMTKernelWithHostArgs(void* func, rtDim3 grid, rtDim3 block, size_t dynUbufSize,
                                         rtStream_t stream, rtKernelLaunchCfg_t* cfg, void* hostArgs,
                                         uint32_t size, rtPlaceHolderInfo_t* placeholders,
                                         uint32_t placeholderCount);

// AI CPU launches
rtError_t rtsLaunchCpuKernel(rtFuncHandle func, uint32_t blocks, rtStream_t stream,
                             const rtKernelLaunchCfg_t* cfg, rtCpuKernelArgs_t* args);
rtError_t rtCpuKernelLaunchWithFlag(const void* soName, const void* kernelName, uint32_t blocks,
                                    const rtArgsEx_t* args, rtSmDesc_t* smDesc, rtStream_t stream,
                                    uint32_t flags);
rtError_t rtAicpuKernelLaunchWithFlag(const rtKernelLaunchNames_t* names, uint32_t blocks,
                                      const rtArgsEx_t* args, rtSmDesc_t* smDesc, rtStream_t stream,
                                      uint32_t flags);
rtError_t rtAicpuKernelLaunchExWithArgs(uint32_t kernelType, const char* opName, uint32_t blocks,
                                        const rtAicpuArgsEx_t* args, rtSmDesc_t* smDesc, rtStream_t stream,
                                        uint32_t flags);
rtError_t rtKernelLaunchFwk(const char* opName, void* args, uint32_t size, uint32_t flags, rtStream_t stream);
rtError_t rtKernelLaunchEx(void* args, uint32_t size, uint32_t flags, rtStream_t stream);

// Fused launches. `info` is an rtFunsionTaskInfo_t.
rtError_t rtFusionLaunch(void* info, rtStream_t stream, rtFusionArgsEx_t* args);

// Names the size record of the next launch on this thread.
rtError_t rtSetExceptionExtInfo(const rtArgsSizeInfo_t* sizeInfo);

#ifdef __cplusplus
}
#endif
