// Models that a program builds by binding persistent streams.
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

std::shared_ptr<Graph> built_model(const Runtime& runtime, rtModel_t handle) {
    std::shared_ptr<Graph> model = resting_graph(runtime, handle);
    require(model->kind == Graph::Kind::kBuilt, "the model is a captured graph");
    return model;
}

std::shared_ptr<Stream> bound_stream(const Runtime& runtime, rtModel_t model, rtStream_t handle) {
    std::shared_ptr<Stream> stream = runtime.stream_of_current_context(handle);
    if (stream->model.lock() != built_model(runtime, model))
        fail(ACL_ERROR_RT_STREAM_MODEL, "stream %d is not bound to this model", stream->id);
    return stream;
}

}  // namespace

rtError_t rtsModelCreate(rtModel_t* model, uint32_t flag) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(model);
        require(flag == 0, "the flag must be 0");
        const auto built = std::make_shared<Graph>();
        built->kind = Graph::Kind::kBuilt;
        built->status = RT_STREAM_CAPTURE_STATUS_NONE;
        built->context_id = runtime.current_context().id;
        *model = runtime.graphs.add(built);
    });
}

rtError_t rtsModelBindStream(rtModel_t model, rtStream_t stream, uint32_t flag) {
    return serve(__func__, [&](Runtime& runtime) {
        require(flag == ACL_MODEL_STREAM_FLAG_HEAD || flag == ACL_MODEL_STREAM_FLAG_DEFAULT,
                "the flag is unknown");
        const std::shared_ptr<Stream> queue = runtime.stream_of_current_context(stream);
        require((queue->flags & RT_STREAM_PERSISTENT) != 0,
                "only a persistent stream can be bound to a model");
        if (!queue->model.expired()) fail(ACL_ERROR_RT_STREAM_MODEL, "stream %d is bound already", queue->id);
        queue->refuse_if_capturing();
        queue->model = built_model(runtime, model);
    });
}

rtError_t rtsEndGraph(rtModel_t model, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        bound_stream(runtime, model, stream)->model.lock()->has_end_task = true;
    });
}

rtError_t rtsModelLoadComplete(rtModel_t model, void* reserve) {
    return serve(__func__, [&](Runtime& runtime) {
        require(reserve == nullptr, "the reserved parameter must be null");
        const std::shared_ptr<Graph> built = built_model(runtime, model);
        built->is_complete = built->has_end_task;
    });
}

rtError_t rtsModelUnbindStream(rtModel_t model, rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) { bound_stream(runtime, model, stream)->model.reset(); });
}
