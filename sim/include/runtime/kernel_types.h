// Constants and structures of the rt launch calls. Values and layouts are those of CANN.
#pragma once

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RT_DEV_BINARY_MAGIC_ELF 0x43554245U
#define RT_DEV_BINARY_MAGIC_ELF_AICPU 0x41415243U
#define RT_DEV_BINARY_MAGIC_ELF_AIVEC 0x41415246U
#define RT_DEV_BINARY_MAGIC_ELF_AICUBE 0x41494343U

#define RT_KERNEL_DEFAULT 0U
#define RT_KERNEL_DUMPFLAG 2U

#define FUSION_SUB_TASK_MAX_NUM 2U
#define FUSION_SUB_TASK_MAX_CPU_NUM 1U
#define FUSION_SUB_TASK_MAX_CCU_NUM 8U
#define RT_CCU_SQE_ARGS_LEN 13U

typedef void* rtLaunchArgsHandle;
// The runtime never looks into these two.
typedef struct rtSmDesc_t rtSmDesc_t;
typedef struct rtLaunchConfig_t rtLaunchConfig_t;

typedef enum rtBinBufferType_t { RT_BIN_HOST_ADDR = 1, RT_BIN_DEVICE_ADDR = 2 } rtBinBufferType_t;

typedef struct rtDim3 {
    uint32_t x;
    uint32_t y;
    uint32_t z;
} rtDim3;

typedef struct rtArgsSizeInfo_t {
    void* infoAddr;
    uint32_t atomicIndex;
} rtArgsSizeInfo_t;

typedef struct rtKernelLaunchNames_t {
    const char* soName;
    const char* kernelName;
    const char* opName;
} rtKernelLaunchNames_t;

typedef struct rtAicpuArgsEx_t {
    void* args;
    rtHostInputInfo_t* hostInputInfoPtr;
    rtHostInputInfo_t* kernelOffsetInfoPtr;
    uint32_t argsSize;
    uint16_t hostInputInfoNum;
    uint16_t kernelOffsetInfoNum;
    uint32_t soNameAddrOffset;
    uint32_t kernelNameAddrOffset;
    uint8_t isNoNeedH2DCopy;
    uint16_t timeout;
    uint8_t reserved;
} rtAicpuArgsEx_t;

typedef struct rtCpuKernelArgs_t {
    rtAicpuArgsEx_t baseArgs;
    size_t cpuParamHeadOffset;
    uint32_t rsv[4];
} rtCpuKernelArgs_t;

typedef struct rtAicpuArgs_t {
    uint16_t kfcArgsFmtOffset;
    uint16_t soNameAddrOffset;
    uint16_t kernelNameAddrOffset;
    uint16_t rev;
} rtAicpuArgs_t;

typedef struct rtFusionArgsEx_t {
    void* args;
    rtHostInputInfo_t* hostInputInfoPtr;
    uint32_t argsSize;
    uint16_t hostInputInfoNum;
    uint8_t aicpuNum;
    uint8_t isNoNeedH2DCopy;
    rtAicpuArgs_t aicpuArgs[FUSION_SUB_TASK_MAX_CPU_NUM];
} rtFusionArgsEx_t;

typedef enum rtFusionType_t {
    RT_FUSION_HCOM_CPU,
    RT_FUSION_AICPU,
    RT_FUSION_AICORE,
    RT_FUSION_CCU,
    RT_FUSION_END,
} rtFusionType_t;

typedef struct rtAicoreFusionInfo_t {
    void* hdl;
    uint64_t tilingKey;
    rtLaunchConfig_t* config;
    void* stubFunc;
} rtAicoreFusionInfo_t;

typedef struct rtAicpuFusionInfo_t {
    uint32_t kernelType;
    uint32_t flags;
    uint32_t blockDim;
} rtAicpuFusionInfo_t;

typedef struct rtCcuTaskInfo_t {
    uint8_t dieId;
    uint8_t missionId;
    uint16_t timeout;
    uint16_t instStartId;
    uint16_t instCnt;
    uint32_t key;
    uint32_t argSize;
    uint64_t args[RT_CCU_SQE_ARGS_LEN];
} rtCcuTaskInfo_t;

typedef struct rtCcuTaskGroup_t {
    uint32_t taskNum;
    rtCcuTaskInfo_t ccuTaskInfo[FUSION_SUB_TASK_MAX_CCU_NUM];
} rtCcuTaskGroup_t;

typedef union rtFusionSubTask_t {
    rtAicoreFusionInfo_t aicoreInfo;
    rtAicpuFusionInfo_t aicpuInfo;
    rtCcuTaskGroup_t ccuInfo;
} rtFusionSubTask_t;

typedef struct rtFusionSubTaskInfo_t {
    rtFusionType_t type;
    rtFusionSubTask_t task;
} rtFusionSubTaskInfo_t;

// The spelling is CANN's.
typedef struct rtFunsionTaskInfo_t {
    uint32_t subTaskNum;
    rtFusionSubTaskInfo_t subTask[FUSION_SUB_TASK_MAX_NUM];
} rtFunsionTaskInfo_t;

#ifdef __cplusplus
}
#endif
