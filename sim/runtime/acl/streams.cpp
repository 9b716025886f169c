#include "runtime/acl/checks.h"
#include "runtime/core/error.h"

namespace {

constexpr struct {
    uint32_t acl, rt;
} kStreamFlags[] = {
    {ACL_STREAM_FAST_LAUNCH, RT_STREAM_FAST_LAUNCH},   {ACL_STREAM_FAST_SYNC, RT_STREAM_FAST_SYNC},
    {ACL_STREAM_PERSISTENT, RT_STREAM_PERSISTENT},     {ACL_STREAM_HUGE, RT_STREAM_HUGE},
    {ACL_STREAM_CPU_SCHEDULE, RT_STREAM_CPU_SCHEDULE}, {ACL_STREAM_DEVICE_USE_ONLY, RT_STREAM_CP_PROCESS_USE},
};

uint32_t rt_stream_flags(uint32_t acl_flags) {
    uint32_t flags = 0;
    for (const auto& flag : kStreamFlags) {
        if ((acl_flags & flag.acl) != 0) flags |= flag.rt;
    }
    return flags;
}

}  // namespace

aclError aclrtCreateStreamImpl(aclrtStream* stream) {
    EXPECT(stream != nullptr);
    return RELAY(rtStreamCreate(stream, 0));
}

aclError aclrtCreateStreamWithConfigImpl(aclrtStream* stream, uint32_t priority, uint32_t flag) {
    EXPECT(stream != nullptr);
    rtStreamCreateAttr_t attributes[] = {{RT_STREAM_CREATE_ATTR_PRIORITY, {priority}},
                                         {RT_STREAM_CREATE_ATTR_FLAGS, {rt_stream_flags(flag)}}};
    rtStreamCreateConfig_t config{attributes, 2};
    return RELAY(rtsStreamCreate(stream, &config));
}

aclError aclrtDestroyStreamImpl(aclrtStream stream) {
    EXPECT(stream != nullptr);
    return RELAY(rtStreamDestroy(stream));
}

aclError aclrtDestroyStreamForceImpl(aclrtStream stream) {
    EXPECT(stream != nullptr);
    return RELAY(rtStreamDestroyForce(stream));
}

aclError aclrtStreamGetFlagsImpl(aclrtStream stream, uint32_t* flags) {
    EXPECT(flags != nullptr);
    uint32_t rt_flags = 0;
    if (const aclError failure = RELAY(rtStreamGetFlags(stream, &rt_flags))) return failure;
    *flags = 0;
    for (const auto& flag : kStreamFlags) {
        if ((rt_flags & flag.rt) != 0) *flags |= flag.acl;
    }
    return ACL_SUCCESS;
}

aclError aclrtStreamGetIdImpl(aclrtStream stream, int32_t* streamId) {
    EXPECT(streamId != nullptr);
    return RELAY(rtsStreamGetId(stream, streamId));
}

aclError aclrtSetStreamFailureModeImpl(aclrtStream stream, uint64_t mode) {
    return RELAY(rtStreamSetMode(stream, mode));
}

aclError aclrtSetStreamOverflowSwitchImpl(aclrtStream stream, uint32_t flag) {
    EXPECT(flag <= 1);
    return RELAY(rtSetStreamOverflowSwitch(stream, flag));
}

aclError aclrtSetStreamAttributeImpl(aclrtStream stream, aclrtStreamAttr attribute,
                                     aclrtStreamAttrValue* value) {
    EXPECT(value != nullptr);
    return RELAY(rtsStreamSetAttribute(stream, attribute, value));
}

aclError aclrtGetStreamAttributeImpl(aclrtStream stream, aclrtStreamAttr attribute,
                                     aclrtStreamAttrValue* value) {
    EXPECT(value != nullptr);
    return RELAY(rtsStreamGetAttribute(stream, attribute, value));
}

aclError aclrtCacheLastTaskOpInfoImpl(const void* record, size_t size) {
    EXPECT(record != nullptr && size != 0);
    return RELAY(rtCacheLastTaskOpInfo(record, size));
}

aclError aclrtSynchronizeStreamImpl(aclrtStream stream) {
    const rtError_t status = rtStreamSynchronize(stream);
    return sim::is_overflow(status) ? status : RELAY(status);
}

aclError aclrtSynchronizeStreamWithTimeoutImpl(aclrtStream stream, int32_t timeout) {
    const rtError_t status = rtStreamSynchronizeWithTimeout(stream, timeout);
    return sim::is_overflow(status) ? status : RELAY(status);
}

aclError aclrtStreamQueryImpl(aclrtStream stream, aclrtStreamStatus* status) {
    EXPECT(status != nullptr);
    const rtError_t answer = rtStreamQuery(stream);
    if (answer != RT_ERROR_NONE && answer != ACL_ERROR_RT_STREAM_NOT_COMPLETE) return RELAY(answer);
    *status = answer == RT_ERROR_NONE ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtCreateEventImpl(aclrtEvent* event) {
    EXPECT(event != nullptr);
    return RELAY(rtEventCreate(event));
}

aclError aclrtCreateEventWithFlagImpl(aclrtEvent* event, uint32_t flag) {
    EXPECT(event != nullptr);
    return RELAY(rtEventCreateWithFlag(event, flag));
}

aclError aclrtCreateEventExWithFlagImpl(aclrtEvent* event, uint32_t flag) {
    EXPECT(event != nullptr);
    return RELAY(rtEventCreateExWithFlag(event, flag));
}

aclError aclrtDestroyEventImpl(aclrtEvent event) {
    EXPECT(event != nullptr);
    return RELAY(rtEventDestroy(event));
}

aclError aclrtRecordEventImpl(aclrtEvent event, aclrtStream stream) {
    EXPECT(event != nullptr);
    return RELAY(rtEventRecord(event, stream));
}

aclError aclrtResetEventImpl(aclrtEvent event, aclrtStream stream) {
    EXPECT(event != nullptr);
    return RELAY(rtEventReset(event, stream));
}

aclError aclrtStreamWaitEventImpl(aclrtStream stream, aclrtEvent event) {
    EXPECT(event != nullptr);
    return RELAY(rtStreamWaitEvent(stream, event));
}

aclError aclrtSynchronizeEventImpl(aclrtEvent event) {
    EXPECT(event != nullptr);
    return RELAY(rtEventSynchronize(event));
}

aclError aclrtSynchronizeEventWithTimeoutImpl(aclrtEvent event, int32_t timeout) {
    EXPECT(event != nullptr);
    return RELAY(rtEventSynchronizeWithTimeout(event, timeout));
}

aclError aclrtQueryEventStatusImpl(aclrtEvent event, aclrtEventRecordedStatus* status) {
    EXPECT(event != nullptr && status != nullptr);
    rtEventStatus_t state = RT_EVENT_INIT;
    if (const aclError failure = RELAY(rtEventQueryStatus(event, &state))) return failure;
    *status =
        state == RT_EVENT_RECORDED ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtEventGetTimestampImpl(aclrtEvent event, uint64_t* microseconds) {
    EXPECT(event != nullptr && microseconds != nullptr);
    return RELAY(rtEventGetTimeStamp(microseconds, event));
}

aclError aclrtEventElapsedTimeImpl(float* ms, aclrtEvent start, aclrtEvent end) {
    EXPECT(ms != nullptr && start != nullptr && end != nullptr);
    return RELAY(rtEventElapsedTime(ms, start, end));
}

aclError aclrtCreateNotifyImpl(aclrtNotify* notify, uint64_t flag) {
    EXPECT(notify != nullptr);
    return RELAY(rtsNotifyCreate(notify, flag));
}

aclError aclrtDestroyNotifyImpl(aclrtNotify notify) {
    EXPECT(notify != nullptr);
    return RELAY(rtsNotifyDestroy(notify));
}

aclError aclrtRecordNotifyImpl(aclrtNotify notify, aclrtStream stream) {
    EXPECT(notify != nullptr);
    return RELAY(rtsNotifyRecord(notify, stream));
}

aclError aclrtWaitAndResetNotifyImpl(aclrtNotify notify, aclrtStream stream, uint32_t timeout) {
    EXPECT(notify != nullptr);
    return RELAY(rtsNotifyWaitAndReset(notify, stream, timeout));
}
