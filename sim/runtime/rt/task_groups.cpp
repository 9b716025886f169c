// Groups of a graph's kernels, and the updates that replace them.
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

std::shared_ptr<Stream> stream_for_update(const Runtime& runtime, rtStream_t handle) {
    require_pointers(handle);
    std::shared_ptr<Stream> stream = runtime.stream_of_current_context(handle);
    stream->refuse_if_capturing();
    if (!stream->model.expired())
        fail(ACL_ERROR_RT_STREAM_MODEL, "stream %d is bound to a model", stream->id);
    return stream;
}

std::shared_ptr<Stream> stream_for_group(const Runtime& runtime, rtStream_t handle) {
    require_pointers(handle);
    std::shared_ptr<Stream> stream = runtime.stream_of_current_context(handle);
    if (!stream->capture)
        fail(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "stream %d is not being captured", stream->id);
    return stream;
}

}  // namespace

rtError_t rtsStreamBeginTaskGrp(rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<Stream> queue = stream_for_group(runtime, stream);
        if (queue->open_group) fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "a task group is open already");
        queue->open_group = std::make_shared<TaskGroup>();
        queue->open_group->graph = queue->capture;
    });
}

rtError_t rtsStreamEndTaskGrp(rtStream_t stream, rtTaskGrp_t* group) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(group);
        *group = nullptr;
        const std::shared_ptr<TaskGroup> ended =
            std::exchange(stream_for_group(runtime, stream)->open_group, nullptr);
        if (!ended) fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "no task group is open");
        if (ended->has_other_task)
            fail(ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT, "a task group takes only cube and vector kernels");
        *group = runtime.task_groups.add(ended);
    });
}

rtError_t rtsStreamBeginTaskUpdate(rtStream_t stream, rtTaskGrp_t group) {
    return serve(__func__, [&](Runtime& runtime) {
        const std::shared_ptr<TaskGroup> updated = runtime.task_groups.get(group);
        const std::shared_ptr<Stream> queue = stream_for_update(runtime, stream);
        if (queue->updated_group || updated->replaced)
            fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "the stream or the group is in an update already");
        updated->replaced = 0;
        queue->updated_group = updated;
    });
}

rtError_t rtsStreamEndTaskUpdate(rtStream_t stream) {
    return serve(__func__, [&](Runtime& runtime) {
        // The update ends even if it is incomplete.
        const std::shared_ptr<TaskGroup> group =
            std::exchange(stream_for_update(runtime, stream)->updated_group, nullptr);
        if (!group) fail(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "no update is open");
        if (std::exchange(group->replaced, std::nullopt) != group->tasks.size())
            fail(ACL_ERROR_RT_INTERNAL_ERROR, "the update has fewer tasks than the group's %zu",
                 group->tasks.size());
    });
}
