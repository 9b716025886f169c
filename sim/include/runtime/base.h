// Handles, constants and structures that the rt calls share.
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
#define RT_MEMORY_HBM 2U
// The other policies take the following bits, in the order of aclrtMemMallocPolicy.
#define RT_MEMORY_POLICY_HUGE_PAGE_FIRST 0x400U

typedef char char_t;
typedef int32_t rtError_t;
typedef uint32_t rtMemType_t;
typedef void* rtContext_t;
typedef void* rtStream_t;
typedef void* rtEvent_t;
typedef void* rtNotify_t;
typedef void* rtModel_t;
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
typedef enum rtMallocAdvise {
    RT_MEM_ADVISE_NONE,
    RT_MEM_ADVISE_DVPP,
    RT_MEM_ADVISE_TS,
    RT_MEM_ADVISE_CACHED,
} rtMallocAdvise;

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

#ifdef __cplusplus
}
#endif
