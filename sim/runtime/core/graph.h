// Graph capture. The order in which tasks were captured honours every event, so one list stands for the
// graph.
#pragma once

#include <map>
#include <thread>
#include <vector>

#include "runtime/core/stream.h"

namespace sim {

struct Graph {
    struct Branch {
        uint64_t length = 0;
        // How much of it another stream of the capture has waited for.
        uint64_t joined_length = 0;
    };

    // Counts one more step on the stream's branch and returns its length. Fails if the capture is invalid.
    uint64_t extend(const Stream& stream);
    bool is_capturing() const { return status != RT_STREAM_CAPTURE_STATUS_NONE; }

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

// The mode that aclmdlRICaptureThreadExchangeMode swaps.
rtStreamCaptureMode& thread_capture_mode();
// Fails with `status` if a capture forbids this thread a synchronous copy or fill.
void check_synchronous_access(const Runtime& runtime, rtError_t status);
// Fails unless the stream is of a kind that can take part in a capture.
void check_capturable(const Runtime& runtime, const Stream& stream);

}  // namespace sim
