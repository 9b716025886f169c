// The rt calls for graph capture.
#pragma once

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

rtError_t rtStreamBeginCapture(rtStream_t stream, rtStreamCaptureMode mode);
rtError_t rtStreamEndCapture(rtStream_t stream, rtModel_t* model);
rtError_t rtStreamGetCaptureInfo(rtStream_t stream, rtStreamCaptureStatus* status, rtModel_t* model);
rtError_t rtThreadExchangeCaptureMode(rtStreamCaptureMode* mode);
rtError_t rtModelExecute(rtModel_t model, rtStream_t stream, uint32_t flag);
rtError_t rtsModelExecute(rtModel_t model, int32_t timeout);
rtError_t rtModelDestroy(rtModel_t model);

#ifdef __cplusplus
}
#endif
