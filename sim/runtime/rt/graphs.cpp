#include "runtime/core/runtime.h"

using namespace sim;

namespace {

void check_mode(rtStreamCaptureMode mode) {
    require(static_cast<uint32_t>(mode) < RT_STREAM_CAPTURE_MODE_MAX, "the capture mode must be 0, 1 or 2");
}

void check_complete(const Graph& graph) {
    if (graph.mode != RT_STREAM_CAPTURE_MODE_RELAXED && graph.thread != std::this_thread::get_id())
        fail(ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD, "only a relaxed capture can end on another thread");
    if (graph.status == RT_STREAM_CAPTURE_STATUS_INVALIDATED)
        fail(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "an earlier failure invalidated the capture");
    for (const auto& conditional : graph.conditionals) {
        if (!conditional->is_complete)
            fail(ACL_ERROR_RT_SUB_ACLGRAPH_IS_CAPTURING, "the capture of a conditional graph has not ended");
    }
    for (const auto& [stream_id, branch] : graph.branches) {
        if (stream_id != graph.origin && branch.joined_length != branch.length)
            fail(ACL_ERROR_RT_STREAM_UNJOINED, "stream %d must end with an event that the capture waits for",
                 stream_id);
    }
}

std::shared_ptr<Graph> runnable_graph(const Runtime& runtime, rtModel_t model) {
    std::shared_ptr<Graph> graph = resting_graph(runtime, model);
    require(graph->kind != Graph::Kind::kConditional, "a conditional graph runs only as part of its parent");
    if (!graph->is_complete) fail(ACL_ERROR_RT_MODEL_EXECUTE, "the model's build has not ended");
    return graph;
}

// It takes one place in the queue, however long the graph is. Its signals run even on a stream that has
// stopped.
Stream::Task execution_of(const std::shared_ptr<Graph>& graph) {
    return {[graph](Stream& running) { running.run_graph(graph->tasks); }, true};
}

void begin_capture(Runtime& runtime, rtStream_t stream, rtStreamCaptureMode mode,
                   const std::shared_ptr<Graph>& graph) {
    require_pointers(stream);
    check_mode(mode);
    const std::shared_ptr<Stream> origin = runtime.stream_of_current_context(stream);
    check_capturable(runtime, *origin);
    origin->refuse_if_capturing();
    graph->context_id = origin->context_id;
    graph->mode = mode;
    graph->status = RT_STREAM_CAPTURE_STATUS_ACTIVE;
    graph->thread = std::this_thread::get_id();
    graph->origin = origin->id;
    graph->keeps_operator_records = origin->wants_operator_records;
    runtime.graphs.add(graph);
    origin->capture = graph;
}

}  // namespace

rtError_t rtStreamBeginCapture(rtStream_t stream, rtStreamCaptureMode mode) {
    return serve(__func__,
                 [&](Runtime& runtime) { begin_capture(runtime, stream, mode, std::make_shared<Graph>()); });
}

rtError_t rtStreamBeginCaptureToModel(rtStream_t stream, rtModel_t model, rtStreamCaptureMode mode) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Graph> graph = resting_graph(runtime, model);
        require(graph->kind == Graph::Kind::kConditional, "the model is not a conditional graph");
        if (graph->is_complete) fail(ACL_ERROR_RT_MODEL_CAPTURED, "the model has been captured already");
        begin_capture(runtime, stream, mode, graph);
    });
}

rtError_t rtStreamEndCapture(rtStream_t stream, rtModel_t* model) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(stream, model);
        *model = nullptr;
        const std::shared_ptr<Stream> origin = runtime.stream_of_current_context(stream);
        const std::shared_ptr<Graph> graph = origin->capture;
        if (!graph) fail(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "stream %d is not being captured", origin->id);
        if (graph->origin != origin->id)
            fail(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, "the capture began on stream %d", graph->origin);
        // The capture ends even if it gives no model.
        bool has_open_group = false;
        for (const auto& member :
             runtime.streams.select([&](const Stream& each) { return each.capture == graph; })) {
            member->capture.reset();
            has_open_group |= std::exchange(member->open_group, nullptr) != nullptr;
        }
        try {
            check_complete(*graph);
            if (has_open_group) fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "a task group has not ended");
        } catch (const Error&) {
            runtime.remove_graph(*graph);
            throw;
        }
        graph->status = RT_STREAM_CAPTURE_STATUS_NONE;
        graph->is_complete = true;
        *model = graph.get();
    });
}

rtError_t rtStreamGetCaptureInfo(rtStream_t stream, rtStreamCaptureStatus* status, rtModel_t* model) {
    return serve(__func__, [&](Runtime& runtime) {
        require(status != nullptr || model != nullptr, "both outputs are null");
        Graph* graph = runtime.streams.get(stream)->capture.get();
        if (status != nullptr) *status = graph != nullptr ? graph->status : RT_STREAM_CAPTURE_STATUS_NONE;
        if (model != nullptr) *model = graph;
    });
}

rtError_t rtThreadExchangeCaptureMode(rtStreamCaptureMode* mode) {
    return serve(__func__, [&](Runtime&) {
        require_pointers(mode);
        check_mode(*mode);
        std::swap(*mode, thread_capture_mode());
    });
}

rtError_t rtModelExecute(rtModel_t model, rtStream_t stream, uint32_t /*flag*/) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Graph> graph = runnable_graph(runtime, model);
        const std::shared_ptr<Stream> queue = runtime.stream_of_current_context(stream);
        queue->refuse_if_capturing();
        queue->submit(execution_of(graph));
    });
}

rtError_t rtsModelExecute(rtModel_t model, int32_t timeout) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Graph> graph = runnable_graph(runtime, model);
        const Clock::time_point deadline = deadline_after(timeout);
        if (!graph->own_stream) graph->own_stream = runtime.create_stream(runtime.current_context(), 0);
        graph->own_stream->submit(execution_of(graph));
        graph->own_stream->drain(deadline);
        if (const std::optional<Error> error = graph->own_stream->take_error()) throw Error(*error);
    });
}

rtError_t rtModelDestroy(rtModel_t model) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Graph> graph = resting_graph(runtime, model);
        runtime.remove_graph(*graph);
        if (!graph->own_stream) return;
        graph->own_stream->close();
        runtime.streams.remove(graph->own_stream.get());
    });
}
