// FFTS+ launches, which take task descriptors in place of a kernel and its arguments.
#pragma once

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

// Only the fields that the runtime checks have their names.
typedef struct rtFftsPlusSqe_t {
    uint32_t head[6];
    uint16_t totalContextNum;
    uint16_t readyContextNum;
    uint32_t tail[9];
} rtFftsPlusSqe_t;

typedef struct rtFftsPlusDumpInfo_t {
    const void* loadDumpInfo;
    const void* unloadDumpInfo;
    uint32_t loadDumpInfolen;
    uint32_t unloadDumpInfolen;
} rtFftsPlusDumpInfo_t;

typedef struct rtFftsPlusTaskInfo_t {
    const rtFftsPlusSqe_t* fftsPlusSqe;
    const void* descBuf;
    size_t descBufLen;
    rtFftsPlusDumpInfo_t fftsPlusDumpInfo;
    uint32_t descAddrType;
    uint32_t argsHandleInfoNum;
    void** argsHandleInfoPtr;
} rtFftsPlusTaskInfo_t;

rtError_t rtFftsPlusTaskLaunch(rtFftsPlusTaskInfo_t* info, rtStream_t stream);
rtError_t rtFftsPlusTaskLaunchWithFlag(rtFftsPlusTaskInfo_t* info, rtStream_t stream, uint32_t flag);

#ifdef __cplusplus
}
#endif
