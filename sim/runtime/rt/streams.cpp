#include "runtime/core/runtime.h"

using namespace sim;

namespace {

void create_stream(Runtime& runtime, rtStream_t* stream, uint32_t flags) {
    require_pointers(stream);
    *stream = runtime.create_stream(runtime.current_context(), flags).get();
}

uint32_t configured_flags(const rtStreamCreateConfig_t& config) {
    require(config.numAttrs == 0 || config.attrs != nullptr,
            "the stream configuration has no attribute array");
    uint32_t flags = 0;
    for (size_t index = 0; index < config.numAttrs; ++index) {
        const rtStreamCreateAttr_t& attribute = config.attrs[index];
        if (attribute.id == RT_STREAM_CREATE_ATTR_FLAGS) {
            flags = attribute.value.flags;
        } else {
            require(attribute.id == RT_STREAM_CREATE_ATTR_PRIORITY, "a stream attribute is unknown");
        }
    }
    return flags;
}

void destroy_stream(Runtime& runtime, rtStream_t handle, bool force) {
    require_pointers(handle);
    const std::shared_ptr<Stream> stream = runtime.stream_of_current_context(handle);
    require(stream != runtime.current_context().default_stream, "a default stream ends with its context");
    stream->refuse_if_capturing();
    if (force) stream->abort();
    stream->close();
    runtime.streams.remove(handle);
}

// An overflow is an answer here, so it leaves neither a last error nor a message.
rtError_t synchronize_stream(const char* call, rtStream_t handle, int32_t timeout) {
    rtError_t overflow = RT_ERROR_NONE;
    const rtError_t status = serve(call, [&](Runtime& runtime) {
        ++runtime.synchronize_count;
        const std::shared_ptr<Stream> stream = runtime.any_stream(handle);
        stream->refuse_if_capturing();
        stream->drain(deadline_after(timeout));
        const std::optional<Error> error = stream->take_error();
        if (!error) return;
        if (!is_overflow(error->status())) throw Error(*error);
        overflow = error->status();
    });
    return status != RT_ERROR_NONE ? status : overflow;
}

}  // namespace

rtError_t rtStreamCreate(rtStream_t* stream, int32_t /*priority*/) {
    return serve(__func__, [&](Runtime& runtime) { create_stream(runtime, stream, 0); });
}

rtError_t rtsStreamCreate(rtStream_t* stream, rtStreamCreateConfig_t* config) {
    return serve(__func__, [&](Runtime& runtime) {
        create_stream(runtime, stream, config != nullptr ? configured_flags(*config) : 0);
    });
}

rtError_t rtStreamDestroy(rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) { destroy_stream(runtime, stream, false); });
}

rtError_t rtStreamDestroyForce(rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) { destroy_stream(runtime, stream, true); });
}

rtError_t rtStreamGetFlags(rtStream_t stream, uint32_t* flags) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(flags);
        *flags = runtime.any_stream(stream)->flags;
    });
}

rtError_t rtsStreamGetId(rtStream_t stream, int32_t* streamId) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(streamId);
        *streamId = runtime.any_stream(stream)->id;
    });
}

rtError_t rtStreamSetMode(rtStream_t stream, uint64_t mode) {
    return serve(__func__, [&](Runtime& runtime) {
        runtime.stream_of_current_context(stream)->stop_on_failure((mode & ACL_STOP_ON_FAILURE) != 0);
    });
}

rtError_t rtSetStreamOverflowSwitch(rtStream_t stream, uint32_t flags) {
    return serve(__func__, [&](Runtime& runtime) {
        require(flags <= 1, "the switch must be 0 or 1");
        const std::shared_ptr<Stream> switched = runtime.stream_of_current_context(stream);
        switched->refuse_if_capturing();
        switched->detects_overflow = flags != 0;
    });
}

rtError_t rtStreamSynchronize(rtStream_t stream) { return synchronize_stream(__func__, stream, -1); }

rtError_t rtStreamSynchronizeWithTimeout(rtStream_t stream, int32_t timeout) {
    return synchronize_stream(__func__, stream, timeout);
}

rtError_t rtStreamQuery(rtStream_t stream) {
    // Busy is an answer, so it must not become the thread's last error.
    bool idle = false;
    const rtError_t status = serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Stream> queried = runtime.any_stream(stream);
        queried->refuse_if_capturing();
        idle = queried->is_idle();
    });
    return status != RT_ERROR_NONE || idle ? status : ACL_ERROR_RT_STREAM_NOT_COMPLETE;
}
