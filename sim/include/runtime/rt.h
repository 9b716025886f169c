// The rt and rts calls of the simulated libruntime.so, one layer below the aclrt calls.
#pragma once

#include "../acl/acl_rt_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RT_ERROR_NONE 0

#define RT_STREAM_PERSISTENT 0x001U
#define RT_STREAM_HUGE 0x004U
#define RT_STREAM_CPU_SCHEDULE 0x008U
#define RT_STREAM_FAST_LAUNCH 0x200U
#define RT_STREAM_FAST_SYNC 0x400U
#define RT_STREAM_CP_PROCESS_USE 0x800U

#define RT_EVENT_DDSYNC_NS 0x01U
#define RT_EVENT_STREAM_MARK 0x02U
#define RT_EVENT_DDSYNC 0x04U
#define RT_EVENT_TIME_LINE 0x08U
#define RT_EVENT_MC2 0x10U
#define RT_EVENT_EXTERNAL 0x20U
#define RT_EVENT_IPC 0x40U
#define RT_EVENT_DEFAULT (RT_EVENT_STREAM_MARK | RT_EVENT_DDSYNC | RT_EVENT_TIME_LINE)

#define RT_MEMORY_DEFAULT 0U
// The other policies take the following bits, in the order of aclrtMemMallocPolicy.
#define RT_MEMORY_POLICY_HUGE_PAGE_FIRST 0x400U

typedef int32_t rtError_t;
typedef uint32_t rtMemType_t;
typedef void* rtContext_t;
typedef void* rtStream_t;
typedef void* rtEvent_t;
typedef void* rtBinHandle;
typedef void* rtFuncHandle;
typedef void* rtArgsHandle;
typedef void* rtParaHandle;

// These pass between the two layers unchanged.
typedef aclrtBinaryLoadOptions rtLoadBinaryConfig_t;
typedef aclrtFuncAttribute rtFuncAttribute;
typedef aclrtLastErrLevel rtLastErrLevel_t;
typedef aclrtLaunchKernelCfg rtKernelLaunchCfg_t;
typedef aclrtMallocConfig rtMallocConfig_t;
typedef aclrtMemAttr rtMemInfoType_t;
typedef aclrtMemMallocPolicy rtMallocPolicy;
typedef aclrtPlaceHolderInfo rtHostInputInfo_t;
typedef aclrtPlaceHolderInfo rtPlaceHolderInfo_t;
typedef aclrtPtrAttributes rtPtrAttributes_t;

typedef enum rtRunMode { RT_RUN_MODE_OFFLINE, RT_RUN_MODE_ONLINE } rtRunMode;
typedef enum rtEventStatus_t { RT_EVENT_INIT, RT_EVENT_RECORDED } rtEventStatus_t;
typedef enum rtMallocAdvise { RT_MEM_ADVISE_NONE } rtMallocAdvise;

typedef enum rtMemcpyKind_t {
    RT_MEMCPY_HOST_TO_HOST,
    RT_MEMCPY_HOST_TO_DEVICE,
    RT_MEMCPY_DEVICE_TO_HOST,
    RT_MEMCPY_DEVICE_TO_DEVICE,
    RT_MEMCPY_MANAGED,
    RT_MEMCPY_ADDR_DEVICE_TO_DEVICE,
    RT_MEMCPY_HOST_TO_DEVICE_EX,
    RT_MEMCPY_DEVICE_TO_HOST_EX,
    RT_MEMCPY_DEFAULT,
    RT_MEMCPY_RESERVED,
} rtMemcpyKind_t;

typedef enum rtStreamCreateAttrId {
    RT_STREAM_CREATE_ATTR_FLAGS = 1,
    RT_STREAM_CREATE_ATTR_PRIORITY = 2,
} rtStreamCreateAttrId;

typedef union rtStreamCreateAttrValue_t {
    uint32_t flags;
    uint32_t priority;
    uint32_t rsv[4];
} rtStreamCreateAttrValue_t;

// NOLINTNEXTLINE(bugprone-tagged-union-member-count): the union has a reserved member
typedef struct rtStreamCreateAttr_t {
    rtStreamCreateAttrId id;
    rtStreamCreateAttrValue_t value;
} rtStreamCreateAttr_t;

typedef struct rtStreamCreateConfig_t {
    rtStreamCreateAttr_t* attrs;
    size_t numAttrs;
} rtStreamCreateConfig_t;

typedef struct rtDevBinary_t {
    uint32_t magic;
    uint32_t version;
    const void* data;
    uint64_t length;
} rtDevBinary_t;

typedef struct rtArgsEx_t {
    void* args;
    rtHostInputInfo_t* hostInputInfoPtr;
    uint32_t argsSize;
    uint32_t tilingAddrOffset;
    uint32_t tilingDataOffset;
    uint16_t hostInputInfoNum;
    uint8_t hasTiling;
    uint8_t isNoNeedH2DCopy;  // `args` is device memory
    uint8_t reserved[4];
} rtArgsEx_t;

typedef struct rtTaskCfgInfo_t {
    uint8_t qos;
    uint8_t partId;
    uint8_t schemMode;
    uint8_t d2dCrossFlag;
    uint32_t blockDimOffset;
    uint8_t dumpflag;
    uint8_t neverTimeout;
    uint8_t enableProfiling;
    uint8_t reserved;
    uint32_t localMemorySize;
} rtTaskCfgInfo_t;

// Devices and contexts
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

// Streams and events
rtError_t rtStreamCreate(rtStream_t* stream, int32_t priority);
rtError_t rtsStreamCreate(rtStream_t* stream, rtStreamCreateConfig_t* config);
rtError_t rtStreamDestroy(rtStream_t stream);
rtError_t rtStreamDestroyForce(rtStream_t stream);
rtError_t rtsStreamGetId(rtStream_t stream, int32_t* streamId);
rtError_t rtStreamSetMode(rtStream_t stream, uint64_t mode);
rtError_t rtStreamSynchronize(rtStream_t stream);
rtError_t rtStreamSynchronizeWithTimeout(rtStream_t stream, int32_t timeout);
rtError_t rtStreamQuery(rtStream_t stream);
rtError_t rtEventCreate(rtEvent_t* event);
rtError_t rtEventCreateWithFlag(rtEvent_t* event, uint32_t flag);
rtError_t rtEventCreateExWithFlag(rtEvent_t* event, uint32_t flag);
rtError_t rtEventDestroy(rtEvent_t event);
rtError_t rtEventRecord(rtEvent_t event, rtStream_t stream);
rtError_t rtEventReset(rtEvent_t event, rtStream_t stream);
rtError_t rtStreamWaitEvent(rtStream_t stream, rtEvent_t event);
rtError_t rtEventSynchronize(rtEvent_t event);
rtError_t rtEventSynchronizeWithTimeout(rtEvent_t event, int32_t timeout);
rtError_t rtEventQueryStatus(rtEvent_t event, rtEventStatus_t* status);
rtError_t rtEventElapsedTime(float* ms, rtEvent_t start, rtEvent_t end);

// Memory
rtError_t rtMalloc(void** devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
rtError_t rtMallocCached(void** devPtr, uint64_t size, rtMemType_t type, uint16_t moduleId);
rtError_t rtsMalloc(void** devPtr, uint64_t size, rtMallocPolicy policy, rtMallocAdvise advise,
                    rtMallocConfig_t* cfg);
rtError_t rtFree(void* devPtr);
rtError_t rtMallocHost(void** hostPtr, uint64_t size, uint16_t moduleId);
rtError_t rtFreeHost(void* hostPtr);
rtError_t rtMemGetInfoEx(rtMemInfoType_t type, size_t* freeSize, size_t* totalSize);
rtError_t rtsPointerGetAttributes(const void* ptr, rtPtrAttributes_t* attributes);
rtError_t rtMemGetAddressRange(void* ptr, void** base, size_t* size);
rtError_t rtMemcpy(void* dst, uint64_t destMax, const void* src, uint64_t count, rtMemcpyKind_t kind);
rtError_t rtMemcpyAsync(void* dst, uint64_t destMax, const void* src, uint64_t count, rtMemcpyKind_t kind,
                        rtStream_t stream);
rtError_t rtMemset(void* ptr, uint64_t destMax, uint32_t value, uint64_t count);
rtError_t rtMemsetAsync(void* ptr, uint64_t destMax, uint32_t value, uint64_t count, rtStream_t stream);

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

#ifdef __cplusplus
}
#endif
