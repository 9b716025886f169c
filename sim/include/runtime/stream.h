// The rt calls for streams and events.
#pragma once

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

rtError_t rtStreamCreate(rtStream_t* stream, int32_t priority);
rtError_t rtsStreamCreate(rtStream_t* stream, rtStreamCreateConfig_t* config);
rtError_t rtStreamDestroy(rtStream_t stream);
rtError_t rtStreamDestroyForce(rtStream_t stream);
rtError_t rtStreamGetFlags(rtStream_t stream, uint32_t* flags);
rtError_t rtsStreamGetId(rtStream_t stream, int32_t* streamId);
rtError_t rtStreamSetMode(rtStream_t stream, uint64_t mode);
rtError_t rtSetStreamOverflowSwitch(rtStream_t stream, uint32_t flags);
rtError_t rtsStreamSetAttribute(rtStream_t stream, uint32_t attribute, aclrtStreamAttrValue* value);
rtError_t rtsStreamGetAttribute(rtStream_t stream, uint32_t attribute, aclrtStreamAttrValue* value);
rtError_t rtCacheLastTaskOpInfo(const void* record, size_t size);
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
rtError_t rtEventGetTimeStamp(uint64_t* microseconds, rtEvent_t event);
rtError_t rtEventElapsedTime(float* ms, rtEvent_t start, rtEvent_t end);

// One callback per name; null removes it.
rtError_t rtRegTaskFailCallbackByModule(const char* moduleName, aclrtExceptionInfoCallback callback);
rtError_t rtsGetThreadLastTaskId(uint32_t* taskId);
rtError_t rtGetTaskIdAndStreamID(uint32_t* taskId, uint32_t* streamId);
// Not in CANN: how many calls of this process have waited for a stream, an event or a device.
rtError_t rtSimGetSynchronizeCount(uint64_t* count);

// Notifies. Their timeout is in seconds, 0 for none.
rtError_t rtsNotifyCreate(rtNotify_t* notify, uint64_t flag);
rtError_t rtsNotifyDestroy(rtNotify_t notify);
rtError_t rtsNotifyRecord(rtNotify_t notify, rtStream_t stream);
rtError_t rtsNotifyWaitAndReset(rtNotify_t notify, rtStream_t stream, uint32_t timeout);

#ifdef __cplusplus
}
#endif
