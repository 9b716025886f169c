#include "runtime/core/graph.h"

#include "runtime/core/runtime.h"

namespace sim {

Stream::Task TaskGroup::add(Stream::Task task) {
    if (!task.runs_on_ai_core) {
        has_other_task = true;
        fail(ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT, "a task group takes only cube and vector kernels");
    }
    const auto place = tasks.emplace_back(std::make_shared<Stream::Task>(std::move(task)));
    return {[place](Stream& running) {
        // A copy, because an update may come while the kernel runs.
        Stream::Task(*place).run(running);
    }};
}

void TaskGroup::replace_next(Stream::Task task) {
    if (!task.runs_on_ai_core)
        fail(ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT, "a task update takes only cube and vector kernels");
    const size_t next = replaced.value_or(0);
    if (next == tasks.size())
        fail(ACL_ERROR_RT_INTERNAL_ERROR, "the update has more tasks than the group's %zu", tasks.size());
    *tasks[next] = std::move(task);
    replaced = next + 1;
}

uint64_t Graph::extend(const Stream& stream) {
    if (status == RT_STREAM_CAPTURE_STATUS_INVALIDATED)
        fail(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "an earlier failure invalidated the capture");
    return ++branches[stream.id].length;
}

std::shared_ptr<Graph> CapturedMark::live_graph() const {
    std::shared_ptr<Graph> owner = graph.lock();
    return owner && owner->is_capturing() ? owner : nullptr;
}

std::shared_ptr<Graph> resting_graph(const Runtime& runtime, rtModel_t model) {
    std::shared_ptr<Graph> graph = runtime.graphs.get(model);
    if (graph->is_capturing()) fail(ACL_ERROR_RT_MODEL_CAPTURED, "the model is still being captured");
    if (graph->context_id != runtime.current_context().id)
        fail(ACL_ERROR_RT_MODEL_CONTEXT, "the model belongs to another context than this thread's");
    return graph;
}

std::weak_ptr<Graph>& graph_of_last_task() {
    thread_local std::weak_ptr<Graph> graph;
    return graph;
}

rtStreamCaptureMode& thread_capture_mode() {
    thread_local rtStreamCaptureMode mode = RT_STREAM_CAPTURE_MODE_GLOBAL;
    return mode;
}

void check_synchronous_access(const Runtime& runtime, rtError_t status) {
    const rtStreamCaptureMode own_mode = thread_capture_mode();
    if (own_mode == RT_STREAM_CAPTURE_MODE_RELAXED) return;
    for (const auto& entry : runtime.graphs) {
        const Graph& graph = *entry.second;
        if (!graph.is_capturing() || graph.mode == RT_STREAM_CAPTURE_MODE_RELAXED ||
            graph.context_id != runtime.current_context().id)
            continue;
        const bool binds_all =
            graph.mode == RT_STREAM_CAPTURE_MODE_GLOBAL && own_mode == RT_STREAM_CAPTURE_MODE_GLOBAL;
        if (binds_all || graph.thread == std::this_thread::get_id())
            fail(status, "the mode of the capture on stream %d forbids this call", graph.origin);
    }
}

void check_capturable(const Runtime& runtime, const Stream& stream) {
    if ((stream.flags & (RT_STREAM_CPU_SCHEDULE | RT_STREAM_CP_PROCESS_USE)) != 0)
        fail(ACL_ERROR_RT_INTERNAL_ERROR, "a CPU-schedule or device-only stream cannot be captured");
    if (&stream == runtime.current_context().default_stream.get())
        fail(ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT, "a default stream cannot be captured");
}

}  // namespace sim
