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
