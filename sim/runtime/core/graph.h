// Graphs and models. The order in which tasks were captured honours every event, so one list stands for
// the graph.
#pragma once

#include <map>
#include <thread>
#include <vector>

#include "runtime/core/device_memory.h"
#include "runtime/core/stream.h"

namespace sim {

// Kernels of a graph that a later update may replace.
struct TaskGroup {
    // Returns the task for the graph, which runs whatever the group holds in this place by then.
    Stream::Task add(Stream::Task task);
    void replace_next(Stream::Task task);

    std::weak_ptr<Graph> graph;
    std::vector<std::shared_ptr<Stream::Task>> tasks;
    bool has_other_task = false;
    // How many have been replaced, while an update is open.
    std::optional<size_t> replaced;
};

// The word in device memory that chooses among the conditional graphs of one task.
struct Condition {
    std::weak_ptr<Graph> graph;
    std::shared_ptr<DeviceBlock> value;
    bool has_task = false;
};

struct Graph {
    enum class Kind { kCaptured, kConditional, kBuilt };

    struct Branch {
        uint64_t length = 0;
        // How much of it another stream of the capture has waited for.
        uint64_t joined_length = 0;
        // The runtime puts the tasks on a stream of its own.
        std::optional<uint32_t> inner_stream_id;
    };

    // Counts one more step on the stream's branch and returns its length. Fails if the capture is invalid.
    uint64_t extend(const Stream& stream);
    bool is_capturing() const { return status != RT_STREAM_CAPTURE_STATUS_NONE; }

    Kind kind = Kind::kCaptured;
    // Its capture or its build has ended.
    bool is_complete = false;
    bool has_end_task = false;
    bool keeps_operator_records = false;
    std::vector<std::shared_ptr<Graph>> conditionals;
    uint64_t context_id = 0;
    rtStreamCaptureMode mode = RT_STREAM_CAPTURE_MODE_GLOBAL;
    rtStreamCaptureStatus status = RT_STREAM_CAPTURE_STATUS_ACTIVE;
    std::thread::id thread = std::this_thread::get_id();
    int32_t origin = 0;
    // By stream id, like `origin`.
    std::map<int32_t, Branch> branches;
    std::vector<Stream::Task> tasks;
    // Runs the graph when the caller names no stream.
    std::shared_ptr<Stream> own_stream;
};

// Where in a capture an event was recorded.
struct CapturedMark {
    // Null unless that capture is still under way.
    std::shared_ptr<Graph> live_graph() const;

    std::weak_ptr<Graph> graph;
    int32_t stream_id = 0;
    uint64_t length = 0;
};

// A model of this thread's context that is not being captured.
std::shared_ptr<Graph> resting_graph(const Runtime& runtime, rtModel_t model);
// The capture that took this thread's last task, if one did.
std::weak_ptr<Graph>& graph_of_last_task();
// The mode that aclmdlRICaptureThreadExchangeMode swaps.
rtStreamCaptureMode& thread_capture_mode();
// Fails with `status` if a capture forbids this thread a synchronous copy or fill.
void check_synchronous_access(const Runtime& runtime, rtError_t status);
// Fails unless the stream is of a kind that can take part in a capture.
void check_capturable(const Runtime& runtime, const Stream& stream);

}  // namespace sim
