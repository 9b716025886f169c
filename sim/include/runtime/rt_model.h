// The rt calls for graphs and models.
#pragma once

#include "../acl/acl_rt_types.h"
#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum rtStreamCaptureMode {
    RT_STREAM_CAPTURE_MODE_GLOBAL,
    RT_STREAM_CAPTURE_MODE_THREAD_LOCAL,
    RT_STREAM_CAPTURE_MODE_RELAXED,
    RT_STREAM_CAPTURE_MODE_MAX,
} rtStreamCaptureMode;

typedef enum rtStreamCaptureStatus {
    RT_STREAM_CAPTURE_STATUS_NONE,
    RT_STREAM_CAPTURE_STATUS_ACTIVE,
    RT_STREAM_CAPTURE_STATUS_INVALIDATED,
} rtStreamCaptureStatus;

typedef void* rtTaskGrp_t;
typedef void* rtCondHandle_t;
typedef aclmdlRICondTaskParams rtCondTaskParams;

rtError_t rtStreamBeginCapture(rtStream_t stream, rtStreamCaptureMode mode);
rtError_t rtStreamEndCapture(rtStream_t stream, rtModel_t* model);
rtError_t rtStreamGetCaptureInfo(rtStream_t stream, rtStreamCaptureStatus* status, rtModel_t* model);
rtError_t rtThreadExchangeCaptureMode(rtStreamCaptureMode* mode);
rtError_t rtModelExecute(rtModel_t model, rtStream_t stream, uint32_t flag);
rtError_t rtsModelExecute(rtModel_t model, int32_t timeout);
rtError_t rtModelDestroy(rtModel_t model);
rtError_t rtsStreamBeginTaskGrp(rtStream_t stream);
rtError_t rtsStreamEndTaskGrp(rtStream_t stream, rtTaskGrp_t* group);
rtError_t rtsStreamBeginTaskUpdate(rtStream_t stream, rtTaskGrp_t group);
rtError_t rtsStreamEndTaskUpdate(rtStream_t stream);
rtError_t rtModelCondHandleCreate(rtModel_t model, uint32_t defaultValue, uint32_t flag,
                                  rtCondHandle_t* handle);
rtError_t rtModelCondHandleGetCondPtr(rtCondHandle_t handle, uint64_t** ptr);
rtError_t rtStreamAddCondTask(rtCondTaskParams params, rtStream_t stream, uint32_t flags);
rtError_t rtStreamBeginCaptureToModel(rtStream_t stream, rtModel_t model, rtStreamCaptureMode mode);
rtError_t rtsModelCreate(rtModel_t* model, uint32_t flag);
rtError_t rtsModelBindStream(rtModel_t model, rtStream_t stream, uint32_t flag);
rtError_t rtsEndGraph(rtModel_t model, rtStream_t stream);
rtError_t rtsModelLoadComplete(rtModel_t model, void* reserve);
rtError_t rtsModelUnbindStream(rtModel_t model, rtStream_t stream);

#ifdef __cplusplus
}
#endif
