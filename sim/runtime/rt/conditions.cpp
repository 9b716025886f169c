// Tasks of a graph that run other graphs, as a word in device memory chooses.
#include "runtime/core/runtime.h"

using namespace sim;

namespace {

void check_condition_size(const rtCondTaskParams& params) {
    const auto type = static_cast<uint32_t>(params.type);
    require(type <= ACL_MODEL_RI_COND_TYPE_SWITCH, "the condition's type must be 0, 1 or 2");
    require(params.size != 0, "a condition needs a graph");
    require(type != ACL_MODEL_RI_COND_TYPE_IF || params.size <= 2,
            "an IF condition must have one or two graphs");
    require(type != ACL_MODEL_RI_COND_TYPE_WHILE || params.size == 1,
            "a WHILE condition must have one graph");
}

void run_conditional(aclmdlRICondTaskType type, DeviceBlock& value,
                     const std::vector<std::shared_ptr<Graph>>& graphs, Stream& running) {
    do {
        uint64_t word = 0;
        std::memcpy(&word, value.bytes(), sizeof word);
        const uint64_t chosen = type == ACL_MODEL_RI_COND_TYPE_SWITCH ? word : uint64_t{word == 0};
        if (chosen >= graphs.size()) return;
        running.run_graph(graphs[chosen]->tasks);
    } while (type == ACL_MODEL_RI_COND_TYPE_WHILE && !running.is_aborted());
}

}  // namespace

rtError_t rtModelCondHandleCreate(rtModel_t model, uint32_t defaultValue, uint32_t flag,
                                  rtCondHandle_t* handle) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(handle);
        require(flag <= ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT, "the flag must be 0 or 1");
        const std::shared_ptr<Graph> graph = runtime.graphs.get(model);
        if (graph->kind == Graph::Kind::kBuilt)
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "only a captured graph can have a condition");
        require(graph->status == RT_STREAM_CAPTURE_STATUS_ACTIVE, "the model is not being captured");
        const auto value = std::make_shared<DeviceBlock>(runtime.memory(), runtime.current_context().device,
                                                         sizeof(uint64_t));
        if (flag == ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT) {
            const auto assign = [value, word = uint64_t{defaultValue}](Stream&) {
                std::memcpy(value->bytes(), &word, sizeof word);
            };
            graph->tasks.insert(graph->tasks.begin(), Stream::Task{assign});
        }
        *handle = runtime.conditions.add(std::make_shared<Condition>(Condition{graph, value}));
    });
}

rtError_t rtModelCondHandleGetCondPtr(rtCondHandle_t handle, uint64_t** ptr) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(ptr);
        *ptr = static_cast<uint64_t*>(pointer_to(runtime.conditions.get(handle)->value->address()));
    });
}

rtError_t rtStreamAddCondTask(rtCondTaskParams params, rtStream_t stream, uint32_t flags) {
    return serve(__func__, [&](Runtime& runtime) {
        require_pointers(stream, params.modelRIArray);
        require(flags == 0, "the flags must be 0");
        const std::shared_ptr<Condition> condition = runtime.conditions.get(params.handle);
        require(!condition->has_task, "the condition has a task already");
        const std::shared_ptr<Stream> queue = runtime.stream_of_current_context(stream);
        if (!queue->capture)
            fail(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "stream %d is not being captured", queue->id);
        require(queue->capture == condition->graph.lock(), "the condition belongs to another graph");
        check_condition_size(params);

        std::vector<std::shared_ptr<Graph>> graphs(params.size);
        for (auto& graph : graphs) graph = std::make_shared<Graph>();
        queue->submit({[type = params.type, value = condition->value, graphs](Stream& running) {
            run_conditional(type, *value, graphs, running);
        }});
        condition->has_task = true;
        for (const auto& graph : graphs) {
            graph->kind = Graph::Kind::kConditional;
            graph->status = RT_STREAM_CAPTURE_STATUS_NONE;
            graph->context_id = queue->context_id;
            queue->capture->conditionals.push_back(graph);
            *params.modelRIArray++ = runtime.graphs.add(graph);
        }
    });
}
