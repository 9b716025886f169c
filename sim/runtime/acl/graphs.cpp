#include "runtime/acl/checks.h"

aclError aclmdlRICaptureBeginImpl(aclrtStream stream, aclmdlRICaptureMode mode) {
    EXPECT(stream != nullptr);
    return RELAY(rtStreamBeginCapture(stream, static_cast<rtStreamCaptureMode>(mode)));
}

aclError aclmdlRICaptureEndImpl(aclrtStream stream, aclmdlRI* model) {
    EXPECT(stream != nullptr);
    return RELAY(rtStreamEndCapture(stream, model));
}

aclError aclmdlRICaptureGetInfoImpl(aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* model) {
    EXPECT(stream != nullptr);
    EXPECT(status != nullptr || model != nullptr);
    rtStreamCaptureStatus state = RT_STREAM_CAPTURE_STATUS_NONE;
    if (const aclError failure = RELAY(rtStreamGetCaptureInfo(stream, &state, model))) return failure;
    if (status != nullptr) *status = static_cast<aclmdlRICaptureStatus>(state);
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureThreadExchangeModeImpl(aclmdlRICaptureMode* mode) {
    EXPECT(mode != nullptr);
    auto exchanged = static_cast<rtStreamCaptureMode>(*mode);
    if (const aclError failure = RELAY(rtThreadExchangeCaptureMode(&exchanged))) return failure;
    *mode = static_cast<aclmdlRICaptureMode>(exchanged);
    return ACL_SUCCESS;
}

aclError aclmdlRIExecuteImpl(aclmdlRI model, int32_t timeout) {
    EXPECT(model != nullptr);
    return RELAY(rtsModelExecute(model, timeout));
}

aclError aclmdlRIExecuteAsyncImpl(aclmdlRI model, aclrtStream stream) {
    EXPECT(model != nullptr);
    return RELAY(rtModelExecute(model, stream, 0));
}

aclError aclmdlRIDestroyImpl(aclmdlRI model) {
    EXPECT(model != nullptr);
    return RELAY(rtModelDestroy(model));
}

aclError aclmdlRICaptureTaskGrpBeginImpl(aclrtStream stream) {
    EXPECT(stream != nullptr);
    return RELAY(rtsStreamBeginTaskGrp(stream));
}

aclError aclmdlRICaptureTaskGrpEndImpl(aclrtStream stream, aclrtTaskGrp* group) {
    EXPECT(stream != nullptr && group != nullptr);
    return RELAY(rtsStreamEndTaskGrp(stream, group));
}

aclError aclmdlRICaptureTaskUpdateBeginImpl(aclrtStream stream, aclrtTaskGrp group) {
    EXPECT(stream != nullptr && group != nullptr);
    return RELAY(rtsStreamBeginTaskUpdate(stream, group));
}

aclError aclmdlRICaptureTaskUpdateEndImpl(aclrtStream stream) {
    EXPECT(stream != nullptr);
    return RELAY(rtsStreamEndTaskUpdate(stream));
}

aclError aclmdlRICondHandleCreateImpl(aclmdlRI model, uint32_t defaultValue, aclmdlRICondHandleFlag flag,
                                      aclmdlRICondHandle* handle) {
    EXPECT(model != nullptr && handle != nullptr);
    return RELAY(rtModelCondHandleCreate(model, defaultValue, flag, handle));
}

aclError aclmdlRICondHandleGetCondPtrImpl(aclmdlRICondHandle handle, uint64_t** ptr) {
    EXPECT(handle != nullptr && ptr != nullptr);
    return RELAY(rtModelCondHandleGetCondPtr(handle, ptr));
}

aclError aclmdlRIAddCondTaskImpl(aclmdlRICondTaskParams params, aclrtStream stream, uint32_t flags) {
    EXPECT(stream != nullptr);
    return RELAY(rtStreamAddCondTask(params, stream, flags));
}

aclError aclmdlRICaptureToModelRIBeginImpl(aclrtStream stream, aclmdlRI model, aclmdlRICaptureMode mode) {
    EXPECT(stream != nullptr && model != nullptr);
    return RELAY(rtStreamBeginCaptureToModel(stream, model, static_cast<rtStreamCaptureMode>(mode)));
}

aclError aclmdlRIBuildBeginImpl(aclmdlRI* model, uint32_t flag) {
    EXPECT(model != nullptr);
    return RELAY(rtsModelCreate(model, flag));
}

aclError aclmdlRIBindStreamImpl(aclmdlRI model, aclrtStream stream, uint32_t flag) {
    EXPECT(model != nullptr && stream != nullptr);
    return RELAY(rtsModelBindStream(model, stream, flag));
}

aclError aclmdlRIEndTaskImpl(aclmdlRI model, aclrtStream stream) {
    EXPECT(model != nullptr && stream != nullptr);
    return RELAY(rtsEndGraph(model, stream));
}

aclError aclmdlRIBuildEndImpl(aclmdlRI model, void* reserve) {
    EXPECT(model != nullptr);
    return RELAY(rtsModelLoadComplete(model, reserve));
}

aclError aclmdlRIUnbindStreamImpl(aclmdlRI model, aclrtStream stream) {
    EXPECT(model != nullptr && stream != nullptr);
    return RELAY(rtsModelUnbindStream(model, stream));
}
