#include "runtime/core/runtime.h"

using namespace sim;

rtError_t rtsNotifyCreate(rtNotify_t* notify, uint64_t flag) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(notify);
        require(flag <= ACL_NOTIFY_DEVICE_USE_ONLY, "the notify flag must be 0 or 1");
        *notify = runtime.notifies.add(std::make_shared<Notify>(Notify{runtime.current_context().device}));
    });
}

rtError_t rtsNotifyDestroy(rtNotify_t notify) {
    return serve(__func__,
                 [&](Runtime& runtime) { runtime.notifies.remove(runtime.notifies.get(notify).get()); });
}

rtError_t rtsNotifyRecord(rtNotify_t notify, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Notify> recorded = runtime.notifies.get(notify);
        runtime.stream_of_current_context(stream)->submit(
            {[recorded](Stream&) { recorded->is_set = true; }, true});
    });
}

rtError_t rtsNotifyWaitAndReset(rtNotify_t notify, rtStream_t stream, uint32_t timeout) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Notify> awaited = runtime.notifies.get(notify);
        runtime.stream_of_current_context(stream)->submit({[&runtime, awaited, timeout](Stream& stalled) {
            const auto deadline = timeout == 0 ? kNoDeadline : Clock::now() + std::chrono::seconds(timeout);
            if (!runtime.wait(runtime.progress, deadline,
                              [&] { return awaited->is_set || stalled.is_aborted(); }))
                fail(ACL_ERROR_RT_WAIT_TIMEOUT, "the notify was not recorded within %u s", timeout);
            if (!stalled.is_aborted()) awaited->is_set = false;
        }});
    });
}
