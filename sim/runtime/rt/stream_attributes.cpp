// A stream's attributes, and the operator records that one of them lets a graph keep for the profiler.
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

constexpr size_t kMaxOperatorRecordSize = size_t{64} * 1024;

void switch_operator_records(Stream& stream, uint32_t value) {
    require(value <= 1, "the switch must be 0 or 1");
    stream.wants_operator_records = value != 0;
    if (stream.capture && stream.capture->origin == stream.id)
        stream.capture->keeps_operator_records = value != 0;
}

}  // namespace

rtError_t rtsStreamSetAttribute(rtStream_t stream, uint32_t attribute, aclrtStreamAttrValue* value) {
    if (value != nullptr && attribute == ACL_STREAM_ATTR_FAILURE_MODE)
        return rtStreamSetMode(stream, value->failureMode);
    if (value != nullptr && attribute == ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK)
        return rtSetStreamOverflowSwitch(stream, value->overflowSwitch);
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(value);
        const std::shared_ptr<Stream> changed = runtime.any_stream(stream);
        switch (attribute) {
            case ACL_STREAM_ATTR_USER_CUSTOM_TAG:
                changed->tag = value->userCustomTag;
                break;
            case ACL_STREAM_ATTR_CACHE_OP_INFO:
                switch_operator_records(*changed, value->cacheOpInfoSwitch);
                break;
            case ACL_STREAM_ATTR_PRIORITY:
                changed->priority = value->streamPriority;
                break;
            default:
                require(false, "the stream attribute is unknown");
        }
    });
}

rtError_t rtsStreamGetAttribute(rtStream_t stream, uint32_t attribute, aclrtStreamAttrValue* value) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(value);
        const std::shared_ptr<Stream> asked = runtime.any_stream(stream);
        switch (attribute) {
            case ACL_STREAM_ATTR_FAILURE_MODE:
                value->failureMode = asked->stops_on_failure() ? 1 : 0;
                break;
            case ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK:
                value->overflowSwitch = asked->detects_overflow ? 1 : 0;
                break;
            case ACL_STREAM_ATTR_USER_CUSTOM_TAG:
                value->userCustomTag = asked->tag;
                break;
            // The switch reads as off outside a capture, whatever it was set to.
            case ACL_STREAM_ATTR_CACHE_OP_INFO:
                value->cacheOpInfoSwitch = asked->capture && asked->capture->keeps_operator_records ? 1 : 0;
                break;
            case ACL_STREAM_ATTR_PRIORITY:
                value->streamPriority = asked->priority;
                break;
            default:
                require(false, "the stream attribute is unknown");
        }
    });
}

rtError_t rtCacheLastTaskOpInfo(const void* record, size_t size) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(record);
        require(size != 0 && size <= kMaxOperatorRecordSize, "the size must be between 1 and 65536");
        runtime.current_context();
        const std::shared_ptr<Graph> graph = graph_of_last_task().lock();
        if (!graph)
            fail(ACL_ERROR_RT_INTERNAL_ERROR, "this thread's last task is not part of a captured graph");
        if (!graph->is_capturing() || !graph->keeps_operator_records)
            fail(ACL_ERROR_RT_INTERNAL_ERROR, "the graph's stream has not turned operator records on");
    });
}
